//! CTL [Clarke et al. 1986] over facts, by symbolic model checking [McMillan 2003]: fixpoints on decision diagrams.
//!
//! If no step's precondition or assignment depends on knowledge, what can follow a state depends on its position and
//! its facts alone. So does any temporal formula about facts, which therefore has an exact set of facts at each
//! position.
//!
//! ```text
//! EX Z       the preimages of Z under the position's moves, and Z itself where a run may stay as it is
//! AX Z       ~EX ~Z
//! φ until ψ  the least Z with Z = ψ ∪ (φ ∩ AX Z), or with EX for `possibly until`
//! ```
//!
//! With a bound there is one Z, called a *ring*, for each amount that is left. Invariant: each ring holds the one
//! before, and is stored only when it is complete.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::bits::{Bits, StepRelation};
use super::induction::case::Case;
use super::induction::relation::Copies;
use super::induction::witness::{successor, value};
use super::rules::RuleSummary;
use super::walk::{Configuration, Simulator, walk};
use super::{Countdown, Example, SearchResult, Setting, Timed, shown_by_a_run, with_room};
use crate::base::{Work, deep};
use crate::engine::dd::{Bdd, Dd};
use crate::engine::graph::bounds::temporal_parts;
use crate::logic::{Bound, Engine, EventId, Flow, FlowArc, FlowStep, Formula, Move, Node, Path, Position, Unit};

/// A set of facts for each node of the flow.
type Sets = Rc<[Bdd]>;

/// The protocol's steps as relations on facts, with the sets of the formulas worked out so far.
pub struct Ctl {
    flow: Flow,
    bits: Bits,
    /// The facts whose values are all of their sorts.
    valid: Bdd,
    /// By step of the flow.
    relations: Vec<StepRelation>,
    /// Where a run may stay as it is: the protocol may stop, or has no step that can happen.
    rests: Vec<Bdd>,
    sets: FxHashMap<Formula, Sets>,
    /// For an `until` and a unit: where it holds part of the way along a run, by how much of its bound is left. The
    /// last entry stands for all later ones if it equals the one before.
    rings: FxHashMap<(Formula, Option<Unit>), Vec<Sets>>,
}

/// Whether a formula is built from facts and `legal` by connectives and the operators of CTL.
fn is_about_facts(setting: &Setting, formula: Formula) -> bool {
    let (store, mut fits) = (&setting.grounder.store, true);
    store.walk([formula], |part, node| {
        let is_connective = matches!(node, Node::Not(_) | Node::And(_) | Node::Or(_) | Node::Xor(_));
        fits &= store.traits(part).factual
            || is_connective
            || matches!(node, Node::Legal(_) | Node::Next(..) | Node::Until { .. });
    });
    fits
}

impl Ctl {
    /// Whether each outermost temporal operator of a formula is about facts.
    pub fn may_apply(setting: &Setting, formula: Formula) -> bool {
        temporal_parts(&setting.grounder.store, formula).into_iter().all(|(part, _)| is_about_facts(setting, part))
    }

    /// `None` if the rules do not allow the method. It takes for granted that no step is meaningless.
    pub fn new(setting: &mut Setting, rules: &RuleSummary, formula: Formula) -> Work<Option<Ctl>> {
        let (most, is_exact) = (setting.grounder.budget.limits.instances as usize, rules.flow.positions.is_some());
        if !is_exact && rules.depends_on_knowledge(setting.grounder) {
            return Ok(None);
        }
        let Some(flow) = Flow::exact(setting.grounder, setting.protocol, setting.position, most)? else {
            return Ok(None);
        };
        let (store, mut updates) = (&setting.grounder.store, Vec::new());
        let mut read = Vec::from_iter(temporal_parts(store, formula).into_iter().map(|part| part.0));
        for step in flow.steps.iter() {
            let FlowStep::Update(update) = step else { unreachable!("an exact flow has only updates") };
            for event in update.events.iter().map(|&event| store.event_model(update.model).event(event)) {
                let mut parts = event.assignments.iter().map(|assignment| assignment.1).chain([event.precondition]);
                if !parts.all(|part| store.traits(part).factual) {
                    return Ok(None);
                }
                read.push(event.precondition);
            }
            updates.push(update.clone());
        }
        let cone = rules.cone(setting, store.variables(read), &[], &|_| false);
        let dd = Rc::new(Dd::new(&setting.grounder.budget, Dd::SHARERS));
        let Some(bits) = Bits::new(dd.clone(), setting.grounder.system, &cone, 1) else { return Ok(None) };
        let mut copies = Copies::new(bits, Rc::new(Case::single()), vec![false; setting.grounder.system.agents].into());
        with_room(|| {
            let valid = copies.law(setting.grounder, setting.start, &cone, 0)?;
            let relations = updates
                .chunks(1)
                .map(|update| copies.step(setting.grounder, update, (0, 0), &dd.yes))
                .collect::<Work<Vec<_>>>()?;
            let mut rests = Vec::new();
            for (arcs, &position) in flow.arcs.iter().zip(flow.positions.iter().flatten()) {
                let ways = arcs.iter().map(|arc| relations[arc.step].preimage(&dd, &valid)).collect::<Work<_>>()?;
                rests.push(if setting.protocol.may_stop(position) { dd.yes.clone() } else { dd.not(&dd.any(ways)?) });
            }
            let (sets, rings) = Default::default();
            Ok(Some(Ctl { flow, bits: copies.bits, valid, relations, rests, sets, rings }))
        })
    }

