//! Plays strategies against every deal and every reply, and replays the plays that foil them.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::check::evidence::{Because, Branch, Foil, Next, Reason, RunEnd, Strategy};
use crate::check::{Options, Reasons};
use crate::logic::event::Label;
use crate::logic::term::Term;
use crate::lower::Lowered;
use rustc_hash::FxHashMap;

use crate::tests::trust::agreement::{compare, with_and_without_reductions};
use crate::tests::trust::examples::scaled_cluedo;
use crate::tests::trust::generate::{Allowed, Flavour};
use crate::tests::trust::harness::{Case, Census, each_case, lowered, outcomes, scale};
use crate::tests::trust::naive::{Choice, Game, Left, Move, Naive, Node, Position};
use crate::tests::trust::replay::{Replay, Replayed, any, describe, ensure};

/// Follows a strategy as a person would, from its words alone.
struct Player<'a, 's> {
    game: Game<'a, 's>,
    strategy: &'a Strategy,
    lowered: Lowered,
    sights: FxHashMap<String, Option<Term>>,
    /// Whether to keep only the valuations that the agent considers possible, which is all that a goal about its own
    /// knowledge of facts depends on. Long plays have too many histories otherwise.
    forgets: bool,
    won: BTreeSet<(usize, Left, Position<'s>, Vec<Vec<i64>>)>,
}

impl<'a, 's> Player<'a, 's> {
    fn new(game: Game<'a, 's>, strategy: &'a Strategy, lowered: &Lowered, forgets: bool) -> Self {
        Player { game, strategy, lowered: lowered.clone(), sights: FxHashMap::default(), forgets, won: BTreeSet::new() }
    }

    fn play(&mut self, next: Next, node: &Rc<Node<'s>>, worlds: &[usize], left: Left) -> Replayed {
        let live: Vec<_> = worlds.iter().copied().filter(|&world| !self.game.is_met(node, world)).collect();
        let number = match next {
            _ if live.is_empty() => return Ok(()),
            Next::Decision(number) => number,
            _ => return Err("the strategy ends before the goal is reached".into()),
        };
        if !self.forgets {
            return self.decide(number, node, &live, left);
        }
        let facts: BTreeSet<_> = worlds.iter().map(|&world| node.model.worlds[world].facts.clone()).collect();
        let facts = Vec::from_iter(facts);
        if !self.won.insert((number, left, node.position.clone(), facts.clone())) {
            return Ok(());
        }
        let all = Vec::from_iter(0..facts.len());
        self.decide(number, &Node::new(Rc::new(self.game.naive.model_of(facts)), node.position.clone()), &all, left)
    }

    fn decide(&mut self, number: usize, node: &Rc<Node<'s>>, live: &[usize], left: Left) -> Replayed {
        let decision = self.strategy.decisions.get(number).ok_or("a decision is missing")?;
        let (naive, choices) = (self.game.naive, self.game.choices(node, live));
        let named = choices.iter().filter(|choice| match (choice, &decision.choice) {
            // An argument that the agent does not see is written out where the protocol offers only one value.
            (Some((pattern, _)), Some(text)) => admits(&naive.spec.pattern_text(pattern), text),
            (choice, text) => choice.is_none() && text.is_none(),
        });
        let follow = |choice: &Choice| {
            self.game.outcomes(node, live, choice).into_iter().try_for_each(|(step, worlds)| {
                let left = left.after(step).ok_or("a play goes beyond the bound")?;
                let fitting: Vec<_> = decision.branches.iter().filter(|it| self.fits(it, step, worlds[0])).collect();
                ensure(!self.forgets || fitting.len() == 1, "not exactly one branch fits")?;
                let missing = format!("no branch of {decision:?} for {}", step_text(naive, step, worlds[0]));
                any(fitting.into_iter().map(|branch| self.play(branch.next, &step.to, &worlds, left)), &missing)
            })
        };
        any(named.map(follow), &format!("{:?} is not a choice here", decision.choice))
    }

    fn fits(&mut self, branch: &Branch, step: &Move, world: usize) -> bool {
        let (model, naive) = (&step.to.model, self.game.naive);
        let text = step_text(naive, step, world);
        let same = match &step.test {
            Some(_) => {
                text.replace(['(', ')'], "").replace("~~", "") == branch.step.replace(['(', ')'], "").replace("~~", "")
            }
            None => admits(&branch.step, &text),
        };
        same && branch.sees.iter().all(|sight| {
            let (now, before) = (&model.worlds[world], model.before.as_ref().expect("a step was taken"));
            let earlier = sight.strip_suffix(" before the step").map(|text| (text, &before.worlds[now.from].facts));
            let (text, facts) = earlier.unwrap_or((sight, &now.facts));
            // An answer about knowledge is only numbered, and any branch with one may be meant.
            let read = || self.lowered.formula("sight", text).ok();
            self.sights.entry(text.into()).or_insert_with(read).as_ref().is_none_or(|it| naive.holds_of(facts, it))
        })
    }
}

/// Whether a step fits another that may have `?` for some of its words.
fn admits(pattern: &str, step: &str) -> bool {
    pattern.split(' ').count() == step.split(' ').count()
        && pattern.split(' ').zip(step.split(' ')).all(|(wanted, word)| wanted == "?" || wanted == word)
}

fn step_text(naive: &Naive, step: &Move, world: usize) -> String {
    match &step.to.model.worlds[world].event {
        Label::Action(instance) => naive.spec.step_text(instance),
        _ => format!("test {}", step.test.as_deref().unwrap_or_default()),
    }
}

impl<'s> Replay<'_, 's> {
    pub fn strategy(&mut self, node: &Rc<Node<'s>>, world: usize, reason: &Reason, strategy: &Strategy) -> Replayed {
        self.census.note(if strategy.decisions.is_empty() { "nothing to do" } else { "strategy" });
        let (game, left) = Game::of(self.naive, &reason.formula, &reason.env);
        let worlds = node.model.possible(game.agent, world);
        Player::new(game, strategy, self.lowered, false).play(Next::Decision(0), node, worlds, left)
    }

