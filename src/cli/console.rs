//! Where results and complaints go: to the terminal as they come, or into one JSON document at the end.

use std::io::{self, ErrorKind, IsTerminal, Write};

use super::Exit;
use crate::check::report::Report;
use crate::limits::Limits;
use crate::render::json::Document;
use crate::render::junit::Junit;
use crate::render::{Style, diagnostic};
use crate::source::{Diagnostic, Sources};
use crate::spec::Spec;

/// Why a command, or its work on one file, cannot go on.
pub enum Failure {
    /// The diagnostics have been given.
    Reported,
    Message {
        file: Option<String>,
        message: String,
        hint: Option<String>,
    },
}

impl Failure {
    pub fn usage(message: impl Into<String>, hint: impl Into<String>) -> Failure {
        Failure::Message { file: None, message: message.into(), hint: Some(hint.into()) }
    }

    pub fn in_file(file: &str, message: String) -> Failure {
        Failure::Message { file: Some(file.into()), message, hint: None }
    }
}

pub struct Console {
    document: Option<Document>,
    /// Gets every report and complaint as well.
    pub junit: Option<Junit>,
    /// For standard output.
    pub style: Style,
    /// For all that the command reads and runs.
    pub limits: Limits,
    pub errors: usize,
    pub warnings: usize,
    lost: Option<io::Error>,
}

impl Console {
    /// Runs a command. Any error on the way makes it one of bad input, whatever it returns.
    pub fn run(json: bool, command: impl FnOnce(&mut Console) -> Result<Exit, Failure>) -> Exit {
        let (document, style) = (json.then(Document::default), style_for(&io::stdout()));
        let mut console =
            Console { document, junit: None, style, limits: Limits::default(), errors: 0, warnings: 0, lost: None };
        let exit = command(&mut console).unwrap_or_else(|failure| {
            console.fail(failure);
            Exit::BadInput
        });
        if let Some(document) = console.document.take() {
            console.print(&document.text());
        }
        if let Some(error) = console.lost.take() {
            console.fail(Failure::Message {
                file: None,
                message: format!("cannot write the output: {error}"),
                hint: None,
            });
        }
        if console.errors > 0 { Exit::BadInput } else { exit }
    }

    /// Writes text to standard output, unless that is kept for JSON.
    pub fn print(&mut self, text: &str) {
        self.print_bytes(text.as_bytes());
    }

    pub fn print_bytes(&mut self, bytes: &[u8]) {
        if self.document.is_none() {
            let mut out = io::stdout().lock();
            match out.write_all(bytes).and_then(|()| out.flush()) {
                // A reader that has seen enough, such as `head`, is no error, and the exit code still counts.
                Err(error) if error.kind() != ErrorKind::BrokenPipe => self.lost = Some(error),
                _ => {}
            }
        }
    }

    /// Writes a command's own output, in place of the usual JSON document if one was asked for.
    pub fn print_instead(&mut self, text: &str) {
        self.document = None;
        self.print(text);
    }

    /// A remark for a person, kept out of the way of pipes.
    pub fn remark(&self, text: &str) {
        if self.document.is_none() {
            complain(&format!("{text}\n"));
        }
    }

    /// Gives a report's results, as `text` or as JSON, and then its diagnostics.
    pub fn report(&mut self, spec: &Spec, report: &Report, text: impl FnOnce() -> String) {
        self.junit.iter_mut().for_each(|junit| junit.add_report(spec, report));
        match &mut self.document {
            Some(document) => document.add_report(spec, report),
            None => self.print(&text()),
        }
        self.diagnostics(&spec.sources, &report.diagnostics);
    }

    /// Gives a result that is no report, as a field of the JSON document or as text.
    pub fn result(&mut self, field: &str, json: impl FnOnce() -> serde_json::Value, text: impl FnOnce() -> String) {
        self.results(|| serde_json::json!({field: json()}), text);
    }

    /// The same for an object with several fields.
    pub fn results(&mut self, json: impl FnOnce() -> serde_json::Value, text: impl FnOnce() -> String) {
        match &mut self.document {
            Some(document) => document.results.extend(json().as_object_mut().map(std::mem::take).unwrap_or_default()),
            None => self.print(&text()),
        }
    }

    pub fn diagnostics(&mut self, sources: &Sources, diagnostics: &[Diagnostic]) {
        for found in diagnostics {
            *if found.is_error() { &mut self.errors } else { &mut self.warnings } += 1;
            self.junit.iter_mut().for_each(|junit| junit.add_diagnostic(sources, found));
            match &mut self.document {
                Some(document) => document.add_diagnostic(sources, found),
                None => complain(&(diagnostic::text(sources, found, style_for(&io::stderr())) + "\n")),
            }
        }
    }

    pub fn fail(&mut self, failure: Failure) {
        let Failure::Message { file, message, hint } = failure else { return };
        self.errors += 1;
        self.junit.iter_mut().for_each(|junit| junit.add_error(file.as_deref(), &message, hint.as_deref()));
        match &mut self.document {
            Some(document) => document.add_error(file.as_deref(), &message, hint.as_deref()),
            None => {
                let hint = hint.map(|hint| format!("  help: {hint}\n")).unwrap_or_default();
                complain(&format!("  × {message}\n{hint}"));
            }
        }
    }
}

fn complain(text: &str) {
    // There is nowhere left to report a failure to write here.
    let _ = io::stderr().write_all(text.as_bytes());
}

fn style_for(stream: &impl IsTerminal) -> Style {
    let refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    let dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    Style { colour: stream.is_terminal() && !refused && !dumb }
}
