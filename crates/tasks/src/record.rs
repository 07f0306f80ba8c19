//! What is stored of a task.

use jiff::Timestamp;
use postern_git::{Branch, CommitSet, Id};

/// What is stored of a task. A branch with no row yet has the default record.
#[derive(Clone, Default)]
pub struct TaskRecord {
    /// `None` until it is stored.
    pub id: Option<i64>,
    /// The owner's title, or the subject of the agent's first commit.
    pub title: Option<String>,
    pub body: String,
    pub issue: Option<Issue>,
    /// `None` stands for the default branch.
    pub base: Option<Branch>,
    /// The commits of its base that it was last seen to build on. They stop advancing once the base has work of its own.
    pub starts: CommitSet,
    /// The owner made it, and has not pruned it.
    pub is_assigned: bool,
    pub is_closed: bool,
    /// Its branch has been cleared away. One that is made again under that name is a new task.
    pub is_pruned: bool,
    /// The token that last sent anything, or that was made for it.
    pub agent: Option<String>,
    pub active_at: Option<Timestamp>,
    /// The commit that the agent asked to have reviewed.
    pub ready: Option<Id>,
    /// The first commit that an agent landed.
    pub first_commit: Option<Id>,
    /// The first commit of the last landing that had any. If the branch has it, the branch has work.
    pub work: Option<Id>,
    /// Where the branch was last known to be, for when it has been deleted.
    pub last_tip: Option<Id>,
    /// The last time that it was merged.
    pub merge: Option<RecordedMerge>,
    /// Whether nothing has been seen to reopen it since.
    pub is_merged: bool,
    /// The last entry that the owner has been shown.
    pub read_up_to: u64,
}

/// A submission that has been on a task's branch.
pub struct Landing {
    pub submission: u64,
    /// The tip as its agent offered it.
    pub tip: Id,
    /// Where the task's base was when it came.
    pub base_tip: Option<Id>,
    /// The submission was held first.
    pub was_accepted: bool,
}

/// The tracker's issue that a task was made from. Other people wrote it.
#[derive(Clone)]
pub struct Issue {
    /// The issue's name, as in `acme/shop#12`.
    pub name: String,
    pub text: String,
}

/// A merge that Postern made or noticed.
#[derive(Clone, Copy, PartialEq)]
pub struct RecordedMerge {
    /// The task's tip when it was merged.
    pub tip: Id,
    /// A commit of the base's that has all of the work.
    pub commit: Id,
    pub at: Timestamp,
}
