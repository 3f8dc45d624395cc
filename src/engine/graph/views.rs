//! The space reduced by knowledge depth: each node holds one state, up to k-bisimulation.
//!
//! Two worlds are *k-bisimilar* if no formula with at most k nested knowledge operators tells them apart
//! [Bolander & Burigana 2024]. That is so just when they have the same *view* of depth k:
//!
//! ```text
//! view 0 of w  =  the valuation at w
//! view k of w  =  the valuation at w, and for each agent a the set { view k-1 of v | w R_a v }
//! ```
//!
//! Invariant: views and sets are stored once each, so equal ones have one number. The rules must be factual. Then the
//! view after a step follows from the view before it, and no model is needed.

use std::collections::VecDeque;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::canonical::form;
use super::renaming::compose;
use super::space::{
    Component, IDENTITY, LinkTable, ModelId, RenamingId, Space, SpaceData, UpdateKey, WorldLink, WorldMap,
};
use super::view_sets::{DepthView, ViewSets, find};
use crate::base::{Interner, Work};
use crate::engine::explicit::evaluate::Evaluator;
use crate::engine::explicit::model::{KripkeModel, Worlds};
use crate::logic::{EventId, Formula, Grounder};

/// How many views one thread takes at a time, to update them and to label them.
const SHARE: usize = 1 << 8;
const LABELLED_AT_ONCE: usize = 1 << 14;

/// The states met so far, each a view.
pub struct Views {
    sets: ViewSets,
    depth: usize,
    states: Interner<DepthView>,
    /// For a valuation that settles the canonical renaming of cards by itself: the renaming, its image and the orbit.
    rigid: FxHashMap<u32, (RenamingId, u32, Option<u128>)>,
    forms: FxHashMap<DepthView, (ModelId, RenamingId)>,
    /// The updates of the latest batch that have not been asked for, in order, each with how many of `parts` it has.
    prepared: VecDeque<(UpdateKey, usize)>,
    parts: VecDeque<Component>,
    labels: FxHashMap<Formula, Arc<Worlds>>,
}

/// A view's canonical state, as far as that can be told without storing anything.
enum Lookup {
    Stored(ModelId, RenamingId),
    New(DepthView, RenamingId, Option<u128>),
    Unsettled,
}

impl Views {
    pub fn new(shared: SpaceData, depth: usize) -> Views {
        let (states, rigid, forms, prepared, parts, labels) = Default::default();
        Views { sets: ViewSets::new(shared), depth, states, rigid, forms, prepared, parts, labels }
    }

    fn state(&mut self, view: DepthView, orbit: Option<u128>) -> ModelId {
        let (state, new) = self.states.intern(view);
        if new {
            self.sets.shared.add_model(1, orbit, 48);
        }
        ModelId::new(state)
    }

    /// The canonical state for each view, and the renaming that leads to it.
    fn admit(&mut self, grounder: &Grounder, views: Vec<DepthView>) -> Work<Vec<(ModelId, RenamingId)>> {
        if self.sets.shared.seating.is_trivial() {
            return self.with_least_cards(grounder, &views);
        }
        let orders = self.sets.attempt(grounder, (&views, SHARE / 8), |sets, view, _| {
            let is_new = find(&self.states, view).is_none();
            grounder.budget.clock()?;
            Ok(is_new.then(|| sets.shared.seating.order(&sets.unfold(std::slice::from_ref(view)), true)))
        })?;
        let number = |order: Work<Option<_>>| Ok(order?.map_or(IDENTITY, |order| self.sets.shared.number(order)));
        let orders = orders.into_iter().map(number).collect::<Work<Vec<_>>>()?;
        let jobs = Vec::from_iter(views.into_iter().zip(orders));
        let seated =
            self.sets.attempt(grounder, (&jobs, SHARE), |sets, job, needs| sets.rename(&job.0, job.1, needs))?;
        let (mut found, shared) = (self.with_least_cards(grounder, &seated)?, &mut self.sets.shared);
        for ((_, renaming), &(_, order)) in found.iter_mut().zip(&jobs) {
            let is_all = *renaming == IDENTITY;
            *renaming =
                if is_all { order } else { shared.number(compose(shared.renaming(order), shared.renaming(*renaming))) };
        }
        Ok(found)
    }

