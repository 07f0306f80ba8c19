//! What the owner is shown of a task's code: its net change, and submissions without the base's commits.

use postern_git::{Id, Node, Order, RenamedFolders};
use postern_relay::{Context, Quarantine, Replay, Submission};

use super::Tasks;
use crate::error::Result;
use crate::span::ChangeSpan;
use crate::task::Task;

/// A longer rewrite is not compared commit by commit, since each takes a merge.
const MAX_COMMITS_PAIRED: usize = 50;

/// A submission that replaces commits and changes nothing by it.
pub struct Rewrite {
    /// How many newer commits of the base it builds on.
    pub newer_commits: usize,
}

impl Tasks<'_> {
    /// All of its work. For a task that is merged, that is against the base as it was before, where that can be told.
    pub fn span_before_merge(&self, task: &Task) -> Result<ChangeSpan> {
        let (span, objects) = (task.span()?, self.repository.objects());
        let Some(merge) = task.record.merge.filter(|_| task.is_branch_merged()) else {
            return Ok(span);
        };
        let parent = |commit| objects.commit(commit).map(|it| it.parents.first().copied());
        let mut base = parent(merge.commit)?;
        if objects.contains(span.tip, merge.commit)? {
            // A fast-forward leaves no trace of where the base was. It was below the task's own commits.
            let first = task
                .record
                .first_commit
                .filter(|it| objects.contains(span.tip, *it).unwrap_or(false));
            base = first.map(parent).transpose()?.flatten();
            if objects
                .commits([span.tip], base.or(span.base))?
                .iter()
                .any(|it| it.parents.len() > 1)
            {
                base = None;
            }
        }
        Ok(base.map_or(span.clone(), |base| ChangeSpan::new(span.tip, Some(base))))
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
            let replay = Replay::of_commits(&objects, from, to, onto)?;
            let moved = quarantine.replay(replay, RenamedFolders::Follow)?;
            Ok(moved.is_clean && moved.tree == objects.tree_of(result)?)
        };
        if !is_onto_owners || !is_same_change((fork, old), (onto, tip))? {
            return Ok(plain);
        }
        let step = |node: &Node| {
            <[Id; 1]>::try_from(&node.parents[..]).ok().map(|[parent]| (parent, node.id))
        };
        let mut is_only_rebased = dropped.len() == added.len() && added.len() <= MAX_COMMITS_PAIRED;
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
