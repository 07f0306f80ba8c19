//! Items in, facts and pages out. Nothing here reads a clock, a file or the network.
//!
//! A [`Request`] and a tracker's activity make a [`Report`], which is also the JSON output. A [`Document`] is one or more
//! reports for people to read. An outline decides what it shows and in which words; each format only lays that out, so
//! they all agree.

mod agents;
mod caveats;
mod document;
mod filter;
mod formats;
mod labels;
mod language;
mod line;
mod lists;
mod outline;
mod period;
mod report;
mod request;
mod risk;
mod spelling;
mod tasks;
mod window;

#[cfg(test)]
mod tests;

pub use agents::{Agent, Journal, Submission};
pub use document::Document;
pub use filter::Filter;
pub use formats::markdown;
pub use labels::Labels;
pub use language::{Language, UnknownLanguage};
pub use line::Line;
pub use lists::Lists;
pub use period::PeriodError;
pub use report::{MilestoneProgress, Report};
pub use request::Request;
pub use risk::{Risk, Sign};
pub use spelling::same_name;
pub use tasks::{Task, TaskCheck, TaskNeed, TaskSize, TurnedDown};
pub use window::{UnknownZone, Window, time_zone};
