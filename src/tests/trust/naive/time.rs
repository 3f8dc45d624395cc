//! The temporal operators, by recursion on the tree of runs.

use std::rc::Rc;

use crate::logic::term::{Env, Kind, Path, Temporal, Term, Unit};

use super::term::At;
use super::{Move, Naive, Node};

/// A run longer than this is taken to be endless, and the case is given up.
const LONGEST: usize = 40;

/// What is left of a bound.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Left {
    amount: i64,
    in_steps: bool,
    started: bool,
}

impl Left {
    pub fn turns(amount: i64) -> Left {
        Left { amount, in_steps: false, started: false }
    }

    /// `None` if the step is beyond the bound.
    pub fn after(self, step: &Move) -> Option<Left> {
        let costs = self.in_steps || step.starts_turn || step.in_turn && !self.started;
        let amount = self.amount - i64::from(costs);
        (amount >= 0).then_some(Left { amount, started: true, ..self })
    }
}

type Test<'a, 's> = &'a dyn Fn(&Rc<Node<'s>>, usize) -> bool;

impl<'s> Naive<'s> {
    pub fn left(&self, bound: &Option<(Term, Unit)>, env: &Env) -> Left {
        bound.as_ref().map_or(Left::turns(i64::MAX), |(amount, unit)| Left {
            in_steps: *unit == Unit::Steps,
            ..Left::turns(self.number(At::facts(&[]), amount, env))
        })
    }

    /// The steps that can follow a history, each with the history that it makes.
    pub fn next<'a>(&self, node: &'a Rc<Node<'s>>, world: usize) -> Vec<(&'a Move<'s>, usize)> {
        self.burn(if node.model.depth() > LONGEST { 1 << 40 } else { 1 });
        if self.gave_up() {
            return Vec::new();
        }
        self.moves(node).iter().flat_map(|step| step.after(world).map(move |next| (step, next))).collect()
    }

    pub(super) fn temporal(&self, node: &Rc<Node<'s>>, world: usize, term: &Term, env: &Env) -> bool {
        let Kind::Temporal { path, operator, hold, goal, bound } = &*term.kind else { unreachable!() };
        let met = |node: &Rc<Node<'s>>, world| self.holds(node, world, goal, env);
        let held = |node: &Rc<Node<'s>>, world| hold.as_ref().is_none_or(|hold| self.holds(node, world, hold, env));
        let left = self.left(bound, env);
        match (operator, path) {
            (Temporal::Until, _) => self.until(node, world, *path, &held, &met, left),
            (Temporal::Always, _) => {
                let dual = if *path == Path::Every { Path::Some } else { Path::Every };
                !self.until(node, world, dual, &held, &|node, world| !met(node, world), left)
            }
            (Temporal::Next, _) => match (&self.next(node, world)[..], path) {
                ([], _) => met(node, world),
                (steps, Path::Every) => steps.iter().all(|(step, next)| met(&step.to, *next)),
                (steps, Path::Some) => steps.iter().any(|(step, next)| met(&step.to, *next)),
            },
        }
    }

    pub fn until(
        &self,
        node: &Rc<Node<'s>>,
        world: usize,
        path: Path,
        hold: Test<'_, 's>,
        goal: Test<'_, 's>,
        left: Left,
    ) -> bool {
        if goal(node, world) {
            return true;
        } else if !hold(node, world) || left.amount == 0 && (left.in_steps || !self.has_turns()) {
            return false;
        }
        let steps = self.next(node, world);
        let arrives = |&(step, next): &(&Move<'s>, usize)| {
            left.after(step).is_some_and(|left| self.until(&step.to, next, path, hold, goal, left))
        };
        match path {
            Path::Some => steps.iter().any(arrives),
            Path::Every => !steps.is_empty() && steps.iter().all(arrives),
        }
    }
}
