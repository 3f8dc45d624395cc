//! Random stories. The naive evaluator picks the lines, so that each of them can happen.

use crate::logic::event::Label;
use crate::logic::term::Env;
use crate::spec::Line;

use super::{Allowed, Writer};
use crate::tests::trust::harness::lowered;
use crate::tests::trust::naive::{Naive, Scene};

impl Writer {
    /// At most this many `given`s and steps. With `honest`, nobody is told anything secretly.
    pub fn plot(&mut self, length: usize, honest: bool) -> Vec<String> {
        let mut lines = Vec::new();
        for _ in 0..length {
            let spec = lowered(&format!("{}story {{\n{}\n}}\n", self.system, lines.join("\n"))).spec;
            let naive = Naive::new(&spec);
            let told = spec.stories[0].lines.iter().try_fold(naive.opening(), |scene, line| naive.take(&scene, line));
            match told.filter(|scene| scene.node.model.worlds.len() < 200 && !naive.gave_up()) {
                Some(scene) => lines.extend(self.next_line(&naive, &scene, honest)),
                None => _ = lines.pop(),
            }
        }
        // The last line has not been tried.
        lines.pop();
        self.s5 &= lines.iter().all(|line| !line.contains("secretly"));
        lines
    }

    /// Formulas that are false at every actual world after a plot. Most others are reached in no steps at all.
    pub fn unmet_goals(
        &mut self,
        plot: &[String],
        count: usize,
        mut goal: impl FnMut(&mut Writer) -> String,
    ) -> Vec<String> {
        let goals: Vec<_> = (0..8 * count).map(|_| goal(self)).collect();
        let spec =
            lowered(&format!("{}story {{\n{}\ncheck {}\n}}\n", self.system, plot.join("\n"), goals.join("\ncheck ")))
                .spec;
        let (naive, (before, checks)) = (Naive::new(&spec), spec.stories[0].lines.split_at(plot.len()));
        let scene = before.iter().try_fold(naive.opening(), |scene, line| naive.take(&scene, line)).expect("a plot");
        let is_unmet = |line: &Line| {
            let Line::Check(check) = line else { unreachable!() };
            !scene.actual.iter().any(|&world| naive.holds(&scene.node, world, &check.formula, &Env::default()))
        };
        goals.into_iter().zip(checks).filter(|(_, line)| is_unmet(line)).map(|(goal, _)| goal).take(count).collect()
    }

    fn next_line<'s>(&mut self, naive: &Naive<'s>, scene: &Scene<'s>, honest: bool) -> Option<String> {
        let depth = self.below(2);
        let (said, agent) = (self.formula(depth, Allowed::STATIC), self.agent());
        match self.below(14) {
            0 | 1 => return Some(format!("given {said}")),
            2 => return Some(format!("announce {}{said}", self.pick(&["", "whether "]))),
            3 => return Some(format!("tell {agent} {} {said}", self.pick(&["that", "whether"]))),
            4 if !honest => return Some(format!("tell {agent} secretly that {said}")),
            _ => {}
        }
        let world = scene.actual[self.below(scene.actual.len())];
        let steps = naive.next(&scene.node, world);
        let &(step, next) = steps.get(self.below(steps.len().max(1)))?;
        let Label::Action(instance) = &step.to.model.worlds[next].event else {
            return step.test.as_ref().map(|test| format!("test {test}"));
        };
        let family = naive.family(instance);
        let is_kin = |event: &Label| matches!(event, Label::Action(other) if family.admits(other));
        let ways = naive.moves(&scene.node).iter().filter(|other| other.events.iter().any(is_kin)).count();
        (ways == 1)
            .then(|| if self.chance(50) { naive.spec.pattern_text(&family) } else { naive.spec.step_text(instance) })
    }
}
