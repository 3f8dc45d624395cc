//! A story's symbolic model: a knowledge structure, and the diagram of its actual worlds.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use num_bigint::{BigInt, BigUint};

use super::export::Rows;
use super::initial::{INITIAL, Worlds};
use super::order::primed;
use super::structure::{Diagrams, Facts, KnowledgeStructure, Scope, StructureId};
use super::worlds::TrueBits;
use crate::base::{Budget, Limit, Stop, Work};
use crate::engine::dd::{Bdd, Dd};
use crate::engine::explicit::model::Relation;
use crate::logic::{Change, Engine, EventId, Formula, Grounder, Group, History, InitialConditions, Tuple, Update, Var};

/// Histories are counted only while joining in the private events keeps the diagram below this size.
const MOST_NODES_TO_WEIGH: usize = 30_000;
/// Steps' conditions wait until they have this many nodes together. Without the deal to tame it, that grows
/// exponentially.
const MOST_DEFERRED: usize = 1500;

/// Every history of a model, in one order.
pub struct Listed {
    pub starts: Vec<Vec<i64>>,
    /// For each in turn, the event of each step.
    pub events: Vec<EventId>,
    pub facts: Vec<Vec<i64>>,
    pub actual: Vec<bool>,
    pub relations: Vec<Relation>,
}

/// The model at a point in a story. Clones are cheap, and share their diagrams.
#[derive(Clone)]
pub struct SymbolicModel {
    /// Shared by all the stories of a spec.
    diagrams: Arc<Mutex<Diagrams>>,
    structure: StructureId,
    /// `None` while every world is actual.
    actual: Option<Bdd>,
    /// What the latest steps have yet to cut from `actual`. Cutting for several at once saves passes over a large
    /// diagram.
    deferred: Option<Bdd>,
    /// Whether `actual` may read events' bits without saying that those events can happen.
    entangled: bool,
}

impl SymbolicModel {
    pub fn new(grounder: &Grounder, start: Arc<InitialConditions>) -> Work<SymbolicModel> {
        Diagrams::new(grounder, start, 1).map(SymbolicModel::at_start)
    }

    /// One for a method that works beside others, and must leave them memory.
    pub fn with_share(grounder: &Grounder, start: Arc<InitialConditions>) -> Work<SymbolicModel> {
        Diagrams::new(grounder, start, Dd::SHARERS).map(SymbolicModel::at_start)
    }

    fn at_start(diagrams: Diagrams) -> SymbolicModel {
        let diagrams = Arc::new(Mutex::new(diagrams));
        SymbolicModel { diagrams, structure: INITIAL, actual: None, deferred: None, entangled: false }
    }

    /// It is taken once for a whole question or step. After a panic the diagrams are as sound as after a limit.
    fn lock(&self) -> MutexGuard<'_, Diagrams> {
        self.diagrams.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs some work on the diagrams, giving it the present structure and the set of worlds that matter. If it runs out
    /// of memory that earlier work has taken, it gets that back and another try.
    fn with<T>(&self, grounder: &Grounder, mut work: impl FnMut(&mut Diagrams, Scope) -> Work<T>) -> Work<T> {
        let diagrams = &mut *self.lock();
        let care = self.actual.clone().unwrap_or_else(|| diagrams.dd.yes.clone());
        let (scope, was_large) = (Scope { grounder, id: self.structure, care: &care }, diagrams.dd.is_large());
        match work(diagrams, scope) {
            Err(Stop::Limit(Limit::Memory(_))) => {
                diagrams.release();
                if was_large { work(diagrams, scope) } else { Err(grounder.budget.limits.out_of_memory().into()) }
            }
            result => result,
        }
    }

    /// Gives back the memory of what can be worked out again, if memory is short and the diagrams have much of it.
    pub fn tidy(&self, budget: &Budget) {
        let diagrams = &mut *self.lock();
        if diagrams.dd.is_large() && budget.is_crowded() {
            diagrams.release();
        }
    }

    /// The actual worlds where a formula holds.
    fn actual_where(&self, diagrams: &mut Diagrams, scope: Scope, formula: Formula) -> Work<Bdd> {
        let truth = diagrams.truth(scope, formula)?;
        let actual = match &self.actual {
            Some(actual) => actual.clone(),
            None if scope.id == INITIAL => return diagrams.initial_law(scope.grounder, &truth),
            None => diagrams.law(scope.grounder, scope.id)?,
        };
        diagrams.dd.and(&actual, &truth)
    }

