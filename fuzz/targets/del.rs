//! Parses and lowers a `.del` file, and displays its errors.
#![no_main]

use delcheck_fuzz::{load, mutate_with, seed};

mutate_with!("del");

libfuzzer_sys::fuzz_target!(init: seed::plant("del", &[seed::specs, seed::mistakes]), |text: &str| {
    load("input.del", text);
});
