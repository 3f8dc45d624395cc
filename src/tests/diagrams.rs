//! Operations on decision diagrams that are long enough to be halted midway, or to fill their tables.

use std::sync::atomic::Ordering::Relaxed;

use super::support::{SECONDS, Tripwire};
use crate::base::{Budget, Limit, Limits, Stop};
use crate::engine::dd::Bdd;
use crate::engine::dd::Dd;

/// True where the bits at `1..=levels`, read in binary, are a multiple of `modulus`, and the next bit is `last`. It has
/// `modulus` nodes on each level, so an operation on two of these meets the product of their moduli there.
fn multiples(dd: &Dd, levels: u32, modulus: usize, last: bool) -> Bdd {
    let mut by_remainder = vec![dd.no.clone(); modulus];
    by_remainder[0] = dd.literal(levels + 1, last).unwrap();
    for level in (1..=levels).rev() {
        let after = |remainder: usize, bit| &by_remainder[(2 * remainder + bit) % modulus];
        by_remainder = (0..modulus).map(|it| dd.node(level, after(it, 1), after(it, 0)).unwrap()).collect();
    }
    by_remainder.swap_remove(0)
}

#[test]
fn a_halted_operation_leaves_no_wrong_result_in_the_cache() {
    let attempt = |look| {
        let host = Tripwire::at(look, false);
        let mut budget = Budget::new(Limits { host, time: SECONDS, ..Limits::default() }, None);
        let dd = Dd::new(&budget, 1);
        let [sevens, elevens, both] = [49, 55, 49 * 55].map(|modulus| multiples(&dd, 40, modulus, true));
        let (before, first) = (host.looks.load(Relaxed), dd.and(&sevens, &elevens));
        let looks = before + 1..=host.looks.load(Relaxed);
        budget.restart();
        assert!(dd.and(&sevens, &elevens).unwrap() == both);
        (first.err(), looks)
    };
    let (stop, looks) = attempt(usize::MAX);
    assert!(stop.is_none() && looks.clone().count() > 5, "{looks:?}");
    for look in looks.step_by(3) {
        assert!(matches!(attempt(look).0, Some(Stop::Limit(Limit::Time(_)))), "look {look}");
    }
}

#[test]
fn two_sets_are_seen_to_meet_after_more_pairs_than_are_remembered() {
    let dd = Dd::new(&Budget::new(Limits::default(), None), 1);
    let apart = [(127, true), (131, false)].map(|(modulus, last)| multiples(&dd, 130, modulus, last));
    assert!(!dd.meet(&apart[0], &apart[1]).unwrap());
    // The search takes the high branch first.
    let [f, g] = [0, 1].map(|at| dd.node(0, &apart[at], &dd.literal(at as u32 + 1, true).unwrap()).unwrap());
    assert!(dd.meet(&f, &g).unwrap());
}
