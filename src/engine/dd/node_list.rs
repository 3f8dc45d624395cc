//! A diagram copied into a plain list, for the passes that only read it: counting, searching and listing.

use std::ops::Shl;

use num_bigint::BigUint;
use num_traits::{One, Zero};
use rustc_hash::FxHashSet;

use super::{BOTTOM, Bdd, Dd, Edge, Level};
use crate::base::deep;

/// The length from which a list is given all the room that it could need.
const LONG: usize = 1 << 18;

/// A node: the level that it tests, and the entries that it leads to.
#[derive(Clone, Copy)]
pub struct Fork {
    pub level: Level,
    to: [u32; 2],
}

impl Fork {
    /// The branches for false and for true.
    pub fn to(&self) -> [usize; 2] {
        self.to.map(|to| to as usize)
    }
}

/// The first two entries are false and true, and every other comes after its branches.
pub struct NodeList {
    pub forks: Vec<Fork>,
    pub root: usize,
}

impl Dd {
    pub fn list(&self, f: &Bdd) -> NodeList {
        let (nodes, places) = (&*self.nodes.borrow(), &mut *self.notes.borrow_mut());
        places.resize(2 * nodes.span(), 0);
        let (mut forks, mut edges, mut pending) =
            (vec![Fork { level: BOTTOM, to: [0; 2] }; 2], Vec::new(), vec![f.edge]);
        places[Edge::TRUE.key()] = 1;
        while let Some(&edge) = pending.last().filter(|edge| !edge.is_constant()) {
            let level = nodes.level(edge);
            let (high, low) = nodes.branches(edge, level);
            let to = [places[low.key()], places[high.key()]];
            if to[0] == 0 && low != Edge::FALSE {
                pending.push(low);
            } else if to[1] == 0 && high != Edge::FALSE {
                pending.push(high);
            } else {
                // Spare room that is never touched takes no memory, as the copies left by doubling would.
                forks.reserve(if forks.len() == LONG { 2 * nodes.used() } else { 1 });
                places[edge.key()] = forks.len() as u32;
                forks.push(Fork { level, to });
                edges.extend(pending.pop());
            }
        }
        let root = places[f.edge.key()] as usize;
        edges.iter().chain([&Edge::TRUE]).for_each(|edge| places[edge.key()] = 0);
        NodeList { forks, root }
    }

    /// Calls `visit` with the level of each node of some functions.
    fn walk<'a>(&self, functions: impl IntoIterator<Item = &'a Bdd>, mut visit: impl FnMut(Level)) {
        let mut found = Vec::from_iter(functions.into_iter().map(|function| function.edge));
        let (nodes, seen) = (&*self.nodes.borrow(), &mut *self.notes.borrow_mut());
        seen.resize(2 * nodes.span(), 0);
        let mut is_new = |edge: &Edge| !edge.is_constant() && std::mem::replace(&mut seen[edge.node()], 1) == 0;
        found.retain(&mut is_new);
        let mut next = 0;
        while let Some(&edge) = found.get(next) {
            next += 1;
            visit(nodes.level(edge));
            found.extend(<[_; 2]>::from(nodes.branches(edge, nodes.level(edge))).into_iter().filter(&mut is_new));
        }
        found.iter().for_each(|edge| seen[edge.node()] = 0);
    }

    /// The variables that have one value wherever a function holds, sorted.
    pub fn forced(&self, f: &Bdd) -> Vec<(Level, bool)> {
        let (mut literals, mut edge) = (Vec::new(), f.edge);
        while !edge.is_constant() {
            let level = self.nodes.borrow().level(edge);
            let (high, low) = self.nodes.borrow().branches(edge, level);
            if high != Edge::FALSE && low != Edge::FALSE {
                return self.list(f).forced();
            }
            literals.push((level, low == Edge::FALSE));
            edge = if low == Edge::FALSE { high } else { low };
        }
        literals
    }

    /// The last level that a function reads, if any.
    pub fn bottom(&self, f: &Bdd) -> Option<Level> {
        let mut bottom = None;
        self.walk([f], |level| bottom = bottom.max(Some(level)));
        bottom
    }

    /// How many nodes a function has, counting the constant.
    pub fn size(&self, f: &Bdd) -> usize {
        let mut size = 1;
        self.walk([f], |_| size += 1);
        size
    }

    /// The levels that some functions read.
    pub fn support<'a>(&self, functions: impl IntoIterator<Item = &'a Bdd>) -> FxHashSet<Level> {
        let (mut levels, mut last) = (FxHashSet::default(), BOTTOM);
        self.walk(functions, |level| _ = std::mem::replace(&mut last, level) != level && levels.insert(level));
        levels
    }
}

impl NodeList {
    /// For each entry, something about its level. Few levels have very many nodes, so recent answers are kept.
    fn by_level<T: Copy>(&self, describe: impl Fn(Level) -> T) -> Vec<T> {
        let mut recent = [(BOTTOM, describe(BOTTOM)); 251];
        let of = |fork: &Fork| {
            let known = &mut recent[fork.level as usize % 251];
            if known.0 != fork.level {
                *known = (fork.level, describe(fork.level));
            }
            known.1
        };
        self.forks.iter().map(of).collect()
    }

