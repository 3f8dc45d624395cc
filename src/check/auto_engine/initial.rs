//! Each engine's initial model, and a first guess at which engine suits a spec.

use std::sync::Arc;

use super::GROWN;
use crate::base::{Budget, Limit, Stop, Work};
use crate::check::EngineKind;
use crate::engine::explicit::ExplicitModel;
use crate::engine::symbolic::SymbolicModel;
use crate::logic::{Arithmetic, Grounder, InitialConditions, Node};

/// Up to this many initial worlds, listing them is likely to be the quicker way.
pub const FEW: f64 = 40_000.0;
/// The same for the values of all variables at all worlds, if those are read off a diagram.
const FEW_VALUES: f64 = 4e6;
/// Steps for the diagram of the initial worlds before the race begins. One that is half made is lost, so they are many.
const FIRST_TRY: u64 = 1 << 21;

/// They are made when first needed, and shared by all the stories.
pub struct InitialModels {
    start: Arc<InitialConditions>,
    explicit: Option<Work<ExplicitModel>>,
    symbolic: Option<Work<SymbolicModel>>,
}

impl InitialModels {
    pub fn new(start: Arc<InitialConditions>) -> InitialModels {
        InitialModels { start, explicit: None, symbolic: None }
    }

    /// About how many worlds there would be without the initial conditions.
    pub fn worlds(&self, grounder: &Grounder) -> f64 {
        self.start.estimate(grounder.system)
    }

    fn may_be_too_many(&self, grounder: &Grounder) -> bool {
        self.worlds(grounder) > grounder.budget.limits.worlds as f64 * 1.001
    }

    /// Fails if it is plain, with no work, that the worlds are too many to list.
    pub fn vet_listing(&self, grounder: &Grounder) -> Work<()> {
        let is_plain = self.start.conditions.is_empty() && self.may_be_too_many(grounder);
        grounder.budget.worlds(if is_plain { usize::MAX } else { 0 })
    }

    pub(super) fn symbolic(&mut self, grounder: &Grounder) -> Work<SymbolicModel> {
        let initial = self.symbolic.take().unwrap_or_else(|| SymbolicModel::new(grounder, self.start.clone()));
        self.symbolic = lasting(grounder, &initial);
        initial
    }

    pub(super) fn explicit(&mut self, grounder: &Grounder) -> Work<ExplicitModel> {
        if let Some(known) = &self.explicit {
            return known.clone();
        }
        self.vet_listing(grounder)?;
        let mut worlds = None;
        // Conditions may leave few worlds among very many valuations, and the diagram finds them without a search. But
        // in a race it may be the diagram that is slow.
        if self.may_be_too_many(grounder) && (matches!(self.symbolic, Some(Ok(_))) || !grounder.budget.counts_worlds) {
            let diagram = self.symbolic(grounder)?;
            let count = diagram.initial_size(grounder)?.0.try_into().unwrap_or(usize::MAX);
            grounder.budget.worlds(count)?;
            grounder.budget.bytes(count * 8 * grounder.system.variables())?;
            // Reading a world off a diagram takes some eight steps, and more if it has many variables.
            grounder.budget.pass(count * 8 * (48 + grounder.system.variables()))?;
            diagram.initial_worlds(grounder, |facts| worlds.get_or_insert_with(Vec::new).push(facts))?;
        }
        let initial = ExplicitModel::new(grounder, self.start.clone(), worlds);
        self.explicit = lasting(grounder, &initial);
        initial
    }

    /// The engine to begin with, and the number of worlds that the explicit one starts from.
    pub fn suited(&mut self, grounder: &Grounder) -> Work<(EngineKind, f64)> {
        let (start, estimate) = (self.start.clone(), self.worlds(grounder));
        let formulas =
            start.observations.iter().flatten().chain(&start.conditions).chain(start.definitions.iter().flatten());
        let multiplies = estimate > FEW
            && estimate <= grounder.budget.limits.worlds as f64
            && grounder.store.has(formulas.copied(), |node| matches!(node, Node::Arithmetic(Arithmetic::Multiply, ..)));
        if estimate <= FEW || multiplies {
            return Ok((EngineKind::Explicit, estimate));
        } else if start.conditions.is_empty() {
            return Ok((EngineKind::Symbolic, 0.0));
        } else if let Some(Ok(listed)) = ExplicitModel::from_list(grounder, &start) {
            let worlds = listed.model().size();
            self.explicit = Some(Ok(listed));
            return Ok((EngineKind::Explicit, worlds as f64));
        }
        let ration = grounder.budget.ration(FIRST_TRY);
        let size = self.symbolic(grounder).and_then(|diagram| diagram.initial_size(grounder));
        grounder.budget.end(ration);
        let few = FEW.min(FEW_VALUES / grounder.system.variables() as f64) as usize;
        Ok(match size.map(|(worlds, nodes)| (usize::try_from(worlds).unwrap_or(usize::MAX), nodes)) {
            // A diagram with more nodes than worlds has found no structure to share.
            Ok((worlds, nodes)) if worlds <= nodes.min(GROWN as usize).max(few) => {
                (EngineKind::Explicit, worlds.max(nodes) as f64)
            }
            Err(Stop::Error(error)) => return Err(Stop::Error(error)),
            _ => (EngineKind::Symbolic, 0.0),
        })
    }

    pub fn tidy(&self, budget: &Budget) {
        self.symbolic.iter().flatten().for_each(|model| model.tidy(budget));
    }
}

/// A result, unless a larger ration may get further.
fn lasting<T: Clone>(grounder: &Grounder, result: &Work<T>) -> Option<Work<T>> {
    (!matches!(result, Err(Stop::Limit(Limit::Time(_)))) || !grounder.budget.is_starved()).then(|| result.clone())
}
