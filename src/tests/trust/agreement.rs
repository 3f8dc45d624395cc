//! Verdicts, tallies, reasons and traces, against the naive evaluator.

use crate::check::report::Outcome;
use crate::check::{self, Options, Reasons};
use crate::logic::term::{Env, Kind, Path, Temporal, Term, Unit};
use crate::spec::{Check, Claim, Line};

use crate::tests::trust::generate::{Allowed, FLAVOURS, Writer};
use crate::tests::trust::harness::{
    Case, Census, ENGINES, assert_no_errors, each_case, is_refused, lowered, options, outcomes, verdict,
};
use crate::tests::trust::naive::{Left, Naive, Scene};
use crate::tests::trust::replay::{Replay, turns_of_run};

/// The naive evaluator's work on one check, in worlds and values.
const FUEL: i64 = 12_000;

/// Runs a case under each of the options, and holds all that is reported against the naive evaluator.
pub fn compare(case: &Case, variants: &[Options], census: &mut Census) {
    let lowered = census.lower(case);
    let spec = &lowered.spec;
    let reports: Vec<_> = variants.iter().map(|options| check::run(spec, options)).collect();
    if reports.iter().any(is_refused) {
        return census.note("refused");
    }
    reports.iter().for_each(|report| assert_no_errors(spec, report));
    census.note("accepted");
    for (number, line) in spec.stories[0].lines.iter().enumerate() {
        let Line::Check(check) = line else { continue };
        // A fresh start for each check, as one that runs out of fuel leaves nonsense behind.
        let naive = Naive::new(spec);
        let mut before = spec.stories[0].lines[..number].iter();
        let scene = before.try_fold(naive.opening(), |scene, line| naive.take(&scene, line)).expect("a possible story");
        naive.enter(&scene);
        naive.refuel(FUEL);
        let holds = |&&world: &&usize| naive.holds(&scene.node, world, &check.formula, &Env::default());
        let (holding, all) = (scene.actual.iter().filter(holds).count(), scene.actual.len());
        if naive.gave_up() {
            census.note("too large");
            continue;
        }
        let expected = if check.claim == Claim::Possible { holding > 0 } else { holding == all };
        for (report, options) in reports.iter().zip(variants) {
            let outcome = report.outcomes.iter().find(|it| it.span == check.span).expect("an outcome for each check");
            let about = format!(
                "`{}` (line {number} of the story, {:?}, no_reduce = {})",
                outcome.text, options.engine, options.no_reduce
            );
            let Some(found) = verdict(outcome) else {
                census.note("undecided");
                continue;
            };
            assert_eq!(found, expected, "the verdict of {about}, which holds in {holding} of {all} worlds");
            census.note(if found { "holds" } else { "fails" });
            assert!(outcome.tally.is_some() || !outcome.searches.is_empty(), "no tally for {about}");
            if let Some(tally) = &outcome.tally {
                assert_eq!(*tally, (holding.into(), all.into()), "the tally of {about}");
                census.note(if 0 < holding && holding < all { "split tally" } else { "plain tally" });
            }
            naive.refuel(3 * FUEL);
            let Some(reason) = &outcome.reason else { panic!("no reason for {about}") };
            assert_eq!(reason.holds, found, "the reason for {about}");
            let replayed = Replay { naive: &naive, lowered: &lowered, census }.outermost(&scene, reason);
            if naive.gave_up() {
                break;
            }
            replayed.unwrap_or_else(|problem| panic!("the reason for {about}: {problem}"));
            if let Some(trace) = &outcome.trace {
                paste(case, number, check, outcome, trace, options, census);
                if let Some(fewest) = fewest_turns(&naive, &scene, check, found).filter(|_| !naive.gave_up()) {
                    assert_eq!(turns_of_run(reason, naive.has_turns()), Some(fewest), "turns in the trace for {about}");
                    census.note(format!("shortest trace of {} turns", fewest.min(2)));
                }
            } else {
                assert!(
                    arrival(&check.formula, found).is_none() || outcome.searches.is_empty(),
                    "no trace for {about}"
                );
            }
            if naive.gave_up() {
                break;
            }
        }
    }
}

/// If a verdict is shown by a run that arrives somewhere: the formula that is then true, or false.
fn arrival(formula: &Term, holds: bool) -> Option<&Term> {
    match (&*formula.kind, holds) {
        (Kind::Temporal { path: Path::Some, operator: Temporal::Until, goal, .. }, true)
        | (Kind::Temporal { path: Path::Every, operator: Temporal::Always, goal, .. }, false) => Some(goal),
        _ => None,
    }
}

