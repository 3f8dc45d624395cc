//! The choice of an engine, and what the symbolic one does when memory is short. Work is counted, and never timed.

use super::support::{lowered, try_lowering};
use crate::base::Limits;
use crate::check::{self, EngineKind, Options, Verdict};

fn engines(spec: &str) -> Vec<EngineKind> {
    let outcomes = check::run(&lowered(spec).spec, &Options::default()).outcomes;
    assert!(outcomes.iter().all(|outcome| outcome.as_expected() == Some(true)));
    outcomes.iter().map(|outcome| outcome.engine).collect()
}

#[test]
fn the_explicit_engine_takes_over_from_diagrams_that_blow_up() {
    // A thousand worlds, and a small diagram of them, but none of a product of two wide numbers.
    let spec = "agents Ann\nvar x: 0..1023\nvar y: 0..1023\ninit x == y\n\
                check x <= y\ncheck (x * y * 999331 + y) % 1000003 == (y * y * 999331 + x) % 1000003\n";
    assert_eq!(engines(spec), [EngineKind::Symbolic, EngineKind::Explicit]);
}

#[test]
fn the_symbolic_engine_takes_over_from_worlds_that_multiply() {
    let spec = "agents Ann, Bob\nvar p: bool\nvar coin[1..40]: bool = false\n\
                action Ann tosses <i: 1..40> <up: bool> { up seen by Ann; coin[i] := up }\n\
                story {\ncheck ~Kw_Bob p\nfor i in 1..20 { Ann tosses i ? }\ncheck Kv_Ann coin & ~Kv_Bob coin\n}";
    assert_eq!(engines(spec), [EngineKind::Explicit, EngineKind::Symbolic]);
}

#[test]
fn the_diagrams_of_earlier_checks_give_way_to_later_ones() {
    // Each query pairs the first 11 atoms with the last 11 in another way, and takes some thousands of nodes.
    let query = |shift: usize| {
        let pairs = (0..11).map(|at| format!("({at} & {})", 11 + (at * (1 + shift / 11) + shift) % 11));
        format!("VALID? OR({})\n", Vec::from_iter(pairs).join(","))
    };
    let atoms = Vec::from_iter((0..22).map(|atom| atom.to_string())).join(",");
    let text = format!("VARS {atoms} LAW Top OBS a: 0\n{}", String::from_iter((0..40).map(query)));
    let options = Options { limits: Limits { memory: 1, ..Limits::default() }, ..Options::default() };
    let options = Options { engine: Some(EngineKind::Symbolic), ..options };
    let outcomes = check::run(&try_lowering("a.smcdel", &text).ok().unwrap().spec, &options).outcomes;
    assert_eq!(outcomes.iter().filter(|outcome| matches!(outcome.verdict, Verdict::Fails)).count(), 40);
}

#[test]
fn a_deal_to_twenty_is_made_only_as_far_as_it_is_given() {
    let hand = |seat: usize| format!("P{seat} has c{},c{},c{}", 3 * seat - 2, 3 * seat - 1, 3 * seat);
    let hands = Vec::from_iter((1..=16).map(hand)).join(" & ");
    let rules = "agents P1..P20\ncards deck: c1..c60\ndeal agents: 3 cards\n";
    let spec = format!("{rules}story {{\ngiven {hands}\ncheck count(deal) == 369600\n}}");
    assert_eq!(engines(&spec), [EngineKind::Symbolic]);
}
