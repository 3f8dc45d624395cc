//! Warnings for a check that passes for a poor reason.

use super::judge::verdict;
use super::scene::{Scene, Stage};
use crate::limits::Work;
use crate::logic::engine::Engine;
use crate::logic::formula::{Formula, Group, Node};
use crate::logic::ground::Variant;
use crate::logic::system::Drawn;
use crate::logic::term::{Env, Kind, Term};
use crate::source::Diagnostic;
use crate::spec::{Check, Claim};

/// How many boxes of one check are tried for passing without their step.
const MOST_BOXES: usize = 8;

impl Stage<'_> {
    pub(super) fn vacuity(&mut self, scene: &mut Scene, check: &Check, env: &Env) -> Work<Option<Diagnostic>> {
        self.vacuous_box(scene, check, env)?.map_or_else(|| self.vacuous_belief(scene, check, env), |it| Ok(Some(it)))
    }

    /// A warning for a check of what an agent believes now, when it believes everything. A check that says so gets none.
    fn vacuous_belief(&mut self, scene: &mut Scene, check: &Check, env: &Env) -> Work<Option<Diagnostic>> {
        let mut drawn = self.spec.system.drawn.iter().flat_map(|drawn| &drawn.1);
        if !drawn.any(|relation| matches!(relation, Drawn::Arrows(_)))
            && scene.taken.iter().all(|taken| self.logic.store.event_model(taken.model).is_s5())
        {
            return Ok(None);
        }
        let formula = self.ground(scene, &check.formula, env)?;
        let (store, mut agents, mut aware) = (&self.logic.store, Vec::new(), false);
        store.walk([formula], |_, node| aware |= matches!(node, Node::Knows(_, Formula::FALSE)));
        for part in store.conjuncts(formula).into_iter().filter(|_| !aware) {
            match *store.node(part) {
                Node::Knows(group, _) => {
                    agents.extend(store.members(group).iter().filter(|_| store.members(group).len() == 1))
                }
                Node::KnowsValue(agent, _) => agents.push(agent),
                _ => {}
            }
        }
        for agent in agents {
            let sane = self.logic.store.possible(Group::of(agent), Formula::TRUE);
            if !scene.engine.holds_somewhere(&mut self.logic, sane)? {
                let name = self.spec.agent_name(agent);
                let message = format!("{name} considers no world possible here, and so believes everything");
                let hint = format!(
                    "{name} has seen or heard the contrary of a false belief; to say so, check `B_{name} false`"
                );
                return Ok(Some(Diagnostic::warning(check.formula.span, message).hint(hint)));
            }
        }
        Ok(None)
    }

    /// A warning for a box whose check passes with any body, and would fail if the step had to happen.
    fn vacuous_box(&mut self, scene: &mut Scene, check: &Check, env: &Env) -> Work<Option<Diagnostic>> {
        let mut boxes = Vec::new();
        check.formula.walk(&mut |term| match &*term.kind {
            Kind::After { diamond: false, steps, body } if !matches!(*body.kind, Kind::Const(0)) => {
                boxes.push((term, steps))
            }
            _ => {}
        });
        for (term, steps) in boxes.into_iter().take(MOST_BOXES) {
            if self.passes_as(scene, check, env, term, Variant::Absurd)? == Some(true)
                && self.passes_as(scene, check, env, term, Variant::Diamond)? == Some(false)
            {
                let span = steps[0].span().to(steps[steps.len() - 1].span());
                let text = self.spec.quote(span, env, |visit| steps.iter().for_each(|step| step.terms(visit)));
                let warning =
                    Diagnostic::warning(span, format!("this check passes only because `{text}` cannot happen"));
                return Ok(Some(warning.hint(format!(
                    "to require the step, write `<{text}> …`; to say that it cannot happen, `~<{text}> true`"
                ))));
            }
        }
        Ok(None)
    }

    fn passes_as(
        &mut self,
        scene: &mut Scene,
        check: &Check,
        env: &Env,
        term: &Term,
        variant: Variant,
    ) -> Work<Option<bool>> {
        self.logic.variant = Some((term.clone(), variant));
        let formula = self.ground(scene, &check.formula, env);
        self.logic.variant = None;
        let (formula, sought) = (formula?, check.claim == Claim::Possible);
        if self.logic.store.traits(formula).temporal {
            let (answer, actual) = self.settle(scene, check, env, formula, None)?;
            return Ok(verdict(check.claim, &answer.known, &actual));
        }
        let telling = if sought { formula } else { self.logic.store.not(formula) };
        Ok(Some(scene.engine.holds_somewhere(&mut self.logic, telling)? == sought))
    }
}
