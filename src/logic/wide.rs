//! Grounding without listing a wide number: an argument of a step in a box, or the name that a quantifier binds.
//!
//! Its *stand-in* is a further variable, which is free at the start and never changes. One event reads it in place of
//! an event for each value:
//!
//! ```text
//! [act ?] φ            for all values of x: [act x] φ
//! [act 7] φ, hidden    for all values of x: x == 7 -> [act x] φ
//! forall g in S: φ     for all values of x: x in S -> φ with x for g
//! ```
//!
//! The event can happen only where x is of the parameter's sort. Everybody sees x from the start, unless it is a hidden
//! argument, which the event shows to those who see that. So the pair of a world with x = v and that event is the pair
//! of the world and the event for v.
//!
//! Invariant: nothing outside a stand-in's own quantifier reads it, and all its bit patterns are values. So a world
//! with another value for it is a world too. Where a constant is needed a stand-in is an error, and the caller lists
//! instead.

use super::{
    Argument, Binder, Call, Domain, Env, Formula, Grounder, Instance, Kind, Node, Pattern, Quantifier, Range, Reads,
    Rule, Set, Step, Term, Type, Update, Value, Var, no_meaning,
};
use crate::base::Work;

/// The place of a number in a term, by address. No place lies inside itself, so one variable serves each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Site {
    Argument { call: usize, parameter: usize, is_hidden: bool },
    Binder(usize),
}

impl Site {
    pub fn is_hidden(self) -> bool {
        matches!(self, Site::Argument { is_hidden: true, .. })
    }

    fn of_argument(call: &Call, parameter: usize, is_hidden: bool) -> Site {
        Site::Argument { call: std::ptr::from_ref(call).addr(), parameter, is_hidden }
    }

    fn of_binder(binder: &Binder) -> Site {
        Site::Binder(std::ptr::from_ref(binder).addr())
    }
}

/// A variable for the number at a site.
#[derive(Clone)]
pub struct StandIn {
    pub site: Site,
    pub var: Var,
    /// The values that would be listed.
    pub values: Domain,
}

impl StandIn {
    /// The variable's domain, which fills its bits.
    pub fn domain(&self) -> Option<Domain> {
        let low = self.values.value(0);
        Some(Domain::Range(low, low.checked_add(1i64.checked_shl(self.values.bits()).filter(|&it| it > 0)? - 1)?))
    }
}

/// What a step in a box may be, for the values of some stand-ins at which `fits` holds.
pub struct OpenStep {
    pub updates: Vec<Update>,
    pub stand_ins: Vec<Var>,
    pub fits: Formula,
}

