//! Knowledge structures, and their update by an event model: the knowledge transformers of [van Benthem et al. 2018].
//!
//! ```text
//! bits   the old ones, and new ones that name the event if two events can happen at one world
//! law    the old law & some event's precondition holds
//! facts  each assigned variable becomes a function of the bits: its new value under the event that happened
//! ```
//!
//! The structures of a spec's stories and boxes form a tree, in which each is its parent updated with one event model.
//!
//! What ties a step's new bits to the preconditions is not in the law. It is a *factor*, which joins a diagram only
//! when that diagram reads those bits. Invariant: wherever the law holds, some value of the bits satisfies the factor.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::deal::Deck;
use super::fused::Fusion;
use super::knowledge::View;
use super::observation::Observation;
use super::order::{Order, Room};
use crate::base::{Work, deep};
use crate::engine::dd::{Bdd, Dd, Level, Word};
use crate::logic::{
    Access, Domain, EventId, EventModel, EventModelId, Formula, Grounder, Group, InitialConditions, Var,
};

index!(StructureId);

/// Up to this many events get a bit each, beside what its precondition reads. More are numbered in binary.
const MOST_WITH_A_BIT_EACH: usize = 8;
/// The most initial bits that a diagram is asked to remember across a series of hidden moves.
const FEW_FACTS: usize = 48;

/// All the knowledge structures of a spec, with the store of diagrams and the order that they share.
pub struct Diagrams {
    pub dd: Dd,
    pub order: Order,
    pub start: Arc<InitialConditions>,
    /// If the story goes on from a contracted model: the groups that have a relation.
    pub groups: Vec<Group>,
    /// In that case, the values of its only free variables, which come after the system's. They are the number of each
    /// group's class, which is all that the group observes at first, and then the number of the situation.
    pub labels: Vec<Domain>,
    /// What the initial law says besides the deal.
    pub rules: Bdd,
    /// The latest part of the initial law that was worked out.
    pub dealt: Option<(Deck, Bdd)>,
    /// The start of the history that was last asked about, and its cube.
    pub latest_start: Cell<Option<(Vec<i64>, Bdd)>>,
    /// For functions that have been observed or counted as digits of a long number, their places in it.
    pub places: FxHashMap<Bdd, usize>,
    pub structures: Vec<KnowledgeStructure>,
    pub facts: Vec<Facts>,
    /// Whether results must be right off the law as well, as under a quantifier over variables.
    pub everywhere: bool,
}

/// Where a formula is read.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub grounder: &'a Grounder<'a>,
    pub id: StructureId,
    /// The worlds of that structure at which the result must be right.
    pub care: &'a Bdd,
}

/// The values of the variables, for all the structures between two assignments.
#[derive(Default)]
pub struct Facts {
    /// Those that are not simply their own initial bits.
    pub computed: FxHashMap<Var, Word>,
    pub truths: FxHashMap<Formula, Bdd>,
    pub values: FxHashMap<Formula, Word>,
    /// By a formula, and the latest structure in which anything private was observed.
    pub fusions: FxHashMap<(Formula, StructureId), Arc<Fusion>>,
}

/// The model after some steps, with what has been worked out about it.
#[derive(Default)]
pub struct KnowledgeStructure {
    pub step: Option<(StructureId, EventModelId)>,
    /// A place in [`Diagrams::facts`].
    pub facts: usize,
    /// For a step of several events: the precondition of each.
    pub preconditions: Vec<Bdd>,
    /// For such a step: the cube of each event's bits, or its precondition if no two can happen at one world.
    pub selectors: Vec<Bdd>,
    /// Those of this structure and all before it.
    pub factors: Vec<Arc<Factor>>,
    pub room: Room,
    /// Whether its law may read the bits of some event.
    pub entangled: bool,
    /// How many steps so far have had a precondition about knowledge.
    pub epistemic_steps: usize,
    /// How many have changed the facts by an event that needed bits.
    pub hidden_moves: usize,
    /// The latest structure, this one included, in which an agent saw something that is not public.
    pub observed_at: StructureId,
    /// The latest structure, this one included, whose step changed anything. Formulas are evaluated there.
    pub changed_at: StructureId,
    /// The sets within which a later structure's law was worked out without this one's.
    pub skipped: FxHashSet<Bdd>,
    /// Its worlds within some sets. A question about one agent's view spares working them out everywhere.
    pub laws: FxHashMap<Bdd, Bdd>,
    pub children: FxHashMap<(EventModelId, bool), StructureId>,
    pub observations: FxHashMap<Group, Arc<Observation>>,
    /// These three are by the set of worlds that was cared about.
    pub views: FxHashMap<(Group, Bdd, bool), Arc<View>>,
    pub truths: FxHashMap<(Formula, Bdd, bool), Bdd>,
    pub values: FxHashMap<(Formula, Bdd, bool), Word>,
}

