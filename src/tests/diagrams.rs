//! Operations on decision diagrams that are halted midway or fill their tables, and arithmetic on words of them.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use num_bigint::BigInt;

use super::support::{SECONDS, Tripwire};
use crate::base::{Budget, Limit, Limits, Stop};
use crate::engine::dd::{Bdd, Dd};
use crate::logic::{Arithmetic, Domain};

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
fn garbage_makes_room_and_what_is_held_stays() {
    // About 20,000 nodes fit, and each round makes several thousand.
    let dd = Dd::new(&Budget::new(Limits { memory: 1, ..Limits::default() }, None), 1);
    let sevens = multiples(&dd, 30, 7, true);
    for modulus in [11, 13, 17, 19, 23, 29, 31, 37, 41, 43] {
        let both = dd.and(&sevens, &multiples(&dd, 30, modulus, true)).unwrap();
        assert!(both == multiples(&dd, 30, 7 * modulus, true));
    }
    let [f, g] = [41, 43].map(|modulus| multiples(&dd, 60, modulus, true));
    assert!(matches!(dd.and(&f, &g).err(), Some(Stop::Limit(Limit::Memory(_)))));
    dd.shrink();
    assert!(sevens == multiples(&dd, 30, 7, true));
}

#[test]
fn a_diagram_may_be_deeper_than_the_stack() {
    let dd = Dd::new(&Budget::new(Limits::default(), None), 1);
    let [evens, odds] = [0, 1].map(|first| dd.variables((first..200_000).step_by(2)).unwrap());
    assert_eq!(dd.size(&dd.and(&evens, &odds).unwrap()), 200_001);
}

#[test]
fn arithmetic_on_words_is_that_on_numbers() {
    use Arithmetic::{Divide, Max, Min, Multiply, Remainder, Subtract};
    let dd = Dd::new(&Budget::new(Limits::default(), None), 1);
    let word = |levels: Range<u32>, low| dd.value_in(&Domain::Range(low, 0), &dd.spelt(levels).unwrap()).unwrap();
    let (x, y) = (word(0..5, -19), word(5..9, -8));
    let at = |point: u32| move |level: u32| point >> level & 1 == 1;
    for operator in [Subtract, Multiply, Divide, Remainder, Min, Max] {
        let result = dd.arithmetic(operator, &x, &y).unwrap();
        for point in 0..1 << 9 {
            let (a, b) = (i64::from(point % 32) - 19, i64::from(point / 32) - 8);
            let expected = operator.apply(a, b).map(BigInt::from);
            assert!(expected.is_none_or(|it| it == dd.value_at(&result, at(point))), "{operator:?} {a} {b}");
            assert_eq!(dd.value_at(&dd.add(&x, &y).unwrap(), at(point)), (a + b).into());
            assert_eq!(dd.holds_at(&dd.less(&x, &y).unwrap(), at(point)), a < b);
            assert_eq!(dd.holds_at(&dd.equal(&x, &y).unwrap(), at(point)), a == b);
        }
    }
}

#[test]
fn a_lookup_gives_each_value_at_its_number() {
    let dd = Dd::new(&Budget::new(Limits::default(), None), 1);
    let values = [7, i64::MIN, 0, -1, i64::MAX, 7];
    for count in 1..=values.len() {
        let word = dd.lookup(&[0, 1, 2], &values[..count]).unwrap();
        for (number, &value) in values[..count].iter().enumerate() {
            assert_eq!(dd.value_at(&word, |level| number >> level & 1 == 1), value.into());
        }
    }
}
