//! What the owner is shown of a task's code: its net change, and submissions without the base's commits.

use std::io::Write;

use postern_git::{Id, Node, Order, TreeDiff};
use postern_relay::{Context, Quarantine, Submission, write_net_diff};

use super::Tasks;
use crate::comparison::Comparison;
use crate::error::Result;
use crate::task::Task;

/// A longer rewrite is not compared commit by commit, since each takes a merge.
const MOST_COMMITS_PAIRED: usize = 50;

/// What a net change is measured from.
#[derive(Clone, Copy, PartialEq)]
pub enum Baseline {
    /// The base, as the task last caught up with it.
    Base,
    /// The work at the owner's last look, moved onto the same commit of the base. Where that conflicts, the change
    /// shows how the agent resolved it.
    LastLook { commit: Id, has_conflicts: bool },
}

pub struct NetChange {
    pub tip: Id,
    pub baseline: Baseline,
    trees: (Id, Id),
    /// It has any tree that was made for the comparison.
    quarantine: Quarantine,
}

impl NetChange {
    pub fn is_empty(&self) -> bool {
        self.trees.0 == self.trees.1
    }

    pub fn write(&self, is_summary: bool, output: &mut dyn Write) -> postern_relay::Result<()> {
        match is_summary {
            true => Ok(self.quarantine.git().write_diff(self.trees, TreeDiff::Summary, output)?),
            false => write_net_diff(&self.quarantine.objects, self.trees, output),
        }
    }
}

/// A submission that replaces commits and changes nothing by it.
pub struct Rewrite {
    /// How many newer commits of the base it builds on.
    pub newer_commits: usize,
}

impl Tasks<'_> {
    /// With `only_new`, since the owner last read it, if they have and Git still has that commit.
    pub fn net_change(&self, task: &Task, only_new: bool) -> Result<NetChange> {
        let (_, comparison) = task.against_base()?;
        let &Comparison { base, tip, .. } = comparison;
        let quarantine = Quarantine::for_previews(self.repository)?;
        let objects = &quarantine.objects;
        let fork_tree = |tip| -> Result<Option<Id>> {
            let mut forks = objects.merge_bases(base, tip, &Order::default())?;
            if let Some(squashed) = comparison.squashed()
                && objects.contains(tip, squashed)?
            {
                forks.retain(|fork| !objects.contains(squashed, *fork).unwrap_or(false));
                forks.push(squashed);
            }
            Ok(match forks[..] {
                [] => Some(Id::empty_tree(objects.hash())),
                [fork] => Some(objects.tree_of(fork)?),
                _ => None,
            })
        };
        let looked = self.last_read(objects, task, tip)?.filter(|_| only_new);
        let then = looked.map(fork_tree).transpose()?.flatten();
        let (trees, baseline) = match (fork_tree(tip)?, looked.zip(then)) {
            (Some(now), Some((commit, then))) => {
                let moved = quarantine.replay((then, objects.tree_of(commit)?), now)?;
                (
                    (moved.tree, objects.tree_of(tip)?),
                    Baseline::LastLook { commit, has_conflicts: !moved.is_clean },
                )
            }
            (Some(now), None) => ((now, objects.tree_of(tip)?), Baseline::Base),
            // With several forks, the diff from any one of them can hide what a merge would bring.
            (None, _) => {
                ((objects.tree_of(base)?, comparison.merge_in(&quarantine)?.tree), Baseline::Base)
            }
        };
        Ok(NetChange { tip, baseline, trees, quarantine })
    }

    /// How to show a submission of the task's without what only came from the base and, with `only_new`, without
    /// the earlier held work that it builds on and the owner has read.
    pub fn context_of(
        &self,
        task: &Task,
        submission: &Submission,
        only_new: bool,
    ) -> Result<(Context, Option<Rewrite>)> {
        let (objects, branches) = (self.repository.objects(), self.repository.branches()?);
        let base = task.base.as_ref().and_then(|base| branches.tips.get(base).copied());
        let read = self.last_held_read(task, submission)?.filter(|_| only_new);
        let context = Context { base, read, is_only_rebased: false };
        let plain = (context, None);
        let (Some(old), Some(tip), Some(&first)) =
            (submission.old, submission.offered(), submission.commits.first())
        else {
            return Ok(plain);
        };
        if !objects.has_commit(old)? || !objects.has_commit(tip)? || objects.contains(tip, old)? {
            return Ok(plain);
        }
        let Some(&onto) = objects.commit(first)?.parents.first() else { return Ok(plain) };
        let (dropped, added) = (objects.commits([old], [onto])?, objects.commits([tip], [onto])?);
        let is_onto_owners = objects.commits([onto], base.into_iter().chain([old]))?.is_empty();
        let &[fork] = &objects.merge_bases(old, onto, &Order::default())?[..] else {
            return Ok(plain);
        };

        let quarantine = Quarantine::for_previews(self.repository)?;
        let is_same_change = |(from, to): (Id, Id), (onto, result): (Id, Id)| -> Result<bool> {
            let moved = quarantine
                .replay((objects.tree_of(from)?, objects.tree_of(to)?), objects.tree_of(onto)?)?;
            Ok(moved.is_clean && moved.tree == objects.tree_of(result)?)
        };
        if !is_onto_owners || !is_same_change((fork, old), (onto, tip))? {
            return Ok(plain);
        }
        let step = |node: &Node| {
            <[Id; 1]>::try_from(&node.parents[..]).ok().map(|[parent]| (parent, node.id))
        };
        let mut is_only_rebased =
            dropped.len() == added.len() && added.len() <= MOST_COMMITS_PAIRED;
        for (before, after) in dropped.iter().zip(&added) {
            is_only_rebased = is_only_rebased
                && step(before)
                    .zip(step(after))
                    .map_or(Ok(false), |(before, after)| is_same_change(before, after))?;
        }
        let rewrite = Rewrite { newer_commits: objects.commits([onto], [old])?.len() };
        Ok((Context { is_only_rebased, ..context }, Some(rewrite)))
    }
}
