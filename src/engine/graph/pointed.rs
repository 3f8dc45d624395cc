//! States as pointed models, for a search that follows only the actual world.
//!
//! A state keeps the worlds that its point leads to, contracted. It is stored in two halves: a *situation*, which is
//! the position and the values of the [uniform](super::uniform) variables, and a *core*, which is the model without
//! those. A step that concerns only uniform variables changes only the situation. Any other is a *task*: the step, with
//! the little that it reads of the situation. Each task is done once for each core, in whichever situations it comes
//! up.
//!
//! Invariant: both halves are canonical, so bisimilar states are equal.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::packed::PackedModel;
use super::uniform::{Reading, Words, covers, masked, uniform_bits};
use crate::base::{Interner, Work};
use crate::engine::explicit::contract::contract;
use crate::engine::explicit::evaluate::Evaluator;
use crate::engine::explicit::model::{KripkeModel, renumbering, tabulate};
use crate::engine::explicit::product::Product;
use crate::engine::explicit::signature::{EvalContext, Signature};
use crate::logic::{EventId, EventModelId, Formula, Grounder, Move, Position, Protocol, Var};

index!(SituationId);
index!(CoreId);
index!(TaskId);
index!(WordsId);

/// With fewer jobs than this, waking other threads takes longer than it saves.
const WORTH_SHARING: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PointedState {
    pub situation: SituationId,
    pub core: CoreId,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Situation {
    position: Position,
    /// The bits of the uniform variables.
    uniform: WordsId,
    /// Their values, with all other bits clear.
    facts: Words,
}

#[derive(PartialEq, Eq, Hash)]
struct Task {
    model: EventModelId,
    uniform: WordsId,
    /// The values of its reading's parts, and of the variables that it reads exactly.
    values: Box<[Option<i64>]>,
    facts: Words,
}

/// A move that the uniform variables do not rule out.
#[derive(Clone, Copy)]
pub struct Offer {
    /// Its place among the moves of the position.
    pub step: u32,
    pub starts_turn: bool,
    pub in_turn: bool,
    target: Position,
    pub effect: Effect,
}

#[derive(Clone, Copy)]
pub enum Effect {
    Situation(SituationId),
    Task(TaskId),
}

/// What one event of a task makes of a core.
#[derive(Clone, Copy)]
struct Outcome {
    event: EventId,
    core: CoreId,
    uniform: WordsId,
    /// The uniform values, but for those that the situation keeps.
    facts: WordsId,
}

/// A pointed model in its two halves, before they are stored.
struct Halves {
    core: PackedModel,
    uniform: Words,
    facts: Words,
}

/// The states met so far, with what has been worked out about their steps.
pub struct PointedModels {
    pub signature: Signature,
    words: Interner<Words>,
    situations: Interner<Situation>,
    offers: FxHashMap<SituationId, Arc<[Offer]>>,
    cores: Interner<PackedModel>,
    sizes: Vec<u32>,
    readings: FxHashMap<(EventModelId, WordsId), Arc<Reading>>,
    tasks: Interner<Task>,
    /// For each task, the uniform variables that keep their values.
    kept: Vec<WordsId>,
    /// A range of `outcomes`.
    done: FxHashMap<(CoreId, TaskId), (u32, u32)>,
    outcomes: Vec<Outcome>,
    /// The most events of each model that have been seen to happen at one state.
    branching: FxHashMap<EventModelId, usize>,
    /// An estimate of the memory that it holds.
    pub bytes: usize,
}

impl PointedModels {
    pub fn new(signature: Signature) -> PointedModels {
        let (words, situations, offers, cores, sizes, readings, tasks, kept, done, outcomes) = Default::default();
        PointedModels {
            signature,
            words,
            situations,
            offers,
            cores,
            sizes,
            readings,
            tasks,
            kept,
            done,
            outcomes,
            branching: FxHashMap::default(),
            bytes: 0,
        }
    }

    /// The state at a world of a model over the signature.
    pub fn enter(
        &mut self,
        grounder: &Grounder,
        model: &KripkeModel,
        world: usize,
        position: Position,
    ) -> Work<PointedState> {
        let Halves { core, uniform, facts } = halves(EvalContext::new(grounder, &self.signature), model, world)?;
        let uniform = self.number(uniform);
        Ok(PointedState { situation: self.situation(Situation { position, uniform, facts }), core: self.core(core) })
    }

    pub fn position(&self, state: PointedState) -> Position {
        self.situations[state.situation.index()].position
    }

    /// How many worlds a state's model has.
    pub fn size(&self, state: PointedState) -> usize {
        self.sizes[state.core.index()] as usize
    }

    /// A number for the values that a state's uniform variables give some bits.
    pub fn facts_at(&mut self, state: PointedState, bits: &[u64]) -> WordsId {
        self.number(masked(&self.situations[state.situation.index()].facts, bits))
    }

    fn number(&mut self, words: Words) -> WordsId {
        let (id, new) = self.words.intern(words);
        self.bytes += if new { 48 + 8 * self.signature.layout.width } else { 0 };
        WordsId::new(id)
    }

    fn situation(&mut self, situation: Situation) -> SituationId {
        let (id, new) = self.situations.intern(situation);
        self.bytes += if new { 56 + 8 * self.signature.layout.width } else { 0 };
        SituationId::new(id)
    }

    fn core(&mut self, core: PackedModel) -> CoreId {
        let (bytes, size) = (core.bytes(), core.size());
        let (id, new) = self.cores.intern(core);
        if new {
            self.bytes += 56 + bytes;
            self.sizes.push(size as u32);
        }
        CoreId::new(id)
    }

    /// What may happen in a situation. It is worked out once.
    pub fn offers(&mut self, grounder: &mut Grounder, protocol: &mut Protocol, id: SituationId) -> Work<Arc<[Offer]>> {
        if let Some(offers) = self.offers.get(&id) {
            return Ok(offers.clone());
        }
        let (situation, mut offers) = (self.situations[id.index()].clone(), Vec::new());
        let moves = protocol.moves(grounder, situation.position)?;
        grounder.budget.clock()?;
        grounder.budget.work(moves.len() as u64)?;
        for (step, offer) in (0..).zip(moves.iter()) {
            let Move { starts_turn, in_turn, target, .. } = *offer;
            let effect = self.effect(grounder, &situation, offer);
            offers.extend(effect.map(|effect| Offer { step, starts_turn, in_turn, target, effect }));
        }
        self.bytes += 64 + size_of_val(&offers[..]);
        Ok(self.offers.entry(id).or_insert(offers.into()).clone())
    }

    fn effect(&mut self, grounder: &Grounder, situation: &Situation, offer: &Move) -> Option<Effect> {
        let (Situation { uniform, facts, .. }, store) = (situation, &grounder.store);
        let (model, layout) = (store.event_model(offer.model), self.signature.layout.clone());
        let bits = self.words[uniform.index()].clone();
        let known = |var: Var| covers(&layout, &bits, var).then(|| layout.field(var).get(facts));
        let value = |formula| store.settle(formula, &known);
        if model.events[..model.real].iter().all(|event| value(event.precondition) == Some(0)) {
            return None;
        }
        let read = || Arc::new(Reading::new(EvalContext::new(grounder, &self.signature), model, &bits));
        let (reading, event) =
            (self.readings.entry((offer.model, *uniform)).or_insert_with(read).clone(), &model.events[0]);
        if reading.is_uniform
            && value(event.precondition) == Some(1)
            && event.faults.iter().all(|fault| value(fault.when) == Some(0))
            && let Some(values) = event.assignments.iter().map(|it| value(it.1)).collect::<Option<Vec<_>>>()
        {
            let mut facts = facts.clone();
            event.assignments.iter().zip(values).for_each(|(it, value)| layout.field(it.0).set(&mut facts, value));
            return Some(Effect::Situation(self.situation(Situation {
                position: offer.target,
                uniform: *uniform,
                facts,
            })));
        }
        let values: Box<[_]> = reading.parts.iter().map(|&part| value(part)).collect();
        // A number beyond 64 bits has no value here, so then every variable counts.
        let facts = if values.contains(&None) { facts.clone() } else { masked(facts, &reading.exact) };
        let bytes = 96 + size_of_val(&*values);
        let (task, new) = self.tasks.intern(Task { model: offer.model, uniform: *uniform, values, facts });
        if new {
            let kept = self.number(reading.kept.clone());
            self.kept.push(kept);
            self.bytes += bytes;
        }
        Some(Effect::Task(TaskId::new(task)))
    }

    fn unpack(&self, state: PointedState) -> (Evaluator, u32) {
        let (model, point) = self.cores[state.core.index()].unpack(&self.situations[state.situation.index()].facts);
        (Evaluator::new(Arc::new(model)), point)
    }

    /// Whether a formula that is not about time holds at a state.
    pub fn holds(&self, grounder: &Grounder, state: PointedState, formula: Formula) -> Work<bool> {
        let (mut evaluator, point) = self.unpack(state);
        Ok(evaluator.truth(EvalContext::new(grounder, &self.signature), formula)?[point as usize])
    }

    /// A state's model after a task, and the worlds that its point may become. `None` if there are none.
    fn product(&self, context: EvalContext, state: PointedState, task: TaskId) -> Work<Option<(Product, Vec<usize>)>> {
        let ((mut evaluator, point), mut happens) = (self.unpack(state), false);
        let model = context.store.event_model(self.tasks[task.index()].model);
        for event in &model.events[..model.real] {
            happens = happens || evaluator.truth(context, event.precondition)?[point as usize];
        }
        if !happens {
            return Ok(None);
        }
        let product = evaluator.product_update(context, model)?;
        let origins = product.origins.iter().enumerate();
        let points =
            origins.filter(|(_, it)| it.world == point && it.event.index() < model.real).map(|it| it.0).collect();
        Ok(Some((product, points)))
    }

    /// The first event of a task after which a formula holds. Nothing is contracted or stored.
    pub fn leads_to(
        &self,
        grounder: &Grounder,
        state: PointedState,
        task: TaskId,
        goal: Formula,
    ) -> Work<Option<EventId>> {
        let context = EvalContext::new(grounder, &self.signature);
        let Some((Product { model, origins }, points)) = self.product(context, state, task)? else { return Ok(None) };
        let truth = Evaluator::new(Arc::new(model)).truth(context, goal)?;
        Ok(points.into_iter().find(|&world| truth[world]).map(|world| origins[world].event))
    }

    /// How many of a task's events are likely to happen at a state.
    pub fn branching(&self, task: TaskId) -> usize {
        self.branching.get(&self.tasks[task.index()].model).copied().unwrap_or(1)
    }

    /// Whether a task has been done for a state's core.
    pub fn is_done(&self, state: PointedState, task: TaskId) -> bool {
        self.done.contains_key(&(state.core, task))
    }

    /// Does some tasks, on all cores of the machine.
    pub fn prepare(&mut self, grounder: &Grounder, jobs: &[(PointedState, TaskId)]) -> Work<()> {
        let context = EvalContext::new(grounder, &self.signature);
        let results = in_parallel(grounder, jobs, |&(state, task)| {
            let Some((product, points)) = self.product(context, state, task)? else { return Ok(Vec::new()) };
            let outcome = |world: usize| Ok((product.origins[world].event, halves(context, &product.model, world)?));
            points.into_iter().map(outcome).collect()
        })?;
        for (&(state, task), results) in jobs.iter().zip(results) {
            let first = self.outcomes.len() as u32;
            self.bytes += 32 + 24 * results.len();
            let branching = self.branching.entry(self.tasks[task.index()].model).or_default();
            *branching = results.len().max(*branching);
            for (event, Halves { core, uniform, facts }) in results {
                let facts =
                    facts.iter().zip(&self.words[self.kept[task.index()].index()]).map(|(all, kept)| all & !kept);
                let facts = facts.collect();
                let outcome =
                    Outcome { event, core: self.core(core), uniform: self.number(uniform), facts: self.number(facts) };
                self.outcomes.push(outcome);
            }
            self.done.insert((state.core, task), (first, self.outcomes.len() as u32));
        }
        Ok(())
    }

    /// Visits each event that can happen at a state, with the state after it. A task must have been done.
    pub fn successors(&mut self, state: PointedState, offer: Offer, mut visit: impl FnMut(EventId, PointedState)) {
        let task = match offer.effect {
            Effect::Situation(situation) => return visit(EventId(0), PointedState { situation, ..state }),
            Effect::Task(task) => task,
        };
        let (first, end) = self.done[&(state.core, task)];
        for at in first..end {
            let Outcome { event, core, uniform, facts: set } = self.outcomes[at as usize];
            let mut facts =
                masked(&self.situations[state.situation.index()].facts, &self.words[self.kept[task.index()].index()]);
            facts.iter_mut().zip(&self.words[set.index()]).for_each(|(word, set)| *word |= set);
            visit(
                event,
                PointedState { situation: self.situation(Situation { position: offer.target, uniform, facts }), core },
            );
        }
    }
}

/// The results of some jobs, in order, or the first error among them.
pub fn in_parallel<J: Sync, T: Send>(
    grounder: &Grounder,
    jobs: &[J],
    work: impl Fn(&J) -> Work<T> + Sync,
) -> Work<Vec<T>> {
    let work = |job| grounder.budget.clock().and_then(|()| work(job));
    if jobs.len() < WORTH_SHARING {
        return jobs.iter().map(work).collect();
    }
    jobs.par_iter().map(work).collect::<Vec<_>>().into_iter().collect()
}

/// The contraction of the submodel that a world generates.
fn halves(context: EvalContext, model: &KripkeModel, world: usize) -> Work<Halves> {
    let reached = model.generated(&tabulate(model.size(), |other| other == world));
    let kept = Vec::from_iter(reached.ones().map(|world| world as u32));
    let numbers = renumbering(model.size(), &kept);
    let (model, image) = match reached.is_full() {
        true => contract(model, context.budget)?,
        false => contract(&model.on(&kept, &numbers), context.budget)?,
    };
    let uniform = uniform_bits(&context.signature.layout, &model);
    let core = PackedModel::new(&model, image[numbers[world] as usize], &uniform);
    Ok(Halves { core, facts: masked(model.world(0), &uniform), uniform })
}
