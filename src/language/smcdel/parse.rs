//! Text to rows of tokens, and a pass that matches the brackets for the sake of messages.

use std::ops::Range;

use super::errors;
pub use super::scan::{Goal, Rule};
use super::scan::{Token, scan};
use crate::base::{Diagnostic, FileId, Span, grouped};

/// How deeply one formula may nest. Terms are dropped by recursion, so there has to be a bound.
pub const MOST_DEPTH: usize = 5000;

pub type Parsed<T> = Result<T, Diagnostic>;

/// A text's tokens, each followed by those inside it.
pub struct Tokens<'t>(&'t str, Vec<Token>);

/// One token, with the text that it is part of.
#[derive(Clone, Copy)]
pub struct Node<'t> {
    text: &'t str,
    /// It comes first, and then those inside it.
    tokens: &'t [Token],
}

/// Tokens that follow each other, without those inside them.
pub struct Row<'t>(Node<'t>);

pub fn parse<'t>(file: FileId, goal: Goal, text: &'t str, warnings: &mut Vec<Diagnostic>) -> Parsed<Tokens<'t>> {
    let tokens = scan(goal, text);
    if tokens.is_err() || text.contains("-->") {
        Brackets::of(file, text, warnings)?;
    }
    tokens.map(|tokens| Tokens(text, tokens)).map_err(|failure| errors::failure(file, text, &failure))
}

impl Tokens<'_> {
    pub fn row(&self) -> Row<'_> {
        Row(Node { text: self.0, tokens: &self.1 })
    }
}

impl<'t> Node<'t> {
    pub fn rule(&self) -> Rule {
        self.tokens[0].rule
    }

    pub fn range(&self) -> Range<usize> {
        self.tokens[0].start as usize..self.tokens[0].end as usize
    }

    pub fn as_str(&self) -> &'t str {
        &self.text[self.range()]
    }
}

impl<'t> Row<'t> {
    pub fn peek(&self) -> Option<Node<'t>> {
        Some(Node { tokens: &self.0.tokens[..=self.0.tokens.first()?.inner as usize], ..self.0 })
    }

    pub fn next_if(&mut self, is_wanted: impl FnOnce(&Node) -> bool) -> Option<Node<'t>> {
        let node = self.peek().filter(is_wanted)?;
        self.0.tokens = &self.0.tokens[node.tokens.len()..];
        Some(node)
    }
}

impl<'t> Iterator for Row<'t> {
    type Item = Node<'t>;

    fn next(&mut self) -> Option<Node<'t>> {
        self.next_if(|_| true)
    }
}

/// The next token, where the grammar requires one.
pub fn next<'t>(row: &mut Row<'t>) -> Node<'t> {
    row.next().expect("the grammar requires this part")
}

pub fn next_if<'t>(row: &mut Row<'t>, rule: Rule) -> Option<Node<'t>> {
    row.next_if(|token| token.rule() == rule)
}

pub fn inside(token: Node) -> Row {
    Row(Node { tokens: &token.tokens[1..], ..token })
}

pub fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(span, format!("this is nested more than {} deep, which is a fixed limit", grouped(MOST_DEPTH)))
        .hint("use a flat `AND(…)` or `OR(…)`, and `UPDATE!` for a long series of announcements")
}

#[derive(Default)]
pub struct Brackets {
    /// The places of those still open at the end.
    pub open: Vec<usize>,
}

impl Brackets {
    /// Whether they match is left to the grammar.
    pub fn of(file: FileId, text: &str, warnings: &mut Vec<Diagnostic>) -> Parsed<Brackets> {
        let (bytes, mut at, mut brackets) = (text.as_bytes(), 0, Brackets::default());
        while let Some(&byte) = bytes.get(at) {
            match byte {
                b'(' | b'[' | b'<' | b'{' if brackets.open.len() == MOST_DEPTH => {
                    return Err(too_deep(Span::new(file, at, at + 1)));
                }
                b'(' | b'[' | b'<' | b'{' => brackets.open.push(at),
                b')' | b']' | b'>' | b'}' => drop(brackets.open.pop()),
                b'-' if text[at..].starts_with("->") => at += 1,
                b'-' if text[at..].starts_with("--") => {
                    if text[at..].starts_with("-->") && warnings.is_empty() {
                        let warning = Diagnostic::warning(Span::new(file, at, at + 3), "`-->` starts a comment");
                        warnings.push(warning.hint("implication is `->`"));
                    }
                    at += text[at..].find('\n').unwrap_or(text.len() - at);
                }
                _ => {}
            }
            at += 1;
        }
        Ok(brackets)
    }
}
