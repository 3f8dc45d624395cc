//! Picks the engine for a story.

use std::sync::Arc;

use num_bigint::{BigInt, BigUint};

use super::report::EngineKind;
use crate::explicit::situation::Situation;
use crate::limits::Work;
use crate::logic::engine::{Engine, Trail};
use crate::logic::event::Update;
use crate::logic::formula::{Formula, Group};
use crate::logic::ground::Logic;
use crate::logic::start::Start;

#[derive(Clone)]
pub struct Chosen(Situation);

impl Chosen {
    pub fn new(logic: &mut Logic, start: &Arc<Start>, _: Option<EngineKind>) -> Work<Chosen> {
        Situation::new(logic, start.clone()).map(Chosen)
    }

    pub fn kind(&self) -> EngineKind {
        EngineKind::Explicit
    }

    /// The model with its worlds listed, as a state graph needs it.
    pub fn explicit(&mut self, _: &mut Logic) -> Work<&mut Situation> {
        Ok(&mut self.0)
    }

    /// Drops the relations that earlier questions needed, before a long run of steps from a history.
    pub fn lighten(&mut self, logic: &mut Logic, trail: &Trail) -> Work<()> {
        if self.0.is_actual(trail) { self.0.retell(logic, Vec::new()) } else { Ok(()) }
    }
}

impl Engine for Chosen {
    fn given(&mut self, logic: &mut Logic, formula: Formula) -> Work<()> {
        self.0.given(logic, formula)
    }
    fn focus(&mut self, logic: &mut Logic, trail: &Trail) -> Work<()> {
        self.0.focus(logic, trail)
    }
    fn update(&mut self, logic: &mut Logic, update: &Update) -> Work<()> {
        self.0.update(logic, update)
    }
    fn find(&mut self, logic: &mut Logic, formula: Formula) -> Work<Option<Trail>> {
        self.0.find(logic, formula)
    }
    fn weigh(&mut self, logic: &mut Logic, formula: Formula) -> Work<BigUint> {
        self.0.weigh(logic, formula)
    }
    fn list(&mut self, logic: &mut Logic, formula: Formula) -> Work<Vec<Vec<i64>>> {
        self.0.list(logic, formula)
    }
    fn count_values(&mut self, logic: &mut Logic, values: &[Formula]) -> Work<BigUint> {
        self.0.count_values(logic, values)
    }
    fn value(&mut self, logic: &mut Logic, trail: &Trail, formula: Formula) -> Work<BigInt> {
        self.0.value(logic, trail, formula)
    }
    fn facts(&mut self, logic: &mut Logic, trail: &Trail) -> Work<Vec<Vec<i64>>> {
        self.0.facts(logic, trail)
    }
    fn alternative(&mut self, logic: &mut Logic, trail: &Trail, group: Group, formula: Formula) -> Work<Option<Trail>> {
        self.0.alternative(logic, trail, group, formula)
    }
}
