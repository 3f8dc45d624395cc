//! The forward search of [`crate::engine::graph::planner`] as a method: `reachable` and `always` from a few worlds.

use rustc_hash::FxHashMap;

use super::graphs::{classes_for, include_relations, plan_for, without_agents};
use super::listing::pay_for_listing;
use super::{Argued, Finding, Progress, Prover, Question, Undecided, rationed};
use crate::base::{Work, counted};
use crate::check::{Account, Context, Coverage, Method, Search, StoryState};
use crate::engine::explicit::signature::Signature;
use crate::engine::graph::planner::{Plan, Planner, Reachability, Tools};
use crate::engine::graph::pointed::{PointedModels, PointedState};
use crate::engine::graph::runs::Ending;
use crate::engine::graph::seating::Seating;
use crate::engine::proof::{Example, Run};
use crate::logic::{Formula, History, Node, Path, Store, Unit};

/// Each actual world has models of its own here, so with more than these the state graph does better.
const MOST_ACTUAL: usize = 64;
const MOST_INITIAL: f64 = 40_000.0;
/// Where the state graph is likely to do better, this method takes only one part in so many of its ration.
const DEFERENCE: u64 = 32;

/// What the searches for one check share.
pub struct Searches {
    models: PointedModels,
    /// By question and roots.
    answers: FxHashMap<(Reachability, Vec<PointedState>), (Option<Plan>, Search)>,
}

/// A question that is being searched.
struct Task {
    shared: Searches,
    question: Reachability,
    /// Whether each actual world needs a run of its own.
    is_of_each: bool,
    /// Whether the state graph has a reduction that this search lacks.
    has_rival: bool,
    /// The different states at the actual worlds, each with a history.
    roots: Vec<(PointedState, History)>,
    /// How many of them are known to have a run, and the largest search for one.
    passed: usize,
    largest: Option<Search>,
    planner: Option<Planner>,
}

#[derive(Default)]
pub struct BySearch(Option<Task>);

/// What a formula says or denies that some run does, and whether it denies it.
fn reachability(store: &Store, formula: Formula) -> Option<(Reachability, bool)> {
    let operator = if let Node::Not(inner) = *store.node(formula) { inner } else { formula };
    let Node::Until { path: Path::Some, hold, goal, bound } = *store.node(operator) else { return None };
    let is_timeless = [hold, goal].iter().all(|&operand| !store.traits(operand).temporal);
    is_timeless.then_some((Reachability { hold, goal, bound }, operator != formula))
}

impl Task {
    /// `None` if this method is not for the question.
    fn new(cx: &mut Context, state: &mut StoryState, asked: &Question) -> Work<Option<Task>> {
        let telling = asked.telling(&mut cx.grounder.store);
        let is_listable = cx.start.estimate(cx.grounder.system) <= MOST_INITIAL;
        let Some((question, is_of_each)) = reachability(&cx.grounder.store, telling).filter(|_| is_listable) else {
            return Ok(None);
        };
        pay_for_listing(cx, state, state.engine.kind())?;
        if state.engine.explicit(&mut cx.grounder)?.actual().count_ones(..) > MOST_ACTUAL {
            return Ok(None);
        }
        include_relations(cx, state, asked.formula)?;
        let classes = classes_for(cx, asked.term, asked.env)?;
        let plan = plan_for(cx, state, asked.formula, classes)?;
        let story = state.engine.explicit(&mut cx.grounder)?;
        if story.actual().count_ones(..) > MOST_ACTUAL {
            return Ok(None);
        }
        let kept = cx.time.searches.take().filter(|kept| kept.models.signature.groups == plan.groups);
        let mut shared = kept.unwrap_or_else(|| {
            let signature =
                Signature::new(story.signature().layout.clone(), plan.groups.clone(), &cx.start, &cx.grounder.store);
            Searches { models: PointedModels::new(signature), answers: FxHashMap::default() }
        });
        let (model, mut roots) = (plan.cut(story.signature(), story.model()), Vec::<(PointedState, History)>::new());
        for world in story.actual().ones() {
            let root = shared.models.enter(&cx.grounder, &model, world, state.position)?;
            if roots.iter().all(|known| known.0 != root) {
                roots.push((root, story.history_to(world)));
            }
        }
        let seating = Seating::new(&cx.grounder, story.signature().layout.clone(), &plan);
        let has_rival = plan.depth.is_some()
            || !plan.classes.nontrivial().is_empty()
            || !seating.is_trivial() && seating.has_many_twins(&cx.grounder, &model)?;
        Ok(Some(Task { shared, question, is_of_each, has_rival, roots, passed: 0, largest: None, planner: None }))
    }

