//! The kinds of claim that a line can make, each found and compared with the evidence.
//!
//! Only plain wordings are read as claims. To guess at the rest would turn down true answers, which costs a reader the
//! whole answer.

mod counts;
mod credits;
pub mod done;
pub mod figures;
mod implied;
pub mod people;
pub mod states;
