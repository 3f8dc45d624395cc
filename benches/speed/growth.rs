//! The `growth` group: time and memory at the usual size of a job, and at ten times that.

use std::io;

use crate::Bench;
use crate::games::{self, Game};
use crate::random::Random;
use crate::table::{self, Table};

const SCALED: &str = "use scaled_cluedo\nagents P1, P2\ncards suspect: s1..s4\ncards weapon: w1..w4\n\
                      deal P1, P2, table, case: 1 suspect, 1 weapon\n";

/// Its name, its file, the flags, the usual size, and the spec of a given size, all of whose checks pass.
type Job = (&'static str, &'static str, &'static [&'static str], usize, fn(usize) -> String);

const JOBS: [Job; 10] = [
    ("Turns of the 576-deal game, with a check after each", "turns.del", &[], 12, scaled_game),
    ("The same on the symbolic engine", "turns.del", &["--engine", "symbolic"], 12, scaled_game),
    ("The same from 31 turns", "turns.del", &["--engine", "symbolic"], 31, scaled_game),
    ("Turns of Cluedo for six, with a check after each", "cluedo.del", &[], 30, cluedo_game),
    ("Checks of the 576-deal game", "checks.del", &[], 100, |n| format!("{SCALED}{}", claims(n).concat())),
    ("The same, each with its reason", "checks.del", &["--explain"], 100, |n| {
        format!("{SCALED}{}", claims(n).concat())
    }),
    ("The same, each in a block of Markdown", "checks.md", &[], 100, page),
    ("Checks of Cluedo for six", "deals.del", &[], 20, cluedo_claims),
    ("Stories of four turns", "stories.del", &[], 10, |n| {
        (0..n).fold(SCALED.into(), |text, seed| text + &story(4, seed))
    }),
    ("Queries in SMCDEL's format", "queries.smcdel.txt", &[], 100, queries),
];

pub fn run(bench: &mut Bench) -> io::Result<()> {
    let headings = ["Job", "Usual size", "At that size", "At ten times", "Time", "Memory"];
    let table = &mut Table::new("Growth with the size of the job", &headings);
    for (name, file, flags, usual, spec) in JOBS {
        let mut at = |size: usize| {
            let file = bench.save(&format!("{size}-{file}"), &spec(size))?;
            let measured = bench.measure(&file, flags, bench.args.runs)?;
            bench.require(measured.code == Some(0), || format!("{name}, {size}: {}", measured.ending()));
            io::Result::Ok(measured)
        };
        let (small, large) = (at(usual)?, at(10 * usual)?);
        let both =
            [&small, &large].map(|it| format!("{}, {}", table::seconds(it.seconds), table::megabytes(it.megabytes)));
        let ratios = [large.seconds / small.seconds, large.megabytes / small.megabytes].map(|it| format!("{it:.1}×"));
        table.row([name.into(), usual.to_string()].into_iter().chain(both).chain(ratios));
    }
    long_story(bench)
}

/// The same steps as a story in a file, and typed one by one.
fn long_story(bench: &mut Bench) -> io::Result<()> {
    let (rules, steps) = ("agents Ann\nvar lit: bool\naction Ann flips { lit := ~lit }\n", "Ann flips\n".repeat(800));
    let table = &mut Table::of_specs("A story of 800 steps");
    let story = bench.save("steps.del", &format!("{rules}story {{\n{steps}check ~Kw_Ann lit\n}}\n"))?;
    bench.row(table, "In `check`", &story, &[])?;
    let typed = bench.save("steps.txt", &steps)?;
    let measured =
        bench.run(&["repl".as_ref(), bench.save("rules.del", rules)?.as_ref()], Some(&typed), bench.args.runs)?;
    bench.require(measured.code == Some(0), || format!("800 steps in the REPL: {}", measured.ending()));
    table.timed_row(&[&"In `repl`"], measured.seconds, measured.megabytes);
    Ok(())
}

fn scaled_game(turns: usize) -> String {
    format!("{SCALED}{}", story(turns, 0))
}

/// Random turns with hidden swaps. After each, the asker knows that the other knows its own hand's suspect.
fn story(turns: usize, seed: usize) -> String {
    let random = &mut Random::new(seed as u64);
    // By category, the cards of P1, P2 and the table.
    let mut held = [[1, 2, 3], [1, 2, 3]];
    let mut text = String::from("story {\n  given P1 has s1,w1 & P2 has s2,w2 & table has s3,w3\n");
    for turn in 0..turns {
        let (own, other, asked) = (turn % 2, 1 - turn % 2, [1 + random.below(4), 1 + random.below(4)]);
        let (p, q, cards) = (own + 1, other + 1, format!("s{},w{}", asked[0], asked[1]));
        text += &format!("  P{p} asks {cards}\n");
        if let Some(kind) = (0..2).find(|&kind| held[kind][other] == asked[kind]) {
            text += &format!("  P{q} shows {}{}\n", ["s", "w"][kind], asked[kind]);
        } else {
            let kind = random.below(3);
            held.get_mut(kind).into_iter().for_each(|cards| cards.swap(own, 2));
            text += &format!("  P{q} noshow\n  P{p} swaps {}\n", ["suspect", "weapon", "nothing"][kind]);
        }
        text += &format!("  check K{p} Kw{q} (P{q} has s{}) & K{q} ~s{}\n", asked[0], held[0][other]);
    }
    text + "}\n"
}

fn cluedo_game(turns: usize) -> String {
    Game::lasting(6, 1, turns).checked_each_turn("M_Ann K_Bob Kv_Cat Cat")
}

/// Different claims, each false because its agent may hold the suspect.
fn claims(count: usize) -> Vec<String> {
    let random = &mut Random::new(0);
    let claim = |_| {
        let [a, b] = [(); 2].map(|()| 1 + random.below(2));
        let [s, t, u, v, w] = [(); 5].map(|()| 1 + random.below(4));
        format!("refute K{a} (s{s} & (w{w} | M{b} (table has s{t} -> K{a} (P{b} has s{u},w{v}))))\n")
    };
    (0..count).map(claim).collect()
}

fn page(count: usize) -> String {
    claims(count)
        .iter()
        .fold(format!("```del\n{SCALED}```\n"), |text, claim| text + "\nAnd:\n\n```del\n" + claim + "```\n")
}

fn cluedo_claims(count: usize) -> String {
    let random = &mut Random::new(0);
    let claim = |_| {
        let (cards, seat) = (games::names(games::one_of_each(random)), 1 + random.below(6));
        format!("refute K{seat} (case has any of {cards})\n")
    };
    games::setting(6) + &(0..count).map(claim).collect::<String>()
}

fn queries(count: usize) -> String {
    let random = &mut Random::new(0);
    let query = |_| {
        let [a, b, c] = [(); 3].map(|()| 1 + random.below(30));
        format!("VALID? (ann knows whether ({a} & {b})) -> (bob knows that ({b} | {c}))\n")
    };
    let atoms = |step| (1..=30).step_by(step).map(|atom| atom.to_string()).collect::<Vec<_>>().join(",");
    let head = format!("VARS {}\nLAW Top\nOBS ann: {}\nbob: {}\n", atoms(1), atoms(2), atoms(3));
    head + &(0..count).map(query).collect::<String>()
}
