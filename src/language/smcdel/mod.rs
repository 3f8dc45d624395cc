//! SMCDEL's text format, read into the same [`Spec`] as a `.del` file.
//!
//! Such files are often generated and large, so terms are built straight from the parser's tokens.

pub mod convert;
mod errors;
mod file;
mod formula;
mod names;
mod parse;
mod scan;

use self::names::TermBuilder;
use self::parse::Goal;
use crate::base::{Diagnostic, Sources};
use crate::language::text::spelling::{Plain, Reach, is_space, plain};
use crate::logic::{Line, Names, Spec, System, Term};

/// The endings of the names of such files.
pub const SUFFIXES: [&str; 2] = [".smcdel.txt", ".smcdel"];

/// Whether a file is in this format, going by its name or its first word.
pub fn recognises(name: &str, text: &str) -> bool {
    let mut rest = text.trim_start_matches(is_space);
    while let Some(comment) = rest.strip_prefix("--") {
        rest = comment.split_once('\n').map_or("", |(_, rest)| rest).trim_start_matches(is_space);
    }
    let (name, start) = (name.to_lowercase(), plain(&rest[..rest.floor_char_boundary(32)]));
    SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
        || start.strip_prefix("VARS").is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
}

/// Reads a file. The spec is of no use, but for its sources, if any of the diagnostics is an error.
pub(crate) fn lower(name: &str, text: &str) -> (Spec, Vec<Diagnostic>) {
    let mut spec =
        Spec { sources: Sources::default(), system: System::default(), names: Names::default(), stories: Vec::new() };
    let Plain { text: plain, edits } = Plain::new(text, Reach::Words);
    let mut builder = TermBuilder::new(spec.sources.add(name, text), edits);
    let read = builder.parse(Goal::File, &plain).and_then(|it| builder.spec(it.row(), &mut spec));
    let diagnostics = builder.finish(read.err());
    (spec, diagnostics)
}

/// Reads a formula about the atoms and agents of a spec, and adds it to the sources.
pub(crate) fn formula(spec: &mut Spec, name: &str, text: &str) -> Result<Term, Vec<Diagnostic>> {
    fragment(spec, name, text, Goal::Formula, |builder, row| Ok(builder.formula(row)?.term))
}

/// The same for some `UPDATE!`s.
pub(crate) fn lines(spec: &mut Spec, name: &str, text: &str) -> Result<Vec<Line>, Vec<Diagnostic>> {
    fragment(spec, name, text, Goal::Jobs, TermBuilder::jobs)
}

fn fragment<T>(
    spec: &mut Spec,
    name: &str,
    text: &str,
    goal: Goal,
    read: impl FnOnce(&mut TermBuilder, &mut parse::Row) -> parse::Parsed<T>,
) -> Result<T, Vec<Diagnostic>> {
    let Plain { text: plain, edits } = Plain::new(text, Reach::Words);
    let mut builder = TermBuilder::within(spec.sources.add(name, text), edits, spec);
    match builder.parse(goal, &plain).and_then(|tokens| read(&mut builder, &mut tokens.row())) {
        Ok(value) if !builder.diagnostics.iter().any(Diagnostic::is_error) => Ok(value),
        read => Err(builder.finish(read.err())),
    }
}
