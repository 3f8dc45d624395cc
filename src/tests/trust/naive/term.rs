//! The value of a term at one world.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use crate::logic::term::{
    Amount, Arithmetic, Binder, Comparison, Env, Kind, Modality, Observable, Quantifier, Set, Step, Subsets, Term,
    Value,
};

use super::{Game, Naive, Node};

/// Where a term is read: a valuation, and for terms that look beyond the facts, the world that has it.
#[derive(Clone, Copy)]
pub struct At<'a, 's> {
    pub facts: &'a [i64],
    world: Option<(&'a Rc<Node<'s>>, usize)>,
}

impl<'a, 's> At<'a, 's> {
    pub fn facts(facts: &'a [i64]) -> Self {
        At { facts, world: None }
    }

    pub fn world(node: &'a Rc<Node<'s>>, world: usize) -> Self {
        At { facts: &node.model.worlds[world].facts, world: Some((node, world)) }
    }
}

pub fn subsets(subsets: &Subsets) -> Vec<Value> {
    let mut sets = vec![Vec::new()];
    for (pool, least, most) in &subsets.pools {
        let masks = (0u32..1 << pool.len()).filter(|mask| (*least..=*most).contains(&(mask.count_ones() as usize)));
        let pick = |mask: u32| (0..pool.len()).filter(|at| mask >> at & 1 == 1).map(|at| pool[at]).collect();
        let picks: Vec<Vec<i64>> = masks.map(pick).collect();
        sets = sets.iter().flat_map(|set| picks.iter().map(move |pick| [&set[..], pick].concat())).collect();
    }
    sets.into_iter().map(sorted).collect()
}

fn sorted(codes: Vec<i64>) -> Value {
    Value::Many(BTreeSet::from_iter(codes).into_iter().collect())
}

pub fn codes(value: &Value) -> Vec<i64> {
    match value {
        Value::One(code) => vec![*code],
        Value::Many(codes) => codes.to_vec(),
    }
}

impl<'s> Naive<'s> {
    pub fn holds(&self, node: &Rc<Node<'s>>, world: usize, term: &Term, env: &Env) -> bool {
        self.number(At::world(node, world), term, env) != 0
    }

    pub fn holds_of(&self, facts: &[i64], term: &Term) -> bool {
        self.number(At::facts(facts), term, &Env::default()) != 0
    }

    /// The value of a term that may be a set.
    pub(super) fn value(&self, at: At<'_, 's>, term: &Term, env: &Env) -> Value {
        match &*term.kind {
            Kind::Local(slot) => env.get(*slot).expect("a bound name").clone(),
            Kind::Set(set) => sorted(self.codes(at, set, env)),
            Kind::Named { body, .. } | Kind::Argument(body) => self.value(at, body, env),
            _ => Value::One(self.number(at, term, env)),
        }
    }

