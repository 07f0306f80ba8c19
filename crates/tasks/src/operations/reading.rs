//! What the owner is shown of a task's code: submissions without the base's commits.

use postern_git::{AncestryOrder, Id, Node, RenamedFolders};
use postern_relay::{Quarantine, Replay, State, Submission, SubmissionContext};

use super::Tasks;
use super::final_changes::first_parent;
use crate::error::Result;
use crate::task::Task;

/// A longer rewrite is not compared commit by commit, since each takes a merge.
const MAX_COMMITS_PAIRED: usize = 50;

/// A submission that replaces commits, and changes no file by it.
pub struct Rewrite {
    /// How many newer commits of the base it builds on.
    pub newer_commits: usize,
    /// Whether each of its commits makes the same change as the one that it replaces.
    keeps_each_commit: bool,
}

/// The change from one commit to a later one.
#[derive(Clone, Copy)]
struct CommitRange {
    from: Id,
    to: Id,
}

impl CommitRange {
    /// Returns the change that one commit makes, unless it is a merge or has no parent.
    fn of_commit(node: &Node) -> Option<Self> {
        match node.parents[..] {
            [parent] => Some(Self { from: parent, to: node.id }),
            _ => None,
        }
    }
}

impl Tasks<'_> {
    /// Says how to show a submission of the task's without what only came from the base and, with `only_new`, without
    /// the earlier held work that it builds on and the owner has read.
    pub fn context_of(
        &self,
        task: &Task,
        submission: &Submission,
        only_new: bool,
    ) -> Result<(SubmissionContext, Option<Rewrite>)> {
        let tips = self.repository.branches()?.tips;
        let base = task.base.as_ref().and_then(|base| tips.get(base).copied());
        let read = if only_new { self.last_held_read(task, submission)? } else { None };
        // Copies of inherited commits would make the same change as before, and yet become the task's own.
        let has_inherited = task.span().is_ok_and(|span| !span.left_out.is_empty());
        let is_held = submission.state == State::Held;
        let rewrite =
            if has_inherited && is_held { None } else { self.rewrite_in(submission, base)? };
        let is_only_rebased = rewrite.as_ref().is_some_and(|rewrite| rewrite.keeps_each_commit);
        Ok((SubmissionContext { base, read, is_only_rebased }, rewrite))
    }

    /// Returns `None` unless the submission makes the same change as the commits that it replaces.
    fn rewrite_in(&self, submission: &Submission, base: Option<Id>) -> Result<Option<Rewrite>> {
        let (Some(old), Some(tip), Some(&first)) =
            (submission.old, submission.offered(), submission.commits.first())
        else {
            return Ok(None);
        };
        let objects = &self.objects;
        if !objects.has_commit(old)? || !objects.has_commit(tip)? || objects.contains(tip, old)? {
            return Ok(None);
        }
        let Some(onto) = first_parent(objects, first)? else {
            return Ok(None);
        };
        let [fork] = objects.merge_bases(old, onto, &AncestryOrder::default())?[..] else {
            return Ok(None);
        };
        let builds_on_other_work =
            !objects.commits([onto], base.into_iter().chain([old]))?.is_empty();
        if builds_on_other_work {
            return Ok(None);
        }

        let quarantine = Quarantine::for_previews(self.repository)?;
        let old_change = CommitRange { from: fork, to: old };
        let new_change = CommitRange { from: onto, to: tip };
        if !is_same_change(&quarantine, old_change, new_change)? {
            return Ok(None);
        }
        let dropped = objects.commits([old], [onto])?;
        let added = objects.commits([tip], [onto])?;
        Ok(Some(Rewrite {
            newer_commits: objects.commits([onto], [old])?.len(),
            keeps_each_commit: are_same_commits(&quarantine, &dropped, &added)?,
        }))
    }
}

/// Whether making the `old` change where the `new` one starts gives just the files at which that ends.
fn is_same_change(quarantine: &Quarantine, old: CommitRange, new: CommitRange) -> Result<bool> {
    let objects = &quarantine.objects;
    let replay = Replay::of_commits(objects, old.from, old.to, new.from)?;
    let moved = quarantine.replay(replay, RenamedFolders::Follow)?;
    Ok(moved.is_clean && moved.tree == objects.tree_of(new.to)?)
}

/// Whether each added commit makes the same change as the dropped one in its place.
fn are_same_commits(quarantine: &Quarantine, dropped: &[Node], added: &[Node]) -> Result<bool> {
    if dropped.len() != added.len() || added.len() > MAX_COMMITS_PAIRED {
        return Ok(false);
    }
    for (old, new) in dropped.iter().zip(added) {
        let Some(old) = CommitRange::of_commit(old) else { return Ok(false) };
        let Some(new) = CommitRange::of_commit(new) else { return Ok(false) };
        if !is_same_change(quarantine, old, new)? {
            return Ok(false);
        }
    }
    Ok(true)
}
