//! Reading a task or a submission a part at a time, as a page does. None of this counts as a look.

use std::collections::HashSet;

use bstr::BString;
use postern_relay::{Branch, Cause, Extent, Finding, Id, Submission, SubmissionContext};
use postern_tasks::{ChangeSpan, DiffSides, MergeMethod, Review, Task, Tasks};

use super::Workspace;
use crate::error::Result;
use crate::views::{CheckView, FindingsByPath, MergeOffer, TaskView, Work};

/// A task at one moment, so that all that is read of it fits together.
pub struct TaskReader<'a> {
    pub view: TaskView,
    workspace: &'a Workspace,
    tasks: Tasks<'a>,
    task: Task,
}

impl Workspace {
    /// With no serial, it reads the task that is on the branch now. Either way, the task's view has a serial.
    pub fn read_task(&self, branch: &Branch, serial: Option<i64>) -> Result<TaskReader<'_>> {
        let tasks = self.tasks()?;
        let task = match serial {
            Some(serial) => tasks.with_serial(branch, serial)?,
            None => tasks.with_serial_on(branch)?,
        };
        Ok(TaskReader { view: TaskView::of(&task), workspace: self, tasks, task })
    }

    /// Returns a submission, and any task that it belongs to. Held work can be read whatever has become of the tasks.
    pub fn read_submission(
        &self,
        number: Option<u64>,
    ) -> Result<(Submission, Option<TaskReader<'_>>)> {
        let submission = self.owner().submission(number)?;
        let task = self.read_task_of(&submission).ok().flatten();
        Ok((submission, task))
    }

    fn read_task_of(&self, submission: &Submission) -> Result<Option<TaskReader<'_>>> {
        let Some(branch) = submission.target.branch() else {
            return Ok(None);
        };
        let Some(task) = self.tasks_for_records()?.task_of_submission(submission.number)? else {
            return Ok(None);
        };
        self.read_task(branch, Some(task.serial)).map(Some)
    }

    pub fn work_of_submission(
        &self,
        submission: &Submission,
        task: Option<&TaskView>,
    ) -> Result<Work> {
        let version = self.owner().version_of(submission)?;
        let tips = self.repository.branches()?.tips;
        let base = task.and_then(|task| tips.get(task.base.as_ref()?).copied());
        let context = SubmissionContext { base, ..SubmissionContext::default() };
        let extent =
            self.owner().extent(submission, context, &self.settings_or_defaults().policy)?;
        Ok(Work {
            span: span_of_submission(self, submission, &extent, base)?,
            commits: extent.commits,
            dropped: extent.dropped,
            version,
            last_read: None,
            remarks: Vec::new(),
            findings: findings_by_path(submission, extent.flagged),
        })
    }
}

