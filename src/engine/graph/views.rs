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

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::canonical::form;
use super::space::{
    Component, IDENTITY, LinkTable, ModelId, RenamingId, Space, SpaceData, UpdateKey, WorldLink, WorldMap,
};
use crate::base::{Interner, Work, deep};
use crate::engine::explicit::evaluate::Evaluator;
use crate::engine::explicit::model::{GONE, KripkeModel, Lists, Relation, Worlds};
use crate::engine::explicit::product::{Appearance, Appearances};
use crate::engine::explicit::signature::EvalContext;
use crate::logic::{EventId, EventModelId, Formula, Grounder};

/// The number of a valuation, and then the number of each agent's set.
type DepthView = SmallVec<[u32; 4]>;

/// What an event does at a valuation.
#[derive(Clone, Copy)]
struct Effect {
    event: EventId,
    valuation: u32,
    /// Where its appearances start in [`EffectTable::looks`], one for each agent.
    looks: u32,
}

/// What an event model does at the valuations where it has been needed.
#[derive(Default)]
struct EffectTable {
    /// By valuation, a range of `effects`.
    rows: Vec<(u32, u32)>,
    effects: Vec<Effect>,
    looks: Vec<Appearance>,
}

/// The views met so far, with what each event model does to them.
pub struct Views {
    shared: SpaceData,
    depth: usize,
    valuations: Interner<Box<[u64]>>,
    /// For each valuation and each agent, a number for what the agent sees there.
    sights: Vec<u32>,
    sight_numbers: Interner<Vec<Option<i64>>>,
    /// The members of sets.
    views: Interner<DepthView>,
    sets: Interner<Arc<[u32]>>,
    states: Interner<DepthView>,
    tables: Vec<EffectTable>,
    looks: Appearances,
    /// By set, event model, agent, the appearances that it expects, and what it observes.
    updated: FxHashMap<[u32; 5], u32>,
    renamed: FxHashMap<(u32, RenamingId), u32>,
    /// For a valuation that settles the canonical renaming by itself: the renaming, its image and the orbit.
    rigid: FxHashMap<u32, (RenamingId, u32, Option<u128>)>,
    forms: FxHashMap<DepthView, (ModelId, RenamingId)>,
    labels: FxHashMap<Formula, Arc<Worlds>>,
}

impl Views {
    pub fn new(shared: SpaceData, depth: usize) -> Views {
        let (valuations, sights, sight_numbers, views, sets, states, tables) = Default::default();
        let (looks, updated, renamed, rigid, forms, labels) = Default::default();
        Views {
            shared,
            depth,
            valuations,
            sights,
            sight_numbers,
            views,
            sets,
            states,
            tables,
            looks,
            updated,
            renamed,
            rigid,
            forms,
            labels,
        }
    }

    fn agents(&self) -> usize {
        self.shared.signature.groups.len()
    }

    fn valuation(&mut self, grounder: &Grounder, world: &[u64]) -> u32 {
        let (number, new) = self.valuations.intern(world.into());
        if new {
            let signature = &self.shared.signature;
            for seen in &signature.seen {
                let value = |seen: &(Formula, _)| {
                    grounder.store.settle(seen.0, &|var| Some(signature.layout.field(var).get(world)))
                };
                self.sights.push(self.sight_numbers.intern(seen.iter().map(value).collect()).0 as u32);
            }
            self.shared.bytes += 64 + size_of_val(world);
        }
        number as u32
    }

    fn set(&mut self, members: impl IntoIterator<Item = DepthView>) -> u32 {
        let before = self.views.len();
        let mut members: Vec<u32> = members.into_iter().map(|view| self.views.intern(view).0 as u32).collect();
        members.sort_unstable();
        members.dedup();
        let bytes = 64 + 4 * members.len();
        let (set, new) = self.sets.intern(members.into());
        self.shared.bytes += 48 * (self.views.len() - before) + if new { bytes } else { 0 };
        set as u32
    }

    fn row(&self, event_model: EventModelId, valuation: u32) -> Option<std::ops::Range<usize>> {
        let &(first, end) = self.tables.get(event_model.index())?.rows.get(valuation as usize)?;
        (first != GONE).then_some(first as usize..end as usize)
    }

