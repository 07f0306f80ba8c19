//! A task that comes after the one which is being compared, and may have taken some of that one's work out again.

use postern_git::{Branch, Id, Objects};

use super::ancestry::where_it_leaves;
use crate::error::Result;
use crate::record::RecordedMerge;

pub struct Follower {
    pub branch: Branch,
    pub tip: Id,
    /// Commits whose history is none of its own work: its parents' tips, and its base as that last was before it.
    pub before: Vec<Id>,
    pub merge: Option<RecordedMerge>,
}

/// What a follower has changed, from one commit to another.
#[derive(Clone, Copy)]
pub struct FollowersChange {
    pub before: Id,
    pub after: Id,
    /// If not, the owner may just have merged it with plain Git, which only the base's files can show.
    pub is_known_as_merged: bool,
}

impl Follower {
    /// Returns its merge, if that is known exactly, and otherwise its own work as measured from each of its forks.
    pub fn changes(&self, objects: &Objects) -> Result<Vec<FollowersChange>> {
        if let Some(RecordedMerge { old_base: Some(before), commit: after, .. }) = self.merge
            && objects.has_commit(before)?
            && objects.has_commit(after)?
        {
            return Ok(vec![FollowersChange { before, after, is_known_as_merged: true }]);
        }
        if !objects.has_commit(self.tip)? {
            return Ok(Vec::new());
        }
        let is_known_as_merged = self.merge.is_some();
        let forks = where_it_leaves(objects, self.tip, self.before.iter().copied())?;
        let change = |before| FollowersChange { before, after: self.tip, is_known_as_merged };
        Ok(forks.into_iter().map(change).collect())
    }
}
