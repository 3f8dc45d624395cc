//! Renames like agents in a model, and puts them in an order that does not depend on their names.
//!
//! Each agent has a *colour*, a hash of the part that it plays. Colours are refined by those of the agents that share a
//! variable or a world with it, until none splits. Where agents still tie, one is singled out and refining goes on.
//!
//! Any order would be sound. This one is the same across an orbit unless agents tie that no symmetry of the model
//! exchanges, and then the orbit is merely stored more than once.

use std::sync::Arc;

use super::like_agents::AgentClasses;
use super::reduce::ReductionPlan;
use super::renaming::{Renaming, identity, mix};
use crate::base::Work;
use crate::engine::explicit::contract::contract;
use crate::engine::explicit::model::{KripkeModel, Relation};
use crate::engine::explicit::signature::Layout;
use crate::logic::{Agent, Domain, Grounder, Permutation, Type, Var};

/// A variable, as renamings see it.
struct SeatedVar {
    var: Var,
    /// A hash of its array and its indices, but for what a renaming of agents or cards can change.
    tag: u64,
    /// Each agent among the indices, with the index's stride and domain.
    agents: Vec<(usize, usize, Domain)>,
    ty: Type,
}

/// Applies renamings of agents to the models of one graph.
pub struct Seating {
    classes: AgentClasses,
    cards: usize,
    layout: Arc<Layout>,
    vars: Vec<SeatedVar>,
    /// The members of each group that has a relation.
    groups: Vec<Vec<Agent>>,
    /// The first of each agent's class, and of each card's.
    agent_leaders: Vec<u64>,
    card_leaders: Vec<u64>,
}

impl Seating {
    pub fn new(grounder: &Grounder, layout: Arc<Layout>, plan: &ReductionPlan) -> Seating {
        let (system, classes, mut vars) = (grounder.system, plan.classes.agents.clone(), Vec::new());
        let card_leaders = Vec::from_iter((0..system.cards()).map(|card| plan.classes.leader(card) as u64));
        let mut agent_leaders = Vec::from_iter(0..system.agents as u64);
        for class in &classes.0 {
            class.iter().for_each(|agent| agent_leaders[agent.index()] = class[0].0.into());
        }
        for array in system.arrays.iter().filter(|_| !classes.0.is_empty()) {
            for var in array.vars().filter(|var| plan.forgotten.binary_search(var).is_err()) {
                let (mut tag, mut stride, mut agents) = (array.first.0.into(), 1, Vec::new());
                for ((ty, domain), index) in array.indices.iter().zip(array.indices_of(var)).rev() {
                    match card_leaders.get(index as usize).filter(|_| ty.is_card()) {
                        _ if ty.is_holder() && (index as usize) < system.agents => {
                            agents.push((index as usize, stride, domain.clone()));
                            tag = mix(tag, u64::MAX - 1);
                        }
                        leader => tag = mix(tag, leader.map_or(index as u64, |&leader| leader)),
                    }
                    stride *= domain.size() as usize;
                }
                let is_own = matches!(&agents[..], [a, b] if a.0 == b.0);
                vars.push(SeatedVar { var, tag: mix(tag, is_own.into()), agents, ty: array.ty });
            }
        }
        let groups = plan.groups.iter().map(|&group| grounder.store.members(group).to_vec()).collect();
        Seating { classes, cards: system.cards(), layout, vars, groups, agent_leaders, card_leaders }
    }

    /// Whether no two agents are alike.
    pub fn is_trivial(&self) -> bool {
        self.classes.0.is_empty()
    }

    /// How many names a renaming gives: the cards', and the agents' if some are alike.
    pub fn names(&self) -> usize {
        self.cards + if self.is_trivial() { 0 } else { self.agent_leaders.len() }
    }

