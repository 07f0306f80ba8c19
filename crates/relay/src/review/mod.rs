//! The owner's side: seeing submissions and branches, and deciding.

mod choice;
mod decide;
mod diff;
mod distances;
mod extent;
mod looks;
mod mended;
mod status;

pub use choice::choose;
pub use decide::{accept, land, reject, undo};
pub use diff::{is_mostly_text, write_diff, write_net_diff};
pub use distances::{BranchStatus, measure_branches};
pub use extent::{Extent, SubmissionContext, extent};
pub use looks::{forget_look, note_look, version_of};
pub use status::{Status, status};
