//! The `delcheck` command.

use std::process::ExitCode;

/// Exploring makes and drops millions of small models on several threads, where `mimalloc` is much the faster.
#[global_allocator]
static ALLOCATOR: delcheck::Allocator = delcheck::Allocator;

fn main() -> ExitCode {
    delcheck::run_command_line()
}
