//! What a story asks of an engine: a model with actual worlds, which can be updated and questioned.

use num_bigint::{BigInt, BigUint};

use super::{EventId, Formula, Grounder, Group, Update};
use crate::base::Work;

/// A history: an initial world, and the event that happened in each update.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct History {
    pub initial: Vec<i64>,
    pub events: Vec<EventId>,
}

impl History {
    /// The history as far as this many steps.
    pub fn prefix(&self, steps: usize) -> History {
        History { initial: self.initial.clone(), events: self.events[..steps].to_vec() }
    }

    /// How unlike two histories are. Another event counts for less than two changed variables, such as exchanged cards.
    pub fn distance(&self, other: &History) -> usize {
        let variables = self.initial.iter().zip(&other.initial).filter(|(a, b)| a != b).count();
        2 * variables + 3 * self.events.iter().zip(&other.events).filter(|(a, b)| a != b).count()
    }
}

/// One change to a story's model or its actual worlds, kept so that the story can be told again.
#[derive(Clone)]
pub enum Change {
    /// Keeps as actual only the worlds where the formula holds.
    Given(Formula),
    /// Makes this history the only actual one.
    Focus(History),
    /// Product update. The actual worlds become those in which one of the update's events happened.
    Update(Update),
}

/// Worlds are counted as histories, so that counts do not depend on how an engine stores them.
///
/// A method that meets a limit leaves the worlds as they were, since later checks go on with them and may call it
/// again.
pub trait Engine {
    /// Changes the model or its actual worlds.
    fn change(&mut self, grounder: &mut Grounder, change: Change) -> Work<()>;

    /// The steps of work that a change takes after this many others, besides those that the engine counts by itself.
    /// Without them, one that counts few for a small model would seem quick at a long story, and take it over.
    fn upkeep(&self, told: usize) -> u64 {
        told.min(1 << 13) as u64 / 4
    }

    /// An actual world where the formula holds.
    fn find(&mut self, grounder: &mut Grounder, formula: Formula) -> Work<Option<History>>;

    fn holds_somewhere(&mut self, grounder: &mut Grounder, formula: Formula) -> Work<bool> {
        Ok(self.find(grounder, formula)?.is_some())
    }

    /// At how many actual worlds the formula holds, unless counting them would cost far more than a verdict.
    fn weigh(&mut self, grounder: &mut Grounder, formula: Formula) -> Work<Option<BigUint>>;

    /// The distinct present facts of the actual worlds where the formula holds.
    fn list(&mut self, grounder: &mut Grounder, formula: Formula) -> Work<Vec<Vec<i64>>>;

    /// How many values the expressions take together across the actual worlds.
    fn count_values(&mut self, grounder: &mut Grounder, values: &[Formula]) -> Work<BigUint>;

    /// The value of an expression, or of a formula as 0 or 1, after a history or after its first steps. The
    /// history must be actual, or have come from [`Engine::alternative`] while the actual worlds were these.
    fn value(&mut self, grounder: &mut Grounder, history: &History, formula: Formula) -> Work<BigInt>;

    /// The facts at the start of a history and after each of its steps.
    fn facts(&mut self, grounder: &mut Grounder, history: &History) -> Work<Vec<Vec<i64>>>;

    /// Among the histories where the formula holds and that the group cannot rule out after this one, one that
    /// differs least from it.
    fn alternative(
        &mut self,
        grounder: &mut Grounder,
        history: &History,
        group: Group,
        formula: Formula,
    ) -> Work<Option<History>>;
}

/// Tells an engine the rest of a story, of which it has been told some entries.
pub fn catch_up(engine: &mut dyn Engine, told: &mut usize, log: &[Change], grounder: &mut Grounder) -> Work<()> {
    for entry in &log[*told..] {
        if grounder.budget.counts_worlds {
            grounder.budget.work(engine.upkeep(*told))?;
        }
        engine.change(grounder, entry.clone())?;
        *told += 1;
    }
    Ok(())
}
