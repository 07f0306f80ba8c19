//! Which two versions of a task's code to compare, and the net change between them.

use std::io::Write;

use bstr::BString;
use postern_git::{
    AncestryOrder, CommitSet, Id, Merge, Node, Objects, RenamedFolders, RunningDiff, TreeDiff,
};
use postern_relay::{Quarantine, Replay, Repository, WorkVersion, write_net_diff};
use serde::{Deserialize, Serialize};

use crate::error::Result;

/// The commits that identify a change to read. A span names no branch, so it gives the same change however they move.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ChangeSpan {
    pub tip: Id,
    /// A commit of the base. What came from it is left out.
    pub base: Option<Id>,
    /// Earlier commits that are left out as if the base had them: squashed work, and what came from a former base.
    #[serde(default)]
    pub left_out: CommitSet,
    /// Earlier commits that are not the task's either, but whose changes a later merge has taken out of its files.
    #[serde(default)]
    pub shed: CommitSet,
    /// The tip of the unmerged task that it comes after.
    pub parent: Option<Id>,
    /// The work is taken from this commit on, although the base's history has some of it.
    pub redo_from: Option<Id>,
    /// The tip of earlier work, to leave out too.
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
    /// The commit of the base onto which earlier work was moved to make the old tree.
    pub moved_onto: Option<Id>,
    /// The old tree and the new one.
    pub trees: (Id, Id),
    objects: ChangeObjects,
}

/// Where the trees of a net change are.
enum ChangeObjects {
    Repository(Objects),
    /// One of the trees was made for the comparison, and is only here.
    Quarantine(Quarantine),
}

/// Returns the tree of a commit or, with none, the empty tree.
pub fn tree_or_empty(objects: &Objects, commit: Option<Id>) -> Result<Id> {
    match commit {
        Some(commit) => Ok(objects.tree_of(commit)?),
        None => Ok(Id::empty_tree(objects.hash())),
    }
}

impl ChangeSpan {
    /// Returns the span of all that `tip` has beyond `base`.
    pub fn new(tip: Id, base: Option<Id>) -> Self {
        Self {
            tip,
            base,
            left_out: CommitSet::default(),
            shed: CommitSet::default(),
            parent: None,
            redo_from: None,
            since: None,
            since_forks: None,
        }
    }

    /// Returns this span without the work that the owner has read.
    pub fn after(&self, read: &WorkVersion) -> Self {
        Self { since: Some(read.tip), since_forks: Some(read.forks.clone()), ..self.clone() }
    }

    /// Returns the span of one commit. For a merge, that leaves out what it brings from the base.
    pub fn of_commit(&self, node: &Node) -> Self {
        let base = if node.parents.len() > 1 { self.base } else { None };
        Self {
            left_out: self.left_out.clone(),
            since: node.parents.first().copied(),
            ..Self::new(node.id, base)
        }
    }

    /// Lists the commits that the base lacks, parents first.
    pub fn commits(&self, objects: &Objects) -> Result<Vec<Node>> {
        if let Some(from) = self.redo_from {
            return Ok(objects.commits([self.tip], [from])?);
        }
        let known = self.left_out.iter().chain(self.shed.iter()).chain(self.base);
        Ok(objects.commits([self.tip], known)?)
    }

    /// Whether Git still has every commit that the span names.
    pub(crate) fn is_readable(&self, objects: &Objects) -> bool {
        let mut named =
            self.left_out.iter().chain(self.shed.iter()).chain(self.base).chain([self.tip]);
        named.all(|commit| objects.has_commit(commit).unwrap_or(false))
    }

    /// Returns one commit that the change can be measured from, which is made in `quarantine` if there are several forks.
    pub(crate) fn single_fork(&self, quarantine: &Quarantine) -> Result<Option<Id>> {
        let mut forks = self.forks(&quarantine.objects, self.tip)?.into_iter();
        let Some(mut merged) = forks.next() else {
            return Ok(None);
        };
        for fork in forks {
            merged = quarantine.merge_anyhow(merged, fork)?;
        }
        Ok(Some(merged))
    }

    /// Merges the work into `base`, and nothing that is left out of it.
    pub(crate) fn merge_into(&self, quarantine: &Quarantine, base: Id) -> Result<Merge> {
        let Some(from) = self.redo_from else {
            return Ok(quarantine.merge_leaving_out(base, &self.left_out, self.tip)?);
        };
        let replay = Replay::of_commits(&quarantine.objects, from, self.tip, base)?;
        Ok(quarantine.replay(replay, RenamedFolders::AsConfigured)?)
    }