    /// Works out what an event model does at these valuations.
    fn tabulate(&mut self, grounder: &Grounder, id: EventModelId, mut valuations: Vec<u32>) -> Work<()> {
        valuations.retain(|&valuation| self.row(id, valuation).is_none());
        valuations.sort_unstable();
        valuations.dedup();
        let Some(&last) = valuations.last() else { return Ok(()) };
        let (event_model, signature) = (grounder.store.event_model(id), &self.shared.signature);
        let context = EvalContext::new(grounder, signature);
        let words =
            valuations.iter().flat_map(|&valuation| self.valuations[valuation as usize].iter().copied()).collect();
        let mut evaluator =
            Evaluator::new(Arc::new(KripkeModel { width: signature.layout.width, words, relations: Vec::new() }));
        let product = evaluator.product_worlds(context, event_model)?;
        let access = signature.groups.iter().map(|&group| event_model.access(grounder.store.members(group)[0]));
        let looks = access.map(|access| evaluator.appearances(context, access, &product.origins, &mut self.looks));
        let looks = looks.collect::<Work<Vec<_>>>()?;
        let results: Vec<u32> = product.model.worlds().map(|world| self.valuation(grounder, world)).collect();
        let sources: Vec<u32> = product.origins.iter().map(|origin| origin.world).collect();
        self.tables.resize_with(self.tables.len().max(id.index() + 1), EffectTable::default);
        let table = &mut self.tables[id.index()];
        let missing = (last as usize + 1).saturating_sub(table.rows.len());
        self.shared.bytes += 12 * missing + results.len() * (16 + 12 * looks.len());
        table.rows.extend(std::iter::repeat_n((GONE, GONE), missing));
        for (&valuation, worlds) in valuations.iter().zip(Lists::by_label(&sources, valuations.len()).iter()) {
            table.rows[valuation as usize] = (table.effects.len() as u32, (table.effects.len() + worlds.len()) as u32);
            for world in worlds.iter().map(|&world| world as usize) {
                let event = product.origins[world].event;
                table.effects.push(Effect { event, valuation: results[world], looks: table.looks.len() as u32 });
                table.looks.extend(looks.iter().map(|looks| looks[world]));
            }
        }
        Ok(())
    }

    fn after(
        &mut self,
        grounder: &Grounder,
        view: &[u32],
        event_model: EventModelId,
        effect: Effect,
    ) -> Work<DepthView> {
        let mut next: DepthView = smallvec![effect.valuation];
        for (agent, &set) in view[1..].iter().enumerate() {
            let expected = self.tables[event_model.index()].looks[effect.looks as usize + agent].taken_for;
            let key = [
                set,
                event_model.0,
                agent as u32,
                expected,
                self.sights[effect.valuation as usize * self.agents() + agent],
            ];
            next.push(match self.updated.get(&key) {
                Some(&known) => known,
                None => deep(|| self.set_after(grounder, key))?,
            });
        }
        Ok(next)
    }

    fn set_after(&mut self, grounder: &Grounder, key: [u32; 5]) -> Work<u32> {
        let [set, event_model, agent, expected, sight] = key.map(|number| number as usize);
        let (members, id) = (self.sets[set].clone(), EventModelId::new(event_model));
        grounder.budget.bytes(self.shared.bytes)?;
        grounder.budget.clock()?;
        grounder.budget.work(2 * members.len() as u64)?;
        self.tabulate(grounder, id, members.iter().map(|&member| self.views[member as usize][0]).collect())?;
        let mut possible = Vec::new();
        for &member in members.iter() {
            let view = self.views[member as usize].clone();
            for at in self.row(id, view[0]).unwrap_or_default() {
                let (table, effect) = (&self.tables[event_model], self.tables[event_model].effects[at]);
                let looks_right = self.looks.lists[expected].contains(&table.looks[effect.looks as usize + agent].own);
                if looks_right && self.sights[effect.valuation as usize * self.agents() + agent] as usize == sight {
                    possible.push(self.after(grounder, &view, id, effect)?);
                }
            }
        }
        let result = self.set(possible);
        self.shared.bytes += 48;
        self.updated.insert(key, result);
        Ok(result)
    }

