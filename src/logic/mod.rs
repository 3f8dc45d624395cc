//! The core: finite variables, formulas, event models and protocols. It knows no names and no text.

pub mod event;
pub mod formula;
pub mod system;
pub mod term;
