//! `can force`, by trying every choice at every set of histories that the agent cannot tell apart.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::logic::event::{Label, Pattern};
use crate::logic::system::{Actor, Rule};
use crate::logic::term::{Env, Kind, Term, Value};

use super::term::At;
use super::{Left, Move, Naive, Node};

pub struct Game<'a, 's> {
    pub naive: &'a Naive<'s>,
    pub agent: usize,
    goal: &'a Term,
    env: &'a Env,
}

/// One of the agent's own steps, and whether it starts a turn; or `None`, to wait.
pub type Choice = Option<(Pattern, bool)>;

impl<'a, 's> Game<'a, 's> {
    pub fn of(naive: &'a Naive<'s>, term: &'a Term, env: &'a Env) -> (Game<'a, 's>, Left) {
        let Kind::Force { agent, goal, bound } = &*term.kind else { panic!("not `can force`: {term:?}") };
        (Game { naive, agent: naive.number(At::facts(&[]), agent, env) as usize, goal, env }, naive.left(bound, env))
    }

    pub fn is_met(&self, node: &Rc<Node<'s>>, world: usize) -> bool {
        self.naive.holds(node, world, self.goal, self.env)
    }

    pub fn wins(&self, node: &Rc<Node<'s>>, worlds: &[usize], left: Left) -> bool {
        let live: Vec<_> = worlds.iter().copied().filter(|&world| !self.is_met(node, world)).collect();
        live.is_empty()
            || self.choices(node, &live).iter().any(|choice| {
                let outcomes = self.outcomes(node, &live, choice);
                outcomes.iter().all(|(step, worlds)| left.after(step).is_some_and(|it| self.wins(&step.to, worlds, it)))
            })
    }

    /// The choice that an event belongs to: its arguments that the agent sees and that are not left to chance.
    fn owner(&self, step: &Move, world: usize) -> Choice {
        let Label::Action(instance) = &step.to.model.worlds[world].event else { return None };
        let (system, mut pattern) = (&self.naive.spec.system, self.naive.family(instance));
        let (action, env) = (system.action(instance.action), Env::of(instance.arguments.iter().cloned()));
        let unknown = vec![None; system.variables()];
        self.naive.settled_rules(&action.rules, &env, &unknown, true, &mut |rule, env, sure| {
            if let (Rule::SeenBy(parameter, agents), true) = (rule, sure)
                && self.naive.agents(At::facts(&[]), agents, env).contains(&self.agent)
            {
                pattern.arguments[*parameter] = Some(instance.arguments[*parameter].clone());
            }
        });
        for (argument, parameter) in pattern.arguments.iter_mut().zip(&action.parameters) {
            argument.take_if(|_| parameter.chance);
        }
        let own = match action.actor? {
            Actor::FirstArgument => pattern.arguments[0] == Some(Value::One(self.agent as i64)),
            Actor::Always(actor) => actor.index() == self.agent,
        };
        own.then_some((pattern, step.starts_turn))
    }

    /// There are none if some history has no step left.
    pub fn choices(&self, node: &Rc<Node<'s>>, live: &[usize]) -> Vec<Choice> {
        let steps: Vec<_> = live.iter().map(|&world| self.naive.next(node, world)).collect();
        if steps.iter().any(Vec::is_empty) {
            return Vec::new();
        }
        let own: BTreeSet<_> = steps.iter().flatten().filter_map(|&(step, next)| self.owner(step, next)).collect();
        let turn_may_end = steps.iter().flatten().any(|(step, _)| step.starts_turn);
        let may_wait = own.is_empty() || turn_may_end && own.iter().all(|(_, starts_turn)| !starts_turn);
        own.into_iter().map(Some).chain(may_wait.then_some(None)).collect()
    }

    /// The steps that may follow one history when the agent has made this choice.
    pub fn plays<'n>(&self, node: &'n Rc<Node<'s>>, world: usize, choice: &Choice) -> Vec<(&'n Move<'s>, usize)> {
        let mut steps = self.naive.next(node, world);
        let possible = choice.is_some() && steps.iter().any(|&(step, next)| self.owner(step, next) == *choice);
        let pre_empts = possible && matches!(choice, Some((_, false)));
        let turn_may_end = steps.iter().any(|(step, _)| step.starts_turn);
        steps.retain(|&(step, next)| match self.owner(step, next) {
            None => !(pre_empts && step.starts_turn),
            own if possible => own == *choice,
            _ => step.starts_turn || !turn_may_end,
        });
        steps
    }

    /// What may follow a choice, in sets of histories that the agent cannot tell apart.
    pub fn outcomes<'n>(
        &self,
        node: &'n Rc<Node<'s>>,
        live: &[usize],
        choice: &Choice,
    ) -> Vec<(&'n Move<'s>, Vec<usize>)> {
        let mut sets = BTreeMap::new();
        for (step, next) in live.iter().flat_map(|&world| self.plays(node, world, choice)) {
            let number = self.naive.moves(node).iter().position(|other| std::ptr::eq(other, step));
            let key = (number, step.to.model.possible(self.agent, next)[0]);
            sets.entry(key).or_insert((step, Vec::new())).1.push(next);
        }
        sets.into_values().collect()
    }
}
