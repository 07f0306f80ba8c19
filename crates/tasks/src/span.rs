//! Which two versions of a task's code to compare, and the net change between them.

use std::io::Write;

use postern_git::{Id, Node, Objects, Order, TreeDiff};
use postern_relay::{Quarantine, Repository, write_net_diff};
use serde::{Deserialize, Serialize};

use crate::comparison::merge;
use crate::error::Result;

/// It names only commits, so it gives the same change however the branches move.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Span {
    pub tip: Id,
    /// A commit of the base. What came from it is left out.
    pub base: Option<Id>,
    /// An earlier tip, whose work the base has under other ids.
    pub squashed: Option<Id>,
    /// Earlier work, to leave out too.
    pub since: Option<Id>,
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

impl Span {
    /// What one commit changes. For a merge, that leaves out what it brings from the base.
    pub fn of_commit(self, Node { id, parents, .. }: &Node) -> Self {
        let base = self.base.filter(|_| parents.len() > 1);
        Self { tip: *id, base, since: parents.first().copied(), ..self }
    }

    /// The commits that the base lacks, parents first.
    pub fn commits(self, objects: &Objects) -> Result<Vec<Node>> {
        Ok(objects.commits([self.tip], self.squashed.into_iter().chain(self.base))?)
    }

    pub fn net_change(self, repository: &Repository) -> Result<NetChange> {
        let quarantine = Quarantine::for_previews(repository)?;
        let (objects, tip) = (&quarantine.objects, self.tip);
        let tree = |commit: Option<&Id>| {
            commit.map_or(Ok(Id::empty_tree(objects.hash())), |it| objects.tree_of(*it))
        };
        let (forks, mut new) = (self.forks(objects, tip)?, objects.tree_of(tip)?);
        let earlier = self.since.map(|since| self.forks(objects, since)).transpose()?;
        let (old, start, baseline) = match (self.base, self.since.zip(earlier)) {
            // With several forks, the diff from any one of them can hide what a merge would bring.
            (Some(base), _) if forks.len() > 1 => {
                new = merge(&quarantine, base, self.squashed, tip)?.tree;
                (objects.tree_of(base)?, Some(base), Baseline::Base)
            }
            (_, Some((commit, then))) if then.len() < 2 => {
                let work = (tree(then.first())?, objects.tree_of(commit)?);
                let moved = quarantine.replay(work, tree(forks.first())?)?;
                let has_conflicts = !moved.is_clean;
                (moved.tree, Some(commit), Baseline::Earlier { commit, has_conflicts })
            }
            _ => (tree(forks.first())?, forks.first().copied(), Baseline::Base),
        };
        Ok(NetChange { tip, baseline, start, trees: (old, new), quarantine })
    }

    /// Where `commit` and the base part.
    fn forks(self, objects: &Objects, commit: Id) -> Result<Vec<Id>> {
        let Some(base) = self.base else { return Ok(Vec::new()) };
        let mut forks = objects.merge_bases(base, commit, &Order::default())?;
        if let Some(squashed) = self.squashed
            && objects.contains(commit, squashed)?
        {
            forks.retain(|fork| !objects.contains(squashed, *fork).unwrap_or(false));
            forks.push(squashed);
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
