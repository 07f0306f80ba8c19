//! Items in, facts and pages out. Nothing here reads a clock, a file or the network.
//!
//! A [`Window`] and a tracker's activity make a [`Report`], which is also the JSON output. An outline decides what
//! a reader is shown and in which words; Markdown and HTML only lay that out, so the two always agree.

mod agents;
mod facts;
mod html;
mod language;
mod line;
pub mod markdown;
mod outline;
mod period;
mod risk;
mod window;

#[cfg(test)]
mod tests;

pub use agents::{Agent, Journal, Submission, Task, Tasks};
pub use facts::{Lists, Report};
pub use language::{Language, UnknownLanguage};
pub use line::Line;
pub use period::PeriodError;
pub use risk::Risk;
pub use window::{UnknownZone, Window, time_zone};
