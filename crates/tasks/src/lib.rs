//! Tasks: a branch that agents may write, with a title, a base and a conversation.
//!
//! Git is the truth about commits, so whether a task is merged, conflicts or has passed its checks is worked out from
//! the branches whenever it is asked. What Git can't say is in the repository's database. Like the relay, all of this
//! blocks, and none of it prints.

// The handle, with all that can be done to a task.
mod operations;

// What that is done with.
mod anchor;
mod comparison;
mod consent;
mod running;
mod span;
mod store;

// The plain types.
mod catching_up;
mod check;
mod copies;
mod entry;
mod error;
mod parent;
mod record;
mod repo_snapshot;
mod run;
mod task;

#[cfg(test)]
mod test_repository;

pub use anchor::MAX_QUOTED_LINES;
pub use check::{Check, CheckReport, CheckResult, CheckState, deserialize_timeout};
pub use comparison::Comparison;
pub use entry::{Author, CommentAnchor, CommentLocation, FileLines, TaskEntry, TaskEntryKind};
pub use error::{Error, Result};
pub use operations::{
    CLONE_SETTINGS, Conversation, ConversationMark, DiffSides, LeftConflict, MAX_BODY_SIZE,
    MAX_COMMENT_SIZE, MergeMethod, MergeQueue, MergeRequest, Merged, NewTask, Reverted, Review,
    Rewrite, RunClaim, RunProgress, Settings, SubmissionsTask, Tally, TaskEdit, TaskStart, Tasks,
    UnsandboxedChecks, Update,
};
pub use parent::{Parent, ParentState};
pub use record::{FailedMerge, Issue};
pub use run::{
    Run, RunAction, RunActionKind, RunPlan, RunProblem, RunState, RunStatus, SavedWayIn,
};
pub use running::{AgentsClone, CheckWatcher, fill_checkout, open_sandbox};
pub use span::{Baseline, ChangeSpan, NetChange, PrintableChange};
pub use store::{Look, standing};
pub use task::{BRANCH_PREFIX, KeptBecause, Task, TaskState};
