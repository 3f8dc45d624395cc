//! Checks a spec in either format and renders the report. Then gives its last line to a story, as if at the prompt.
#![no_main]

use delcheck_fuzz::{assert_placed, assert_sound, load, mutate_with, seed};

const NAME: &str = "input.del";

mutate_with!("del", "smcdel");

libfuzzer_sys::fuzz_target!(init: seed::plant("run", &[seed::specs, seed::mistakes, seed::smcdel]), |text: &str| {
    run(text);
});

fn run(text: &str) {
    let Some(spec) = load(NAME, text) else { return };
    let report = spec.check();
    assert!(!report.to_string().is_empty(), "a report says nothing");
    serde_json::from_str::<serde::de::IgnoredAny>(&report.to_json()).expect("the report is JSON");
    report.errors().iter().chain(report.warnings()).for_each(|problem| assert_placed(problem, NAME, text));

    let line = text.lines().rfind(|line| line.trim().len() > 1).unwrap_or_default().trim();
    let formula = line.split_once(' ').map_or(line, |(_, rest)| rest.rsplit('"').next().unwrap_or(rest));
    let mut story = spec.story();
    let errors = [story.step(line).err(), story.evaluate(formula).err(), story.legal_steps().err()];
    errors.iter().flatten().for_each(|error| assert_sound(error, NAME, text));
}
