//! Chooses the values of wide arguments that a reason follows, without listing the others.
//!
//! Each function gives `None` where listing has to do it.

use super::{Assertion, Explainer, MOST_SIBLINGS, Onward, Pointed};
use crate::base::Work;
use crate::check::wide::{Wide, least_values};
use crate::check::{Context, StoryState};
use crate::logic::{
    Comparison, Engine, Env, EventId, Formula, History, Kind, Label, Pattern, Range, Step, Term, Type, Update, Value,
};

/// A reason under an operator of knowledge needs the boxes listed, and is not worth more steps of work than these.
const MOST_WORK: u64 = 5_000_000;
/// To say why a step cannot happen, no more values of one argument are listed.
const MOST_VALUES: u64 = 10_000;
/// No step is followed that has more events than these.
const MOST_EVENTS: u64 = 100_000;

impl Explainer<'_, '_> {
    pub(super) fn holds_widely(&mut self, point: &Pointed, term: &Term, env: &Env) -> Option<bool> {
        Wide::of(self.cx, point.state, term, env)?.ask(self.cx, point.state, Some(point.history), |cx, state| {
            let formula = cx.ground(state, term, env)?;
            state.engine.holds_somewhere(&mut cx.grounder, formula)
        })
    }

    pub(super) fn is_too_wide(&mut self, point: &Pointed, term: &Term, env: &Env) -> bool {
        self.cx.options.wide_from.is_none()
            && Wide::of(self.cx, point.state, term, env).is_some_and(|it| it.cost > MOST_WORK)
    }

    /// Whether following some steps would need an event for each of very many hidden values.
    pub(super) fn hides_too_much(&mut self, point: &Pointed, what: Assertion, steps: &[Step]) -> bool {
        let family = |step: &Step| {
            let Step::Call(call) = step else { return 1 };
            let hidden = self.cx.spec.system.action(call.action).parameters.iter().filter(|it| it.hidden);
            hidden.fold(1, |count, parameter| parameter.range.count().saturating_mul(count))
        };
        steps.iter().any(|step| family(step) > MOST_EVENTS)
            && Wide::of(self.cx, point.state, what.term, what.env).is_some()
    }

    /// The first member, or the first few, at which a quantifier's body has the value that the whole has.
    pub(super) fn wide_instances(&mut self, point: &Pointed, what: Assertion, is_one: bool) -> Option<Vec<Value>> {
        let Assertion { term, env, holds } = what;
        let Kind::Quantified(_, binder, body) = &*term.kind else { return None };
        let first_few = |cx: &mut Context, state: &mut StoryState| {
            let Some((var, mut formula)) = cx.grounder.open_instance(binder, body, holds, env)? else {
                return Ok(None);
            };
            let mut members = Vec::new();
            while members.len() < if is_one { 1 } else { MOST_SIBLINGS }
                && let Some(least) = least_values(cx, state, &[var], formula)?
            {
                members.push(Value::One(least[0]));
                let (member, least) = (cx.grounder.variable(var), cx.grounder.store.constant(least[0]));
                let later = [formula, cx.grounder.store.compare(Comparison::Greater, member, least)];
                formula = cx.grounder.store.and(later);
            }
            Ok(Some(members))
        };
        Wide::of(self.cx, point.state, term, env)?.ask(self.cx, point.state, Some(point.history), first_few)?
    }

    /// As [`Explainer::listed_event`].
    pub(super) fn wide_event(
        &mut self,
        state: &StoryState,
        history: &History,
        what: Assertion,
        at: usize,
    ) -> Work<Option<Option<Update>>> {
        let (Kind::After { steps, .. }, Some(wide)) = (&*what.term.kind, Wide::of(self.cx, state, what.term, what.env))
        else {
            return Ok(None);
        };
        let Some(found) = wide.ask(self.cx, state, Some(history), |cx, state| open_event(cx, state, what, at)) else {
            return Ok(None);
        };
        let grounder = &mut self.cx.grounder;
        Ok(Some(match (found, &steps[at]) {
            (Some((_, Some(pattern))), _) => grounder.updates_fitting(&pattern)?.pop(),
            (Some((event, None)), Step::Tell(tell)) => {
                Some(Update { events: [event].into(), ..grounder.tell(tell, &mut what.env.clone())? })
            }
            _ => None,
        }))
    }

    /// The pattern with the least value for each argument that is open, and has too many to list.
    pub(super) fn narrowed(&self, pattern: &Pattern) -> Pattern {
        let mut pattern = pattern.clone();
        for (argument, parameter) in
            pattern.arguments.iter_mut().zip(&self.cx.spec.system.action(pattern.action).parameters)
        {
            if let (None, Type::Int, Range::Values(values)) = (&*argument, parameter.ty, &parameter.range) {
                *argument = (values.size() > MOST_VALUES).then(|| Value::One(values.value(0)));
            }
        }
        pattern
    }
}

/// The event to follow, with all its arguments if it is an action's.
fn open_event(
    cx: &mut Context,
    state: &mut StoryState,
    what: Assertion,
    at: usize,
) -> Work<Option<(EventId, Option<Pattern>)>> {
    let Onward { step, dead_end, takes_any } = Onward::of(&mut cx.grounder, what, at)?;
    let open = cx.grounder.open_step(step, &mut what.env.clone())?;
    for dead_end in [dead_end].into_iter().chain(takes_any.then_some(Formula::FALSE)) {
        for (model, event) in open.updates.iter().flat_map(|it| it.events.iter().map(|&event| (it.model, event))) {
            let store = &mut cx.grounder.store;
            let stuck = store.after(model, [event].into(), dead_end);
            let leads_on = [open.fits, store.not(stuck)];
            let (leads_on, label) = (store.and(leads_on), store.event_model(model).event(event).label.clone());
            let Some(values) = least_values(cx, state, &open.stand_ins, leads_on)? else { continue };
            let Label::Action(instance) = label else { return Ok(Some((event, None))) };
            let mut values = values.into_iter().map(Value::One);
            let filled = |value: &Value| if let Value::Open(_) = value { values.next() } else { Some(value.clone()) };
            let arguments = instance.arguments.iter().map(filled).collect();
            return Ok(Some((event, Some(Pattern { action: instance.action, arguments }))));
        }
    }
    Ok(None)
}
