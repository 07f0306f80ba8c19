//! Leaving a task's conflict for the owner to resolve, and noticing the commit with which they have.
//!
//! A merge commit is known by its second parent. A squash is left as a cherry-pick, since Git then gives the owner's
//! commit the picked one's author and date, whatever they write, and keeps those when they amend it. An abort leaves no
//! such commit.

use std::path::PathBuf;

use postern_git::{Author, FastForward, Id, Node};
use postern_relay::{ConflictingWork, Quarantine, now};

use super::Tasks;
use super::merging::{MergeMethod, MergeRequest, refuse_merge_commit, require_signature};
use crate::error::Result;
use crate::record::{ByHand, OwnersResolution, RecordedMerge};
use crate::task::Task;

/// A merge that waits in a work tree.
pub struct LeftConflict {
    pub task: Task,
    pub folder: PathBuf,
    pub paths: Vec<String>,
    /// It will be one commit, with no trace of the task's own.
    pub is_squash: bool,
}

impl Tasks<'_> {
    /// Begins the merge where the base is checked out, if it conflicts. Otherwise it does nothing.
    pub fn leave_conflict(&self, request: &MergeRequest) -> Result<Option<LeftConflict>> {
        let task = self.mergeable_but_for_checks(request)?;
        if task.is_branch_merged() {
            return Ok(None);
        }
        let (base, comparison) = task.against_base()?;
        let quarantine = Quarantine::for_owner(self.repository)?;
        let span = comparison.span();
        let merge = span.merge_into(&quarantine, comparison.base)?;
        if merge.is_clean {
            return Ok(None);
        }
        let (Some(fork), Some(start)) = (comparison.fork, span.single_fork(&quarantine)?) else {
            return Ok(None);
        };
        let preferences = quarantine.git().start_reading_merge_preferences(base)?.wait()?;
        require_signature(&quarantine, &preferences, comparison.tip)?;

        // Git's own merge would bring in what must be left out.
        let is_squash = request.method != MergeMethod::Merge || !comparison.is_plain_merge();
        let mut resolution =
            OwnersResolution { tip: comparison.tip, fork, old_base: comparison.base, author: None };
        let message = match &request.message {
            Some(message) => message.clone(),
            None if is_squash => self.squash_message(&task)?,
            None => self.merge_message(&task),
        };
        let work = if is_squash {
            let commit = self.commit_to_pick(&quarantine, &task, start, &message)?;
            resolution.author = Some(quarantine.objects.author(commit)?);
            ConflictingWork::Commit(commit)
        } else if preferences.fast_forward == FastForward::Only {
            return refuse_merge_commit(&task, base);
        } else {
            ConflictingWork::Branch { branch: &task.branch, tip: comparison.tip, message: &message }
        };

        // If Git begins, the record must be there already. If it doesn't, an earlier one may still be needed.
        self.set_resolution(&task, Some(resolution))?;
        match self.owner().leave_conflict(&quarantine, (base, comparison.base), &merge, work) {
            Ok(folder) => {
                Ok(Some(LeftConflict { task, folder, paths: merge.conflicts, is_squash }))
            }
            Err(error) => {
                self.set_resolution(&task, task.record.resolution.clone())?;
                Err(error.into())
            }
        }
    }

    /// Makes one commit on top of `start` that has the task's files, with the agent as its author.
    fn commit_to_pick(
        &self,
        quarantine: &Quarantine,
        task: &Task,
        start: Id,
        message: &str,
    ) -> Result<Id> {
        let objects = &quarantine.objects;
        let span = task.span()?;
        let agent = match self.authors(objects, task, &span.commits(objects)?)?.first() {
            Some(agent) => agent.clone(),
            None => objects.author(span.tip)?,
        };
        let committer = quarantine.git().committer().on_behalf_of(&self.with_unused_date(agent)?);
        quarantine.store_placeholders()?;
        Ok(committer.commit(objects.tree_of(span.tip)?, &[start], message)?)
    }

    /// Gives the author a date that is in the past, so that no later squash has it, and that no other resolution has.
    fn with_unused_date(&self, mut author: Author) -> Result<Author> {
        let records = self.store.records()?.into_values();
        let used: Vec<Author> = records.filter_map(|record| record.resolution?.author).collect();
        let mut second = now().as_second();
        loop {
            second -= 1;
            author.date = Some(format!("{second} +0000"));
            if !used.contains(&author) {
                return Ok(author);
            }
        }
    }

    fn set_resolution(&self, task: &Task, resolution: Option<OwnersResolution>) -> Result<()> {
        self.store.write(|| {
            self.store.change(&task.branch, |_, record| {
                record.resolution = resolution;
                Ok(())
            })
        })
    }

    /// Keeps the record of a merge by hand in step with the base, which the owner may have committed to or rewritten.
    pub(super) fn follow_merge_by_hand(&self, task: &mut Task, base: Id) -> Result<()> {
        let Some(merge) = self.find_merge_by_hand(task, base)? else {
            return Ok(());
        };
        task.record.merge = Some(merge);
        self.store.write(|| {
            self.store.change(&task.branch, |_, record| {
                record.merge = Some(merge);
                Ok(())
            })
        })
    }

    /// Returns `None` unless there is one that the record lacks.
    fn find_merge_by_hand(&self, task: &Task, base: Id) -> Result<Option<RecordedMerge>> {
        let objects = &self.objects;
        let recorded = task.record.merge;
        let Some(resolution) = &task.record.resolution else {
            return match recorded {
                Some(merge)
                    if merge.by_hand == Some(ByHand::Declared)
                        && !objects.contains(base, merge.commit)? =>
                {
                    Ok(Some(RecordedMerge { commit: base, ..merge }))
                }
                _ => Ok(None),
            };
        };
        let before = objects.existing_commits([resolution.old_base, resolution.fork])?;
        if before.is_empty() {
            return Ok(None);
        }
        for node in objects.commits([base], before)? {
            if !self.ends(resolution, &node)? {
                continue;
            }
            if recorded.is_some_and(|merge| merge.commit == node.id) {
                return Ok(None);
            }
            return Ok(Some(RecordedMerge {
                tip: resolution.tip,
                commit: node.id,
                at: task.merged_at().unwrap_or_else(now),
                old_base: node.parents.first().copied(),
                by_hand: Some(ByHand::Resolved),
            }));
        }
        Ok(None)
    }

    /// Whether the owner has ended the resolution with this commit.
    fn ends(&self, resolution: &OwnersResolution, node: &Node) -> Result<bool> {
        let is_like_it = match &resolution.author {
            Some(author) => self.objects.author(node.id).is_ok_and(|found| found == *author),
            None => node.parents.get(1) == Some(&resolution.tip),
        };
        Ok(is_like_it && self.owner().submission_of(node.id)?.is_none())
    }
}
