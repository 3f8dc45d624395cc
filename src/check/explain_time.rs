//! The reasons for formulas about time: a run, and the reason at its end.

use super::evidence::{Because, RunEnd};
use super::explain::{Explainer, Spot};
use super::scene::Scene;
use super::time::Answer;
use crate::explicit::model::{Worlds, complement, tabulate};
use crate::graph::known::on_model;
use crate::graph::runs::{Ending, Run};
use crate::limits::Work;
use crate::logic::engine::Trail;
use crate::logic::formula::{Formula, Node};
use crate::logic::term::{Env, Kind, Path, Temporal, Term};

impl Explainer<'_, '_> {
    /// Settles a formula at the end of a history, and returns the history's world as a set.
    pub(super) fn answer(
        &mut self,
        spot: &mut Spot,
        term: &Term,
        env: &Env,
        formula: Formula,
    ) -> Work<(Answer, Worlds)> {
        self.stage.prepare(spot.scene, formula)?;
        let situation = spot.scene.engine.explicit(&mut self.stage.logic)?;
        let world = situation.world_of(spot.trail);
        let here = tabulate(situation.actual().len(), |other| other == world);
        // Asking about all the actual worlds lets it use the graph that gave the verdict.
        let wanted = if situation.actual()[world] { situation.actual().clone() } else { here.clone() };
        let classes = self.stage.classes_for(term, env)?;
        let answer =
            self.stage.answer(spot.scene, formula, classes, &wanted, |known| known.must[world] == known.may[world])?;
        Ok((answer, here))
    }

    pub(super) fn holds_in_time(
        &mut self,
        spot: &mut Spot,
        term: &Term,
        env: &Env,
        formula: Formula,
    ) -> Work<Option<bool>> {
        let (answer, here) = self.answer(spot, term, env, formula)?;
        Ok(answer.limit.is_none().then(|| here.is_subset(&answer.known.must)))
    }

    /// Lets the engine evaluate `target`, a temporal formula inside a modal term, as true where it is known to be.
    pub(super) fn pin(&mut self, spot: &mut Spot, term: &Term, env: &Env, target: Formula) -> Work<()> {
        let whole = self.stage.ground(spot.scene, term, env)?;
        let (answer, _) = self.answer(spot, term, env, whole)?;
        let parts = answer.questions.into_iter().map(|question| (question.formula, question.known)).collect();
        // `M target` is stored as `~K ~target`, where a double negation is gone and the target with it.
        let denial = self.stage.logic.store.not(target);
        let (evaluator, context) = spot.scene.engine.explicit(&mut self.stage.logic)?.evaluator(&self.stage.logic);
        let known = on_model(evaluator, context, target, &parts)?;
        evaluator.assume(context, [(denial, complement(&known.must)), (target, known.must)]);
        Ok(())
    }

    pub(super) fn in_time(&mut self, spot: &mut Spot, term: &Term, env: &Env, holds: bool) -> Work<Because> {
        let formula = self.stage.ground(spot.scene, term, env)?;
        let Kind::Temporal { path, operator, hold, goal, .. } = &*term.kind else {
            return if self.trace_only {
                Ok(Because::Searched)
            } else {
                self.strategy(spot, term, env, formula, holds)
            };
        };
        if holds != (*path == Path::Some) {
            return Ok(Because::Searched);
        }
        let operator_formula =
            if let Node::Not(inner) = *self.stage.logic.store.node(formula) { inner } else { formula };
        let run = match self.lead.take_if(|lead| lead.operator == operator_formula && lead.trail == *spot.trail) {
            Some(lead) => lead.run,
            None => {
                let (answer, here) = self.answer(spot, term, env, formula)?;
                let Some((run, ..)) = self.stage.shortest_run(&answer.questions[0], &here)? else {
                    return Ok(Because::Searched);
                };
                run
            }
        };
        let steps = run.concrete(&mut self.stage.logic, &mut self.stage.protocol, spot.scene.position)?;
        if self.traced == *spot.trail {
            let lines = steps.iter().map(|(step, event)| self.stage.move_text(step, *event));
            self.trace.get_or_insert_default().extend(lines);
            self.traced.events.extend(steps.iter().map(|step| step.1));
        }
        // An `until` over every path may fail because the condition gives out, and not because the goal never comes.
        let broken = hold.as_ref().filter(|_| *operator == Temporal::Until && !holds && run.ending == Ending::Arrives);
        let last = broken.unwrap_or(goal);
        let more = self.stage.logic.formula(last, &mut env.clone())?;
        if self.trace_only && !self.stage.logic.store.traits(more).temporal {
            return Ok(Because::Searched);
        }
        let (mut scene, trail) = self.follow(spot, &run)?;
        let then = Box::new(self.reason_at(&mut scene, &trail, last, env, holds)?);
        Ok(Because::Run { then, end: run_end(&run, spot.trail) })
    }

    /// The scene and the history after a run.
    pub(super) fn follow(&mut self, spot: &mut Spot, run: &Run) -> Work<(Scene, Trail)> {
        let (mut scene, mut trail) = (spot.scene.clone(), spot.trail.clone());
        scene.engine.lighten(&mut self.stage.logic, &trail)?;
        self.stage.focus(&mut scene, &trail)?;
        for (step, event) in run.concrete(&mut self.stage.logic, &mut self.stage.protocol, scene.position)? {
            self.stage.advance(&mut scene, &step, [event].into())?;
            trail.events.push(event);
        }
        Ok((scene, trail))
    }
}

pub fn run_end(run: &Run, before: &Trail) -> RunEnd {
    match run.ending {
        Ending::Arrives => RunEnd::Arrives,
        Ending::Stops => RunEnd::Stops,
        Ending::Rests => RunEnd::Rests,
        Ending::Bound => RunEnd::Bound,
        Ending::Repeats(legs) => RunEnd::Repeats(before.events.len() + legs),
    }
}
