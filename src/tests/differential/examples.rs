//! Small specs with known answers: state counts, and cases that random ones seldom hit.

use super::agreement::{compare, with_and_without_reductions};
use super::harness::{Case, Census, ENGINES, lowered, outcomes, verdict};
use crate::base::Limits;
use crate::check::{Coverage, Method, Options, Reasons, Reduction, Search};

pub fn scaled_cluedo(categories: usize, constants: &str) -> String {
    let (cards, hand) = match categories {
        1 => ("cards suspect: s1..s4", "1 suspect"),
        _ => ("cards suspect: s1..s4\ncards weapon: w1..w4", "1 suspect, 1 weapon"),
    };
    format!("use scaled_cluedo({constants})\nagents P1, P2\n{cards}\ndeal P1, P2, table, case: {hand}\n")
}

/// The one search made for a claim that holds.
fn search(system: &str, formula: &str, no_reduce: bool) -> Search {
    let spec = lowered(&format!("{system}check {formula}")).spec;
    let outcome = outcomes(&spec, &Options { no_reduce, method: Some(Method::Graph), ..Options::default() }).remove(0);
    assert_eq!(verdict(&outcome), Some(true), "{formula}");
    let [search] = &outcome.searches[..] else { panic!("{:?}", outcome.searches) };
    search.clone()
}

/// Each check must come out as it claims under every option, and as the reference engine has it.
fn as_claimed(system: &str, story: &str) {
    let case = Case { system: system.into(), lines: story.lines().map(|line| line.trim().into()).collect() };
    let spec = lowered(&case.text()).spec;
    for engine in ENGINES {
        let variants = with_and_without_reductions().map(|options| Options { engine: Some(engine), ..options });
        for outcome in variants.iter().flat_map(|options| outcomes(&spec, options)) {
            assert_eq!(outcome.as_expected(), Some(true), "{}", outcome.text);
        }
        let mut census = Census::default();
        census.worlds = Some(1_000_000);
        compare(&case, &variants, &mut census);
        census.expect(&[("checks confirmed", case.lines.iter().filter(|line| Case::is_check(line)).count() as u64)]);
    }
}

/// True, and beyond any reduction but renaming.
const INVARIANT: &str = "always forall c in card: C_{P1,P2} c -> c";

#[test]
fn open_swaps_close_after_nine_turns() {
    let system = scaled_cluedo(1, "accusations = off, open_swaps = true");
    let exact = search(&system, INVARIANT, true);
    // The last new states at turn boundaries end turn 9, and the steps out of them make new ones in mid-turn.
    assert_eq!(exact.coverage, Coverage::Closed { turns: 10 });
    let within = |turns| search(&system, &format!("{INVARIANT} within {turns} turns"), true).boundary_states;
    assert!(within(8) < 25_176 && within(9) == 25_176);
    assert_eq!((exact.boundary_states, exact.boundary_models), (25_176, 2_189));
    let reduced = search(&system, INVARIANT, false);
    assert_eq!(reduced.reductions, [Reduction::Symmetry(24u8.into())]);
    assert_eq!(reduced.stands_for, Some(25_176u32.into()));
}

/// The siblings that are searched side by side are the same however many threads there are.
#[test]
fn strategies_views_and_plans_do_not_depend_on_the_number_of_threads() {
    let game = scaled_cluedo(2, "accusations = off");
    let cases = [
        (
            format!("{game}check P1 can force Kv1 case within 7 turns\nrefute P1 can force Kv1 case within 6 turns"),
            Method::Graph,
        ),
        (format!("{game}check always K1 s1 & K2 s1 -> s1 within 4 turns"), Method::Graph),
        (
            format!(
                "{ROOMS}story {{ given alarm; check reachable C_agents alarm\n\
                 refute reachable C_agents alarm within 5 steps }}"
            ),
            Method::Search,
        ),
    ];
    let pools = [1, 3].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().expect("threads"));
    for (text, method) in cases {
        let (spec, options) =
            (lowered(&text).spec, Options { method: Some(method), reasons: Reasons::All, ..Options::default() });
        let [one, many] = pools.each_ref().map(|pool| pool.install(|| outcomes(&spec, &options)));
        assert!(one.iter().all(|outcome| outcome.as_expected() == Some(true)), "{text}");
        assert!(format!("{one:?}") == format!("{many:?}"), "{text}");
    }
}

/// All must gather in one room, where one of them looks and then speaks. That takes four moves and two more steps.
const ROOMS: &str = "agents A, B, C, D
var alarm: bool
var room[a: agent]: 1..4 = seat(a)
action <a: agent> goes to <r: 1..4> { pre abs(room[a] - r) == 1; room[a] := r }
action <a: agent> looks { a learns alarm; for b in others(a) where room[b] != room[a] { missed by b } }
action <a: agent> speaks {
  pre B_a alarm & (forall b in agents: B_b Kw_a alarm)
  for b in others(a) where room[b] != room[a] { missed by b }
}
";

