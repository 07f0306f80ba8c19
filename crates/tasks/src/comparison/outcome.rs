//! How a task's branch compares with its base.

use jiff::Timestamp;
use postern_git::{CommitSet, DiffSize, Id, Merge};
use postern_relay::Squash;
use serde::{Deserialize, Serialize};

use crate::span::ChangeSpan;

const MAX_CONFLICTS_NAMED: usize = 100;

#[derive(Clone, Serialize, Deserialize)]
pub struct Comparison {
    pub base: Id,
    pub tip: Id,
    /// What its change is measured from. `None` if the two have no history in common.
    pub fork: Option<Id>,
    /// Where Git would say that the two part. After merges in both directions there can be several places.
    pub(crate) merge_bases: CommitSet,
    /// The commits of a base that it builds on, for [`crate::record::TaskRecord::starts`].
    pub(crate) starts: CommitSet,
    /// Those among them that this base lacks. They and their history are no part of the task.
    pub inherited: CommitSet,
    /// The last time that any of its work was squashed or rebased into the base.
    pub(crate) last_squash: Option<Squash>,
    /// That squash's tip, if the task has gone on from there without catching up.
    pub(crate) squashed: Option<Id>,
    /// Its newest commit whose work has reached the base, and is still there.
    pub(crate) settled_work: Option<Id>,
    /// Some of its work has reached the base's history, but the base's files lack it.
    pub has_lost_work: bool,
    /// The commit from which a merge takes the task's work, if that would bring lost work back.
    pub(crate) redo_from: Option<Id>,
    /// How many commits the base lacks.
    pub commits: usize,
    /// The size of the net change, from the fork to the tip.
    pub size: DiffSize,
    /// The paths in conflict, if a merge would conflict.
    pub conflicts: Option<Vec<String>>,
    /// What a merge would give, if it would be clean.
    pub(crate) tree: Option<Id>,
    /// A commit of the base's that has all of the work, if there is any work.
    pub(crate) merged_in: Option<Id>,
    /// The remotes' copies of the base that differ from it, by name.
    pub(crate) remote_bases: Vec<(String, Id)>,
    /// One of those that has all of the work, although the base doesn't.
    pub merged_on: Option<String>,
    pub(crate) first_subject: Option<String>,
    pub(crate) committed_at: Timestamp,
}

impl Comparison {
    /// The task's earlier commits that a merge must not bring in again.
    pub fn left_out(&self) -> CommitSet {
        self.inherited.iter().chain(self.squashed).collect()
    }

    pub(crate) fn span(&self) -> ChangeSpan {
        ChangeSpan {
            left_out: self.left_out(),
            redo_from: self.redo_from,
            ..ChangeSpan::new(self.tip, Some(self.base))
        }
    }

    /// Whether the merge is just the one that Git would make of the two branches.
    pub(crate) fn is_plain_merge(&self) -> bool {
        self.inherited.is_empty() && self.squashed.is_none() && self.redo_from.is_none()
    }

    pub fn can_fast_forward(&self) -> bool {
        self.is_plain_merge() && self.fork == Some(self.base)
    }

    pub(crate) fn note_merge(&mut self, mut merge: Merge) {
        merge.conflicts.truncate(MAX_CONFLICTS_NAMED);
        self.tree = merge.is_clean.then_some(merge.tree);
        self.conflicts = (!merge.is_clean).then_some(merge.conflicts);
    }
}
