//! Replays evidence in the naive evaluator: every history must be real, and every claim about one true.

use std::rc::Rc;

use crate::check::evidence::{Because, History, Link, Reason, RunEnd};
use crate::logic::term::{Env, Kind, Modality, Observable, Path, Temporal};
use crate::lower::Lowered;

use crate::tests::trust::harness::Census;
use crate::tests::trust::naive::{Left, Move, Naive, Node, Scene};

pub type Replayed = Result<(), String>;

pub struct Replay<'a, 's> {
    pub naive: &'a Naive<'s>,
    pub lowered: &'a Lowered,
    pub census: &'a mut Census,
}

/// A step of a run, and the world after it.
pub type Leg<'s> = (Move<'s>, usize);

pub fn ensure(holds: bool, problem: &str) -> Replayed {
    if holds { Ok(()) } else { Err(problem.into()) }
}

/// The first that succeeds, or else the last problem.
pub fn any(tries: impl Iterator<Item = Replayed>, problem: &str) -> Replayed {
    let mut last = Err(problem.into());
    for tried in tries {
        last = tried;
        if last.is_ok() {
            break;
        }
    }
    last
}

pub fn locate(node: &Node, history: &History) -> Result<usize, String> {
    let found = node.model.find(history).filter(|_| history.steps.len() == node.model.depth());
    found.ok_or_else(|| format!("no such history: {}", describe(history)))
}

pub fn describe(history: &History) -> String {
    format!(
        "{:?} {:?}",
        history.initial,
        history.steps.iter().map(|step| (&step.text, &step.facts)).collect::<Vec<_>>()
    )
}

/// How many turns the run of a temporal reason touches, as its history numbers them.
pub fn turns_of_run(reason: &Reason, has_turns: bool) -> Option<usize> {
    let Because::Run { then, .. } = &reason.because else { return None };
    let steps = &then.history.steps[reason.history.steps.len()..];
    let mut turns: Vec<_> = steps.iter().filter_map(|step| step.turn).collect();
    turns.dedup();
    Some(if has_turns { turns.len() } else { steps.len() })
}