    fn rename(&mut self, grounder: &Grounder, view: &[u32], renaming: RenamingId) -> DepthView {
        let world = self.shared.renamer.rename(&self.valuations[view[0] as usize], self.shared.renaming(renaming));
        let valuation = self.valuation(grounder, &world);
        self.rename_sets(grounder, valuation, view, renaming)
    }

    fn rename_sets(&mut self, grounder: &Grounder, valuation: u32, view: &[u32], renaming: RenamingId) -> DepthView {
        let mut renamed: DepthView = smallvec![valuation];
        for &set in &view[1..] {
            let known = if renaming.0 == 0 { Some(set) } else { self.renamed.get(&(set, renaming)).copied() };
            renamed.push(known.unwrap_or_else(|| {
                let members = self.sets[set as usize].clone();
                let rename = |&member: &u32| self.rename(grounder, &self.views[member as usize].clone(), renaming);
                let members: Vec<DepthView> = deep(|| members.iter().map(rename).collect());
                let result = self.set(members);
                self.shared.bytes += 32;
                self.renamed.insert((set, renaming), result);
                result
            }));
        }
        renamed
    }

    fn state(&mut self, view: DepthView, orbit: Option<u128>) -> ModelId {
        let (state, new) = self.states.intern(view);
        if new {
            self.shared.add_model(1, orbit, 48);
        }
        ModelId::new(state)
    }

    /// The canonical state for a view, and the renaming that leads to it.
    fn admit(&mut self, grounder: &Grounder, view: DepthView) -> (ModelId, RenamingId) {
        if self.shared.renamer.is_trivial() {
            return (self.state(view, Some(1)), IDENTITY);
        }
        if let Some(&(renaming, valuation, orbit)) = self.rigid.get(&view[0]) {
            let canonical = self.rename_sets(grounder, valuation, &view, renaming);
            return (self.state(canonical, orbit), renaming);
        }
        if let Some(&known) = self.forms.get(&view) {
            return known;
        }
        let (renamer, words) = (self.shared.renamer.clone(), self.valuations[view[0] as usize].to_vec());
        let invariants = renamer.invariants(&KripkeModel { width: words.len(), words, relations: Vec::new() });
        let Ok(form) = form(&renamer, &invariants, &view, |renaming| {
            let renaming = self.shared.number(renaming.into());
            Ok::<_, std::convert::Infallible>(self.rename(grounder, &view, renaming))
        });
        let renaming = self.shared.number(form.renaming);
        let canonical = self.rename(grounder, &view, renaming);
        if form.rigid {
            self.rigid.insert(view[0], (renaming, canonical[0], form.orbit));
        }
        let found = (self.state(canonical, form.orbit), renaming);
        self.shared.bytes += 64;
        self.forms.insert(view, found);
        found
    }

    /// A model whose first worlds have these states' views.
    fn unfold(&self, states: std::ops::Range<usize>) -> KripkeModel {
        let mut views: Vec<&DepthView> = self.states[states].iter().collect();
        let (mut worlds, mut classes) = (FxHashMap::default(), vec![FxHashMap::default(); self.agents()]);
        let blank = Relation { class: Vec::new(), classes: 0, successors: None };
        let (mut relations, mut lists) = (vec![blank; self.agents()], vec![Lists::new(); self.agents()]);
        let mut words = Vec::new();
        for at in 0.. {
            let Some(&view) = views.get(at) else { break };
            words.extend(&self.valuations[view[0] as usize]);
            for (agent, relation) in relations.iter_mut().enumerate() {
                let set = view.get(agent + 1).copied();
                relation.class.push(*classes[agent].entry(set).or_insert_with(|| {
                    let world = |&member: &u32| {
                        *worlds.entry(member).or_insert_with(|| {
                            views.push(&self.views[member as usize]);
                            views.len() as u32 - 1
                        })
                    };
                    let mut successors: Vec<u32> =
                        set.iter().flat_map(|&set| self.sets[set as usize].iter()).map(world).collect();
                    successors.sort_unstable();
                    lists[agent].push(successors);
                    lists[agent].count() as u32 - 1
                }));
            }
        }
        for (relation, lists) in relations.iter_mut().zip(lists) {
            (relation.classes, relation.successors) = (lists.count(), Some(lists));
        }
        KripkeModel { width: self.shared.signature.layout.width, words, relations }
    }
}

