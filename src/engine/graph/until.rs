//! The fixpoint for an `until` on a state graph: the least Z with Z = ψ ∪ (φ ∩ X Z).
//!
//! With a bound there is one Z, called a *level*, for each amount that is left, and a step that costs a unit leads into
//! the level below. Each level holds the one below, and is made from it by looking again only at the nodes whose
//! successors have changed. So a chain of states costs its length, whatever the bound.

use std::collections::VecDeque;

use petgraph::Direction;
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;

use super::countdown::Countdown;
use super::ctl::SuccessorFlags;
use super::explore::Graph;
use crate::base::Work;
use crate::engine::explicit::model::{Worlds, everything};
use crate::logic::{Bound, Grounder, Path, Unit};

/// How many nodes are looked at between two looks at the limits.
const STRETCH: usize = 1 << 12;

/// An `until`, with the sets of its operands.
pub struct Until<'a> {
    pub graph: &'a Graph,
    pub path: Path,
    pub hold: &'a Worlds,
    pub goal: &'a Worlds,
    pub bound: Bound,
    /// Whether unexplored steps are taken to go well.
    pub optimistic: bool,
}

/// Where an `until` holds in mid-run, for each amount of its bound.
pub struct Levels {
    highest: Worlds,
    /// The lowest level of each of those states, as a set for each binary digit.
    digits: Vec<Worlds>,
}

impl Levels {
    /// Whether it holds at a state with this much of the bound left.
    pub fn holds(&self, amount: u32, state: usize) -> bool {
        let lowest = self.digits.iter().rev().fold(0, |number, digit| number << 1 | u32::from(digit[state]));
        self.highest[state] && lowest <= amount
    }

    fn note_lowest(&mut self, amount: u32, state: usize) {
        let (length, states) = ((u32::BITS - amount.leading_zeros()) as usize, self.highest.len());
        self.digits.resize_with(length, || Worlds::with_capacity(states));
        self.digits.iter_mut().enumerate().for_each(|(at, digit)| digit.set(state, amount >> at & 1 == 1));
    }
}

/// The nodes that have to be looked at, each once.
struct Worklist {
    queue: VecDeque<NodeIndex>,
    is_queued: Worlds,
}

impl Worklist {
    /// Most edges lead to later nodes, so those come first.
    fn of_all(graph: &Graph) -> Worklist {
        Worklist { queue: graph.nodes.node_indices().rev().collect(), is_queued: everything(graph.nodes.node_count()) }
    }

    fn pop(&mut self) -> Option<NodeIndex> {
        self.queue.pop_front().inspect(|node| self.is_queued.remove(node.index()))
    }

    /// Adds the sources of the edges into a node that cost a unit, or of those that cost none.
    fn add_sources(&mut self, until: &Until, node: NodeIndex, costly: bool) {
        let (graph, clock) = (until.graph, Countdown { left: until.bound, first: false });
        for edge in graph.nodes.edges_directed(node, Direction::Incoming) {
            if clock.costs(graph.label(edge.weight()).first()) == costly && !self.is_queued.put(edge.source().index()) {
                self.queue.push_back(edge.source());
            }
        }
    }
}

impl Until<'_> {
    /// Where it holds at the start of a run, and where in mid-run.
    pub fn solve(&self, grounder: &Grounder) -> Work<(Worlds, Levels)> {
        let (graph, mut levels) = (self.graph, Levels { highest: self.goal.clone(), digits: Vec::new() });
        self.saturate(grounder, &mut Worklist::of_all(graph), None, &mut levels.highest, |_| {})?;
        let Some((amount, unit)) = self.bound else { return Ok((levels.highest.clone(), levels)) };
        let (mut below, mut stale, mut grown) = (levels.highest.clone(), Worklist::of_all(graph), Vec::new());
        for level in 1..=amount {
            self.saturate(grounder, &mut stale, Some(&below), &mut levels.highest, |node| grown.push(node))?;
            if grown.is_empty() {
                break;
            }
            for node in grown.drain(..) {
                for state in graph.states_of(node) {
                    if levels.highest[state] && !below[state] {
                        levels.note_lowest(level, state);
                        below.set(state, level < amount);
                    }
                }
                stale.add_sources(self, node, true);
            }
        }
        if unit == Unit::Steps {
            return Ok((levels.highest.clone(), levels));
        }
        // At the first step, the turn under way counts too.
        let (mut result, mut flags, fewer) =
            (self.goal.clone(), SuccessorFlags::default(), (amount > 0).then_some(&below));
        for node in graph.nodes.node_indices() {
            flags.count(graph, node, |step| if step.in_turn { fewer } else { Some(&levels.highest) });
            self.add(node, &flags, amount > 0, &mut result);
        }
        Ok((result, levels))
    }

    /// Grows a set to the least solution, given the level below. `grew` is told of each node that gains a state.
    fn saturate(
        &self,
        grounder: &Grounder,
        stale: &mut Worklist,
        below: Option<&Worlds>,
        result: &mut Worlds,
        mut grew: impl FnMut(NodeIndex),
    ) -> Work<()> {
        let (graph, clock) = (self.graph, Countdown { left: self.bound, first: false });
        let mut flags = SuccessorFlags::default();
        for count in 0usize.. {
            let Some(node) = stale.pop() else { break };
            if count.is_multiple_of(STRETCH) {
                grounder.budget.clock()?;
            }
            if result.contains_all_in_range(graph.states_of(node)) {
                continue;
            }
            flags.count(graph, node, |step| if clock.costs(step) { below } else { Some(result) });
            if self.add(node, &flags, below.is_some() || self.bound.is_none(), result) {
                stale.add_sources(self, node, false);
                grew(node);
            }
        }
        Ok(())
    }

    /// Adds the states of a node that are in `hold ∩ X Z`, and says whether any was new. `can_pay` says that the bound
    /// allows a step that costs a unit.
    fn add(&self, node: NodeIndex, flags: &SuccessorFlags, can_pay: bool, result: &mut Worlds) -> bool {
        let [within_turn, new_turn] = self.graph.open(node);
        let in_steps = matches!(self.bound, Some((_, Unit::Steps)));
        let hope = self.optimistic && (within_turn && (can_pay || !in_steps) || new_turn && can_pay);
        let mut grew = false;
        for (state, &(good, bad)) in self.graph.states_of(node).zip(&flags.0) {
            let goes_well = match self.path {
                Path::Some => good || hope,
                Path::Every if self.graph.nodes[node].may_stop => false,
                Path::Every => !bad && (good || hope) && (self.optimistic || !(within_turn || new_turn)),
            };
            grew |= goes_well && self.hold[state] && !result.put(state);
        }
        grew
    }
}
