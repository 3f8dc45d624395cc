//! Checks a finished proof, forwards, with no search and no trust in how the proof was found.
//!
//! ```text
//! start ⊆ I          image(I) ⊆ I, for every step          I has no state at the violation
//! ```
//!
//! A set I with the first two properties is an *inductive invariant*, and holds every reachable state. Here there is
//! one I for each control node and, in a bounded proof, for each number of turns left. The diagrams of the steps are
//! trusted.

use super::composition::{SelfComposition, VIOLATION};
use crate::base::Work;
use crate::engine::dd::{Bdd, Dd};

/// Whether the invariant that is claimed of each node holds at the start and after each step.
pub fn keeps_its_invariant(dd: &Dd, composed: &SelfComposition) -> Work<bool> {
    is_inductive(dd, composed, 1, false, |_, node| Ok(composed.nodes[node].invariant.clone()))
}

/// Whether no run comes to a dangerous state, and every state at the violation is one.
///
/// `dangers` has a set for each node, for each number of turns that may be left. A proof for runs of any length has
/// just one such ring, and is not `bounded`.
pub fn is_safe(dd: &Dd, composed: &SelfComposition, dangers: &[Vec<Bdd>], bounded: bool) -> Work<bool> {
    let safe = |left: usize, node: usize| dd.and_not(&composed.nodes[node].invariant, &dangers[left][node]);
    Ok(dangers.iter().all(|ring| ring[VIOLATION] == dd.yes)
        && is_inductive(dd, composed, dangers.len(), bounded, safe)?)
}

/// Whether the start is in its set, and each step leads from one set into the next. With `bounded`, a turn leads to the
/// ring below.
fn is_inductive(
    dd: &Dd,
    composed: &SelfComposition,
    rings: usize,
    bounded: bool,
    set: impl Fn(usize, usize) -> Work<Bdd>,
) -> Work<bool> {
    let escapes = |states: &Bdd, left, node: usize| {
        dd.meet(&dd.and(states, &composed.nodes[node].law)?, &dd.not(&set(left, node)?))
    };
    let (first, start) = composed.start();
    let mut holds = !escapes(start, rings - 1, first)?;
    for (left, edge) in (0..rings).flat_map(|left| composed.edges.iter().map(move |edge| (left, edge))) {
        let Some(then) = left.checked_sub(usize::from(bounded && edge.costs)) else { continue };
        if set(then, edge.to)? != dd.yes {
            let before = dd.and(&set(left, edge.from)?, &composed.nodes[edge.from].law)?;
            holds &= !escapes(&edge.relation.image(dd, &before)?, then, edge.to)?;
        }
    }
    Ok(holds)
}
