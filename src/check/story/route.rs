//! Finds the tests and the move that a step of a story stands for.
//!
//! A line that names an action need not spell out the protocol's tests before it. Only the tests that pass at some
//! actual world are followed. If there are several ways, they must all make the same update.

use std::sync::Arc;

use crate::base::{Diagnostic, Work, deep};
use crate::check::story::refusal::{WrittenStep, forbidden_step, impossible_step};
use crate::check::{Context, StoryState};
use crate::logic::{Engine, EventId, Move, Position, Update};

/// The one event of a test.
pub const PASSES: [EventId; 1] = [EventId(0)];
/// How many positions are looked at, to spare evaluating a test that cannot lead to the step.
const NEARBY: usize = 16;

struct RouteSearch<'a> {
    written: WrittenStep<'a>,
    /// The tests on the way so far.
    way: Vec<Move>,
    /// The state before each, if the way may come back to its position.
    earlier: Vec<Option<StoryState>>,
    found: Vec<Route>,
    /// The state after the first route's tests, unless that is the story's own.
    arrival: Option<StoryState>,
    /// What stood in the way, in order, as far as the first that surely did.
    obstacles: Vec<Obstacle>,
}

struct Route {
    tests: Vec<Move>,
    step: Move,
    events: Arc<[EventId]>,
}

enum Obstacle {
    /// It counts only if it leads to the step.
    FailedTest(Move),
    Impossible(Diagnostic),
}

/// Takes the tests before a step. Returns the moves that may be the step, and its actual events.
pub fn pass_tests(cx: &mut Context, state: &mut StoryState, written: WrittenStep) -> Work<(Vec<Move>, Arc<[EventId]>)> {
    let (way, earlier, found, arrival, obstacles) = Default::default();
    let (mut search, start) = (RouteSearch { written, way, earlier, found, arrival, obstacles }, state.position);
    for position in state.positions() {
        search.try_steps(cx, state, position, true)?;
    }
    if search.found.is_empty() && state.rivals.is_empty() {
        search.go_on(cx, state, true)?;
    } else if search.found.is_empty() {
        for position in state.positions() {
            search.go_on(cx, &mut StoryState { position, ..state.clone() }, false)?;
        }
    }
    let Some(first) = search.found.first() else { return Err(search.refusal(cx, start)?.into()) };
    if let Some(arrival) = search.arrival {
        *state = arrival;
    }
    Ok((search.found.iter().map(|route| route.step.clone()).collect(), first.events.clone()))
}