    pub(super) fn number(&self, at: At<'_, 's>, term: &Term, env: &Env) -> i64 {
        let number = |term: &Term| self.number(at, term, env);
        let truth = |term: &Term| number(term) != 0;
        match &*term.kind {
            Kind::Const(value) => *value,
            Kind::Local(_) => codes(&self.value(at, term, env))[0],
            Kind::Var(array, indices) => {
                let indices: Vec<_> = indices.iter().map(number).collect();
                at.facts[self.spec.system.array(*array).element(&indices).expect("an index in range").index()]
            }
            Kind::Lookup(table, code) => table[number(code) as usize].expect("an entry"),
            Kind::Not(inner) => (!truth(inner)).into(),
            Kind::And(terms) => terms.iter().all(truth).into(),
            Kind::Or(terms) => terms.iter().any(truth).into(),
            Kind::Xor(terms) => terms.iter().map(number).sum::<i64>() % 2,
            Kind::Implies(a, b) => (!truth(a) || truth(b)).into(),
            Kind::Iff(a, b) => (truth(a) == truth(b)).into(),
            Kind::Sum(terms) => terms.iter().map(number).sum(),
            Kind::Arithmetic(operator, a, b) => {
                let (a, b) = (number(a), number(b));
                let quotient = || (a as f64 / b as f64).floor() as i64;
                match operator {
                    Arithmetic::Subtract => a - b,
                    Arithmetic::Multiply => a * b,
                    Arithmetic::Divide => quotient(),
                    Arithmetic::Remainder => a - b * quotient(),
                    Arithmetic::Min => a.min(b),
                    Arithmetic::Max => a.max(b),
                }
            }
            Kind::Compare(comparison, a, b) => {
                let (a, b) = (self.value(at, a, env), self.value(at, b, env));
                i64::from(match comparison {
                    Comparison::Equal => a == b,
                    Comparison::Unequal => a != b,
                    Comparison::Less => a < b,
                    Comparison::AtMost => a <= b,
                    Comparison::Greater => a > b,
                    Comparison::AtLeast => a >= b,
                })
            }
            Kind::If(condition, then, otherwise) => number(if truth(condition) { then } else { otherwise }),
            Kind::In(member, set) => self.members(at, set, env).contains(&self.value(at, member, env)).into(),
            Kind::Holds { array, value, indices, amount } => {
                let (array, holder) = (self.spec.system.array(*array), number(value));
                let held = |index| array.element(&[index]).is_some_and(|var| at.facts[var.index()] == holder);
                let mut indices = self.codes(at, indices, env).into_iter();
                i64::from(match amount {
                    Amount::All => indices.all(held),
                    Amount::Any => indices.any(held),
                    Amount::None => !indices.any(held),
                })
            }
            Kind::Quantified(quantifier, binder, body) => {
                let mut values = self.bindings(at, binder, env).into_iter().map(|env| self.number(at, body, &env));
                match quantifier {
                    Quantifier::ForAll => values.all(|value| value != 0).into(),
                    Quantifier::Exists => values.any(|value| value != 0).into(),
                    Quantifier::Sum => values.sum(),
                }
            }
            Kind::Named { body, .. } | Kind::Argument(body) | Kind::Initially(body) => number(body),
            Kind::Count(values) => {
                let read = |facts: &Vec<i64>| self.observe(At::facts(facts), values, env);
                self.actual.borrow().iter().map(read).collect::<BTreeSet<_>>().len() as i64
            }
            Kind::Big(_) | Kind::Set(_) | Kind::ForAllValues(..) => unreachable!("no generator writes {term:?}"),
            _ => {
                let (node, world) = at.world.expect("only facts can be read here");
                let key = ((Arc::as_ptr(&term.kind).addr(), env.clone()), world);
                if let Some(&value) = node.values.borrow().get(&key) {
                    return value;
                }
                self.burn(1);
                if self.gave_up() {
                    return 0;
                }
                let value = self.beyond_facts(node, world, term, env);
                node.values.borrow_mut().insert(key, value);
                value
            }
        }
    }

    fn beyond_facts(&self, node: &Rc<Node<'s>>, world: usize, term: &Term, env: &Env) -> i64 {
        let at = At::world(node, world);
        let options = |agent: &Term, values: &[Observable]| {
            let possible = node.model.possible(self.number(at, agent, env) as usize, world).iter();
            possible.map(|&other| self.observe(At::world(node, other), values, env)).collect::<BTreeSet<_>>().len()
        };
        match &*term.kind {
            Kind::Modal(modality, group, body) => {
                let group = self.group(node, world, group, env);
                let worlds = match modality {
                    Modality::Common => node.model.closure(&group, world).concat(),
                    Modality::Distributed => node.model.intersection(&group, world),
                    _ => node.model.union(&group, world),
                };
                let truths: Vec<_> = worlds.into_iter().map(|other| self.holds(node, other, body, env)).collect();
                i64::from(match modality {
                    Modality::Possible => truths.contains(&true),
                    Modality::Whether => !(truths.contains(&true) && truths.contains(&false)),
                    _ => !truths.contains(&false),
                })
            }
            Kind::KnowsValue(agent, values) => (options(agent, values) <= 1).into(),
            Kind::Options(agent, values) => options(agent, values) as i64,
            Kind::After { diamond, steps, body } => {
                let ends = self.after_steps(node, world, steps, env);
                let mut truths = ends.iter().map(|(node, world)| self.holds(node, *world, body, env));
                if *diamond { truths.any(|it| it) } else { truths.all(|it| it) }.into()
            }
            Kind::Legal(call) => self.is_legal(node, world, &self.pattern(at, call, env), 0).into(),
            Kind::Temporal { .. } => self.temporal(node, world, term, env).into(),
            Kind::Force { .. } => {
                let (game, left) = Game::of(self, term, env);
                game.wins(node, node.model.possible(game.agent, world), left).into()
            }
            _ => unreachable!(),
        }
    }