impl Space for Views {
    fn shared(&self) -> &SpaceData {
        &self.shared
    }

    fn enter(&mut self, grounder: &Grounder, model: &KripkeModel, wanted: &Worlds) -> Work<Vec<Component>> {
        let mut views: Vec<DepthView> =
            model.worlds().map(|world| smallvec![self.valuation(grounder, world)]).collect();
        for _ in 0..self.depth {
            let mut deeper: Vec<DepthView> = views.iter().map(|view| smallvec![view[0]]).collect();
            for relation in &model.relations {
                let set = |list: &[u32]| self.set(list.iter().map(|&world| views[world as usize].clone()));
                let sets: Vec<u32> = relation.targets().iter().map(set).collect();
                deeper.iter_mut().zip(&relation.class).for_each(|(view, &class)| view.push(sets[class as usize]));
            }
            views = deeper;
        }
        let mut parts = Vec::new();
        for world in wanted.ones() {
            grounder.budget.clock()?;
            grounder.budget.bytes(self.shared.bytes)?;
            let (model, renaming) = self.admit(grounder, views[world].clone());
            let links = [WorldLink { from: world as u32, to: 0, event: EventId(0) }].into();
            parts.push(Component {
                model,
                renaming,
                map: self.shared.add_links(LinkTable { links, ..LinkTable::default() }),
            });
        }
        Ok(parts)
    }

    fn prepare(&mut self, grounder: &Grounder, updates: &[UpdateKey]) -> Work<()> {
        let mut missing = std::collections::BTreeMap::<EventModelId, Vec<u32>>::new();
        for &(state, event_model) in updates {
            let valuation = self.states[state.index()][0];
            if self.row(event_model, valuation).is_none() {
                missing.entry(event_model).or_default().push(valuation);
            }
        }
        missing.into_iter().try_for_each(|(event_model, valuations)| self.tabulate(grounder, event_model, valuations))
    }

    fn is_prepared(&mut self, _: &Grounder, _: UpdateKey) -> bool {
        false
    }

    fn update(&mut self, grounder: &Grounder, (state, event_model): UpdateKey, parts: &mut Vec<Component>) -> Work<()> {
        let view = DepthView::from_slice(&self.states[state.index()]);
        if self.row(event_model, view[0]).is_none() {
            self.tabulate(grounder, event_model, vec![view[0]])?;
        }
        for at in self.row(event_model, view[0]).unwrap_or_default() {
            let effect = self.tables[event_model.index()].effects[at];
            if effect.event.index() < grounder.store.event_model(event_model).real {
                let next = self.after(grounder, &view, event_model, effect)?;
                let (model, renaming) = if next == view { (state, IDENTITY) } else { self.admit(grounder, next) };
                parts.push(Component { model, renaming, map: WorldMap::Same(effect.event) });
            }
        }
        Ok(())
    }

    fn label(&mut self, grounder: &Grounder, formula: Formula) -> Work<Arc<Worlds>> {
        let mut label = self.labels.remove(&formula).unwrap_or_default();
        while label.len() < self.states.len() {
            let states = label.len()..self.states.len().min(label.len() + (1 << 16));
            let context = EvalContext::new(grounder, &self.shared.signature);
            let truth = Evaluator::new(Arc::new(self.unfold(states.clone()))).truth(context, formula)?;
            let label = Arc::make_mut(&mut label);
            label.grow(states.end);
            label.extend(truth.ones().take_while(|&world| world < states.len()).map(|world| states.start + world));
        }
        self.labels.insert(formula, label.clone());
        Ok(label)
    }

    fn model(&self, _: ModelId) -> Option<&Arc<KripkeModel>> {
        None
    }
}
