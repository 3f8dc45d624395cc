//! Each method for claims about time by itself, against the reference engine.

use super::agreement::{claims, compare, forcing};
use super::generate::{Allowed, FLAVOURS, Flavour, Writer};
use super::grammar::Author;
use super::harness::{Case, each_case, each_seed, options};
use crate::check::{Method, Options, Reasons};

const METHODS: [Method; 5] =
    [Method::PartialGraph, Method::Induction, Method::Unrolling, Method::Diagrams, Method::Search];

fn by(method: Method, reasons: Reasons) -> Options {
    let mut options = Options { method: Some(method), ..options(reasons) };
    options.limits.states = 4000;
    options
}

/// Induction on the flow of the protocol's threads, which it otherwise keeps for protocols of thousands of moves.
fn by_threads() -> Options {
    let mut options = by(Method::Induction, Reasons::All);
    options.limits.instances = 399;
    options
}

/// A claim of the kind that induction is for, which is true about as often as not.
fn invariant(writer: &mut Writer) -> String {
    let (agent, other, group) = (writer.agent(), writer.agent(), writer.group());
    let (fact, premise, step) = (writer.fact(), writer.fact(), writer.step());
    let body = match writer.below(12) {
        0 => format!("{premise} -> K_{agent} {fact}"),
        1 => format!("{fact} -> K_{agent} {fact}"),
        2 => format!("K_{agent} {fact} -> (always K_{agent} {fact})"),
        3 => format!("K_{agent} {fact} -> {fact}"),
        4 => format!("K_{agent} {fact} -> K_{other} {}", writer.formula(1, Allowed::STATIC)),
        5 => format!("{fact} -> C_{{{group}}} {fact}"),
        6 => format!("{premise} -> [{step}] {}", writer.formula(2, Allowed::STATIC)),
        7 => format!("(initially {fact}) -> K_{agent} ((initially {fact}) | K_{other} {premise})"),
        8 => format!("C_{{{group}}} {fact} -> K_{agent} K_{other} {fact}"),
        9 => format!("{premise} -> (next {})", writer.formula(1, Allowed::STATIC)),
        10 => format!("{} | {}", writer.formula(2, Allowed::DYNAMIC), writer.formula(2, Allowed::DYNAMIC)),
        _ => format!("{} -> {}", writer.goal(&agent, Allowed::STATIC), writer.goal(&other, Allowed::STATIC)),
    };
    format!("check always ({body}){}", if writer.chance(20) { " within 2 turns" } else { "" })
}

/// The checks of one story come in a row, so each that holds is a lemma for the next.
#[test]
fn proofs_by_induction_agree_with_the_definitions() {
    let census = each_case(160, &FLAVOURS, |writer, census| {
        let plot = if writer.chance(60) { Vec::new() } else { writer.plot(2, true) };
        let checks = (0..6).map(|_| invariant(writer)).collect();
        compare(&Case::ending(writer, plot, checks), &[by(Method::Induction, Reasons::All), by_threads()], census);
    });
    census.expect(&[("Induction with no run", 200), ("Induction with a run", 150), ("pasted", 150)]);
}

/// Goals that are false at first, so that a method which stops too soon would pass them.
#[test]
fn claims_that_fail_late_fail_in_the_fewest_turns() {
    let census = each_case(120, &FLAVOURS, |writer, census| {
        let plot = writer.plot(2, true);
        let goals = writer.unmet_goals(&plot, 4, |writer| match writer.below(3) {
            0 => writer.goal("Ann", Allowed::STATIC),
            1 => format!("({} & M_{} {})", writer.fact(), writer.agent(), writer.fact()),
            _ => format!("({} & {} & {})", writer.fact(), writer.fact(), writer.fact()),
        });
        let checks = goals.iter().map(|goal| format!("refute always ~{goal}")).collect();
        let variants = Vec::from_iter(METHODS.map(|method| by(method, Reasons::All)).into_iter().chain([by_threads()]));
        compare(&Case::ending(writer, plot, checks), &variants, census);
    });
    census.expect(&[("shortest trace of 2 turns", 20), ("Induction with a run", 20), ("Unrolling with a run", 40)]);
    census.expect(&[("Diagrams with a run", 10), ("Search with a run", 40)]);
}

#[test]
fn rules_about_knowledge_are_weakened_and_set_aside_soundly() {
    let census = each_case(500, &FLAVOURS, |writer, census| {
        let mut rules = writer.system.lines().filter(|line| !line.starts_with("def "));
        if rules.any(|line| ["K_", "Kw_", "Kv_"].iter().any(|operator| line.contains(operator))) {
            let goals = writer.unmet_goals(&[], 3, |writer| writer.goal("Ann", Allowed::STATIC));
            let checks = goals.iter().map(|goal| format!("check always ~{goal}")).chain([invariant(writer)]).collect();
            let methods = [Method::PartialGraph, Method::Induction].map(|method| by(method, Reasons::All));
            compare(&Case::ending(writer, Vec::new(), checks), &methods, census);
        }
    });
    census.expect(&[("PartialGraph with a run", 10), ("PartialGraph with no run", 10), ("Induction with no run", 20)]);
}