    /// Turns each outermost temporal operator into a formula about the present facts, and asks the story's model.
    pub fn search(&mut self, setting: &mut Setting, model: &mut dyn Engine, formula: Formula) -> Work<SearchResult> {
        let mut answers = FxHashMap::default();
        for (part, _) in temporal_parts(&setting.grounder.store, formula) {
            let sets = with_room(|| self.sets(setting, part))?;
            answers.insert(part, self.bits.formula(setting.grounder, &sets[0])?);
        }
        let now = setting.grounder.store.resolve_legal(formula, &mut answers);
        let Some(mut history) = model.find(setting.grounder, now)? else { return Ok(SearchResult::Nowhere) };
        let Some(operator) = shown_by_a_run(&setting.grounder.store, formula) else {
            return Ok(SearchResult::Found(Example { history, run: None }));
        };
        let (mut clock, mut most_steps) = (Countdown::new(None), u32::MAX);
        if let Node::Until { path, bound, .. } = *setting.grounder.store.node(operator) {
            clock = Countdown::new(bound);
            // The first actual world to get there has the run of the fewest turns.
            for left in (0..).take_while(|_| path == Path::Some) {
                clock = Countdown::new(Some((left, Unit::Turns)));
                most_steps = bound.filter(|bound| bound.1 == Unit::Steps).map_or(u32::MAX, |bound| bound.0);
                let set = with_room(|| self.until_at(setting, operator, 0, clock))?;
                let soon = self.bits.formula(setting.grounder, &set)?;
                if let Some(found) = model.find(setting.grounder, soon)? {
                    history = found;
                    break;
                }
            }
        }
        let state = model.facts(setting.grounder, &history)?.pop().expect("a history has a start");
        let at = Configuration { state, position: setting.position };
        Ok(match with_room(|| walk(self, setting, at, operator, clock))? {
            // The shortest run within a bound in steps is left to a method that counts both steps and turns.
            Some(run) if run.steps.len() > most_steps as usize => SearchResult::Spent,
            run => SearchResult::Found(Example { history, run }),
        })
    }

    fn each(&self, set: impl FnMut(usize) -> Work<Bdd>) -> Work<Sets> {
        (0..self.flow.arcs.len()).map(set).collect()
    }

    fn sets(&mut self, setting: &mut Setting, formula: Formula) -> Work<Sets> {
        if let Some(known) = self.sets.get(&formula) {
            return Ok(known.clone());
        }
        let (dd, node, mut operands) = (self.bits.dd.clone(), setting.grounder.store.node(formula).clone(), Vec::new());
        let is_factual = setting.grounder.store.traits(formula).factual;
        setting.grounder.store.children(formula, |operand| operands.extend((!is_factual).then_some(operand)));
        let operands = operands.into_iter().map(|it| deep(|| self.sets(setting, it))).collect::<Work<Vec<_>>>()?;
        let (at, nodes) =
            (|node: usize| Vec::from_iter(operands.iter().map(|sets| sets[node].clone())), self.flow.arcs.len());
        let sets = match node {
            _ if is_factual => vec![self.bits.truth(setting.grounder, formula, 0)?; nodes].into(),
            Node::Not(_) => self.each(|node| Ok(dd.not(&operands[0][node])))?,
            Node::And(_) => self.each(|node| dd.all(at(node)))?,
            Node::Or(_) => self.each(|node| dd.any(at(node)))?,
            Node::Xor(_) => self.each(|node| dd.fold(at(node), false, Dd::xor))?,
            Node::Next(path, _) => {
                self.each(|node| self.step(node, path, &operands[0][node], |arc| Some(&operands[0][arc.to])))?
            }
            Node::Until { bound, .. } => (0..nodes)
                .map(|node| self.until_at(setting, formula, node, Countdown::new(bound)))
                .collect::<Work<_>>()?,
            Node::Legal(pattern) => {
                let legal = |position: Position| {
                    let legal = setting.protocol.legality(setting.grounder, position, &pattern)?;
                    self.bits.truth(setting.grounder, legal, 0)
                };
                self.flow.positions.iter().flatten().copied().map(legal).collect::<Work<_>>()?
            }
            other => unreachable!("{other:?} is not about facts"),
        };
        self.sets.insert(formula, sets.clone());
        Ok(sets)
    }

