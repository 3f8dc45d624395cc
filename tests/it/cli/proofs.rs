//! Claims about time in games that are too large to list, and what the report says of them.

use serde_json::json;

use super::{COUNTER, ROOT, folder, spec};

/// Too many worlds for a state graph.
const VAST: &str = "agents A\nvar unused[1..40]: bool\nvar p: bool\nvar w: bool = false\n";

#[test]
fn each_counterexample_ends_in_the_turn_that_its_name_says() {
    let run = folder(&[]).run(&["check", "--json", &format!("{ROOT}/specs/scaled_cluedo/memory.del")]);
    let document = run.exits(0).json();
    let refutations =
        Vec::from_iter(document["checks"].as_array().unwrap().iter().filter(|it| it["claim"] == "refute"));
    assert_eq!(refutations.len(), 8);
    for check in refutations {
        let turns = check["trace"].as_array().unwrap().iter().filter(|line| line.as_str().unwrap().contains(" asks "));
        assert_eq!(check["name"], format!("the shortest counterexample ends in turn {}", turns.count()));
    }
}

#[test]
fn a_run_too_long_for_any_model_is_explained_by_its_own_histories() {
    let rules = "agents A, B\nvar coin: bool = false\nvar n: 0..200 = 0\nA sees n\n\
                 action B flips <side: 0..99> { side seen by B; n := min(n + 1, 200); coin := side == 0 }\n";
    let files = spec(rules, "check always n == 200 & coin -> K_A coin");
    let run = files.check(&["--engine", "symbolic", "--method", "induction"]);
    run.exits(1).prints("found a counterexample of 200 steps").prints("A cannot rule out");
}

#[test]
fn a_proved_claim_is_a_lemma_for_the_next() {
    // Induction cannot read `options`, so the second claim rests on the first, which unrolling proves.
    let rules = "agents A\nvar p: bool\nvar w: bool = false\naction A wins { pre options(A, p) == 1; w := true }\n";
    let files = spec(rules, "check \"no win\" always ~w\ncheck always K_A ~w");
    files.check(&["--method", "induction"]).exits(3).prints("2 undecided");
    let vast = spec(&format!("{rules}var unused[1..40]: bool\n"), "check \"no win\" always ~w\ncheck always K_A ~w");
    vast.check(&[]).exits(0).prints("side by side, given the lemma");
}

#[test]
fn a_lemma_stays_with_its_story() {
    let rest = "action go { pre p; w := true }\nstory { given ~p; check always ~w }\nrefute always ~w\n\
                story { given ~p; check always ~w; refute always K_A ~p }";
    spec(VAST, rest).check(&["--method", "induction"]).exits(0);
}

#[test]
fn an_undecided_claim_says_what_was_tried() {
    let files = spec(VAST, "action idle\ncheck always ~K_A p");
    let check = &files.check(&["--max-states", "10,000", "--json"]).exits(3).json()["checks"][0];
    let tried = Vec::from_iter(check["tried"].as_array().unwrap().iter().map(|it| &it["method"]));
    assert_eq!(tried, ["induction", "unrolling"]);
    assert!(check["tried"][1]["turns"].as_u64() > Some(3), "{check}");
    let alone = files.check(&["--method", "diagrams"]);
    alone.exits(3).prints("undecided at the limits of this method; leave out --method");
}

#[test]
fn a_meaningless_assignment_is_never_proved_away() {
    let counter = "var n: 0..3 = 0\naction bump { n := n + 1 }\ncheck always n <= 3 & (K_A p -> p)";
    let in_a_box = "var n: 0..1 = 1\naction bump { n := n + 1 }\naction look { pre [bump] n == 0 | p }\n\
                    protocol { loop { look } }\ncheck always K_A p -> p";
    for rest in [counter, in_a_box] {
        spec(VAST, rest).check(&[]).exits(2).complains("outside");
    }
}

#[test]
fn a_choice_that_may_be_impossible_does_not_make_a_game_lost() {
    let rest = "var ok: bool = false\nA sees w\naction A wins { pre p; w := true }\naction A prepares { ok := ~p }\n\
                action A finishes { pre ok; w := true }\n\
                protocol { turn { either { A wins } or { A prepares } }; turn { A finishes } }\nrefute A can force w";
    spec(VAST, rest).check(&[]).exits(3);
    spec(&VAST.replace("40", "1"), rest).check(&[]).exits(1);
}