    /// The images of some packed worlds under the agents' part of a renaming, in the same order.
    pub fn rename_worlds(&self, words: &[u64], renaming: &[i64]) -> Vec<u64> {
        let (mut renamed, names, width) = (words.to_vec(), Permutation::new(renaming, self.cards), self.layout.width);
        for it in &self.vars {
            let target = it.agents.iter().fold(it.var.index(), |var, (agent, stride, domain)| {
                let offset = |agent| stride * domain.place(agent).expect("like agents are in the same sorts") as usize;
                var + offset(names.holder(*agent as i64)) - offset(*agent as i64)
            });
            let (from, to) = (self.layout.field(it.var), &self.layout.fields[target]);
            let worlds = renamed.chunks_exact_mut(width).zip(words.chunks_exact(width));
            if it.ty.is_holder() {
                worlds.for_each(|(new, old)| to.set(new, names.holder(from.get(old))));
            } else if target != it.var.index() {
                worlds.for_each(|(new, old)| to.set_place(new, from.place(old)));
            }
        }
        renamed
    }

    /// Moves what each group has to the place of the group's image.
    pub fn reorder<T: Clone>(&self, by_group: &[T], renaming: &[i64]) -> Vec<T> {
        let (mut reordered, names) = (by_group.to_vec(), Permutation::new(renaming, self.cards));
        for (members, item) in self.groups.iter().zip(by_group) {
            // Groups of one come first, in order.
            let place = if let [only] = members[..] {
                self.groups.binary_search_by_key(&(false, names.agent(only)), |it| (it.len() > 1, it[0])).ok()
            } else {
                let mut image = Vec::from_iter(members.iter().map(|&agent| names.agent(agent)));
                image.sort_unstable();
                self.groups.iter().position(|group| *group == image)
            };
            reordered[place.expect("the groups of a plan are closed under its renamings")] = item.clone();
        }
        reordered
    }

    /// The image of a model under the agents' part of a renaming. Worlds keep their numbers.
    pub fn rename(&self, model: &KripkeModel, renaming: &[i64]) -> KripkeModel {
        let (words, relations) = (self.rename_worlds(&model.words, renaming), self.reorder(&model.relations, renaming));
        KripkeModel { width: model.width, words, relations }
    }

    /// Whether the renamings of at least four of the agents leave a model as it is.
    pub fn has_many_twins(&self, grounder: &Grounder, model: &KripkeModel) -> Work<bool> {
        let own = contract(model, &grounder.budget)?.0;
        let is_fixed = |renaming: &[i64]| Ok(contract(&self.rename(model, renaming), &grounder.budget)?.0 == own);
        Ok(self.classes.clone().passing(grounder, is_fixed)?.0.iter().any(|class| class.len() >= 4))
    }

    /// The renaming that puts the agents of a model in order. With `is_pointed`, its first world stands out.
    pub fn order(&self, model: &KripkeModel, is_pointed: bool) -> Renaming {
        let mut colours = Vec::from_iter(self.agent_leaders.iter().map(|&leader| mix(leader, 1)));
        let mut varying = vec![0; model.width];
        for world in model.worlds() {
            varying
                .iter_mut()
                .zip(world.iter().zip(model.world(0)))
                .for_each(|(bits, (own, first))| *bits |= own ^ first);
        }
        let refine = |colours: &mut Vec<u64>| {
            let mut count = distinct(colours);
            while count < colours.len() {
                *colours = self.refined(model, is_pointed, &varying, colours);
                if std::mem::replace(&mut count, distinct(colours)) >= count {
                    break;
                }
            }
            count
        };
        let (mut count, mut renaming) = (refine(&mut colours), identity(self.names()).to_vec());
        // Twins keep the order of their names, so that a trace takes the first of them.
        let mut as_twin = vec![None; colours.len()];
        for _ in 0..colours.len() {
            let mut sorted = Vec::from_iter(colours.iter().copied().zip(0usize..));
            sorted.sort_unstable();
            let Some(tied) = sorted.chunk_by(|a, b| a.0 == b.0).find(|run| run.len() > 1) else { break };
            colours[tied[0].1] = mix(tied[0].0, 0);
            // If singling out one agent splits nothing else, the rest of them are taken to be interchangeable.
            let after = refine(&mut colours);
            let are_twins = after == count + 1;
            for (rank, &(colour, agent)) in (0..).zip(tied).filter(|_| are_twins) {
                (colours[agent], as_twin[agent]) = (mix(colours[agent], rank), Some(colour));
            }
            count = distinct(&colours);
        }
        for class in &self.classes.0 {
            let mut sorted = class.clone();
            sorted.sort_by_key(|agent| as_twin[agent.index()].unwrap_or(colours[agent.index()]));
            for (agent, name) in sorted.iter().zip(class) {
                renaming[self.cards + agent.index()] = (self.cards + name.index()) as i64;
            }
        }
        renaming.into()
    }

