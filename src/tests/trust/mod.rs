//! Holds the engines against a naive evaluator, on random specs with fixed seeds.
//!
//! `TRUST_SCALE=20` runs twenty times as many cases, and `TRUST_SEED=17` only the one with that seed.

mod agreement;
mod axioms;
mod examples;
mod figures;
mod generate;
mod harness;
mod interruptions;
mod naive;
mod reductions;
mod replay;
mod strategies;
