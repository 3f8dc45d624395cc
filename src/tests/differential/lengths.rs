//! The shortcuts for long stories, deep state graphs and chains of tests, which other random specs are too small to
//! take.

use num_bigint::BigUint;

use super::agreement::compare;
use super::generate::{Flavour, Writer};
use super::harness::{Case, by_graph, each_case, lowered, options, outcomes, verdict};
use crate::check::{self, Because, EngineKind, Options, Reasons, Session};

fn claim(writer: &mut Writer, length: usize, depth: usize) -> String {
    let near = |writer: &mut Writer| length - writer.below(length / 4);
    let goal = match writer.below(if depth == 0 { 4 } else { 6 }) {
        0 => format!("n == {}", near(writer)),
        1 => format!("n < {}", near(writer)),
        2 => format!("(n > {} & p)", near(writer)),
        3 => "Kw_Bob p".into(),
        _ => format!("({})", claim(writer, length, depth - 1)),
    };
    let operator = writer.pick(&["always", "eventually", "reachable", "possibly always", "(n != 7 | p) until"]);
    let bound = format!(" within {} {}", near(writer), writer.pick(&["steps", "turns"]));
    format!("{operator} {goal}{}", if writer.chance(50) { &bound } else { "" })
}

#[test]
fn deep_graphs_agree_with_the_reference_engine() {
    let census = each_case(16, &[Flavour::Knowledge], |writer, census| {
        let (length, jump) = (90 + writer.below(30), 6 + writer.below(9));
        let other = writer.pick(&[
            "pre n > 0; n := n - 1".into(),
            format!("pre n == {length}; n := 0"),
            format!("pre p & n == 5; n := {jump}"),
            format!("pre n == {}; Bob learns p", length - 9),
            "pre false".into(),
        ]);
        let protocol =
            writer.pick(&["", "", "protocol { loop { turn { up; either { other } or { announce true } } } }"]);
        let system = format!(
            "agents Ann, Bob\nvar p: bool\nvar n: 0..{length} = 0\nAnn sees p\n\
             action up {{ pre n < {length}; n := n + 1 }}\naction other {{ {other} }}\n{protocol}\n"
        );
        let lines = (0..3).map(|_| format!("check {}", claim(writer, length, 1))).collect();
        compare(&Case { system, lines }, &[by_graph(Reasons::All)], census);
    });
    census.expect(&[("holds", 8), ("fails", 8), ("Run", 8)]);
}

#[test]
fn a_fault_beyond_the_answer_is_not_met() {
    let rules = "agents Ann\nvar n: 0..500 = 0\naction up { n := n + 1 }\n";
    let run = |claim: &str| check::run(&lowered(&format!("{rules}check {claim}")).spec, &by_graph(Reasons::None));
    let reached = run("reachable n == 500");
    assert_eq!(verdict(&reached.outcomes[0]), Some(true));
    assert_eq!(reached.outcomes[0].trace.as_ref().unwrap().steps.len(), 500);
    assert!(run("always (n != 3 | n > 2)").diagnostics[0].is_error());
}

