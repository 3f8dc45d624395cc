//! Lines of text, and how much room they need when the font is not known.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::geometry::{Xy, xy};
use super::ink::{FAINT, INK};
use crate::render::page;

#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    pub words: String,
    /// The font's size in pixels.
    pub size: f64,
    pub bold: bool,
    pub colour: &'static str,
    /// Whether it stands out as a difference.
    pub marked: bool,
}

impl Text {
    /// Characters that XML forbids, or that would reorder the text around them, are replaced here for every format.
    pub fn new(words: impl AsRef<str>) -> Text {
        let printable = |c: char| match c {
            _ if c.is_whitespace() => ' ',
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
            _ if c.is_control() => '\u{fffd}',
            _ => c,
        };
        let words = words.as_ref().chars().map(printable).collect();
        Text { words, size: 13.0, bold: false, colour: INK, marked: false }
    }

    pub fn bold(self) -> Text {
        Text { bold: true, ..self }
    }

    pub fn sized(self, size: f64) -> Text {
        Text { size, ..self }
    }

    pub fn coloured(self, colour: &'static str) -> Text {
        Text { colour, ..self }
    }

    pub fn faint(self) -> Text {
        self.sized(12.0).coloured(FAINT)
    }

    /// In lines of about `room` columns. What does not fit in `most` lines is cut off.
    pub fn wrapped(&self, room: usize, most: usize) -> Vec<Text> {
        let mut lines = Vec::new();
        // A little too long is better than a last line of one word.
        let limit = room + room / 4;
        for line in page::wrap(&self.words, if self.words.width() <= limit { limit } else { room }) {
            // One word may be longer than a line. A list of cards is best broken after a comma.
            let mut rest = &line[..];
            while let Some((end, _)) = rest.char_indices().nth(limit) {
                let (head, tail) = rest.split_at(rest[..end].rfind(',').map_or(end, |comma| comma + 1));
                lines.push(head.to_string());
                rest = tail;
            }
            lines.push(rest.to_string());
        }
        if lines.len() > most {
            lines.truncate(most);
            lines[most - 1] += " …";
        }
        lines.into_iter().map(|words| Text { words, ..*self }).collect()
    }

    /// Enough for DejaVu Sans and Verdana, which are the widest of the common fonts.
    pub fn width(&self) -> f64 {
        let ems = |c: char| match c {
            'i' | 'j' | 'l' | '\'' => 0.3,
            ' ' | ',' | '.' => 0.35,
            'f' | 'r' | 't' | 'I' | 'J' | '(' | ')' | '[' | ']' | ':' | ';' | '!' | '-' | '|' | '/' | '\\' => 0.43,
            'm' | 'W' | '%' | '@' => 1.02,
            'w' | 'M' | '~' | '=' | '<' | '>' | '+' | '#' | '^' | '&' => 0.85,
            'C' | 'D' | 'G' | 'H' | 'N' | 'O' | 'Q' | 'U' => 0.78,
            'A'..='Z' => 0.69,
            'c' | 's' | 'z' => 0.55,
            _ if c.is_ascii() => 0.635,
            _ => [0.0, 0.95, 1.1][c.width().unwrap_or(1).min(2)],
        };
        self.words.chars().map(ems).sum::<f64>() * self.size * if self.bold { 1.14 } else { 1.0 }
    }

    pub fn height(&self) -> f64 {
        (self.size * 1.3).round()
    }
}

/// The size of lines set one under another.
pub fn extent(lines: &[Text]) -> Xy {
    xy(lines.iter().map(Text::width).fold(0.0, f64::max).ceil(), lines.iter().map(Text::height).sum())
}
