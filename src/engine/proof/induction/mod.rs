//! `always φ` for runs of any length, by an inductive invariant of a few histories side by side.
//!
//! `K_a ψ` fails only if there is a second history, which a cannot tell from the real one, where ψ is false. So a claim
//! that things are known is a safety property of copies of the system that step together. That is *self-composition*
//! [Barthe et al. 2011].
//!
//! The *violation*, `~φ`, is split into cases, each an *obligation* to show that it cannot happen. Each is tried on a
//! series of abstractions [Clarke et al. 1994], from the coarsest up.
//!
//! Invariant: an abstraction allows at least what can really happen. So one that cannot reach the violation is a proof.
//! One that can gives a lower bound on the turns of a counterexample, and guides the search for a real one.

mod audit;
mod backward;
pub mod case;
mod composition;
mod concretise;
mod obligation;
pub(super) mod relation;
pub mod witness;

use std::rc::Rc;

use self::case::Case;
pub use self::composition::Conjecture;
use self::concretise::Concretiser;
pub use self::obligation::ProofOutline;
use self::obligation::{Obligation, ProofInputs};
use self::relation::Copies;
use self::witness::Witness;
use super::bits::Bits;
use super::rules::{RuleSummary, boxes, fault};
use super::{Example, SearchResult, Setting, with_room};
use crate::base::{Limit, Stop, Work};
use crate::engine::dd::Dd;
use crate::engine::symbolic::SymbolicModel;
use crate::logic::{Bound, Change, Formula, Unit};

/// That no state within a bound makes a formula true.
pub struct SafetyClaim {
    pub violation: Formula,
    pub bound: Bound,
    /// What has been proved of every state already.
    pub lemmas: Vec<Formula>,
}

/// A proof under way that no reachable state makes a formula true.
pub struct Induction {
    inputs: ProofInputs,
    violation: Formula,
    bound: Bound,
    /// One for each case. If a step can be meaningless, the first is to show that none is.
    obligations: Vec<Obligation>,
    initial: Option<SymbolicModel>,
    /// The histories that show a counterexample, if they alone do.
    pub witness: Option<Witness>,
}

/// What came of the work on one attempt.
enum AttemptResult {
    Found(Example),
    /// Its search for a counterexample must wait until no other case can be shorter.
    Waits,
    Done,
}

impl Induction {
    /// `None` if the method does not apply.
    pub fn new(setting: &mut Setting, rules: Rc<RuleSummary>, claim: SafetyClaim) -> Work<Option<Induction>> {
        let SafetyClaim { violation, bound, lemmas } = claim;
        let (system, grounder) = (setting.grounder.system, &mut *setting.grounder);
        let read = rules.models.iter().flat_map(|&model| grounder.store.event_model(model).formulas(&grounder.store));
        let boxes = boxes(&grounder.store, read.chain([violation]));
        let told =
            setting.story.iter().filter_map(|entry| if let Change::Update(it) = entry { Some(it.model) } else { None });
        let others = Vec::from_iter(told.chain(boxes.iter().copied()));
        let infallible: Rc<[bool]> = rules.infallible(grounder, &others).into();
        let Some(cases) = Case::split(&mut grounder.store, &infallible, violation) else { return Ok(None) };
        let [faults, in_boxes] = [&rules.models, &boxes].map(|models| {
            let faults = Vec::from_iter(models.iter().map(|&model| fault(&mut grounder.store, model)));
            grounder.store.or(faults)
        });
        let dd = Rc::new(Dd::new(&grounder.budget, Dd::SHARERS));
        if in_boxes != Formula::FALSE {
            let cone = grounder.store.variables([in_boxes]);
            let Some(bits) = Bits::new(dd.clone(), system, &cone, 1) else { return Ok(None) };
            let mut copies = Copies::new(bits, Rc::new(Case::single()), infallible.clone());
            if with_room(|| {
                dd.meet(&copies.law(grounder, setting.start, &cone, 0)?, &copies.may(grounder, in_boxes, true, 0, 0)?)
            })? {
                return Ok(None);
            }
        }
        let inputs = ProofInputs { rules, dd, infallible, lemmas, others };
        let faultless =
            (faults != Formula::FALSE).then(|| Obligation::new(setting, &inputs, Case::single(), Some(faults)));
        let of_cases = cases.into_iter().map(|case| Obligation::new(setting, &inputs, case, None));
        let obligations = faultless.into_iter().chain(of_cases).collect();
        Ok(Some(Induction { inputs, violation, bound, obligations, initial: None, witness: None }))
    }

