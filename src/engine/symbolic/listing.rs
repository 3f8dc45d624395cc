//! The histories of a structure one by one, for when they are few. [`super::epochs`] contracts them.

use super::initial::INITIAL;
use super::structure::{Diagrams, StructureId};
use crate::base::Work;
use crate::engine::dd::{Bdd, Level, Word};
use crate::engine::explicit::model::Relation;
use crate::logic::{EventId, Grounder, Group, Var};

/// The most histories that are listed, and the most values that they may have between them.
const MOST_HISTORIES: usize = 1 << 17;
const MOST_VALUES: usize = 1 << 23;
/// More histories than this are listed only if their diagram has a node for every few, and so saves little.
const FEW_HISTORIES: usize = 1 << 12;
const FOR_A_NODE: usize = 16;

/// Some histories, each as the values of its bits.
pub struct Listing<'a> {
    diagrams: &'a Diagrams,
    grounder: &'a Grounder<'a>,
    id: StructureId,
    /// Sorted.
    levels: Vec<Level>,
    /// For each history in turn, a value for each level.
    bits: Vec<bool>,
    pub len: usize,
}

impl Diagrams {
    /// The histories in a set of a structure's worlds, unless they are too many.
    pub fn listing<'a>(&'a self, grounder: &'a Grounder, id: StructureId, set: &Bdd) -> Work<Option<Listing<'a>>> {
        let Some((list, levels)) = self.histories(id, set, 4 * MOST_HISTORIES)? else { return Ok(None) };
        let most = MOST_HISTORIES.min(MOST_VALUES / (levels.len() + grounder.system.variables()).max(1));
        let most = most.min(FEW_HISTORIES.max(FOR_A_NODE * list.forks.len()));
        let Some(len) = usize::try_from(list.count(&levels)).ok().filter(|&len| len <= most) else { return Ok(None) };
        let mut bits = Vec::with_capacity(len * levels.len());
        list.each(&levels, &mut |set| {
            let mut set = set.iter().peekable();
            bits.extend(levels.iter().map(|level| set.next_if_eq(&level).is_some()));
        });
        grounder.budget.work(len as u64)?;
        Ok(Some(Listing { diagrams: self, grounder, id, levels, bits, len }))
    }
}

impl Listing<'_> {
    /// A function's value at each history.
    pub fn truths(&self, function: &Bdd) -> impl Iterator<Item = bool> {
        let list = self.diagrams.dd.list(function);
        let ranks = list.ranks(&self.levels);
        (0..self.len).map(move |history| {
            let (bits, mut at) = (&self.bits[history * self.levels.len()..], list.root);
            while at > 1 {
                at = list.forks[at].to()[usize::from(bits[ranks[at]])];
            }
            at == 1
        })
    }

    /// The same for a number that fits in 64 bits.
    fn numbers(&self, word: &Word) -> Vec<i64> {
        let mut digits = word.digits().iter().rev();
        let mut numbers =
            Vec::from_iter(digits.next().into_iter().flat_map(|sign| self.truths(sign)).map(|it| -i64::from(it)));
        for digit in digits {
            numbers.iter_mut().zip(self.truths(digit)).for_each(|(number, it)| *number = *number << 1 | i64::from(it));
        }
        numbers
    }

    /// For each history, the values of the variables after the steps that lead to a structure.
    fn rows(&self, id: StructureId, variables: usize) -> Work<Vec<Vec<i64>>> {
        let (facts, mut rows) = (self.diagrams.structure(id).facts, vec![Vec::with_capacity(variables); self.len]);
        for var in (0..variables).map(Var::new) {
            let values = self.numbers(&self.diagrams.variable(self.grounder, facts, var)?);
            rows.iter_mut().zip(values).for_each(|(row, value)| row.push(value));
        }
        Ok(rows)
    }

    pub fn facts(&self) -> Work<Vec<Vec<i64>>> {
        self.rows(self.id, self.grounder.system.variables())
    }

    /// How each history starts, as [`History::initial`](crate::logic::History) has it.
    pub fn starts(&self) -> Work<Vec<Vec<i64>>> {
        self.rows(INITIAL, self.grounder.system.variables() + self.diagrams.labels.len())
    }

    /// For each history in turn, the event of each step.
    pub fn events(&self) -> Work<Vec<EventId>> {
        let steps = &self.diagrams.lineage(self.id)[1..];
        let mut events = vec![EventId(0); self.len * steps.len()];
        for (step, &id) in steps.iter().enumerate() {
            for (event, selector) in self.diagrams.structure(id).selectors.iter().enumerate().skip(1) {
                self.grounder.budget.clock()?;
                for (history, _) in self.truths(selector).enumerate().filter(|it| it.1) {
                    events[history * steps.len() + step] = EventId::new(event);
                }
            }
        }
        Ok(events)
    }

    /// A group's relation, which must have been observed. `None` if it is no equivalence.
    pub fn relation(&self, group: Group) -> Work<Option<Relation>> {
        let (dd, mut relation) = (&self.diagrams.dd, Relation::universal(self.len));
        let observed = self.diagrams.structure(self.diagrams.structure(self.id).observed_at);
        let Some(observation) = observed.observations.get(&group).filter(|it| it.arrows.is_empty()) else {
            return Ok(None);
        };
        let mut seen = observation.bits.iter().map(|&bit| dd.literal(bit, true)).collect::<Work<Vec<_>>>()?;
        seen.extend_from_slice(&observation.signals);
        for some in seen.chunks(63) {
            relation.refine(self.numbers(&dd.unsigned(some.to_vec())).into_iter().map(|key| key as u64));
        }
        Ok(Some(relation))
    }
}