fn fewest_turns<'s>(naive: &Naive<'s>, scene: &Scene<'s>, check: &Check, holds: bool) -> Option<usize> {
    let (goal, env) = (arrival(&check.formula, holds)?, &Env::default());
    let Kind::Temporal { hold, bound: None | Some((_, Unit::Turns)), .. } = &*check.formula.kind else { return None };
    let held = |node: &_, world| hold.as_ref().is_none_or(|hold| naive.holds(node, world, hold, env));
    let met = |node: &_, world| naive.holds(node, world, goal, env) == holds;
    let arrives = |turns, world| naive.until(&scene.node, world, Path::Some, &held, &met, Left::turns(turns as i64));
    (0..40).find(|&turns| scene.actual.iter().any(|&world| arrives(turns, world)))
}

/// Pastes a trace into its story, which must accept it and end where the verdict says.
pub fn paste(
    case: &Case,
    line: usize,
    check: &Check,
    outcome: &Outcome,
    trace: &[String],
    options: &Options,
    census: &mut Census,
) {
    let (holds, text) = (verdict(outcome) == Some(true), case.text());
    let mut timeless = true;
    let goal = arrival(&check.formula, holds);
    goal.inspect(|goal| {
        goal.walk(&mut |it| timeless &= !matches!(*it.kind, Kind::Temporal { .. } | Kind::Force { .. }))
    });
    let end = goal.filter(|_| timeless).map_or("true".into(), |goal| {
        format!("{}({})", if holds { "" } else { "~" }, &text[goal.span.start as usize..goal.span.end as usize])
    });
    // Later in a story, several histories may have the facts that the `given` names.
    let claim = if outcome.steps == 0 { "check" } else { "possible" };
    let pasted = case.continued(line, &[trace, &[format!("{claim} {end}")]].concat());
    let spec = lowered(&pasted.text()).spec;
    let options = Options { reasons: Reasons::None, ..options.clone() };
    let report = check::run(&spec, &options);
    let errors: Vec<_> = report.diagnostics.iter().filter(|it| it.is_error()).map(|it| &it.message).collect();
    if errors.iter().any(|message| message.contains("go on with this turn or start the next")) {
        // A story has no way to say which.
        return census.note("ambiguous turn");
    }
    assert!(errors.is_empty(), "the trace for `{}` is refused: {errors:?}\n{:#?}", outcome.text, pasted.lines);
    let ended = verdict(&outcomes(&spec, &options)[0]);
    assert_eq!(ended, Some(true), "the trace for `{}` ends elsewhere:\n{:#?}", outcome.text, pasted.lines);
    census.note("pasted");
}

pub fn claims(writer: &mut Writer, count: usize, allowed: Allowed) -> Vec<String> {
    (0..count).map(|_| format!("{} {}", writer.pick(&["check", "refute", "possible"]), writer.claim(allowed))).collect()
}

pub fn with_and_without_reductions() -> [Options; 2] {
    [options(Reasons::All), Options { no_reduce: true, ..options(Reasons::All) }]
}

#[test]
fn stories_agree_with_the_definitions() {
    let variants = ENGINES.map(|engine| Options { engine: Some(engine), ..options(Reasons::All) });
    let census = each_case(160, &FLAVOURS, |writer, census| {
        let plot = writer.plot(6, false);
        compare(&Case::random(writer, plot, |writer| claims(writer, 4, Allowed::DYNAMIC)), &variants, census);
    });
    census.expect(&[("accepted", 140), ("holds", 500), ("fails", 500), ("split tally", 300)]);
    census.expect(&[("chain", 200), ("long chain", 3), ("unsure", 100), ("after", 100), ("impossible", 30)]);
}

#[test]
fn temporal_formulas_agree_with_the_tree_of_runs() {
    let census = each_case(160, &FLAVOURS, |writer, census| {
        let honest = writer.chance(80);
        let plot = writer.plot(4, honest);
        let case = Case::random(writer, plot, |writer| claims(writer, 3, Allowed::TEMPORAL));
        compare(&case, &with_and_without_reductions(), census);
    });
    census.expect(&[("accepted", 130), ("holds", 500), ("fails", 500), ("split tally", 300)]);
    census.expect(&[("run", 300), ("pasted", 300), ("shortest trace of 1 turns", 20)]);
}

/// Goals that are false at first, so that the runs to them are long.
#[test]
fn traces_take_the_fewest_turns() {
    let census = each_case(120, &FLAVOURS, |writer, census| {
        let plot = writer.plot(3, true);
        let goals = writer.unmet_goals(&plot, 4, |writer| writer.goal("Ann", Allowed::STATIC));
        let check = |goal: &String| {
            let bound = if writer.finite { "" } else { " within 3 turns" };
            match writer.below(5) {
                0 => format!("possible reachable {goal}{bound}"),
                1 => format!("possible {} possibly until {goal}{bound}", writer.fact()),
                2 => format!("check eventually {goal}{}", writer.bound(Allowed::STATIC)),
                _ => format!("refute always ~{goal}{bound}"),
            }
        };
        let checks = goals.iter().map(check).collect();
        let case = Case::ending(writer, plot, checks);
        compare(&case, &with_and_without_reductions(), census);
    });
    census.expect(&[("shortest trace of 1 turns", 40), ("shortest trace of 2 turns", 15)]);
}
