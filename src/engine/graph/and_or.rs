//! The and-or search behind `can force`: depth first, with the product updates done in batches on all cores.
//!
//! The first children of a node are searched one at a time. If they do not settle it, their siblings probably will not
//! either, so several are searched side by side, in proportion to those that have failed. Each goes on until it needs
//! an update that has not been done, and then *waits*. The updates that all wait for are done at once, and the search
//! is taken up again.
//!
//! Invariant: what is searched depends on the order of children alone, and not on the number of threads. The choice
//! that is found is the first that wins, as it would be one child at a time.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::countdown::Countdown;
use super::ctl::Checker;
use super::force::{AgentChoice, InfoSetId, InformationSet, Solver, Successor};
use super::space::UpdateKey;
use crate::base::{Limit, Stop, Work, deep};
use crate::logic::Move;

/// No more siblings are begun once this many updates are waited for.
const BATCH: usize = 512;
/// How many of the opposition's moves are tried before a set's choices are listed, and with how much of the bound left.
/// With more left, or no bound, a loss for ever may be found, and that needs the choices.
const FIRST_REPLIES: usize = 2;
const NEAR_THE_END: u32 = 16;
/// With no more than this left, such a search costs less than finding out first whether some world has no step.
const AT_THE_END: u32 = 2;
/// How many outcomes must have been won, and how many choices lost, for one more to be searched side by side. A choice
/// that wins makes all after it needless, and most sets have one.
const OUTCOMES_FOR_ONE_MORE: usize = 2;
const CHOICES_FOR_ONE_MORE: usize = 8;

/// The state of the searches that go side by side.
#[derive(Default)]
pub(super) struct Speculation {
    wanted: Vec<UpdateKey>,
    /// The sets that wait for those, each with its amount, so that one with many parents is searched once.
    waiting: FxHashSet<(InfoSetId, u32)>,
    /// Whether one has met an error, which counts only if a search of one child at a time comes to it.
    has_failed: bool,
}

/// An answer, or that it waits for updates.
#[derive(Clone, Copy)]
enum Poll<T> {
    Ready(T),
    Waiting,
}

impl<T> Poll<T> {
    fn map<U>(self, change: impl FnOnce(T) -> U) -> Poll<U> {
        match self {
            Poll::Ready(answer) => Poll::Ready(change(answer)),
            Poll::Waiting => Poll::Waiting,
        }
    }

    fn unwaited(self) -> T {
        match self {
            Poll::Ready(answer) => answer,
            Poll::Waiting => unreachable!("a search waits only if it may"),
        }
    }
}

/// What is left of the bound at a node, and whether a node above will do the updates that it waits for.
#[derive(Clone, Copy)]
struct Terms {
    amount: u32,
    may_wait: bool,
}

impl Solver {
    /// Whether the agent can force the goal from an information set with this much of the bound left.
    pub fn wins(&mut self, checker: &mut Checker, info: InfoSetId, amount: u32) -> Work<bool> {
        Ok(self.search(checker, info, Terms { amount, may_wait: false })?.unwaited())
    }

    /// An outcome of a choice from which the agent does not win in time, or `None` if the choice wins.
    pub fn losing_outcome(
        &mut self,
        checker: &mut Checker,
        choice: &AgentChoice,
        amount: u32,
    ) -> Work<Option<Successor>> {
        Ok(self.first_loss(checker, &choice.outcomes, Terms { amount, may_wait: false })?.unwaited())
    }

    fn search(&mut self, checker: &mut Checker, info: InfoSetId, terms: Terms) -> Work<Poll<bool>> {
        let (status, amount) = (&mut self.status[info.index()], terms.amount);
        if status.won_with <= amount || amount < status.lost_below {
            return Ok(Poll::Ready(status.won_with <= amount));
        } else if status.searching == Some(amount) {
            self.cycles += 1;
            return Ok(Poll::Ready(false));
        } else if terms.may_wait && self.speculation.waiting.contains(&(info, amount)) {
            return Ok(Poll::Waiting);
        }
        let (outer, cycles) = (status.searching.replace(amount), self.cycles);
        let best = deep(|| self.winning_choice(checker, info, terms));
        let status = &mut self.status[info.index()];
        status.searching = outer;
        if matches!(best, Ok(Poll::Waiting)) {
            self.speculation.waiting.insert((info, amount));
        }
        Ok(best?.map(|best| {
            match best {
                Some(best) if amount < status.won_with => (status.won_with, status.best) = (amount, best as u32),
                None if cycles == self.cycles => status.lost_below = status.lost_below.max(amount + 1),
                _ => {}
            }
            status.won_with <= amount
        }))
    }