    /// If everybody learns some values, and they are the same at all actual worlds, no other world can matter again.
    /// Announcing those values has the same effect, and leaves nothing for the agents to remember.
    fn as_announcement(&mut self, grounder: &mut Grounder, update: &Update) -> Work<Option<Update>> {
        let mut model = (**grounder.store.event_model(update.model)).clone();
        let (Some(first), 1) = (model.access.first().cloned(), model.events.len()) else { return Ok(None) };
        let values = grounder.store.items(first.signals[0].values).to_vec();
        let public = first.arrows.is_none() && model.access.iter().all(|access| *access == first);
        if !public || values.is_empty() || self.actual.is_none() || self.count_values(grounder, &values)? != 1u8.into()
        {
            return Ok(None);
        }
        let Some(history) = self.find(grounder, Formula::TRUE)? else { return Ok(None) };
        let mut said = vec![model.events[0].precondition];
        for formula in values {
            let value = self.value(grounder, &history, formula)?;
            let value = grounder.store.big(value);
            said.push(grounder.store.equal(formula, value));
        }
        model.events[0].precondition = grounder.store.and(said);
        model.access.iter_mut().for_each(|access| access.signals[0].values = Tuple::EMPTY);
        Ok(Some(Update { model: grounder.store.add_event_model(model), events: update.events.clone() }))
    }

    /// How many initial worlds there are, and how many nodes their diagram has.
    pub fn initial_size(&self, grounder: &Grounder) -> Work<(BigUint, usize)> {
        self.with(grounder, |diagrams, _| {
            let law = diagrams.law(grounder, INITIAL)?;
            let list = diagrams.dd.list(&law);
            Ok((list.count(&diagrams.order.initial), list.forks.len()))
        })
    }

    fn catch_up(&mut self, grounder: &Grounder) -> Work<()> {
        if let Some(cut) = &self.deferred {
            self.actual = Some(self.with(grounder, |diagrams, scope| diagrams.dd.and(scope.care, cut))?);
            self.deferred = None;
        }
        Ok(())
    }

    /// The diagram of a formula, if the initial facts alone settle it.
    fn plain(&self, grounder: &Grounder, formula: Formula) -> Work<Option<Bdd>> {
        if !grounder.store.traits(formula).factual {
            return Ok(None);
        }
        self.with(grounder, |diagrams, scope| {
            let truth = diagrams.truth(scope, formula)?;
            Ok(diagrams.reads_only_initial_bits(&truth).then_some(truth))
        })
    }

    /// Frees all but the initial structure. No structure that has taken a step may be used afterwards.
    pub fn drop_later_structures(&self) {
        let diagrams = &mut *self.lock();
        let law = diagrams.structures[0].laws.remove_entry(&diagrams.dd.yes);
        let computed = std::mem::take(&mut diagrams.facts[0].computed);
        diagrams.structures =
            vec![KnowledgeStructure { laws: law.into_iter().collect(), ..KnowledgeStructure::default() }];
        diagrams.facts = vec![Facts { computed, ..Facts::default() }];
    }

    /// The facts of every initial world.
    pub fn initial_worlds(&self, grounder: &Grounder, mut visit: impl FnMut(Vec<i64>)) -> Work<()> {
        self.with(grounder, |diagrams, _| {
            let law = diagrams.law(grounder, INITIAL)?;
            let list = diagrams.dd.list(&law);
            list.each(&diagrams.order.initial, &mut |set| {
                visit(diagrams.facts_at(grounder, 0, &set.iter().copied().collect()))
            });
            Ok(())
        })
    }

    /// The present values of some variables across the actual worlds, as a layered graph.
    pub fn export(&mut self, grounder: &Grounder, vars: &[Var], width: usize) -> Work<Rows> {
        self.catch_up(grounder)?;
        self.with(grounder, |diagrams, scope| {
            let set = self.actual_where(diagrams, scope, Formula::TRUE)?;
            diagrams.export(scope, &set, self.entangled, vars, width)
        })
    }

    /// How many steps have changed the facts by an event that the facts do not settle.
    pub fn hidden_moves(&self) -> usize {
        self.lock().structure(self.structure).hidden_moves
    }

    /// All its histories, with these groups' relations. `None` if they are too many, or a relation is no equivalence.
    pub(super) fn listed(&mut self, grounder: &Grounder, groups: &[Group]) -> Work<Option<Listed>> {
        self.catch_up(grounder)?;
        self.with(grounder, |diagrams, Scope { id, care, .. }| {
            let law = diagrams.law(grounder, id)?;
            groups.iter().try_for_each(|&group| diagrams.observation(grounder, id, group).map(drop))?;
            let Some(listing) = diagrams.listing(grounder, id, &law)? else { return Ok(None) };
            let relations = groups.iter().map(|&group| listing.relation(group)).collect::<Work<Option<_>>>()?;
            let Some(relations) = relations else { return Ok(None) };
            let (starts, events, facts) = (listing.starts()?, listing.events()?, listing.facts()?);
            Ok(Some(Listed { starts, events, facts, actual: listing.truths(care).collect(), relations }))
        })
    }

