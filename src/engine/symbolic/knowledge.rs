//! Knowledge on diagrams: projecting a set of worlds onto what a group observes [van Benthem et al. 2018].
//!
//! ```text
//! M_G φ = ∃ the bits that G does not observe: law & φ          K_G φ = ~M_G ~φ
//! ```
//!
//! A group may also observe a *signal*, which is a function of the bits. Each is tied to a spare *scratch* level that
//! is not quantified, and is put back in that level's place afterwards. An agent who may be mistaken has a relation as
//! well, with the world that an arrow leaves on the *primed* levels.
//!
//! A *view* holds all that this needs for one group. Invariant: it has every world that the group considers possible
//! from the set that is cared about. What the group observes alike throughout that set is fixed first, to keep diagrams
//! small.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::initial::INITIAL;
use super::observation::Observation;
use super::order::primed;
use super::structure::{Diagrams, Factor, Scope, StructureId};
use crate::base::Work;
use crate::engine::dd::{Bdd, Level, Substitution};
use crate::logic::{Formula, Group};

/// To doubt a fact that fails at less than this share of the assignments, only the law where it fails is needed. That is
/// worked out in place of the whole law for this many facts.
const RARE: f64 = 0.2;
const MOST_PARTS: usize = 8;

/// What a group considers possible from somewhere in a set of worlds.
pub struct View {
    /// All of that, and perhaps more, is where both of these hold. A wide view keeps them apart, since joining them
    /// would copy the whole law.
    pub worlds: Bdd,
    pub ties: Bdd,
    /// The set for which to evaluate what it may know, which holds those worlds.
    pub care: Bdd,
    /// The events of which it saw nothing.
    pub unseen: Vec<Arc<Factor>>,
    /// Whether those are best quantified away after joining `worlds`: it is small, or may depend on them.
    joins_first: bool,
    /// Ties scratch levels to the signals that vary, and the primed levels to an arrow's source.
    pub link: Bdd,
    pub scratch: FxHashSet<Level>,
    /// The bits that it does not see, apart from those of `unseen`.
    pub hidden: Vec<Level>,
    pub hidden_cube: Bdd,
    /// Turns a function of the scratch and primed levels into one of the source world.
    pub back: Substitution,
}

/// The bits and signals that have one value throughout a set.
#[derive(Default)]
pub struct Constants {
    pub bits: FxHashMap<Level, bool>,
    pub signals: FxHashMap<Bdd, bool>,
}

impl Diagrams {
    /// What a group considers possible from the worlds that are cared about. It is worked out once.
    pub fn view(&mut self, scope: Scope, group: Group) -> Work<Arc<View>> {
        let scope @ Scope { grounder, id, care } = self.home(scope);
        let key = (group, care.clone(), self.everywhere);
        if let Some(known) = self.structure(id).views.get(&key) {
            return Ok(known.clone());
        }
        let observation = self.observation(grounder, id, group)?;
        let settled = self.settled(id, &observation, care)?;
        let view = Arc::new(self.view_given(scope, group, &observation, &settled, None)?);
        self.structure_mut(id).views.insert(key, view.clone());
        Ok(view)
    }

    /// Where a group knows a formula.
    pub fn knows(&mut self, scope: Scope, group: Group, inner: Formula) -> Work<Bdd> {
        let (Scope { grounder, id, care }, laws) = (scope, &self.structure(scope.id).laws);
        let is_early =
            laws.len() < MOST_PARTS && !laws.contains_key(&self.dd.yes) && !self.structure(id).factors.is_empty();
        if is_early && grounder.store.traits(inner).factual && !self.structure(id).needs_whole_law() {
            let doubt = self.truth(scope, inner).map(|truth| self.dd.not(&truth))?;
            if self.dd.list(&doubt).density() < RARE && self.reads_only_initial_bits(&doubt) {
                let observation = self.observation(grounder, id, group)?;
                let settled = self.settled(id, &observation, care)?;
                let view = self.view_given(scope, group, &observation, &settled, Some(&doubt))?;
                return Ok(self.dd.not(&self.possible(&view, &doubt)?));
            }
        }
        let view = self.view(scope, group)?;
        let inner = self.truth(Scope { care: &view.care, ..scope }, inner)?;
        Ok(self.dd.not(&self.possible(&view, &self.dd.not(&inner))?))
    }

