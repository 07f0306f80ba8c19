//! The owner's side: seeing submissions and branches, and deciding.

mod choice;
mod decide;
mod diff;
mod looks;
mod status;

pub use choice::choose;
pub use decide::{accept, land, reject, undo};
pub use diff::{Context, write_diff, write_net_diff};
pub use looks::{forget_look, note_look};
pub use status::{BranchStatus, Status, status};