    /// The actual histories where a formula holds, each counted as often as the weight under which its start is listed.
    pub(super) fn weigh_by_start(
        &mut self,
        grounder: &Grounder,
        formula: Formula,
        starts: &BTreeMap<&BigUint, Vec<&Vec<i64>>>,
    ) -> Work<Option<BigUint>> {
        self.catch_up(grounder)?;
        self.with(grounder, |diagrams, scope| {
            let (set, mut total) = (self.actual_where(diagrams, scope, formula)?, BigUint::ZERO);
            for (&weight, starts) in starts {
                let part = diagrams.dd.and(&set, &diagrams.set_of(grounder, starts.iter().copied())?)?;
                let Some((list, levels)) = diagrams.histories(scope.id, &part, MOST_NODES_TO_WEIGH)? else {
                    return Ok(None);
                };
                total += list.count(&levels) * weight;
            }
            Ok(Some(total))
        })
    }

    /// A model of the same spec with a store of its own, which starts from some worlds. `actual` is by world.
    pub(super) fn restarted(&self, grounder: &Grounder, worlds: Worlds, actual: &[bool]) -> Work<SymbolicModel> {
        let diagrams = Diagrams::of(grounder, self.lock().start.clone(), &worlds)?;
        let rows = worlds.rows.iter().zip(actual).filter(|it| *it.1).map(|it| it.0);
        Ok(SymbolicModel { actual: Some(diagrams.set_of(grounder, rows)?), ..SymbolicModel::at_start(diagrams) })
    }

    /// Lets go of all that can be worked out again, unless other stories share it.
    pub(super) fn release(&self) {
        let diagrams = &mut *self.lock();
        if !diagrams.labels.is_empty() {
            diagrams.release();
        }
    }

    pub fn given(&mut self, grounder: &mut Grounder, formula: Formula) -> Work<()> {
        self.catch_up(grounder)?;
        self.entangled |= self.plain(grounder, formula)?.is_none();
        self.actual = Some(self.with(grounder, |diagrams, scope| self.actual_where(diagrams, scope, formula))?);
        Ok(())
    }

    pub fn focus(&mut self, grounder: &mut Grounder, history: &History) -> Work<()> {
        self.actual = Some(self.with(grounder, |diagrams, _| diagrams.cube_of(grounder, self.structure, history))?.1);
        self.deferred = None;
        Ok(())
    }

    pub fn update(&mut self, grounder: &mut Grounder, update: &Update) -> Work<()> {
        let update = &self.as_announcement(grounder, update)?.unwrap_or_else(|| update.clone());
        let model = grounder.store.event_model(update.model).clone();
        for event in &model.events {
            if self.plain(grounder, event.precondition)?.is_none() {
                // Knowledge is cheaper to work out for fewer worlds.
                self.catch_up(grounder)?;
                self.entangled = true;
            }
        }
        (self.structure, self.actual, self.deferred) = self.with(grounder, |diagrams, scope| {
            let child = diagrams.child(grounder, self.structure, update.model, false)?;
            if self.actual.is_none() && update.events.len() == model.events.len() {
                diagrams.law(grounder, child)?;
                diagrams.forget(self.structure);
                return Ok((child, None, None));
            }
            let happened = diagrams.happened(Scope { id: child, ..scope }, Some(&update.events))?;
            let cut = diagrams.dd.and(self.deferred.as_ref().unwrap_or(&diagrams.dd.yes), &happened)?;
            let before = self.actual_where(diagrams, scope, Formula::TRUE)?;
            diagrams.forget(self.structure);
            Ok(match diagrams.dd.size(&cut) > MOST_DEFERRED {
                true => (child, Some(diagrams.dd.and(&before, &cut)?), None),
                false => (child, Some(before), Some(cut)),
            })
        })?;
        Ok(())
    }
}

impl Engine for SymbolicModel {
    fn change(&mut self, grounder: &mut Grounder, change: Change) -> Work<()> {
        match change {
            Change::Given(formula) => self.given(grounder, formula),
            Change::Focus(history) => self.focus(grounder, &history),
            Change::Update(update) => self.update(grounder, &update),
        }
    }

    fn find(&mut self, grounder: &mut Grounder, formula: Formula) -> Work<Option<History>> {
        self.catch_up(grounder)?;
        self.with(grounder, |diagrams, scope| {
            let set = self.actual_where(diagrams, scope, formula)?;
            diagrams.pick(grounder, self.structure, &set, &TrueBits::default(), &[])
        })
    }

    fn holds_somewhere(&mut self, grounder: &mut Grounder, formula: Formula) -> Work<bool> {
        if let (Some(truth), true) = (self.plain(grounder, formula)?, self.actual.is_some() && !self.entangled) {
            return self.with(grounder, |Diagrams { dd, .. }, scope| {
                dd.meet(scope.care, &dd.and(self.deferred.as_ref().unwrap_or(&dd.yes), &truth)?)
            });
        }
        self.catch_up(grounder)?;
        self.with(grounder, |diagrams, scope| {
            let set = self.actual_where(diagrams, scope, formula)?;
            Ok(diagrams.close(self.structure, &set, 0)? != diagrams.dd.no)
        })
    }

