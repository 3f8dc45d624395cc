//! What a node of the state graph holds besides its position, and how a step changes that.
//!
//! A *space* stores each model once, gives it a number, and carries out product update on those numbers. There are two:
//! [`super::models`] keeps whole Kripke models, and [`super::views`] keeps single states up to a depth of knowledge.
//!
//! An update may split a model into connected *components*, since no formula looks outside the component of its world.
//! Each component comes with its *links*: the triples (w, e, (w, e)) that say which old world became which new one.

use std::sync::Arc;

use super::renaming::{Renamer, Renaming, identity};
use super::seating::Seating;
use crate::base::{Interner, Work};
use crate::engine::explicit::model::{KripkeModel, Worlds};
use crate::engine::explicit::signature::{EvalContext, Signature};
use crate::logic::{EventId, EventModelId, Formula, Grounder};

index!(ModelId);
index!(RenamingId);

/// The renaming that changes no name.
pub const IDENTITY: RenamingId = RenamingId(0);

/// A model, and the event model to update it with.
pub type UpdateKey = (ModelId, EventModelId);

/// A world, and what an event makes of it.
#[derive(Clone, Copy, Debug)]
pub struct WorldLink {
    pub from: u32,
    pub to: u32,
    pub event: EventId,
}

/// The links of a component.
#[derive(Clone, Copy, Debug)]
pub enum WorldMap {
    /// Each world keeps its number.
    Same(EventId),
    /// A place in [`SpaceData::link_tables`].
    Listed(u32),
}

/// One connected part of the result of an update, renamed to its canonical form.
#[derive(Clone, Copy, Debug)]
pub struct Component {
    pub model: ModelId,
    pub renaming: RenamingId,
    pub map: WorldMap,
}

/// Links that are written out.
#[derive(Debug, Default)]
pub struct LinkTable {
    pub links: Box<[WorldLink]>,
    /// For each link, and each agent who seeks a strategy: that agent's class of the new world, before contraction.
    pub sights: Box<[u32]>,
}

/// What both kinds of space keep.
pub struct SpaceData {
    pub signature: Signature,
    pub renamer: Arc<Renamer>,
    pub seating: Seating,
    pub renamings: Interner<Renaming>,
    pub link_tables: Vec<LinkTable>,
    /// Where each model's worlds start when those of all models are numbered together, and where the last ends.
    pub offsets: Vec<usize>,
    /// How many models each stands for under renaming, if that is known.
    pub orbits: Vec<Option<u128>>,
    /// An estimate of the memory that the space holds.
    pub bytes: usize,
}

impl SpaceData {
    /// With no models yet.
    pub fn new(signature: Signature, renamer: Renamer, seating: Seating) -> SpaceData {
        let (mut renamings, renamer) = (Interner::default(), Arc::new(renamer));
        renamings.intern(identity(seating.names()));
        SpaceData {
            signature,
            renamer,
            seating,
            renamings,
            link_tables: vec![],
            offsets: vec![0],
            orbits: vec![],
            bytes: 0,
        }
    }

    /// What is needed to evaluate formulas on the models of the space.
    pub fn context<'a>(&'a self, grounder: &'a Grounder) -> EvalContext<'a> {
        EvalContext::new(grounder, &self.signature)
    }

    /// Records the next model, with its number of worlds.
    pub fn add_model(&mut self, size: usize, orbit: Option<u128>, bytes: usize) {
        self.offsets.push(self.offsets[self.orbits.len()] + size);
        self.orbits.push(orbit);
        self.bytes += bytes + 64;
    }

    /// Stores the links of a new component.
    pub fn add_links(&mut self, table: LinkTable) -> WorldMap {
        self.bytes += 64 + size_of_val(&*table.links) + size_of_val(&*table.sights);
        self.link_tables.push(table);
        WorldMap::Listed(self.link_tables.len() as u32 - 1)
    }

    /// The number of a renaming, which is stored if it is new. One of cards alone leaves the agents their names.
    pub fn number(&mut self, renaming: Renaming) -> RenamingId {
        let rest = renaming.len() as i64..self.seating.names() as i64;
        let renaming = if rest.is_empty() { renaming } else { renaming.iter().copied().chain(rest).collect() };
        let (id, new) = self.renamings.intern(renaming);
        self.bytes += if new { 48 + 8 * self.seating.names() } else { 0 };
        RenamingId::new(id)
    }

    /// The renaming with a number.
    pub fn renaming(&self, id: RenamingId) -> &Renaming {
        &self.renamings[id.index()]
    }

    /// How many worlds a model has.
    pub fn size(&self, model: ModelId) -> usize {
        self.offsets[model.index() + 1] - self.offsets[model.index()]
    }

    /// Visits each link into a component.
    pub fn for_links(&self, part: Component, mut visit: impl FnMut(WorldLink)) {
        match part.map {
            WorldMap::Same(event) => {
                (0..self.size(part.model) as u32).for_each(|at| visit(WorldLink { from: at, to: at, event }))
            }
            WorldMap::Listed(at) => self.link_tables[at as usize].links.iter().copied().for_each(visit),
        }
    }

    /// The first link into a component that passes a test.
    pub fn find_link(&self, part: Component, mut test: impl FnMut(WorldLink) -> bool) -> Option<WorldLink> {
        let mut found = None;
        self.for_links(part, |link| found = found.or_else(|| test(link).then_some(link)));
        found
    }
}

/// A store of models that is closed under product update.
pub trait Space {
    /// The part that does not depend on how models are kept.
    fn shared(&self) -> &SpaceData;

    /// Takes in the parts of a story's model that hold a wanted world. Links lead from that model's worlds.
    fn enter(&mut self, grounder: &Grounder, model: &KripkeModel, wanted: &Worlds) -> Work<Vec<Component>>;

    /// Does the work for many updates at once.
    fn prepare(&mut self, grounder: &Grounder, updates: &[UpdateKey]) -> Work<()>;

    /// Whether an update has been done, so that asking for it costs little.
    fn is_prepared(&mut self, grounder: &Grounder, update: UpdateKey) -> bool;

    /// Adds to `parts` what the real events of an event model make of a model.
    fn update(&mut self, grounder: &Grounder, update: UpdateKey, parts: &mut Vec<Component>) -> Work<()>;

    /// Where a formula that is not about time holds, across the worlds of all models.
    fn label(&mut self, grounder: &Grounder, formula: Formula) -> Work<Arc<Worlds>>;

    /// The model itself, unless only a view of it is kept.
    fn model(&self, model: ModelId) -> Option<&Arc<KripkeModel>>;
}