    /// A shortest run from any of some roots, with how much was searched for it.
    fn answer(&mut self, cx: &mut Context, roots: Vec<PointedState>) -> Work<(Option<Plan>, Search)> {
        let key = (self.question, roots);
        if let Some(known) = self.shared.answers.get(&key) {
            return Ok(known.clone());
        }
        let tools =
            &mut Tools { grounder: &mut cx.grounder, protocol: &mut cx.protocol, models: &mut self.shared.models };
        let planner = self.planner.get_or_insert_with(|| Planner::new(tools, key.0, &key.1));
        let plan = planner.search(tools)?;
        let coverage = match (&plan, self.question.bound) {
            (Some(plan), _) => Coverage::Partial { turns: run_of(plan).turns() },
            (None, Some((bound, unit))) => Coverage::Bounded { bound, unit },
            (None, None) => Coverage::Closed { turns: planner.cost.saturating_sub(1) },
        };
        let planner = self.planner.take().expect("just made");
        let (models, mut states, mut boundary_states, mut boundary_models) = (&self.shared.models, 0, 0, 0);
        for state in planner.states() {
            let (size, is_boundary) =
                (models.size(state) as u64, u64::from(cx.protocol.is_boundary(models.position(state))));
            states += size;
            boundary_states += is_boundary * size;
            boundary_models += is_boundary;
        }
        let reductions = Vec::from_iter(without_agents(cx, &self.shared.models.signature.groups));
        let search = Search { coverage, states, boundary_states, boundary_models, reductions, stands_for: None };
        Ok(self.shared.answers.entry(key).or_insert((plan, search)).clone())
    }

    /// The search for an earlier goal whose run from this root meets this goal too, as it mostly does when a question
    /// is asked again to see what its answer rests on.
    fn earlier_run(&self, cx: &Context, root: PointedState) -> Work<Option<Search>> {
        for ((earlier, _), (plan, search)) in &self.shared.answers {
            if let Some(plan) = plan.as_ref().filter(|plan| plan.root == root)
                && (self.question.hold, self.question.bound) == (Formula::TRUE, earlier.bound)
                && self.shared.models.holds(&cx.grounder, plan.end, self.question.goal)?
            {
                return Ok(Some(search.clone()));
            }
        }
        Ok(None)
    }

    /// An actual history at which the telling formula is true, if there is one.
    fn example(&mut self, cx: &mut Context) -> Work<(Option<Example>, Vec<Search>)> {
        if !self.is_of_each {
            let (plan, search) = self.answer(cx, self.roots.iter().map(|root| root.0).collect())?;
            let example = |plan: Plan| {
                let history =
                    self.roots.iter().find(|root| root.0 == plan.root).expect("it starts at a root").1.clone();
                Example { history, run: Some(run_of(&plan)) }
            };
            return Ok((plan.map(example), vec![search]));
        }
        while let Some((root, history)) = self.roots.get(self.passed).cloned() {
            let search = match self.earlier_run(cx, root)? {
                Some(search) => search,
                None => match self.answer(cx, vec![root])? {
                    (Some(_), search) => search,
                    (None, search) => return Ok((Some(Example { history, run: None }), vec![search])),
                },
            };
            self.largest = self.largest.take().into_iter().chain([search]).max_by_key(|search| search.states);
            self.passed += 1;
        }
        Ok((None, Vec::from_iter(self.largest.take())))
    }
}

fn run_of(plan: &Plan) -> Run {
    Run { steps: plan.steps.clone(), ending: Ending::Arrives }
}

fn account(summary: String, turns: Option<u32>) -> Account {
    Account { method: Method::Search, summary, outline: Vec::new(), turns }
}

impl Prover for BySearch {
    fn advance(&mut self, cx: &mut Context, state: &mut StoryState, question: &Question, share: u64) -> Work<Progress> {
        if self.0.is_none() {
            let Some(task) = rationed(cx, share / DEFERENCE + 1, |cx| Task::new(cx, state, question))? else {
                return Ok(Progress::Paused);
            };
            self.0 = task;
        }
        let Some(Task { has_rival, .. }) = self.0 else { return Ok(Progress::Spent) };
        let progress = rationed(cx, if has_rival { share / DEFERENCE + 1 } else { share }, |cx| {
            let task = self.0.as_mut().expect("just made");
            let (example, searches) = task.example(cx)?;
            cx.time.searches = self.0.take().map(|task| task.shared);
            let account = account("by a forward search from the actual worlds".into(), None);
            Ok(Progress::Settled(Finding::Argued(Box::new(Argued { example, witness: None, account, searches }))))
        });
        Ok(progress?.unwrap_or(Progress::Paused))
    }

    fn retire(&mut self, _: &mut Context, _: &mut StoryState, undecided: &mut Undecided) {
        let Some(Task { question, planner: Some(planner), .. }) = self.0.take() else { return };
        let in_turns = !matches!(question.bound, Some((_, Unit::Steps)));
        if let Some(clear @ 1..) = planner.cost.checked_sub(1) {
            let within = counted(clear, if in_turns { "turn" } else { "step" });
            let summary = format!("a forward search shows that nothing settles it within {within}");
            undecided.tried.push(account(summary, in_turns.then_some(clear)));
        }
    }
}
