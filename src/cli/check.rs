//! `delcheck check`: runs every check in some specs.

use std::path::PathBuf;

use super::flags::Common;
use super::progress::watched;
use super::{Console, Exit, Failure, load};
use crate::check::report::Report;
use crate::check::{self, Reasons};
use crate::render::text::{self, Summary, View};
use crate::spec::Spec;

#[derive(clap::Args)]
pub struct Args {
    /// Specs, or folders to search for .del and SMCDEL files
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run only checks whose name, formula or story's name contains this
    #[arg(long, visible_alias = "filter", value_name = "TEXT")]
    only: Option<String>,
    /// Give the reason for every verdict, not only for surprises
    #[arg(long)]
    explain: bool,
    /// Print only what went wrong, and the summary
    #[arg(long, short, conflicts_with = "explain")]
    quiet: bool,
    /// Fail if there are warnings
    #[arg(long)]
    strict: bool,
    /// Add the seconds that each check took to the JSON
    #[arg(long, requires = "json")]
    timings: bool,
    #[command(flatten)]
    pub common: Common,
}

pub fn run(args: &Args, console: &mut Console) -> Result<Exit, Failure> {
    let mut options = args.common.start(if args.explain { Reasons::All } else { Reasons::Surprises })?;
    options.filter = args.only.clone();
    options.bare_answers = args.quiet || args.common.json;
    options.timings = args.timings;
    let settings = &args.common.settings;

    // All specs are read before any is run, so that a slip does not wait behind a long search.
    let mut summary = Summary::default();
    let mut specs = Vec::new();
    for path in &args.paths {
        for file in load::find(path).map_err(|failure| console.fail(failure)).unwrap_or_default() {
            summary.files += 1;
            specs.extend(load::spec(console, &file, settings).map_err(|failure| console.fail(failure)));
        }
    }
    if console.errors == 0 {
        load::settings_are_used(settings, &specs)?;
    }

    let view = View { style: console.style, quiet: args.quiet, explain: args.explain };
    for spec in specs.iter().map(|lowered| &lowered.spec) {
        let report = watched(&options, |options| check::run(spec, options));
        summary.add(&report);
        console.report(spec, &report, || match text::report(spec, &report, view) {
            text if !text.is_empty() => text + "\n",
            _ if args.quiet || args.only.is_some() => String::new(),
            _ => without_checks(spec, &report),
        });
    }
    if let Some(only) = &args.only
        && summary.checks() + summary.stalled + console.errors == 0
    {
        return Err(no_match(only));
    }

    (summary.errors, summary.warnings) = (console.errors, console.warnings);
    console.print(&summary.text(console.style));
    Ok(if summary.failed > 0 || (args.strict && summary.warnings > 0) {
        Exit::Failed
    } else if summary.undecided + summary.stalled > 0 {
        Exit::Undecided
    } else {
        Exit::Success
    })
}

pub fn no_match(only: &str) -> Failure {
    Failure::usage(
        format!("no check matches `{only}`"),
        "--only looks in each check's name and formula, and in its story's name",
    )
}

fn without_checks(spec: &Spec, report: &Report) -> String {
    if report.diagnostics.iter().any(|found| found.is_error()) {
        return String::new();
    }
    let name = &spec.sources.file(Default::default()).name;
    match spec.stories.iter().filter(|story| story.heading.is_some()).count() {
        0 => format!("{name} is well formed, but has no checks and no stories.\n\n"),
        1 => format!("{name} has no checks. Every step of its story ran.\n\n"),
        stories => format!("{name} has no checks. Every step of its {stories} stories ran.\n\n"),
    }
}
