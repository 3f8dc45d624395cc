//! Stories with so many hidden moves that the symbolic engine contracts them, which other random stories are too short for.

use std::sync::atomic::Ordering::Relaxed;

use super::agreement::compare;
use super::generate::{Flavour, Writer};
use super::harness::{Case, ENGINES, each_case, lowered, options, outcomes, verdict};
use crate::base::Limits;
use crate::check::{EngineKind, Options, Reasons};
use crate::tests::support::{SECONDS, Tripwire};

/// A pea under one of three shells. Every step can happen at every world.
fn shell_game(writer: &mut Writer) -> String {
    let sight = writer.pick(&["", "Ann sees pea == 0", "Bob sees lit", "if lit { Bob sees pea }"]);
    let change = writer.pick(&["lit := h", "lit := lit xor h", "lit := h & Kv_Bob pea", "if h { lit := pea == 1 }"]);
    let slip = writer.pick(&["", "", "", "; missed by Bob"]);
    format!(
        "agents Ann, Bob\nvar pea: 0..2\nvar lit: bool\n{sight}\n\
         action <a: agent> shifts <h: bool> {{ h seen by a; if h {{ pea := (pea + 1) % 3 }} }}\n\
         action <a: agent> flicks <h: bool> {{ h seen by {}; {change} }}\n\
         action <a: agent> lifts <n: 0..2> {{ a learns pea == n }}\naction wait {{ lit := ~lit{slip} }}\n",
        writer.pick(&["a", "nobody"]),
    )
}

fn formula(writer: &mut Writer, depth: usize) -> String {
    let agent = writer.pick(&["Ann", "Bob"]);
    let Some(less) = depth.checked_sub(1) else {
        let atoms = ["lit", "(pea == 1)", "(pea != (initially pea))", "Kv_$ pea", "(options($, (pea, lit)) < 4)"];
        return writer.pick(&atoms).replace('$', &agent);
    };
    let operators = ["K_$", "M_$", "~Kw_$", "K_$ ~", "C_agents", "D_agents", "[$ shifts ?]", "[$ lifts 0]"];
    format!("{} {}", writer.pick(&operators).replace('$', &agent), formula(writer, less))
}

fn story(writer: &mut Writer, moves: usize) -> Case {
    let (system, mut lines) = (shell_game(writer), vec![writer.pick(&["given pea == 0 & lit", "given pea < 2"])]);
    for _ in 0..moves {
        let [agent, other] = [(); 2].map(|()| writer.pick(&["Ann", "Bob"]));
        let (verb, argument) = (writer.pick(&["shifts", "flicks"]), writer.pick(&["?", "true", "false"]));
        lines.push(format!("{agent} {verb} {argument}"));
        let depth = writer.below(4);
        lines.push(match writer.below(12) {
            0..3 => format!("{other} lifts {}", writer.below(3)),
            3 => format!("announce whether {}", formula(writer, depth.min(1))),
            4 => "announce whether pea".into(),
            5 if writer.chance(40) => "wait".into(),
            _ => format!("check {}", formula(writer, depth)),
        });
    }
    lines.extend((1..4).map(|depth| format!("check {}", formula(writer, depth))));
    Case { system, lines }
}

fn on(engine: EngineKind, reasons: Reasons) -> Options {
    Options { engine: Some(engine), ..options(reasons) }
}

#[test]
fn contracted_stories_and_their_reasons_agree_with_the_reference_engine() {
    let census = each_case(40, &[Flavour::Knowledge], |writer, census| {
        let moves = 5 + writer.below(3);
        compare(&story(writer, moves), &[on(EngineKind::Symbolic, Reasons::All)], census);
    });
    census.expect(&[("holds", 40), ("fails", 40), ("split tally", 10), ("Doubt", 5)]);
}

#[test]
fn long_stories_have_the_same_verdicts_and_tallies_on_both_engines() {
    let census = each_case(16, &[Flavour::Knowledge], |writer, census| {
        let mut case = story(writer, 16);
        case.lines.retain(|line| line != "wait");
        let spec = census.lower(&case).spec;
        let [explicit, symbolic] = ENGINES.map(|engine| outcomes(&spec, &on(engine, Reasons::All)));
        for (one, other) in explicit.iter().zip(&symbolic) {
            assert_eq!(verdict(one), verdict(other), "{}", one.text);
            assert_eq!(other.reason.as_ref().map(|reason| reason.holds), verdict(other), "{}", one.text);
            if let Some((one, other)) = one.tally.as_ref().zip(other.tally.as_ref()) {
                assert_eq!(one, other);
                census.note("tallies");
            }
        }
    });
    census.expect(&[("tallies", 100)]);
}

#[test]
fn late_moves_take_no_more_work_than_early_ones() {
    let looks = |rounds: usize| {
        let round = "Ann shifts ?\nBob lifts 0\nBob shifts ?\nannounce whether pea\ncheck K_Ann Kv_Bob pea\n";
        let rules = shell_game(&mut Writer::new(0, Flavour::Knowledge));
        let spec = lowered(&format!("{rules}story {{ repeat {rounds} {{\n{round}}} }}")).spec;
        let host = Tripwire::at(usize::MAX, false);
        let limits = Limits { host, time: SECONDS, ..Limits::default() };
        let found = outcomes(&spec, &Options { limits, ..on(EngineKind::Symbolic, Reasons::Surprises) });
        assert!(found.iter().all(|outcome| verdict(outcome) == Some(true)));
        host.looks.load(Relaxed)
    };
    let (short, long) = (looks(10), looks(100));
    assert!(long <= 12 * short, "{short} and {long} looks at the clock");
}
