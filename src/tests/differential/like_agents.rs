//! Agent symmetry and the forward search, on games that treat their agents alike or very nearly so.

use super::agreement::compare;
use super::generate::{Flavour, Writer};
use super::harness::{Case, by_graph, each_case, lowered, outcomes, verdict};
use crate::check::{Method, Options, Outcome, Reasons, Reduction};
use crate::language::Wording;

const FACTS: &str = "agents A, B, C\nvar p: bool\nvar who: agent or nobody = nobody\n";
const CARDS: &str = "cards colour: red, green, blue\ndeal A, B, C: 1 card\n";

const VARIABLES: [&str; 3] =
    ["var m[agent]: bool = false", "var m[a: agent]: bool = a == B", "var m[a: agent]: bool = p & a != C"];
const PLACES: [&str; 2] = ["var at[agent]: 1..3 = 2", "var at[a: agent]: 1..3 = seat(a)"];
const SIGHTS: [&str; 6] = [
    "",
    "for a in agents { a sees m[a] }",
    "for a in agents, b in others(a) { a sees m[b] }",
    "everyone sees who",
    "for a in agents { if at[a] == 1 { a sees p } }",
    "A sees p",
];

/// The heading and body of actions that treat all agents alike. The first few depend on no knowledge.
const ALIKE: [(&str, &str); 15] = [
    ("<a: agent> peeks", "a learns p"),
    ("<a: agent> marks", "pre ~m[a]; m[a] := true"),
    ("<a: agent> copies", "m[a] := p; a learns who"),
    ("<a: agent> claims", "pre who != a; who := a"),
    ("<a: agent> rises", "pre at[a] > 1; at[a] := at[a] - 1"),
    (
        "<a: agent> calls <b: agent>",
        "pre seat(a) < seat(b); m[a] := m[a] | m[b]; m[b] := m[a] | m[b]; a, b learns m[a], m[b]",
    ),
    ("<a: agent> picks <b: agent>", "pre a != b; b seen by a, b; who := b"),
    ("<a: agent> spies", "a learns p; for b in others(a) where at[b] != at[a] { missed by b }"),
    ("<a: agent> sneaks", "pre at[a] < 3; at[a] := at[a] + 1; missed by others(a)"),
    ("<a: agent> flips", "pre at[a] == 2; p := ~p; missed by others(a)"),
    ("<a: agent> says <v: bool>", "if ~m[a] { pre v == p } else { mistaken by others(a) for a says (~v) }"),
    ("somebody hides <a: agent>", "a seen by a; m[a] := true"),
    ("<a: agent> tells <b: agent>", "pre a != b & Kw_a p; b learns p"),
    ("<a: agent> boasts", "pre K_a p; for b in others(a) where m[b] { missed by b }"),
    ("<a: agent> hints", "pre [a peeks] K_a m[a]; everyone learns p"),
];

/// Actions that tell some agents apart.
const UNALIKE: [(&str, &str); 9] = [
    ("<a: agent> passes", "m[after(a)] := true; after(a) learns p"),
    ("<a: agent> outranks <b: agent>", "pre a < b; m[b] := true; b learns p"),
    ("<a: agent> usurps", "pre who < a; who := a; a learns p"),
    ("C listens", "C learns p; m[C] := true"),
    ("<a: {A, B}> leads", "who := a; a learns p"),
    ("<a: agent> sits", "at[a] := seat(a)"),
    ("<a: agent> yields", "who := if m[a] then A else B"),
    ("<a: agent> whispers", "a learns p; missed by before(a)"),
    ("<a: agent> tries", "pre who != C; m[a] := true"),
];

const GOALS: [&str; 14] = [
    "forall a in agents: Kw_a p",
    "(count a in agents: Kw_a p) == 2",
    "exists a in agents: m[a] & Kw_a p & who == a",
    "(count a in agents: m[a]) >= 2",
    "C_agents p",
    "exists a in agents, b in others(a): K_a Kw_b p & ~Kw_a m[b]",
    "Kw_A p & m[A] & (exists a in others(A): m[a])",
    "K_B Kw_C p & K_C Kw_B p",
    "who == B & (exists a in agents: at[a] == 1)",
    "exists a in agents: ~Kv_a who & m[a]",
    "exists a in agents, b in others(a): D_{a,b} p & ~K_a p & ~K_b p | at[a] + at[b] == 2",
    "exists a in agents: B_a ~p & p",
    "exists a in agents: m[a] & [a peeks] K_a ~p",
    "exists a in agents: m[a] & Kw_(after(a)) p & ~Kw_a p",
];
const CARD_GOALS: [&str; 3] = [
    "exists a in agents: Kv_a deal & m[a]",
    "A has red & B has green & (exists a in agents: Kv_a deal)",
    "exists a in agents, b in others(a): K_a (b has red) & Kw_b p",
];

