//! What is stored of a task.

use jiff::Timestamp;
use postern_git::{Author, Branch, CommitSet, DiffSize, Id};
use serde::{Deserialize, Serialize};

use crate::span::ChangeSpan;

/// What is stored of a task. A branch with no row yet has the default record.
#[derive(Clone, Default)]
pub struct TaskRecord {
    /// `None` until it is stored.
    pub id: Option<i64>,
    /// The owner's title, or the subject of the agent's first commit.
    pub title: Option<String>,
    /// The owner has given it a title, although they didn't hand it out.
    pub is_retitled: bool,
    pub body: String,
    pub issue: Option<Issue>,
    /// `None` stands for the default branch.
    pub base: Option<Branch>,
    /// The commits of its base that it was last seen to build on. They stop advancing once the base has work of its own.
    pub starts: CommitSet,
    /// The id of the task that it comes after. It stays when that is merged, since a merge can be taken back.
    pub after: Option<i64>,
    /// The tasks that it came after before. Their commits never become its own.
    pub former_parents: Vec<i64>,
    /// It stands for the last news of its parent that its conversation has.
    pub told_of_parent: Option<String>,
    /// The owner made it, and has not pruned it.
    pub is_assigned: bool,
    pub is_closed: bool,
    /// Its branch has been cleared away. One that is made again under that name is a new task.
    pub is_pruned: bool,
    /// A later task has its branch's name.
    pub is_former: bool,
    /// The token that last sent anything, or that was made for it.
    pub agent: Option<String>,
    pub active_at: Option<Timestamp>,
    /// The commit that the agent asked to have reviewed.
    pub ready: Option<Id>,
    /// The first commit that an agent landed.
    pub first_commit: Option<Id>,
    /// The first commit of the last landing that had any. If the branch has it, the branch has work.
    pub work: Option<Id>,
    /// Where the branch was last known to be, to notice the owner's own commits, and for when it has been deleted.
    pub last_tip: Option<Id>,
    /// The last commit that the owner has put on the branch with Git.
    pub owners_commit: Option<Id>,
    /// The last time that it was merged.
    pub merge: Option<RecordedMerge>,
    /// Whether nothing has been seen to reopen it since.
    pub is_merged: bool,
    /// The last entry that the owner has been shown.
    pub read_up_to: u64,
    /// The last conflict that was left for the owner.
    pub resolution: Option<OwnersResolution>,
    pub final_change: Option<FinalChange>,
    /// It stays until the owner dismisses it or asks again, or the task is merged or closed.
    pub failed_merge: Option<FailedMerge>,
}

impl TaskRecord {
    /// Lists the tasks that it comes after, or has come after.
    pub fn parents(&self) -> impl Iterator<Item = i64> {
        self.after.into_iter().chain(self.former_parents.iter().copied())
    }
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
#[derive(Clone, PartialEq)]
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
    /// Where the base was, if all that leads from there to `commit` is known to be this merge.
    pub old_base: Option<Id>,
    pub by_hand: Option<ByHand>,
}

/// A merge that the owner asked for and didn't wait for, and why it didn't happen.
#[derive(Clone, Serialize, Deserialize)]
pub struct FailedMerge {
    pub tip: Id,
    pub message: String,
    pub hint: String,
}

/// How the owner has settled a task whose changes the base may not have just as they were (invariant 14).
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ByHand {
    /// They resolved its conflict, in the merge's commit.
    Resolved,
    /// They have said that its work went in. The merge's commit is only one that the base had then.
    Declared,
}

/// A merge that was left in the owner's work tree, which they may since have finished or aborted.
#[derive(Clone, Serialize, Deserialize)]
pub struct OwnersResolution {
    pub tip: Id,
    /// What the task's change was measured from.
    pub fork: Id,
    pub old_base: Id,
    /// For a squash, the author and date that Git will give the commit. A merge commit is known by its parent.
    pub author: Option<Author>,
}

/// A task's own change, as it was when the task was merged or pruned.
#[derive(Clone, Serialize, Deserialize)]
pub struct FinalChange {
    /// The commit of the merge that it describes. `None` for a task that was dropped.
    pub merged_in: Option<Id>,
    pub span: ChangeSpan,
    pub commits: usize,
    pub size: DiffSize,
    /// The commit of the base's that comes before the squash or the copies which plain Git has made of it.
    pub copied_onto: Option<Id>,
}
