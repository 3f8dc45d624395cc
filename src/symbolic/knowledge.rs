//! Knowledge: projecting a set of worlds onto what a group has seen.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::dd::{Bdd, Level, Substitution, substitution};
use super::flat::{Flat, support};
use super::layer::{Diagrams, Factor, LayerId};
use super::opening::FIRST;
use super::order::primed;
use super::sight::Sight;
use crate::limits::Work;
use crate::logic::formula::{Formula, Group};
use crate::logic::ground::Logic;
use crate::logic::system::Agent;

/// What a group considers possible from somewhere in a set of worlds.
pub struct View {
    /// All of that, and perhaps more.
    pub worlds: Bdd,
    /// The set for which to evaluate what it may know: `worlds`, or everything if that is no narrower.
    pub care: Bdd,
    /// The events of which it saw nothing.
    pub unseen: Vec<Rc<Factor>>,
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
struct Settled {
    bits: FxHashMap<Level, bool>,
    signals: FxHashMap<Bdd, bool>,
}

impl Diagrams {
    pub fn view(&mut self, logic: &Logic, id: LayerId, group: Group, care: &Bdd) -> Work<Rc<View>> {
        let key = (group, care.clone(), self.everywhere);
        if let Some(known) = self.layer(id).views.get(&key) {
            return Ok(known.clone());
        }
        let sight = self.sight(logic, id, group)?;
        let settled = self.settled(id, &sight, care);
        let view = Rc::new(self.view_given(logic, id, group, &sight, &settled)?);
        self.layer_mut(id).views.insert(key, view.clone());
        Ok(view)
    }

    fn settled(&self, id: LayerId, sight: &Sight, care: &Bdd) -> Settled {
        let mut settled = Settled::default();
        if *care == self.dd.yes {
            return settled;
        }
        if !sight.bits.is_empty() {
            settled.bits = Flat::new(care).forced().into_iter().filter(|&(bit, _)| sight.sees(bit)).collect();
        }
        for signal in &sight.signals {
            let value = [true, false]
                .into_iter()
                .find(|&value| !self.dd.meet(care, &if value { self.dd.not(signal) } else { signal.clone() }));
            settled.signals.extend(value.map(|value| (signal.clone(), value)));
        }
        // An event that cannot have happened anywhere in the set is one that the group has not seen.
        for factor in self.layer(id).factors.iter().filter(|factor| factor.bit_each && sight.sees(factor.bits[0])) {
            let events = factor.bits.iter().zip(&self.layer(factor.layer).preconditions);
            let open: Vec<Level> = events
                .filter(|(bit, pre)| settled.bits.get(bit) != Some(&false) && self.dd.meet(care, pre))
                .map(|it| *it.0)
                .collect();
            for &bit in factor.bits.iter().filter(|bit| open.len() == 1 || !open.contains(bit)) {
                settled.bits.entry(bit).or_insert(open.contains(&bit));
            }
        }
        settled
    }

    fn pinned(&self, sight: &Sight, settled: &Settled) -> Work<Bdd> {
        let mut parts = vec![self.dd.cube(sight.bits.iter().filter_map(|bit| Some((*bit, *settled.bits.get(bit)?))))?];
        let signals = sight.signals.iter().filter_map(|signal| Some((signal, *settled.signals.get(signal)?)));
        parts.extend(signals.map(|(signal, value)| if value { signal.clone() } else { self.dd.not(signal) }));
        self.dd.all(parts)
    }

