//! The core: finite variables, formulas, event models and protocols. It knows no names and no text.

pub mod system;
pub mod term;
