//! Loads the write-up's game, takes its steps, evaluates its last claim, and reads why that is false.
//!
//! Run it with `cargo run --example find_the_mistake`.

use delcheck::{Error, Spec};

const GAME: &str = "
    use scaled_cluedo
    agents P1, P2
    cards suspect: s1..s4
    cards weapon: w1..w4
    deal P1, P2, table, case: 1 suspect, 1 weapon";

fn main() -> Result<(), Error> {
    let mut story = Spec::parse("game.del", GAME)?.story();
    story.step("given P1 has s1,w3 & P2 has s3,w2 & table has s4,w1")?;
    story.step("P1 asks s2,w3; P2 noshow; P1 swaps suspect")?;
    story.step("P2 asks s1,w1; P1 noshow; P2 swaps weapon")?;
    story.step("P1 asks s2,w2; P2 noshow; P1 swaps weapon")?;
    story.step("P2 asks s3,w4; P1 noshow; P2 swaps nothing")?;

    let answer = story.evaluate("K2 w4")?;
    println!("K2 w4: {:?}", answer.verdict());
    if let Some(reason) = answer.reason() {
        println!("The deal was {}.", reason.history().initial_facts().join(", "));
        for other in reason.alternatives() {
            println!("{} cannot rule out {}.", other.agents().join(", "), other.history().initial_facts().join(", "));
        }
    }
    Ok(())
}
