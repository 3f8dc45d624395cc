//! Sets up the command's process: its allocator and its stack, fitted to what the system allows.

use std::alloc::{GlobalAlloc, Layout};
use std::{panic, thread};

use mimalloc::MiMalloc;

use super::host::HOST;
use super::{Exit, crash, watchdog};
use crate::base::ROOMY_STACK;

/// How `stacker` and `rayon` say, by a panic, that the system has refused them a stack.
const NO_STACK: [&str; 4] = ["failed to allocate stack", "mprotect/mmap failed", "WouldBlock", "OutOfMemory"];

/// `mimalloc`, except that running out of memory ends the command with a report, and not with an abort.
pub struct Allocator;

#[inline(always)]
fn retry(ask: impl Fn() -> *mut u8) -> *mut u8 {
    loop {
        let block = ask();
        if !block.is_null() {
            return block;
        }
        watchdog::allocation_failed();
    }
}

// SAFETY: each call goes to `MiMalloc` with the same arguments, and is repeated only after it failed with no effect.
unsafe impl GlobalAlloc for Allocator {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        retry(|| unsafe { MiMalloc.alloc(layout) })
    }

    #[inline(always)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        retry(|| unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline(always)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        retry(|| unsafe { MiMalloc.realloc(block, layout, size) })
    }

    #[inline(always)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}

/// Runs the command on a large stack. It is called once, before there is any other thread.
pub fn run(command: fn() -> Exit) -> Exit {
    if HOST.address_space().is_some() {
        reserve_sparingly();
    }
    // The first reading fixes the baseline.
    HOST.memory_baseline();
    panic::set_hook(Box::new(|panic| {
        if panic.payload_as_str().is_some_and(|message| NO_STACK.iter().any(|sign| message.contains(sign))) {
            watchdog::allocation_failed();
        }
        crash::report(panic);
    }));
    let ended = match thread::Builder::new().stack_size(HOST.stack_size(ROOMY_STACK)).spawn(command) {
        Ok(thread) => thread.join(),
        Err(_) => panic::catch_unwind(command),
    };
    crash::overrule(ended.unwrap_or(Exit::Crashed))
}

/// `mimalloc` takes address space a gigabyte at a time, and the C library 64 MB for each thread.
fn reserve_sparingly() {
    // SAFETY: these only set options, and no other thread exists yet.
    unsafe {
        libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_arena_reserve, 32 << 10);
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}
