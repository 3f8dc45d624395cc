//! Tests that span several modules and need their insides. Those of the command and the public API are in `tests/`.

mod errors;
mod format;
mod game;
#[path = "../../tests/support/games.rs"]
mod games;
mod notepad;
mod odd_input;
mod smcdel;
mod trust;
