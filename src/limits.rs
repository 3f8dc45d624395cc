//! Limits on work, and the two ways in which work stops early: bad input, or a limit.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use crate::source::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Worlds in one explicit model.
    pub worlds: u64,
    /// States kept in one state graph or one search for a strategy.
    pub states: u64,
    /// Instances of one action, quantifier or loop.
    pub instances: u64,
    /// Megabytes for one state graph, or for the decision diagrams of one story.
    pub memory: u64,
    /// Seconds for one check or step.
    pub time: u64,
    /// Megabytes in one file.
    pub file_size: u64,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { worlds: 5_000_000, states: 200_000_000, instances: 1_000_000, memory: 2048, time: 60, file_size: 64 }
    }
}

/// A limit that was reached, with its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Worlds(u64),
    States(u64),
    Instances(u64),
    Memory(u64),
    Time(u64),
}

impl Limit {
    /// The command-line flag that raises it.
    pub fn flag(self) -> &'static str {
        match self {
            Limit::Worlds(_) => "--max-worlds",
            Limit::States(_) => "--max-states",
            Limit::Instances(_) => "--max-instances",
            Limit::Memory(_) => "--max-memory",
            Limit::Time(_) => "--max-time",
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (value, unit) = match *self {
            Limit::Worlds(value) => (value, "worlds"),
            Limit::States(value) => (value, "states"),
            Limit::Instances(value) => (value, "instances"),
            Limit::Memory(value) => (value, "MB"),
            Limit::Time(value) => (value, "s"),
        };
        write!(f, "the limit of {} {unit}", crate::util::grouped(value))
    }
}

#[derive(Clone, Debug)]
pub enum Stop {
    Error(Box<Diagnostic>),
    Limit(Limit),
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Stop {
        Stop::Error(Box::new(error))
    }
}

impl From<Limit> for Stop {
    fn from(limit: Limit) -> Stop {
        Stop::Limit(limit)
    }
}

pub type Work<T> = Result<T, Stop>;

/// How far a long search has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub turn: u32,
    pub states: u64,
}

pub type Watcher = Arc<dyn Fn(Progress) + Send + Sync>;

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// The flag for a signal handler to set. From then until [`resume`], all work is out of time.
pub fn interruption() -> Arc<AtomicBool> {
    INTERRUPTED.clone()
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

pub fn resume() {
    INTERRUPTED.store(false, Ordering::Relaxed);
}

/// The limits, with a running clock.
#[derive(Clone)]
pub struct Budget {
    pub limits: Limits,
    started: Instant,
    watcher: Option<Watcher>,
}

impl Budget {
    pub fn new(limits: Limits, watcher: Option<Watcher>) -> Budget {
        Budget { limits, started: Instant::now(), watcher }
    }

    /// Gives the next piece of work its full time.
    pub fn restart(&mut self) {
        self.started = Instant::now();
    }

    pub fn clock(&self) -> Work<()> {
        let in_time = self.started.elapsed() <= Duration::from_secs(self.limits.time);
        allow(in_time && !is_interrupted(), Limit::Time(self.limits.time))
    }

    pub fn worlds(&self, worlds: usize) -> Work<()> {
        allow(worlds as u64 <= self.limits.worlds.min(1 << 31), Limit::Worlds(self.limits.worlds))
    }

    pub fn states(&self, states: u64) -> Work<()> {
        allow(states <= self.limits.states, Limit::States(self.limits.states))
    }

    pub fn instances(&self, instances: u64) -> Work<()> {
        allow(instances <= self.limits.instances, Limit::Instances(self.limits.instances))
    }

    pub fn bytes(&self, bytes: usize) -> Work<()> {
        allow(bytes as u64 >> 20 < self.limits.memory, Limit::Memory(self.limits.memory))
    }

    pub fn report(&self, progress: Progress) {
        if let Some(watcher) = &self.watcher {
            watcher(progress);
        }
    }
}

fn allow(within: bool, limit: Limit) -> Work<()> {
    if within { Ok(()) } else { Err(limit.into()) }
}
