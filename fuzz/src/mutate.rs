//! Changes a text by whole tokens and lines, so that far more of the results get past the parser.

use fastrand::Rng;

/// Characters that editors put in, that take no room or two columns, or that change length with their case.
const ODD: [&str; 32] = [
    "\n", "\r", "\r\n", "\t", "\0", "\u{b}", "\u{1b}", "\u{85}", "\u{a0}", "\u{ad}", "\u{2003}", "\u{200b}",
    "\u{200d}", "\u{2028}", "\u{202e}", "\u{202f}", "\u{3000}", "\u{feff}", "\u{301}", "e\u{301}", "é", "İ", "ß", "名",
    "😀", "“", "”", "‘", "’", "₁", "₂₀", "²",
];
/// Numbers at the edges of the language's limits and of the machine's.
const NUMBERS: [&str; 16] = [
    "0",
    "1",
    "2",
    "3",
    "63",
    "64",
    "65",
    "256",
    "9999",
    "65536",
    "999999",
    "4294967295",
    "4294967296",
    "4611686018427387904",
    "9223372036854775807",
    "18446744073709551615",
];

/// The entries of dictionaries, which have line ends or two spaces between them.
pub fn words(dictionaries: &[&'static str]) -> Vec<&'static str> {
    let entries = dictionaries.iter().flat_map(|text| text.lines()).flat_map(|line| line.split("  "));
    entries.filter(|entry| !entry.is_empty()).collect()
}

/// Makes one change to the first `size` bytes, and returns their new number.
pub fn edit(data: &mut [u8], size: usize, most: usize, seed: u32, words: &[&str]) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    if size == 0 || rng.u8(..12) == 0 {
        return libfuzzer_sys::fuzzer_mutate(data, size, most);
    }
    let text = String::from_utf8_lossy(&data[..size]).into_owned();
    let edited = if rng.u8(..5) == 0 { edit_lines(&text, &mut rng) } else { edit_tokens(&text, words, &mut rng) };
    let room = most.min(data.len());
    write(&edited, &mut data[..room])
}

/// Puts a few lines or tokens of the second text into the first.
pub fn splice(first: &[u8], second: &[u8], out: &mut [u8], seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let (first, second) = (String::from_utf8_lossy(first), String::from_utf8_lossy(second));
    let cut = if rng.bool() { lines } else { tokens };
    let (mut pieces, others) = (cut(&first), cut(&second));
    let at = rng.usize(..=pieces.len());
    pieces.splice(at..at, others[stretch(others.len(), &mut rng)].iter().copied());
    write(&pieces.concat(), out)
}

fn edit_lines(text: &str, rng: &mut Rng) -> String {
    let mut lines = lines(text);
    let range = stretch(lines.len(), rng);
    let taken: Vec<_> = if rng.bool() { lines[range].to_vec() } else { lines.drain(range).collect() };
    if rng.bool() {
        let at = rng.usize(..=lines.len());
        lines.splice(at..at, taken);
    }
    lines.concat()
}

fn edit_tokens(text: &str, words: &[&str], rng: &mut Rng) -> String {
    let tokens = tokens(text);
    let mut range = stretch(tokens.len(), rng);
    let (old, word) = (tokens[range.clone()].concat(), pick(words, rng));
    let new = match rng.u8(..16) {
        0 => String::new(),
        1 => old.repeat(1 << rng.u8(1..9)),
        2 => {
            let ((open, close), times) = (pick(&[("(", ")"), ("{", "}"), ("[", "]")], rng), 1 << rng.u8(..9));
            let before = if rng.bool() { word } else { "" };
            format!("{before}{open}").repeat(times) + &old + &close.repeat(times)
        }
        3 => format!("{}{old}", pick(&ODD, rng)),
        4 => tokens[stretch(tokens.len(), rng)].concat(),
        5 => format!("{word}{old}"),
        6..=8 => format!(" {word} {old}"),
        9 => format!(" {word} "),
        _ => {
            let solid: Vec<_> = (0..tokens.len()).filter(|&at| class(tokens[at]) != Class::Space).collect();
            let at = rng.choice(solid).unwrap_or_default();
            range = at..at + 1;
            let pool = match class(tokens[at]) {
                Class::Number => &NUMBERS[..],
                _ if rng.u8(..3) == 0 => words,
                _ => &tokens,
            };
            let alike: Vec<_> = pool.iter().filter(|other| class(other) == class(tokens[at])).collect();
            rng.choice(alike).unwrap_or(&word).to_string()
        }
    };
    tokens[..range.start].concat() + &new + &tokens[range.end..].concat()
}

#[derive(PartialEq)]
enum Class {
    Word,
    Number,
    Space,
    Punctuation,
    Operator,
}

fn class(token: &str) -> Class {
    match token.chars().next().unwrap_or(' ') {
        '0'..='9' => Class::Number,
        first if first.is_alphabetic() => Class::Word,
        first if first.is_whitespace() => Class::Space,
        first if "()[]{},;_\"".contains(first) => Class::Punctuation,
        _ => Class::Operator,
    }
}

fn tokens(text: &str) -> Vec<&str> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    for (at, _) in text.char_indices().skip(1) {
        let goes_on = match (class(&text[start..]), class(&text[at..])) {
            (Class::Word, Class::Number) => true,
            (this, next) => this == next && this != Class::Punctuation,
        };
        if !goes_on {
            tokens.push(&text[start..at]);
            start = at;
        }
    }
    tokens.push(&text[start..]);
    tokens
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// A short run of places below `count`.
fn stretch(count: usize, rng: &mut Rng) -> std::ops::Range<usize> {
    let (start, longest) = (rng.usize(..count.max(1)), 1 << rng.u8(..4));
    start..count.min(start + rng.usize(1..=longest))
}

fn pick<T: Copy>(all: &[T], rng: &mut Rng) -> T {
    all[rng.usize(..all.len())]
}

fn write(text: &str, out: &mut [u8]) -> usize {
    let size = text.floor_char_boundary(out.len());
    out[..size].copy_from_slice(&text.as_bytes()[..size]);
    size
}
