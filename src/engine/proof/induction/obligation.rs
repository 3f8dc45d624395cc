//! The abstractions [Clarke et al. 1994] on which one case is tried, from the coarsest up.
//!
//! A coarser one follows fewer variables, keeps less of the deal, lets steps come in any order, or looks at one copy at
//! a time. It is smaller, and allows more that cannot really happen. An *attempt* is a backward search on one of them.
//!
//! Invariant: every real run is a path of each abstraction. So any attempt may prove the case impossible, and `floor`
//! never exceeds the turns of a real counterexample. A proof is kept only if it passes the audit.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::audit;
use super::backward::BackwardSearch;
use super::case::Case;
use super::composition::{Conjecture, Precision, SelfComposition};
use super::relation::Copies;
use crate::base::Work;
use crate::engine::dd::Dd;
use crate::engine::proof::Setting;
use crate::engine::proof::bits::Bits;
use crate::engine::proof::rules::RuleSummary;
use crate::logic::{EventModelId, Formula, Node, Quota, Var};

/// With more variables than this in its cone, each copy is tried by itself before all are together.
const MANY_VARIABLES: usize = 32;

/// For an abstraction: more variables, which quotas, whether with the lemmas, and whether in the protocol's order too.
type AbstractionPlan<'a> = (&'a [Var], &'a dyn Fn(&Quota) -> bool, bool, bool);

/// What all the obligations of one claim share.
pub struct ProofInputs {
    pub rules: Rc<RuleSummary>,
    pub dd: Rc<Dd>,
    pub infallible: Rc<[bool]>,
    pub lemmas: Vec<Formula>,
    /// The event models of the story and of the boxes.
    pub others: Vec<EventModelId>,
}

/// One case that must be shown not to happen, with the attempts to show it.
pub struct Obligation {
    case: Rc<Case>,
    /// Whether the violation is a meaningless step, and not the case.
    pub faults: bool,
    abstractions: Vec<Abstraction>,
    /// Those that may yet give something.
    pub attempts: Vec<Attempt>,
    /// The case does not happen in fewer turns than these.
    pub floor: u32,
    pub proof: Option<ProofOutline>,
}

/// What some attempts follow, with the diagrams that they share.
struct Abstraction {
    cone: Rc<[Var]>,
    /// The quotas of the deal that it keeps, by number.
    quotas: Vec<usize>,
    lemmas: bool,
    copies: Option<Copies>,
    /// With steps in any order, and in the protocol's.
    composed_by_order: [Option<SelfComposition>; 2],
}

/// One abstraction of a case, with the backward searches on it.
pub struct Attempt {
    abstraction: usize,
    ordered: bool,
    apart: bool,
    /// Each with the one copy that it is about, unless it is about all.
    pub searches: Vec<(Option<usize>, BackwardSearch)>,
    /// The fewest turns to the violation, once every search has reached the start.
    pub distance: Option<u32>,
    /// Whether it lets the next attempt seek a counterexample first, once, since that is the better guide.
    pub defers: bool,
}

/// What the proof of one case rests on.
#[derive(Clone)]
pub struct ProofOutline {
    pub case: Rc<Case>,
    pub faults: bool,
    pub cone: Rc<[Var]>,
    pub ordered: bool,
    pub lemmas: bool,
    /// The copy that could not get there by itself, if it was one.
    pub apart: Option<usize>,
    pub invariants: Vec<Conjecture>,
    /// How many rounds of backward steps found the dangerous states, and how many nodes their diagrams have.
    pub rounds: usize,
    pub nodes: usize,
    /// Whether it is a proof only for the claim's bound.
    pub bounded: bool,
}

impl Obligation {
    /// With `faults`, for that formula of when some step is meaningless, in place of the case.
    pub fn new(setting: &Setting, inputs: &ProofInputs, case: Case, faults: Option<Formula>) -> Obligation {
        let (system, store) = (setting.grounder.system, &setting.grounder.store);
        let formulas = faults.map_or_else(|| case.formulas(store), |faults| vec![faults]);
        let (read, mut literals) = (store.variables(formulas.iter().copied()), FxHashSet::default());
        store.walk(formulas, |_, node| {
            literals.extend(if let Node::Is(var, value) = *node { Some((var, value)) } else { None })
        });
        let is_single = |quota: &Quota| quota.count == 1;
        let is_named =
            |quota: &Quota| is_single(quota) && quota.vars.iter().any(|&var| literals.contains(&(var, quota.value)));
        let (helped, every) = (faults.is_none() && !inputs.lemmas.is_empty(), Vec::from_iter(system.present_vars()));
        let of_lemmas = if helped { store.variables(inputs.lemmas.iter().copied()) } else { Vec::new() };
        let plans: [AbstractionPlan; 6] = [
            (&[], &|_| false, false, false),
            (&[], &is_named, false, false),
            (&[], &is_single, false, true),
            (&of_lemmas, &is_single, helped, true),
            (&every, &is_single, helped, true),
            (&every, &|_| true, helped, true),
        ];
        let (mut abstractions, mut attempts) = (Vec::<Abstraction>::new(), Vec::<Attempt>::new());
        for (more, keeps, lemmas, in_order) in plans {
            let seeds = [&read[..], more, if lemmas { &of_lemmas } else { &[] }].concat();
            let cone = Rc::<[Var]>::from(inputs.rules.cone(setting, seeds, &inputs.others, keeps));
            let is_kept = |quota: &Quota| keeps(quota) && quota.vars.iter().all(|var| cone.binary_search(var).is_ok());
            let quotas = Vec::from_iter((0..system.quotas.len()).filter(|&at| is_kept(&system.quotas[at])));
            // To leave out a few quotas saves less than building the same steps again costs.
            if attempts.iter().all(|attempt| attempt.abstraction == 0)
                && abstractions.first().is_some_and(|it| it.quotas.is_empty() && it.cone == cone && !quotas.is_empty())
            {
                (abstractions, attempts) = Default::default();
            }
            let splits = case.copies.len() > 1 && cone.len() > MANY_VARIABLES;
            if abstractions
                .last()
                .is_none_or(|last| (&last.cone, &last.quotas, last.lemmas) != (&cone, &quotas, lemmas))
            {
                abstractions.push(Abstraction { cone, quotas, lemmas, copies: None, composed_by_order: [None, None] });
            }
            // With one position, the protocol has no order to leave out.
            let (abstraction, has_order) = (abstractions.len() - 1, inputs.rules.flow.arcs.len() > 2);
            for (ordered, apart) in [(false, true), (false, false), (true, true), (true, false)] {
                let is_new =
                    !attempts.iter().any(|it| (it.abstraction, it.ordered, it.apart) == (abstraction, ordered, apart));
                if is_new && (splits || !apart) && if ordered { in_order || !has_order } else { has_order } {
                    attempts.push(Attempt {
                        abstraction,
                        ordered,
                        apart,
                        searches: Vec::new(),
                        distance: None,
                        defers: apart,
                    });
                }
            }
        }
        Obligation { case: Rc::new(case), faults: faults.is_some(), abstractions, attempts, floor: 0, proof: None }
    }

