//! The flags that every command which runs a spec shares.

use std::num::NonZeroUsize;

use clap::ValueEnum;

use super::Failure;
use crate::check::report::EngineKind;
use crate::check::{Options, Reasons};
use crate::limits::Limits;

#[derive(clap::Args)]
pub struct Common {
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
    /// Override a constant; may be repeated
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = setting)]
    pub settings: Vec<(String, String)>,

    /// Use this engine, whatever the size of the problem
    #[arg(long, help_heading = "Engine")]
    engine: Option<Engine>,
    /// Build exact state graphs, with no reductions
    #[arg(long, help_heading = "Engine")]
    no_reduce: bool,
    /// Threads to search with [default: one for each core]
    #[arg(long, value_name = "N", help_heading = "Engine")]
    threads: Option<NonZeroUsize>,

    /// Worlds in one explicit model
    #[arg(long, value_name = "N", value_parser = amount, default_value_t = Limits::default().worlds)]
    #[arg(help_heading = "Limits")]
    max_worlds: u64,
    /// States in one search
    #[arg(long, value_name = "N", value_parser = amount, default_value_t = Limits::default().states)]
    #[arg(help_heading = "Limits")]
    max_states: u64,
    /// Instances of one action, quantifier or loop
    #[arg(long, value_name = "N", value_parser = amount, default_value_t = Limits::default().instances)]
    #[arg(help_heading = "Limits")]
    max_instances: u64,
    /// Megabytes for one search
    #[arg(long, value_name = "MB", value_parser = amount, default_value_t = Limits::default().memory)]
    #[arg(help_heading = "Limits")]
    max_memory: u64,
    /// Seconds for one check or step
    #[arg(long, value_name = "S", value_parser = amount, default_value_t = Limits::default().time)]
    #[arg(help_heading = "Limits")]
    max_time: u64,
}

#[derive(Clone, Copy, ValueEnum)]
enum Engine {
    Explicit,
    Symbolic,
}

impl Common {
    /// The options for a run. This also sizes the thread pool, so a command calls it once.
    pub fn start(&self, reasons: Reasons) -> Result<Options, Failure> {
        if let Some(threads) = self.threads {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global();
            pool.map_err(|error| Failure::usage(format!("cannot start {threads} threads: {error}"), "ask for fewer"))?;
        }
        let limits = Limits {
            worlds: self.max_worlds,
            states: self.max_states,
            instances: self.max_instances,
            memory: self.max_memory,
            time: self.max_time,
            ..Limits::default()
        };
        let engine = self.engine.map(|engine| match engine {
            Engine::Explicit => EngineKind::Explicit,
            Engine::Symbolic => EngineKind::Symbolic,
        });
        Ok(Options { limits, engine, no_reduce: self.no_reduce, reasons, ..Options::default() })
    }
}

pub fn setting(text: &str) -> Result<(String, String), String> {
    match text.split_once('=').map(|(name, value)| (name.trim(), value.trim())) {
        Some((name, value)) if !name.is_empty() && !value.is_empty() => Ok((name.into(), value.into())),
        _ => Err("write a name and a value, as in `--set n=40`".into()),
    }
}

/// Takes commas, so that a limit can be copied from a report and changed.
fn amount(text: &str) -> Result<u64, String> {
    text.replace([',', '_'], "").parse().map_err(|_| "write a whole number, such as 5000000 or 5,000,000".into())
}
