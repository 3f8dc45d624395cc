//! The groups about Scaled Cluedo: `claims`, `graph` and `proofs`.

use std::io;

use serde_json::Value;

use crate::Bench;
use crate::table::{self, Table};

const EXACT_STATES: u64 = 12_728_448;

/// The game without accusations, with some checks.
pub fn game(categories: usize, open_swaps: bool, checks: &str) -> String {
    let categories = &["suspect", "weapon", "room"][..categories];
    let cards = categories.iter().map(|name| format!("cards {name}: {0}1..{0}4\n", &name[..1]));
    format!(
        "use scaled_cluedo(open_swaps = {open_swaps}, accusations = off)\n\nagents P1, P2\n{}\
         deal P1, P2, table, case: 1 {}\n\n{checks}\n",
        cards.collect::<String>(),
        categories.join(", 1 ")
    )
}

pub fn claims(bench: &mut Bench) -> io::Result<()> {
    let table = &mut Table::of_specs("The write-up's claims");
    for name in ["two_categories", "three_categories", "nested", "final_states"] {
        bench.spec_row(table, &format!("scaled_cluedo/{name}.del"), &[])?;
    }
    bench.spec_row(table, "cluedo/three_players.del", &[]).map(drop)
}

pub fn graph(bench: &mut Bench) -> io::Result<()> {
    let table = &mut Table::of_specs("The exact state graph");
    let check = "check always (P1 has s1 -> K1 ~s1) & (P2 has s1 -> K2 ~s1) within 3 turns";
    let file = bench.save("exact-graph.del", &game(2, false, check))?;
    let name = format!("2 categories, hidden swaps, 3 turns: {} states", table::grouped(&EXACT_STATES.to_string()));
    let checks = bench.row(table, &name, &file, &["--no-reduce"])?;
    let found = checks.first().map_or(&Value::Null, |check| &check["searches"][0]["boundary_states"]);
    bench.require(*found == EXACT_STATES, || format!("the exact graph has {found} states at turn boundaries"));
    Ok(())
}

pub fn proofs(bench: &mut Bench) -> io::Result<()> {
    // A child's peak memory is never below this process's own, which reading a large strategy will raise.
    growth(bench)?;
    let table = &mut Table::of_specs("Games of any length, and strategies");
    for name in ["any_length", "open_swaps", "strategies", "winning"] {
        bench.spec_row(table, &format!("scaled_cluedo/{name}.del"), &[])?;
    }
    Ok(())
}

/// One claim about P1's knowledge, proved for larger and larger decks.
fn growth(bench: &mut Bench) -> io::Result<()> {
    let claim = "always P1 has s1 -> K1 ~s1";
    let headings = ["Categories", "Swaps", "Graph", "States between turns", "They stand for", "Time", "Memory"];
    let table = &mut Table::new(&format!("Growth with the deck: `{claim}`"), &headings);
    let patience = bench.args.patience.to_string();
    for (swaps, categories) in ["open", "hidden"].into_iter().flat_map(|swaps| (1..=3).map(move |n| (swaps, n))) {
        let name = format!("growth-{categories}-{swaps}.del");
        let file = bench.save(&name, &game(categories, swaps == "open", &format!("check {claim}")))?;
        let (measured, checks) =
            bench.check(&file, &["--method", "graph", "--max-time", &patience], bench.args.runs)?;
        bench.require(matches!(measured.code, Some(0 | 3)), || format!("{name}: {}", measured.ending()));
        let check = checks.first().unwrap_or(&Value::Null);
        let (search, limit) = (&check["searches"][0], &check["limit"]);
        let graph = match (search["coverage"].as_str(), limit["flag"].as_str()) {
            (Some("closed"), _) => format!("closes after {} turns", search["turns"]),
            (Some(_), Some(flag)) => {
                format!("still open after {} turns, at `{flag} {}`", search["turns"], limit["value"])
            }
            _ => measured.ending(),
        };
        let states = search["boundary_states"].as_u64().map(|it| table::grouped(&it.to_string())).unwrap_or_default();
        let stand_for = search["stands_for"].as_str().map(table::grouped).unwrap_or_default();
        table.timed_row(&[&categories, &swaps, &graph, &states, &stand_for], measured.seconds, measured.megabytes);
    }
    Ok(())
}
