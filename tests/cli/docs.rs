//! The project's own pages: their specs hold.

use super::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_specs_in_the_docs_hold() {
    let [readme, docs] = ["README.md", "docs"].map(|path| format!("{ROOT}/{path}"));
    let found = folder(&[]).run(&["check", "--strict", "--json", &readme, &docs]).exits(0).json();
    let checks = found["checks"].as_array().unwrap();
    for page in ["README.md", "docs/language.md", "docs/libraries.md", "docs/markdown.md", "docs/strategies.md"] {
        assert!(checks.iter().any(|check| check["file"] == format!("{ROOT}/{page}")), "no check ran in {page}");
    }
}
