//! A page of indented, wrapped and perhaps coloured lines, and the small change of English that goes on it.

use unicode_width::UnicodeWidthStr;

use super::harmless;
use crate::base::grouped;

/// The width that text and tables try to keep to.
pub const WIDTH: usize = 100;

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub colour: bool,
}

/// The part that a text plays, which gives it its colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ink {
    Plain,
    Bold,
    Faint,
    Good,
    Bad,
    Notice,
}

impl Style {
    pub(super) fn paint(self, ink: Ink, text: &str) -> String {
        let text = harmless(text);
        let code = match ink {
            _ if !self.colour || text.is_empty() => return text.into(),
            Ink::Plain => return text.into(),
            Ink::Bold => "1",
            Ink::Faint => "2",
            Ink::Good => "32",
            Ink::Bad => "1;31",
            Ink::Notice => "33",
        };
        format!("\x1b[{code}m{text}\x1b[0m")
    }
}

pub struct Page {
    pub style: Style,
    text: String,
    indent: usize,
    gap: bool,
}

impl Page {
    pub fn new(style: Style) -> Page {
        Page { style, text: String::new(), indent: 0, gap: false }
    }

    pub fn finish(self) -> String {
        self.text
    }

    /// The columns left after the indentation. Deep nesting overflows the page rather than squeeze its text.
    pub fn room(&self) -> usize {
        WIDTH.saturating_sub(self.indent).max(40)
    }

    pub fn indented<T>(&mut self, by: usize, write: impl FnOnce(&mut Page) -> T) -> T {
        self.indent += by;
        let result = write(self);
        self.indent -= by;
        result
    }

    /// Asks for one empty line, which is written only between two others.
    pub fn gap(&mut self) {
        self.gap = !self.text.is_empty();
    }

    pub fn line(&mut self, line: &str) {
        if std::mem::take(&mut self.gap) {
            self.text.push('\n');
        }
        self.text.extend(std::iter::repeat_n(' ', self.indent));
        self.text.push_str(line.trim_end());
        self.text.push('\n');
    }

    pub fn say(&mut self, sentence: &str) {
        self.hang("", 0, Ink::Plain, sentence);
    }

    pub fn note(&mut self, sentence: &str) {
        self.hang("", 0, Ink::Faint, sentence);
    }

    /// Wraps `text` beside `depth` bars, which go on beside its later lines. Those are set in.
    pub fn railed(&mut self, depth: usize, text: &str) {
        let rails = self.style.paint(Ink::Faint, &"│ ".repeat(depth));
        for (at, line) in wrap(&harmless(text), self.room().saturating_sub(2 * depth + 3)).iter().enumerate() {
            self.line(&format!("{rails}{}{line}", if at == 0 { "" } else { "   " }));
        }
    }

    /// Wraps `text` beside a `lead`, which may be painted already and so comes with its width.
    pub fn hang(&mut self, lead: &str, width: usize, ink: Ink, text: &str) {
        for (at, line) in wrap(text, self.room().saturating_sub(width)).iter().enumerate() {
            let lead = if at == 0 { lead.into() } else { " ".repeat(width) };
            self.line(&(lead + &self.style.paint(ink, line)));
        }
    }
}

/// Breaks a text at spaces, but not inside a quoted formula that fits on a line.
pub fn wrap(text: &str, room: usize) -> Vec<String> {
    let mut quoted = false;
    let phrases = text.split(|c| {
        quoted ^= c == '`';
        c == ' ' && !quoted
    });
    let words = phrases.flat_map(|phrase| phrase.splitn(if phrase.width() > room { usize::MAX } else { 1 }, ' '));
    let mut lines: Vec<String> = Vec::new();
    let mut width = 0;
    for word in words {
        width += 1 + word.width();
        match lines.last_mut() {
            Some(line) if width <= room => line.extend([" ", word]),
            _ => {
                width = word.width();
                lines.push(word.into());
            }
        }
    }
    lines
}

/// The spaces that fill a column after this text.
pub fn padding(text: &str, width: usize) -> String {
    " ".repeat(width.saturating_sub(text.width()))
}

/// `a, b and c`, or with more than `most` of them `a, b and 7 more`.
pub fn listed(items: &[impl AsRef<str>], joint: &str, most: usize) -> String {
    let shown = if items.len() > most { most - 1 } else { items.len() };
    let mut words: Vec<String> = items[..shown].iter().map(|item| item.as_ref().into()).collect();
    if shown < items.len() {
        words.push(format!("{} more", grouped(items.len() - shown)));
    }
    match words.split_last() {
        None => String::new(),
        Some((only, [])) => only.clone(),
        Some((last, rest)) => format!("{} {joint} {last}", rest.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_keeps_a_formula_whole_if_it_can() {
        assert_eq!(wrap("so then `p & q` holds", 12), ["so then", "`p & q`", "holds"]);
        assert_eq!(wrap("`p & q & r`", 6), ["`p & q", "& r`"]);
    }

    #[test]
    fn long_lists_are_cut() {
        assert_eq!(listed(&["a", "b", "c"], "or", 3), "a, b or c");
        assert_eq!(listed(&["a", "b", "c", "d"], "and", 3), "a, b and 2 more");
    }
}
