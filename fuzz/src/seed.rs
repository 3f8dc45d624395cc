//! First inputs, taken from the repository's specs, docs and tests.

use std::fs;
use std::path::{Path, PathBuf};

/// Longer inputs run slowly and reach little more.
const LONGEST: usize = 4096;

/// Fills a target's corpus from these sources, unless it has inputs already.
pub fn plant(target: &str, sources: &[fn() -> Vec<String>]) {
    let corpus = root().join("fuzz/corpus").join(target);
    fs::create_dir_all(&corpus).expect("the corpus can be made");
    if fs::read_dir(&corpus).is_ok_and(|mut entries| entries.next().is_none()) {
        for (number, text) in sources.iter().flat_map(|source| source()).enumerate() {
            let start = &text[..text.floor_char_boundary(LONGEST)];
            fs::write(corpus.join(format!("seed-{number}")), start).expect("the corpus can be written");
        }
    }
}

/// The specs and the docs' blocks, without comments. Each check also comes with the declarations alone.
pub fn specs() -> Vec<String> {
    let mut seeds = Vec::new();
    for text in texts("specs", ".del").into_iter().chain(blocks("del")) {
        let code: Vec<_> = text.lines().filter(|line| !line.is_empty() && !line.trim().starts_with('#')).collect();
        let is_claim = |line: &&str| ["check", "refute", "possible", "story"].iter().any(|word| line.starts_with(word));
        let mut parts = code.chunk_by(|_, next| !is_claim(next)).map(|part| part.join("\n"));
        let head = parts.next().unwrap_or_default();
        seeds.extend(parts.map(|part| format!("{head}\n{part}")));
        seeds.push(code.join("\n"));
    }
    seeds
}

/// The inputs of the tests of errors, each after its prelude.
pub fn mistakes() -> Vec<String> {
    let mut seeds = Vec::new();
    for snapshot in texts("snapshots/errors", ".snap") {
        let mut cases = snapshot.splitn(3, "---\n").last().unwrap_or_default().split("\n\n");
        let prelude = cases.next().unwrap_or_default();
        let input = |case: &str| case.lines().filter(|line| !line.starts_with("    ")).collect::<Vec<_>>().join("\n");
        seeds.extend(cases.map(|case| format!("{prelude}\n{}", input(case))));
    }
    seeds
}

/// Files in SMCDEL's format.
pub fn smcdel() -> Vec<String> {
    let text = |line: &str| Some(serde_json::from_str::<serde_json::Value>(line).ok()?["text"].as_str()?.to_owned());
    let cases = texts("src/tests/data", ".jsonl").concat();
    cases.lines().filter_map(text).chain(blocks("smcdel")).collect()
}

/// The docs, section by section.
pub fn pages() -> Vec<String> {
    let pages = texts("docs", ".md");
    let sections = pages.iter().flat_map(|page| page.split("\n## "));
    sections.filter(|section| section.contains("```del")).map(String::from).collect()
}

fn blocks(language: &str) -> Vec<String> {
    let pages = texts("docs", ".md").concat();
    let block = |rest: &str| Some(rest.split_once('\n')?.1.split_once("```")?.0.to_owned());
    pages.split(&format!("```{language}")).skip(1).filter_map(block).collect()
}

fn texts(folder: &str, ending: &str) -> Vec<String> {
    let (mut folders, mut texts) = (vec![root().join(folder)], Vec::new());
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).expect("the folder is there").flatten().map(|entry| entry.path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.to_string_lossy().ends_with(ending) {
                texts.push(fs::read_to_string(path).expect("the file is text"));
            }
        }
    }
    texts
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}
