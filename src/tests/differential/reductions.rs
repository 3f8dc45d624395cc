//! Reductions, threads and limits may change how much work is done, and never an answer.

use super::agreement::{claims, paste};
use super::generate::{Allowed, FLAVOURS, Flavour, Writer};
use super::harness::{
    Case, Census, assert_no_errors, by_graph, each_case, is_refused, options, outcomes, reference_limits, verdict,
};
use crate::base::Limits;
use crate::check::cross::cross_check;
use crate::check::{self, Because, Options, Outcome, Reasons, Reduction};
use crate::logic::{Kind, Line, Path, Temporal, Unit};

const ENDLESS: Allowed = Allowed { endless: true, ..Allowed::TEMPORAL };

/// Mostly of the shape that reductions are made for.
fn game(writer: &mut Writer, plot: Vec<String>) -> Case {
    let (mut checks, groups) = (claims(writer, 2, ENDLESS), writer.chance(25));
    for goal in writer.unmet_goals(&plot, 4, |writer| writer.goal("Bob", Allowed { groups, ..Allowed::DYNAMIC })) {
        let claim = writer.pick(&["check always ~", "check always ~", "check reachable ", "possible reachable "]);
        checks.push(format!("{claim}{goal}{}", writer.bound(ENDLESS)));
    }
    Case::ending(writer, plot, checks)
}

fn reductions(outcome: &Outcome) -> impl Iterator<Item = &Reduction> {
    outcome.searches.iter().flat_map(|search| &search.reductions)
}

pub fn compare_with_exact(case: &Case, census: &mut Census) {
    let lowered = census.lower(case);
    let (spec, mut options) = (&lowered.spec, by_graph(Reasons::All));
    options.limits.states = 5000;
    let mut report = check::run(spec, &options);
    if is_refused(&report) {
        return;
    }
    cross_check(spec, std::slice::from_mut(&mut report), reference_limits(), &|_| None, &|_| ());
    assert_no_errors(spec, &report);
    let reduced = report.outcomes;
    let exact = outcomes(spec, &Options { no_reduce: true, ..options.clone() });
    let checks = spec.stories[0].lines.iter().enumerate().filter_map(|(number, line)| match line {
        Line::Check(check) => Some((number, check)),
        _ => None,
    });
    for ((number, check), (reduced, exact)) in checks.zip(reduced.iter().zip(&exact)) {
        let about =
            format!("`{}` (line {number} of the story) with {:?}", exact.text, Vec::from_iter(reductions(reduced)));
        assert_eq!(reductions(exact).count(), 0, "{about}");
        paste(case, number, check, reduced, &options, census);
        let (Some(one), Some(other)) = (verdict(reduced), verdict(exact)) else { continue };
        assert_eq!(one, other, "the verdict of {about}");
        census.note(if one { "holds" } else { "fails" });
        if reduced.tally.is_some() && exact.tally.is_some() {
            assert_eq!(reduced.tally, exact.tally, "the tally of {about}");
        }
        if let Kind::Temporal { path, operator, bound: None | Some((_, Unit::Turns)), .. } = &*check.formula.kind
            && matches!((path, operator), (Path::Some, Temporal::Until) | (Path::Every, Temporal::Always))
        {
            let turns = |outcome| turns_of_run(outcome, case.system.contains("turn {"));
            assert_eq!(turns(reduced), turns(exact), "turns in the trace for {about}");
            census.note(if turns(exact) > Some(1) { "long trace" } else { "short trace" });
        }
        for reduction in reductions(reduced) {
            census.note(match reduction {
                Reduction::Depth(_) => "depth",
                Reduction::WithoutAgents(_) => "agents",
                Reduction::Symmetry(_) => "symmetry",
                Reduction::LikeAgents(_) => "like agents",
            });
        }
    }
}

/// How many turns the run of a temporal reason touches, as its history numbers them.
fn turns_of_run(outcome: &Outcome, has_turns: bool) -> Option<usize> {
    let reason = outcome.reason.as_ref()?;
    let Because::Run { then, .. } = &reason.because else { return None };
    let steps = &then.trace.steps[reason.trace.steps.len()..];
    let mut turns: Vec<_> = steps.iter().filter_map(|step| step.turn).collect();
    turns.dedup();
    Some(if has_turns || !turns.is_empty() { turns.len() } else { steps.len() })
}

#[test]
fn reductions_change_no_verdict_and_no_trace_length() {
    let flavours = [Flavour::Cards, Flavour::Belief, Flavour::Cards, Flavour::Knowledge, Flavour::Cards];
    let census = each_case(90, &flavours, |writer, census| {
        let plot = if writer.chance(50) { writer.plot(3, true) } else { Vec::new() };
        compare_with_exact(&game(writer, plot), census);
    });
    census.expect(&[("depth", 20), ("agents", 50), ("symmetry", 50), ("holds", 80), ("fails", 80), ("long trace", 10)]);
}

#[test]
fn output_does_not_depend_on_the_number_of_threads() {
    let pools = [1, 5].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads"));
    let census = each_case(12, &[Flavour::Cards], |writer, census| {
        let spec = census.lower(&game(writer, Vec::new())).spec;
        for no_reduce in [false, true] {
            let options = Options { no_reduce, ..options(Reasons::All) };
            let [one, many] = pools.each_ref().map(|pool| pool.install(|| check::run(&spec, &options)));
            assert!(format!("{one:?}") == format!("{many:?}"), "the reports differ with no_reduce = {no_reduce}");
            let large = one.outcomes.iter().flat_map(|it| &it.searches).any(|search| search.states > 5000);
            census.note(if large { "large" } else { "small" });
        }
    });
    census.expect(&[("large", 2)]);
}

#[test]
fn a_search_cut_short_gives_no_wrong_verdict() {
    let census = each_case(60, &FLAVOURS, |writer, census| {
        let plot = writer.plot(2, true);
        let spec = census.lower(&Case::random(writer, plot, |writer| claims(writer, 3, ENDLESS))).spec;
        let run = |limits| check::run(&spec, &Options { limits, ..options(Reasons::Surprises) });
        let ample = Limits { states: 5000, ..Limits::default() };
        let full = run(ample);
        if is_refused(&full) {
            return;
        }
        let states = [1, 20, 100, 400].map(|states| Limits { states, ..ample });
        let others = [Limits { worlds: 14, ..ample }, Limits { instances: 6, ..ample }, Limits { time: 0, ..ample }];
        for limits in states.into_iter().chain(others).chain([Limits { memory: 0, ..ample }]) {
            let short = run(limits);
            assert_no_errors(&spec, &short);
            assert_eq!(short.outcomes.len(), full.outcomes.len(), "checks are missing under {limits:?}");
            for (short, full) in short.outcomes.iter().zip(&full.outcomes) {
                census.note(match (verdict(short), verdict(full)) {
                    (Some(one), Some(other)) => {
                        assert_eq!(one, other, "`{}` after {} steps under {limits:?}", full.text, full.steps);
                        "same"
                    }
                    (None, Some(_)) => "cut short",
                    (_, None) => "nothing to compare with",
                });
            }
        }
    });
    census.expect(&[("cut short", 300), ("same", 300)]);
}