    /// Adds to each agent's colour what the worlds say about it. `varying` has the bits in which worlds differ.
    fn refined(&self, model: &KripkeModel, is_pointed: bool, varying: &[u64], before: &[u64]) -> Vec<u64> {
        let value = |it: &SeatedVar, world: &[u64]| {
            let code = self.layout.field(it.var).get(world) as usize;
            let names = if it.ty.is_holder() {
                before
            } else if it.ty.is_card() {
                &self.card_leaders[..]
            } else {
                &[]
            };
            names.get(code).map_or(code as u64, |&colour| colour)
        };
        let varies = |it: &SeatedVar| self.layout.field(it.var).place(varying) != 0;
        let tag = |it: &SeatedVar| it.agents.iter().fold(it.tag, |tag, agent| mix(tag, before[agent.0]));
        let mut facts = Vec::from_iter((0..model.size()).map(|world| u64::from(is_pointed && world == 0)));
        for (it, tag) in self.vars.iter().filter(|it| varies(it)).map(|it| (it, tag(it))) {
            facts.iter_mut().zip(model.worlds()).for_each(|(hash, world)| add(hash, mix(tag, value(it, world))));
        }
        let considered = Vec::from_iter(model.relations.iter().map(|relation| successors(relation, &facts)));
        let mut worlds = facts.clone();
        for ((relation, considered), members) in model.relations.iter().zip(&considered).zip(&self.groups) {
            let group = members.iter().fold(0u64, |sum, agent| sum.wrapping_add(before[agent.index()]));
            worlds
                .iter_mut()
                .zip(&relation.class)
                .for_each(|(hash, &class)| add(hash, mix(group, considered[class as usize])));
        }
        let mut after = Vec::from_iter(before.iter().map(|&colour| mix(colour, 2)));
        for (relation, members) in model.relations.iter().zip(&self.groups) {
            let (considered, mut total) = (successors(relation, &worlds), 0);
            worlds
                .iter()
                .zip(&relation.class)
                .for_each(|(&hash, &class)| add(&mut total, mix(hash, considered[class as usize])));
            members.iter().for_each(|agent| add(&mut after[agent.index()], total));
        }
        for it in self.vars.iter().filter(|it| !it.agents.is_empty() || it.ty.is_holder()) {
            let (tag, mut total) = (tag(it), 0);
            for (&hash, world) in worlds.iter().zip(model.worlds()).take(if varies(it) { usize::MAX } else { 1 }) {
                let said = mix(mix(tag, value(it, world)), if varies(it) { hash } else { 0 });
                add(&mut total, said);
                if let Some(colour) =
                    after.get_mut(self.layout.field(it.var).get(world) as usize).filter(|_| it.ty.is_holder())
                {
                    add(colour, said);
                }
            }
            it.agents.iter().for_each(|(agent, stride, _)| add(&mut after[*agent], mix(total, *stride as u64)));
        }
        after
    }
}

/// Sums do not depend on the order of their terms.
fn add(sum: &mut u64, term: u64) {
    *sum = sum.wrapping_add(term);
}

/// For each class of a relation, a hash of its successors' hashes.
fn successors(relation: &Relation, of_worlds: &[u64]) -> Vec<u64> {
    let mut sums = vec![0; relation.classes];
    match &relation.successors {
        None => relation
            .class
            .iter()
            .zip(of_worlds)
            .for_each(|(&class, &hash)| add(&mut sums[class as usize], mix(hash, 3))),
        Some(lists) => {
            for (sum, list) in sums.iter_mut().zip(lists.iter()) {
                list.iter().for_each(|&world| add(sum, mix(of_worlds[world as usize], 3)));
            }
        }
    }
    sums
}

fn distinct(colours: &[u64]) -> usize {
    let mut sorted = colours.to_vec();
    sorted.sort_unstable();
    sorted.dedup();
    sorted.len()
}