/// An action's heading as a step, with these agents and its other arguments left open.
fn step(heading: &str, actor: &str) -> String {
    let open = heading.replace("<b: agent>", "?").replace("<v: bool>", "?").replace("<c: card>", "?");
    open.replace("<a: {A, B}>", "?").replace("<a: agent>", if heading.starts_with('<') { actor } else { "?" })
}

fn game(writer: &mut Writer) -> Case {
    let (has_cards, pool) = (writer.chance(20), if writer.chance(50) { 12 } else { ALIKE.len() });
    let mut system =
        format!("{FACTS}{}\n{}\n{}\n", writer.pick(&VARIABLES), writer.pick(&PLACES), writer.pick(&SIGHTS));
    let mut actions = vec![ALIKE[0], ALIKE[1 + writer.below(pool - 1)], ALIKE[1 + writer.below(pool - 1)]];
    actions.extend(writer.chance(30).then(|| UNALIKE[writer.below(UNALIKE.len())]));
    if has_cards {
        system += CARDS;
        actions[1] = ("<a: agent> shows <c: card> to <b: agent>", "pre a != b & a has c; c seen by a, b");
    }
    actions.dedup();
    actions.iter().for_each(|(heading, body)| system += &format!("action {heading} {{ {body} }}\n"));
    let steps = Vec::from_iter(actions.iter().map(|action| step(action.0, "x")));
    let any = format!("either {{ {} }}", steps.join(" } or { "));
    system += &match writer.below(10) {
        0 => format!("protocol {{ loop {{ choose x in agents {{ turn {{ {any}; maybe {{ {} }} }} }} }} }}\n", steps[1]),
        1 => format!("protocol {{ loop {{ choose x in agents where ~m[x] {{ {any} }} }} }}\n"),
        2 => format!("protocol {{ loop {{ for x in agents {{ {any} }} }} }}\n"),
        3 => format!("protocol {{ choose y in agents {{ y peeks; for x in others(y) {{ {any} }} }} }}\n"),
        4 => format!("protocol {{ choose x in agents {{ {any}; if who == x {{ stop }}; {any} }} }}\n"),
        _ => String::new(),
    };
    let mut lines = Vec::from_iter(writer.chance(50).then(|| format!("given {}", writer.pick(&["p", "~p"]))));
    lines.extend(writer.chance(25).then(|| format!("tell {} secretly that (p | ~p)", writer.pick(&["A", "B"]))));
    lines.extend(writer.chance(25).then(|| format!("tell {} whether p", writer.pick(&["A", "B, C"]))));
    for _ in 0..4 {
        let goal = if has_cards && writer.chance(70) { writer.pick(&CARD_GOALS) } else { writer.pick(&GOALS) };
        let bound = writer.pick(if has_cards { &["2 steps", "1 turn"] } else { &["3 steps", "2 turns"] });
        lines.push(match writer.below(8) {
            0 | 1 => format!("check always ~({goal}) within {bound}"),
            2 | 3 => format!("check reachable ({goal}) within {bound}"),
            4 => format!("possible (who == nobody) possibly until ({goal}) within {bound}"),
            5 => format!("check eventually ({goal}) within {bound}"),
            6 => format!("check next (reachable ({goal}) within 1 step)"),
            _ => format!("possible reachable ({goal}) within {bound}"),
        });
    }
    Case { system, lines }
}

fn reductions(outcome: &Outcome) -> impl Iterator<Item = &Reduction> {
    outcome.searches.iter().flat_map(|search| &search.reductions)
}

