//! The table of all nodes, with the cache of operations and the collector.
//!
//! An edge may be marked as negated, so a function and its complement share their nodes. Invariant: no two nodes are
//! alike, no node has two equal branches, and no high branch is negated. So each function has one edge.
//!
//! Everything starts small and doubles as it fills. Nodes never move, and are freed only between operations.

use std::ops::Not;

use fixedbitset::FixedBitSet;

use super::{BOTTOM, Level};
use crate::base::{Deadline, stack_floor, stack_top};

/// Steps between two looks at the clock, which is under a millisecond's work.
const STRIDE: u32 = 1 << 13;
/// The first size of the tables.
const SMALLEST: usize = 1 << 10;
/// The first number of buckets among which a node may go, and the length of a list at which they prove too few.
const FIRST_WINDOW: usize = 1 << 14;
const LONG_LIST: u32 = 24;
/// From this many nodes on, the tables are kept fuller, to save memory.
const LARGE: usize = 1 << 20;
/// An edge takes 30 bits, which leaves room to name an operation beside it.
pub const MOST_NODES: usize = 1 << 29;

/// Twice the number of a node, plus one if its function is negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Edge(u32);

impl Edge {
    pub const TRUE: Edge = Edge(0);
    pub const FALSE: Edge = Edge(1);

    pub fn node(self) -> usize {
        (self.0 >> 1) as usize
    }

    /// A number that stands for it while its node lives.
    pub fn key(self) -> usize {
        self.0 as usize
    }

    pub fn is_constant(self) -> bool {
        self.0 < 2
    }

    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    pub fn negated_if(self, condition: bool) -> Edge {
        Edge(self.0 ^ u32::from(condition))
    }
}

impl Not for Edge {
    type Output = Edge;

    fn not(self) -> Edge {
        Edge(self.0 ^ 1)
    }
}

/// Why an operation was given up midway.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Halt {
    Time,
    Room,
    Stack,
}

pub type Made = Result<Edge, Halt>;

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Node {
    level: Level,
    high: Edge,
    low: Edge,
    /// The next node of its bucket, or the next free one. The constant's number, 0, ends a list.
    next: u32,
}

/// An operation whose results are cached.
#[derive(Clone, Copy)]
pub enum Operation {
    And = 1,
    Xor,
    Choose,
    AndExists,
    Restrict,
    Meet,
    /// One of many that are told apart by a number, which stands in place of the last operand.
    Numbered,
}

/// An operation with its operands. The operation is in the top bits of the first two.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Question([u32; 3]);

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Answer(Question, Edge);

const NO_ANSWER: Answer = Answer(Question([0; 3]), Edge::TRUE);

impl Question {
    #[inline(always)]
    pub fn new(operation: Operation, f: Edge, g: Edge, h: Edge) -> Question {
        Question([f.0 | (operation as u32) << 30, g.0 | (operation as u32 >> 2) << 30, h.0])
    }

    /// The number must come from [`Dd::numbers`](super::Dd::numbers).
    pub fn numbered(f: Edge, number: u32) -> Question {
        Question::new(Operation::Numbered, f, Edge::TRUE, Edge(number))
    }

    /// The nodes that it mentions.
    fn nodes(self) -> [usize; 3] {
        let [f, g, h] = self.0;
        let is_numbered = f >> 30 | g >> 30 << 2 == Operation::Numbered as u32;
        [f << 2 >> 2, g << 2 >> 2, if is_numbered { 0 } else { h }].map(|edge| Edge(edge).node())
    }
}

/// A place in a table whose length is a power of two.
#[inline(always)]
fn slot([a, b, c]: [u32; 3], length: usize) -> usize {
    let pair = (u64::from(a) << 32 | u64::from(b)) ^ u64::from(c).wrapping_mul(0xd6e8_feb8_6659_fd93);
    (pair.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - length.trailing_zeros())) as usize
}

/// A node's bucket lies in a window that its newer branch sets. Nodes that are made together then have their buckets
/// together, where the processor's cache holds them.
#[inline(always)]
fn bucket(node: &Node, window: usize, length: usize) -> usize {
    (node.high.max(node.low).key() + slot([node.high.0, node.low.0, node.level], window)) & (length - 1)
}