    fn weigh(&mut self, grounder: &mut Grounder, formula: Formula) -> Work<Option<BigUint>> {
        self.catch_up(grounder)?;
        self.with(grounder, |diagrams, scope| {
            let set = self.actual_where(diagrams, scope, formula)?;
            Ok(diagrams.histories(scope.id, &set, MOST_NODES_TO_WEIGH)?.map(|(list, levels)| list.count(&levels)))
        })
    }

    fn list(&mut self, grounder: &mut Grounder, formula: Formula) -> Work<Vec<Vec<i64>>> {
        self.catch_up(grounder)?;
        self.with(grounder, |diagrams, scope| {
            let too_many = Limit::Worlds(grounder.budget.limits.worlds);
            let set = self.actual_where(diagrams, scope, formula)?;
            let (list, levels) = diagrams.histories(scope.id, &set, MOST_NODES_TO_WEIGH)?.ok_or(too_many)?;
            let count = usize::try_from(list.count(&levels)).unwrap_or(usize::MAX);
            grounder.budget.worlds(count)?;
            grounder.budget.bytes(count * (64 + 8 * grounder.system.variables()))?;
            let (facts, mut found) = (diagrams.structure(self.structure).facts, BTreeSet::new());
            list.each(&levels, &mut |set| {
                _ = found.insert(diagrams.facts_at(grounder, facts, &set.iter().copied().collect()))
            });
            Ok(found.into_iter().collect())
        })
    }

    fn count_values(&mut self, grounder: &mut Grounder, values: &[Formula]) -> Work<BigUint> {
        self.catch_up(grounder)?;
        self.with(grounder, |diagrams, scope| {
            let set = self.actual_where(diagrams, scope, Formula::TRUE)?;
            diagrams.count_values(scope, &set, values)
        })
    }

    fn value(&mut self, grounder: &mut Grounder, history: &History, formula: Formula) -> Work<BigInt> {
        self.with(grounder, |diagrams, _| {
            let (structure, cube) = diagrams.cube_of(grounder, self.structure, history)?;
            let values = diagrams.value(Scope { grounder, id: structure, care: &cube }, formula)?;
            let point = diagrams.dd.forced(&cube);
            Ok(diagrams.dd.value_at(&values, |bit| point.binary_search(&(bit, true)).is_ok()))
        })
    }

    fn facts(&mut self, grounder: &mut Grounder, history: &History) -> Work<Vec<Vec<i64>>> {
        self.with(grounder, |diagrams, _| {
            let (last, cube) = diagrams.cube_of(grounder, self.structure, history)?;
            let point = diagrams.point_of(&cube);
            let places = Vec::from_iter(diagrams.lineage(last).into_iter().map(|id| diagrams.structure(id).facts));
            let facts_in = |run: &[usize]| std::iter::repeat_n(diagrams.facts_at(grounder, run[0], &point), run.len());
            Ok(places.chunk_by(|a, b| a == b).flat_map(facts_in).collect())
        })
    }

    /// The nearest start is sought twice: among the histories with the same events, and among all.
    fn alternative(
        &mut self,
        grounder: &mut Grounder,
        history: &History,
        group: Group,
        formula: Formula,
    ) -> Work<Option<History>> {
        self.with(grounder, |diagrams, _| {
            let (structure, cube) = diagrams.cube_of(grounder, self.structure, history)?;
            let scope = Scope { grounder, id: structure, care: &cube };
            let (view, point) = (diagrams.view(scope, group)?, diagrams.point_of(&cube));
            let truth = diagrams.truth(Scope { care: &view.care, ..scope }, formula)?;
            let dd = &diagrams.dd;
            let mut link = view.link.clone();
            if link != dd.yes {
                link = dd.restrict(&link, &dd.cube(dd.forced(&cube).into_iter().map(|it| (primed(it.0), it.1)))?)?;
            }
            let mut sets = vec![dd.and(&view.worlds, &dd.all(vec![view.ties.clone(), truth, link])?)?];
            if !diagrams.structure(structure).factors.is_empty() {
                let events = dd.and_exists(&cube, &dd.yes, &dd.variables(diagrams.order.initial.iter().copied())?)?;
                sets.insert(0, dd.and(&sets[0], &events)?);
            }
            let mut found = Vec::new();
            for set in sets {
                found.extend(diagrams.pick(grounder, structure, &set, &point, &history.events)?);
            }
            Ok(found.into_iter().min_by_key(|other| history.distance(other)))
        })
    }
}