    fn view_given(&mut self, logic: &Logic, id: LayerId, group: Group, sight: &Sight, settled: &Settled) -> Work<View> {
        let (first, pinned) = (self.sight(logic, FIRST, group)?, self.pinned(sight, settled)?);
        let knows_own_start = first.bits.iter().all(|bit| settled.bits.contains_key(bit))
            && first.signals.iter().all(|signal| settled.signals.contains_key(signal));
        let law = if knows_own_start && pinned != self.dd.yes {
            self.law_within(logic, id, &self.pinned(&first, settled)?)?
        } else {
            self.law(logic, id)?
        };
        let (dd, mut ties, mut unseen) = (&self.dd, vec![pinned.clone()], Vec::new());
        let mut hidden: Vec<Level> = self.order.initial.iter().copied().filter(|&bit| !sight.sees(bit)).collect();
        let mut wholes = Vec::new();
        for factor in &self.layer(id).factors {
            let seen = sight.sees(factor.bits[0]);
            if seen && factor.bit_each && !self.everywhere {
                // That just one bit is set holds at the source, and so need not be said again of the target.
                for (&bit, pre) in factor.bits.iter().zip(&self.layer(factor.layer).preconditions) {
                    match settled.bits.get(&bit) {
                        _ if sight.signals.contains(pre) => {}
                        Some(true) => ties.push(pre.clone()),
                        Some(false) => {}
                        None => ties.push(dd.implies(&dd.literal(bit, true)?, pre)?),
                    }
                }
            } else if factor.bits.iter().any(|&bit| sight.sees(bit) || sight.reads.contains(&bit)) {
                wholes.push(&factor.whole);
                hidden.extend(factor.bits.iter().filter(|&&bit| !sight.sees(bit)));
            } else {
                unseen.push(factor.clone());
            }
        }
        let worlds =
            wholes.into_iter().try_fold(dd.and(&law, &dd.all(ties)?)?, |worlds, whole| dd.and(&worlds, whole))?;
        let (mut scratch, mut links, mut back) = (FxHashSet::default(), sight.arrows.clone(), Vec::new());
        for signal in sight.signals.iter().filter(|signal| !settled.signals.contains_key(signal)) {
            let level = self.order.scratch(support([signal]).into_iter().max().unwrap_or(0), &mut scratch)?;
            links.push(dd.same(&dd.literal(level, true)?, signal)?);
            back.push((level, signal.clone()));
        }
        if !sight.arrows.is_empty() {
            let bits = self.order.initial.iter().chain(self.layer(id).factors.iter().flat_map(|factor| &factor.bits));
            for &bit in bits.filter(|&&bit| sight.reads.contains(&primed(bit))) {
                back.push((primed(bit), dd.literal(bit, true)?));
            }
        }
        let care = if pinned == dd.yes { pinned } else { worlds.clone() };
        let hidden_cube = dd.variables(hidden.iter().copied())?;
        Ok(View { worlds, care, unseen, link: dd.all(links)?, scratch, hidden, hidden_cube, back: substitution(back) })
    }

    /// The worlds of a view that lie in a set, with the events that the group did not see quantified away.
    pub fn within(&self, view: &View, set: &Bdd) -> Work<Bdd> {
        self.close_where(&view.unseen, &self.dd.and(&view.worlds, set)?, |_| true)
    }

    /// What the group has seen at the worlds of a set, on its bits and the scratch and primed levels.
    fn project(&self, view: &View, set: &Bdd) -> Work<Bdd> {
        if view.unseen.is_empty() && view.link == self.dd.yes {
            return self.dd.and_exists(&view.worlds, set, &view.hidden_cube);
        }
        self.dd.and_exists(&self.within(view, set)?, &view.link, &view.hidden_cube)
    }

    /// Where the group considers some world of a set possible.
    pub fn possible(&self, view: &View, set: &Bdd) -> Work<Bdd> {
        self.dd.substitute(&self.project(view, set)?, &view.back)
    }

    pub fn knows_value(
        &mut self,
        logic: &Logic,
        id: LayerId,
        group: Group,
        values: &[Formula],
        care: &Bdd,
    ) -> Work<Bdd> {
        let view = self.view(logic, id, group, care)?;
        let (bits, mut functions) = self.signals(logic, id, values, &view.care)?;
        functions.extend(bits.into_iter().map(|bit| self.dd.literal(bit, true)).collect::<Work<Vec<_>>>()?);
        let (dd, mut sure) = (&self.dd, self.dd.yes.clone());
        for function in functions {
            logic.budget.clock()?;
            let denial = dd.not(&function);
            if dd.meet(&view.worlds, &function) && dd.meet(&view.worlds, &denial) {
                let both = dd.and(&self.project(&view, &function)?, &self.project(&view, &denial)?)?;
                sure = dd.and_not(&sure, &dd.substitute(&both, &view.back)?)?;
                if !dd.meet(&sure, care) {
                    break;
                }
            }
        }
        Ok(sure)
    }

