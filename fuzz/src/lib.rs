//! What the fuzz targets share: what must hold of any answer to any text, the mutator, and the first inputs.

pub mod mutate;
pub mod seed;

use delcheck::{Error, Loader, Problem, Spec};

/// Reads a text under limits so small that any check is soon over. Its errors, if any, must be sound.
pub fn load(name: &str, text: &str) -> Option<Spec> {
    let loader = Loader::new().max_worlds(300).max_states(300).max_instances(300).max_memory(16).max_time(1);
    loader.parse(name, text).inspect_err(|error| assert_sound(error, name, text)).ok()
}

/// An error displays, and unless a limit caused it, each of its problems has a place.
pub fn assert_sound(error: &Error, name: &str, text: &str) {
    assert!(!error.to_string().is_empty(), "an error says nothing");
    if error.limit().is_none() {
        error.problems().iter().for_each(|problem| assert_placed(problem, name, text));
    }
}

/// A problem has a place, and if that is in the file of this name, then the text has such a line and column.
pub fn assert_placed(problem: &Problem, name: &str, text: &str) {
    let (line, column) = problem.position().unwrap_or_else(|| panic!("no place for: {}", problem.message()));
    assert!(problem.to_string().contains(problem.file()), "no file is shown for: {}", problem.message());
    if problem.file() == name && !text.contains('\r') {
        let is_inside = text.split('\n').nth(line - 1).is_some_and(|line| column <= line.len() + 1);
        assert!(is_inside, "{line}:{column} is outside the text, for: {}", problem.message());
    }
}

/// Gives a target the mutator, with the words of these dictionaries.
#[macro_export]
macro_rules! mutate_with {
    ($($dictionary:literal),+) => {
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            static WORDS: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| {
                $crate::mutate::words(&[$(include_str!(concat!("../dictionaries/", $dictionary, ".txt"))),+])
            });
            $crate::mutate::edit(data, size, most, seed, &WORDS)
        });
        libfuzzer_sys::fuzz_crossover!(|first: &[u8], second: &[u8], out: &mut [u8], seed: u32| {
            $crate::mutate::splice(first, second, out, seed)
        });
    };
}
