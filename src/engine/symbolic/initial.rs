//! The law of the initial knowledge structure [van Benthem et al. 2018], as one diagram:
//!
//! ```text
//! law = the deal & each variable's bits name a value of its sort & every `init`
//! ```
//!
//! With many players the deal's diagram is large, so it is made only when it is needed, and only as far.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::deal::Deck;
use super::order::Order;
use super::structure::{Diagrams, Facts, KnowledgeStructure, Scope, StructureId};
use crate::base::Work;
use crate::engine::dd::{Bdd, Dd, Level};
use crate::logic::{Domain, Grounder, Group, InitialConditions, Var};

pub const INITIAL: StructureId = StructureId(0);
const FEW_PARTS: usize = 100;

/// The worlds of a contracted model, from which a story goes on.
pub struct Worlds<'a> {
    /// The groups that have a relation, each with its number of classes.
    pub classes: Vec<(Group, usize)>,
    /// The different values that the variables take together.
    pub situations: &'a [Vec<i64>],
    /// For each world: the value of each variable, its class for each group, and the number of its situation.
    pub rows: &'a [Vec<i64>],
}

impl Diagrams {
    fn empty(grounder: &Grounder, start: Arc<InitialConditions>, dd: Dd, free: Vec<Var>, labels: Vec<Domain>) -> Self {
        let widths = Vec::from_iter(labels.iter().map(Domain::bits));
        Diagrams {
            order: Order::new(grounder.system, free, &widths, grounder.budget.limits.out_of_memory()),
            start,
            groups: Vec::new(),
            labels,
            rules: dd.yes.clone(),
            dealt: None,
            places: Default::default(),
            latest_start: Default::default(),
            structures: vec![KnowledgeStructure::default()],
            facts: vec![Facts::default()],
            everywhere: false,
            dd: dd.with_inner_levels(),
        }
    }

    /// A store whose initial structure has just these worlds. Each variable is a function of the situation's number, so
    /// no diagram spends nodes on values that do not occur.
    pub fn of(grounder: &Grounder, start: Arc<InitialConditions>, worlds: &Worlds) -> Work<Diagrams> {
        let counts = worlds.classes.iter().map(|it| it.1).chain([worlds.situations.len()]);
        let labels = counts.map(|count| Domain::Range(0, count as i64 - 1)).collect();
        let mut diagrams = Diagrams::empty(grounder, start, Dd::new(&grounder.budget, 1), Vec::new(), labels);
        diagrams.groups = worlds.classes.iter().map(|it| it.0).collect();
        let situation = Var::new(grounder.system.variables() + worlds.classes.len());
        let levels = Vec::from_iter(diagrams.order.bits(situation).into_iter().flatten());
        for var in 0..grounder.system.variables() {
            let values = Vec::from_iter(worlds.situations.iter().map(|facts| facts[var]));
            diagrams.facts[0].computed.insert(Var::new(var), diagrams.dd.lookup(&levels, &values)?);
        }
        let law = diagrams.set_of(grounder, worlds.rows.iter())?;
        diagrams.structures[0].laws.insert(diagrams.dd.yes.clone(), law);
        Ok(diagrams)
    }

    /// The initial worlds with these values.
    pub fn set_of<'a>(&self, grounder: &Grounder, rows: impl Iterator<Item = &'a Vec<i64>>) -> Work<Bdd> {
        let digits_of =
            |&var: &Var| self.order.bits(var).into_iter().flatten().zip(0..).map(move |(level, at)| (level, var, at));
        let mut digits: Vec<(Level, Var, u32)> = self.order.free.iter().flat_map(digits_of).collect();
        digits.sort_unstable();
        let domains = Vec::from_iter(digits.iter().map(|digit| self.domain(grounder, digit.1)));
        let is_set = |row: &[i64], (&(_, var, at), domain): (&(Level, Var, u32), &&Domain)| {
            domain.place(row[var.index()]).is_some_and(|place| place >> at & 1 == 1)
        };
        let mut rows =
            Vec::from_iter(rows.map(|row| Vec::from_iter(digits.iter().zip(&domains).map(|it| is_set(row, it)))));
        rows.sort_unstable();
        self.dd.table(&self.order.initial, &rows)
    }

    /// The values of a variable, or of a label.
    pub fn domain<'a>(&'a self, grounder: &'a Grounder, var: Var) -> &'a Domain {
        match var.index().checked_sub(grounder.system.variables()) {
            Some(label) => &self.labels[label],
            None => grounder.system.domain(var),
        }
    }

    pub fn new(grounder: &Grounder, start: Arc<InitialConditions>, sharers: u64) -> Work<Diagrams> {
        let (system, dd) = (grounder.system, Dd::new(&grounder.budget, sharers));
        let free = (0..system.variables()).filter(|&var| start.definitions[var].is_none()).map(Var::new).collect();
        let mut diagrams = Diagrams::empty(grounder, start.clone(), dd, free, Vec::new());
        let all = diagrams.dd.yes.clone();
        let scope = Scope { grounder, id: INITIAL, care: &all };
        for (&var, definition) in start.defined.iter().filter_map(|var| Some((var, start.definitions[var.index()]?))) {
            let value = diagrams.value(scope, definition)?;
            diagrams.facts[0].computed.insert(var, value);
        }
        let mut parts = Vec::new();
        let dealt = FxHashSet::from_iter(system.quotas.iter().flat_map(|quota| &quota.vars));
        let has_spare_places = |var: &&Var| !system.domain(**var).size().is_power_of_two() && !dealt.contains(*var);
        for &var in diagrams.order.free.iter().filter(has_spare_places) {
            let place = diagrams.dd.spelt(diagrams.order.bits(var).into_iter().flatten())?;
            parts.push(diagrams.dd.is_place(&place, system.domain(var))?);
        }
        for &condition in &start.conditions {
            parts.push(diagrams.truth(scope, condition)?);
        }
        // Choosing an order for the conjunction takes a pass for each part.
        diagrams.rules =
            if parts.len() <= FEW_PARTS { diagrams.dd.narrowed(&all, parts) } else { diagrams.dd.all(parts) }?;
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
        let is_inside = !deck.is_whole && !self.dd.meet(&deck.outline(self)?, &self.dd.not(set))?;
        self.dealt = Some((deck, law.clone()));
        if is_inside { Ok(law) } else { self.dd.and(&law, set) }
    }

    fn one_deal(&self, grounder: &Grounder) -> Work<Bdd> {
        Deck::within(self, grounder, &self.dd.yes).one_deal(self, grounder)
    }
}
