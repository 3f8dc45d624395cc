//! The `delcheck` command.

use std::process::ExitCode;

/// Exploring makes and drops millions of small models on several threads, where `mimalloc` is much the faster.
#[global_allocator]
static ALLOCATOR: delcheck::Allocator = delcheck::Allocator;

fn main() -> ExitCode {
    // `oxidd` starts a worker that is never given work, with a stack of 1 GiB unless this says otherwise.
    // SAFETY: no other thread exists yet.
    unsafe { std::env::set_var("OXIDD_STACK_SIZE", "262144") };
    delcheck::run_command_line()
}