impl<'s> Replay<'_, 's> {
    pub fn outermost(&mut self, scene: &Scene<'s>, reason: &Reason) -> Replayed {
        let world = locate(&scene.node, &reason.history)?;
        ensure(scene.actual.contains(&world), "its history is not an actual one")?;
        self.reason(&scene.node, world, reason)
    }

    /// Replays a run without asking for the value of its operator, which may need runs that never end.
    pub fn run_only(&mut self, scene: &Scene<'s>, reason: &Reason) -> Replayed {
        let Because::Run { then, end } = &reason.because else { return Ok(()) };
        let world = locate(&scene.node, &reason.history)?;
        let runs = self.runs(&scene.node, world, &then.history);
        any(runs.iter().map(|legs| self.run(&scene.node, world, reason, legs, then, *end)), "there is no such run")
    }

    fn reason(&mut self, node: &Rc<Node<'s>>, world: usize, reason: &Reason) -> Replayed {
        let place = |problem| {
            format!("{problem}\n  at `{}` = {}, after {}", reason.text, reason.holds, describe(&reason.history))
        };
        self.because(node, world, reason).map_err(place)
    }

    fn because(&mut self, node: &Rc<Node<'s>>, world: usize, reason: &Reason) -> Replayed {
        let (naive, Reason { formula, env, holds, .. }) = (self.naive, reason);
        ensure(locate(node, &reason.history)? == world, "it is about another history")?;
        ensure(naive.holds(node, world, formula, env) == *holds, "the truth value is wrong")?;
        match (&reason.because, &*formula.kind) {
            (Because::Parts(parts), kind) => {
                let needs_more = matches!(kind, Kind::Not(_) | Kind::After { .. })
                    || matches!(kind, Kind::Modal(modality, ..) if *modality != Modality::Whether);
                ensure(!parts.is_empty() || !needs_more, "nothing explains it")?;
                parts.iter().try_for_each(|part| self.reason(node, world, part))
            }
            (Because::Facts(vars), _) => {
                let facts = |world: usize| vars.iter().map(move |var| node.model.worlds[world].facts[var.index()]);
                let mut alike = (0..node.model.worlds.len()).filter(|&other| facts(other).eq(facts(world)));
                ensure(
                    alike.all(|other| naive.holds(node, other, formula, env) == *holds),
                    "the facts do not settle it",
                )
            }
            (Because::Chain { links, then }, _) => self.chain(node, world, reason, links, then),
            (Because::Unsure { agent, one, other, .. }, kind) => {
                let values = match kind {
                    Kind::KnowsValue(_, values) => values.clone(),
                    Kind::Modal(Modality::Whether, _, body) => vec![Observable::Term(body.clone())],
                    _ => return Err("doubt explains only `Kw` and `Kv`".into()),
                };
                self.census.note("unsure");
                let worlds = [locate(node, &one.0)?, locate(node, &other.0)?];
                let possible = node.model.possible(agent.index(), world);
                ensure(worlds.iter().all(|it| possible.contains(it)), "the agent can rule one of the two out")?;
                let [first, second] = worlds.map(|world| naive.observe_at(node, world, &values, env));
                ensure(first != second && one.1 != other.1, "the two histories agree")
            }
            (Because::Sure { agents, possibilities: Some(count), .. }, _) => {
                let system = &naive.spec.system;
                let present = (0..system.arrays.len()).filter(|&at| system.arrays[at].remembers.is_none());
                let arrays: Vec<_> =
                    present.map(|at| Observable::Array(system.array_of(system.arrays[at].first))).collect();
                let possible = node.model.possible(agents[0].index(), world).iter();
                let facts: std::collections::BTreeSet<_> =
                    possible.map(|&it| naive.observe_at(node, it, &arrays, env)).collect();
                ensure(*count == facts.len().into(), "the number of possibilities is wrong")
            }
            (Because::After { then }, Kind::After { steps, .. }) => {
                self.census.note("after");
                let ends = naive.after_steps(node, world, steps, env);
                let fitting = ends.iter().filter(|(node, end)| locate(node, &then.history) == Ok(*end));
                any(fitting.map(|(node, end)| self.reason(node, *end, then)), "the steps do not lead to that history")
            }
            (Because::Impossible { precondition, .. }, Kind::After { diamond, steps, .. }) => {
                self.census.note("impossible");
                ensure(holds != diamond, "an impossible step cannot explain this value")?;
                ensure(naive.after_steps(node, world, steps, env).is_empty(), "the steps can happen")?;
                let first = precondition.as_ref().filter(|it| it.history.steps.len() == node.model.depth());
                first.map_or(Ok(()), |precondition| self.reason(node, world, precondition))
            }
            (Because::Impossible { precondition, .. }, Kind::Legal(call)) => {
                let steps = [crate::logic::term::Step::Call(call.clone())];
                ensure(!holds && naive.after_steps(node, world, &steps, env).is_empty(), "the step can happen")?;
                precondition.as_ref().map_or(Ok(()), |precondition| self.reason(node, world, precondition))
            }
            (Because::Run { then, end }, Kind::Temporal { .. }) => {
                self.census.note("run");
                let runs = self.runs(node, world, &then.history);
                let missing = format!("the protocol has no such run: {}", describe(&then.history));
                any(runs.iter().map(|legs| self.run(node, world, reason, legs, then, *end)), &missing)
            }
            (Because::Strategy { strategy, .. }, _) => self.strategy(node, world, reason, strategy),
            (Because::Foiled { lines, .. }, _) => self.foils(node, world, reason, lines),
            (Because::Searched, Kind::Temporal { path, .. }) => {
                ensure(*holds == (*path == Path::Every), "one run would show it")
            }
            (Because::Sure { .. } | Because::Values(_) | Because::Offered(_) | Because::Searched, _) => Ok(()),
            _ => Err("this kind of reason does not fit the formula".into()),
        }
    }

    fn chain(&mut self, node: &Rc<Node<'s>>, world: usize, reason: &Reason, links: &[Link], then: &Reason) -> Replayed {
        let Kind::Modal(modality, group, body) = &*reason.formula.kind else { return Err("no modal operator".into()) };
        let (group, mut at) = (self.naive.group(node, world, group, &reason.env), world);
        self.census.note(if links.len() > 1 { "long chain" } else { "chain" });
        for link in links {
            let agents: Vec<_> = link.agents.iter().map(|agent| agent.index()).collect();
            ensure(agents.iter().all(|agent| group.contains(agent)), "a link is not of the group")?;
            ensure(agents.len() == if *modality == Modality::Distributed { group.len() } else { 1 }, "wrong agents")?;
            let next = locate(node, &link.history)?;
            ensure(node.model.intersection(&agents, at).contains(&next), "a link can be ruled out")?;
            at = next;
        }
        let sought = *modality == Modality::Possible;
        let shows = |ring: &Vec<usize>| ring.iter().any(|&it| self.naive.holds(node, it, body, &reason.env) == sought);
        let nearest = node.model.closure(&group, world).iter().position(shows).map(|ring| ring + 1);
        ensure(then.holds == sought, "the chain ends where the formula goes the same way")?;
        ensure(nearest == Some(links.len()), "a shorter chain would do")?;
        ensure(links.len() == 1 || *modality == Modality::Common, "only common knowledge takes several links")?;
        self.reason(node, at, then)
    }

    /// The ways in which the protocol can make a longer history of this world. A history does not say which test was
    /// taken, nor whether a step started a turn, so there may be several.
    pub fn runs(&self, node: &Rc<Node<'s>>, world: usize, history: &History) -> Vec<Vec<Leg<'s>>> {
        if history.steps.len() == node.model.depth() {
            return vec![Vec::new()];
        }
        let mut runs = Vec::new();
        for (step, next) in self.naive.next(node, world) {
            if step.to.model.find(history) == Some(next) {
                let rests = self.runs(&step.to, next, history);
                runs.extend(rests.into_iter().map(|rest| [vec![(step.clone(), next)], rest].concat()));
            }
        }
        runs
    }

    fn run(
        &mut self,
        node: &Rc<Node<'s>>,
        world: usize,
        reason: &Reason,
        legs: &[Leg<'s>],
        then: &Reason,
        end: RunEnd,
    ) -> Replayed {
        let Kind::Temporal { path, operator, hold, goal, bound } = &*reason.formula.kind else { unreachable!() };
        let (naive, env): (_, &Env) = (self.naive, &reason.env);
        let states: Vec<_> =
            [(node, world)].into_iter().chain(legs.iter().map(|(step, next)| (&step.to, *next))).collect();
        let (&(last_node, last), earlier) = states.split_last().expect("a first state");
        let left = legs.iter().try_fold(naive.left(bound, env), |left, (step, _)| left.after(step));
        let left: Left = left.ok_or("the run goes beyond the bound")?;
        let met = |&(node, world): &(&Rc<Node<'s>>, usize)| naive.holds(node, world, goal, env);
        let held =
            |&(node, world): &(&Rc<Node<'s>>, usize)| hold.as_ref().is_none_or(|it| naive.holds(node, world, it, env));
        let next = naive.next(last_node, last);
        ensure(reason.holds == (*path == Path::Some) && then.holds == reason.holds, "a run cannot show this")?;
        match (operator, path) {
            (Temporal::Next, _) => {
                ensure(legs.len() == usize::from(!naive.next(node, world).is_empty()), "not one step")?
            }
            (Temporal::Until, Path::Some) => ensure(earlier.iter().all(held), "the condition gives out on the way")?,
            (Temporal::Always, Path::Every) => {}
            _ => {
                ensure(states.iter().all(|state| met(state) == reason.holds), "the run does not keep clear")?;
                self.census.note(format!("evasion {}", format!("{end:?}").split('(').next().unwrap_or_default()));
                match end {
                    RunEnd::Arrives => ensure(!held(&(last_node, last)), "the run could go on to the goal")?,
                    RunEnd::Stops => ensure(next.is_empty(), "a step is left")?,
                    RunEnd::Bound => {
                        let out = next.is_empty() || next.iter().any(|(step, _)| left.after(step).is_none());
                        ensure(out, "the bound has not run out")?;
                    }
                    RunEnd::Repeats(steps) => {
                        let &(node, world) = earlier.get(steps - node.model.depth()).ok_or("the loop is empty")?;
                        let same = node.model.worlds[world].facts == last_node.model.worlds[last].facts;
                        ensure(same, "the facts are not again what they were")?;
                    }
                }
            }
        }
        self.reason(last_node, last, then)
    }
}