#[test]
fn a_forward_search_finds_a_shortest_plan() {
    let spec = lowered(&format!("{ROOMS}story {{ given alarm; check reachable C_agents alarm }}")).spec;
    for method in [Method::Search, Method::Graph] {
        let outcome = outcomes(&spec, &Options { method: Some(method), ..Options::default() }).remove(0);
        assert_eq!(outcome.trace.map(|trace| trace.steps.len()), Some(6), "{method:?}");
    }
}

#[test]
fn agents_whom_a_step_does_not_concern_all_see_it_happen() {
    let text = "agents a1..a60\nvar p: bool\naction <a: agent> tells <b: agent> { pre a != b; b learns p }\n\
                check [a1 tells a60] (Kw_a60 p & ~Kw_a1 p & ~Kw_a59 p & K_a30 Kw_a60 p)\n\
                refute reachable Kw_a2 p & Kw_a3 p within 1 step";
    let outcomes = outcomes(&lowered(text).spec, &Options::default());
    assert!(outcomes.iter().all(|outcome| outcome.as_expected() == Some(true)));
}

#[test]
fn what_only_dropped_agents_see_is_dropped_too() {
    let system = "agents A, B\nvar x, y, z: bool\nvar done: bool = false\nA sees x\n\
                  action B looks { B learns y, z; done := z }\n";
    let states = |formula| search(system, formula, false).states;
    assert_eq!(states("always done -> z"), 3);
    assert_eq!(states("always done -> z & (x | y | ~x)"), 12);
    as_claimed(system, "check always Kw_A x\nrefute always ~Kw_B y\nrefute reachable done\ncheck always done -> K_B z");
}

#[test]
fn hidden_swaps_keep_growing() {
    let system = scaled_cluedo(1, "accusations = off");
    for (turns, states) in (1..).zip([192u64, 1_368, 8_280, 51_120, 298_488]) {
        let formula = format!("{INVARIANT} within {turns} turns");
        assert_eq!(search(&system, &formula, true).boundary_states, states, "{turns} turns");
        assert_eq!(search(&system, &formula, false).stands_for, Some(states.into()), "{turns} turns");
    }
}

#[test]
fn a_true_invariant_is_undecided_until_the_graph_closes() {
    let spec = lowered(&format!("{}check {INVARIANT}", scaled_cluedo(1, "accusations = off"))).spec;
    for (states, no_reduce) in [1, 30, 1000, 20_000].into_iter().flat_map(|states| [(states, false), (states, true)]) {
        let limits = Limits { states, ..Limits::default() };
        let options =
            Options { limits, no_reduce, method: Some(Method::Graph), reasons: Reasons::All, ..Options::default() };
        assert_eq!(outcomes(&spec, &options)[0].as_expected(), None, "{states} states");
    }
}

/// Plain bisimulation would merge `w` with `w2` and `v` with `v2`, and both agents would then link the two.
#[test]
fn distributed_knowledge_survives_contraction() {
    let system = "agents a, b
        var p: bool
        model { world w: p; world w2: p; world v; world v2; a: w ~ v, w2 ~ v2; b: w ~ v2, w2 ~ v }
        action flips <h: bool> { h seen by nobody }
        protocol { loop { flips ? } }\n";
    let story = "given p
        check D_{a,b} p & ~K_a p & ~K_b p
        check always D_{a,b} p
        announce whether K_a p
        flips ?
        check D_{a,b} p & ~K_a p
        check [flips ?; ! ~K_b p] D_{a,b} p
        check always D_{a,b} p
        check always (next D_{a,b} p) within 2 turns";
    as_claimed(system, story);
}

/// Every deal reaches some image of the goal, so renamings that move it may not be used.
#[test]
fn reachability_of_one_card_is_not_symmetric() {
    let story = "refute reachable K1 s2 within 1 turn
        possible reachable K1 s2 within 1 turn
        refute always ~K1 s2 within 1 turn";
    as_claimed(&scaled_cluedo(1, "accusations = off"), story);
}

#[test]
fn doubt_about_the_future_is_explained() {
    let system = "agents Ann\nvar p, q: bool\naction copies { p := q }\nprotocol { copies }\n";
    let story = "refute K_Ann (reachable p)
        refute C_{Ann} (possibly next p)
        check M_Ann (always ~p)";
    as_claimed(system, story);
}

/// The state after one turn settles the verdict before the first state is known to be a witness too.
#[test]
fn a_trace_to_a_temporal_goal_is_shortest() {
    let system = "agents Ann
        var n: 0..3 = 0
        action counts { n := min(n + 1, 3) }
        action quits
        protocol { either { quits } or { counts; counts; counts } }\n";
    let story = "check reachable (eventually ~legal(counts))";
    as_claimed(system, story);
}
