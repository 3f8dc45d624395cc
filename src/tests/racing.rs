//! The choice of an engine, and what the symbolic one does when memory is short. Work is counted, and never timed.

use super::support::{lowered, try_lowering};
use crate::base::Limits;
use crate::check::{self, EngineKind, Options, Verdict};

/// Each check must come out as expected.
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

#[test]
fn a_contracted_model_spends_no_nodes_on_values_that_do_not_occur() {
    let spec = "agents Ann, Bob\nvar lit: bool = false\nvar p[1..24]: bool\n\
                var w: 0..1000000 = 3\nvar h: 0..1000000 = 4\n\
                action flick <b: bool> { b seen by Ann; lit := b }\n\
                story {\nannounce forall i in 1..24: p[i]\nrepeat 5 { flick ? }\ncheck K_Bob (w * h == 12)\n}";
    assert_eq!(engines(spec), [EngineKind::Symbolic]);
}

#[test]
fn histories_too_many_to_list_are_counted_after_a_contraction() {
    let spec = "agents Ann, Bob\nvar lit: bool = false\naction flick <b: bool> { b seen by Ann; lit := b }\n\
                action whisper <v: 0..99> { v seen by Ann }\n\
                story {\nrepeat 5 { flick ? }\nrepeat 3 { whisper ? }\ncheck lit\n}";
    let options = Options { engine: Some(EngineKind::Symbolic), ..Options::default() };
    let outcomes = check::run(&lowered(spec).spec, &options).outcomes;
    assert_eq!(outcomes[0].tally, Some((16_000_000u32.into(), 32_000_000u32.into())));
}

#[test]
fn numbers_that_never_meet_stand_apart() {
    let spec = "agents Ann\nvar w, x, y, z: 0..9999\ninit w % 97 == 0 & x % 89 == 0 & y % 83 == 0 & z % 79 == 0\n\
                Ann sees w, x\ncheck ~Kv_Ann y\n";
    assert_eq!(engines(spec), [EngineKind::Symbolic]);
}

#[test]
fn a_search_meets_no_error_past_its_answer() {
    let past_the_witness = "agents A\nvar n: 0..150 = 0\naction inc { pre n < 150; n := n + 1 }\n\
                            action jump { n := n + 10 }\nprotocol { loop { inc } }\ncheck reachable <jump> n == 142\n";
    let past_a_dead_end = "agents A, B\nvar p: bool\nvar k: 0..1 = 0\naction B bumps { pre p; k := k + 1 }\n\
                           protocol { loop { turn { B bumps } } }\nrefute A can force ~p & k == 1 within 3 turns\n";
    assert_eq!([past_the_witness, past_a_dead_end].map(|spec| engines(spec).len()), [1, 1]);
}

#[test]
fn a_forward_search_through_steps_of_many_outcomes_leaves_time_for_a_proof() {
    let spec = include_str!("../../specs/protocols/trains.del").replace("const n = 40", "const n = 70");
    assert_eq!(engines(&spec).len(), 3);
}
