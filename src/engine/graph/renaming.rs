//! Renamings: permutations of the cards, and how they act on worlds and steps.
//!
//! A renaming π moves the value of `x[c]` to `x[π(c)]`, and changes each value c that is a card to π(c). This is a data
//! symmetry in the sense of [Junttila 2002].
//!
//! The *invariant* of a card in a model is a hash of the part that it plays there. Card π(c) has the same one in the
//! renamed model as c has in the original.

use std::sync::Arc;

use super::symmetry::Classes;
use crate::engine::explicit::model::KripkeModel;
use crate::engine::explicit::signature::Layout;
use crate::logic::{Domain, Instance, NONE, System, Value, Var};

/// The new name of each card and, if some agents are alike, of each agent. Those are numbered on from the cards.
pub type Renaming = Arc<[i64]>;

/// The renaming that leaves each of this many cards its name.
pub fn identity(cards: usize) -> Renaming {
    (0..cards as i64).collect()
}

/// Whether it leaves every card its name.
pub fn is_identity(renaming: &[i64]) -> bool {
    renaming.iter().enumerate().all(|(card, &name)| card as i64 == name)
}

/// The renaming that undoes this one.
pub fn inverse(renaming: &[i64]) -> Renaming {
    let mut inverse = vec![0; renaming.len()];
    renaming.iter().enumerate().for_each(|(card, &name)| inverse[name as usize] = card as i64);
    inverse.into()
}

/// `first`, and then `second`.
pub fn compose(first: &[i64], second: &[i64]) -> Renaming {
    first.iter().map(|&name| second[name as usize]).collect()
}

/// The arguments of an event, with the cards among them renamed.
pub fn rename_arguments<'a>(
    system: &'a System,
    instance: &'a Instance,
    renaming: &'a [i64],
) -> impl Iterator<Item = Value> + 'a {
    let pairs = system.action(instance.action).parameters.iter().zip(instance.arguments.iter());
    pairs.map(|(parameter, value)| if parameter.ty.is_card() { value.renamed(renaming) } else { value.clone() })
}

/// A variable that a renaming moves or changes.
struct CardVar {
    var: Var,
    /// The array's element with every card index at its first place. Renaming keeps it.
    base: usize,
    /// Each card among the indices, with the index's stride and domain.
    cards: Vec<(usize, usize, Domain)>,
    card_valued: bool,
}

/// Applies renamings to packed worlds.
pub struct Renamer {
    pub classes: Vec<Vec<usize>>,
    pub cards: usize,
    leaders: Vec<u64>,
    layout: Arc<Layout>,
    vars: Vec<CardVar>,
    /// The bits that no renaming touches.
    fixed: Vec<u64>,
}

impl Renamer {
    /// `forgotten` variables are always 0, and stay so.
    pub fn new(system: &System, layout: Arc<Layout>, classes: &Classes, forgotten: &[Var]) -> Renamer {
        let (mut vars, mut fixed) = (Vec::new(), vec![u64::MAX; layout.width]);
        for array in &system.arrays {
            let card_valued = array.ty.is_card();
            if !card_valued && array.indices.iter().all(|index| !index.0.is_card()) {
                continue;
            }
            for var in array.vars().filter(|var| forgotten.binary_search(var).is_err()) {
                let (mut base, mut stride, mut cards) = (var.index(), 1, Vec::new());
                for ((ty, domain), index) in array.indices.iter().zip(array.indices_of(var)).rev() {
                    if ty.is_card() && index != NONE {
                        base -= stride * domain.place(index).unwrap_or(0) as usize;
                        cards.push((index as usize, stride, domain.clone()));
                    }
                    stride *= domain.size() as usize;
                }
                layout.field(var).set_place(&mut fixed, 0);
                vars.push(CardVar { var, base, cards, card_valued });
            }
        }
        let leaders = (0..classes.cards()).map(|card| classes.leader(card) as u64).collect();
        Renamer { classes: classes.nontrivial(), cards: classes.cards(), leaders, layout, vars, fixed }
    }

