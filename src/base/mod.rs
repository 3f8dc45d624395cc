//! What every other folder stands on: typed indices, places in source files, and limits on work.

#[macro_use]
mod util;

mod limits;
mod source;

pub use limits::{Budget, Deadline, Gauge, Handover, Host, Limit, Limits, Progress, Stop, Watcher, Work};
pub use source::{BadAssignment, Diagnostic, FileId, Severity, Sources, Span};
pub use util::{Interner, ROOMY_STACK, counted, deep, grouped, stack_floor, stack_top, with_stack};