    pub fn net_change(&self, repository: &Repository) -> Result<NetChange> {
        let objects = repository.objects();
        let forks = self.forks(&objects, self.tip)?;
        if let Some(base) = self.base
            && self.is_shown_as_merged(&forks)
        {
            return self.change_as_merged(repository, base);
        }

        let fork = forks.first().copied();
        let fork_tree = tree_or_empty(&objects, fork)?;
        if let Some(since) = self.since {
            let earlier_forks = match &self.since_forks {
                Some(forks) => forks.iter().collect(),
                None => self.forks(&objects, since)?,
            };
            // With several forks, no one diff is the earlier work, so all of the change is shown.
            if earlier_forks.len() < 2 {
                let earlier_work = Replay {
                    before: tree_or_empty(&objects, earlier_forks.first().copied())?,
                    after: objects.tree_of(since)?,
                    onto: fork_tree,
                };
                let change = self.change_since(repository, since, earlier_work)?;
                return Ok(NetChange { moved_onto: fork, ..change });
            }
        }
        Ok(NetChange {
            tip: self.tip,
            baseline: Baseline::Base,
            start: fork,
            moved_onto: None,
            trees: (fork_tree, objects.tree_of(self.tip)?),
            objects: ChangeObjects::Repository(objects),
        })
    }

    /// Returns what merging the work would do to `base`, once that had the task which it comes after.
    fn change_as_merged(&self, repository: &Repository, base: Id) -> Result<NetChange> {
        let quarantine = Quarantine::for_previews(repository)?;
        let onto = match self.parent {
            Some(parent) => quarantine.merge_anyhow(base, parent)?,
            None => base,
        };
        let merge = self.merge_into(&quarantine, onto)?;
        Ok(NetChange {
            tip: self.tip,
            baseline: Baseline::Base,
            start: self.parent.or(Some(base)),
            moved_onto: None,
            trees: (quarantine.objects.tree_of(onto)?, merge.tree),
            objects: ChangeObjects::Quarantine(quarantine),
        })
    }

    /// Returns the change from the earlier work, whose tip is `since`, once that is moved onto today's fork.
    fn change_since(
        &self,
        repository: &Repository,
        since: Id,
        earlier_work: Replay,
    ) -> Result<NetChange> {
        let quarantine = Quarantine::for_previews(repository)?;
        let moved = quarantine.replay(earlier_work, RenamedFolders::Follow)?;
        Ok(NetChange {
            tip: self.tip,
            baseline: Baseline::Earlier { commit: since, has_conflicts: !moved.is_clean },
            start: Some(since),
            moved_onto: None,
            trees: (moved.tree, quarantine.objects.tree_of(self.tip)?),
            objects: ChangeObjects::Quarantine(quarantine),
        })
    }

    /// Whether the change is shown as what a merge would do to the base. In these cases the diff from a fork can hide
    /// what a merge would bring, or show what it wouldn't.
    pub(crate) fn is_shown_as_merged(&self, forks: &[Id]) -> bool {
        forks.len() > 1 || self.redo_from.is_some()
    }

    /// Returns the commits that the change of `commit` is measured from.
    pub(crate) fn forks(&self, objects: &Objects, commit: Id) -> Result<Vec<Id>> {
        let Some(base) = self.base else {
            return Ok(Vec::new());
        };
        if let Some(from) = self.redo_from
            && objects.contains(commit, from)?
        {
            return Ok(vec![from]);
        }
        let merge_bases = objects.merge_bases(base, commit, &AncestryOrder::default())?;
        self.forks_among(objects, commit, merge_bases.into_iter())
    }

    /// Returns the newest of the merge bases, and of the commits that are left out.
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

    /// Returns objects that include both trees, with all of their files.
    pub fn objects(&self) -> &Objects {
        match &self.objects {
            ChangeObjects::Repository(objects) => objects,
            ChangeObjects::Quarantine(quarantine) => &quarantine.objects,
        }
    }

    /// Whether it changes anything at one of these paths, or under it.
    pub fn touches_any(&self, paths: &[BString]) -> postern_relay::Result<bool> {
        let objects = self.objects();
        for path in paths {
            if objects.entry(self.trees.0, path)? != objects.entry(self.trees.1, path)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Has Git begin on the text of the change, or of its list of files. With any `paths`, that has only those.
    pub fn start_printing(self, is_summary: bool, paths: Vec<BString>) -> Result<PrintableChange> {
        let style = if is_summary { TreeDiff::Summary } else { TreeDiff::Usual };
        let diff = self.objects().git().start_diff(self.trees, style, &paths)?;
        Ok(PrintableChange { diff, paths, change: self })
    }
}

/// A net change whose text Git is already making.
pub struct PrintableChange {
    diff: RunningDiff,
    paths: Vec<BString>,
    pub change: NetChange,
}

impl PrintableChange {
    pub fn write(self, output: &mut dyn Write) -> postern_relay::Result<()> {
        write_net_diff(self.change.objects(), self.change.trees, &self.paths, self.diff, output)
    }
}
