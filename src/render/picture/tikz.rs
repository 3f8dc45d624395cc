//! A picture as a `tikzpicture`, which needs no TikZ library.

use std::collections::BTreeSet;

use super::Picture;
use super::geometry::{Xy, number};
use super::ink::{Align, Mark, Pen};

/// TeX's points to a pixel.
const POINTS: f64 = 0.75;

impl Picture {
    pub fn tikz(&self) -> String {
        let mut writer = Writer::default();
        let sheets = self.panels.iter().map(|panel| &panel.sheet).chain([&self.legend]);
        let body: String = sheets.flat_map(|sheet| sheet.marks()).map(|mark| writer.command(&mark)).collect();
        let define = |hex: &&str| format!("  \\definecolor{{del{hex}}}{{HTML}}{{{}}}\n", hex.to_uppercase());
        format!(
            "% {}\n\\begin{{tikzpicture}}[x={POINTS}pt, y=-{POINTS}pt, inner sep=0pt]\n{}  \
             \\useasboundingbox (0,0) rectangle {};\n{body}\\end{{tikzpicture}}\n",
            escaped(&self.title),
            writer.colours.iter().map(define).collect::<String>(),
            pair(self.size),
        )
    }
}

#[derive(Default)]
struct Writer {
    colours: BTreeSet<&'static str>,
}

impl Writer {
    fn colour(&mut self, colour: &'static str) -> String {
        let hex = colour.trim_start_matches('#');
        self.colours.insert(hex);
        format!("del{hex}")
    }

    fn pen(&mut self, pen: Pen) -> String {
        let lengths = pen.dashes.split(' ').filter_map(|length| length.parse().ok());
        let dashes: Vec<_> =
            lengths.zip(["on", "off"].iter().cycle()).map(|(it, word)| format!("{word} {}", length(it))).collect();
        let dashes = if dashes.is_empty() { String::new() } else { format!(", dash pattern={}", dashes.join(" ")) };
        format!("draw={}, line width={}{dashes}", self.colour(pen.colour), length(pen.width))
    }

    fn command(&mut self, mark: &Mark) -> String {
        let joined = |points: &[Xy]| points.iter().map(|&point| pair(point)).collect::<Vec<_>>().join(" -- ");
        let command = match mark {
            Mark::Box { rect, radius, fill, pen } => {
                let mut options: Vec<_> = pen.iter().map(|&pen| self.pen(pen)).collect();
                options.extend(fill.map(|fill| format!("fill={}", self.colour(fill))));
                options.extend((*radius > 0.0).then(|| format!("rounded corners={}", length(*radius))));
                format!("\\path[{}] {} rectangle {}", options.join(", "), pair(rect.low()), pair(rect.high()))
            }
            Mark::Line { path, pen } => format!("\\path[{}] {}", self.pen(*pen), joined(path)),
            Mark::Arrowhead { corners, colour } => {
                format!("\\fill[{}] {} -- cycle", self.colour(colour), joined(corners))
            }
            Mark::Text { at, align, text } => {
                let anchor = if *align == Align::Centre { "base" } else { "base west" };
                let (size, weight) = ((text.size * POINTS).round(), if text.bold { "\\bfseries" } else { "" });
                let font = format!("\\sffamily\\fontsize{{{size}}}{{{size}}}\\selectfont{weight}");
                let (colour, words) = (self.colour(text.colour), escaped(&text.words));
                format!("\\node[anchor={anchor}, text={colour}, font={font}] at {} {{{words}}}", pair(*at))
            }
        };
        format!("  {command};\n")
    }
}

fn length(pixels: f64) -> String {
    number(pixels * POINTS) + "pt"
}

fn pair(point: Xy) -> String {
    format!("({},{})", number(point.x), number(point.y))
}

/// Letters beyond ASCII are left for the document's fonts.
fn escaped(text: &str) -> String {
    let escape = |c: char| {
        let command = match c {
            '#' | '$' | '%' | '&' | '_' => return format!("\\{c}"),
            // TeX's first text fonts lack these.
            '{' | '}' => return format!("$\\{c}$"),
            '<' | '>' | '|' => return format!("${c}$"),
            '\\' => r"$\backslash$",
            '^' => r"\textasciicircum{}",
            '`' => r"\textasciigrave{}",
            '"' => r"\textnormal{\ttfamily\char34}",
            '-' => "-{}",
            '…' => r"\dots{}",
            '\u{fffd}' => "?",
            '~' => r"$\sim$",
            '¬' => r"$\neg$",
            '∧' | '˄' => r"$\wedge$",
            '∨' | '˅' => r"$\vee$",
            '→' => r"$\rightarrow$",
            '↔' => r"$\leftrightarrow$",
            '≠' => r"$\neq$",
            '≤' => r"$\leq$",
            '≥' => r"$\geq$",
            '⊗' => r"$\otimes$",
            _ => return c.to_string(),
        };
        command.to_string()
    };
    text.chars().map(escape).collect()
}
