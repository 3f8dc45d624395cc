//! One round of the game behind `can force`: the agent's choices at an information set, and what may follow each.
//!
//! A *choice* is one of the agent's own events, less the arguments that it does not see or that are left to chance; or
//! it is to wait. The opposition then picks any step that the table under Strategies in `docs/semantics.md` allows.
//!
//! Invariant: a choice is the same at all worlds of the set, and its outcomes are grouped by what the agent then
//! observes. So a strategy made of them is observation-based in the sense of [Chatterjee et al. 2007].

use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::countdown::Countdown;
use super::ctl::Checker;
use super::force::{AgentChoice, InfoSetId, InformationSet, Solver, Successor};
use super::ownership::choice_of;
use super::space::{Component, WorldLink, WorldMap};
use crate::base::{Interner, Work};
use crate::engine::explicit::model::Worlds;
use crate::logic::{EventId, Formula, Move, Pattern};

/// One of the agent's choices.
#[derive(Clone)]
pub struct OwnStep {
    /// A move's place among those of a position, and one of its events that belongs to the choice.
    pub step: u32,
    pub event: EventId,
    /// The arguments that the agent chooses.
    pub chosen: Arc<Pattern>,
}

/// An information set, with what its choices are worked out from.
#[derive(Clone, Copy)]
pub(super) struct Round<'a> {
    pub info: InformationSet,
    /// What the protocol offers at its position.
    pub moves: &'a [Move],
    /// Its worlds, among those of its model.
    pub live: &'a Worlds,
}

/// Links of one part of one move that belong to one choice of the agent's, or to the others.
struct Transition {
    step: u32,
    part: Component,
    /// Each with what the agent sees. Empty if every world stays as it is.
    links: Vec<(WorldLink, u32)>,
    new_turn: bool,
    choice: Option<usize>,
}

impl Solver {
    /// The links into a part from the live worlds, each with what the agent then sees.
    fn links(&self, checker: &Checker, part: Component, live: &Worlds) -> Vec<(WorldLink, u32)> {
        let WorldMap::Listed(at) = part.map else { return Vec::new() };
        let (listing, players) = (&checker.graph.shared().link_tables[at as usize], &checker.graph.plan.players);
        let place = players.iter().position(|&player| player == self.agent).unwrap_or(0);
        let sights = listing.sights.iter().skip(place).step_by(players.len());
        let mut links = Vec::with_capacity(listing.links.len());
        links.extend(listing.links.iter().copied().zip(sights.copied()).filter(|(link, _)| live[link.from as usize]));
        links
    }

    /// What may follow one part of a move that is not the agent's own.
    pub(super) fn reply(
        &mut self,
        checker: &mut Checker,
        id: InfoSetId,
        (moves, step): (&[Move], u32),
        part: Component,
    ) -> Work<SmallVec<[Successor; 2]>> {
        let (info, offer) = (self.information_sets[id.index()], &moves[step as usize]);
        let key = if let WorldMap::Listed(links) = part.map { Some((links, info.worlds, offer.target)) } else { None };
        if let Some(known) = key.and_then(|key| self.arrivals.get(&key)) {
            let costs = Countdown::of(self.unit, info.first).costs(offer);
            return Ok(known.iter().map(|&outcome| Successor { step, costs, ..outcome }).collect());
        }
        let live = &self.live(checker, id);
        let transition = Transition {
            step,
            part,
            links: self.links(checker, part, live),
            new_turn: offer.starts_turn,
            choice: None,
        };
        let outcomes = self.outcomes(checker, Round { info, moves, live }, &transition, live)?;
        self.bytes += key.map_or(0, |_| 64 + size_of_val(&outcomes[..]));
        self.arrivals.extend(key.map(|key| (key, outcomes[..].into())));
        Ok(outcomes)
    }

    /// Every link from the live worlds, and a step of each of the agent's own choices.
    fn transitions(&mut self, checker: &mut Checker, round: Round) -> Work<(Vec<Transition>, Vec<OwnStep>)> {
        let Round { info, moves, live } = round;
        let (mut transitions, mut parts, mut own, mut keys) = (Vec::new(), Vec::new(), Vec::new(), Interner::default());
        for (step, offer) in (0u32..).zip(moves) {
            checker.graph.space.update(checker.grounder, (info.model, offer.model), &mut parts)?;
            if parts.is_empty() {
                continue;
            }
            let (event_model, new_turn) = (checker.grounder.store.event_model(offer.model), offer.starts_turn);
            let fixed = self.ownership.fixed(checker.grounder, self.agent, offer.model);
            // Where it depends on the world whether the agent sees an argument, so does the choice.
            let (first, mut sees) = (checker.graph.shared().offsets[info.model.index()], BTreeMap::new());
            for &(_, when) in event_model.events.iter().flat_map(|event| &event.seen_by_actor) {
                if fixed.is_none() && checker.grounder.store.as_constant(when).is_none() {
                    sees.insert(when, checker.graph.space.label(checker.grounder, when)?);
                }
            }
            for part in parts.drain(..) {
                let links = self.links(checker, part, live);
                let mut owner = |event: EventId, world: u32| {
                    let holds = |when| sees.get(&when).map_or(when == Formula::TRUE, |it| it[first + world as usize]);
                    let id = match &fixed {
                        Some(fixed) => fixed[event.index()]?,
                        None => self.ownership.number(choice_of(
                            checker.grounder,
                            self.agent,
                            event_model.event(event),
                            holds,
                        )?),
                    };
                    let (choice, new) = keys.intern((id, new_turn));
                    own.extend(new.then(|| OwnStep {
                        step,
                        event,
                        chosen: self.ownership.choices[id.index()].clone(),
                    }));
                    Some(choice)
                };
                if let WorldMap::Same(event) = part.map {
                    // The agent sees nothing new, so it sees the same arguments at every world.
                    let choice = owner(event, live.minimum().unwrap_or(0) as u32);
                    transitions.push(Transition { step, part, links, new_turn, choice });
                    continue;
                }
                let mut owned = Vec::from_iter(links.into_iter().map(|it| (owner(it.0.event, it.0.from), it)));
                owned.sort_by_key(|it| it.0);
                transitions.extend(owned.chunk_by(|a, b| a.0 == b.0).map(|run| Transition {
                    step,
                    part,
                    links: run.iter().map(|it| it.1).collect(),
                    new_turn,
                    choice: run[0].0,
                }));
            }
        }
        Ok((transitions, own))
    }