impl KnowledgeStructure {
    /// After a few steps about knowledge, any one view depends on so many others that the whole law is cheaper.
    pub fn needs_whole_law(&self) -> bool {
        self.epistemic_steps > 2
    }
}

/// The bits that name one step's event, and the condition that ties them to its preconditions.
pub struct Factor {
    pub structure: StructureId,
    pub bits: Vec<Level>,
    pub cube: Bdd,
    /// Whether each event has a bit of its own, in order.
    pub bit_each: bool,
    /// The bits name an event that can happen.
    pub whole: Bdd,
    pub reads: FxHashSet<Level>,
}

impl Diagrams {
    pub fn structure(&self, id: StructureId) -> &KnowledgeStructure {
        &self.structures[id.index()]
    }

    pub fn structure_mut(&mut self, id: StructureId) -> &mut KnowledgeStructure {
        &mut self.structures[id.index()]
    }

    /// The same scope in the structure that keeps what is worked out there.
    pub fn home<'a>(&self, scope: Scope<'a>) -> Scope<'a> {
        Scope { id: self.structure(scope.id).changed_at, ..scope }
    }

    /// The structures from the initial one to this.
    pub fn lineage(&self, id: StructureId) -> Vec<StructureId> {
        let mut line: Vec<_> = std::iter::successors(Some(id), |&id| Some(self.structure(id).step?.0)).collect();
        line.reverse();
        line
    }

    /// Whether a diagram reads the bits of no event.
    pub fn reads_only_initial_bits(&self, set: &Bdd) -> bool {
        self.dd.support([set]).iter().all(|level| self.order.initial.binary_search(level).is_ok())
    }

    /// With `with_bits`, events get bits even if the facts settle which happened.
    pub fn child(
        &mut self,
        grounder: &Grounder,
        parent: StructureId,
        id: EventModelId,
        with_bits: bool,
    ) -> Work<StructureId> {
        if let Some(&known) = self.structure(parent).children.get(&(id, with_bits)) {
            return Ok(known);
        }
        let (model, old, all) = (grounder.store.event_model(id), self.structure(parent), self.dd.yes.clone());
        let before = Scope { grounder, id: parent, care: &all };
        let facts = old.facts;
        let mut structure = KnowledgeStructure {
            step: Some((parent, id)),
            facts,
            observed_at: old.observed_at,
            changed_at: old.changed_at,
            factors: old.factors.clone(),
            room: old.room.clone(),
            entangled: old.entangled,
            hidden_moves: old.hidden_moves,
            epistemic_steps: old.epistemic_steps + usize::from(model.is_epistemic(&grounder.store)),
            ..KnowledgeStructure::default()
        };
        for event in model.events.iter().filter(|_| !structure.factors.is_empty()) {
            let factual = grounder.store.traits(event.precondition).factual;
            let reads = factual.then(|| self.truth(before, event.precondition)).transpose()?;
            structure.entangled |= !reads.is_some_and(|truth| self.reads_only_initial_bits(&truth));
        }
        self.check_faults(before, model)?;
        let mut factor = None;
        if model.events.len() != 1 {
            structure.preconditions =
                model.events.iter().map(|it| self.truth(before, it.precondition)).collect::<Work<_>>()?;
            structure.selectors = structure.preconditions.clone();
            if with_bits || grounder.system.quantifies || self.overlap(&structure.preconditions)? {
                factor = Some(self.factor(grounder, parent, model, &mut structure)?);
            }
        }
        let assigned: BTreeSet<Var> = model.events.iter().flat_map(|it| &it.assignments).map(|it| it.0).collect();
        if !assigned.is_empty() {
            let mut computed = self.facts[facts].computed.clone();
            for &var in &assigned {
                let mut cases = Vec::new();
                for (at, event) in model.events.iter().enumerate() {
                    let value = match event.assigned(var) {
                        Some(value) => self.value(before, value)?,
                        None => self.variable(grounder, facts, var)?,
                    };
                    cases.push((structure.selectors.get(at).unwrap_or(&all).clone(), value));
                }
                computed.insert(var, self.dd.confined(&self.dd.select(&cases)?, grounder.system.domain(var)));
            }
            structure.hidden_moves += usize::from(factor.is_some());
            structure.facts = self.facts.len();
            self.facts.push(Facts { computed, ..Facts::default() });
        }
        let child = StructureId::new(self.structures.len());
        let is_blank = |access: &Access| {
            access.arrows.is_none() && access.signals.iter().all(|it| grounder.store.items(it.values).is_empty())
        };
        if model.events.len() != 1 || !assigned.is_empty() || !model.access.iter().all(is_blank) {
            structure.observed_at = child;
        }
        if !model.is_idle() {
            structure.changed_at = child;
        }
        structure.factors.extend(factor.map(|factor| Arc::new(Factor { structure: child, ..factor })));
        self.structures.push(structure);
        self.structure_mut(parent).children.insert((id, with_bits), child);
        Ok(child)
    }

    fn check_faults(&mut self, before: Scope, model: &EventModel) -> Work<()> {
        let Scope { grounder, id: parent, .. } = before;
        for (event, fault) in model.events.iter().flat_map(|event| event.faults.iter().map(move |fault| (event, fault)))
        {
            let when = self.truth(before, fault.when)?;
            if when != self.dd.no {
                let (possible, law) = (self.truth(before, event.precondition)?, self.law(grounder, parent)?);
                if self.close(parent, &self.dd.all(vec![when, possible, law])?, 0)? != self.dd.no {
                    return Err(fault.error().into());
                }
            }
        }
        Ok(())
    }

    fn overlap(&self, sets: &[Bdd]) -> Work<bool> {
        let mut union = self.dd.no.clone();
        for set in sets {
            if self.dd.meet(&union, set)? {
                return Ok(true);
            }
            union = self.dd.or(&union, set)?;
        }
        Ok(false)
    }

    /// The block for each bit that names a step's event. If these differ, each event has a bit of its own.
    fn blocks_for_events(
        &mut self,
        grounder: &Grounder,
        parent: StructureId,
        model: &EventModel,
        preconditions: &[Bdd],
    ) -> Work<Vec<usize>> {
        let (all, mut moved) = (self.dd.yes.clone(), Vec::new());
        let assignments = || model.events.iter().flat_map(|event| &event.assignments);
        for value in BTreeSet::from_iter(assignments().map(|assignment| assignment.1)) {
            moved.extend_from_slice(self.value(Scope { grounder, id: parent, care: &all }, value)?.digits());
        }
        let last_block = |reads: FxHashSet<Level>| reads.into_iter().max().map(|level| self.order.block_at(level));
        let anchors: Vec<_> = preconditions.iter().map(|pre| last_block(self.dd.support([pre]))).collect();
        // Moves among few facts go after those in the order of time, where a diagram need remember only the present.
        let mut reads = self.dd.support(&moved);
        let is_few = reads.iter().filter(|bit| self.order.initial.binary_search(bit).is_ok()).count() <= FEW_FACTS;
        reads.retain(|_| is_few);
        let in_time = last_block(reads);
        // Any other free choice goes just before the first variable that it changes, where it selects what follows.
        let changed = assignments().filter_map(|assignment| self.order.bits(assignment.0)?.min());
        let before_changes = changed.min().map_or(0, |level| self.order.block_at(level) - 1);
        let events = anchors.len();
        let blocks = Vec::from_iter(anchors.iter().map(|&anchor| anchor.unwrap_or(before_changes)));
        if events <= MOST_WITH_A_BIT_EACH && in_time.is_none() && blocks.windows(2).any(|it| it[0] != it[1]) {
            return Ok(blocks);
        }
        let block = anchors.into_iter().chain([in_time]).flatten().max().unwrap_or(before_changes);
        Ok(vec![block; (events.max(2) - 1).ilog2() as usize + 1])
    }

    /// Gives a structure's events their bits.
    fn factor(
        &mut self,
        grounder: &Grounder,
        parent: StructureId,
        model: &EventModel,
        structure: &mut KnowledgeStructure,
    ) -> Work<Factor> {
        let blocks = self.blocks_for_events(grounder, parent, model, &structure.preconditions)?;
        let (events, bit_each) = (model.events.len(), blocks.windows(2).any(|pair| pair[0] != pair[1]));
        let bits = blocks
            .into_iter()
            .map(|block| self.order.allocate(&mut structure.room, block))
            .collect::<Work<Vec<_>>>()?;
        let is_set = |event: usize, bit: usize| if bit_each { bit == event } else { event >> bit & 1 == 1 };
        let cube = |event| self.dd.cube(bits.iter().enumerate().map(|(bit, &level)| (level, is_set(event, bit))));
        structure.selectors = (0..events).map(cube).collect::<Work<_>>()?;
        grounder.budget.clock()?;
        let ways =
            structure.selectors.iter().zip(&structure.preconditions).map(|(selector, pre)| self.dd.and(selector, pre));
        let whole = self.dd.any(ways.collect::<Work<_>>()?)?;
        Ok(Factor {
            structure: parent,
            cube: self.dd.variables(bits.iter().copied())?,
            bits,
            bit_each,
            reads: self.dd.support([&whole]),
            whole,
        })
    }

    /// Where one of some events of a structure's step happened, at the worlds that are cared about.
    pub fn happened(&mut self, scope: Scope, events: Option<&[EventId]>) -> Work<Bdd> {
        let Scope { grounder, id, .. } = scope;
        let structure = self.structure(id);
        let Some((parent, model)) = structure.step else { return Ok(self.dd.yes.clone()) };
        match (&grounder.store.event_model(model).events[..], events) {
            (_, Some([])) => Ok(self.dd.no.clone()),
            ([only], _) => self.truth(Scope { id: parent, ..scope }, only.precondition),
            (all, Some(events)) if events.len() < all.len() => {
                let way = |event: &EventId| {
                    self.dd.and(&structure.selectors[event.index()], &structure.preconditions[event.index()])
                };
                self.dd.any(events.iter().map(way).collect::<Work<_>>()?)
            }
            _ => self.dd.any(structure.preconditions.clone()),
        }
    }

    /// The worlds of a structure.
    pub fn law(&mut self, grounder: &Grounder, id: StructureId) -> Work<Bdd> {
        self.law_within(grounder, id, &self.dd.yes.clone())
    }

    /// The worlds of a structure that lie in a set, worked out from the last structure for which they are known.
    pub fn law_within(&mut self, grounder: &Grounder, id: StructureId, set: &Bdd) -> Work<Bdd> {
        let id = self.structure(id).changed_at;
        let (mut pending, mut at) = (Vec::new(), id);
        let mut law = loop {
            let structure = self.structure(at);
            match (structure.laws.get(set), structure.laws.get(&self.dd.yes), structure.step) {
                (Some(known), ..) => break known.clone(),
                (_, Some(whole), _) => break self.dd.and(whole, set)?,
                (_, _, Some((parent, model))) => {
                    let parent = self.structure(parent).changed_at;
                    pending.push((std::mem::replace(&mut at, parent), parent, model));
                }
                (_, _, None) => break self.initial_law(grounder, set)?,
            }
        };
        let mut conditions = Vec::new();
        for (structure, parent, model) in pending.into_iter().rev() {
            grounder.budget.clock()?;
            // A reason asks about one earlier structure after another, so the second pass over one keeps its law.
            if grounder.store.event_model(model).is_epistemic(&grounder.store)
                || !self.structure_mut(parent).skipped.insert(set.clone())
            {
                law = self.dd.narrowed(&law, std::mem::take(&mut conditions))?;
                self.structure_mut(parent).laws.insert(set.clone(), law.clone());
            }
            let care = if *set == self.dd.yes { set } else { &law };
            conditions.push(deep(|| self.happened(Scope { grounder, id: structure, care }, None))?);
        }
        law = self.dd.narrowed(&law, conditions)?;
        self.structure_mut(id).laws.insert(set.clone(), law.clone());
        Ok(law)
    }

    /// Quantifies away the events whose bits a set reads, from the factor with this number on.
    pub fn close(&self, id: StructureId, set: &Bdd, first: usize) -> Work<Bdd> {
        self.close_among(&self.structure(id).factors[first..], set)
    }

    /// A factor that is not read can be left out: within the law, some event always fits.
    pub fn close_among(&self, factors: &[Arc<Factor>], set: &Bdd) -> Work<Bdd> {
        let mut factors = factors.iter().rev().peekable();
        let (mut set, mut reads) = (set.clone(), factors.peek().map(|_| self.dd.support([set])).unwrap_or_default());
        for factor in factors {
            if factor.bits.iter().any(|bit| reads.contains(bit)) {
                set = self.dd.and_exists(&set, &factor.whole, &factor.cube)?;
                reads.extend(&factor.reads);
            }
        }
        Ok(set)
    }

    /// Lets go of what was worked out about a structure, which a story has left behind.
    pub fn forget(&mut self, id: StructureId) {
        let structure = self.structure_mut(self.structure(id).changed_at);
        (structure.views, structure.truths, structure.values) = Default::default();
    }

    /// Lets go of all that can be worked out again, and frees its nodes.
    pub fn release(&mut self) {
        for structure in &mut self.structures {
            (structure.views, structure.truths, structure.values, structure.observations) = Default::default();
            structure.skipped.clear();
            structure.laws.retain(|within, _| structure.step.is_none() && *within == self.dd.yes);
        }
        self.facts.iter_mut().for_each(|facts| (facts.truths, facts.values, facts.fusions) = Default::default());
        self.dealt = None;
        self.places.clear();
        self.dd.shrink();
    }
}