pub struct Nodes {
    nodes: Vec<Node>,
    /// The first node of each list of nodes with one hash.
    buckets: Vec<u32>,
    window: usize,
    free: u32,
    /// How many nodes are not free, garbage included.
    used: usize,
    most: usize,
    /// A result stays until another needs its place.
    cache: Vec<Answer>,
    /// Results stored since the cache last grew.
    stored: usize,
    /// A mask for the levels at which the commonest operations skip the cache. See [`Dd::with_inner_levels`](super::Dd).
    pub(super) inner: Level,
    deadline: Deadline,
    /// Steps left before the next look at the clock.
    steps: u32,
    /// The address below which the present operation's stack is too short for another step.
    floor: usize,
}

impl Nodes {
    /// A table that may grow to this many nodes.
    pub fn new(most: usize, deadline: Deadline) -> Nodes {
        Nodes {
            nodes: vec![Node { level: BOTTOM, high: Edge::TRUE, low: Edge::TRUE, next: 0 }],
            buckets: vec![0; SMALLEST],
            window: FIRST_WINDOW,
            free: 0,
            used: 1,
            most,
            cache: vec![NO_ANSWER; SMALLEST],
            stored: 0,
            inner: 0,
            deadline,
            steps: STRIDE,
            floor: 0,
        }
    }

    pub fn used(&self) -> usize {
        self.used
    }

    /// The level of the node that an edge leads to, or [`BOTTOM`] for a constant.
    #[inline(always)]
    pub fn level(&self, f: Edge) -> Level {
        self.nodes[f.node()].level
    }

    /// The function with the variable at a level, not below its top, true and then false.
    #[inline(always)]
    pub fn branches(&self, f: Edge, level: Level) -> (Edge, Edge) {
        let node = &self.nodes[f.node()];
        match node.level == level {
            true => (node.high.negated_if(f.is_negated()), node.low.negated_if(f.is_negated())),
            false => (f, f),
        }
    }

    /// The function that is `high` where a level is true and `low` elsewhere. Both must lie below the level.
    #[inline]
    pub fn make(&mut self, level: Level, high: Edge, low: Edge) -> Made {
        if high == low {
            return Ok(high);
        }
        let negated = high.is_negated();
        let (high, low) = (high.negated_if(negated), low.negated_if(negated));
        let mut node = Node { level, high, low, next: 0 };
        let bucket = bucket(&node, self.window, self.buckets.len());
        node.next = self.buckets[bucket];
        let (mut at, mut passed) = (node.next, 0);
        while at != 0 {
            let other = &self.nodes[at as usize];
            if other.high == high && other.low == low && other.level == level {
                return Ok(Edge(at << 1).negated_if(negated));
            }
            (at, passed) = (other.next, passed + 1);
        }
        if self.free != 0 {
            at = self.free;
            self.free = std::mem::replace(&mut self.nodes[at as usize], node).next;
        } else if self.nodes.len() < self.most {
            at = self.nodes.len() as u32;
            if self.nodes.len() == self.nodes.capacity() {
                self.nodes.reserve_exact((3 * self.nodes.len()).max(SMALLEST).min(self.most - self.nodes.len()));
            }
            self.nodes.push(node);
        } else {
            return Err(Halt::Room);
        }
        self.buckets[bucket] = at;
        self.used += 1;
        if self.used > self.buckets.len() >> usize::from(self.used < LARGE) && self.buckets.len() < self.most {
            self.spread();
        } else if passed > LONG_LIST && self.window < self.buckets.len() {
            self.window *= 8;
            self.relink(self.buckets.len());
        }
        Ok(Edge(at << 1).negated_if(negated))
    }

    #[cold]
    fn spread(&mut self) {
        let growth = if self.buckets.len() < self.most.min(2 * LARGE) / 2 { 4 } else { 2 };
        self.relink(growth * self.buckets.len());
    }