#[test]
fn renaming_agents_and_searching_forwards_agree_with_the_definitions() {
    let variants = [by_graph(Reasons::All), Options { method: Some(Method::Search), ..by_graph(Reasons::All) }];
    let census = each_case(150, &[Flavour::Knowledge], |writer, census| {
        let case = game(writer);
        if !compare(&case, &variants, census) {
            return;
        }
        for outcome in outcomes(&census.lower(&case).spec, &variants[0]) {
            let has = |test: fn(&Reduction) -> bool| reductions(&outcome).any(test);
            if !has(|it| matches!(it, Reduction::LikeAgents(_))) {
                census.note("no like agents");
                continue;
            }
            census.note(if has(|it| matches!(it, Reduction::Depth(_))) {
                "like agents in views"
            } else {
                "like agents"
            });
            if has(|it| matches!(it, Reduction::Symmetry(_))) {
                census.note("like agents and cards");
            }
            if outcome.trace.as_ref().is_some_and(|trace| trace.steps.len() > 1) {
                census.note("renamed trace");
            }
        }
    });
    census.expect(&[("like agents", 60), ("like agents in views", 20), ("like agents and cards", 10)]);
    census.expect(&[
        ("no like agents", 60),
        ("renamed trace", 30),
        ("Search with a run", 40),
        ("Search with no run", 60),
    ]);
}

/// The classes of like agents for a claim that holds, and how many states are stored for it.
fn classes_and_states(text: &str) -> (String, u64) {
    let spec = lowered(text).spec;
    let outcome = outcomes(&spec, &by_graph(Reasons::None)).remove(0);
    assert_eq!(verdict(&outcome), Some(true), "{text}");
    let classes =
        reductions(&outcome).filter_map(|it| if let Reduction::LikeAgents(all) = it { Some(all) } else { None });
    let names = classes.flatten().map(|class| String::from_iter(class.iter().map(|&agent| spec.agent_name(agent))));
    (Vec::from_iter(names).join(" "), outcome.searches[0].states)
}

#[test]
fn whatever_tells_agents_apart_splits_their_class() {
    let marks = "agents A, B, C, D\nvar m[agent]: bool = false\naction <a: agent> marks { m[a] := true }\n";
    let claim = "check always (count a in agents: m[a]) < 4 | (forall a in agents: m[a])";
    for (more, classes) in [
        ("", "ABCD"),
        ("var first[a: agent]: 1..4 = seat(a)", "ABCD"),
        ("action <a: agent> joins <b: agent> { pre a < b; m[a] := true; m[b] := true }", "ABCD"),
        ("var who: agent = A\naction <a: agent> claims { pre who != a; who := a }", "ABCD"),
        ("action B clears { m[B] := false }", "ACD"),
        ("var p: bool\nC sees p", "ABD"),
        ("var who: {A, C} = A", "AC BD"),
        ("action <a: {A, D}> clears { m[a] := false }", "AD BC"),
        ("action <a: agent> passes { m[after(a)] := m[a] }", ""),
        ("action <a: agent> clears <b: agent> { pre a < b & m[a]; m[b] := false }", ""),
        ("var who: agent = A\naction <a: agent> claims { pre who < a; who := a }", ""),
        ("protocol { for a in agents { a marks } }", ""),
        ("protocol { choose a in agents { for b in others(a) { b marks } } }", ""),
    ] {
        assert_eq!(classes_and_states(&format!("{marks}{more}\n{claim}")).0, classes, "{more}");
    }
}

#[test]
fn like_agents_are_only_counted() {
    let rules = "agents a1..a30\nvar m[agent]: bool = false\naction <a: agent> marks { m[a] := true }\n";
    let claim = "check always (count a in agents: m[a]) == 30 -> (forall a in agents: m[a])";
    assert_eq!(classes_and_states(&format!("{rules}{claim}")).1, 31);
}

/// There are 34 graphs on five nodes, and 156 on six.
#[test]
fn states_that_are_graphs_are_stored_once_up_to_isomorphism() {
    for (agents, graphs) in [(5, 34), (6, 156)] {
        let text = format!(
            "agents a1..a{agents}\nvar met[agent, agent]: bool = false\n\
             action <a: agent> meets <b: agent> {{ pre a < b; met[a, b] := true; met[b, a] := true }}\n\
             check always forall a in agents: ~met[a, a]"
        );
        assert_eq!(classes_and_states(&text).1, graphs);
    }
}
