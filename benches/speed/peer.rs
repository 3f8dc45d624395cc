//! The `peer` group: delcheck and SMCDEL on the same files, with their answers compared.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use serde_json::Value;

use crate::table::{self, Table};
use crate::{Bench, measure, workloads};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Truth(bool),
    /// Sorted, as are the atoms of each.
    States(Vec<Vec<u64>>),
}

struct Problem {
    name: String,
    file: PathBuf,
    known: Option<Vec<Answer>>,
}

pub fn run(bench: &mut Bench) -> io::Result<()> {
    let problems = match &bench.args.workloads {
        Some(folder) => ready_made(folder)?,
        None => generated(bench)?,
    };
    let headings = ["Workload", "Time", "Memory", "SMCDEL's time", "Its memory", "Speed-up", "Memory ratio"];
    let columns = if bench.args.smcdel.is_some() { headings.len() } else { 3 };
    let table = &mut Table::new("Files in SMCDEL's format", &headings[..columns]);
    let mut speed_ups = Vec::new();
    for Problem { name, file, known } in problems {
        // The run that is timed prints reasons, as it does by default. Another gives the answers as data.
        let (ours, checks) = (bench.measure(&file, &[], bench.args.runs)?, bench.check(&file, &[], 1)?.1);
        let answers: Option<Vec<Answer>> = checks.iter().map(our_answer).collect();
        let mut right = ours.code == Some(0) && (known.is_none() || known == answers);
        bench.require(right, || format!("{name}: {}, answering {answers:?}", ours.ending()));
        let mut row = vec![format!("`{name}`"), table::seconds(ours.seconds), table::megabytes(ours.megabytes)];
        if let Some(smcdel) = &bench.args.smcdel {
            let mut command = Command::new(smcdel);
            // It leaves a file among the temporary ones each time.
            command.arg(&file).env("TMPDIR", bench.scratch.path());
            let theirs = measure::median(&mut command, None, bench.args.runs, bench.scratch.path())?;
            let expected = their_answers(&theirs.output);
            right &= theirs.code == Some(0) && answers.as_ref() == Some(&expected);
            bench.require(right, || format!("{name}: SMCDEL answers {expected:?} ({})", theirs.ending()));
            let (speed_up, memory) = (theirs.seconds / ours.seconds, ours.megabytes / theirs.megabytes);
            speed_ups.push(if right { speed_up } else { f64::NAN });
            row.extend([
                table::seconds(theirs.seconds),
                table::megabytes(theirs.megabytes),
                if right { format!("{speed_up:.1}×") } else { "answers differ".into() },
                format!("{memory:.2}"),
            ]);
        }
        table.row(row);
    }
    if !speed_ups.is_empty() {
        let mean = (speed_ups.iter().map(|ratio| ratio.ln()).sum::<f64>() / speed_ups.len() as f64).exp();
        table.row(["Geometric mean", "", "", "", "", &format!("{mean:.1}×")].map(String::from));
    }
    Ok(())
}

fn generated(bench: &Bench) -> io::Result<Vec<Problem>> {
    let save = |workload: workloads::Workload| {
        let file = bench.save(&format!("{}.smcdel.txt", workload.name.replace(' ', "-")), &workload.text)?;
        Ok(Problem { name: workload.name, file, known: workload.known })
    };
    workloads::all().map(save).collect()
}

fn ready_made(folder: &Path) -> io::Result<Vec<Problem>> {
    let unusable = |why: String| io::Error::other(format!("{}: {why}", folder.display()));
    let mut problems = Vec::new();
    for entry in fs::read_dir(folder).map_err(|error| unusable(error.to_string()))? {
        let file = entry?.path();
        let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let name = name.strip_suffix(".smcdel.txt").or(name.strip_suffix(".smcdel"));
        problems.extend(name.map(|name| Problem { name: name.into(), file, known: None }));
    }
    problems.sort_by(|a, b| a.name.cmp(&b.name));
    if problems.is_empty() { Err(unusable("it has no .smcdel.txt file".into())) } else { Ok(problems) }
}

fn our_answer(check: &Value) -> Option<Answer> {
    match serde_json::from_value(check["states"].clone()) {
        Ok(states) => Some(sorted(states)),
        Err(_) => check["verdict"].as_bool().map(Answer::Truth),
    }
}

/// SMCDEL repeats each question on a line, and then gives `True`, `False`, or a line for each state.
fn their_answers(output: &str) -> Vec<Answer> {
    let mut pieces = output.split('\x1b');
    let plain = pieces.next().into_iter().chain(pieces.map(|piece| piece.split_once('m').map_or("", |(_, rest)| rest)));
    let mut answers = Vec::new();
    for line in plain.collect::<String>().lines().map(str::trim) {
        match (line, answers.last_mut()) {
            ("True" | "False", _) => answers.push(Answer::Truth(line == "True")),
            _ if line.starts_with("At which states") => answers.push(Answer::States(Vec::new())),
            (_, Some(Answer::States(states))) => states.extend(serde_json::from_str::<Vec<u64>>(line)),
            _ => {}
        }
    }
    answers
        .into_iter()
        .map(|answer| if let Answer::States(states) = answer { sorted(states) } else { answer })
        .collect()
}

fn sorted(mut states: Vec<Vec<u64>>) -> Answer {
    states.iter_mut().for_each(|state| state.sort_unstable());
    states.sort();
    Answer::States(states)
}