impl RouteSearch<'_> {
    /// Notes the moves of a position that fit and can happen. `is_own` says that the state is the story's, and no copy.
    fn try_steps(&mut self, cx: &mut Context, state: &mut StoryState, position: Position, is_own: bool) -> Work<()> {
        for step in cx.protocol.steps(&mut cx.grounder, position, Some(self.written.pattern))? {
            let events = cx.grounder.store.event_model(step.model).matching(self.written.pattern);
            if state.allows(cx, &Update { model: step.model, events: events.clone() })? {
                let route = Route { tests: self.way.clone(), step, events };
                match self.found.first() {
                    Some(first) => vet_alike(cx, first, &route, self.written)?,
                    None => self.arrival = (!is_own).then(|| state.clone()),
                }
                self.found.push(route);
            }
        }
        Ok(())
    }

    /// Tries each test of a position at which the step cannot happen. The last that passes needs no copy of the state.
    fn go_on(&mut self, cx: &mut Context, state: &mut StoryState, is_own: bool) -> Work<()> {
        if self.wants_obstacle() && cx.protocol.is_offered(&mut cx.grounder, state.position, self.written.pattern)? {
            self.obstacles.push(Obstacle::Impossible(impossible_step(cx, state, self.written)?));
        }
        let tests = self.evaluate_tests(cx, state)?;
        let last = tests.iter().rposition(|test| test.1);
        for (at, (test, passes)) in tests.into_iter().enumerate() {
            if !passes {
                self.obstacles.extend(self.wants_obstacle().then_some(Obstacle::FailedTest(test)));
            } else if Some(at) == last {
                deep(|| self.follow(cx, state, &test, is_own))?;
            } else {
                deep(|| self.follow(cx, &mut state.clone(), &test, false))?;
            }
        }
        Ok(())
    }

    fn wants_obstacle(&self) -> bool {
        self.found.is_empty() && !matches!(self.obstacles.last(), Some(Obstacle::Impossible(_)))
    }

    /// The tests of a state's position, each with whether it passes. Some that cannot lead to the step are left out,
    /// and all such that pass.
    fn evaluate_tests(&self, cx: &mut Context, state: &mut StoryState) -> Work<Vec<(Move, bool)>> {
        let mut tests = Vec::new();
        for test in cx.protocol.tests(&mut cx.grounder, state.position)?.iter() {
            cx.grounder.budget.clock()?;
            if self.may_lead(cx, test, NEARBY)? {
                let passes = state.allows(cx, &Update { model: test.model, events: PASSES.into() })?;
                tests.extend((!passes || self.may_lead(cx, test, usize::MAX)?).then(|| (test.clone(), passes)));
            }
        }
        Ok(tests)
    }

    fn may_lead(&self, cx: &mut Context, test: &Move, most: usize) -> Work<bool> {
        Ok(cx.protocol.leads_to(&mut cx.grounder, test.target, self.written.pattern, most)? != Some(false))
    }

    fn follow(&mut self, cx: &mut Context, state: &mut StoryState, test: &Move, is_own: bool) -> Work<()> {
        self.earlier.push(cx.protocol.may_recur(state.position).then(|| state.clone()));
        self.way.push(test.clone());
        if !self.goes_round(cx, test.target)? {
            let before = self.found.len();
            state.advance(cx, test, PASSES.into())?;
            self.try_steps(cx, state, test.target, is_own)?;
            if self.found.len() == before {
                self.go_on(cx, state, is_own)?;
            }
        }
        self.way.pop();
        self.earlier.pop();
        Ok(())
    }

    /// Whether the way comes back to a position by tests whose outcomes were all common knowledge.
    fn goes_round(&mut self, cx: &mut Context, to: Position) -> Work<bool> {
        let Some(length) = self.earlier.iter().rev().map_while(Option::as_ref).position(|state| state.position == to)
        else {
            return Ok(false);
        };
        let (start, everybody) = (self.way.len() - 1 - length, cx.grounder.store.group(cx.agents().collect()));
        for (state, test) in self.earlier[start..].iter_mut().flatten().zip(&self.way[start..]) {
            let store = &mut cx.grounder.store;
            let outcome = store.event_model(test.model).events[0].precondition;
            let no_news = [outcome, store.common(everybody, outcome)];
            let no_news = store.and(no_news);
            let news = store.not(no_news);
            if state.engine.holds_somewhere(&mut cx.grounder, news)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The error for a step that no route leads to from a position.
    fn refusal(&self, cx: &mut Context, start: Position) -> Work<Diagnostic> {
        for obstacle in &self.obstacles {
            match obstacle {
                Obstacle::Impossible(error) => return Ok(error.clone()),
                Obstacle::FailedTest(test) if self.may_lead(cx, test, usize::MAX)? => {
                    let (WrittenStep { text, span, .. }, test) = (self.written, cx.move_text(test, PASSES[0]));
                    let error = Diagnostic::error(span, format!("`{text}` can come only after `{test}`, which fails"));
                    return Ok(
                        error.hint("the test fails at every actual world; check the `given` and the earlier steps")
                    );
                }
                Obstacle::FailedTest(_) => {}
            }
        }
        forbidden_step(cx, start, self.written)
    }
}

fn vet_alike(cx: &Context, one: &Route, other: &Route, WrittenStep { text, span, .. }: WrittenStep) -> Work<()> {
    let error = |message: String, hint: String| Err(Diagnostic::error(span, message).hint(hint).into());
    if !one.tests.iter().map(|test| test.model).eq(other.tests.iter().map(|test| test.model)) {
        let hint = format!("say which, with a `given` or with `{}`", cx.move_text(&other.tests[0], PASSES[0]));
        return error(format!("`{text}` can follow more than one outcome of the protocol's tests"), hint);
    }
    match [one, other].map(|route| cx.move_text(&route.step, route.events[0])) {
        _ if one.step.model == other.step.model => Ok(()),
        [one, other] if one == other => error(
            format!("`{text}` could go on with this turn or start the next, with different alternatives"),
            "in the protocol, offer the same hidden arguments in both places, or begin each turn with a step of \
             its own"
                .into(),
        ),
        [one, other] => error(
            format!("`{text}` could be more than one step here"),
            format!("write it out, as in `{one}` or `{other}`"),
        ),
    }
}
