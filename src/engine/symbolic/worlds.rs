//! Single worlds: picking one from a set, and going between its bits and its history.

use rustc_hash::FxHashSet;

use super::knowledge::View;
use super::structure::{Diagrams, StructureId};
use crate::base::Work;
use crate::engine::dd::{Bdd, Level, NodeList};
use crate::logic::{Domain, EventId, Grounder, History, Var};

/// The bits that are set at one world.
pub type TrueBits = FxHashSet<Level>;

impl Diagrams {
    /// A history's last structure, on the way to this one, and its cube.
    pub fn cube_of(&self, grounder: &Grounder, id: StructureId, history: &History) -> Work<(StructureId, Bdd)> {
        let place = |var: Var| self.domain(grounder, var).place(history.initial[var.index()]).unwrap_or(0);
        let line = self.lineage(id);
        // A reason asks many questions about one history.
        let known = self.latest_start.take().filter(|known| known.0 == history.initial);
        let literals = self.order.free.iter().flat_map(|&var| self.order.literals(var, place(var)));
        let start = known.map_or_else(|| self.dd.cube(literals).map(|cube| (history.initial.clone(), cube)), Ok)?;
        let mut cubes = vec![start.1.clone()];
        self.latest_start.set(Some(start));

        for (&structure, event) in line[1..].iter().zip(&history.events) {
            cubes.extend(self.has_bits(structure).then(|| self.structure(structure).selectors[event.index()].clone()));
        }
        Ok((line[history.events.len()], self.dd.all(cubes)?))
    }

    fn has_bits(&self, id: StructureId) -> bool {
        self.structure(id).factors.last().is_some_and(|factor| factor.structure == id)
    }

    /// The bits that a cube sets.
    pub fn point_of(&self, cube: &Bdd) -> TrueBits {
        self.dd.forced(cube).into_iter().filter(|literal| literal.1).map(|literal| literal.0).collect()
    }

    /// The place that a free variable's first value has in its domain, at one world.
    fn place_at(&self, var: Var, point: &TrueBits) -> u64 {
        self.order
            .bits(var)
            .into_iter()
            .flatten()
            .rev()
            .fold(0, |place, bit| place << 1 | u64::from(point.contains(&bit)))
    }

    /// A set of a structure's worlds on the initial bits and those of all events, with their sorted levels, unless joining
    /// in the events takes it past some number of nodes.
    pub fn histories(&self, id: StructureId, set: &Bdd, most: usize) -> Work<Option<(NodeList, Vec<Level>)>> {
        let (mut set, mut levels) = (set.clone(), self.order.initial.clone());
        for factor in &self.structure(id).factors {
            let joined = self.dd.and(&set, &factor.whole)?;
            if joined != set && self.dd.size(&joined) > most {
                return Ok(None);
            }
            set = joined;
            levels.extend(&factor.bits);
        }
        levels.sort_unstable();
        Ok(Some((self.dd.list(&set), levels)))
    }

    /// The value of each variable at one world. `facts` is a place in [`Diagrams::facts`].
    pub fn facts_at(&self, grounder: &Grounder, facts: usize, point: &TrueBits) -> Vec<i64> {
        let value = |(var, domain): (Var, &Domain)| match self.facts[facts].computed.get(&var) {
            Some(word) => self.dd.value_at(word, |bit| point.contains(&bit)).try_into().unwrap_or(0),
            None => domain.value(self.place_at(var, point)),
        };
        let vars = grounder.system.arrays.iter().flat_map(|array| array.vars().map(|var| (var, &array.domain)));
        vars.map(value).collect()
    }

    /// A history in a set of worlds, with its start as near as can be to a point and then, step by step, these events.
    pub fn pick(
        &self,
        grounder: &Grounder,
        id: StructureId,
        set: &Bdd,
        near: &TrueBits,
        preferred: &[EventId],
    ) -> Work<Option<History>> {
        let (starts, is_wanted) = (self.close(id, set, 0)?, |bit| near.contains(&bit));
        let nearest = || self.dd.list(&starts).nearest(is_wanted, |bit| self.order.block_at(bit));
        let Some(flips) = self.dd.holds_at(&starts, is_wanted).then(Vec::new).or_else(nearest) else { return Ok(None) };
        let start: TrueBits =
            self.order.initial.iter().copied().filter(|bit| near.contains(bit) != flips.contains(bit)).collect();
        let (line, mut rest) = (self.lineage(id), set.clone());
        if line.iter().any(|&id| !self.structure(id).selectors.is_empty()) {
            rest =
                self.dd.and(set, &self.dd.cube(self.order.initial.iter().map(|&bit| (bit, start.contains(&bit))))?)?;
        }
        let mut events = Vec::new();
        for (step, &id_then) in line[1..].iter().enumerate() {
            let (structure, mut chosen) = (self.structure(id_then), EventId(0));
            for event in
                preferred.get(step).copied().into_iter().chain((0..).map(EventId)).take(structure.selectors.len() * 2)
            {
                let Some(selector) = structure.selectors.get(event.index()) else { continue };
                let narrower = self.dd.and(&self.dd.and(&rest, selector)?, &structure.preconditions[event.index()])?;
                if self.close(id, &narrower, structure.factors.len())? != self.dd.no {
                    (rest, chosen) = (narrower, event);
                    break;
                }
            }
            events.push(chosen);
        }
        let label = |at| self.place_at(Var::new(grounder.system.variables() + at), &start) as i64;
        let initial = self.facts_at(grounder, 0, &start).into_iter().chain((0..self.labels.len()).map(label));
        Ok(Some(History { initial: initial.collect(), events }))
    }

    /// The cube of some world of a view, a different one for each seed.
    pub fn far_world(&self, grounder: &Grounder, id: StructureId, view: &View, seed: usize) -> Work<Option<Bdd>> {
        let scrambled =
            |bit: &Level| (u64::from(*bit) + 1 + 7919 * seed as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40 & 1 == 1;
        let near = self.order.initial.iter().copied().filter(scrambled).collect();
        let events: Vec<_> =
            (1..self.lineage(id).len()).map(|step| EventId(((step + 1) * (seed + 1) % 7 % 3) as u32)).collect();
        self.pick(grounder, id, &self.dd.and(&view.worlds, &view.ties)?, &near, &events)?
            .map(|history| Ok(self.cube_of(grounder, id, &history)?.1))
            .transpose()
    }
}
