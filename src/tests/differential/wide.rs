//! Arguments that are not listed, against the reference engine, which lists them.

use super::agreement::compare;
use super::generate::{Flavour, Writer};
use super::harness::{Case, each_case, lowered, options, outcomes, verdict};
use crate::check::{Because, EngineKind, Options, Outcome, Reasons};

const AGENTS: [&str; 2] = ["Ann", "Bob"];

/// A formula about the facts and some numbers that are in scope.
fn fact(writer: &mut Writer, numbers: &[&str]) -> String {
    let operands = [&["x", "x", "y", "2"], numbers, numbers].concat();
    let [a, b, c] = [(); 3].map(|()| writer.pick(&operands));
    match writer.below(5) {
        0 => "p".into(),
        1 => format!("({a} + {c} > {b} + 1)"),
        _ => format!("({a} {} {b})", writer.pick(&["==", "!=", "<", ">="])),
    }
}

fn action(writer: &mut Writer, name: &str) -> String {
    let (mut rules, agent) = (Vec::new(), writer.pick(&AGENTS));
    let said = |writer: &mut Writer| match writer.below(6) {
        0 => format!("M_{} {}", writer.pick(&AGENTS), fact(writer, &["g", "h"])),
        _ => fact(writer, &["g", "h"]),
    };
    for parameter in ["g", "h"] {
        match writer.below(7) {
            0 | 1 => rules.push(format!("{parameter} seen by {}", writer.pick(&AGENTS))),
            2 => rules.push(format!("if {} {{ {parameter} seen by {} }}", said(writer), writer.pick(&AGENTS))),
            _ => {}
        }
    }
    let choices = [
        (50, format!("pre {}", said(writer))),
        (70, format!("{agent} learns {}", said(writer))),
        (20, format!("{} learns g + x", writer.pick(&AGENTS))),
        (40, writer.pick(&["y := g % 3", "y := min(g, 2)", "if g > x { p := ~p }", "if g < 3 { x := g }"])),
        (15, format!("missed by {}", writer.pick(&AGENTS))),
        (5, format!("mistaken by {} for {name} 1 0", writer.pick(&AGENTS))),
    ];
    rules.extend(choices.into_iter().filter(|choice| writer.chance(choice.0)).map(|choice| choice.1));
    let ranges = [writer.pick(&["0..2", "0..3", "1..5"]), writer.pick(&["0..1", "0..1", "0..2"])];
    format!("action {name} <g: {}> <h: {}> {{\n  {}\n}}\n", ranges[0], ranges[1], rules.join("\n  "))
}

fn system(writer: &mut Writer) -> String {
    let facts = "agents Ann, Bob\nvar x: 0..2\nvar y: 0..2 = 0\nvar p: bool\nAnn sees p\n";
    format!("{facts}{}{}", action(writer, "ask"), action(writer, "hide"))
}

fn formula(writer: &mut Writer, depth: usize, boxes: usize, names: &[&str]) -> String {
    let inner = |writer: &mut Writer, boxes| formula(writer, depth.saturating_sub(1), boxes, names);
    match writer.below(if depth == 0 { 3 } else { 14 }) {
        0 => fact(writer, names),
        1 => format!("K_{} {}", writer.pick(&AGENTS), fact(writer, names)),
        2 => format!("(options({}, {}) <= {})", writer.pick(&AGENTS), writer.pick(&["x", "y"]), 1 + writer.below(2)),
        3 => format!("~{}", inner(writer, boxes)),
        4 => format!("({} {} {})", inner(writer, boxes), writer.pick(&["&", "|", "->"]), inner(writer, boxes)),
        5 | 6 => {
            let operator = writer.pick(&["K_Ann", "K_Bob", "M_Ann", "Kw_Bob", "C_{Ann,Bob}", "D_{Ann,Bob}"]);
            format!("{operator} {}", inner(writer, boxes))
        }
        7 | 8 if names.is_empty() => {
            let (quantifier, filter) = (writer.pick(&["forall", "exists"]), writer.pick(&["", "", " where v != x"]));
            format!("({quantifier} v in 0..4{filter}: {})", boxed(writer, depth, boxes, &["v"]))
        }
        _ => boxed(writer, depth, boxes, names),
    }
}

