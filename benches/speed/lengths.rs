//! The `lengths` group: stories, chains of states and chains of tests at one length and at ten times that, and actions
//! whose arguments range widely.

use std::io;

use crate::Bench;
use crate::table::{self, Table};

/// Ten times the length may take this many times as long.
const MOST_RATIO: f64 = 12.0;

const LAMP: &str = "agents Ann, Bob\nvar lit, warm: bool\nAnn sees lit\naction toggle { lit := ~lit }\n\
                    action Ann sets <on: bool> { on seen by Ann; lit := on }\n";

/// Its name, the shorter length, the exit code, and the spec of a given length.
type Job = (&'static str, usize, i32, fn(usize) -> String);

const STORIES: [Job; 5] = [
    ("A check after each step", 10_000, 0, |n| story("", n, "toggle\ncheck Kw_Ann lit", "")),
    ("The same with hidden arguments", 10_000, 0, |n| story("", n, "Ann sets ?\ncheck ~Kw_Bob lit", "")),
    ("The same with a test before each step", 10_000, 0, |n| {
        let protocol = "protocol { loop { turn { if Kw_Bob lit { Ann sets ? } else { toggle } } } }\n";
        story(protocol, n, "toggle\ncheck legal(toggle)", "")
    }),
    ("Checks that fail at the end, with reasons", 10_000, 1, |n| {
        story("", n, "toggle", "check Kw_Bob warm\ncheck ~Kw_Ann lit")
    }),
    ("A check that fails after each step", 1000, 1, |n| story("", n, "toggle\ncheck Kw_Bob lit", "")),
];

const STATES: [Job; 5] = [
    ("`eventually`", 50_000, 0, |n| ladder(n, "eventually rung == top")),
    ("`always`, failing with a trace", 20_000, 1, |n| ladder(n, "always rung < top")),
    ("`reachable`, with a trace", 20_000, 0, |n| ladder(n, "reachable rung == top")),
    ("`until` with a bound", 20_000, 0, |n| ladder(n, "(rung < top) until rung == top within top steps")),
    ("`always reachable`, up and down", 20_000, 0, |n| {
        ladder(n, "always reachable rung == 0") + "action descend { pre rung > 0; rung := rung - 1 }\n"
    }),
];

const TESTS: [Job; 3] = [
    ("A step after them all", 3000, 0, |n| roll_call(n, "toggle\ncheck Kw_Bob lit")),
    ("`legal`", 3000, 0, |n| roll_call(n, "check legal(toggle)")),
    ("A step after each", 3000, 0, |n| {
        let protocol = format!("protocol {{ repeat {n} {{ if Kw_Bob warm {{ Ann sets ? }} else {{ toggle }} }} }}\n");
        story(&protocol, n, "toggle", "check Kw_Ann lit")
    }),
];

/// Each holds of a safe whose code runs from 0 to `top`.
const WIDE: [(&str, &str); 5] = [
    ("One try", "[Bob tries ?] (Kv_Bob code | options(Bob, code) == top)"),
    ("Two tries", "[Bob tries ?] [Bob tries ?] (Kv_Bob code | options(Bob, code) >= top - 1)"),
    ("Under a quantifier", "forall n in 0..top: [Bob tries n] (Kv_Bob code <-> code == n)"),
    ("Two arguments", "<Bob brackets ? ?> Kv_Bob code"),
    ("A hidden argument", "[Ann resets ?] (Kv_Ann code & options(Bob, code) == top + 1)"),
];

pub fn run(bench: &mut Bench) -> io::Result<()> {
    for (title, file, jobs) in [
        ("Long stories", "story", &STORIES[..]),
        ("Chains of states", "states", &STATES),
        ("Chains of tests", "tests", &TESTS),
    ] {
        let table = &mut Table::new(title, &["Job", "Length", "At that length", "At ten times", "Time", "Memory"]);
        for (number, job) in jobs.iter().enumerate() {
            table.row(both_lengths(bench, &format!("{file}{number}"), *job)?);
        }
    }
    let table = &mut Table::of_specs("Wide arguments");
    for (number, (name, claim)) in WIDE.iter().enumerate() {
        for digits in [4, 6] {
            let file = bench.save(&format!("wide{number}-{digits}.del"), &safe(digits, claim))?;
            bench.row(table, &format!("{name}, {digits} digits"), &file, &[])?;
        }
    }
    Ok(())
}

fn both_lengths(bench: &mut Bench, file: &str, (name, length, code, spec): Job) -> io::Result<Vec<String>> {
    let mut at = |length: usize| {
        let file = bench.save(&format!("{file}-{length}.del"), &spec(length))?;
        let measured = bench.measure(&file, &[], bench.args.runs)?;
        bench.require(measured.code == Some(code), || format!("{name}, {length}: {}", measured.ending()));
        io::Result::Ok(measured)
    };
    let (short, long) = (at(length)?, at(10 * length)?);
    let both = [&short, &long].map(|it| format!("{}, {}", table::seconds(it.seconds), table::megabytes(it.megabytes)));
    let ratio = |ratio: f64| format!("{ratio:.1}×{}", if ratio > MOST_RATIO { ", over the target" } else { "" });
    let ratios = [long.seconds / short.seconds, long.megabytes / short.megabytes].map(ratio);
    Ok([name.into(), table::grouped(&length.to_string())].into_iter().chain(both).chain(ratios).collect())
}

fn story(protocol: &str, rounds: usize, round: &str, end: &str) -> String {
    format!("{LAMP}{protocol}story {{\nrepeat {rounds} {{\n{round}\n}}\n{end}\n}}\n")
}

fn ladder(rungs: usize, claim: &str) -> String {
    format!(
        "const top = {rungs}\nagents Ann\nvar rung: 0..top = 0\n\
         action climb {{ pre rung < top; rung := rung + 1 }}\ncheck {claim}\n"
    )
}

/// Bob is asked again and again whether he knows, and only one of his answers is true.
fn roll_call(questions: usize, lines: &str) -> String {
    format!(
        "agents Ann, Bob\nvar lit, warm: bool\nBob sees lit\naction toggle {{ pre M_Ann warm; lit := ~lit }}\n\
         protocol {{ repeat {questions} {{ either {{ test Kw_Bob warm }} or {{ test ~Kw_Bob warm }} }}; toggle }}\n\
         story {{\n{lines}\n}}\n"
    )
}

fn safe(digits: u32, claim: &str) -> String {
    format!(
        "const top = {}\nagents Ann, Bob\nvar code: 0..top\n\
         action Bob tries <n: 0..top> {{ Bob learns code == n }}\n\
         action Bob brackets <low: 0..top> <high: 0..top> {{ Bob learns code in low..high }}\n\
         action Ann resets <n: 0..top> {{ n seen by Ann; code := n }}\ncheck {claim}\n",
        10u64.pow(digits) - 1
    )
}