impl Grounder<'_> {
    /// A stand-in for each range of at least `least` numbers that grounding a term would list for its boxes. Their
    /// variables come after the system's.
    pub fn wide_numbers(&mut self, term: &Term, env: &Env, least: u64) -> Vec<StandIn> {
        let mut found = Vec::<StandIn>::new();
        term.walk(&mut |part| {
            for (site, values) in self.listed_numbers(part, env) {
                let own = StandIn { site, var: Var::new(self.system.variables() + found.len()), values };
                if own.values.size() >= least && own.domain().is_some() && found.iter().all(|it| it.site != site) {
                    found.push(own);
                }
            }
        });
        found
    }

    fn listed_numbers(&mut self, term: &Term, env: &Env) -> Vec<(Site, Domain)> {
        let mut listed = Vec::new();
        match &*term.kind {
            Kind::After { steps, .. } => {
                for step in steps {
                    let Step::Call(call) = step else { continue };
                    for (at, parameter) in self.system.action(call.action).parameters.iter().enumerate() {
                        if let (Type::Int, Range::Values(values @ Domain::Range(..))) = (parameter.ty, &parameter.range)
                            && (parameter.hidden || !matches!(call.arguments[at], Argument::Given(_)))
                            && self.may_be_open(call)
                        {
                            listed.push((Site::of_argument(call, at, parameter.hidden), values.clone()));
                        }
                    }
                }
            }
            Kind::Quantified(Quantifier::ForAll | Quantifier::Exists, binder, body)
                if body.has(|kind| matches!(kind, Kind::After { .. })) =>
            {
                let mut is_number = true;
                term.children(&mut |child| {
                    child.free_names(&mut |slot, ty| is_number &= slot != binder.slot || ty == Type::Int)
                });
                let values = self.interval(&binder.domain, env).filter(|_| is_number);
                listed.extend(values.map(|values| (Site::of_binder(binder), values)));
            }
            _ => {}
        }
        listed
    }

    /// A set's members, if they are a range that the names bound so far settle.
    fn interval(&mut self, set: &Set, env: &Env) -> Option<Domain> {
        let (low, high) = match set {
            Set::Range(low, high) => {
                (self.constant(low, &mut env.clone()).ok()?, self.constant(high, &mut env.clone()).ok()?)
            }
            Set::Fixed(all) if all.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1])) => {
                (*all.first()?, *all.last()?)
            }
            _ => return None,
        };
        (low <= high).then_some(Domain::Range(low, high))
    }

    /// What a step is mistaken for has arguments of its own, which one event cannot stand for.
    fn may_be_open(&self, call: &Call) -> bool {
        let action = self.system.action(call.action);
        action.drawn.is_none() && !action.rules.iter().any(|rule| rule.has(|it| matches!(it, Rule::MistakenBy(..))))
    }

    fn stand_in(&self, site: Site) -> Option<&StandIn> {
        self.stand_ins.iter().find(|stand_in| stand_in.site == site)
    }

    /// As [`Grounder::updates`], with stand-ins for the arguments that have them.
    pub fn open_step(&mut self, step: &Step, env: &mut Env) -> Work<OpenStep> {
        let (Step::Call(call), false) = (step, self.stand_ins.is_empty()) else {
            return Ok(OpenStep { updates: self.updates(step, env)?, stand_ins: Vec::new(), fits: Formula::TRUE });
        };
        let (mut arguments, mut stand_ins, mut fits) = (Vec::new(), Vec::new(), Vec::new());
        for (at, parameter) in self.system.action(call.action).parameters.iter().enumerate() {
            let own = self.stand_in(Site::of_argument(call, at, parameter.hidden)).map(|stand_in| stand_in.var);
            stand_ins.extend(own);
            arguments.push(match (&call.arguments[at], own) {
                (Argument::Given(term), Some(var)) => {
                    let (given, value) = (self.open_number(term, env)?, self.variable(var));
                    fits.push(self.store.equal(value, given));
                    Some(Value::Open(var))
                }
                (Argument::Given(term), None)
                    if parameter.ty == Type::Int && !parameter.hidden && self.may_be_open(call) =>
                {
                    Some(self.passed_on(term, env)?)
                }
                (Argument::Given(term), None) => Some(self.value(term, env)?),
                (Argument::Any | Argument::Omitted, own) => own.map(Value::Open),
            });
        }
        let updates = self.updates_fitting(&Pattern { action: call.action, arguments })?;
        if updates.iter().any(|update| self.is_unsure_of_argument(update)) {
            return Err(no_meaning(call.span));
        }
        Ok(OpenStep { updates, stand_ins, fits: self.store.and(fits) })
    }

    /// Whether an update's rules have a hidden stand-in under an operator of knowledge or a box. There an argument has
    /// one value at all the worlds in view, but the stand-in has every value.
    fn is_unsure_of_argument(&self, update: &Update) -> bool {
        let (store, mut modal) = (&self.store, Vec::new());
        store.walk(store.event_model(update.model).formulas(store), |part, node| {
            let is_local = matches!(node.reads(), Reads::Operands | Reads::Variable(_));
            modal.extend((!is_local || matches!(node, Node::After(..))).then_some(part));
        });
        store.variables(modal).iter().any(|&var| self.stand_ins.iter().any(|it| it.var == var && it.site.is_hidden()))
    }

    /// That each open argument of an instance is of its parameter's sort.
    pub(super) fn within_sorts(&mut self, instance: &Instance) -> Vec<Formula> {
        let mut conditions = Vec::new();
        for (parameter, argument) in self.system.action(instance.action).parameters.iter().zip(&*instance.arguments) {
            if let (&Value::Open(var), Range::Values(domain)) = (argument, &parameter.range) {
                let value = self.variable(var);
                conditions.push(self.inside(value, domain));
            }
        }
        conditions
    }

    /// A number that would be a constant if the stand-ins were listed.
    fn open_number(&mut self, term: &Term, env: &mut Env) -> Work<Formula> {
        let number = self.formula(term, env)?;
        let is_stand_in = |var: &Var| self.stand_ins.iter().any(|stand_in| stand_in.var == *var);
        let traits = self.store.traits(number);
        let fits = traits.factual && !traits.huge && self.store.variables([number]).iter().all(is_stand_in);
        if fits { Ok(number) } else { Err(no_meaning(term.span)) }
    }

    /// An argument that is a constant, or just a stand-in.
    fn passed_on(&mut self, term: &Term, env: &mut Env) -> Work<Value> {
        let number = self.open_number(term, env)?;
        match self.store.variables([number])[..] {
            [var] if self.variable(var) == number => Ok(Value::Open(var)),
            _ => self.value(term, env),
        }
    }

    /// If a binder has a stand-in: that, and the condition that it is a member at which the body has a truth value.
    pub fn open_instance(
        &mut self,
        binder: &Binder,
        body: &Term,
        holds: bool,
        env: &Env,
    ) -> Work<Option<(Var, Formula)>> {
        let Some(StandIn { var, values, .. }) = self.stand_in(Site::of_binder(binder)).cloned() else {
            return Ok(None);
        };
        let (env, value) = (&mut env.with(binder.slot, Value::Open(var)), self.variable(var));
        let filter = binder.filter.as_ref().map_or(Ok(Formula::TRUE), |filter| self.formula(filter, env))?;
        let body = self.formula(body, env)?;
        let parts = [self.inside(value, &values), filter, if holds { body } else { self.store.not(body) }];
        Ok(Some((var, self.store.and(parts))))
    }

    /// `exists`, or else `forall`, if its binder has a stand-in.
    pub(super) fn quantified_openly(
        &mut self,
        exists: bool,
        binder: &Binder,
        body: &Term,
        env: &Env,
    ) -> Work<Option<Formula>> {
        Ok(self.open_instance(binder, body, exists, env)?.map(|(var, decides)| {
            let spares = self.store.not(decides);
            let none = self.store.for_all(vec![var], spares);
            if exists { self.store.not(none) } else { none }
        }))
    }
}
