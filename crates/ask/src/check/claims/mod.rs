//! The kinds of claim that a line can make. Each module finds one kind, and compares it with the evidence.
//!
//! Only plain wordings are read as claims. To guess at the rest would turn down true answers, which costs a reader the
//! whole answer.

mod credits;
pub mod done;
pub mod figures;
mod item_lists;
pub mod people;
pub mod state_wording;
pub mod states;
