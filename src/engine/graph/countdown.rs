//! How a run uses up the bound of a temporal operator, as in `within 3 turns`.
//!
//! Against a bound in steps, every step costs 1. Against one in turns, a step costs 1 if it starts a turn, or if it is
//! the run's first and lies inside a turn that is already under way.

use crate::logic::{Bound, Move, Unit};

/// What is left of an operator's bound, part of the way along a run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Countdown {
    pub left: Bound,
    /// Whether no step has been taken, so that the turn under way has yet to be counted.
    pub first: bool,
}

impl Countdown {
    /// At the start of a run.
    pub fn new(bound: Bound) -> Countdown {
        Countdown { left: bound, first: bound.is_some() }
    }

    /// With nothing left, for asking only what a step costs.
    pub fn of(unit: Unit, first: bool) -> Countdown {
        Countdown { left: Some((0, unit)), first }
    }

    /// How many units are left, or 0 if there is no bound.
    pub fn amount(self) -> u32 {
        self.left.map_or(0, |left| left.0)
    }

    /// Whether a step uses up a unit.
    pub fn costs(self, step: &Move) -> bool {
        self.counts(step.starts_turn, step.in_turn)
    }

    /// The same, for a step of which only its place in a turn is known.
    pub fn counts(self, starts_turn: bool, in_turn: bool) -> bool {
        self.left.is_some_and(|(_, unit)| unit == Unit::Steps || starts_turn || self.first && in_turn)
    }

    /// `None` if the bound does not allow the step.
    pub fn after(self, step: &Move) -> Option<Countdown> {
        let amount = self.amount().checked_sub(self.costs(step).into())?;
        Some(Countdown { left: self.left.map(|(_, unit)| (amount, unit)), first: false })
    }
}

/// How many turns a run takes.
pub fn turns<'a>(steps: impl Iterator<Item = &'a Move>) -> usize {
    steps.enumerate().filter(|(at, step)| Countdown::of(Unit::Turns, *at == 0).costs(step)).count()
}