    /// Whether no two cards are interchangeable, so that the identity is the only renaming.
    pub fn is_trivial(&self) -> bool {
        self.classes.is_empty()
    }

    /// The images of some packed worlds, in the same order.
    pub fn rename(&self, words: &[u64], renaming: &[i64]) -> Vec<u64> {
        let (mut renamed, width) = (words.to_vec(), self.layout.width);
        for it in &self.vars {
            let place = |(card, stride, domain): &(usize, usize, Domain)| {
                stride * domain.place(renaming[*card]).unwrap_or(0) as usize
            };
            let target = it.base + it.cards.iter().map(place).sum::<usize>();
            let (from, to) = (self.layout.field(it.var), &self.layout.fields[target]);
            let worlds = renamed.chunks_exact_mut(width).zip(words.chunks_exact(width));
            if it.card_valued {
                worlds.for_each(|(new, old)| {
                    to.set(new, usize::try_from(from.get(old)).map_or(NONE, |card| renaming[card]))
                });
            } else if target == it.var.index() {
            } else if width == 1 {
                let (mask, source, shift) = (from.mask, from.shift, to.shift);
                renamed
                    .iter_mut()
                    .zip(words)
                    .for_each(|(new, old)| *new = *new & !(mask << shift) | (old >> source & mask) << shift);
            } else {
                worlds.for_each(|(new, old)| to.set_place(new, from.place(old)));
            }
        }
        renamed
    }

    /// A number for each card that does not depend on what the cards are called. Cards whose numbers differ
    /// play different parts in the model; equal numbers prove nothing.
    pub fn invariants(&self, model: &KripkeModel) -> Vec<u64> {
        let fixed = |world: &[u64]| world.iter().zip(&self.fixed).fold(0, |hash, (word, mask)| mix(hash, word & mask));
        let mut of_worlds: Vec<u64> = model.worlds().map(fixed).collect();
        for relation in model.relations.iter().filter(|relation| relation.classes > 1) {
            let mut sizes = vec![0; relation.classes];
            relation.class.iter().for_each(|&class| sizes[class as usize] += 1);
            of_worlds
                .iter_mut()
                .zip(&relation.class)
                .for_each(|(hash, &class)| *hash = mix(*hash, sizes[class as usize]));
        }
        let first = self.spread(model, &of_worlds, &self.leaders);
        for it in &self.vars {
            let (field, tag) =
                (self.layout.field(it.var), it.cards.iter().fold(it.base as u64, |tag, card| mix(tag, first[card.0])));
            for (hash, world) in of_worlds.iter_mut().zip(model.worlds()) {
                let value = if it.card_valued {
                    usize::try_from(field.get(world)).map_or(0, |card| first[card])
                } else {
                    field.place(world)
                };
                *hash = hash.wrapping_add(mix(tag, value));
            }
        }
        self.spread(model, &of_worlds, &first)
    }

    /// Adds to each card's number what the worlds say about it.
    fn spread(&self, model: &KripkeModel, of_worlds: &[u64], before: &[u64]) -> Vec<u64> {
        let mut after = before.to_vec();
        for it in &self.vars {
            let (field, mut total) = (self.layout.field(it.var), 0u64);
            for (&hash, world) in of_worlds.iter().zip(model.worlds()) {
                if !it.card_valued {
                    total = total.wrapping_add(mix(hash, field.place(world)));
                } else if let Ok(card) = usize::try_from(field.get(world)) {
                    total = total.wrapping_add(mix(hash, before[card]));
                    after[card] = after[card].wrapping_add(mix(hash, it.base as u64));
                }
            }
            for (card, stride, _) in &it.cards {
                after[*card] = after[*card].wrapping_add(mix(mix(total, it.base as u64), *stride as u64));
            }
        }
        after
    }
}

/// A hash of two numbers.
pub(super) fn mix(hash: u64, value: u64) -> u64 {
    let product = u128::from(hash ^ 0x243f_6a88_85a3_08d3) * u128::from(value ^ 0x9e37_79b9_7f4a_7c15);
    (product >> 64) as u64 ^ product as u64
}
