//! Tells a story: which worlds are actual after each line.

use std::rc::Rc;

use crate::logic::event::{Label, Pattern};
use crate::logic::term::{Env, Step};
use crate::spec::Line;

use super::term::At;
use super::{Move, Naive, Node};

#[derive(Clone)]
pub struct Scene<'s> {
    pub node: Rc<Node<'s>>,
    pub actual: Vec<usize>,
}

impl<'s> Scene<'s> {
    pub fn after(&self, step: &Move<'s>) -> Scene<'s> {
        Scene { node: step.to.clone(), actual: self.actual.iter().flat_map(|&world| step.after(world)).collect() }
    }

    /// Takes a step that the protocol may offer in several ways, and goes on wherever any of them does.
    fn after_any(&self, moves: impl Iterator<Item = Move<'s>>) -> Option<Scene<'s>> {
        let moves: Vec<_> = moves.filter(|step| !self.after(step).actual.is_empty()).collect();
        let (mut scene, mut position) = (self.after(moves.first()?), moves[0].to.position.clone());
        if moves.len() > 1 {
            moves.iter().for_each(|step| position.join(&step.to.position));
            scene.node = Node::new(scene.node.model.clone(), position);
        }
        Some(scene)
    }
}

impl<'s> Naive<'s> {
    pub fn opening(&self) -> Scene<'s> {
        let model = Rc::new(self.initial_model());
        Scene { actual: (0..model.worlds.len()).collect(), node: Node::new(model, self.first_position()) }
    }

    /// Makes `count` speak of this scene's actual worlds.
    pub fn enter(&self, scene: &Scene<'s>) {
        *self.actual.borrow_mut() = scene.actual.iter().map(|&it| scene.node.model.worlds[it].facts.clone()).collect();
    }

    /// The scene after a line, or `None` if it cannot happen.
    pub fn take(&self, scene: &Scene<'s>, line: &Line) -> Option<Scene<'s>> {
        let (node, env) = (&scene.node, &Env::default());
        self.enter(scene);
        let after = match line {
            Line::Given(term) => {
                let actual = scene.actual.iter().copied().filter(|&world| self.holds(node, world, term, env));
                Scene { node: node.clone(), actual: actual.collect() }
            }
            Line::Step(step @ Step::Tell(_)) => scene.after(&self.updates(node, step, env)[0]),
            Line::Step(Step::Call(call)) => self.take_step(scene, &self.pattern(At::facts(&[]), call, env))?,
            Line::Test(term) => {
                let text = Some(self.test_text(term, env, true));
                scene.after_any(self.moves(node).iter().filter(|step| step.test == text).cloned())?
            }
            Line::Check(_) => scene.clone(),
            Line::For(..) | Line::If(..) => unreachable!("no generator writes these in a story"),
        };
        (!after.actual.is_empty()).then_some(after)
    }

    /// Takes the step if it is on offer, and otherwise the tests that lead to it.
    fn take_step(&self, scene: &Scene<'s>, pattern: &Pattern) -> Option<Scene<'s>> {
        let moves = self.moves(&scene.node);
        let narrowed = |step: &Move<'s>| {
            let mut step = step.clone();
            step.events.retain(|event| matches!(event, Label::Action(instance) if pattern.admits(instance)));
            step
        };
        if moves.iter().any(|step| !narrowed(step).events.is_empty()) {
            return scene.after_any(moves.iter().map(narrowed));
        }
        let passed = moves.iter().filter(|step| step.test.is_some()).map(|test| scene.after(test));
        passed.filter(|scene| !scene.actual.is_empty()).find_map(|scene| self.take_step(&scene, pattern))
    }
}
