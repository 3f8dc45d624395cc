//! What a search established, how much it looked at, and what stopped it.

use super::page::{Ink, Page, listed};
use crate::check::report::{Coverage, Outcome, Reduction, Search, Verdict};
use crate::logic::term::Unit;
use crate::spec::Spec;
use crate::util::{counted, grouped};

pub fn write(page: &mut Page, spec: &Spec, outcome: &Outcome) {
    if let Verdict::Undecided { limit, .. } = &outcome.verdict {
        page.hang("", 0, Ink::Notice, &format!("undecided at {limit}; {}", limit.remedy()));
    }
    for search in &outcome.searches {
        page.note(&format!("{} ({})", established(outcome, search.coverage), size(search)));
        if !search.reductions.is_empty() {
            let mut reductions: Vec<_> = search.reductions.iter().map(|reduction| kept(spec, reduction)).collect();
            if let Some(all) = &search.stands_for {
                reductions.push(format!(
                    "{} between turns stand for {}",
                    counted(search.boundary_states, "state"),
                    grouped(all)
                ));
            }
            page.note(&format!("reduced: {}", reductions.join("; ")));
        }
    }
    if let Verdict::Undecided { advice, .. } = &outcome.verdict {
        advice.iter().for_each(|advice| page.hang("help: ", 6, Ink::Plain, advice));
    }
}

fn established(outcome: &Outcome, coverage: Coverage) -> String {
    let holds = matches!(outcome.verdict, Verdict::Holds);
    let undecided = matches!(outcome.verdict, Verdict::Undecided { .. });
    // With several searches, no one of them speaks for the whole formula.
    let alone = outcome.searches.len() == 1 && !undecided;
    match coverage {
        Coverage::Game if undecided => "the search for a strategy was cut short".into(),
        Coverage::Game if alone => if holds { "a strategy exists" } else { "no strategy exists" }.into(),
        Coverage::Game => "searched for a strategy".into(),
        _ if alone && outcome.trace.is_some() => {
            let steps = outcome.trace.iter().flatten().filter(|line| !line.starts_with("given ")).count();
            format!("found a {} of {}", if holds { "witness" } else { "counterexample" }, counted(steps, "step"))
        }
        Coverage::Closed { turns } => {
            let all_closed = outcome.searches.iter().all(|search| matches!(search.coverage, Coverage::Closed { .. }));
            let verb = if all_closed && holds { "proved for" } else { "searched" };
            format!("{verb} every reachable state; none is new after {}", counted(turns, "turn"))
        }
        Coverage::Bounded { bound, unit } => {
            let bound = counted(bound, if unit == Unit::Turns { "turn" } else { "step" });
            format!("{} within {bound}", if alone && holds { "holds" } else { "searched every state" })
        }
        Coverage::Partial { turns } if undecided => format!("nothing settles it within {}", counted(turns, "turn")),
        Coverage::Partial { turns } => format!("decided at a search depth of {}", counted(turns, "turn")),
    }
}

fn size(search: &Search) -> String {
    let mut text = counted(search.states, "state");
    if search.boundary_states != search.states && search.boundary_states > 0 && search.stands_for.is_none() {
        text += &format!(", {} of them between turns", grouped(search.boundary_states));
    }
    text
}

fn kept(spec: &Spec, reduction: &Reduction) -> String {
    match reduction {
        Reduction::Depth(0) => "facts only".into(),
        Reduction::Depth(depth) => format!("knowledge to depth {depth}"),
        Reduction::WithoutAgents(agents) if agents.len() == spec.system.agents => "without what anybody knows".into(),
        Reduction::WithoutAgents(agents) => {
            let names: Vec<_> = agents.iter().map(|&agent| spec.agent_name(agent)).collect();
            format!("without what {} know{}", listed(&names, "and", 4), if names.len() == 1 { "s" } else { "" })
        }
        Reduction::Symmetry(renamings) => format!("up to {} of cards", counted(renamings, "renaming")),
    }
}
