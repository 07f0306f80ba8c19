//! How a task's branch compares with its base.

use jiff::Timestamp;
use postern_git::{DiffSize, Id, Merge};
use postern_relay::{Quarantine, Squash};
use serde::{Deserialize, Serialize};

use crate::error::Result;

const MOST_CONFLICTS_NAMED: usize = 100;

#[derive(Clone, Serialize, Deserialize)]
pub struct Comparison {
    pub base: Id,
    pub tip: Id,
    /// Where the two part. `None` if they have no history in common.
    pub fork: Option<Id>,
    /// After merges in both directions there can be several forks.
    pub(crate) is_only_fork: bool,
    /// The squash that the task has gone on from. Its tip is then the fork.
    pub(crate) squash: Option<Squash>,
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
    pub(crate) first_subject: Option<String>,
    pub(crate) committed_at: Timestamp,
}

impl Comparison {
    /// An earlier tip, whose work the base has under other ids.
    pub fn squashed(&self) -> Option<Id> {
        self.squash.map(|squash| squash.tip)
    }

    pub(crate) fn merge_in(&self, quarantine: &Quarantine) -> Result<Merge> {
        merge(quarantine, self.base, self.squashed(), self.tip)
    }

    pub(crate) fn note_merge(&mut self, mut merge: Merge) {
        merge.conflicts.truncate(MOST_CONFLICTS_NAMED);
        self.tree = merge.is_clean.then_some(merge.tree);
        self.conflicts = (!merge.is_clean).then_some(merge.conflicts);
    }
}

/// A task that goes on from a squash is merged as if the squash had been a merge.
pub fn merge(quarantine: &Quarantine, base: Id, squashed: Option<Id>, tip: Id) -> Result<Merge> {
    Ok(match squashed {
        Some(squashed) => quarantine.merge_after_squash(base, squashed, tip)?,
        None => quarantine.git().merge(base, tip)?,
    })
}
