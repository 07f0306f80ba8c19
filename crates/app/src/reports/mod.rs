//! Project updates: gathers what postern-report needs from the trackers and the journal, and posts the result.
//!
//! A [`ReportQuery`] is checked into a [`ReportPlan`] before anything is asked of a tracker. Reading that gives the
//! [`ReportInput`], from which the reports are computed.

mod filter;
mod input;
mod plan;
mod source;

pub use filter::FilterNames;
pub use input::ReportInput;
pub use plan::{ReportPlan, ReportQuery};
