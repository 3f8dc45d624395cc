//! The algorithms: decision diagrams, three engines that evaluate formulas in models, and over them the state graph and
//! the proofs.

pub mod dd;
pub mod explicit;
pub mod graph;
pub mod proof;
pub mod reference;
pub mod symbolic;

// The public `Story` keeps these between calls, and may go to another thread.
const _: fn() = || {
    fn can_be_shared<T: Send + Sync>() {}
    can_be_shared::<(explicit::ExplicitModel, symbolic::ContractedModel, crate::logic::Protocol)>();
};
