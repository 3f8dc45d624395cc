//! Shortest runs to a goal, by a breadth-first search over [pointed models](super::pointed) that keeps no edges.
//!
//! The steps from a layer are first only tested for the goal, and the next layer is made only if none meets it. So the
//! last layer, which is the largest, is never contracted or stored.
//!
//! Invariant: states are numbered in order of cost, and the goal is false at all of them. Batches have a fixed size and
//! are gathered in order, so nothing depends on the thread count.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::countdown::Countdown;
use super::pointed::{CoreId, Effect, Offer, PointedModels, PointedState, TaskId, WordsId, in_parallel};
use super::uniform::{Words, bits_read};
use crate::base::{Interner, Progress, Work};
use crate::engine::explicit::signature::EvalContext;
use crate::logic::{Bound, EventId, Formula, Grounder, Move, Protocol, Unit};

/// About how many worlds are looked at between two looks at the limits.
const BATCH: usize = 1 << 14;

/// `hold possibly until goal`, where neither operand is about time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Reachability {
    pub hold: Formula,
    pub goal: Formula,
    pub bound: Bound,
}

/// A shortest run from one of the roots.
#[derive(Clone)]
pub struct Plan {
    pub root: PointedState,
    pub steps: Vec<(Move, EventId)>,
    pub end: PointedState,
}

/// What a search works with.
pub struct Tools<'a, 's> {
    pub grounder: &'a mut Grounder<'s>,
    pub protocol: &'a mut Protocol,
    pub models: &'a mut PointedModels,
}

/// How a state was first reached: from which, by which of its moves, and by which event.
type Parent = (u32, u32, EventId);

/// All that the goal's value depends on, at a state or after one of its tasks.
type GoalTest = (CoreId, Option<TaskId>, WordsId);

/// A search that can be stopped and taken up again.
pub struct Planner {
    question: Reachability,
    /// The bits that `hold` reads, and those that the goal does.
    reads: [Words; 2],
    /// Each with whether it is a root, where the turn under way has yet to be counted.
    states: Interner<(PointedState, bool)>,
    parents: Vec<Option<Parent>>,
    /// How many worlds their models have together, which is what the limit on states counts.
    worlds: u64,
    holds: FxHashMap<(CoreId, WordsId), bool>,
    failed: FxHashSet<GoalTest>,
    /// How many states have had their free steps followed, their other steps tested, and those followed.
    closed: usize,
    tested: usize,
    expanded: usize,
    /// The end of the layer whose steps that cost are being taken, while that is under way.
    layer: Option<usize>,
    /// No run of a lower cost meets the goal.
    pub cost: u32,
}

impl Planner {
    pub fn new(tools: &Tools, question: Reachability, roots: &[PointedState]) -> Planner {
        let context = EvalContext::new(tools.grounder, &tools.models.signature);
        let reads = [question.hold, question.goal].map(|formula| bits_read(context, formula));
        let (mut states, holds, failed, closed, tested, expanded, layer, cost): (Interner<_>, _, _, _, _, _, _, _) =
            Default::default();
        roots.iter().for_each(|&root| _ = states.intern((root, true)));
        let parents = vec![None; states.len()];
        let worlds = states.iter().map(|it| tools.models.size(it.0) as u64).sum();
        Planner { question, reads, states, parents, worlds, holds, failed, closed, tested, expanded, layer, cost }
    }

    /// The states that are stored.
    pub fn states(&self) -> impl Iterator<Item = PointedState> {
        self.states.iter().map(|it| it.0)
    }

    fn unit(&self) -> Unit {
        self.question.bound.map_or(Unit::Turns, |bound| bound.1)
    }

