//! Specs that go past a limit, each with the refusal that it must get.

pub struct OverLimit {
    pub what: &'static str,
    /// A file's name, which tells its format.
    pub file: &'static str,
    pub text: String,
    pub flags: &'static [&'static str],
    pub code: i32,
    /// A part of the message.
    pub says: &'static str,
}

const PLAIN: &str = "agents A, B\nvar p: bool\n";
const SMCDEL: &str = "VARS 1,2\nLAW Top\nOBS a: 1\nVALID? ";
const FIXED: &str = "deep, which is a fixed limit";

/// Hidden swaps among three categories, whose state graph does not close at any size that fits in memory, and a claim that
/// no other method proves.
pub const OPEN_GRAPH: &str = "\
use scaled_cluedo(accusations = off)
agents P1, P2
cards suspect: s1..s4
cards weapon: w1..w4
cards room: r1..r4
deal P1, P2, table, case: 1 suspect, 1 weapon, 1 room
check always options(P1, case) > 0
";

/// Each `x` is paired with the one opposite in the order, so the diagram doubles with each pair.
pub const HUGE_DIAGRAM: &str = "agents A\nvar x[1..80]: bool\ncheck exists i in 1..40: x[i] & x[81 - i]\n";

fn refused(what: &'static str, file: &'static str, text: String, says: &'static str) -> OverLimit {
    OverLimit { what, file, text, flags: &[], code: 2, says }
}

/// A spec whose work a limit ends.
pub fn undecided(what: &'static str, text: String, flags: &'static [&'static str], says: &'static str) -> OverLimit {
    OverLimit { what, file: "a.del", text, flags, code: 3, says }
}

/// Brackets nested 200,000 deep, and the other ways of nesting `depth` deep.
pub fn nestings(depth: usize) -> Vec<OverLimit> {
    let nested = |open: &str, atom: &str, close: &str, depth| open.repeat(depth) + atom + &close.repeat(depth);
    let check = |open, close, depth| format!("{PLAIN}check {}\n", nested(open, "p", close, depth));
    let query = |open, close, depth| format!("{SMCDEL}{}\n", nested(open, "1", close, depth));
    vec![
        refused("Nested brackets", "a.del", check("(", ")", 200_000), FIXED),
        refused("Nested brackets in Markdown", "a.md", format!("```del\n{}```\n", check("(", ")", 200_000)), FIXED),
        refused("Nested brackets in SMCDEL's format", "a.smcdel", query("(", ")", 200_000), FIXED),
        refused("Nested `~`", "a.del", check("~", "", depth), FIXED),
        refused("Nested `K1`", "a.del", check("K1 ", "", depth), FIXED),
        refused("Nested boxes", "a.del", check("[!p]", "", depth), FIXED),
        refused("A chain of `->`", "a.del", check("p -> ", "", depth), FIXED),
        refused("Nested blocks", "a.del", format!("story {{\n{}}}", nested("repeat 1 {\n", "", "}\n", depth)), FIXED),
        refused("Nested `~` in SMCDEL's format", "a.smcdel", query("~", "", depth), FIXED),
        refused("Nested knowledge in SMCDEL's format", "a.smcdel", query("a knows that ", "", depth), FIXED),
        refused("A chain of `->` in SMCDEL's format", "a.smcdel", query("1 -> ", "", depth), FIXED),
    ]
}

/// Specs that are refused as they are read.
pub fn sizes() -> Vec<OverLimit> {
    let plain = |what, text: &str, says| refused(what, "a.del", format!("{PLAIN}{text}\n"), says);
    let doubling: String = (0..60).map(|n| format!("def d{} = d{n} & K1 d{n}\n", n + 1)).collect();
    vec![
        plain("`s1..s99999999999`", "cards suspect: s1..s99999999999", "--max-values"),
        plain("An array of 10^10 variables", "var x[1..100000, 1..100000]: bool", "--max-size"),
        plain("Definitions that double 60 times", &format!("def d0 = p\n{doubling}check d60"), "--max-size"),
        plain("A constant of 10^12 terms", "const n = sum i in 1..999999: sum j in 1..999999: 1", "--max-size"),
        plain("Overflow", "const n = 9223372036854775807 + 1", "does not fit in 64 bits"),
        plain("Division by zero", "var x: 0..3\ncheck 1 / x == 1", "could be 0"),
        plain("A loop that takes no step", "action A waits\nprotocol { loop {} }\ncheck always p", "without taking"),
        plain("`use \"/dev/zero\"`", "use \"/dev/zero\"", "--max-file-size"),
        refused("A binary file", "a.del", "\u{7f}ELF\u{2}\u{1}\0\0\0\0\0\0".repeat(1000), "a.del"),
    ]
}

/// Specs that are well formed, and too much work.
pub fn runaways() -> Vec<OverLimit> {
    let plain = |what, text: &str, flags, says| undecided(what, format!("{PLAIN}{text}\n"), flags, says);
    let instances = |what, text, says| plain(what, text, &[], says);
    let (time, late) = (&["--max-time", "1"], "the limit of 1 s; --max-time");
    vec![
        plain("A product of two 30-bit numbers", "var x, y: 1..999999999\ncheck x * y != 9999999967", time, late),
        instances(
            "An action with 10^12 instances",
            "action A says <a: 1..9999> <b: 1..9999> <c: 1..9999>\nstory { A says ? ? ?\ncheck p }",
            "1,000,000 events of one action; --max-instances",
        ),
        instances("`repeat 1000000000 {}`", "story { repeat 1000000000 {}\ncheck p }", "; --max-instances"),
        instances(
            "Loops of 10^12 rounds in a story",
            "story { for i in 1..999999, j in 1..999999 {} }",
            "rounds of one loop; --max-instances",
        ),
        plain(
            "Loops of 10^12 rounds in a protocol",
            "protocol { repeat 999999 { repeat 999999 {} } }\ncheck p",
            time,
            "--max-",
        ),
        plain("Quantifiers over 10^12 pairs", "check forall i in 1..999999, j in 1..999999: i + j > 0", time, late),
        plain(
            "A graph of 2^40 worlds",
            "var x[1..39]: bool\ncheck always p",
            &["--method", "graph"],
            "5,000,000 worlds; --max-worlds",
        ),
        undecided("An open graph, `--max-states 1000`", OPEN_GRAPH.into(), &["--max-states", "1000"], "--max-states"),
        undecided("An open graph, `--max-time 1`", OPEN_GRAPH.into(), time, late),
        undecided(
            "An exact graph, `--max-memory 40`",
            OPEN_GRAPH.into(),
            &["--max-memory", "40", "--no-reduce"],
            "40 MB; --max-memory",
        ),
        undecided("One long operation on diagrams, `--max-time 1`", HUGE_DIAGRAM.into(), time, late),
    ]
}
