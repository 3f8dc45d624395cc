//! The explicit engine: Kripke models as packed worlds and partitions, with product update and contraction.

pub mod contract;
pub mod evaluate;
mod initial;
pub mod model;
pub mod product;
mod retellings;
pub mod signature;
mod story;
mod weights;

pub use story::ExplicitModel;