    fn with_least_cards(&mut self, grounder: &Grounder, views: &[DepthView]) -> Work<Vec<(ModelId, RenamingId)>> {
        let Views { sets, states, rigid, forms, .. } = self;
        let lookups = sets.attempt(grounder, (views, SHARE), |sets, view, needs| {
            let (canonical, renaming, orbit) = match rigid.get(&view[0]) {
                _ if sets.shared.renamer.is_trivial() => (DepthView::from_slice(view), IDENTITY, Some(1)),
                Some(&(renaming, valuation, orbit)) => {
                    (sets.rename_sets(valuation, view, renaming, needs), renaming, orbit)
                }
                None => return forms.get(view).map_or(Lookup::Unsettled, |it| Lookup::Stored(it.0, it.1)),
            };
            let stored = find(states, &canonical).map(|state| Lookup::Stored(ModelId(state), renaming));
            stored.unwrap_or(Lookup::New(canonical, renaming, orbit))
        })?;
        let store = |(view, lookup): (&DepthView, Lookup)| match lookup {
            Lookup::Stored(state, renaming) => Ok((state, renaming)),
            Lookup::New(canonical, renaming, orbit) => Ok((self.state(canonical, orbit), renaming)),
            Lookup::Unsettled => self.settle(grounder, view),
        };
        views.iter().zip(lookups).map(store).collect()
    }

    fn rename(&mut self, grounder: &Grounder, view: &DepthView, renaming: RenamingId) -> Work<DepthView> {
        Ok(self.sets.attempt(grounder, (&[()], 1), |sets, (), needs| sets.rename(view, renaming, needs))?.remove(0))
    }

    /// Searches for the least renaming of a view's cards.
    fn settle(&mut self, grounder: &Grounder, view: &DepthView) -> Work<(ModelId, RenamingId)> {
        if let Some(&(renaming, _, orbit)) = self.rigid.get(&view[0]) {
            return self.rename(grounder, view, renaming).map(|canonical| (self.state(canonical, orbit), renaming));
        } else if let Some(&known) = self.forms.get(view) {
            return Ok(known);
        }
        let (renamer, words) = (self.sets.shared.renamer.clone(), self.sets.valuations[view[0] as usize].to_vec());
        let invariants = renamer.invariants(&KripkeModel { width: words.len(), words, relations: Vec::new() });
        grounder.budget.clock()?;
        let form = form(&renamer, &invariants, view, |renaming| {
            let renaming = self.sets.shared.number(renaming.into());
            self.rename(grounder, view, renaming)
        })?;
        let renaming = self.sets.shared.number(form.renaming);
        let canonical = self.rename(grounder, view, renaming)?;
        if form.rigid {
            self.rigid.insert(view[0], (renaming, canonical[0], form.orbit));
        }
        let found = (self.state(canonical, form.orbit), renaming);
        self.sets.shared.bytes += 64;
        self.forms.insert(view.clone(), found);
        Ok(found)
    }
}

impl Space for Views {
    fn shared(&self) -> &SpaceData {
        &self.sets.shared
    }