    /// Where some successor, or every successor, of a state at a node is in its set: `own` if it stays as it is, and
    /// otherwise the one for its arc.
    fn step<'a>(&self, node: usize, path: Path, own: &Bdd, after: impl Fn(&FlowArc) -> Option<&'a Bdd>) -> Work<Bdd> {
        let dd = &self.bits.dd;
        let sought = |set: &Bdd| if path == Path::Some { set.clone() } else { dd.not(set) };
        let mut ways = vec![dd.and(&self.rests[node], &sought(own))?];
        for arc in &self.flow.arcs[node] {
            ways.push(self.relations[arc.step].preimage(dd, &sought(after(arc).unwrap_or(&dd.no)))?);
        }
        Ok(sought(&dd.any(ways)?))
    }

    /// Where an `until` holds at a node, with some of its bound left.
    fn until_at(&mut self, setting: &mut Setting, formula: Formula, node: usize, clock: Countdown) -> Work<Bdd> {
        let (left, unit) = (clock.left.map_or(0, |left| left.0 as usize), clock.left.map(|left| left.1));
        loop {
            let rings = self.rings.entry((formula, unit)).or_default();
            if rings.len() > left || rings.len() > 1 && rings[rings.len() - 1] == rings[rings.len() - 2] {
                break;
            }
            let fewer = rings.last().cloned();
            let ring = self.fixpoint(setting, formula, clock.left, fewer.as_deref())?;
            self.rings.entry((formula, unit)).or_default().push(ring);
        }
        let rings = &self.rings[&(formula, unit)];
        let [same, fewer] =
            [Some(left), left.checked_sub(1)].map(|left| Some(rings[left?.min(rings.len() - 1)].clone()));
        match same.expect("it has been worked out") {
            same if clock.first => self.unfold(setting, formula, (node, clock), &same, fewer.as_deref()),
            same => Ok(same[node].clone()),
        }
    }

    /// `goal | hold & next until`, where the `until` holds in `same` with as much of its bound left, and in `fewer`
    /// with one less.
    fn unfold(
        &mut self,
        setting: &mut Setting,
        formula: Formula,
        (node, clock): (usize, Countdown),
        same: &[Bdd],
        fewer: Option<&[Bdd]>,
    ) -> Work<Bdd> {
        let Node::Until { path, hold, goal, .. } = *setting.grounder.store.node(formula) else {
            unreachable!("it is an until")
        };
        let (hold, goal, dd) = (self.sets(setting, hold)?, self.sets(setting, goal)?, self.bits.dd.clone());
        // A run that rests short of the goal never gets there.
        let next = self.step(node, path, &dd.no, |arc| {
            if clock.counts(arc.starts_turn, arc.in_turn) { fewer } else { Some(same) }.map(|sets| &sets[arc.to])
        })?;
        dd.and(&self.valid, &dd.or(&goal[node], &dd.and(&hold[node], &next)?)?)
    }

    /// The least sets that unfold to themselves.
    fn fixpoint(&mut self, setting: &mut Setting, formula: Formula, left: Bound, fewer: Option<&[Bdd]>) -> Work<Sets> {
        let nodes = self.flow.arcs.len();
        let (mut sets, mut sources) =
            (fewer.map_or_else(|| vec![self.bits.dd.no.clone(); nodes], <[_]>::to_vec), vec![Vec::new(); nodes]);
        for (from, arcs) in self.flow.arcs.iter().enumerate() {
            let free = arcs.iter().filter(|arc| !Countdown { left, first: false }.counts(arc.starts_turn, arc.in_turn));
            free.for_each(|arc| sources[arc.to].push(from));
        }
        let mut stale = BTreeSet::from_iter(0..nodes);
        while let Some(node) = stale.pop_last() {
            setting.grounder.budget.clock()?;
            let set = self.unfold(setting, formula, (node, Countdown { left, first: false }), &sets, fewer)?;
            if std::mem::replace(&mut sets[node], set) != sets[node] {
                stale.extend(&sources[node]);
            }
        }
        Ok(sets.into())
    }
}

impl Simulator for Ctl {
    type State = Vec<i64>;

    fn after(&mut self, setting: &mut Setting, facts: &Vec<i64>, step: &Move, id: EventId) -> Work<Option<Vec<i64>>> {
        let store = &setting.grounder.store;
        let event = store.event_model(step.model).event(id);
        Ok((value(store, event.precondition, facts) == Some(1)).then(|| successor(store, event, facts)).flatten())
    }

    fn is(&mut self, setting: &mut Setting, at: &Configuration<Self::State>, what: Timed, value: bool) -> Work<bool> {
        let node = self.flow.nodes_at(setting.protocol, at.position).pop().unwrap_or(0);
        let set = match what.clock {
            Some(clock) => self.until_at(setting, what.formula, node, clock)?,
            None => self.sets(setting, what.formula)?[node].clone(),
        };
        Ok(self.bits.contains(&set, std::slice::from_ref(&at.state)) == value)
    }

    fn key(facts: &Vec<i64>) -> Option<Vec<i64>> {
        Some(facts.clone())
    }
}