impl TaskReader<'_> {
    pub fn description(&self) -> String {
        self.task.body()
    }

    /// Returns the last entry of the conversation that the owner has been shown.
    pub fn read_up_to(&self) -> u64 {
        self.task.read_up_to()
    }

    /// Returns the conversation and the pending comments, with their lines placed on the `shown` sides.
    pub fn review(&self, shown: Option<DiffSides>) -> Result<Review> {
        Ok(self.tasks.review(&self.task, shown)?)
    }

    pub fn checks_with_output(&self) -> Result<Vec<CheckView>> {
        CheckView::with_output(&self.tasks, &self.task)
    }

    /// Returns the names of the changes to files that the owner has marked as viewed.
    pub fn viewed(&self) -> Result<HashSet<String>> {
        Ok(self.tasks.viewed(&self.task)?)
    }

    /// Returns the part of its description that the owner can edit.
    pub fn own_description(&self) -> &str {
        self.task.own_body()
    }

    /// Returns the branch of the task that it waits for, unless that has been dropped.
    pub fn parent_branch(&self) -> Option<&Branch> {
        let parent = self.task.awaited_parent()?;
        if self.view.is_parent_dropped { None } else { Some(&parent.branch) }
    }

    pub fn unfinished_followers(&self) -> Result<Vec<Branch>> {
        Ok(self.tasks.unfinished_followers(&self.task)?)
    }

    pub fn dropped_tip(&self) -> Option<Id> {
        self.task.dropped_tip()
    }

    /// Returns how often it has been merged. New work reopens a task, and so does an undo.
    pub fn count_merges(&self) -> Result<usize> {
        Ok(self.tasks.count_merges(&self.task)?)
    }

    /// Returns the methods by which a merge would be refused, each with the reason.
    pub fn refused_methods(&self) -> Result<Vec<(MergeMethod, String)>> {
        Ok(self.tasks.refused_methods(&self.task)?)
    }

    /// `None` if there is nothing to merge, or the task is closed or waits for another.
    pub fn merge_offer(&self) -> Result<Option<MergeOffer>> {
        let Some(comparison) = &self.task.comparison else {
            return Ok(None);
        };
        if !self.view.has_unmerged_work() || self.view.is_over() || self.view.after.is_some() {
            return Ok(None);
        }
        Ok(Some(MergeOffer {
            objection: self.tasks.consent(&self.task)?.objection(),
            base_tip: comparison.base,
            is_fast_forward: comparison.can_fast_forward(),
            has_inherited: !comparison.inherited.is_empty(),
            merge_message: self.tasks.merge_message(&self.task),
            squash_message: self.tasks.squash_message(&self.task)?,
        }))
    }

    pub fn work(&self) -> Result<Work> {
        let span = self.tasks.span_before_merge(&self.task)?;
        let version = self.tasks.version_at(&self.task, span.tip)?;
        // An open page reports a look at this version, and a reload must not change what is new.
        let last_read = self.tasks.last_read(&self.task, span.tip, Some(&version))?;
        Ok(Work {
            remarks: self.tasks.remarks_on(&self.task, last_read.as_ref())?,
            commits: span.commits(&self.workspace.repository.objects())?,
            dropped: Vec::new(),
            version,
            last_read,
            findings: FindingsByPath::new(),
            span,
        })
    }
}

/// `base` is the tip of the base of the submission's task.
fn span_of_submission(
    workspace: &Workspace,
    submission: &Submission,
    extent: &Extent,
    base: Option<Id>,
) -> Result<ChangeSpan> {
    // Accepting merges it into a branch that has moved, which can undo what has landed there meanwhile.
    if let Some(head) = extent.moved_head {
        return Ok(ChangeSpan::new(extent.tip, Some(head)));
    }
    let objects = workspace.repository.objects();
    let old_tip = submission.old.filter(|old| objects.has_commit(*old).unwrap_or(false));
    let Some(base) = base else {
        let first_parent = extent.commits.first().and_then(|node| node.parents.first().copied());
        return Ok(ChangeSpan {
            since: old_tip.or(first_parent),
            ..ChangeSpan::new(extent.tip, None)
        });
    };
    let is_merged = objects.contains(base, extent.tip)?;
    let base = if is_merged { extent.fork } else { Some(base) };
    Ok(ChangeSpan { since: old_tip, ..ChangeSpan::new(extent.tip, base) })
}

/// A submission stores only its first few findings for each rule. `flagged` has every path that meets a rule now.
fn findings_by_path(submission: &Submission, flagged: Vec<(Cause, BString)>) -> FindingsByPath {
    let mut findings = FindingsByPath::new();
    for finding in &submission.findings {
        if let Some(path) = &finding.path {
            findings.entry(path.as_str().into()).or_default().push(finding.clone());
        }
    }
    for (cause, path) in flagged {
        let has_cause = |findings: &[Finding]| findings.iter().any(|found| found.cause == cause);
        if !has_cause(&submission.findings) {
            continue;
        }
        let of_path = findings.entry(path.clone()).or_default();
        if !has_cause(of_path) {
            let detail = "this file meets the same rule".to_owned();
            of_path.push(Finding { cause, path: Some(path.to_string()), commit: None, detail });
        }
    }
    findings
}
