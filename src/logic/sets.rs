//! The members of sets, and the values of an action's parameters.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{
    Agent, Comparison, Env, Formula, Grounder, Kind, NONE, Range, Set, Subsets, Term, Type, Value, no_meaning,
};
use crate::base::{Span, Work, deep};

impl Grounder<'_> {
    /// The value of a term that does not depend on the world.
    pub fn value(&mut self, term: &Term, env: &mut Env) -> Work<Value> {
        if !matches!(term.ty, Type::Set(_)) {
            return self.constant(term, env).map(Value::One);
        }
        deep(|| match &*term.kind {
            Kind::Local(slot) => env.get(*slot).cloned().ok_or_else(|| no_meaning(term.span)),
            Kind::Argument(inner) | Kind::Named { body: inner, .. } => self.value(inner, env),
            Kind::If(condition, then, otherwise) => {
                let branch = if self.constant(condition, env)? != 0 { then } else { otherwise };
                self.value(branch, env)
            }
            Kind::Set(set) => {
                let mut codes = self.codes(set, env)?;
                codes.sort_unstable();
                Ok(Value::Many(codes.into()))
            }
            _ => Err(no_meaning(term.span)),
        })
    }

    /// The members of a set that does not depend on the world, in order and without repeats.
    pub fn members(&mut self, set: &Set, env: &mut Env) -> Work<Vec<Value>> {
        match set {
            Set::Subsets(subsets) => {
                self.budget.instances(subsets.count(), "members of one set")?;
                Ok(subsets.all())
            }
            _ => Ok(self.codes(set, env)?.into_iter().map(Value::One).collect()),
        }
    }

    /// The member that follows another, or the first. A range is not listed for it, since a loop asks at each round.
    pub fn member_after(&mut self, set: &Set, current: Option<Value>, env: &mut Env) -> Work<Option<Value>> {
        if let (Set::Range(_, high), Some(Value::One(current))) = (set, &current) {
            return Ok((*current < self.constant(high, env)?).then(|| Value::One(current + 1)));
        }
        let members = self.members(set, env)?;
        if members.len() > 100 {
            self.budget.clock()?;
        }
        let place = members.iter().position(|member| Some(member) == current.as_ref()).map_or(0, |at| at + 1);
        Ok(members.into_iter().nth(place))
    }

    /// The members of a set of single values that does not depend on the world, in order and without repeats.
    pub fn codes(&mut self, set: &Set, env: &mut Env) -> Work<Vec<i64>> {
        let mut codes = Vec::new();
        match set {
            Set::Fixed(all) => return Ok(all.to_vec()),
            Set::Range(low, high) => {
                let (low, high) = (self.constant(low, env)?, self.constant(high, env)?);
                self.budget.instances(if low < high { high.abs_diff(low) } else { 0 }, "members of one range")?;
                return Ok((low..=high).collect());
            }
            Set::Lookup(table, key) => {
                let code = self.constant(key, env)?;
                return Ok(looked_up(table, code, key.span)?.to_vec());
            }
            Set::Members(term) => codes.extend(self.value(term, env)?.codes()),
            Set::List(terms) => {
                for term in terms {
                    codes.extend(self.value(term, env)?.codes());
                }
            }
            Set::Union(sets) => {
                for set in sets {
                    codes.extend(deep(|| self.codes(set, env))?);
                }
            }
            Set::Subsets(subsets) => codes.extend(subsets.pools.iter().flat_map(|pool| pool.0.iter())),
        }
        if codes.len() > 1 {
            let mut seen = FxHashSet::default();
            codes.retain(|&code| seen.insert(code));
        }
        Ok(codes)
    }

    /// What may be in a set, each with the condition on the world for it.
    pub(super) fn conditional_members(&mut self, set: &Set, env: &mut Env) -> Work<Vec<(Formula, i64)>> {
        let mut members = Vec::new();
        match set {
            Set::List(terms) if terms.iter().all(|term| !matches!(term.ty, Type::Set(_))) => {
                for term in terms {
                    members.extend(self.cases(term, env)?);
                }
            }
            Set::Lookup(table, key) => {
                for (when, code) in self.cases(key, env)? {
                    members.extend(looked_up(table, code, key.span)?.iter().map(|&member| (when, member)));
                }
            }
            Set::Union(sets) => {
                for set in sets {
                    members.extend(deep(|| self.conditional_members(set, env))?);
                }
            }
            _ => members.extend(self.codes(set, env)?.into_iter().map(|code| (Formula::TRUE, code))),
        }
        Ok(members)
    }

    /// The formula for `member in set`.
    pub(super) fn membership(&mut self, member: &Term, set: &Set, env: &mut Env) -> Work<Formula> {
        if let Set::Subsets(subsets) = set {
            let value = self.value(member, env)?;
            return Ok(self.store.truth(subsets.contains(value.codes())));
        }
        let member = self.formula(member, env)?;
        if let Set::Range(low, high) = set {
            let (low, high) = (self.formula(low, env)?, self.formula(high, env)?);
            let ends = [(low, member), (member, high)].map(|(a, b)| self.store.compare(Comparison::AtMost, a, b));
            return Ok(self.store.and(ends));
        }
        let mut ways = Vec::new();
        if let Set::List(terms) = set
            && terms.iter().all(|term| term.ty == Type::Int)
        {
            for term in terms {
                let number = self.formula(term, env)?;
                ways.push(self.store.equal(member, number));
            }
            return Ok(self.store.or(ways));
        }
        for (when, code) in self.conditional_members(set, env)? {
            let code = self.store.constant(code);
            let same = self.store.equal(member, code);
            ways.push(self.store.and([when, same]));
        }
        Ok(self.store.or(ways))
    }

    /// The agents in a set that does not depend on the world. `nobody` is skipped, and another holder is an error.
    pub fn agents(&mut self, set: &Set, span: Span, env: &mut Env) -> Work<Vec<Agent>> {
        let codes = self.codes(set, env)?;
        codes.into_iter().filter(|&code| code != NONE).map(|code| self.as_agent(code, span)).collect()
    }

    /// The agents in a set, each with the condition for it. Other holders and `nobody` see nothing.
    pub fn audience(&mut self, set: &Set, env: &mut Env) -> Work<Vec<(Formula, Agent)>> {
        let members = self.conditional_members(set, env)?.into_iter();
        let agents = members.filter(|(_, code)| (0..self.system.agents as i64).contains(code));
        Ok(agents.map(|(when, code)| (when, Agent(code as u32))).collect())
    }
}