    /// Goes on until it has a plan, or knows that there is none.
    pub fn search(&mut self, tools: &mut Tools) -> Work<Option<Plan>> {
        for root in self.states().take_while(|_| self.closed == 0).zip(&self.parents).filter(|it| it.1.is_none()) {
            if tools.models.holds(tools.grounder, root.0, self.question.goal)? {
                return Ok(Some(Plan { root: root.0, steps: Vec::new(), end: root.0 }));
            }
        }
        let has_free_steps = self.unit() == Unit::Turns && tools.protocol.has_turns();
        let most = self.question.bound.map(|bound| bound.0);
        loop {
            while self.layer.is_none() && has_free_steps && self.closed < self.states.len() {
                let batch = self.batch(tools, self.closed..self.states.len())?;
                if let Some(plan) = self.test(tools, batch.clone(), false)? {
                    return Ok(Some(plan));
                }
                self.closed = self.expand(tools, batch, false)?;
            }
            let end = *self.layer.get_or_insert(self.states.len());
            self.closed = end;
            if most == Some(self.cost) || self.expanded == end {
                return Ok(None);
            }
            while self.tested < end {
                let batch = self.batch(tools, self.tested..end)?;
                if let Some(plan) = self.test(tools, batch.clone(), true)? {
                    return Ok(Some(plan));
                }
                self.tested = batch.end;
            }
            while self.expanded < end && (has_free_steps || most != Some(self.cost + 1)) {
                let batch = self.batch(tools, self.expanded..end)?;
                self.expanded = self.expand(tools, batch, true)?;
            }
            (self.layer, self.cost) = (None, self.cost + 1);
        }
    }

    /// The first few of some states, if the limits allow more work.
    fn batch(&self, tools: &Tools, states: Range<usize>) -> Work<Range<usize>> {
        let (budget, stored) = (&tools.grounder.budget, self.states.len());
        budget.clock()?;
        budget.states(self.worlds)?;
        budget.bytes(tools.models.bytes + 56 * stored + 32 * (self.failed.len() + self.holds.len()))?;
        budget.report(Progress { turn: self.cost + 1, states: self.worlds });
        let (mut end, mut load) = (states.start, 0);
        while end < states.end && load < BATCH {
            (load, end) = (load + tools.models.size(self.states[end].0) + 8, end + 1);
        }
        Ok(states.start..end)
    }

    /// The moves from some states that cost a unit, or those that do not.
    fn offers(&mut self, tools: &mut Tools, states: Range<usize>, dear: bool) -> Work<Vec<(usize, Offer)>> {
        let mut found = Vec::new();
        for at in states {
            let (state, is_root) = self.states[at];
            if self.may_leave(tools, state)? {
                let offers = tools.models.offers(tools.grounder, tools.protocol, state.situation)?;
                let clock = Countdown::of(self.unit(), is_root);
                let wanted = offers.iter().filter(|offer| clock.counts(offer.starts_turn, offer.in_turn) == dear);
                found.extend(wanted.map(|&offer| (at, offer)));
            }
        }
        Ok(found)
    }

    fn may_leave(&mut self, tools: &mut Tools, state: PointedState) -> Work<bool> {
        if self.question.hold == Formula::TRUE {
            return Ok(true);
        }
        let key = (state.core, tools.models.facts_at(state, &self.reads[0]));
        if !self.holds.contains_key(&key) {
            self.holds.insert(key, tools.models.holds(tools.grounder, state, self.question.hold)?);
        }
        Ok(self.holds[&key])
    }

    /// Looks for a step from some states after which the goal holds.
    fn test(&mut self, tools: &mut Tools, states: Range<usize>, dear: bool) -> Work<Option<Plan>> {
        let (offers, mut begun, mut jobs) = (self.offers(tools, states, dear)?, FxHashSet::default(), Vec::new());
        for &(at, offer) in &offers {
            let (state, task) = match (self.states[at].0, offer.effect) {
                (state, Effect::Situation(situation)) => (PointedState { situation, ..state }, None),
                (state, Effect::Task(task)) => (state, Some(task)),
            };
            let test = (state.core, task, tools.models.facts_at(state, &self.reads[1]));
            if !self.failed.contains(&test) && begun.insert(test) {
                jobs.push((state, task, at, offer));
            }
        }
        charge(tools, offers.len(), jobs.iter().map(|job| job.0))?;
        charge_branching(tools, jobs.iter().filter_map(|job| Some((job.0, job.1?))), 1)?;
        let (grounder, models, goal) = (&*tools.grounder, &*tools.models, self.question.goal);
        let events = in_parallel(grounder, &jobs, |&(state, task, ..)| match task {
            Some(task) => models.leads_to(grounder, state, task, goal),
            None => Ok(models.holds(grounder, state, goal)?.then_some(EventId(0))),
        })?;
        match jobs.into_iter().zip(events).find_map(|((.., at, offer), event)| Some((at, offer, event?))) {
            Some((at, offer, event)) => self.plan(tools, at, offer, event).map(Some),
            None => {
                self.failed.extend(begun);
                Ok(None)
            }
        }
    }

