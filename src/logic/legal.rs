//! The ways from a position to a step, through the protocol's tests, as a story's steps and `legal` need them.

use petgraph::graphmap::DiGraphMap;
use rustc_hash::FxHashMap;

use super::{EventId, Formula, Gate, Grounder, Move, Pattern, Position, Protocol};
use crate::base::{Interner, Work};

/// What has been worked out about the ways to steps, by a position and the number of a pattern.
#[derive(Clone, Default)]
pub(super) struct Ways {
    patterns: Interner<Pattern>,
    leads: FxHashMap<(Position, usize), bool>,
    legal: FxHashMap<(Position, usize), Formula>,
}

/// A position on the way to a step.
struct Waypoint {
    position: Position,
    /// The moves that may be the step.
    steps: Vec<Move>,
    /// The tests that can lead to it, each with the place of the waypoint that it leads to.
    tests: Vec<(Move, usize)>,
}

impl Protocol {
    /// Whether a step is on offer at a position, even if it can happen at no world.
    pub fn is_offered(&self, grounder: &mut Grounder, position: Position, pattern: &Pattern) -> Work<bool> {
        Ok(self.offers(grounder, position)?.iter().any(|offer| offer.overlaps(pattern)))
    }

    /// Whether a step is on offer at a position or after some tests. `None` if `most` positions do not settle that.
    pub fn leads_to(
        &mut self,
        grounder: &mut Grounder,
        start: Position,
        pattern: &Pattern,
        most: usize,
    ) -> Work<Option<bool>> {
        let number = self.ways.patterns.intern(pattern.clone()).0;
        if let Some(&known) = self.ways.leads.get(&(start, number)) {
            return Ok(Some(known));
        }
        let (mut positions, mut parents) = (Interner::default(), vec![None]);
        positions.intern(start);
        for at in 0..most {
            let Some(&position) = positions.get(at) else {
                self.ways.leads.extend(positions.iter().map(|&position| ((position, number), false)));
                return Ok(Some(false));
            };
            grounder.budget.clock()?;
            grounder.budget.instances(positions.len() as u64, "positions in the protocol")?;
            let known = self.ways.leads.get(&(position, number)).copied();
            if known.map_or_else(|| self.is_offered(grounder, position, pattern), Ok)? {
                let way = std::iter::successors(Some(at), |&at| parents[at]);
                self.ways.leads.extend(way.map(|at| ((positions[at], number), true)));
                return Ok(Some(true));
            } else if known.is_none() {
                let tests = self.tests(grounder, position)?;
                parents.extend(tests.iter().filter(|test| positions.intern(test.target).1).map(|_| Some(at)));
            }
        }
        Ok(None)
    }

    /// The first waypoint is the position itself. Tests may go round in a circle.
    fn waypoints(&mut self, grounder: &mut Grounder, position: Position, pattern: &Pattern) -> Work<Vec<Waypoint>> {
        let (mut positions, mut waypoints) = (Interner::default(), Vec::new());
        positions.intern(position);
        while let Some(&position) = positions.get(waypoints.len()) {
            grounder.budget.clock()?;
            grounder.budget.instances(positions.len() as u64, "positions in the protocol")?;
            let (steps, mut tests) = (self.steps(grounder, position, Some(pattern))?, Vec::new());
            for test in self.tests(grounder, position)?.iter() {
                if self.leads_to(grounder, test.target, pattern, usize::MAX)? == Some(true) {
                    tests.push((test.clone(), positions.intern(test.target).0));
                }
            }
            waypoints.push(Waypoint { position, steps, tests });
        }
        Ok(waypoints)
    }

    /// The condition for a step to be offered and possible, now or after tests that pass.
    pub fn legality(&mut self, grounder: &mut Grounder, position: Position, pattern: &Pattern) -> Work<Formula> {
        let number = self.ways.patterns.intern(pattern.clone()).0;
        if let Some(&known) = self.ways.legal.get(&(position, number)) {
            return Ok(known);
        }
        let (waypoints, store) = (self.waypoints(grounder, position, pattern)?, &mut grounder.store);
        let (mut gates, mut order) = (Vec::new(), DiGraphMap::<usize, ()>::new());
        for (at, waypoint) in waypoints.iter().enumerate() {
            let models = waypoint.steps.iter().map(|step| store.event_model(step.model));
            let ways = models.flat_map(|it| {
                it.matching(pattern).iter().map(|&event| it.event(event).precondition).collect::<Vec<_>>()
            });
            let tests = waypoint.tests.iter().map(|(test, to)| (test.model, *to)).collect();
            gates.push(Gate { goal: store.or(Vec::from_iter(ways)), tests });
            order.add_node(at);
            waypoint.tests.iter().for_each(|test| _ = order.add_edge(at, test.1, ()));
        }
        // Going round a circle of tests again can change what agents know, but not the facts.
        let (mut legal, parts) = (vec![Formula::FALSE; gates.len()], petgraph::algo::kosaraju_scc(&order));
        let is_circle = |part: &Vec<usize>| part.len() > 1 || order.contains_edge(part[0], part[0]);
        let unrolled = store.after_tests(gates.clone());
        let mut is_factual = true;
        store.children(unrolled, |part| is_factual &= store.traits(part).factual);
        if !is_factual && parts.iter().any(is_circle) {
            return Ok(*self.ways.legal.entry((position, number)).or_insert(unrolled));
        }
        // Each part comes after those that it leads to. A way through one need not visit a position twice.
        for &at in parts.iter().flat_map(|part| part.iter().cycle().take(part.len() * part.len())) {
            grounder.budget.clock()?;
            let mut ways = vec![gates[at].goal];
            for &(test, to) in &gates[at].tests {
                let refused = store.not(legal[to]);
                let never = store.after(test, [EventId(0)].into(), refused);
                ways.push(store.not(never));
            }
            legal[at] = store.or(ways);
        }
        for (waypoint, &formula) in waypoints.iter().zip(&legal) {
            self.ways.legal.entry((waypoint.position, number)).or_insert(formula);
        }
        Ok(legal[0])
    }
}
