//! The `delcheck` command.

use std::process::ExitCode;

/// Exploring makes and drops millions of small models on several threads, where this is much the faster allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // `oxidd` starts a worker that is never given work, with a stack of 1 GiB unless this says otherwise.
    // SAFETY: no other thread exists yet.
    unsafe { std::env::set_var("OXIDD_STACK_SIZE", "262144") };
    // Formulas nest as deeply as their authors like, and decision diagrams recurse on the caller's stack.
    match std::thread::Builder::new().stack_size(256 << 20).spawn(delcheck::run_command_line) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(_) => delcheck::run_command_line(),
    }
}
