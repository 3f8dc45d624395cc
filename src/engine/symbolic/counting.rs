//! Exact counts of the values that expressions take: across a set of worlds, or across what an agent considers
//! possible.
//!
//! Each bit of a value that is not itself a bit of the world is tied to a spare variable. All other bits are quantified
//! away, which leaves the *image*: one satisfying assignment for each value that occurs. Those are counted.
//!
//! For `options`, what the agent observes is kept too, so the count is a function of that: a diagram with numbers as
//! leaves.

use num_bigint::BigUint;
use num_traits::Zero;
use rustc_hash::{FxHashMap, FxHashSet};

use super::knowledge::View;
use super::structure::{Diagrams, Scope};
use crate::base::{Budget, Interner, Work, deep};
use crate::engine::dd::{BOTTOM, Bdd, Dd, Level, NodeList, Word};
use crate::logic::{Formula, Group};

/// A node of a diagram whose leaves are numbers.
#[derive(Clone, PartialEq, Eq, Hash)]
enum CountNode {
    Leaf(BigUint),
    Fork(Level, [usize; 2]),
}

#[derive(Default)]
struct CountDiagram {
    nodes: Interner<CountNode>,
    sums: FxHashMap<(usize, usize), usize>,
    values: FxHashMap<usize, Word>,
}

impl Diagrams {
    /// Ties each function to a scratch level of its own. Returns the tie, and those levels.
    fn name(&self, functions: &[Bdd], taken: &mut FxHashSet<Level>) -> Work<(Bdd, Vec<Level>)> {
        let (levels, ties) = functions.iter().map(|function| self.tie(function, taken)).collect::<Work<_>>()?;
        Ok((self.dd.all(ties)?, levels))
    }

    /// How many values some expressions take together across a set of worlds.
    pub fn count_values(&mut self, scope: Scope, set: &Bdd, values: &[Formula]) -> Work<BigUint> {
        let (mut counted, functions) = self.signals(scope, values)?;
        counted.sort_unstable();
        counted.dedup();
        let hidden =
            self.dd.variables(self.order.initial.iter().copied().filter(|bit| counted.binary_search(bit).is_err()))?;
        let (tie, names) = self.name(&functions, &mut FxHashSet::default())?;
        let image = self.dd.and_exists(&self.close(scope.id, &self.dd.and(set, &tie)?, 0)?, &self.dd.yes, &hidden)?;
        counted.extend(names);
        counted.sort_unstable();
        Ok(self.dd.list(&image).count(&counted))
    }

    /// What a group may have seen, together with the values that some expressions then have. Those are on the levels
    /// returned, which are sorted.
    pub fn image(&mut self, scope: Scope, view: &View, values: &[Formula]) -> Work<(Bdd, Vec<Level>)> {
        let (bits, functions) = self.signals(Scope { care: &view.care, ..scope }, values)?;
        // A bit that the group sees has one value, and adds nothing.
        let bits: FxHashSet<Level> = bits.into_iter().collect();
        let (mut kept, hidden): (Vec<Level>, Vec<Level>) = view.hidden.iter().partition(|bit| bits.contains(bit));
        let (tie, names) = self.name(&functions, &mut view.scratch.clone())?;
        kept.extend(names);
        kept.sort_unstable();
        Ok((self.project(view, &tie, &self.dd.variables(hidden)?)?, kept))
    }

    /// At each world, how many values some expressions take across those that a group considers possible.
    pub fn options(&mut self, scope: Scope, group: Group, values: &[Formula]) -> Work<Word> {
        let view = self.view(scope, group)?;
        let (image, counted) = self.image(scope, &view, values)?;
        let counts = CountDiagram::sum_out(&self.dd, &scope.grounder.budget, &self.dd.list(&image), &counted)?;
        counts.map(|digit| self.dd.substitute(digit, &view.back))
    }
}

impl CountDiagram {
    /// The number of ways to satisfy a diagram on some sorted levels, as a function of the other levels.
    fn sum_out(dd: &Dd, budget: &Budget, list: &NodeList, counted: &[Level]) -> Work<Word> {
        let (mut tallies, ranks) = (CountDiagram::default(), list.ranks(counted));
        let mut of_entries: Vec<usize> =
            [0u8, 1].map(|count| tallies.nodes.intern(CountNode::Leaf(count.into())).0).into();
        of_entries.reserve(list.forks.len());
        for (at, fork) in list.forks.iter().enumerate().skip(2) {
            budget.bytes(64 * (tallies.nodes.len() + tallies.sums.len()))?;
            let is_counted = counted.get(ranks[at]) == Some(&fork.level);
            let [low, high] =
                fork.to().map(|to| tallies.doubled(of_entries[to], ranks[to] - ranks[at] - usize::from(is_counted)));
            of_entries.push(if is_counted { tallies.add(low, high) } else { tallies.fork(fork.level, [low, high]) });
        }
        let root = tallies.doubled(of_entries[list.root], ranks[list.root]);
        tallies.values(dd, budget, root)
    }

    fn fork(&mut self, level: Level, to: [usize; 2]) -> usize {
        if to[0] == to[1] { to[0] } else { self.nodes.intern(CountNode::Fork(level, to)).0 }
    }

    fn doubled(&mut self, tally: usize, times: usize) -> usize {
        if tally == 0 { 0 } else { (0..times).fold(tally, |tally, _| self.add(tally, tally)) }
    }

    fn add(&mut self, a: usize, b: usize) -> usize {
        let level = |tally: &CountNode| if let CountNode::Fork(level, _) = tally { *level } else { BOTTOM };
        let top = match (&self.nodes[a], &self.nodes[b]) {
            (CountNode::Leaf(zero), _) if zero.is_zero() => return b,
            (_, CountNode::Leaf(zero)) if zero.is_zero() => return a,
            (CountNode::Leaf(x), CountNode::Leaf(y)) => return self.nodes.intern(CountNode::Leaf(x + y)).0,
            (x, y) => level(x).min(level(y)),
        };
        if let Some(&known) = self.sums.get(&(a, b)) {
            return known;
        }
        let [x, y] = [a, b].map(|at| {
            if let CountNode::Fork(level, to) = self.nodes[at]
                && level == top
            {
                to
            } else {
                [at; 2]
            }
        });
        let to = deep(|| [self.add(x[0], y[0]), self.add(x[1], y[1])]);
        let sum = self.fork(top, to);
        self.sums.insert((a, b), sum);
        sum
    }

    fn values(&mut self, dd: &Dd, budget: &Budget, tally: usize) -> Work<Word> {
        let (level, to) = match (&self.nodes[tally], self.values.get(&tally)) {
            (_, Some(known)) => return Ok(known.clone()),
            (CountNode::Leaf(count), _) => return Ok(dd.just(&count.clone().into())),
            (CountNode::Fork(level, to), _) => (*level, *to),
        };
        budget.clock()?;
        let [low, high] = to.map(|branch| deep(|| self.values(dd, budget, branch)));
        let values = high?.zip(&low?, |high, low| dd.node(level, high, low))?;
        self.values.insert(tally, values.clone());
        Ok(values)
    }
}