    fn winning_choice(&mut self, checker: &mut Checker, id: InfoSetId, terms: Terms) -> Work<Poll<Option<usize>>> {
        if self.cycles > 0 {
            checker.grounder.budget.clock()?;
        }
        // Most sets are met with nothing left of the bound, and are plainly lost without listing their choices.
        let info = self.information_sets[id.index()];
        let (moves, clock) = (checker.moves(info.position)?, Countdown::of(self.unit, info.first));
        if terms.amount == 0 && moves.iter().all(|offer| clock.costs(offer)) {
            return Ok(Poll::Ready(None));
        }
        if self.status[id.index()].choices.is_none() {
            let is_lost = self.is_lost_to_a_reply(checker, id, &moves, terms);
            match is_lost.or_else(|stop| self.speculation.fail(stop).map(|()| Poll::Ready(false)))? {
                Poll::Ready(false) if !self.waits_for(checker, info, &moves) => {}
                Poll::Ready(false) if !terms.may_wait => self.do_updates(checker)?,
                Poll::Ready(true) => return Ok(Poll::Ready(None)),
                _ => return Ok(Poll::Waiting),
            }
        }
        let choices = self.choices(checker, id)?;
        self.first_that(
            checker,
            (choices.len(), CHOICES_FOR_ONE_MORE),
            terms.may_wait,
            |solver, checker, at, may_wait| {
                Ok(solver
                    .first_loss(checker, &choices[at].outcomes, Terms { may_wait, ..terms })?
                    .map(|it| it.is_none()))
            },
        )
    }

    /// Where the bound is too short, nearly any step of the opposition's wins for it. So a few that it has whatever the
    /// agent chooses are tried one part at a time, before all the others are worked out.
    fn is_lost_to_a_reply(
        &mut self,
        checker: &mut Checker,
        id: InfoSetId,
        moves: &[Move],
        terms: Terms,
    ) -> Work<Poll<bool>> {
        let info = self.information_sets[id.index()];
        let is_near_the_end = self.is_bounded && terms.amount <= NEAR_THE_END;
        if !is_near_the_end || self.speculation.has_failed || checker.protocol.may_stop(info.position) {
            return Ok(Poll::Ready(false));
        }
        // A set with a world that has no step is lost at once, however long the search from its other worlds would be.
        let may_be_stuck = terms.amount > AT_THE_END && !self.status[id.index()].goes_on;
        let (mut stuck, mut parts) = (may_be_stuck.then(|| self.live(checker, id)), Vec::new());
        let mut tried = SmallVec::<[_; 8]>::new();
        let replies = self.ownership.replies(checker, self.agent, info.position, moves);
        for &step in replies.iter().take(FIRST_REPLIES) {
            let offer = &moves[step as usize];
            if terms.may_wait && self.waits_for(checker, info, std::slice::from_ref(offer)) {
                return Ok(Poll::Waiting);
            }
            if step == replies[0] {
                self.visit(checker, id, 4)?;
            }
            checker.graph.space.update(checker.grounder, (info.model, offer.model), &mut parts)?;
            parts.sort_by_key(|part| std::cmp::Reverse(checker.graph.shared().size(part.model)));
            tried.extend(parts.iter().map(|&part| (step, part)));
            for part in parts.drain(..) {
                if let Some(stuck) = &mut stuck {
                    checker.graph.shared().for_links(part, |link| stuck.remove(link.from as usize));
                }
            }
            self.status[id.index()].goes_on |= stuck.take_if(|stuck| stuck.is_clear()).is_some();
            if stuck.is_some() {
                continue;
            }
            for (step, part) in tried.drain(..) {
                let outcomes = self.reply(checker, id, (moves, step), part)?;
                match self.first_loss(checker, &outcomes, terms)? {
                    Poll::Ready(None) => {}
                    found => return Ok(found.map(|_| true)),
                }
            }
        }
        Ok(Poll::Ready(false))
    }

