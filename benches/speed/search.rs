//! The `search` group: strategies, views of bounded depth, plans, and agents who are alike.

use std::ffi::OsStr;
use std::io;

use crate::Bench;
use crate::proofs::game;
use crate::table::{self, Table};

pub fn run(bench: &mut Bench) -> io::Result<()> {
    plans(bench)?;
    crowds(bench)?;
    // Last, since a child's peak memory is never below this process's own, which reading a large strategy raises.
    let table = &mut Table::of_specs("Searches on one thread and on all");
    let strategy = "check P1 can force Kv1 case within 11 turns\nrefute P1 can force Kv1 case within 10 turns";
    let views = "check always K1 s1 & K2 s1 -> s1 within 6 turns";
    let cases = [
        ("Views of depth 1, 2 categories, 6 turns", "views.del", game(2, false, views), &["--method", "graph"][..]),
        ("Strategies, 3 categories", "strategies-3.del", game(3, false, strategy), &[]),
    ];
    for (name, file, text, flags) in cases {
        let file = bench.save(file, &text)?;
        let alone = bench.row(table, &format!("{name}, one thread"), &file, &[flags, &["--threads", "1"]].concat())?;
        let together = bench.row(table, name, &file, flags)?;
        bench.require(alone == together, || format!("{name}: the report depends on the number of threads"));
    }
    Ok(())
}

/// Guards stand at a row of posts. What one sees or shouts is missed by those too far off.
fn guards(guards: usize, posts: usize, steps: usize) -> String {
    format!(
        "agents g1..g{guards}
var fire: bool
var post[g: agent]: 1..{posts} = seat(g)
def hears(g, h) = post[g] <= post[h] + 1 & post[h] <= post[g] + 1
action <g: agent> goes up {{ pre post[g] < {posts}; post[g] := post[g] + 1 }}
action <g: agent> goes down {{ pre post[g] > 1; post[g] := post[g] - 1 }}
action <g: agent> looks {{ g learns fire; for h in others(g) where post[h] != post[g] {{ missed by h }} }}
action <g: agent> shouts {{
  pre B_g fire & (forall h in others(g) where hears(g, h): B_h Kw_g fire)
  for h in others(g) where ~hears(g, h) {{ missed by h }}
}}
story {{
  given fire
  check reachable C_agents fire within {steps} steps
}}
"
    )
}

fn plans(bench: &mut Bench) -> io::Result<()> {
    let table = &mut Table::of_specs("Shortest plans");
    for (agents, posts, steps) in [(4, 8, 6), (5, 5, 8), (5, 7, 8)] {
        let name = format!("{agents} guards at {posts} posts, {steps} steps");
        let file = bench.save(&format!("guards-{agents}-{posts}.del"), &guards(agents, posts, steps))?;
        bench.row(table, &format!("{name}: `check`"), &file, &[])?;
        let args = [OsStr::new("plan"), file.as_ref(), "C_agents fire".as_ref(), "--story".as_ref(), "1".as_ref()];
        let measured = bench.run(&args, None, bench.args.runs)?;
        let is_shortest = measured.code == Some(0) && measured.output.contains(&format!("# {steps} steps"));
        bench.require(is_shortest, || format!("{name}: `plan` gave {}", measured.output));
        table.row([format!("{name}: `plan`"), table::seconds(measured.seconds), table::megabytes(measured.megabytes)]);
    }
    Ok(())
}

fn crowds(bench: &mut Bench) -> io::Result<()> {
    let table = &mut Table::of_specs("Many agents");
    for agents in [200, 300] {
        let text = format!(
            "agents n1..n{agents}\nvar code: 1..3\nn1 sees code\n\
             action <from: agent> writes to <to: agent> {{ to learns code }}\ncheck reachable Kv_n{agents} code\n"
        );
        let file = bench.save(&format!("letters-{agents}.del"), &text)?;
        bench.row(table, &format!("{agents} agents who may each write to any other"), &file, &[])?;
    }
    for friends in [6, 7] {
        bench.spec_row(table, "puzzles/gossip.del", &["--set", &format!("n={friends}")])?;
    }
    let text = "agents v1..v24\nvar result: bool\nvar told[agent]: bool = false\n\
                action <v: agent> asks { told[v] := true; v learns result }\n\
                check always (count v in agents: Kw_v result) == (count v in agents: told[v])\n";
    let file = bench.save("voters.del", text)?;
    bench.row(table, "An `always` about what 24 like agents know", &file, &[]).map(drop)
}
