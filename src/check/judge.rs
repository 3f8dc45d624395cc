//! Judges one check in one scene: its verdict and its evidence.

use super::Reasons;
use super::explain::Explainer;
use super::report::{Outcome, Verdict};
use super::scene::{Scene, Stage};
use super::time::Answer;
use super::witness::{Images, Lead};
use crate::explicit::model::{Worlds, complement};
use crate::graph::known::Known;
use crate::limits::{Limit, Stop, Work};
use crate::logic::engine::{Engine, Trail};
use crate::logic::formula::{Formula, Node};
use crate::logic::system::{Type, Var};
use crate::logic::term::Env;
use crate::spec::{Check, Claim};
use crate::util::deep;

impl Stage<'_> {
    /// Fills in an outcome. After a limit, it keeps whatever had been established.
    pub(super) fn judge(&mut self, scene: &mut Scene, check: &Check, env: &Env, outcome: &mut Outcome) -> Work<()> {
        if scene.is_ambiguous_for(&check.formula) {
            return self.judge_each(scene, check, env, outcome);
        }
        self.tidy_graphs(scene);
        let formula = self.ground(scene, &check.formula, env)?;
        self.vet_players(scene, formula, check.formula.span)?;
        if check.formula.ty != Type::Bool {
            return self.list_values(scene, &check.formula, env, formula, outcome);
        }
        let (trail, lead) = if self.logic.store.traits(formula).temporal {
            self.judge_in_time(scene, check, env, formula, outcome)?
        } else {
            (self.judge_now(scene, check.claim, formula, outcome)?, None)
        };
        outcome.engine = scene.engine.kind();
        self.options.record_verdict(outcome);
        let Some(mut trail) = trail else { return Ok(()) };
        let strategic =
            matches!(self.logic.store.node(formula), Node::Force { .. }) && matches!(outcome.verdict, Verdict::Holds);
        let wanted = self.options.reasons.cover(outcome)
            || strategic && self.options.reasons != Reasons::None
            || self.options.cross_check && lead.is_some();
        if wanted
            && !self.logic.store.traits(formula).temporal
            && outcome.tally.as_ref().is_none_or(|(_, all)| *all > 1u8.into())
            && let Some(doubt) = self.mere_doubt(formula, matches!(outcome.verdict, Verdict::Holds))
        {
            // The history in hand will do if a better one costs too much.
            trail = scene.engine.find(&mut self.logic, doubt).ok().flatten().unwrap_or(trail);
        }
        if wanted || lead.is_some() {
            self.logic.budget.restart();
            let given = if lead.is_some() { self.given_line(scene, &trail)? } else { None };
            let mut explainer =
                Explainer { stage: self, lead, trace: None, trace_only: !wanted, traced: trail.clone(), parts: 0 };
            let reason =
                explainer.reason_at(scene, &trail, &check.formula, env, matches!(outcome.verdict, Verdict::Holds));
            outcome.trace = explainer.trace.map(|steps| given.into_iter().chain(steps).collect());
            outcome.reason = Some(reason?).filter(|_| wanted);
        }
        Ok(())
    }

    /// Where a formula has this value because something is true but not known, which says more than that it is false.
    fn mere_doubt(&mut self, formula: Formula, holds: bool) -> Option<Formula> {
        match self.logic.store.node(formula).clone() {
            Node::Not(inner) => deep(|| self.mere_doubt(inner, !holds)),
            Node::Knows(_, inner) if !holds => {
                let unknown = self.logic.store.not(formula);
                Some(self.logic.store.and([inner, unknown]))
            }
            Node::After(model, events, inner) => {
                let doubt = deep(|| self.mere_doubt(inner, holds))?;
                let store = &mut self.logic.store;
                let absent = store.not(doubt);
                let never = store.after(model, events, absent);
                let parts = [if holds { formula } else { store.not(formula) }, store.not(never)];
                Some(store.and(parts))
            }
            _ => None,
        }
    }

    /// Returns an actual history that shows the verdict, if one may be wanted.
    fn judge_now(
        &mut self,
        scene: &mut Scene,
        claim: Claim,
        formula: Formula,
        outcome: &mut Outcome,
    ) -> Work<Option<Trail>> {
        let (logic, sought) = (&mut self.logic, claim == Claim::Possible);
        let telling = if sought { formula } else { logic.store.not(formula) };
        let found = scene.engine.find(logic, telling)?;
        outcome.verdict = if found.is_some() == sought { Verdict::Holds } else { Verdict::Fails };
        let all = scene.engine.weigh(logic, Formula::TRUE)?;
        let holding = match (&found, sought) {
            (Some(_), _) => scene.engine.weigh(logic, formula)?,
            (None, true) => Some(0u8.into()),
            (None, false) => all.clone(),
        };
        outcome.tally = holding.zip(all);
        found.map_or_else(|| scene.engine.find(logic, Formula::TRUE), |trail| Ok(Some(trail)))
    }

    /// Explores until the claim is settled at the actual worlds, which it returns.
    pub(super) fn settle(
        &mut self,
        scene: &mut Scene,
        check: &Check,
        env: &Env,
        formula: Formula,
        images: Option<&Images>,
    ) -> Work<(Answer, Worlds)> {
        self.prepare(scene, formula)?;
        let actual = scene.engine.explicit(&mut self.logic)?.actual().clone();
        let (formula, classes) = match images {
            Some(images) => (images.formula, Some(images.classes.clone())),
            None => (formula, self.classes_for(&check.formula, env)?),
        };
        let answer =
            self.answer(scene, formula, classes, &actual, |known| verdict(check.claim, known, &actual).is_some())?;
        Ok((answer, actual))
    }

    fn judge_in_time(
        &mut self,
        scene: &mut Scene,
        check: &Check,
        env: &Env,
        formula: Formula,
        outcome: &mut Outcome,
    ) -> Work<(Option<Trail>, Option<Lead>)> {
        let images = if check.claim == Claim::Possible { Ok(None) } else { self.images(scene, &check.formula, env) };
        let settled = images.and_then(|images| Ok((self.settle(scene, check, env, formula, images.as_ref())?, images)));
        let ((answer, actual), images) = match settled {
            Err(Stop::Limit(limit @ Limit::Worlds(_))) => {
                let advice = "formulas about time need every world listed, and this model has too many; check them on a \
                              smaller game, or ask about particular steps with a story or a box, which work at any size";
                outcome.verdict = Verdict::Undecided { limit, advice: vec![advice.into()] };
                return Ok((None, None));
            }
            settled => settled?,
        };
        let symmetric = scene.engine.explicit(&mut self.logic)?.is_initial();
        outcome.searches = self.searches(&answer, symmetric);
        let Some(holds) = verdict(check.claim, &answer.known, &actual) else {
            let limit = answer.limit.unwrap_or(Limit::States(self.options.limits.states));
            outcome.verdict = Verdict::Undecided { limit, advice: self.advice(&answer) };
            return Ok((None, None));
        };
        outcome.verdict = if holds { Verdict::Holds } else { Verdict::Fails };
        self.options.record_verdict(outcome);
        let (situation, Known { must, may }) = (scene.engine.explicit(&mut self.logic)?, &answer.known);
        if (must & &actual) == (may & &actual) && (holds || images.is_none()) {
            outcome.tally = Some((situation.histories(must), situation.histories(&actual)));
        }
        let showing = &actual & &if holds { must.clone() } else { complement(may) };
        let first = showing.minimum().map(|world| situation.trail_to(world));
        self.logic.budget.restart();
        let lead = match &images {
            Some(_) if holds => None,
            Some(images) => {
                let operator = self.logic.store.not(formula);
                self.lead_by_images(scene, &answer, images, operator)?
            }
            None => self.lead(scene, &answer, &showing)?,
        };
        Ok((lead.as_ref().map(|lead| lead.trail.clone()).or(first), lead))
    }

    /// A `given` for the facts at the end of a history that the actual worlds disagree about.
    fn given_line(&mut self, scene: &mut Scene, trail: &Trail) -> Work<Option<String>> {
        let (system, at_start) = (&self.spec.system, scene.taken.is_empty());
        let situation = scene.engine.explicit(&mut self.logic)?;
        let (layout, model) = (&situation.frame().layout, situation.model());
        let facts = layout.unpack(model.world(situation.world_of(trail)));
        let varies = |&var: &Var| {
            situation.actual().ones().any(|world| layout.field(var).get(model.world(world)) != facts[var.index()])
        };
        let arrays =
            system.arrays.iter().filter(|array| !at_start || array.remembers.is_none() && array.initial.is_none());
        let parts = self.spec.facts_text(&facts, arrays.flat_map(|array| array.vars()).filter(varies));
        Ok((!parts.is_empty()).then(|| format!("given {}", parts.join(" & "))))
    }
}

/// Whether a formula holds as a claim reads it, if what is known settles that.
pub(super) fn verdict(claim: Claim, known: &Known, actual: &Worlds) -> Option<bool> {
    let (surely, perhaps) = match claim {
        Claim::Possible => (!known.must.is_disjoint(actual), !known.may.is_disjoint(actual)),
        Claim::Check | Claim::Refute | Claim::Query(_) => (actual.is_subset(&known.must), actual.is_subset(&known.may)),
    };
    (surely == perhaps).then_some(surely)
}