    fn enter(&mut self, grounder: &Grounder, model: &KripkeModel, wanted: &Worlds) -> Work<Vec<Component>> {
        let mut views: Vec<DepthView> =
            model.worlds().map(|world| smallvec![self.sets.valuation(grounder, world)]).collect();
        for _ in 0..self.depth {
            let mut deeper: Vec<DepthView> = views.iter().map(|view| smallvec![view[0]]).collect();
            for relation in &model.relations {
                let set =
                    |list: &[u32]| self.sets.set(Vec::new(), list.iter().map(|&world| views[world as usize].clone()));
                let sets: Vec<u32> = relation.targets().iter().map(set).collect();
                deeper.iter_mut().zip(&relation.class).for_each(|(view, &class)| view.push(sets[class as usize]));
            }
            views = deeper;
        }
        let mut parts = Vec::new();
        for worlds in Vec::from_iter(wanted.ones()).chunks(16 * SHARE) {
            grounder.budget.clock()?;
            grounder.budget.bytes(self.sets.shared.bytes)?;
            let states = self.admit(grounder, worlds.iter().map(|&world| views[world].clone()).collect())?;
            for (&world, (model, renaming)) in worlds.iter().zip(states) {
                let links = [WorldLink { from: world as u32, to: 0, event: EventId(0) }].into();
                let map = self.sets.shared.add_links(LinkTable { links, ..LinkTable::default() });
                parts.push(Component { model, renaming, map });
            }
        }
        Ok(parts)
    }

    fn prepare(&mut self, grounder: &Grounder, updates: &[UpdateKey]) -> Work<()> {
        // Each event that can happen, with the view after it unless that is the same.
        let results = self.sets.attempt(grounder, (updates, SHARE), |sets, &(state, event_model), needs| {
            let (view, real) = (&self.states[state.index()], grounder.store.event_model(event_model).real);
            let mut steps = SmallVec::<[_; 1]>::new();
            for (event, next) in sets.updates(view, (event_model, real), needs) {
                steps.push((event, Some(next).filter(|next| next != view)));
            }
            steps
        })?;
        let changed =
            results.iter().flatten().filter_map(|step| step.1.as_deref().map(DepthView::from_slice)).collect();
        let mut changed = self.admit(grounder, changed)?.into_iter();
        self.prepared.clear();
        self.parts.clear();
        for (&update, steps) in updates.iter().zip(&results) {
            self.prepared.push_back((update, steps.len()));
            self.parts.extend(steps.iter().map(|(event, next)| {
                let (model, renaming) = next.as_ref().and_then(|_| changed.next()).unwrap_or((update.0, IDENTITY));
                Component { model, renaming, map: WorldMap::Same(*event) }
            }));
        }
        Ok(())
    }

    fn is_prepared(&mut self, _: &Grounder, update: UpdateKey) -> bool {
        self.prepared.front().is_some_and(|next| next.0 == update)
    }

    fn update(&mut self, grounder: &Grounder, update: UpdateKey, parts: &mut Vec<Component>) -> Work<()> {
        if !self.is_prepared(grounder, update) {
            self.prepare(grounder, &[update])?;
        }
        parts.extend(self.parts.drain(..self.prepared.pop_front().map_or(0, |next| next.1)));
        Ok(())
    }

    fn label(&mut self, grounder: &Grounder, formula: Formula) -> Work<Arc<Worlds>> {
        let mut label = self.labels.remove(&formula).unwrap_or_default();
        let (done, context) = (label.len(), self.sets.shared.context(grounder));
        let truth = |states: &[DepthView]| Evaluator::new(Arc::new(self.sets.unfold(states))).truth(context, formula);
        let truths: Vec<_> = self.states[done..].par_chunks(LABELLED_AT_ONCE).map(truth).collect();
        for (first, truth) in (done..).step_by(LABELLED_AT_ONCE).zip(truths) {
            let (label, end) = (Arc::make_mut(&mut label), self.states.len().min(first + LABELLED_AT_ONCE));
            label.grow(end);
            label.extend(truth?.ones().map(|world| first + world).take_while(|&state| state < end));
        }
        self.labels.insert(formula, label.clone());
        Ok(label)
    }

    fn model(&self, _: ModelId) -> Option<&Arc<KripkeModel>> {
        None
    }
}