fn looked_up(table: &[Arc<[i64]>], code: i64, span: Span) -> Work<&[i64]> {
    if code == NONE { Ok(&[]) } else { table.get(code as usize).map(|set| &set[..]).ok_or_else(|| no_meaning(span)) }
}

impl Value {
    /// The members of a set, or the one value by itself.
    pub fn codes(&self) -> &[i64] {
        match self {
            Value::One(code) => std::slice::from_ref(code),
            Value::Many(codes) => codes,
            Value::Open(_) => &[],
        }
    }

    /// This card, or set of cards, under other names.
    pub fn renamed(&self, renaming: &[i64]) -> Value {
        match self {
            Value::One(NONE) | Value::Open(_) => self.clone(),
            Value::One(code) => Value::One(renaming[*code as usize]),
            Value::Many(codes) => {
                let mut codes: Vec<i64> = codes.iter().map(|&code| renaming[code as usize]).collect();
                codes.sort_unstable();
                Value::Many(codes.into())
            }
        }
    }
}

impl Subsets {
    /// How many there are, or `u64::MAX` if that is more.
    pub fn count(&self) -> u64 {
        let ways = |(pool, least, most): &(Arc<[i64]>, usize, usize)| {
            let choose =
                |k: usize| (0..k.min(pool.len() - k)).fold(1.0, |c, i| c * (pool.len() - i) as f64 / (i + 1) as f64);
            (*least..=pool.len().min(*most)).map(choose).sum::<f64>()
        };
        self.pools.iter().map(ways).product::<f64>().round() as u64
    }

    /// Every set of the collection, each sorted.
    pub fn all(&self) -> Vec<Value> {
        let mut sets = vec![Vec::new()];
        for (pool, least, most) in &self.pools {
            let mut parts = Vec::new();
            for size in *least..=pool.len().min(*most) {
                combinations(pool, size, &mut Vec::new(), &mut parts);
            }
            sets = sets.iter().flat_map(|set| parts.iter().map(move |part| [&set[..], part].concat())).collect();
        }
        sets.iter_mut().for_each(|set| set.sort_unstable());
        sets.into_iter().map(|set| Value::Many(set.into())).collect()
    }

    /// Whether a set is one of the collection.
    pub fn contains(&self, set: &[i64]) -> bool {
        let mut total = 0;
        let fits = self.pools.iter().all(|(pool, least, most)| {
            let taken = set.iter().filter(|code| pool.contains(code)).count();
            total += taken;
            (*least..=*most).contains(&taken)
        });
        fits && total == set.len()
    }
}

fn combinations(pool: &[i64], size: usize, chosen: &mut Vec<i64>, out: &mut Vec<Vec<i64>>) {
    if size == 0 {
        return out.push(chosen.clone());
    }
    for at in 0..=pool.len() - size {
        chosen.push(pool[at]);
        deep(|| combinations(&pool[at + 1..], size - 1, chosen, out));
        chosen.pop();
    }
}

impl Range {
    /// How many values a parameter can take.
    pub fn count(&self) -> u64 {
        match self {
            Range::Values(domain) => domain.size(),
            Range::Sets(subsets) => subsets.count(),
        }
    }

    /// Every value that a parameter can take.
    pub fn all(&self) -> Vec<Value> {
        match self {
            Range::Values(domain) => domain.values().map(Value::One).collect(),
            Range::Sets(subsets) => subsets.all(),
        }
    }

    /// Whether a parameter can take a value.
    pub fn contains(&self, value: &Value) -> bool {
        match (self, value) {
            (Range::Values(domain), Value::One(code)) => domain.place(*code).is_some(),
            (Range::Sets(subsets), Value::Many(codes)) => subsets.contains(codes),
            _ => false,
        }
    }
}