    /// Which of the things that a group observes have one value throughout `care`.
    pub fn settled(&self, id: StructureId, observation: &Observation, care: &Bdd) -> Work<Constants> {
        let mut settled = Constants::default();
        if *care == self.dd.yes {
            return Ok(settled);
        }
        if !observation.bits.is_empty() {
            settled.bits = self.dd.forced(care).into_iter().filter(|&(bit, _)| observation.sees(bit)).collect();
        }
        // Two far-flung worlds tell most signals that vary. One pass over the set then usually confirms all the others.
        let points = [false, true].map(|lean| (self.dd.path(care, lean), lean));
        let mut steady = Vec::new();
        for signal in observation.signals.iter().filter(|_| *care != self.dd.no) {
            let at = |(path, lean): &(FxHashMap<Level, bool>, bool)| {
                self.dd.holds_at(signal, |bit| *path.get(&bit).unwrap_or(lean))
            };
            steady.extend(Some(at(&points[0])).filter(|&value| value == at(&points[1])).map(|value| (signal, value)));
        }
        let signed = |&(signal, value): &(&Bdd, bool)| if value { signal.clone() } else { self.dd.not(signal) };
        let varies = |signal: &Bdd| self.dd.meet(care, &self.dd.not(signal));
        let some_vary = steady.len() < 4
            || self.structure(id).hidden_moves > 0
            || varies(&self.dd.all(steady.iter().map(signed).collect())?)?;
        for entry in &steady {
            if !some_vary || !varies(&signed(entry))? {
                settled.signals.insert(entry.0.clone(), entry.1);
            }
        }
        // An event that cannot have happened anywhere in the set is one that the group has not seen.
        for factor in
            self.structure(id).factors.iter().filter(|factor| factor.bit_each && observation.sees(factor.bits[0]))
        {
            let mut open: Vec<Level> = Vec::new();
            for (bit, pre) in factor.bits.iter().zip(&self.structure(factor.structure).preconditions) {
                if settled.bits.get(bit) != Some(&false) && self.dd.meet(care, pre)? {
                    open.push(*bit);
                }
            }
            for &bit in factor.bits.iter().filter(|bit| open.len() == 1 || !open.contains(bit)) {
                settled.bits.entry(bit).or_insert(open.contains(&bit));
            }
        }
        Ok(settled)
    }

    fn pinned(&self, observation: &Observation, settled: &Constants) -> Work<Bdd> {
        let mut parts =
            vec![self.dd.cube(observation.bits.iter().filter_map(|bit| Some((*bit, *settled.bits.get(bit)?))))?];
        let signals = observation.signals.iter().filter_map(|signal| Some((signal, *settled.signals.get(signal)?)));
        parts.extend(signals.map(|(signal, value)| if value { signal.clone() } else { self.dd.not(signal) }));
        self.dd.all(parts)
    }