#[test]
fn chains_of_tests_agree_with_the_reference_engine() {
    let census = each_case(60, &[Flavour::Knowledge], |writer, census| {
        let condition =
            |writer: &mut Writer| writer.pick(&["b[i]", "~b[i]", "Kw_Ann b[i]", "M_Bob ~b[1]", "b[1] | b[i]"]);
        let (test, second, length) = (condition(writer), condition(writer), 2 + writer.below(20));
        let link = writer.pick(&[
            format!("either {{ test {test} }} or {{ test ~({test}) }}"),
            format!("if {test} {{ ring j }}"),
            format!("if {test} {{ if {second} {{ break }} }}"),
        ]);
        let round = format!("for j in 1..{length} {{ for i in {{1 + j % 3}} {{ {link} }} }}");
        let system = format!(
            "agents Ann, Bob\nvar b[1..3]: bool\nAnn sees b[1]\naction ring <k: 1..30>\naction bell {{ pre {} }}\n\
             protocol {{ loop {{ {round}; {} }} }}\n",
            writer.pick(&["true", "b[2]", "Kw_Bob b[3]", "M_Ann b[2]"]),
            writer.pick(&["bell", "bell", "if b[3] { bell }"]),
        );
        let given = format!("given {}b[1] & {}b[2] & b[3]", writer.pick(&["", "~"]), writer.pick(&["", "~"]));
        let steps =
            (0..6).map(|_| if writer.chance(50) { "bell".into() } else { format!("ring {}", 1 + writer.below(3)) });
        let plot = Case { system: system.clone(), lines: [given].into_iter().chain(steps).collect() };
        let mut lines = vec!["check legal(bell)".to_string(), "check reachable ~legal(bell) within 3 steps".into()];
        for at in plot.possible_lines(3) {
            census.note(if at > 0 { "steps" } else { "givens" });
            lines.extend([plot.lines[at].clone(), "check K_Bob legal(bell)".into(), "check Kw_Bob b[2]".into()]);
        }
        compare(&Case { system, lines }, &[by_graph(Reasons::Surprises)], census);
    });
    census.expect(&[("steps", 30), ("holds", 60), ("fails", 60)]);
}

const HIDDEN: &str = "agents Ann, Bob\nvar p: bool\naction set <v: bool> { v seen by Ann; p := v }\n";

#[test]
fn tallies_follow_a_story_until_they_run_to_thousands_of_digits() {
    let story = format!("{HIDDEN}story {{ repeat 4200 {{\nset ?\npossible p\n}} }}");
    let found = outcomes(&lowered(&story).spec, &options(Reasons::Surprises));
    for steps in [1, 2, 100, 4000] {
        assert_eq!(found[steps - 1].tally, Some((BigUint::from(1u8) << steps, BigUint::from(2u8) << steps)));
    }
    assert_eq!((verdict(&found[4199]), &found[4199].tally), (Some(true), &None));
}

#[test]
fn a_long_story_of_few_worlds_stays_with_the_explicit_engine() {
    let story = format!("{HIDDEN}action flip {{ p := ~p }}\nstory {{ repeat 8000 {{\nflip\npossible M_Ann p\n}} }}");
    let found = outcomes(&lowered(&story).spec, &Options::default());
    assert!(found.iter().all(|outcome| outcome.engine == EngineKind::Explicit && verdict(outcome) == Some(true)));
}

#[test]
fn a_reason_says_since_which_step_of_a_long_story() {
    let story = format!("{HIDDEN}story {{\nrepeat 300 {{ set false }}\nrepeat 200 {{ set true }}\ncheck K_Ann p\n}}");
    let reason = outcomes(&lowered(&story).spec, &options(Reasons::All)).remove(0).reason.unwrap();
    assert!(matches!(reason.because, Because::Sure { since: 301, .. }), "{:?}", reason.because);
}

#[test]
fn a_check_that_keeps_failing_runs_out_of_reasons_and_says_so() {
    let story = format!("{HIDDEN}story {{\nrepeat 400 {{\nset true\ncheck ~p\n}}\ncheck K_Bob p\n}}");
    let report = check::run(&lowered(&story).spec, &options(Reasons::Surprises));
    assert!(report.outcomes.iter().all(|outcome| verdict(outcome) == Some(false)));
    assert_eq!([0, 300, 399, 400].map(|at| report.outcomes[at].reason.is_some()), [true, true, false, true]);
    let [warning] = &report.diagnostics[..] else { panic!("{:?}", report.diagnostics) };
    assert_eq!(warning.message, "this check has failed so often that it gets no reason from step 317 on");
}

#[test]
fn a_question_after_an_undo_is_not_answered_from_the_story_before_it() {
    let mut session = Session::new(lowered(HIDDEN), Options::default());
    let knows = |session: &mut Session| {
        verdict(&session.evaluate("formula", "K_Ann p", Reasons::None).unwrap().outcomes[0]).unwrap()
    };
    for round in 0..50 {
        session.take("step", "set true").unwrap();
        assert!(knows(&mut session));
        if round % 7 == 0 {
            session.undo();
            session.take("step", "set false").unwrap();
            assert!(!knows(&mut session));
        }
    }
}
