//! Text that a terminal shows and does not obey.

use std::borrow::Cow;

/// The text with its control characters spelt out, as `\u{1b}`. Tabs and line ends stay.
pub fn harmless(text: &str) -> Cow<'_, str> {
    let is_code =
        |(at, c): (usize, char)| c.is_control() && !matches!(c, '\n' | '\t') && !text[at..].starts_with("\r\n");
    if !text.char_indices().any(is_code) {
        return text.into();
    }
    let shown = |(at, c): (usize, char)| if is_code((at, c)) { c.escape_unicode().to_string() } else { c.into() };
    text.char_indices().map(shown).collect::<String>().into()
}

/// The same for text that has been painted, which keeps its colours and no other code.
pub fn harmless_but_for_colour(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let first = harmless(pieces.next().unwrap_or_default()).into_owned();
    pieces.fold(first, |out, piece| {
        let is_colour = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').starts_with('m');
        out + if is_colour { "\x1b[" } else { "\\u{1b}[" } + &harmless(piece)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::page::{Ink, Style};

    #[test]
    fn only_the_colours_that_were_painted_reach_a_terminal() {
        let painted = Style { colour: true }.paint(Ink::Good, "a\x1b[8m") + "\x1b[2J\u{9b}\r.\r\n";
        assert_eq!(harmless_but_for_colour(&painted), "\x1b[32ma\\u{1b}[8m\x1b[0m\\u{1b}[2J\\u{9b}\\u{d}.\r\n");
    }
}
