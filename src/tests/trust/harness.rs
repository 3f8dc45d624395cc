//! Runs seeded cases, prints the spec of any that fails, and counts what they covered.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::check::report::{EngineKind, Outcome, Report, Verdict};
use crate::check::{self, Options, Reasons};
use crate::limits::Limits;
use crate::lower::{Input, Lowered, lower};
use crate::spec::Spec;

use crate::tests::trust::generate::{Flavour, Writer};

/// The engines that must pass every property about stories.
pub const ENGINES: [EngineKind; 2] = [EngineKind::Explicit, EngineKind::Symbolic];

pub fn lowered(text: &str) -> Lowered {
    let input = Input {
        name: "case.del",
        text,
        settings: &[],
        limits: Default::default(),
        read: &|path| Err(format!("no file {path}")),
    };
    lower(&input).unwrap_or_else(|rejected| {
        let error = &rejected.diagnostics[0];
        panic!("refused at {:?}: {}\n{text}", rejected.sources.position(error.span), error.message)
    })
}

/// With a limit on states, so that a graph which never closes is given up soon, and at the same point in every run.
pub fn options(reasons: Reasons) -> Options {
    Options { reasons, limits: Limits { states: 30_000, ..Limits::default() }, ..Options::default() }
}

/// The outcomes of a spec that must run without errors.
pub fn outcomes(spec: &Spec, options: &Options) -> Vec<Outcome> {
    let report = check::run(spec, options);
    assert_no_errors(spec, &report);
    report.outcomes
}

pub fn assert_no_errors(spec: &Spec, report: &Report) {
    if let Some(error) = report.diagnostics.iter().find(|it| it.is_error()) {
        panic!("error at `{}`: {}", spec.sources.text(error.span), error.message);
    }
}

/// Whether the protocol would give a hidden argument away, which a random one may.
pub fn is_refused(report: &Report) -> bool {
    report.diagnostics.iter().any(|it| it.message.contains("goes on differently"))
}

pub fn verdict(outcome: &Outcome) -> Option<bool> {
    match outcome.verdict {
        Verdict::Holds => Some(true),
        Verdict::Fails => Some(false),
        _ => None,
    }
}

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

pub fn scale() -> u64 {
    setting("TRUST_SCALE").unwrap_or(1)
}

/// A system and one story about it.
#[derive(Clone, Default)]
pub struct Case {
    pub system: String,
    pub lines: Vec<String>,
}

impl Case {
    /// A random story with checks at its start and after each line.
    pub fn random(writer: &mut Writer, plot: Vec<String>, mut checks: impl FnMut(&mut Writer) -> Vec<String>) -> Case {
        let mut lines = checks(writer);
        for line in plot {
            lines.push(line);
            lines.extend(checks(writer));
        }
        Case { system: writer.system.clone(), lines }
    }

    /// A story that ends with its checks.
    pub fn ending(writer: &Writer, plot: Vec<String>, checks: Vec<String>) -> Case {
        Case { system: writer.system.clone(), lines: [plot, checks].concat() }
    }

    pub fn text(&self) -> String {
        format!("{}story {{\n  {}\n}}\n", self.system, self.lines.join("\n  "))
    }

    /// The story up to a line without its checks, and then other lines.
    pub fn continued(&self, line: usize, then: &[String]) -> Case {
        let is_check = |line: &&String| ["check ", "refute ", "possible "].iter().any(|it| line.starts_with(it));
        let lines = self.lines[..line].iter().filter(|line| !is_check(line)).chain(then);
        Case { system: self.system.clone(), lines: lines.cloned().collect() }
    }
}

/// What the cases of one property came to.
#[derive(Default)]
pub struct Census {
    counts: BTreeMap<String, u64>,
    /// The spec under way, to print if it fails.
    spec: String,
}

impl Census {
    pub fn lower(&mut self, case: &Case) -> Lowered {
        self.spec = case.text();
        lowered(&self.spec)
    }

    pub fn note(&mut self, what: impl Into<String>) {
        *self.counts.entry(what.into()).or_default() += 1;
    }

    /// Guards against a property that passes because its cases never get far enough to test it.
    pub fn expect(&self, least: &[(&str, u64)]) {
        println!("{:#?}", self.counts);
        for &(what, least) in least.iter().filter(|_| setting("TRUST_SEED").is_none()) {
            let count = self.counts.get(what).copied().unwrap_or(0);
            assert!(count >= least, "only {count} of `{what}`, where at least {least} are needed");
        }
    }
}

/// Runs a property on this many seeds, taking the flavours in rotation.
pub fn each_case(cases: u64, flavours: &[Flavour], property: impl Fn(&mut Writer, &mut Census)) -> Census {
    let (mut census, mut failed) = (Census::default(), Vec::new());
    for seed in setting("TRUST_SEED").map_or(0..cases * scale(), |seed| seed..seed + 1) {
        let mut writer = Writer::new(seed, flavours[seed as usize % flavours.len()]);
        census.spec = writer.system.clone();
        if catch_unwind(AssertUnwindSafe(|| property(&mut writer, &mut census))).is_err() {
            println!(
                "seed {seed} failed{}",
                if failed.len() < 3 { format!(":\n{}", census.spec) } else { String::new() }
            );
            failed.push(seed);
        }
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    census
}