    /// The agent's own step in the turn under way comes before any new turn. Where its choice cannot be taken, or
    /// others can move as well, they decide what happens.
    pub(super) fn arrange(&mut self, checker: &mut Checker, round: Round) -> Work<Vec<AgentChoice>> {
        let Round { info, moves, live } = round;
        let (transitions, own) = self.transitions(checker, round)?;
        let enabled = |test: &dyn Fn(&Transition) -> bool| {
            let mut worlds = Worlds::with_capacity(live.len());
            for transition in transitions.iter().filter(|transition| test(transition)) {
                if transition.links.is_empty() {
                    return live.clone();
                }
                worlds.extend(transition.links.iter().map(|(link, _)| link.from as usize));
            }
            worlds
        };
        if enabled(&|_| true) != *live {
            return Ok(Vec::new());
        }
        let no_new_turn = live ^ &enabled(&|transition| transition.new_turn);
        let must_start = transitions.iter().any(|transition| transition.new_turn && transition.choice.is_some());
        let may_wait = own.is_empty() || !must_start && no_new_turn != *live;
        let (mut choices, mut whole) = (Vec::new(), vec![None; transitions.len()]);
        for choice in (0..own.len()).map(Some).chain(may_wait.then_some(None)) {
            let disabled = live ^ &enabled(&|transition| choice.is_some() && transition.choice == choice);
            let in_this_turn = choice.is_some_and(|choice| !moves[own[choice].step as usize].starts_turn);
            // Stopping is the opposition's, like the start of a new turn.
            if checker.protocol.may_stop(info.position) && !(in_this_turn && disabled.is_clear()) {
                continue;
            }
            let (no_turn_either, mut outcomes) = (&disabled & &no_new_turn, Vec::new());
            let (any_disabled, any_no_turn) = (!disabled.is_clear(), !no_turn_either.is_clear());
            for (transition, whole) in transitions.iter().zip(&mut whole) {
                let (from, any) = match (transition.choice, transition.new_turn) {
                    (Some(_), _) if transition.choice == choice => (live, true),
                    (Some(_), true) => (&disabled, any_disabled),
                    (Some(_), false) => (&no_turn_either, any_no_turn),
                    (None, true) if in_this_turn => (&disabled, any_disabled),
                    (None, _) => (live, true),
                };
                if any && from != live {
                    outcomes.extend(self.outcomes(checker, round, transition, from)?);
                } else if any {
                    if whole.is_none() {
                        *whole = Some(self.outcomes(checker, round, transition, live)?);
                    }
                    outcomes.extend(whole.iter().flatten());
                }
            }
            // The outcome that leaves the most doubt is the likeliest to refute the choice.
            outcomes.sort_by_key(|it: &Successor| std::cmp::Reverse(it.next.map(|next| self.size(next))));
            choices.push(AgentChoice { step: choice.map(|choice| own[choice].clone()), outcomes });
        }
        Ok(choices)
    }

    fn outcomes(
        &mut self,
        checker: &mut Checker,
        round: Round,
        transition: &Transition,
        from: &Worlds,
    ) -> Work<SmallVec<[Successor; 2]>> {
        let Round { info, moves, .. } = round;
        let (offer, part) = (&moves[transition.step as usize], transition.part);
        let position = checker.graph.position_after(checker.protocol, offer.target, part.renaming);
        let mut links = Vec::with_capacity(transition.links.len());
        links.extend(transition.links.iter().filter(|(link, _)| from[link.from as usize]));
        links.sort_by_key(|it: &&(WorldLink, u32)| it.1);
        let mut seen = SmallVec::<[_; 4]>::new();
        for alike in links.chunk_by(|a, b| a.1 == b.1) {
            seen.push((alike[0].0, self.unmet(checker, part.model, alike.iter().map(|it| it.0.to).collect())?));
        }
        if let (WorldMap::Same(event), Some(world)) = (part.map, from.minimum()) {
            let sample = WorldLink { from: world as u32, to: world as u32, event };
            let all = from.count_ones(..) == self.world_sets[info.worlds as usize].len();
            let worlds = || from.ones().map(|world| world as u32).collect();
            seen.push((sample, if all { Some(info.worlds) } else { self.unmet(checker, part.model, worlds())? }));
        }
        let costs = Countdown::of(self.unit, info.first).costs(offer);
        let outcome = |(sample, worlds): (WorldLink, Option<u32>)| {
            let next =
                worlds.map(|worlds| self.info(InformationSet { position, model: part.model, worlds, first: false }));
            Successor { step: transition.step, part, sample, costs, next }
        };
        Ok(seen.into_iter().map(outcome).collect())
    }
}