#[test]
fn forward_searches_agree_with_the_tree_of_runs() {
    let census = each_case(160, &FLAVOURS, |writer, census| {
        let plot = writer.plot(3, true);
        let goals = writer.unmet_goals(&plot, 4, |writer| writer.goal("Ann", Allowed::DYNAMIC));
        let check = |goal: &String| {
            let claim = writer.pick(&["check", "possible"]);
            let operator =
                if writer.chance(25) { format!("{} possibly until", writer.fact()) } else { "reachable".into() };
            format!("{claim} {operator} {goal}{}", writer.bound(Allowed { endless: writer.finite, ..Allowed::STATIC }))
        };
        let checks = goals.iter().map(check).collect();
        compare(&Case::ending(writer, plot, checks), &[by(Method::Search, Reasons::All)], census);
    });
    census.expect(&[("Search with a run", 40), ("Search with no run", 100), ("shortest trace of 2 turns", 5)]);
}

#[test]
fn unrolled_strategies_agree_with_the_definitions() {
    let census = each_case(100, &[Flavour::Knowledge, Flavour::Cards], |writer, census| {
        let plot = if writer.chance(50) { Vec::new() } else { writer.plot(3, true) };
        if writer.s5 {
            compare(&forcing(writer, plot), &[by(Method::Unrolling, Reasons::All)], census);
        }
    });
    census.expect(&[("Strategy", 10), ("Foil", 50)]);
}

#[test]
fn unrolling_agrees_with_the_tree_of_runs() {
    let census = each_case(120, &FLAVOURS, |writer, census| {
        let honest = writer.chance(80);
        let plot = writer.plot(2, honest);
        let case = Case::random(writer, plot, |writer| claims(writer, 3, Allowed::TEMPORAL));
        compare(&case, &[by(Method::Unrolling, Reasons::All)], census);
    });
    census.expect(&[("Unrolling with no run", 150), ("Unrolling with a run", 100)]);
}

/// Games in which the agent's choice may turn out to be impossible, so that play reaches only some of what it then
/// considers possible.
#[test]
fn unrolled_strategies_allow_for_choices_that_cannot_happen() {
    let census = each_case(150, &[Flavour::Knowledge], |writer, census| {
        let mut system = String::from("agents A, B\nvar p, q: bool\nvar ok, w: bool = false\nA sees w\n");
        for (at, actor) in ["A", "A", "A", "B"].iter().enumerate() {
            let pre = writer.pick(&["true", "true", "p", "~p", "q", "ok", "~ok"]);
            let effect = writer.pick(&["w := true", "w := ok", "ok := ~p", "ok := q", "ok := true", "A learns p"]);
            system += &format!("action {actor} plays{at} {{ pre {pre}; {effect} }}\n");
        }
        let steps = ["A plays0", "A plays1", "A plays2", "B plays3"];
        let mut offer = || format!("either {{ {} }} or {{ {} }}", writer.pick(&steps), writer.pick(&steps));
        system += &format!("protocol {{ turn {{ {}; maybe {{ {} }} }}; turn {{ {} }} }}\n", offer(), offer(), offer());
        let lines = ["w", "(ok | w)", "Kw_A p"].map(|goal| format!("check A can force {goal}")).into();
        compare(&Case { system, lines }, &[by(Method::Unrolling, Reasons::None)], census);
    });
    census.expect(&[("holds", 30), ("fails", 150)]);
}

fn about_facts(writer: &mut Writer, depth: usize) -> String {
    let Some(less) = depth.checked_sub(1) else {
        return if writer.chance(15) { format!("legal({})", writer.step()) } else { writer.fact() };
    };
    let (goal, bound) = (about_facts(writer, less), writer.bound(Allowed { endless: true, ..Allowed::STATIC }));
    match writer.below(8) {
        0 => format!("({} {goal})", writer.pick(&["next", "possibly next"])),
        1 | 2 => format!("({} {} {goal}{bound})", about_facts(writer, less), writer.pick(&["until", "possibly until"])),
        3 => format!("({} {} {goal})", about_facts(writer, less), writer.pick(&["->", "&", "xor"])),
        _ => format!("({} {goal}{bound})", writer.pick(&["always", "reachable", "eventually", "possibly always"])),
    }
}

#[test]
fn fixpoints_over_facts_agree_with_the_tree_of_runs() {
    let census = each_case(120, &FLAVOURS, |writer, census| {
        let plot = writer.plot(2, true);
        let check = |writer: &mut Writer| {
            let (depth, start) = (1 + writer.below(2), writer.pick(&["check", "possible", "check K_Ann"]));
            format!("{start} {}", about_facts(writer, depth))
        };
        let case = Case::random(writer, plot, |writer| (0..3).map(|_| check(writer)).collect());
        compare(&case, &[by(Method::Diagrams, Reasons::All)], census);
    });
    census.expect(&[("Diagrams with no run", 150), ("Diagrams with a run", 100)]);
}

#[test]
fn every_method_agrees_on_every_form_of_rule() {
    let census = each_seed(240, |seed, census| {
        let reasons = if seed.is_multiple_of(3) { Reasons::All } else { Reasons::None };
        let threads = Options { reasons, ..by_threads() };
        let variants = Vec::from_iter(METHODS.map(|method| by(method, reasons)).into_iter().chain([threads]));
        compare(&Author::new(seed).draft(5).rewritten(None), &variants, census);
    });
    census.expect(&[("Induction with no run", 10), ("Unrolling with no run", 100), ("Diagrams with no run", 20)]);
}
