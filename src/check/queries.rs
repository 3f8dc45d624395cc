//! Answers a file of queries. Unlike a story, it expects nothing, and goes on when no state is left.

use super::explain::{Assertion, Explainer};
use super::partial_report::Task;
use super::report::{EngineKind, Outcome, Report, Verdict};
use super::{Options, Reasons};
use crate::base::{Diagnostic, Limit, Span, Stop, Work};
use crate::check::{Context, StoryState};
use crate::language::{Utterance, Wording};
use crate::logic::{Check, Claim, Engine, Env, Formula, Kind, Line, Message, Query, Rule, Spec, Step, Tell, Term, Var};

const VOID: &str = "every `VALID?` from here on is true, and every `WHERE?` empty";

pub fn answer_all(spec: &Spec, options: &Options) -> Report {
    let mut report = Report::default();
    // Or the limit that has stopped the work for good.
    let mut asker = match Asker::new(spec, options, &mut report) {
        Ok(asker) => Ok(asker),
        Err(Stop::Limit(limit)) => Err(limit),
        Err(Stop::Error(error)) => return Report { diagnostics: vec![*error], ..report },
    };
    for line in spec.stories.iter().flat_map(|story| &story.lines) {
        match (line, &mut asker) {
            (Line::Check(check), asker) if options.wants(spec, None, check) => {
                ask(spec, options, asker.as_mut().map_err(|limit| *limit), check, &mut report);
            }
            (Line::Step(Step::Tell(tell)), Ok(going)) => match going.update(tell, &mut report) {
                Ok(()) => {}
                Err(Stop::Limit(limit)) => {
                    report.stalled.push((tell.span, limit));
                    asker = Err(limit);
                }
                Err(Stop::Error(error)) => {
                    report.diagnostics.push(*error);
                    break;
                }
            },
            _ => {}
        }
    }
    report
}

fn ask(spec: &Spec, options: &Options, asker: Result<&mut Asker, Limit>, check: &Check, report: &mut Report) {
    let started = options.timings.then(|| options.limits.host.now());
    let verdict = Verdict::undecided(Limit::Time(options.limits.time));
    let text = spec.term_text(&check.formula, &Env::default());
    let mut outcome = Outcome {
        state: check.state.as_ref().map(|state| spec.term_text(state, &Env::default())),
        steps: asker.as_ref().map_or(0, |asker| asker.updates.len()),
        ..Outcome::open(check, 0, text, verdict, options.engine.unwrap_or(EngineKind::Symbolic))
    };
    options.record(report, || Task::Check(Box::new(outcome.clone())));
    match asker.map_err(Stop::Limit).and_then(|asker| asker.answer(check, &mut outcome)) {
        // The answer stands, though its reason could not be had.
        _ if outcome.as_expected().is_some() => {}
        Err(Stop::Error(error)) => return report.diagnostics.push(*error),
        Err(Stop::Limit(limit)) => {
            let quantified = options.engine == Some(EngineKind::Explicit)
                && check.formula.has(|kind| matches!(kind, Kind::ForAllValues(..)));
            let advice =
                quantified.then(|| "`Forall` and `Exists` need the symbolic engine; leave out --engine".into());
            outcome.verdict = Verdict::Undecided { limit, advice: advice.into_iter().collect() };
        }
        Ok(()) => {}
    }
    outcome.time = started.map(|started| options.limits.host.now() - started);
    report.outcomes.push(outcome);
}

struct Asker<'s> {
    cx: Context<'s>,
    /// `None` once no state is left.
    state: Option<StoryState>,
    /// Each `UPDATE!` so far, with the state before it.
    updates: Vec<(Span, Option<StoryState>)>,
}

