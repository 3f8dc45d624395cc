//! Numbers so wide that their digits are interleaved, which other random specs do not have.

use super::agreement::compare;
use super::generate::{Flavour, Writer};
use super::harness::{Case, each_case, lowered, options, outcomes, verdict};
use crate::check::{EngineKind, Method, Options, Reasons};

fn number(writer: &mut Writer, depth: usize) -> String {
    let Some(less) = depth.checked_sub(1) else { return writer.pick(&["x", "y", "x", "y", "z", "7", "(-20)"]) };
    let (a, b) = (number(writer, less), number(writer, 0));
    match writer.below(9) {
        0..3 => format!("({a} {} {b})", writer.pick(&["+", "-", "*"])),
        3..6 => format!("({a} {} {})", writer.pick(&["/", "%"]), writer.pick(&["y", "(-y)", "3", "(-4)"])),
        6 => format!("{}({a}, {b})", writer.pick(&["min", "max"])),
        7 => format!("abs({a})"),
        _ => format!("(if x < {b} then {a} else z)"),
    }
}

fn comparison(writer: &mut Writer) -> String {
    format!("({} {} {})", number(writer, 2), writer.pick(&["==", "!=", "<", ">="]), number(writer, 1))
}

#[test]
fn wide_numbers_agree_with_the_reference_engine() {
    let census = each_case(30, &[Flavour::Knowledge], |writer, census| {
        let system = format!(
            "agents Ann, Bob\nvar x: -17..19\nvar y: 1..35\nvar z: {{-3, 2, 50}} = 2\ninit (x + y) % 7 == 0\nAnn sees {}\n\
             action stir {{ x := {} % 37 - 17; z := if {} then 50 else -3; Bob learns {} }}\n",
            number(writer, 1),
            number(writer, 1),
            comparison(writer),
            number(writer, 2),
        );
        let checks = |writer: &mut Writer| {
            let known = format!("check options(Bob, {}) < 4 | K_Ann {}", number(writer, 1), comparison(writer));
            vec![format!("check {}", comparison(writer)), known]
        };
        let mut lines = [checks(writer), vec!["stir".into()], checks(writer)].concat();
        let symbolic = Options { engine: Some(EngineKind::Symbolic), ..options(Reasons::All) };
        compare(&Case { system: system.clone(), lines: lines.clone() }, &[symbolic], census);
        lines = vec![format!("check always (z == 2 | {})", comparison(writer))];
        let methods =
            [Method::Induction, Method::Diagrams].map(|it| Options { method: Some(it), ..options(Reasons::Surprises) });
        compare(&Case { system, lines }, &methods, census);
    });
    census.expect(&[("holds", 10), ("fails", 40), ("split tally", 30)]);
}

#[test]
fn numbers_far_too_wide_to_list_are_added_and_compared() {
    let spec = "agents Ann, Bob\nvar x, y, z: 0..999999999999\nvar due[1..40], paid[1..40]: 0..99999\nAnn sees x + y\n\
                story {\ngiven x == y + z\ncheck x >= y & x - z == y\nrefute x > y\n\
                check Kv_Ann (x + y + 1)\ngiven forall i in 1..40: paid[i] < due[i]\ncheck due[40] > 0\n}";
    let found = outcomes(&lowered(spec).spec, &options(Reasons::All));
    assert_eq!(Vec::from_iter(found.iter().map(verdict)), [true, false, true, true].map(Some));
}
