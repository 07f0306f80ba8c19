//! Landing: moving a branch in the owner's repository (invariants 3, 4 and 5).
//!
//! The steps, in order:
//!
//! 1. Copy the objects in, as a pack that the owner's upkeep leaves alone.
//! 2. Wait for any checkout of the owner's, and journal the intent.
//! 3. If a worktree has the branch, lock its index and check that the paths to change are clean.
//! 4. Lock the ref, checking its old value and that the same worktree has it.
//! 5. Journal that files are about to change, and advance the files, then the index.
//! 6. Move the ref, make the landed ref, and unlock the index.
//! 7. Wait for any command that may have read the old value. If it acted on that, undo the move and go back to 2.
//! 8. Journal the outcome.
//!
//! A failure and a crash take the same way out, in [`recovery`]. What slips past step 7 is found by [`landed`].
//!
//! A landing waits for the owner's checkout rather than locking it out. Locking the index of every worktree would make
//! their commands fail because of a branch that they aren't even on. docs/security.md lists the races that remain.

mod activity;
mod advance;
mod attempt;
mod conflict;
mod import;
mod landed;
mod locked;
mod packs;
mod recovery;
mod removal;
mod request;
mod rollback;
mod transaction;
mod worktree;

pub use conflict::ConflictingWork;
pub use import::Import;
pub use landed::{Disturbance, Disturbed, check_landings};
pub use locked::{Locked, is_locked};
pub use removal::require_unused;
pub use request::{Actor, Landing};
pub use worktree::is_worktree_clean;