    /// Asks for the updates by these moves that have not been done, and says whether there are any.
    fn waits_for(&mut self, checker: &mut Checker, info: InformationSet, moves: &[Move]) -> bool {
        let (before, updates) = (self.speculation.wanted.len(), moves.iter().map(|offer| (info.model, offer.model)));
        self.speculation.wanted.extend(updates.filter(|&it| !checker.graph.space.is_prepared(checker.grounder, it)));
        self.speculation.wanted.len() > before
    }

    fn first_loss(
        &mut self,
        checker: &mut Checker,
        outcomes: &[Successor],
        terms: Terms,
    ) -> Work<Poll<Option<Successor>>> {
        let is_lost = |outcome: &&Successor| match terms.amount.checked_sub(outcome.costs.into()) {
            Some(left) => outcome.next.is_some_and(|next| left < self.status[next.index()].lost_below),
            None => true,
        };
        if let Some(outcome) = outcomes.iter().find(is_lost) {
            return Ok(Poll::Ready(Some(*outcome)));
        }
        let lost = self.first_that(
            checker,
            (outcomes.len(), OUTCOMES_FOR_ONE_MORE),
            terms.may_wait,
            |solver, checker, at, may_wait| {
                let Some(next) = outcomes[at].next else { return Ok(Poll::Ready(false)) };
                let amount = terms.amount - u32::from(outcomes[at].costs);
                Ok(solver.search(checker, next, Terms { amount, may_wait })?.map(|wins| !wins))
            },
        )?;
        Ok(lost.map(|at| at.map(|at| outcomes[at])))
    }

    /// The first of some children that passes a test, which is told whether it may wait.
    fn first_that(
        &mut self,
        checker: &mut Checker,
        (children, for_one_more): (usize, usize),
        may_wait: bool,
        mut test: impl FnMut(&mut Solver, &mut Checker, usize, bool) -> Work<Poll<bool>>,
    ) -> Work<Poll<Option<usize>>> {
        let mut first_open = 0;
        loop {
            let (open, mut failed, mut waiting) = (first_open..children, first_open, 0);
            for at in open {
                // A loss that rests on a cycle is not recorded, and would be searched for again after each wait.
                let is_early =
                    failed >= for_one_more && at + 1 < children && self.cycles == 0 && !self.speculation.has_failed;
                match test(self, checker, at, may_wait || is_early || waiting > 0) {
                    Ok(Poll::Ready(true)) if waiting == 0 => return Ok(Poll::Ready(Some(at))),
                    Ok(Poll::Ready(true)) => break,
                    Ok(Poll::Ready(false)) if waiting == 0 => (failed, first_open) = (at + 1, at + 1),
                    Ok(Poll::Ready(false)) => failed += 1,
                    Ok(Poll::Waiting) => waiting += 1,
                    Err(stop) if waiting == 0 => return Err(stop),
                    Err(stop) => self.speculation.fail(stop)?,
                }
                let Speculation { wanted, has_failed, .. } = &self.speculation;
                if waiting > failed / for_one_more
                    || waiting > 0 && (wanted.len() >= BATCH || *has_failed || self.cycles > 0)
                {
                    break;
                }
            }
            if waiting == 0 {
                return Ok(Poll::Ready(None));
            } else if may_wait {
                return Ok(Poll::Waiting);
            }
            self.do_updates(checker)?;
        }
    }

    fn do_updates(&mut self, checker: &mut Checker) -> Work<()> {
        let wanted = std::mem::take(&mut self.speculation.wanted);
        self.speculation.waiting.clear();
        checker.graph.space.prepare(checker.grounder, &wanted).or_else(|stop| self.speculation.fail(stop))
    }
}

impl Speculation {
    /// Gives up searching side by side, unless what stopped it would stop any search.
    fn fail(&mut self, stop: Stop) -> Work<()> {
        match stop {
            Stop::Error(_) | Stop::Limit(Limit::Worlds(_)) => self.has_failed = true,
            Stop::Limit(_) => return Err(stop),
        }
        Ok(())
    }
}
