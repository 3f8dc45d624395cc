//! Many agents' knowledge of facts, conjoined in one pass over the law.
//!
//! `M_a φ` is `∃ what a does not see: law & φ`, which is one pass for each agent. But above the first variable that a
//! does not see or that φ reads, quantifying commutes with branching. So the walk down to that variable is shared, and
//! each agent's part is worked out only on what lies below it.
//!
//! Invariant: the conjuncts are sorted by that variable, and the result is their conjunction with the law.

use std::sync::Arc;

use super::structure::{Diagrams, Scope, StructureId};
use crate::base::Work;
use crate::engine::dd::{Bdd, Edge, Level, Made, Nodes, Question};
use crate::logic::{Formula, Grounder, Group, Node};

/// For fewer than this, the operations one by one are as quick.
const FEWEST: usize = 4;

/// The group considers each of some sets possible; or, if not `sign`, fails to.
struct Conjunct {
    top: Level,
    hidden: Bdd,
    set: Bdd,
    /// Whether the set's complement must be possible as well.
    both: bool,
    sign: bool,
    /// Whether the set is the same in every structure with these facts.
    is_of_facts: bool,
}

/// The conjuncts of one formula that are fused, in order, and the others.
pub struct Fusion {
    items: Vec<Conjunct>,
    others: Vec<(Formula, bool)>,
    /// The cache of operations knows the items from the k-th on by this number plus k. The laws of one round after
    /// another share most of their nodes, and so most of the work.
    number: u32,
}

impl Diagrams {
    /// Takes out of a formula's signed conjuncts those that can be fused, and returns them conjoined with the law.
    pub fn fused(&mut self, scope: Scope, whole: Formula, conjuncts: &mut Vec<(Formula, bool)>) -> Work<Option<Bdd>> {
        let Scope { grounder, id, care } = scope;
        let structure = self.structure(id);
        let wide = *care == self.dd.yes || structure.needs_whole_law();
        if conjuncts.len() < FEWEST || !wide || self.everywhere || !structure.factors.is_empty() {
            return Ok(None);
        }
        let (facts, key) = (structure.facts, (whole, structure.observed_at));
        let fusion = match self.facts[facts].fusions.get(&key) {
            Some(known) => known.clone(),
            None => {
                let (mut items, mut others) = (Vec::new(), Vec::new());
                for &conjunct in conjuncts.iter() {
                    match self.item(scope, conjunct)? {
                        Some(item) => items.push(item),
                        None => others.push(conjunct),
                    }
                }
                let is_of_facts = items.iter().all(|item| item.is_of_facts);
                items.sort_by_key(|item| item.top);
                let fusion = Arc::new(Fusion { number: self.dd.numbers(items.len())?, items, others });
                self.facts[facts].fusions.extend(is_of_facts.then(|| (key, fusion.clone())));
                fusion
            }
        };
        if fusion.items.len() < FEWEST {
            return Ok(None);
        }
        conjuncts.clone_from(&fusion.others);
        let law = self.law(grounder, id)?;
        self.dd.run(|nodes| fusion.conjoin(nodes, law.edge, 0)).map(Some)
    }

    fn item(&mut self, scope: Scope, (formula, sign): (Formula, bool)) -> Work<Option<Conjunct>> {
        let Scope { grounder, id, .. } = scope;
        let (store, all) = (&grounder.store, self.dd.yes.clone());
        let (group, inner, both) = match *store.node(formula) {
            Node::Not(inner) => return self.item(scope, (inner, !sign)),
            Node::Knows(group, inner) => (group, inner, false),
            Node::KnowsValue(agent, values) if store.items(values).len() == 1 => {
                (Group::of(agent), store.items(values)[0], true)
            }
            _ => return Ok(None),
        };
        let Some(hidden) = self.blind_spot(grounder, id, group)?.filter(|_| store.traits(inner).boolean) else {
            return Ok(None);
        };
        let (is_of_facts, inner) = (store.traits(inner).factual, self.truth(Scope { care: &all, ..scope }, inner)?);
        let set = self.dd.not(&inner);
        Ok(Some(Conjunct {
            top: self.dd.top(&hidden).min(self.dd.top(&set)),
            hidden,
            set,
            both,
            sign: !sign,
            is_of_facts,
        }))
    }

    /// The cube of the bits that a group does not see, if it sees nothing but bits.
    fn blind_spot(&mut self, grounder: &Grounder, id: StructureId, group: Group) -> Work<Option<Bdd>> {
        let observation = self.observation(grounder, id, group)?;
        if !observation.signals.is_empty() || !observation.arrows.is_empty() {
            return Ok(None);
        }
        if observation.blind_spot.get().is_none() {
            _ = observation
                .blind_spot
                .set(self.dd.variables(self.order.initial.iter().copied().filter(|&bit| !observation.sees(bit)))?);
        }
        Ok(observation.blind_spot.get().cloned())
    }
}

impl Fusion {
    fn conjoin(&self, nodes: &mut Nodes, law: Edge, first: usize) -> Made {
        let Some(item) = self.items.get(first).filter(|_| law != Edge::FALSE) else { return Ok(law) };
        let question = Question::numbered(law, self.number + first as u32);
        if let Some(known) = nodes.recall(question) {
            return Ok(known);
        }
        nodes.step()?;
        let level = nodes.level(law);
        let result = if level < item.top {
            let (high, low) = nodes.branches(law, level);
            let (high, low) = (self.conjoin(nodes, high, first)?, self.conjoin(nodes, low, first)?);
            nodes.make(level, high, low)?
        } else {
            let (own, rest) = (item.possible(nodes, law)?, self.conjoin(nodes, law, first + 1)?);
            nodes.and(own.negated_if(!item.sign), rest)?
        };
        nodes.remember(question, result)
    }
}

impl Conjunct {
    fn possible(&self, nodes: &mut Nodes, law: Edge) -> Made {
        let one = nodes.and_exists(law, self.set.edge, self.hidden.edge)?;
        if !self.both {
            return Ok(one);
        }
        let other = nodes.and_exists(law, !self.set.edge, self.hidden.edge)?;
        nodes.and(one, other)
    }
}