impl<'s> Asker<'s> {
    fn new(spec: &'s Spec, options: &Options, report: &mut Report) -> Work<Asker<'s>> {
        let mut cx = Context::new(spec, options)?;
        let state = match StoryState::initial(&mut cx) {
            Err(Stop::Error(error)) if *error == cx.grounder.no_initial_world() => {
                report.diagnostics.push(Diagnostic::warning(spec.system.span, "no state satisfies the law").hint(VOID));
                None
            }
            initial => Some(initial?),
        };
        Ok(Asker { cx, state, updates: Vec::new() })
    }

    fn update(&mut self, tell: &Tell, report: &mut Report) -> Work<()> {
        self.cx.options.record(report, || Task::Step(tell.span));
        self.updates.push((tell.span, self.state.clone()));
        let (cx, env) = (&mut self.cx, Env::default());
        let (Some(state), Message::That(term)) = (&mut self.state, &tell.message) else { return Ok(()) };
        cx.grounder.budget.restart();
        let formula = cx.ground(state, term, &env)?;
        if !state.engine.holds_somewhere(&mut cx.grounder, formula)? {
            report.diagnostics.push(Diagnostic::warning(tell.span, "this update leaves no state").hint(VOID));
            self.state = None;
            return Ok(());
        }
        let update = cx.grounder.announcement(formula);
        state.apply(cx, &update, Some(Utterance::of_tell(cx.spec, tell, &env)))
    }

    fn answer(&mut self, check: &Check, outcome: &mut Outcome) -> Work<()> {
        self.cx.grounder.budget.restart();
        let mut at_state = check.state.as_ref().map(|state| self.at(state)).transpose()?;
        let (cx, listing) = (&mut self.cx, check.claim == Claim::Query(Query::Where));
        let Some(state) = at_state.as_mut().or(self.state.as_mut()) else {
            outcome.verdict = if listing { Verdict::States(Vec::new()) } else { Verdict::Holds };
            return Ok(());
        };
        state.engine.tidy(&cx.grounder.budget);
        let formula = cx.ground(state, &check.formula, &Env::default())?;
        let answered = if listing {
            list_where(cx, state, formula, outcome)
        } else {
            answer_truth(cx, state, check, formula, outcome)
        };
        outcome.engine = state.engine.kind();
        answered
    }

    /// The present state with one state actual.
    fn at(&mut self, valuation: &Term) -> Work<StoryState> {
        let cx = &mut self.cx;
        let formula = cx.grounder.formula(valuation, &mut Env::default())?;
        if let Some(state) = &mut self.state
            && state.engine.holds_somewhere(&mut cx.grounder, formula)?
        {
            let mut state = state.clone();
            state.restrict(cx, formula)?;
            return Ok(state);
        }
        for (span, before) in self.updates.iter_mut().rev() {
            if let Some(before) = before
                && before.engine.holds_somewhere(&mut cx.grounder, formula)?
            {
                let error = Diagnostic::error(valuation.span, "this state did not survive an earlier `UPDATE!`");
                let error = error.hint("ask before the update; `WHERE? Top` lists the states that are left");
                return Err(error.related(*span, "this was false there").into());
            }
        }
        let error = Diagnostic::error(valuation.span, "this state breaks the law");
        let error = error.hint("the atoms that are not listed are false; `WHERE? Top` lists the states");
        Err(error.related(broken_law(cx, valuation)?, "this is false there").into())
    }
}

fn list_where(cx: &mut Context, state: &mut StoryState, formula: Formula, outcome: &mut Outcome) -> Work<()> {
    let atoms: Vec<u64> = cx.spec.names.arrays.iter().flat_map(|name| name.parse()).collect();
    let true_atoms = |facts: Vec<i64>| atoms.iter().zip(facts).filter(|it| it.1 != 0).map(|it| *it.0).collect();
    let mut states: Vec<Vec<u64>> = state.engine.list(&mut cx.grounder, formula)?.into_iter().map(true_atoms).collect();
    states.sort_unstable();
    outcome.verdict = Verdict::States(states);
    Ok(())
}

fn answer_truth(
    cx: &mut Context,
    state: &mut StoryState,
    check: &Check,
    formula: Formula,
    outcome: &mut Outcome,
) -> Work<()> {
    let denial = cx.grounder.store.not(formula);
    let counterexample = state.engine.find(&mut cx.grounder, denial)?;
    let holds = counterexample.is_none();
    outcome.verdict = Verdict::of(holds);
    let wanted = match cx.options.reasons {
        Reasons::Surprises => !holds && !cx.options.bare_answers,
        reasons => reasons == Reasons::All,
    };
    if !wanted {
        return Ok(());
    }
    cx.options.record_verdict(outcome);
    cx.grounder.budget.restart();
    if check.state.is_none() {
        let mut weigh = |formula| state.engine.weigh(&mut cx.grounder, formula);
        outcome.tally = weigh(formula)?.zip(weigh(Formula::TRUE)?);
    }
    let history = if holds { state.engine.find(&mut cx.grounder, Formula::TRUE)? } else { counterexample };
    let Some(history) = history else { return Ok(()) };
    let verdict = Assertion { term: &check.formula, env: &Env::default(), holds };
    outcome.reason = Some(Explainer::new(cx, &history).reason_at(state, &history, verdict)?);
    Ok(())
}

/// The first conjunct of the law that is false at a state.
fn broken_law(cx: &mut Context, valuation: &Term) -> Work<Span> {
    let system = &cx.spec.system;
    let (Kind::And(literals), Some(Rule::Require(law))) = (&*valuation.kind, system.rules.first()) else {
        return Ok(system.span);
    };
    let known = |var: Var| Some(matches!(*literals[var.index()].kind, Kind::Var(..)).into());
    for part in if let Kind::And(parts) = &*law.kind { &parts[..] } else { &[] } {
        let formula = cx.grounder.formula(part, &mut Env::default())?;
        if cx.grounder.store.settle(formula, &known) == Some(0) {
            return Ok(part.span);
        }
    }
    Ok(law.span)
}