    /// Each member's share of the worlds that lead to doubt is kept apart, so that no diagram holds the private
    /// events of more than two.
    pub fn common(&mut self, logic: &Logic, id: LayerId, group: Group, inner: Formula, care: &Bdd) -> Work<Bdd> {
        let members: Vec<Group> = logic.store.members(group).iter().map(|&agent: &Agent| Group::of(agent)).collect();
        let sights = members.iter().map(|&member| self.sight(logic, id, member)).collect::<Work<Vec<_>>>()?;
        // What all of them have seen stays the same along any chain.
        let mut shared = self.settled(id, &sights[0], care);
        shared.bits.retain(|&bit, _| sights.iter().all(|sight| sight.sees(bit)));
        shared.signals.retain(|signal, _| sights.iter().all(|sight| sight.signals.contains(signal)));
        if *care != self.dd.yes && self.doubted_nearby(logic, id, &members, inner, care)? {
            return Ok(self.dd.no.clone());
        }
        let views =
            members.iter().zip(&sights).map(|(&member, sight)| self.view_given(logic, id, member, sight, &shared));
        let views = views.collect::<Work<Vec<_>>>()?;
        let mut doubts = Vec::new();
        for view in &views {
            let inner = self.truth(logic, id, inner, &view.care)?;
            doubts.push(self.possible(view, &self.dd.not(&inner))?);
        }
        let dd = &self.dd;
        let mut stale: Vec<usize> = (0..views.len()).rev().collect();
        while let Some(from) = stale.pop() {
            for (to, view) in views.iter().enumerate().filter(|(to, _)| *to != from || !sights[from].arrows.is_empty())
            {
                logic.budget.clock()?;
                let more = dd.or(&doubts[to], &self.possible(view, &doubts[from])?)?;
                if more != doubts[to] && !stale.contains(&to) {
                    stale.insert(0, to);
                }
                doubts[to] = more;
                if *care != dd.yes && !dd.meet(care, &dd.not(&doubts[to])) {
                    return Ok(dd.no.clone());
                }
            }
        }
        let start = if *care == dd.yes || self.everywhere { &dd.yes } else { care };
        doubts.iter().try_fold(start.clone(), |rest, doubt| dd.and_not(&rest, doubt))
    }

    /// Looks for a chain to a world where the formula fails by hopping between single worlds, which is cheap, and
    /// says true only if that settles every world that is cared about.
    fn doubted_nearby(
        &mut self,
        logic: &Logic,
        id: LayerId,
        members: &[Group],
        inner: Formula,
        care: &Bdd,
    ) -> Work<bool> {
        const HOPS: usize = 12;
        let mut from = care.clone();
        for hop in 0..HOPS.max(2 * members.len()) {
            let view = self.view(logic, id, members[hop % members.len()], &from)?;
            // Unless the view is one and the same from every world, a hop from it proves nothing about them all.
            let one_class = view.link == self.dd.yes
                && self.sight(logic, id, members[hop % members.len()])?.bits.iter().all({
                    let forced: FxHashSet<Level> =
                        Flat::new(&view.worlds).forced().into_iter().map(|it| it.0).collect();
                    move |bit| forced.contains(bit)
                });
            if !one_class {
                return Ok(false);
            }
            let truth = self.truth(logic, id, inner, &view.care)?;
            if self.within(&view, &self.dd.not(&truth))? != self.dd.no {
                return Ok(true);
            }
            if hop + 1 >= members.len() {
                from = self.far_world(logic, id, &view, hop)?.unwrap_or(from);
            }
        }
        Ok(false)
    }
}
