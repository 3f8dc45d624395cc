//! Parses and lowers a file in SMCDEL's format, and displays its errors.
#![no_main]

use delcheck_fuzz::{load, mutate_with, seed};

mutate_with!("smcdel");

libfuzzer_sys::fuzz_target!(init: seed::plant("smcdel", &[seed::smcdel]), |text: &str| {
    load("input.smcdel.txt", text);
});
