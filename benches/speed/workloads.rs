//! Five problems in SMCDEL's format, so that two checkers can be timed on the same files.

use std::fmt::Display;

use crate::games::{self, CATEGORIES};
use crate::peer::Answer;
use crate::random::Random;

pub struct Workload {
    pub name: String,
    pub text: String,
    /// The answers, where the puzzle has known ones.
    pub known: Option<Vec<Answer>>,
}

pub fn all() -> impl Iterator<Item = Workload> {
    let sizes = [[120, 200], [80, 140], [250, 500], [120, 250], [3, 6]];
    [muddy, dining, drinking, sum_and_product, cluedo].into_iter().zip(sizes).flat_map(|(make, sizes)| sizes.map(make))
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

fn file(atoms: impl Iterator<Item = usize>, law: &str, seen: impl Iterator<Item = String>, queries: &str) -> String {
    format!("VARS {}\nLAW {law}\nOBS {}\n{queries}\n", list(atoms), seen.collect::<Vec<_>>().join("\n    "))
}

fn valid(name: String, text: String) -> Workload {
    Workload { name, text, known: Some(vec![Answer::Truth(true)]) }
}

/// If nobody knows for n - 1 rounds, all n children are muddy.
fn muddy(n: usize) -> Workload {
    let silence = format!("[! AND({})]\n", list((1..=n).map(|i| format!("~(a{i} knows whether {i})"))));
    let seen = (1..=n).map(|i| format!("a{i}: {}", list((1..=n).filter(|&j| j != i))));
    let query = format!("VALID? [! OR({0})]\n{1}AND({0})", list(1..=n), silence.repeat(n - 1));
    valid(format!("muddy {n}"), file(1..=n, "Top", seen, &query))
}

/// Atom 0 says that the agency paid, and atom i that diner i did. Each pair of diners shares a coin.
fn dining(n: usize) -> Workload {
    let pairs: Vec<_> = (1..=n).flat_map(|i| (i + 1..=n).map(move |j| [i, j])).collect();
    let sees = |i: usize| {
        let coins = pairs.iter().zip(n + 1..).filter(|(pair, _)| pair.contains(&i)).map(|(_, coin)| coin);
        list(std::iter::once(i).chain(coins))
    };
    let says = format!("[?! XOR({})]", list((1..=n).map(|i| format!("XOR({})", sees(i)))));
    let unsure = list((2..=n).map(|i| format!("~(a1 knows that {i})")));
    let anonymous = format!("(a1 knows that 0) | ((a1 knows that OR({})) & AND({unsure}))", list(2..=n));
    let (law, query) = (format!("ONEOF({})", list(0..=n)), format!("VALID? (~1) -> ({says} ({anonymous}))"));
    let seen = (1..=n).map(|i| format!("a{i}: {}", sees(i)));
    valid(format!("dining {n}"), file(0..=n + pairs.len(), &law, seen, &query))
}

/// "Does everybody want a beer?" All but the last say that they do not know, and the last says yes.
fn drinking(n: usize) -> Workload {
    let all = format!("AND({})", list(1..=n));
    let unsure: String = (1..n).map(|i| format!("<! ~(a{i} knows whether {all})>\n")).collect();
    let query = format!("VALID? ({unsure}<! a{n} knows that {all}> Top) iff {all}");
    valid(format!("drinking {n}"), file(1..=n, "Top", (1..=n).map(|i| format!("a{i}: {i}")), &query))
}

/// 1 < x < y and x + y <= n, with x, y, their sum and their product in binary.
fn sum_and_product(n: usize) -> Workload {
    let (small, large) = (n.ilog2() as usize + 1, (n * n / 4).ilog2() as usize + 1);
    let fields = [0, 1, 2, 3].map(|k| 1 + k * small..1 + k * small + if k == 3 { large } else { small });
    let bits = |x: usize, y: usize| {
        let numbers = fields.clone().into_iter().zip([x, y, x + y, x * y]);
        numbers.flat_map(|(field, value)| field.enumerate().map(move |(bit, atom)| (atom, value >> bit & 1 == 1)))
    };
    let pair = |x, y| format!("AND({})", list(bits(x, y).map(|(atom, set)| literal(atom, set))));
    let pairs: Vec<_> = (2..n).flat_map(|x| (x + 1..=n - x).map(move |y| pair(x, y))).collect();
    let solved = |agent| format!("AND({})", list((1..=2 * small).map(|bit| format!("({agent} knows whether {bit})"))));
    let query = format!("WHERE? <! sum knows that ~{0}> <! {0}> <! {1}> Top", solved("prod"), solved("sum"));
    let seen = [format!("sum: {}", list(fields[2].clone())), format!("prod: {}", list(fields[3].clone()))];
    let text = file(1..fields[3].end, &format!("OR({})", pairs.join(",\n")), seen.into_iter(), &query);
    let solution = bits(4, 13).filter(|&(_, set)| set).map(|(atom, _)| atom as u64).collect();
    Workload { name: format!("sumprod {n}"), text, known: Some(vec![Answer::States(vec![solution])]) }
}

fn literal(atom: usize, holds: bool) -> String {
    format!("{}{atom}", if holds { "" } else { "~" })
}

/// Three players, and some public passes. Atom 4c + h says that card c is with player h, or for 3 in the case file.
fn cluedo(passes: usize) -> Workload {
    let random = &mut Random::new(1);
    let holders = games::deal(3, random);
    let cards = || 0..holders.len();
    let hand = |holder: usize| cards().map(|card| 4 * card + holder).collect::<Vec<_>>();
    let places = cards().map(|card| format!("ONEOF({})", list(4 * card..4 * card + 4)));
    let case = CATEGORIES.map(|category| format!("ONEOF({})", list(category.map(|card| 4 * card + 3))));
    let law = format!("AND({})", list(places.chain(case).chain((0..3).map(|player| exactly(6, &hand(player))))));
    let asks = std::iter::repeat_with(|| (random.below(3), games::one_of_each(random)));
    let passed = asks.filter(|(player, asked)| asked.iter().all(|&card| holders[card] != *player)).take(passes);
    let told: String =
        passed.map(|(player, asked)| format!("[! ~OR({})] ", list(asked.map(|card| 4 * card + player)))).collect();
    let actual = list(cards().map(|card| 4 * card + holders[card]));
    let query = |atom| format!("TRUE? {{{actual}}} {told}(p0 knows that ~(p1 knows whether {atom}))\n");
    let seen = (0..3).map(|player| format!("p{player}: {}", list(hand(player))));
    let text = file(0..4 * holders.len(), &law, seen, &hand(3).into_iter().map(query).collect::<String>());
    Workload { name: format!("cluedo {passes}"), text, known: None }
}

/// The format cannot count, so this tries each way to share the count between the two halves of the atoms.
fn exactly(count: usize, atoms: &[usize]) -> String {
    if count == 0 || count == atoms.len() {
        return format!("AND({})", list(atoms.iter().map(|&atom| literal(atom, count > 0))));
    }
    let (left, right) = atoms.split_at(atoms.len() / 2);
    let shares = count.saturating_sub(right.len())..=count.min(left.len());
    format!("OR({})", list(shares.map(|k| format!("AND({},{})", exactly(k, left), exactly(count - k, right)))))
}
