//! Finds the spec in a Markdown page, lowers it, and displays its errors.
#![no_main]

use delcheck_fuzz::{load, mutate_with, seed};

mutate_with!("markdown");

libfuzzer_sys::fuzz_target!(init: seed::plant("markdown", &[seed::pages]), |text: &str| {
    load("input.md", text);
});
