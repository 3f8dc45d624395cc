//! Card games from one seat: the deals that are still possible, and what a question would tell.

mod alike;
pub mod deals;
mod information;

pub use deals::Deals;