    /// Drops an attempt, and the diagrams that no other needs.
    pub fn remove(&mut self, at: usize) {
        let gone = self.attempts.remove(at).abstraction;
        if self.attempts.iter().all(|attempt| attempt.abstraction != gone) {
            (self.abstractions[gone].copies, self.abstractions[gone].composed_by_order) = Default::default();
        }
    }

    /// An attempt that has been searched, with its self-composition.
    pub fn searched(&mut self, at: usize) -> (&mut Attempt, &mut Copies, &SelfComposition) {
        let attempt = &mut self.attempts[at];
        let Abstraction { copies, composed_by_order, .. } = &mut self.abstractions[attempt.abstraction];
        let (copies, composed) =
            copies.as_mut().zip(composed_by_order[usize::from(attempt.ordered)].as_ref()).expect("it has been built");
        (attempt, copies, composed)
    }

    /// Searches until an attempt has a proof, for the bound in turns if there is one, or reaches the start. After a
    /// limit, it goes on from about where it was. Says whether it gives the best floor so far, and so can guide the
    /// search for a counterexample.
    pub fn work_on(
        &mut self,
        setting: &mut Setting,
        inputs: &ProofInputs,
        at: usize,
        turns: Option<u32>,
    ) -> Work<bool> {
        let Attempt { abstraction, ordered, apart, .. } = self.attempts[at];
        let Abstraction { cone, quotas, lemmas, copies, composed_by_order } = &mut self.abstractions[abstraction];
        let (dd, case) = (&inputs.dd, &self.case);
        if copies.is_none() {
            let bits = Bits::new(dd.clone(), setting.grounder.system, cone, case.copies.len());
            *copies = bits.map(|bits| Copies::new(bits, case.clone(), inputs.infallible.clone()));
        }
        let Some(copies) = copies else { return Ok(false) };
        let composed = match &mut composed_by_order[usize::from(ordered)] {
            Some(composed) => composed,
            unbuilt => {
                let lemmas = if *lemmas { &inputs.lemmas[..] } else { &[] };
                let precision = Precision { rules: &inputs.rules, cone, quotas, ordered, faults: self.faults, lemmas };
                unbuilt.insert(SelfComposition::new(setting, copies, &precision)?)
            }
        };
        let searches = &mut self.attempts[at].searches;
        let lanes = if apart { (0..case.copies.len()).rev().map(Some).collect() } else { vec![None] };
        for (lane, copy) in lanes.into_iter().enumerate() {
            if searches.len() == lane {
                let own = copy.map_or_else(|| Ok(composed.clone()), |copy| composed.apart(copies, copy))?;
                searches.push((copy, BackwardSearch::new(own)));
            }
            let search = &mut searches[lane].1;
            let is_beyond = |search: &BackwardSearch| ordered && turns.is_some_and(|turns| search.floor() > turns);
            while search.distance.is_none() && !search.is_closed && !is_beyond(search) {
                setting.grounder.budget.clock()?;
                search.deepen(dd)?;
                self.floor = if ordered { search.floor().max(self.floor) } else { self.floor };
            }
            if search.distance.is_none() {
                let (rounds, bounded) = (search.rings.len(), !search.is_closed);
                let dangers = &search.rings[if bounded { 0 } else { rounds - 1 }..];
                let is_confirmed = audit::keeps_its_invariant(dd, composed)?
                    && audit::is_safe(dd, &search.composed, dangers, bounded)?;
                debug_assert!(is_confirmed, "a proof failed its audit");
                let nodes =
                    FxHashSet::from_iter(&dangers[dangers.len() - 1]).into_iter().map(|set| dd.size(set) - 1).sum();
                let outline = ProofOutline {
                    case: case.clone(),
                    faults: self.faults,
                    cone: cone.clone(),
                    ordered,
                    lemmas: *lemmas,
                    apart: copy,
                    invariants: composed.kept.clone(),
                    rounds,
                    nodes,
                    bounded,
                };
                self.proof = is_confirmed.then_some(outline);
                return Ok(false);
            }
        }
        let distance = searches.iter().map(|search| search.1.floor()).max();
        self.attempts[at].distance = distance.filter(|&distance| ordered && distance == self.floor);
        Ok(self.attempts[at].distance.is_some())
    }
}
