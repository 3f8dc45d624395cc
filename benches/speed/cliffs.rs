//! The `cliffs` group: wide numbers, specs that suit one engine only, large deals, and checks that crowd each other.

use std::ffi::OsStr;
use std::{fs, io};

use crate::Bench;
use crate::table::{self, Table};

const ENGINES: [&[&str]; 3] = [&[], &["--engine", "explicit"], &["--engine", "symbolic"]];

pub fn run(bench: &mut Bench) -> io::Result<()> {
    if let Some(folder) = bench.args.workloads.clone() {
        let table = &mut Table::of_specs("The folder's specs");
        let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        files.retain(|file| file.extension().is_some_and(|it| it == "del"));
        files.sort();
        for file in files {
            bench.row(table, &format!("`{}`", file.file_name().unwrap_or_default().display()), &file, &[])?;
        }
        return Ok(());
    }
    let table = &mut Table::of_specs("Wide numbers, large deals and little memory");
    for top in [1000, 1_000_000] {
        let upto = table::grouped(&top.to_string());
        for (name, file, text) in
            [("One number is the sum of two", "sums", sums(top)), ("Sealed bids", "bids", bids(top))]
        {
            let file = bench.save(&format!("{file}-{top}.del"), &text)?;
            bench.row(table, &format!("{name}, up to {upto}"), &file, &[])?;
        }
    }
    let file = bench.save("ten.del", TEN_PLAYERS)?;
    bench.row(table, "Ten players and 30 cards", &file, &[])?;
    let pad =
        bench.run(&[OsStr::new("notepad"), file.as_ref(), "--as".as_ref(), "P3".as_ref()], None, bench.args.runs)?;
    bench.require(pad.code == Some(0), || format!("the notepad for ten: {}", pad.ending()));
    table.timed_row(&[&"The notepad for one of them"], pad.seconds, pad.megabytes);
    let file = bench.save("crowded.smcdel.txt", &crowded())?;
    bench.row(table, "30 queries of 130,000 nodes each, `--max-memory 60`", &file, &["--max-memory", "60"])?;
    choice(bench)
}

fn choice(bench: &mut Bench) -> io::Result<()> {
    let table =
        &mut Table::new("The choice of an engine", &["Spec", "Left to choose", "Answered by", "Explicit", "Symbolic"]);
    let squares = "agents Ann\nvar x, y: 0..65535\ninit x == y\ncheck x * y * 7 % 1000003 == y * y * 7 % 1000003\n";
    let coins = "agents Ann, Bob\nvar up[1..21]: bool = false\n\
                 action Ann tosses <i: 1..21> <v: bool> { v seen by Ann; up[i] := v }\n\
                 story { for i in 1..21 { Ann tosses i ? }; check Kv_Ann up & ~Kv_Bob up }\n";
    for (name, file, text) in
        [("Products of wide numbers", "squares.del", squares), ("21 hidden tosses", "coins.del", coins)]
    {
        let (file, mut row) = (bench.save(file, text)?, vec![name.to_string()]);
        for flags in ENGINES {
            let (measured, checks) = bench.check(&file, &[flags, &["--max-time", "5"]].concat(), bench.args.runs)?;
            row.push(if measured.code == Some(0) { table::seconds(measured.seconds) } else { "undecided".into() });
            if flags.is_empty() {
                bench.require(measured.code == Some(0), || format!("{name}: {}", measured.ending()));
                row.push(checks.first().and_then(|check| check["engine"].as_str()).unwrap_or_default().into());
            }
        }
        table.row(row);
    }
    Ok(())
}

const TEN_PLAYERS: &str = "use cluedo\nagents P1..P10\ncards suspect: s1..s9\ncards weapon: w1..w9\ncards room: r1..r12\n\
                           deal case: one of each\ndeal agents: the rest\n\
                           story {\n  given P3 has s2,w5,r7\n  check options(P3, case) == 8 * 8 * 11\n}\n";

/// Each of three sees the numbers of the others.
fn sums(top: usize) -> String {
    format!(
        "agents Ann, Bob, Cat\nvar n[agent]: 1..{top}\nfor a in agents, b in others(a) {{ a sees n[b] }}\n\
         init exists a in agents: n[a] == n[after(a)] + n[before(a)]\n\
         story {{\n  given n[Ann] == 50 & n[Bob] == 20 & n[Cat] == 30\n\
         for a in agents {{ announce ~Kv_a n[a] }}\n  check Kv_Ann n[Ann]\n}}\n"
    )
}

fn bids(top: usize) -> String {
    format!(
        "agents Ann, Bob, Cat\nvar bid[agent]: 0..{top}\nfor a in agents {{ a sees bid[a] }}\n\
         def best = max(bid[Ann], max(bid[Bob], bid[Cat]))\n\
         story {{\n  announce whether best\n  check Kv_Bob bid[Ann] -> best == 0\n  check count(best) == {top} + 1\n}}\n"
    )
}

/// Each query pairs the first 16 atoms with the last 16 in another way.
fn crowded() -> String {
    let query = |shift: usize| {
        let pairs = (0..16).map(|at| format!("({at} & {})", 16 + (at * (1 + shift / 16 * 2) + shift) % 16));
        format!("VALID? OR({})\n", Vec::from_iter(pairs).join(","))
    };
    let atoms = Vec::from_iter((0..32).map(|atom| atom.to_string())).join(",");
    format!("VARS {atoms}\nLAW Top\nOBS ann: 0\n{}", String::from_iter((0..30).map(query)))
}