fn boxed(writer: &mut Writer, depth: usize, boxes: usize, names: &[&str]) -> String {
    if boxes == 0 {
        return formula(writer, 0, 0, names);
    }
    let first = writer.pick(&[&["?", "?", "?", "2"], names, names, names].concat());
    let step = format!("{} {first} {}", writer.pick(&["ask", "hide"]), writer.pick(&["?", "?", "1"]));
    let body = formula(writer, depth.saturating_sub(1), boxes - 1, names);
    if writer.chance(50) { format!("[{step}] {body}") } else { format!("(<{step}> {body})") }
}

#[test]
fn stand_ins_give_the_verdicts_and_reasons_of_listing() {
    let census = each_case(120, &[Flavour::Knowledge], |writer, census| {
        let system = system(writer);
        let line = writer.pick(&["given true", "given x > 0", "tell Bob whether x == 1", "hide 2 1", "announce p"]);
        let mut case = Case { system, lines: vec![line] };
        if case.possible_lines(1).is_empty() {
            case.lines.clear();
        }
        for _ in 0..4 {
            let claim = if writer.chance(50) { boxed(writer, 3, 2, &[]) } else { formula(writer, 3, 2, &[]) };
            case.lines.push(format!("{} {claim}", writer.pick(&["check", "possible"])));
        }
        let open = Options { wide_from: Some(3), ..options(Reasons::All) };
        compare(&case, std::slice::from_ref(&open), census);
        for outcome in outcomes(&lowered(&case.text()).spec, &Options { reasons: Reasons::None, ..open }) {
            census.note(if outcome.engine == EngineKind::Symbolic { "not listed" } else { "listed" });
        }
    });
    census.expect(&[("not listed", 200), ("listed", 20), ("holds", 100), ("fails", 100), ("Step", 100)]);
}

#[test]
fn stand_ins_survive_a_story_of_hidden_moves() {
    let census = each_case(20, &[Flavour::Knowledge], |writer, census| {
        let system = system(writer) + "action shift <v: 0..1> { v seen by Bob; y := (y + v) % 3 }\n";
        let mut lines = vec!["shift ?".to_string(); 6];
        lines.extend((0..4).map(|_| format!("check {}", boxed(writer, 2, 1, &[]))));
        let spec = census.lower(&Case { system, lines }).spec;
        let open = outcomes(&spec, &Options { wide_from: Some(3), ..options(Reasons::None) });
        let listed = outcomes(&spec, &Options { engine: Some(EngineKind::Explicit), ..options(Reasons::None) });
        for (open, listed) in open.iter().zip(listed) {
            assert_eq!((verdict(open), &open.tally), (verdict(&listed), &listed.tally), "{}", open.text);
            census.note(format!("{:?}", open.engine));
        }
    });
    census.expect(&[("Symbolic", 40)]);
}

fn judged(text: &str) -> Vec<Outcome> {
    outcomes(&lowered(text).spec, &Options::default())
}

#[test]
fn guesses_at_a_code_of_six_digits() {
    let found = judged(
        "agents Eve, Ann
         var pin: 0..999999
         var note: 0..999999 = 0
         action Eve guesses <g: 0..999999> { Eve learns pin == g }
         action Ann writes <n: 0..999999> { n seen by Ann; note := n }
         check [Eve guesses ?] (options(Eve, pin) == 1 | options(Eve, pin) == 999999)
         check forall g in 0..999999: [Eve guesses g] (Kv_Eve pin <-> pin == g)
         check [Ann writes ?] (Kv_Ann note & options(Eve, note) == 1000000)
         refute <Eve guesses ?> <Eve guesses ?> (options(Eve, pin) == 999997)
         check [Eve guesses ?] (pin == 123456 -> ~Kv_Eve pin)",
    );
    assert_eq!(Vec::from_iter(found.iter().map(|it| it.as_expected() == Some(true))), [true, true, true, true, false]);
    assert_eq!(found[4].tally, Some((999_999u32.into(), 1_000_000u32.into())));
    let Because::After { then } = &found[4].reason.as_ref().unwrap().because else { panic!("no step is followed") };
    assert_eq!(then.trace.steps[0].text, "Eve guesses 123456");
}