    /// Makes the buckets afresh, and the list of free nodes, which gives out the lowest first.
    #[inline(never)]
    fn relink(&mut self, length: usize) {
        if length == self.buckets.len() {
            self.buckets.fill(0);
        } else {
            self.buckets = Vec::new();
            self.buckets = vec![0; length];
        }
        self.free = 0;
        for (at, node) in self.nodes.iter_mut().enumerate().skip(1).rev() {
            let list = match node.level {
                BOTTOM => &mut self.free,
                _ => &mut self.buckets[bucket(node, self.window, length)],
            };
            node.next = std::mem::replace(list, at as u32);
        }
    }

    /// Runs an operation on the present stack. Many never come to a recursion, and each must count as work.
    pub fn start(&mut self, operation: &impl Fn(&mut Nodes) -> Made) -> Made {
        self.floor = stack_floor();
        self.step()?;
        operation(self)
    }

    /// Counts a step of a recursion, which stops if the time is up or the stack is.
    #[inline(always)]
    pub fn step(&mut self) -> Result<(), Halt> {
        if stack_top() < self.floor {
            return Err(Halt::Stack);
        }
        self.steps -= 1;
        if self.steps == 0 { self.look() } else { Ok(()) }
    }

    #[cold]
    fn look(&mut self) -> Result<(), Halt> {
        if self.deadline.has_passed(STRIDE.into()) {
            self.steps = 1;
            return Err(Halt::Time);
        }
        self.steps = STRIDE;
        // A cache that has been written over is too small, unless it already dwarfs the diagrams.
        let length = self.cache.len();
        if self.stored > 2 * length
            && 4 * length <= self.most
            && (length < (8 * self.used).min(LARGE).max(self.used / 2) || self.stored > 16 * length)
        {
            self.widen_cache();
        }
        Ok(())
    }

    /// Doubling splits each place into two that are neighbours.
    fn widen_cache(&mut self) {
        let length = 2 * self.cache.len();
        self.cache.resize(length, NO_ANSWER);
        for at in (0..length / 2).rev() {
            let answer = std::mem::replace(&mut self.cache[at], NO_ANSWER);
            if answer.0 != NO_ANSWER.0 {
                self.cache[slot(answer.0.0, length)] = answer;
            }
        }
        self.stored = 0;
    }

    /// The question, unless it is not worth caching at this level.
    #[inline(always)]
    pub fn worth_caching(&self, level: Level, question: Question) -> Option<Question> {
        (level & self.inner == 0).then_some(question)
    }

    #[inline(always)]
    pub fn recall(&self, question: Question) -> Option<Edge> {
        let answer = &self.cache[slot(question.0, self.cache.len())];
        (answer.0 == question).then_some(answer.1)
    }

    #[inline(always)]
    pub fn remember(&mut self, question: Question, result: Edge) -> Made {
        let at = slot(question.0, self.cache.len());
        self.cache[at] = Answer(question, result);
        self.stored += 1;
        Ok(result)
    }

    /// Frees every node that none of the roots leads to, and forgets the results that mention one.
    pub fn collect(&mut self, roots: impl Iterator<Item = Edge>) {
        let (mut live, mut pending) = (FixedBitSet::with_capacity(self.nodes.len()), Vec::from_iter(roots));
        live.insert(0);
        while let Some(edge) = pending.pop() {
            if !live.put(edge.node()) {
                let node = &self.nodes[edge.node()];
                pending.extend([node.high, node.low].into_iter().filter(|branch| !live.contains(branch.node())));
            }
        }
        for answer in &mut self.cache {
            if !(live.contains(answer.1.node()) && answer.0.nodes().iter().all(|&node| live.contains(node))) {
                *answer = NO_ANSWER;
            }
        }
        live.zeroes().for_each(|at| self.nodes[at].level = BOTTOM);
        self.used = live.count_ones(..);
        self.relink(self.buckets.len());
    }

    /// Cuts the tables down to the nodes that are in use.
    pub fn shrink(&mut self) {
        self.nodes.truncate(self.nodes.iter().rposition(|node| node.level != BOTTOM).unwrap_or(0) + 1);
        (self.cache, self.stored) = (vec![NO_ANSWER; SMALLEST], 0);
        self.relink((2 * self.used).min(self.most).next_power_of_two().max(SMALLEST));
        self.nodes.shrink_to_fit();
    }

    /// One more than the highest number that a node has had.
    pub fn span(&self) -> usize {
        self.nodes.len()
    }
}
