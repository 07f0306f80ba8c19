//! What the use cases return. A view has decided everything, so that a front end only chooses the words.
//!
//! Serialising a view gives the JSON that `--help` documents. Its other fields are for the terminal and the page.

mod check;
mod disturbance;
mod inbox;
mod merge_offer;
mod need;
mod paused;
mod run;
mod share;
mod submission;
mod task;
mod task_details;
mod token;
mod work;

pub use check::CheckView;
pub use disturbance::DisturbanceView;
pub use inbox::{BranchView, Inbox, MeasuredBranches, StatusView};
pub use merge_offer::MergeOffer;
pub use need::Need;
pub use paused::PausedView;
pub use postern_server::tasks::json::Comment as CommentView;
pub use run::{RunRecord, RunStanding, RunView, TurnView, WAITING_NOTE};
pub use share::ShareView;
pub use submission::SubmissionView;
pub use task::{BrokenTask, TaskProgress, TaskView};
pub use task_details::TaskDetails;
pub use token::TokenView;
pub use work::{FindingsByPath, Work, WorkPart};