    /// What the proof of each case rests on, for the cases that are proved.
    pub fn outlines(&self) -> Vec<ProofOutline> {
        self.obligations.iter().filter_map(|obligation| obligation.proof.clone()).collect()
    }

    /// No counterexample takes fewer turns than these.
    pub fn floor(&self) -> u32 {
        let open = self.obligations.iter().filter(|obligation| obligation.proof.is_none());
        open.map(|obligation| obligation.floor).min().unwrap_or(0)
    }

    /// Gives each open attempt some work, the coarser ones more. `None` if that was not enough.
    pub fn advance(&mut self, setting: &mut Setting, share: u64) -> Work<Option<SearchResult>> {
        let mut starved = 0;
        for obligation in 0..self.obligations.len() {
            let (mut at, mut share) = (0, share / (1 + starved));
            while at < self.obligations[obligation].attempts.len() && self.obligations[obligation].proof.is_none() {
                let ration = setting.grounder.budget.ration(share);
                let result = with_room(|| self.work_on(setting, obligation, at));
                match (setting.grounder.budget.end(ration), result) {
                    (_, Ok(AttemptResult::Found(example))) => return Ok(Some(SearchResult::Found(example))),
                    (_, Ok(AttemptResult::Waits)) => at += 1,
                    (true, Err(Stop::Limit(Limit::Time(_)))) => (at, share, starved) = (at + 1, share / 4, starved + 1),
                    (false, Err(Stop::Limit(limit @ Limit::Time(_)))) => return Err(limit.into()),
                    (_, Ok(AttemptResult::Done) | Err(_)) => self.obligations[obligation].remove(at),
                }
            }
        }
        let can_concretise =
            |obligation: &Obligation| (0..obligation.attempts.len()).any(|at| self.can_concretise(obligation, at));
        Ok(match self.obligations.iter().all(|obligation| obligation.proof.is_some()) {
            true => Some(SearchResult::Nowhere),
            false => (starved == 0 && !self.obligations.iter().any(can_concretise)).then_some(SearchResult::Spent),
        })
    }

    /// Whether a run as short as an attempt allows would be the shortest of all.
    fn can_concretise(&self, obligation: &Obligation, at: usize) -> bool {
        let is_meaningful = self.obligations.iter().all(|obligation| !obligation.faults || obligation.proof.is_some());
        is_meaningful && obligation.proof.is_none() && obligation.attempts[at].distance == Some(self.floor())
    }

    fn work_on(&mut self, setting: &mut Setting, obligation: usize, at: usize) -> Work<AttemptResult> {
        let (faults, is_temporal) =
            (self.obligations[obligation].faults, setting.grounder.store.traits(self.violation).temporal);
        // A violation that speaks of time looks beyond the bound, where the steps must make sense too.
        let turns = self.bound.filter(|bound| bound.1 == Unit::Turns && !(faults && is_temporal)).map(|bound| bound.0);
        let guides = self.obligations[obligation].work_on(setting, &self.inputs, at, turns)?;
        if !guides || faults || is_temporal || matches!(self.bound, Some((_, Unit::Steps))) {
            return Ok(AttemptResult::Done);
        } else if std::mem::take(&mut self.obligations[obligation].attempts[at].defers)
            || !self.can_concretise(&self.obligations[obligation], at)
        {
            return Ok(AttemptResult::Waits);
        }
        let (turns, (attempt, copies, composed)) = (self.floor(), self.obligations[obligation].searched(at));
        for (_, search) in &mut attempt.searches {
            while !search.is_closed && search.rings.len() <= turns as usize {
                search.deepen(&self.inputs.dd)?;
            }
        }
        let initial = match &mut self.initial {
            Some(initial) => initial,
            unbuilt => unbuilt.insert(SymbolicModel::with_share(setting.grounder, setting.start.clone())?),
        };
        let mut concretiser = Concretiser {
            setting,
            copies,
            composed,
            flow: &self.inputs.rules.flow,
            guides: &attempt.searches,
            initial,
            violation: self.violation,
        };
        let Some((example, witness)) = concretiser.run(turns)? else { return Ok(AttemptResult::Done) };
        self.witness = witness;
        Ok(AttemptResult::Found(example))
    }
}
