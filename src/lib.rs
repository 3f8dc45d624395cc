//! A model checker for dynamic epistemic logic that says why.

#[macro_use]
mod util;

pub mod check;
pub mod cli;
pub mod complete;
pub mod examples;
pub mod explicit;
pub mod game;
pub mod graph;
pub mod limits;
pub mod logic;
pub mod lower;
pub mod markdown;
pub mod render;
pub mod session;
pub mod smcdel;
pub mod source;
pub mod spec;
pub mod symbolic;
mod syntax;
pub mod web;
mod words;
