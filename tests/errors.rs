//! What the front end accepts, and what it says about the rest.

use delcheck::lower::{Input, lower};

#[test]
fn every_acceptance_spec_lowers() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/specs/acceptance")).unwrap() {
        let text = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        let input = Input { name: "spec.del", text: &text, settings: &[], read: &|_| Err("no such file".into()) };
        if let Err(rejected) = lower(&input) {
            panic!("{text}\n{:?}", rejected.diagnostics);
        }
    }
}