    /// Every history that the steps of a box can make of this one.
    pub fn after_steps(
        &self,
        node: &Rc<Node<'s>>,
        world: usize,
        steps: &[Step],
        env: &Env,
    ) -> Vec<(Rc<Node<'s>>, usize)> {
        let Some((step, rest)) = steps.split_first() else { return vec![(node.clone(), world)] };
        let mut ends = Vec::new();
        for update in self.updates(node, step, env).iter() {
            update.after(world).for_each(|next| ends.extend(self.after_steps(&update.to, next, rest, env)));
        }
        ends
    }

    pub fn group(&self, node: &Rc<Node<'s>>, world: usize, group: &Set, env: &Env) -> Vec<usize> {
        self.agents(At::world(node, world), group, env)
    }

    pub(super) fn agents(&self, at: At<'_, 's>, set: &Set, env: &Env) -> Vec<usize> {
        let holders = self.codes(at, set, env).into_iter().filter_map(|code| usize::try_from(code).ok());
        holders.filter(|&holder| holder < self.spec.system.agents).collect()
    }

    fn codes(&self, at: At<'_, 's>, set: &Set, env: &Env) -> Vec<i64> {
        self.members(at, set, env).iter().flat_map(codes).collect()
    }

    pub(super) fn members(&self, at: At<'_, 's>, set: &Set, env: &Env) -> Vec<Value> {
        let each = |codes: &[i64]| codes.iter().map(|&code| Value::One(code)).collect();
        let listed: Vec<Value> = match set {
            Set::Fixed(codes) => each(codes),
            Set::Range(low, high) => (self.number(at, low, env)..=self.number(at, high, env)).map(Value::One).collect(),
            Set::List(terms) => terms.iter().map(|term| self.value(at, term, env)).collect(),
            Set::Members(term) => each(&codes(&self.value(at, term, env))),
            Set::Lookup(table, code) => each(&table[self.number(at, code, env) as usize]),
            Set::Union(sets) => sets.iter().flat_map(|set| self.members(at, set, env)).collect(),
            Set::Subsets(all) => subsets(all),
        };
        (0..listed.len()).filter(|&at| !listed[..at].contains(&listed[at])).map(|at| listed[at].clone()).collect()
    }

    pub(super) fn bindings(&self, at: At<'_, 's>, binder: &Binder, env: &Env) -> Vec<Env> {
        let all = self.members(at, &binder.domain, env).into_iter().map(|value| env.with(binder.slot, value));
        all.filter(|env| binder.filter.as_ref().is_none_or(|filter| self.number(at, filter, env) != 0)).collect()
    }

    pub(super) fn observe(&self, at: At<'_, 's>, values: &[Observable], env: &Env) -> Vec<i64> {
        let elements = |array| self.spec.system.array(array).vars().map(|var| at.facts[var.index()]);
        let mut seen = Vec::new();
        for value in values {
            match value {
                Observable::Term(term) => seen.extend(codes(&self.value(at, term, env))),
                Observable::Hand(array, holder) => {
                    let holder = self.number(at, holder, env);
                    seen.extend(elements(*array).map(|value| i64::from(value == holder)));
                }
                Observable::Array(array) => seen.extend(elements(*array)),
            }
        }
        seen
    }

    pub fn observe_at(&self, node: &Rc<Node<'s>>, world: usize, values: &[Observable], env: &Env) -> Vec<i64> {
        self.observe(At::world(node, world), values, env)
    }
}