#[test]
fn a_run_that_can_loop_does_not_cost_the_verdict() {
    let steps = "action idle\naction out\naction win { A learns p; w := true }\n";
    let within_a_turn = "protocol { turn { out; loop { either { idle } or { break } }; out }; turn { win } }\n\
                         refute eventually Kw_A p within 1 turn";
    for rest in ["refute eventually w within 1000000000 turns", within_a_turn] {
        spec(VAST, &format!("{steps}{rest}")).check(&[]).exits(0).prints("found a counterexample");
    }
}

#[test]
fn a_verdict_whose_shortest_run_is_out_of_reach_has_no_trace() {
    let rest = "action idle\naction win { w := true }\nprotocol { loop { either { idle } or { break } }; turn { win } }\n\
                check reachable w";
    let run = spec(VAST, rest).check(&["--method", "unrolling", "--max-states", "9000", "--explain"]);
    run.exits(0).prints("is true: some run shows it");
}

#[test]
fn a_wide_variable_holds_up_no_other_method() {
    let files = spec(VAST, "var x: 0..4000000000\naction go { pre x == 5; w := true }\nrefute always ~w");
    files.check(&[]).exits(0).prints("found a counterexample of 1 step");
}

#[test]
fn a_partial_graph_that_never_closes_holds_up_no_other_method() {
    let rules = "agents A, B\nvar p: bool\nvar n: 0..1000000 = 0\nvar w: bool = false\nA sees p\n\
                 action A counts <by: 1..2> { by seen by A; n := min(n + by, 1000000) }\n\
                 action A wins { pre Kw_A p & n > 12; w := true }\nprotocol { loop { either { A counts ? } or { A wins } } }\n";
    let run = spec(rules, "refute always ~(w & K_B n > 12)").check(&["--max-states", "100,000"]);
    run.exits(0).prints("found a counterexample of 8 steps");
}

#[test]
fn a_bound_in_steps_still_gives_the_fewest_turns() {
    let rules = "action a\naction b\naction win { w := true }\n\
                 protocol { either { turn { a; a; win } } or { turn { b }; turn { win } } }\n";
    let files = spec(VAST, &format!("{rules}refute always ~w within 5 steps\nrefute always ~w within 2 steps"));
    let document = files.check(&["--json"]).exits(0).json();
    let steps = |at: usize| json!(document["checks"][at]["trace"].as_array().unwrap()[1..]);
    assert_eq!([steps(0), steps(1)], [json!(["a", "a", "win"]), json!(["b", "win"])]);
}

#[test]
fn a_plan_for_some_worlds_is_found_by_every_method() {
    let files = spec(VAST, "action go { pre p; w := true }");
    for flags in [&[][..], &["--method", "diagrams"], &["--method", "unrolling"]] {
        let run = files.run(&[&["plan", "a.del", "w"], flags].concat());
        run.exits(0).prints("\ngo\n").complains("only some of the actual worlds have a plan");
    }
    files.run(&["plan", "a.del", "w & ~p"]).exits(1).complains("No run reaches");
}

#[test]
fn a_proof_is_outlined_on_request() {
    let files = spec(COUNTER, "check always x <= top & (x == 2 -> K_Ann x > 1)");
    let (plain, args) = (["check", "a.del", "--method", "induction"], ["--explain"]);
    assert!(!files.run(&plain).exits(0).out.contains("An exception would need"));
    files.run(&[&plain[..], &args].concat()).prints("An exception would need").prints("agree on `x`");
}

#[test]
fn a_plan_for_one_world_does_not_wait_for_the_endless_search_from_another() {
    let rooms = "agents A, B, C\nvar lit: bool\nvar room[a: agent]: 1..3 = seat(a)\n\
        action <a: agent> goes to <r: 1..3> { pre abs(room[a] - r) == 1; room[a] := r }\n\
        action <a: agent> looks { a learns lit; for b in others(a) where room[b] != room[a] { missed by b } }\n\
        action <a: agent> speaks { pre B_a lit & (forall b in agents: B_b Kw_a lit) }\n";
    let run = spec(rooms, "").run(&["plan", "a.del", "C_agents lit", "--max-states", "20000"]);
    run.exits(0).prints("# 4 steps\ngiven lit\n").complains("the others may have none");
}
