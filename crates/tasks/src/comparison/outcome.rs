//! How a task's branch compares with its base.

use jiff::Timestamp;
use postern_git::{CommitSet, DiffSize, Id, Merge, ObjectKind};
use postern_relay::Squash;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::footing::Footing;
use crate::span::ChangeSpan;

const MAX_CONFLICTS_NAMED: usize = 100;

/// What the tips of a task and its base say of each other. It is cached, and made again when either moves.
#[derive(Clone, Serialize, Deserialize)]
pub struct Comparison {
    pub base: Id,
    pub tip: Id,
    /// What the task's change is measured from. `None` if the two have no history in common.
    pub fork: Option<Id>,
    /// The task has merged its base and its parent apart, or two versions of one. `fork` is then only one of the places.
    #[serde(default)]
    pub(crate) has_several_forks: bool,
    /// Where Git would say that the two part. After merges in both directions there can be several places.
    pub(crate) merge_bases: CommitSet,
    /// The commits of a base that the task builds on, for [`crate::record::TaskRecord::starts`].
    pub(crate) starts: CommitSet,
    /// The starts that this base lacks. They and their history are no part of the task.
    pub inherited: CommitSet,
    /// The inherited commits whose changes Postern took out of the task's files, as it caught up for the agent.
    #[serde(default)]
    pub(crate) shed: CommitSet,
    #[serde(default)]
    pub(crate) footing: Footing,
    /// The last time that any of the task's work was squashed or rebased into the base.
    pub(crate) last_squash: Option<Squash>,
    /// That squash's tip, if the task has gone on from there without catching up.
    pub(crate) squashed: Option<Id>,
    /// The task's newest commit whose work has reached the base, and is still there.
    pub(crate) settled_work: Option<Id>,
    /// Some of the task's work has reached the base's history, but the base's files lack it.
    pub has_lost_work: bool,
    /// The commit from which a merge takes the task's work, if that would bring lost work back.
    pub(crate) redo_from: Option<Id>,
    /// How many commits the base lacks.
    pub commits: usize,
    /// The size of the net change, from the fork to the tip.
    pub size: DiffSize,
    /// The paths in conflict, if a merge would conflict.
    pub conflicts: Option<Vec<String>>,
    /// A task below it would conflict, so nothing can be said of its own merge.
    #[serde(default)]
    pub(crate) has_conflict_below: bool,
    /// What a merge would give, after those of the tasks below, if it would be clean.
    pub(crate) tree: Option<Id>,
    /// A commit of the base's that has all of the work, if there is any work.
    pub(crate) merged_in: Option<Id>,
    /// The remotes' copies of the base that differ from it, by name.
    pub(crate) remote_bases: Vec<(String, Id)>,
    /// One of those copies that has all of the work, although the base doesn't.
    pub merged_on: Option<String>,
    pub(crate) first_subject: Option<String>,
    pub(crate) committed_at: Timestamp,
}

impl Comparison {
    /// Returns the task's earlier commits that a merge must not bring in again.
    pub fn left_out(&self) -> CommitSet {
        let in_its_files = self.inherited.iter().filter(|commit| !self.shed.contains(*commit));
        in_its_files.chain(self.squashed).collect()
    }

    /// Returns an id for all that the task would be merged onto. With nothing below it, that is the base's tip.
    pub(crate) fn ground(&self) -> Id {
        if self.footing.below.is_empty() {
            return self.base;
        }
        let description = json!(self.footing.below).to_string();
        Id::of(self.base.hash(), ObjectKind::Blob, description.as_bytes()).unwrap_or(self.tip)
    }

    /// Lists the work that a check of the task tests, lowest first.
    pub(crate) fn stack(&self) -> Vec<ChangeSpan> {
        let mut stack = self.footing.below.clone();
        stack.push(self.span());
        stack
    }

    pub(crate) fn span(&self) -> ChangeSpan {
        ChangeSpan {
            left_out: self.left_out(),
            shed: self.shed.clone(),
            parent: self.footing.below.last().map(|parent| parent.tip),
            redo_from: self.redo_from,
            ..ChangeSpan::new(self.tip, Some(self.base))
        }
    }

    /// Whether the merge is just the one that Git would make of the two branches.
    pub(crate) fn is_plain_merge(&self) -> bool {
        self.inherited.is_empty()
            && self.squashed.is_none()
            && self.redo_from.is_none()
            && self.footing.below.is_empty()
    }

    pub fn can_fast_forward(&self) -> bool {
        self.is_plain_merge() && self.fork == Some(self.base)
    }

    pub(crate) fn note_merge(&mut self, mut merge: Merge) {
        if merge.is_clean {
            self.tree = Some(merge.tree);
            self.conflicts = None;
        } else {
            merge.conflicts.truncate(MAX_CONFLICTS_NAMED);
            self.tree = None;
            self.conflicts = Some(merge.conflicts);
        }
    }
}
