//! Rations the reasons of a check that fails again and again in a long story.
//!
//! A reason spells out a whole history, so one at every step would cost the square of the story's length.

use rustc_hash::FxHashMap;

use crate::base::Diagnostic;
use crate::check::{Outcome, Reasons};
use crate::logic::{Check, Spec};

/// How many steps the reasons of one check may spell out together, unless all reasons are asked for.
const MOST_STEPS: usize = 50_000;

/// For each formula as it is written, the steps that its reasons have spelt out so far.
#[derive(Default)]
pub struct Repeats(FxHashMap<String, usize>);

impl Repeats {
    /// Which outcomes of a check still get a reason.
    pub fn reasons(&self, spec: &Spec, check: &Check, wanted: Reasons) -> Reasons {
        let is_spent = self.0.get(spec.sources.text(check.formula.span)).is_some_and(|&steps| steps > MOST_STEPS);
        if is_spent && wanted == Reasons::Surprises { Reasons::None } else { wanted }
    }

    /// Counts an outcome's reason. Returns a warning for the first that had to go without one.
    pub fn note(&mut self, spec: &Spec, check: &Check, wanted: Reasons, outcome: &Outcome) -> Option<Diagnostic> {
        if wanted != Reasons::Surprises || outcome.as_expected() != Some(false) {
            return None;
        }
        let steps = self.0.entry(spec.sources.text(check.formula.span).into()).or_default();
        if *steps <= MOST_STEPS {
            *steps += outcome.steps;
            return None;
        }
        let message = format!("this check has failed so often that it gets no reason from step {} on", outcome.steps);
        let warning = Diagnostic::warning(check.formula.span, message).hint("`--explain` gives every reason");
        (std::mem::replace(steps, usize::MAX) != usize::MAX).then_some(warning)
    }
}