    /// For each entry, how many of these sorted levels lie above it.
    pub fn ranks(&self, levels: &[Level]) -> Vec<usize> {
        self.by_level(|own| levels.partition_point(|&level| level < own))
    }

    /// How many assignments to these sorted levels, which include all that it reads, satisfy it.
    pub fn count(&self, levels: &[Level]) -> BigUint {
        if levels.len() < 128 { self.count_in::<u128>(levels).into() } else { self.count_in(levels) }
    }

    fn count_in<T: Clone + Zero + One + Shl<usize, Output = T>>(&self, levels: &[Level]) -> T {
        let (ranks, mut counts) = (self.ranks(levels), Vec::with_capacity(self.forks.len()));
        counts.extend([T::zero(), T::one()]);
        for (at, fork) in self.forks.iter().enumerate().skip(2) {
            let [low, high] = fork.to().map(|to| counts[to].clone() << (ranks[to] - ranks[at] - 1));
            counts.push(low + high);
        }
        counts.swap_remove(self.root) << ranks[self.root]
    }

    /// The share of all assignments that satisfy it.
    pub fn density(&self) -> f64 {
        let mut shares = vec![0.0, 1.0];
        self.forks[2..].iter().for_each(|fork| shares.push((shares[fork.to()[0]] + shares[fork.to()[1]]) / 2.0));
        shares[self.root]
    }

    /// The variables that have one value wherever it holds, sorted.
    fn forced(&self) -> Vec<(Level, bool)> {
        let mut levels = Vec::from_iter(FxHashSet::from_iter(self.forks[2..].iter().map(|fork| fork.level)));
        levels.sort_unstable();
        let ranks = self.ranks(&levels);
        // An edge that jumps over a level leaves it free.
        let (mut taken, mut jump_to) = (vec![[false; 2]; levels.len()], vec![0; levels.len()]);
        for (fork, &rank) in self.forks.iter().zip(&ranks).skip(2) {
            for value in (0..2).filter(|&value| fork.to()[value] != 0) {
                taken[rank][value] = true;
                jump_to[rank] = jump_to[rank].max(ranks[fork.to()[value]]);
            }
        }
        let (mut forced, mut free_until) = (Vec::new(), 0);
        for (rank, &level) in levels.iter().enumerate() {
            forced.extend((rank >= free_until && taken[rank] != [true; 2]).then_some((level, taken[rank][1])));
            free_until = free_until.max(jump_to[rank]);
        }
        forced
    }

    /// The levels to flip in `wanted` to satisfy it, so that the fewest groups of adjacent levels change.
    pub fn nearest(&self, wanted: impl Fn(Level) -> bool, group: impl Fn(Level) -> usize) -> Option<Vec<Level>> {
        let about = self.by_level(|level| (wanted(level), group(level) as u32));
        // For each entry, the cost from there on if its group has not changed so far, and if it has.
        let mut costs = Vec::with_capacity(self.forks.len());
        costs.extend([[u32::MAX; 2], [0; 2]]);
        let best = |costs: &[[u32; 2]], at: usize, changed: bool| {
            let ((wanted, group), to) = (about[at], self.forks[at].to());
            let (kept, flipped) = (to[usize::from(wanted)], to[usize::from(!wanted)]);
            let carries = |to: usize| to > 1 && about[to].1 == group;
            let keeping = costs[kept][usize::from(changed && carries(kept))];
            match costs[flipped][usize::from(carries(flipped))].saturating_add(u32::from(!changed)) {
                flipping if flipping < keeping => (flipping, true, flipped, carries(flipped)),
                _ => (keeping, false, kept, changed && carries(kept)),
            }
        };
        for at in 2..self.forks.len() {
            costs.push([best(&costs, at, false).0, best(&costs, at, true).0]);
        }
        let (mut at, mut changed, mut flips) = (self.root, false, Vec::new());
        while at > 1 {
            let (_, flip, to, carried) = best(&costs, at, changed);
            flips.extend(flip.then_some(self.forks[at].level));
            (at, changed) = (to, carried);
        }
        (at == 1).then_some(flips)
    }

    /// Calls `visit` with the true levels of each satisfying assignment to these sorted levels.
    pub fn each(&self, levels: &[Level], visit: &mut impl FnMut(&[Level])) {
        self.each_from(self.root, levels, &mut Vec::new(), visit);
    }

    fn each_from(&self, at: usize, levels: &[Level], set: &mut Vec<Level>, visit: &mut impl FnMut(&[Level])) {
        match levels.split_first() {
            _ if at == 0 => {}
            None => visit(set),
            Some((&level, rest)) => {
                let [low, high] = if self.forks[at].level == level { self.forks[at].to() } else { [at; 2] };
                deep(|| self.each_from(low, rest, set, visit));
                set.push(level);
                deep(|| self.each_from(high, rest, set, visit));
                set.pop();
            }
        }
    }
}
