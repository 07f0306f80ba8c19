//! Remembering a task's own change once it is merged or pruned, so that it can still be read, measured and undone.
//!
//! No ref keeps a pruned task's commits, since a squash is often meant to be rid of them. Its change is read from the
//! base's history instead.

use std::collections::HashSet;

use postern_git::{DiffSize, Id, Objects, base_commits};
use postern_relay::{Code, OwnerHint};

use super::Tasks;
use super::parents::ParentsPasts;
use crate::comparison::{Comparison, where_it_leaves};
use crate::copies::Originals;
use crate::error::Result;
use crate::record::{ByHand, FinalChange, RecordedMerge};
use crate::span::ChangeSpan;
use crate::task::Task;

/// `comparison` is the last one before the task ended.
pub fn final_change_of(comparison: &Comparison, merged_in: Option<Id>) -> FinalChange {
    FinalChange {
        merged_in,
        span: comparison.span(),
        commits: comparison.commits,
        size: comparison.size,
        copied_onto: None,
    }
}

impl Tasks<'_> {
    /// Works out and stores the change of each task that has been merged without Postern.
    pub(super) fn keep_final_changes(&self, tasks: &mut [Task]) -> Result<()> {
        let mut found = Vec::new();
        let mut pairs = Vec::new();
        for task in tasks {
            let Some(merge) = task.standing_merge() else { continue };
            let known = task.record.final_change.as_ref();
            if known.is_some_and(|change| change.merged_in == Some(merge.commit)) {
                continue;
            }
            // Git may have collected the commits.
            if let Ok(Some((fork, change))) = self.change_brought_by(task, merge) {
                pairs.push((fork, merge.tip));
                found.push((task, change));
            }
        }
        if found.is_empty() {
            return Ok(());
        }
        let sizes = self.objects.git().sizes_of(&pairs)?;
        self.store.write_unsynced(|| {
            for ((task, change), size) in found.into_iter().zip(sizes) {
                let change = FinalChange { size, ..change };
                self.store.set_final_change(self.lasting_id_of(task)?, &change)?;
                task.record.final_change = Some(change);
            }
            Ok(())
        })
    }

    /// Returns the change without its size, and the fork from which to measure that.
    fn change_brought_by(
        &self,
        task: &Task,
        merge: RecordedMerge,
    ) -> Result<Option<(Id, FinalChange)>> {
        let objects = &self.objects;
        let is_in_base_itself = objects.contains(merge.commit, merge.tip)?;
        let has_left_no_trace = merge.old_base.is_none()
            && merge.by_hand.is_none()
            && (objects.contains(merge.tip, merge.commit)?
                || self.owner().submission_of(merge.commit)?.is_some());
        let earlier_base = match merge.old_base {
            Some(old_base) => Some(old_base),
            None if merge.by_hand == Some(ByHand::Declared) => Some(merge.commit),
            None if has_left_no_trace => self.base_at_last_landing(task, merge.tip)?,
            None => first_parent(objects, merge.commit)?,
        };
        // The task may have caught up with its parent since its starts were last noted.
        let parents_tips = self.parents_tips(&task.record, &mut ParentsPasts::new())?;
        let on_parents = where_it_leaves(objects, merge.tip, parents_tips.into_iter())?;
        let mut left_out = Vec::new();
        for start in task.record.starts.iter().chain(on_parents) {
            if start != merge.tip && objects.contains(merge.tip, start)? {
                left_out.push(start);
            }
        }
        let base = earlier_base.or(left_out.first().copied());
        let mut span = ChangeSpan {
            left_out: left_out.into_iter().collect(),
            ..ChangeSpan::new(merge.tip, base)
        };
        if has_left_no_trace {
            let under_own_work = self.commits_under_own_work(task, &span)?;
            span.left_out = span.left_out.iter().chain(under_own_work).collect();
        }
        let Some(&fork) = span.forks(objects, merge.tip)?.last() else {
            return Ok(None);
        };
        let commits: Vec<Id> = span.commits(objects)?.iter().map(|node| node.id).collect();
        let mut copied_onto = None;
        if !is_in_base_itself && merge.by_hand.is_none() {
            copied_onto = before_copies(objects, merge.commit, &commits)?;
        }
        let change = FinalChange {
            merged_in: Some(merge.commit),
            span,
            commits: commits.len(),
            size: DiffSize::default(),
            copied_onto,
        };
        Ok(Some((fork, change)))
    }

    /// A fast-forward leaves no trace of where the base was, and nor does work that came in with a later task's.
    fn base_at_last_landing(&self, task: &Task, tip: Id) -> Result<Option<Id>> {
        for landing in self.landings(task, None)? {
            if let Some(base) = landing.base_tip
                && self.objects.has_commit(base)?
                && !self.objects.contains(base, tip)?
            {
                return Ok(Some(base));
            }
        }
        Ok(None)
    }

    /// Returns the newest commits of the span that neither are the agents' work nor build on it. The owner may have
    /// merged the base into the task's branch, or rebased that, since the last landing.
    fn commits_under_own_work(&self, task: &Task, span: &ChangeSpan) -> Result<Vec<Id>> {
        let submissions = self.owner().landed_on(&task.branch)?;
        let sent = submissions.iter().flat_map(|submission| &submission.commits).copied();
        let sent = Originals::new(&self.objects, sent.chain(task.record.work))?;
        let mut own = Vec::new();
        let mut own_ids = HashSet::new();
        for node in span.commits(&self.objects)? {
            if node.parents.iter().any(|parent| own_ids.contains(parent))
                || sent.include(node.id)?
            {
                own_ids.insert(node.id);
                own.push(node);
            }
        }
        Ok(base_commits(&own))
    }

    /// Returns the span of all of the task's work. If the task is merged, that is against the base as it was before,
    /// where that can be told.
    pub fn span_before_merge(&self, task: &Task) -> Result<ChangeSpan> {
        if task.is_pruned() {
            return self.span_of_pruned(task);
        }
        if task.is_branch_merged()
            && let Some(change) = &task.record.final_change
            && Some(change.span.tip) == task.tip
            && change.span.is_readable(&self.objects)
        {
            return Ok(change.span.clone());
        }
        Ok(task.span()?)
    }

    /// Returns what a pruned task's merge has done to the base or, if that isn't known exactly, its own change.
    fn span_of_pruned(&self, task: &Task) -> Result<ChangeSpan> {
        let change = task.record.final_change.as_ref();
        // The merge may have been undone since.
        let mut merge = task.record.merge;
        merge.take_if(|merge| change.is_some_and(|change| change.merged_in != Some(merge.commit)));
        let in_base_since = |start: Option<Id>| Some(ChangeSpan::new(merge?.commit, Some(start?)));
        let candidates = [
            in_base_since(merge.and_then(|merge| merge.old_base)),
            change.map(|change| change.span.clone()),
            in_base_since(change.and_then(|change| change.copied_onto)),
        ];
        if let Some(span) =
            candidates.into_iter().flatten().find(|span| span.is_readable(&self.objects))
        {
            return Ok(span);
        }
        let name = task.name().to_owned();
        let message = format!("{name} has been cleared away, and Git no longer has its commits");
        Err(Code::NotFound.problem(message, OwnerHint::ReadConversation { task: name }).into())
    }
}

pub fn first_parent(objects: &Objects, commit: Id) -> Result<Option<Id>> {
    Ok(objects.commit(commit)?.parents.first().copied())
}

/// Returns the commit before `last`, and before those that lead to it and are copies of the `originals`.
fn before_copies(objects: &Objects, last: Id, originals: &[Id]) -> Result<Option<Id>> {
    let known = Originals::new(objects, originals.iter().copied())?;
    let mut before = first_parent(objects, last)?;
    if !known.include(last)? {
        return Ok(before);
    }
    for _ in 1..originals.len() {
        match before {
            Some(commit) if known.include(commit)? => before = first_parent(objects, commit)?,
            _ => break,
        }
    }
    Ok(before)
}
