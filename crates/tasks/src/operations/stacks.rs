//! Acting on tasks that come after each other: starting one from its parent's work, and merging several in order.

use std::collections::HashSet;
use std::path::PathBuf;

use postern_git::Branch;
use postern_relay::{Code, Lease, Lock, OwnerHint, Quarantine, Tips};

use super::Tasks;
use crate::error::Result;
use crate::task::{Task, TaskState};

/// How many unmerged tasks may come after each other.
const MAX_STACK_HEIGHT: usize = 50;

/// Tasks that are about to be merged. Until it is dropped, their agents aren't told that their parents have been.
pub struct MergeQueue {
    /// Each follows any that it comes after.
    pub branches: Vec<Branch>,
    _marks: Vec<Lease>,
}

impl MergeQueue {
    /// Lets their agents be told again, and returns the branches that were queued.
    pub fn release(self) -> Vec<Branch> {
        self.branches
    }
}

impl Tasks<'_> {
    /// Returns the task on a branch, if another can be put after it.
    pub(super) fn possible_parent(&self, branch: &Branch) -> Result<Task> {
        let parent = self.on(branch)?;
        let name = parent.name();
        if parent.state() == TaskState::Closed {
            parent.require_unpruned()?;
            let message = format!("{name} is closed, so no task can come after it");
            let hint = OwnerHint::ReopenTask { task: name.to_owned() };
            return Err(Code::Conflict.problem(message, hint).into());
        }
        if parent.is_branch_merged() {
            return Ok(parent);
        }
        let (_, comparison) = parent.against_base()?;
        if comparison.footing.below.len() + 1 >= MAX_STACK_HEIGHT {
            let message = format!("{MAX_STACK_HEIGHT} unmerged tasks in a row are the limit");
            return Err(Code::TooLarge.problem(message, "merge the first of them").into());
        }
        Ok(parent)
    }

    /// Returns the tips whose work a check of the task sees: its base's, its own, and those of the tasks below it.
    pub fn tips_in_checks(&self, task: &Task) -> Result<Tips> {
        let (base, comparison) = task.against_base()?;
        let mut tips = self.repository.branches()?.tips;
        tips.retain(|_, tip| comparison.footing.below.iter().any(|span| span.tip == *tip));
        tips.insert(base.clone(), comparison.base);
        tips.insert(task.branch.clone(), comparison.tip);
        Ok(tips)
    }

    /// Moves the branch of a task that has no work yet to where its upstream is now.
    pub fn start_from_upstream(&self, branch: &Branch) -> Result<()> {
        let task = self.at_rest(branch)?;
        let (Some(upstream), Some(tip)) = (task.upstream(), task.tip) else {
            return Ok(());
        };
        let Some(start) = task.upstream_tip().filter(|start| *start != tip && !task.has_work())
        else {
            return Ok(());
        };
        let shared = Tips::from([(upstream.clone(), start)]);
        self.owner().check_for_secrets(shared, &self.settings.exempt_paths)?;
        self.owner().move_branch(&Quarantine::for_owner(self.repository)?, branch, (tip, start))?;
        self.store.write(|| {
            self.store.change(branch, |_, record| {
                record.last_tip = Some(start);
                Ok(())
            })
        })
    }

    /// Puts the tasks in the order in which they can be merged, and otherwise leaves them as they were named.
    pub fn queue_for_merging(&self, named: &[Branch]) -> Result<MergeQueue> {
        let mut seen = HashSet::new();
        let mut branches = Vec::new();
        let mut marks = Vec::new();
        for branch in named {
            let record = self.store.record(branch)?.unwrap_or_default();
            if record.after.is_some()
                && let Some(id) = record.id
            {
                self.create_runs_folder()?;
                marks.push(Lease::on_file(&self.lock_of_merge(id))?);
            }
            let mut line = vec![(branch.clone(), record)];
            self.add_ancestors(&mut line)?;
            for (member, record) in line.into_iter().rev() {
                if named.contains(&member) && !record.is_former && seen.insert(member.clone()) {
                    branches.push(member);
                }
            }
        }
        Ok(MergeQueue { branches, _marks: marks })
    }

    pub(super) fn is_queued_for_merging(&self, task: &Task) -> bool {
        task.record.id.is_some_and(|id| Lock::is_held(&self.lock_of_merge(id)))
    }

    fn lock_of_merge(&self, task_id: i64) -> PathBuf {
        self.runs_folder().join(format!("{task_id}-merge.lock"))
    }

    /// Passes news of a task on to those that come right after it and are not over, and returns them.
    pub fn tell_children(&self, branch: &Branch) -> Result<Vec<Task>> {
        let Some(id) = self.store.record(branch)?.and_then(|record| record.id) else {
            return Ok(Vec::new());
        };
        let mut records = self.store.descendants(id)?;
        records.retain(|(_, record)| record.after == Some(id) && !record.is_pruned);
        if records.is_empty() {
            return Ok(Vec::new());
        }
        let mut children = self.assess(records, &self.snapshot()?)?;
        children.retain(|child| !child.is_over());
        Ok(children)
    }
}