    pub fn foils(&mut self, node: &Rc<Node<'s>>, world: usize, reason: &Reason, foils: &[Foil]) -> Replayed {
        ensure(!foils.is_empty(), "no play foils it")?;
        let (game, left) = Game::of(self.naive, &reason.formula, &reason.env);
        foils.iter().try_for_each(|foil| {
            self.census.note("foil");
            let start = node.model.find(&foil.history).ok_or("a foil has no real start")?;
            ensure(node.model.possible(game.agent, world).contains(&start), "the agent can rule out a foil's start")?;
            let foiled = |legs: Vec<(Move<'s>, usize)>| {
                let mut states = legs.iter().map(|(step, next)| (&step.to, *next)).chain([(node, start)]);
                ensure(states.all(|(node, world)| !game.is_met(node, world)), "a foil reaches the goal")?;
                let left =
                    legs.iter().try_fold(left, |left, (step, _)| left.after(step)).ok_or("a foil is too long")?;
                let (node, last) = legs.last().map_or((node, start), |(step, next)| (&step.to, *next));
                let next = self.naive.next(node, last);
                ensure(foil.end != RunEnd::Stops || next.is_empty(), "a foil stops with a step left")?;
                let mut possible = node.model.possible(game.agent, last).iter();
                let out =
                    possible.any(|&it| self.naive.next(node, it).iter().any(|(step, _)| left.after(step).is_none()));
                ensure(foil.end != RunEnd::Bound || out, "a foil ends before the bound")
            };
            any(self.runs(node, start, &foil.history).into_iter().map(foiled), "a foil is no real play")
                .map_err(|problem| format!("{problem}: {}", describe(&foil.history)))
        })
    }
}

#[test]
fn strategies_win_and_foils_are_real_in_random_games() {
    let census = each_case(160, &[Flavour::Knowledge, Flavour::Cards], |writer, census| {
        let plot = writer.plot(3, true);
        if writer.s5 {
            let (agent, mut checks) = (writer.agent(), Vec::new());
            for goal in writer.unmet_goals(&plot, 4, |writer| writer.goal(&agent, Allowed::STATIC)) {
                let claim = writer.pick(&["check", "possible"]);
                checks.push(format!("{claim} {agent} can force {goal}{}", writer.bound(Allowed::STATIC)));
            }
            compare(&Case::ending(writer, plot, checks), &with_and_without_reductions(), census);
        }
    });
    census.expect(&[("strategy", 100), ("foil", 300)]);
}

#[test]
fn strategies_for_one_category_win_against_every_deal_and_reply() {
    let mut census = Census::default();
    for hand in ["s1", "s2", "s3", "s4"] {
        let lines = [
            &format!("given P1 has {hand}"),
            "check P1 can force Kv1 case within 3 turns",
            "refute P1 can force Kv1 case within 2 turns",
        ];
        let case = Case { system: scaled_cluedo(1, "accusations = off"), lines: lines.map(String::from).into() };
        play_out(&case);
        compare(&case, &with_and_without_reductions(), &mut census);
    }
    census.expect(&[("foil", 8)]);
}

#[test]
fn strategies_for_two_categories_win_against_every_deal_and_reply() {
    let hands = (0..16).map(|number| format!("s{},w{}", 1 + (number + 2) % 4, 1 + (number / 4 + 1) % 4));
    for hand in hands.take(scale() as usize) {
        let lines = vec![format!("given P1 has {hand}"), "check P1 can force Kv1 case within 7 turns".into()];
        play_out(&Case { system: scaled_cluedo(2, "accusations = off"), lines });
    }
}

/// Plays the strategy of the first check, which follows one `given`.
fn play_out(case: &Case) {
    let lowered = lowered(&case.text());
    let outcomes = outcomes(&lowered.spec, &Options { reasons: Reasons::All, ..Options::default() });
    let reason = outcomes[0].reason.as_ref().expect("a reason");
    let Because::Strategy { strategy, .. } = &reason.because else { panic!("no strategy: {:?}", outcomes[0].verdict) };
    let naive = Naive::new(&lowered.spec);
    naive.refuel(i64::MAX);
    let scene = naive.take(&naive.opening(), &lowered.spec.stories[0].lines[0]).expect("a possible hand");
    let (game, left) = Game::of(&naive, &reason.formula, &reason.env);
    let mut player = Player::new(game, strategy, &lowered, true);
    player.play(Next::Decision(0), &scene.node, &scene.actual, left).unwrap_or_else(|problem| panic!("{problem}"));
    assert!(player.won.len() >= strategy.decisions.len(), "some decisions are never reached");
}
