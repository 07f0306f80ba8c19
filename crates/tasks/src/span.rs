//! Which two versions of a task's code to compare, and the net change between them.

use std::io::Write;

use postern_git::{CommitSet, Id, Merge, Node, Objects, Order, RenamedFolders, TreeDiff};
use postern_relay::{Quarantine, Replay, Repository, WorkVersion, write_net_diff};
use serde::{Deserialize, Serialize};

use crate::error::Result;

/// It names only commits, so it gives the same change however the branches move.
#[derive(Clone, Serialize, Deserialize)]
pub struct ChangeSpan {
    pub tip: Id,
    /// A commit of the base. What came from it is left out.
    pub base: Option<Id>,
    /// Earlier commits that are left out as if the base had them: squashed work, and what came from a former base.
    #[serde(default)]
    pub left_out: CommitSet,
    /// The work is taken from this commit on, although the base's history has some of it.
    pub redo_from: Option<Id>,
    /// Earlier work, to leave out too.
    pub since: Option<Id>,
    /// What that work was measured from when the owner read it, which may have changed since.
    pub since_forks: Option<CommitSet>,
}

/// What a net change is measured from.
#[derive(Clone, Copy, PartialEq)]
pub enum Baseline {
    /// The base, as the task last caught up with it.
    Base,
    /// Earlier work, moved onto the same commit of the base. Where that conflicts, the change shows how the agent
    /// resolved it.
    Earlier { commit: Id, has_conflicts: bool },
}

pub struct NetChange {
    pub tip: Id,
    pub baseline: Baseline,
    /// The commit that the old tree is, or was made from.
    pub start: Option<Id>,
    pub trees: (Id, Id),
    /// It has any tree that was made for the comparison.
    quarantine: Quarantine,
}

impl ChangeSpan {
    /// All that `tip` has beyond `base`.
    pub fn new(tip: Id, base: Option<Id>) -> Self {
        Self {
            tip,
            base,
            left_out: CommitSet::default(),
            redo_from: None,
            since: None,
            since_forks: None,
        }
    }

    /// Without the work that the owner has read.
    pub fn after(&self, read: &WorkVersion) -> Self {
        Self { since: Some(read.tip), since_forks: Some(read.forks.clone()), ..self.clone() }
    }

    /// What one commit changes. For a merge, that leaves out what it brings from the base.
    pub fn of_commit(&self, Node { id, parents, .. }: &Node) -> Self {
        let base = if parents.len() > 1 { self.base } else { None };
        Self {
            left_out: self.left_out.clone(),
            since: parents.first().copied(),
            ..Self::new(*id, base)
        }
    }

    /// The commits that the base lacks, parents first.
    pub fn commits(&self, objects: &Objects) -> Result<Vec<Node>> {
        Ok(match self.redo_from {
            Some(from) => objects.commits([self.tip], [from])?,
            None => objects.commits([self.tip], self.left_out.iter().chain(self.base))?,
        })
    }

    /// Merges the work into `base`, and nothing that is left out of it.
    pub(crate) fn merge_into(&self, quarantine: &Quarantine, base: Id) -> Result<Merge> {
        let Some(from) = self.redo_from else {
            return Ok(quarantine.merge_leaving_out(base, &self.left_out, self.tip)?);
        };
        let objects = &quarantine.objects;
        let replay = Replay::of_commits(objects, from, self.tip, base)?;
        Ok(quarantine.replay(replay, RenamedFolders::AsConfigured)?)
    }

    pub fn net_change(&self, repository: &Repository) -> Result<NetChange> {
        let quarantine = Quarantine::for_previews(repository)?;
        let objects = &quarantine.objects;
        let tree = |commit: Option<&Id>| {
            commit.map_or(Ok(Id::empty_tree(objects.hash())), |commit| objects.tree_of(*commit))
        };
        let tip = self.tip;
        let forks = self.forks(objects, tip)?;
        let earlier_forks = match (self.since, &self.since_forks) {
            (Some(_), Some(forks)) => Some(forks.iter().collect()),
            (Some(since), None) => Some(self.forks(objects, since)?),
            (None, _) => None,
        };
        let mut new = objects.tree_of(tip)?;
        let (old, start, baseline) = match (self.base, self.since.zip(earlier_forks)) {
            (Some(base), _) if self.is_shown_as_merged(&forks) => {
                new = self.merge_into(&quarantine, base)?.tree;
                (objects.tree_of(base)?, Some(base), Baseline::Base)
            }
            (_, Some((commit, then))) if then.len() < 2 => {
                let earlier_work = Replay {
                    before: tree(then.first())?,
                    after: objects.tree_of(commit)?,
                    onto: tree(forks.first())?,
                };
                let moved = quarantine.replay(earlier_work, RenamedFolders::Follow)?;
                let has_conflicts = !moved.is_clean;
                (moved.tree, Some(commit), Baseline::Earlier { commit, has_conflicts })
            }
            _ => (tree(forks.first())?, forks.first().copied(), Baseline::Base),
        };
        Ok(NetChange { tip, baseline, start, trees: (old, new), quarantine })
    }

    /// Whether the change is shown as what a merge would do to the base. In these cases the diff from a fork can hide
    /// what a merge would bring, or show what it wouldn't.
    pub(crate) fn is_shown_as_merged(&self, forks: &[Id]) -> bool {
        forks.len() > 1 || self.redo_from.is_some()
    }

    /// What the change of `commit` is measured from.
    pub(crate) fn forks(&self, objects: &Objects, commit: Id) -> Result<Vec<Id>> {
        let Some(base) = self.base else { return Ok(Vec::new()) };
        if let Some(from) = self.redo_from
            && objects.contains(commit, from)?
        {
            return Ok(vec![from]);
        }
        let merge_bases = objects.merge_bases(base, commit, &Order::default())?;
        self.forks_among(objects, commit, merge_bases.into_iter())
    }

    /// The newest of the merge bases, and of the commits that are left out.
    pub(crate) fn forks_among(
        &self,
        objects: &Objects,
        commit: Id,
        merge_bases: impl Iterator<Item = Id>,
    ) -> Result<Vec<Id>> {
        let mut forks: Vec<Id> = merge_bases.collect();
        for left_out in self.left_out.iter() {
            let is_behind_a_fork =
                forks.iter().any(|fork| objects.contains(*fork, left_out).unwrap_or(false));
            if objects.contains(commit, left_out)? && !is_behind_a_fork {
                forks.retain(|fork| !objects.contains(left_out, *fork).unwrap_or(false));
                forks.push(left_out);
            }
        }
        Ok(forks)
    }
}

impl NetChange {
    pub fn is_empty(&self) -> bool {
        self.trees.0 == self.trees.1
    }

    /// They include both trees, with all of their files.
    pub fn objects(&self) -> &Objects {
        &self.quarantine.objects
    }

    pub fn write(&self, is_summary: bool, output: &mut dyn Write) -> postern_relay::Result<()> {
        match is_summary {
            true => Ok(self.quarantine.git().write_diff(self.trees, TreeDiff::Summary, output)?),
            false => write_net_diff(self.objects(), self.trees, output),
        }
    }
}
