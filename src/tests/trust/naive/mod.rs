//! A naive evaluator that follows `docs/semantics.md`. A world is a whole history, a relation lists its pairs, and
//! nothing is merged. It reads the lowered spec and calls no engine.

mod force;
mod model;
mod protocol;
mod story;
mod term;
mod time;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use crate::logic::event::Label;
use crate::logic::term::Env;
use crate::spec::Spec;
use rustc_hash::FxHashMap;

pub use self::force::{Choice, Game};
pub use self::model::Model;
pub use self::protocol::Position;
pub use self::story::Scene;
pub use self::time::Left;

pub struct Naive<'s> {
    pub spec: &'s Spec,
    /// Histories multiply, so some random cases must be given up. Once this runs out, answers mean nothing.
    fuel: Cell<i64>,
    /// The facts at each actual world, for `count`.
    actual: RefCell<Vec<Vec<i64>>>,
}

/// A model and a protocol position: a node in the tree of runs.
pub struct Node<'s> {
    pub model: Rc<Model>,
    pub position: Position<'s>,
    moves: OnceCell<Vec<Move<'s>>>,
    boxes: RefCell<FxHashMap<Occurrence, Rc<[Move<'s>]>>>,
    /// By term and world.
    values: RefCell<FxHashMap<(Occurrence, usize), i64>>,
}

/// The address of a term or a step, with the values of its bound names.
type Occurrence = (usize, Env);

/// An update, with the events that may be the actual one.
#[derive(Clone)]
pub struct Move<'s> {
    pub to: Rc<Node<'s>>,
    pub events: Vec<Label>,
    pub starts_turn: bool,
    pub in_turn: bool,
    /// For a test of the protocol: its formula as a story would write it.
    pub test: Option<String>,
}

impl<'s> Naive<'s> {
    pub fn new(spec: &'s Spec) -> Naive<'s> {
        Naive { spec, fuel: Cell::new(40_000), actual: RefCell::default() }
    }

    pub fn refuel(&self, fuel: i64) {
        self.fuel.set(fuel);
    }

    pub fn gave_up(&self) -> bool {
        self.fuel.get() < 0
    }

    fn burn(&self, amount: usize) {
        self.fuel.set(self.fuel.get() - amount as i64);
    }
}

impl<'s> Node<'s> {
    pub fn new(model: Rc<Model>, position: Position<'s>) -> Rc<Node<'s>> {
        Rc::new(Node { model, position, moves: OnceCell::new(), boxes: RefCell::default(), values: RefCell::default() })
    }
}

impl Move<'_> {
    /// The histories that this move can make of one.
    pub fn after(&self, world: usize) -> impl Iterator<Item = usize> + '_ {
        let model = &self.to.model;
        model.extensions(world).filter(|&next| self.events.contains(&model.worlds[next].event))
    }
}