    /// A group's view from the worlds where some of what it observes has these values. With `only`, it may lack the worlds
    /// outside that set.
    pub fn view_given(
        &mut self,
        scope: Scope,
        group: Group,
        observation: &Observation,
        settled: &Constants,
        only: Option<&Bdd>,
    ) -> Work<View> {
        let Scope { grounder, id, .. } = scope;
        let (first, pinned) = (self.observation(grounder, INITIAL, group)?, self.pinned(observation, settled)?);
        let knows_own_start = first.bits.iter().all(|bit| settled.bits.contains_key(bit))
            && first.signals.iter().all(|signal| settled.signals.contains_key(signal));
        let narrow = knows_own_start && pinned != self.dd.yes;
        let law = if narrow && !self.structure(id).needs_whole_law() {
            self.law_within(grounder, id, &self.pinned(&first, settled)?)?
        } else {
            self.law_within(grounder, id, only.unwrap_or(&self.dd.yes.clone()))?
        };
        let (dd, mut ties, mut unseen) = (&self.dd, vec![pinned.clone()], Vec::new());
        let mut hidden: Vec<Level> = self.order.initial.iter().copied().filter(|&bit| !observation.sees(bit)).collect();
        let mut wholes = Vec::new();
        for factor in &self.structure(id).factors {
            let seen = observation.sees(factor.bits[0]);
            if seen && factor.bit_each && !self.everywhere {
                // That just one bit is set holds at the source, and so need not be said again of the target.
                for (&bit, pre) in factor.bits.iter().zip(&self.structure(factor.structure).preconditions) {
                    match settled.bits.get(&bit) {
                        _ if observation.signals.contains(pre) => {}
                        Some(true) => ties.push(pre.clone()),
                        Some(false) => {}
                        None => ties.push(dd.implies(&dd.literal(bit, true)?, pre)?),
                    }
                }
            } else if factor.bits.iter().any(|&bit| observation.sees(bit) || observation.reads.contains(&bit)) {
                wholes.push(&factor.whole);
                hidden.extend(factor.bits.iter().filter(|&&bit| !observation.sees(bit)));
            } else {
                unseen.push(factor.clone());
            }
        }
        let joins_first = narrow || !wholes.is_empty() || self.structure(id).entangled;
        let (mut worlds, mut ties) = (law, dd.all(ties)?);
        if joins_first {
            worlds = wholes.into_iter().try_fold(dd.and(&worlds, &ties)?, |worlds, whole| dd.and(&worlds, whole))?;
            ties = dd.yes.clone();
        }
        let (mut scratch, mut links, mut back) = (FxHashSet::default(), observation.arrows.clone(), Vec::new());
        for signal in observation.signals.iter().filter(|signal| !settled.signals.contains_key(signal)) {
            let (level, tie) = self.tie(signal, &mut scratch)?;
            links.push(tie);
            back.push((level, signal.clone()));
        }
        if !observation.arrows.is_empty() {
            let bits =
                self.order.initial.iter().chain(self.structure(id).factors.iter().flat_map(|factor| &factor.bits));
            for &bit in bits.filter(|&&bit| observation.reads.contains(&primed(bit))) {
                back.push((primed(bit), dd.literal(bit, true)?));
            }
        }
        let care = match (narrow, self.structure(id).factors.is_empty()) {
            (true, _) => worlds.clone(),
            // With no private events, one result for all wide views costs less than one for each.
            (false, true) => dd.yes.clone(),
            (false, false) => pinned,
        };
        let (link, hidden_cube) = (dd.all(links)?, dd.variables(hidden.iter().copied())?);
        Ok(View {
            worlds,
            ties,
            care,
            unseen,
            joins_first,
            link,
            scratch,
            hidden,
            hidden_cube,
            back: dd.substitution(back)?,
        })
    }

    /// The worlds of a view that lie in a set, with the events that the group did not see quantified away.
    pub fn within(&self, view: &View, set: &Bdd) -> Work<Bdd> {
        self.close_among(&view.unseen, &self.dd.and(&view.worlds, &self.dd.and(&view.ties, set)?)?)
    }

    /// What the group has seen at the worlds of a set, on its bits and the scratch and primed levels.
    pub fn project(&self, view: &View, set: &Bdd, hidden: &Bdd) -> Work<Bdd> {
        if view.joins_first && !view.unseen.is_empty() {
            return self.dd.and_exists(&self.within(view, set)?, &view.link, hidden);
        }
        let set = self.close_among(&view.unseen, &self.dd.and(&view.ties, set)?)?;
        self.dd.and_exists(&view.worlds, &self.dd.and(&set, &view.link)?, hidden)
    }

    /// Where the group considers some world of a set possible.
    pub fn possible(&self, view: &View, set: &Bdd) -> Work<Bdd> {
        self.dd.substitute(&self.project(view, set, &view.hidden_cube)?, &view.back)
    }

    /// The values that go with each observation are found in one pass over the view, and then compared.
    pub fn knows_value(&mut self, scope: Scope, group: Group, values: &[Formula]) -> Work<Bdd> {
        let view = self.view(scope, group)?;
        let (image, names) = self.image(scope, &view, values)?;
        let (dd, cube, mut unsure) = (&self.dd, self.dd.variables(names.iter().copied())?, Vec::new());
        for &name in &names {
            scope.grounder.budget.clock()?;
            let [set, clear] = [true, false].map(|value| dd.and_exists(&image, &dd.literal(name, value)?, &cube));
            unsure.push(dd.and(&set?, &clear?)?);
        }
        dd.substitute(&dd.not(&dd.any(unsure)?), &view.back)
    }
}
