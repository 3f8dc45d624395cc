//! The verdict on a check whose boxes have wide arguments.

use super::Judge;
use crate::base::Diagnostic;
use crate::check::Verdict;
use crate::check::explain::{Assertion, Explainer};
use crate::check::wide::Wide;

impl Judge<'_, '_> {
    /// Fills in the outcome, and returns its warning if it has one. `None` if the arguments must be listed.
    pub fn without_listing(&mut self) -> Option<Option<Diagnostic>> {
        let Judge { cx, state, check, env, outcome } = self;
        let wide = Wide::of(cx, state, &check.formula, env)?;
        let (variables, mut own) = (cx.spec.system.variables(), outcome.clone());
        let judged = wide.ask(cx, state, None, |cx, state| {
            let formula = cx.ground(state, &check.formula, env)?;
            let mut judge = Judge { cx, state, check, env, outcome: &mut own };
            let shown_by =
                judge.settle_now(formula)?.shown_by.filter(|_| judge.cx.options.reasons.cover(judge.outcome));
            let history = shown_by.map_or(Ok(None), |it| it.history(judge.cx, judge.state))?;
            Ok((history, judge.warning()?))
        });
        let (history, warning) = judged?;
        own.tally = own.tally.map(|(holding, all)| (holding >> wide.bits(), all >> wide.bits()));
        **outcome = own;
        cx.options.record_verdict(outcome);
        if let Some(mut history) = history {
            history.initial.truncate(variables);
            cx.grounder.budget.restart();
            let what = Assertion { term: &check.formula, env, holds: matches!(outcome.verdict, Verdict::Holds) };
            // The verdict and the warning stand, even if the reason cannot be had.
            outcome.reason = Explainer::new(cx, &history).reason_at(state, &history, what).ok();
        }
        Some(warning)
    }
}
