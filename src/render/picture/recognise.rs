//! Tells a picture that delcheck drew from any other text. Every release's pictures must go on being recognised.

/// Whether a text is one picture, with nothing before or after it.
pub fn is_picture(text: &str) -> bool {
    let lines: Vec<&str> = text.trim_end().lines().collect();
    let [first, second, body @ .., last] = &lines[..] else { return false };
    let closes = |end: &str| *last == end && !body.contains(&end);
    let svg = first.starts_with("<svg xmlns=\"http://www.w3.org/2000/svg\" width=")
        && first.ends_with("role=\"img\" font-family=\"Verdana, 'DejaVu Sans', sans-serif\">")
        && closes("</svg>");
    let dot = first.starts_with("digraph ")
        && *second == "  layout=nop2;"
        && body.starts_with(&["  node [shape=box, fontname=\"Helvetica\", fontsize=13, fixedsize=shape];"])
        && closes("}");
    let tikz = first.starts_with('%')
        && *second == "\\begin{tikzpicture}[x=0.75pt, y=-0.75pt, inner sep=0pt]"
        && body.iter().any(|line| line.starts_with("  \\useasboundingbox (0,0) rectangle "))
        && closes("\\end{tikzpicture}");
    svg || dot || tikz
}
