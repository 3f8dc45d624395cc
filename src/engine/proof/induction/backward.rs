//! Backward reachability on diagrams: the states of a self-composition from which the violation can be reached.
//!
//! ```text
//! ring 0    the violation, and all that leads to it by steps that cost no turn
//! ring n+1  ring n, its preimage under the steps that cost a turn, and all that leads to those at no cost
//! ```
//!
//! Invariant: of the states that fit their node's law and invariant, ring n has just those within n turns of the
//! violation. If the rings stop growing and miss the start, the states outside them are an inductive invariant.

use std::collections::BTreeSet;

use super::composition::{SelfComposition, VIOLATION};
use crate::base::Work;
use crate::engine::dd::{Bdd, Dd};

/// A self-composition, with the rings that have been found so far.
pub struct BackwardSearch {
    pub composed: SelfComposition,
    /// By node, the edges that end there.
    incoming: Vec<Vec<usize>>,
    /// By a number of turns and then by node: the states from which the violation is no further than that.
    pub rings: Vec<Vec<Bdd>>,
    /// Whether more turns would add no state.
    pub is_closed: bool,
    /// The fewest turns that lead from the start to the violation, once they are known.
    pub distance: Option<u32>,
}

impl BackwardSearch {
    pub fn new(composed: SelfComposition) -> BackwardSearch {
        let mut incoming = vec![Vec::new(); composed.nodes.len()];
        composed.edges.iter().enumerate().for_each(|(at, edge)| incoming[edge.to].push(at));
        BackwardSearch { composed, incoming, rings: Vec::new(), is_closed: false, distance: None }
    }

    /// The violation takes at least this many turns.
    pub fn floor(&self) -> u32 {
        self.distance.unwrap_or(self.rings.len() as u32)
    }

    /// The states at a node from which the violation is within some turns. It must have been searched that far.
    pub fn within(&self, turns: u32, node: usize) -> &Bdd {
        &self.rings[(turns as usize).min(self.rings.len() - 1)][node]
    }

    /// Adds a ring. After a limit, nothing has changed.
    pub fn deepen(&mut self, dd: &Dd) -> Work<()> {
        let mut ring = self.rings.last().cloned().unwrap_or_else(|| vec![dd.no.clone(); self.composed.nodes.len()]);
        let mut grown = BTreeSet::new();
        match &self.rings[..] {
            [] => (ring[VIOLATION], grown) = (dd.yes.clone(), [VIOLATION].into()),
            [earlier @ .., last] => {
                for node in (0..last.len()).filter(|&node| earlier.last().is_none_or(|it| it[node] != last[node])) {
                    self.spread(dd, (node, &last[node]), true, &mut ring, &mut grown)?;
                }
            }
        }
        let is_closed = grown.is_empty();
        while let Some(node) = grown.pop_first() {
            self.spread(dd, (node, &ring[node].clone()), false, &mut ring, &mut grown)?;
        }
        let (first, start) = self.composed.start();
        if self.distance.is_none() && dd.meet(start, &ring[first])? {
            self.distance = Some(self.rings.len() as u32);
        }
        self.is_closed = is_closed;
        self.rings.extend((!is_closed).then_some(ring));
        Ok(())
    }

    /// Adds the states that lead into a set at a node, along the edges that cost a turn or along those that do not.
    fn spread(
        &self,
        dd: &Dd,
        (node, set): (usize, &Bdd),
        costs: bool,
        ring: &mut [Bdd],
        grown: &mut BTreeSet<usize>,
    ) -> Work<()> {
        for edge in self.incoming[node].iter().map(|&at| &self.composed.edges[at]).filter(|edge| edge.costs == costs) {
            let source = &self.composed.nodes[edge.from];
            let before = dd.and(&edge.relation.preimage(dd, set)?, &dd.and(&source.law, &source.invariant)?)?;
            let wider = dd.or(&ring[edge.from], &before)?;
            if wider != ring[edge.from] {
                ring[edge.from] = wider;
                grown.insert(edge.from);
            }
        }
        Ok(())
    }
}