    /// Stores the successors of some states, and returns the end of those.
    fn expand(&mut self, tools: &mut Tools, states: Range<usize>, dear: bool) -> Work<usize> {
        let (offers, mut begun, mut jobs) =
            (self.offers(tools, states.clone(), dear)?, FxHashSet::default(), Vec::new());
        for &(at, offer) in &offers {
            if let (state, Effect::Task(task)) = (self.states[at].0, offer.effect)
                && !tools.models.is_done(state, task)
                && begun.insert((state.core, task))
            {
                jobs.push((state, task));
            }
        }
        charge(tools, offers.len(), jobs.iter().map(|job| job.0))?;
        charge_branching(tools, jobs.iter().copied(), 2)?;
        tools.models.prepare(tools.grounder, &jobs)?;
        let before = self.states.len();
        for (at, offer) in offers {
            tools.models.successors(self.states[at].0, offer, |event, next| {
                if self.states.intern((next, false)).1 {
                    self.parents.push(Some((at as u32, offer.step, event)));
                }
            });
        }
        self.worlds += self.states[before..].iter().map(|it| tools.models.size(it.0) as u64).sum::<u64>();
        Ok(states.end)
    }

    /// The way to a state, and then one more step.
    fn plan(&self, tools: &mut Tools, last: usize, offer: Offer, event: EventId) -> Work<Plan> {
        let (mut root, mut end) = (self.states[last].0, self.states[last].0);
        if let Effect::Task(task) = offer.effect {
            tools.models.prepare(tools.grounder, &[(end, task)])?;
        }
        tools.models.successors(end, offer, |taken, next| end = if taken == event { next } else { end });
        let (mut parent, mut steps) = (Some((last as u32, offer.step, event)), Vec::new());
        while let Some((at, step, event)) = parent {
            (root, parent) = (self.states[at as usize].0, self.parents[at as usize]);
            let moves = tools.protocol.moves(tools.grounder, tools.models.position(root))?;
            steps.push((moves[step as usize].clone(), event));
        }
        steps.reverse();
        Ok(Plan { root, steps, end })
    }
}

/// Pays for looking up some moves, and for a pass over each relation of some states.
fn charge(tools: &Tools, moves: usize, states: impl Iterator<Item = PointedState>) -> Work<()> {
    let passes = 1 + tools.models.signature.groups.len();
    let worlds: usize = states.map(|state| tools.models.size(state) + 8).sum();
    tools.grounder.budget.work((1 + (moves + worlds * passes) / 8) as u64)
}

/// A step with many outcomes multiplies the worlds by their number, and contracting for each outcome does so again. The
/// state graph contracts once for them all, so the price is set to let it go first.
fn charge_branching(tools: &Tools, jobs: impl Iterator<Item = (PointedState, TaskId)>, power: u32) -> Work<()> {
    const FEW_OUTCOMES: usize = 4;
    const FOR_A_WORLD: u64 = 16;
    let worlds = |(state, task)| {
        let outcomes = tools.models.branching(task).saturating_sub(FEW_OUTCOMES) as u64;
        outcomes.saturating_pow(power).saturating_mul(FOR_A_WORLD * tools.models.size(state) as u64)
    };
    tools.grounder.budget.work(jobs.map(worlds).fold(0, u64::saturating_add))
}
