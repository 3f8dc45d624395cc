//! The law of the initial knowledge structure [van Benthem et al. 2018], as one diagram:
//!
//! ```text
//! law = the deal & each variable's bits name a value of its sort & every `init`
//! ```
//!
//! With many players the deal's diagram is large, so it is made only when it is needed, and only as far.

use std::sync::Arc;

use super::deal::Deck;
use super::order::Order;
use super::structure::{Diagrams, Facts, KnowledgeStructure, Scope, StructureId};
use crate::base::Work;
use crate::engine::dd::{Bdd, Dd};
use crate::logic::{Grounder, InitialConditions};

pub const INITIAL: StructureId = StructureId(0);

impl Diagrams {
    pub fn new(grounder: &Grounder, start: Arc<InitialConditions>, sharers: u64) -> Work<Diagrams> {
        let (system, dd) = (grounder.system, Dd::new(&grounder.budget, sharers));
        let order = Order::new(system, &start, grounder.budget.limits.out_of_memory());
        let (structures, facts) = (vec![KnowledgeStructure::default()], vec![Facts::default()]);
        let all = dd.yes.clone();
        let mut diagrams = Diagrams {
            dd,
            order,
            start: start.clone(),
            rules: all.clone(),
            dealt: None,
            structures,
            facts,
            everywhere: false,
        };
        let scope = Scope { grounder, id: INITIAL, care: &all };
        for (&var, definition) in start.defined.iter().filter_map(|var| Some((var, start.definitions[var.index()]?))) {
            let value = diagrams.value(scope, definition)?;
            diagrams.facts[0].computed.insert(var, value);
        }
        let mut parts = Vec::new();
        for &var in diagrams.order.free.iter().filter(|&&var| !system.domain(var).size().is_power_of_two()) {
            let place = diagrams.dd.spelt(diagrams.order.bits(var).into_iter().flatten())?;
            parts.push(diagrams.dd.is_place(&place, system.domain(var))?);
        }
        for &condition in &start.conditions {
            parts.push(diagrams.truth(scope, condition)?);
        }
        diagrams.rules = diagrams.dd.all(parts)?;
        let is_plain = start.conditions.is_empty() && start.faults.is_empty();
        let some = if is_plain { diagrams.one_deal(grounder)? } else { diagrams.law(grounder, INITIAL)? };
        for &(fault, var) in &start.faults {
            let when = diagrams.truth(scope, fault)?;
            if diagrams.dd.meet(&some, &when)? {
                return Err(grounder.initial_fault(var).into());
            }
        }
        if some == diagrams.dd.no {
            return Err(grounder.no_initial_world().into());
        }
        Ok(diagrams)
    }

    /// The initial worlds in a set. If that says who has some cards, the other deals are not worked out.
    pub fn initial_law(&mut self, grounder: &Grounder, set: &Bdd) -> Work<Bdd> {
        if let Some(whole) = self.structure(INITIAL).laws.get(&self.dd.yes) {
            return self.dd.and(whole, set);
        } else if *set == self.dd.no {
            return Ok(set.clone());
        }
        let deck = Deck::within(self, grounder, set);
        let law = match &self.dealt {
            Some((known, law)) if *known == deck => law.clone(),
            _ => self.dd.and(&deck.deals(self, grounder)?, &self.rules)?,
        };
        if deck.is_whole {
            self.structures[0].laws.insert(self.dd.yes.clone(), law.clone());
        }
        self.dealt = Some((deck, law.clone()));
        self.dd.and(&law, set)
    }

    fn one_deal(&self, grounder: &Grounder) -> Work<Bdd> {
        Deck::within(self, grounder, &self.dd.yes).one_deal(self, grounder)
    }
}
