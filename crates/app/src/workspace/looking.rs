//! Showing the owner a change, and recording that they have looked at it (invariant 10).
//!
//! For a diff on a terminal, each look is recorded before anything is shown, since the owner may accept or merge from
//! another terminal while the pager is open. If showing fails, the looks are taken back. A page records its own look
//! afterwards, once it is on the screen.

use std::io::Write;

use bstr::BString;
use postern_git::CommitSet;
use postern_relay::{Branch, Submission, SubmissionContext, WorkVersion};
use postern_tasks::{ChangeSpan, Look, PrintableChange, Rewrite, Task, Tasks};

use super::Workspace;
use crate::error::{Error, Result};
use crate::views::TaskView;

pub struct DiffOptions {
    /// Only the list of files will be shown.
    pub is_summary: bool,
    /// Leave out what the owner has read.
    pub only_new: bool,
    /// If there are any, only the changes at or under these paths will be shown.
    pub paths: Vec<BString>,
}

pub struct TaskDiff {
    pub task: TaskView,
    /// What the change itself doesn't show.
    pub remarks: Vec<String>,
    /// `None` if all of the task's work is held.
    pub change: Option<PrintableChange>,
    pub held: Vec<SubmissionDiff>,
}

/// A submission, with what its task says of it.
pub struct SubmissionDiff {
    pub submission: Submission,
    pub context: SubmissionContext,
    /// Set if it rewrites its branch and changes nothing in the task's own work.
    pub rewrite: Option<Rewrite>,
}

impl Workspace {
    pub fn show_task_diff(
        &self,
        branch: &Branch,
        options: &DiffOptions,
        show: impl FnOnce(TaskDiff) -> Result<()>,
    ) -> Result<()> {
        let tasks = self.tasks()?;
        let mut looks = RecordedLooks::new(self);
        let outcome = looks.at_task(&tasks, branch, options).and_then(show);
        if outcome.is_err() {
            looks.take_back(Some(&tasks))?;
        }
        outcome
    }

    /// With no number, it takes the only held submission. That can be read whatever has become of the tasks.
    pub fn show_submission_diff(
        &self,
        number: Option<u64>,
        show: impl FnOnce(&SubmissionDiff) -> Result<()>,
    ) -> Result<()> {
        let tasks = self.tasks().map_err(|error| self.reporter.warn(error)).ok();
        let submission = self.owner().submission(number)?;
        let task = match (&tasks, submission.target.branch()) {
            (Some(tasks), Some(branch)) => tasks.on(branch).ok(),
            _ => None,
        };
        let mut looks = RecordedLooks::new(self);
        let in_task = tasks.as_ref().zip(task.as_ref());
        let outcome = looks
            .at_submission(submission, in_task, Look::Submission, false)
            .and_then(|diff| show(&diff));
        if outcome.is_err() {
            looks.take_back(tasks.as_ref())?;
        }
        outcome
    }

    /// Writes a submission's commits, with their patches.
    pub fn write_submission_diff(
        &self,
        diff: &SubmissionDiff,
        output: &mut dyn Write,
    ) -> postern_relay::Result<()> {
        let policy = self.settings_or_defaults().policy;
        self.owner().write_diff(&diff.submission, diff.context, &policy, output)
    }

    /// Records that a page has shown this version of a task. A look at only a part counts as one at a summary does.
    pub fn note_look_at_task(
        &self,
        branch: &Branch,
        shown: &WorkVersion,
        is_whole: bool,
    ) -> Result<()> {
        let tasks = self.tasks()?;
        let task = tasks.on(branch)?;
        if is_whole {
            tasks.note_look_at_whole(&task, shown)?;
        } else {
            tasks.note_look_at_summary(&task, shown)?;
        }
        Ok(())
    }

    /// Records that a page has shown a submission, as building on `forks`.
    pub fn note_look_at_submission(&self, number: u64, forks: CommitSet) -> Result<()> {
        let submission = self.owner().submission(Some(number))?;
        let current = self.owner().version_of(&submission)?;
        let shown = WorkVersion { forks, ..current.clone() };
        self.owner().note_look(&submission, &shown)?;
        if shown == current
            && let Some(branch) = submission.target.branch()
            && let Ok(tasks) = self.tasks()
            && let Ok(task) = tasks.on(branch)
        {
            tasks.note_look_at_submission(&task, &submission, shown.tip)?;
        }
        Ok(())
    }
}

/// The looks that one diff has recorded so far.
struct RecordedLooks<'a> {
    workspace: &'a Workspace,
    at_tasks: Vec<i64>,
    /// The waiting submissions that had not been looked at before.
    first_at_submissions: Vec<Submission>,
}

impl<'a> RecordedLooks<'a> {
    fn new(workspace: &'a Workspace) -> Self {
        Self { workspace, at_tasks: Vec::new(), first_at_submissions: Vec::new() }
    }

    fn at_task(
        &mut self,
        tasks: &Tasks,
        branch: &Branch,
        options: &DiffOptions,
    ) -> Result<TaskDiff> {
        let task = tasks.on(branch)?;
        let mut diff = TaskDiff {
            task: TaskView::of(&task),
            remarks: Vec::new(),
            change: None,
            held: Vec::new(),
        };
        let repository = self.workspace.repository();
        let start_printing = |span: ChangeSpan| {
            span.net_change(repository)?.start_printing(options.is_summary, options.paths.clone())
        };
        if task.is_pruned() && task.held.is_empty() {
            diff.change = Some(start_printing(tasks.span_before_merge(&task)?)?);
            return Ok(diff);
        }
        let is_all_held = task.tip.is_none() && !task.held.is_empty();
        let is_partial = options.is_summary || !options.paths.is_empty();
        if is_partial || !is_all_held {
            let mut span = if options.only_new || task.is_pruned() {
                task.span().map_err(postern_relay::Error::from)?
            } else {
                tasks.span_before_merge(&task)?
            };
            let version = tasks.version_at(&task, span.tip)?;
            let last_read = tasks.last_read(&task, span.tip, None)?;
            if options.only_new
                && let Some(read) = &last_read
            {
                span = span.after(read);
            }
            diff.change = Some(start_printing(span)?);
            diff.remarks = tasks.remarks_on(&task, last_read.as_ref())?;
            if is_partial {
                self.at_tasks.extend(tasks.note_look_at_summary(&task, &version)?);
                return Ok(diff);
            }
            self.at_tasks.extend(tasks.note_look_at_whole(&task, &version)?);
        }
        for submission in &task.held {
            let held = self.at_submission(
                submission.clone(),
                Some((tasks, &task)),
                Look::Held,
                options.only_new,
            )?;
            if !options.only_new || self.first_at_submissions.contains(submission) {
                diff.held.push(held);
            }
        }
        Ok(diff)
    }

    /// A look that can't be recorded doesn't keep the owner from reading. It only fails to count.
    fn at_submission(
        &mut self,
        submission: Submission,
        in_task: Option<(&Tasks, &Task)>,
        kind: Look,
        only_new: bool,
    ) -> Result<SubmissionDiff> {
        let owner = self.workspace.owner();
        let version = owner.version_of(&submission)?;
        match owner.note_look(&submission, &version) {
            Ok(true) => self.first_at_submissions.push(submission.clone()),
            Ok(false) => {}
            Err(error) => {
                self.warn("`postern accept` won't know that you have read this", error.into())
            }
        }
        let Some((tasks, task)) = in_task else {
            return Ok(SubmissionDiff {
                submission,
                context: SubmissionContext::default(),
                rewrite: None,
            });
        };
        let (context, rewrite) = tasks.context_of(task, &submission, only_new)?;
        let recorded = if kind == Look::Held {
            let shown = tasks.version_at(task, version.tip);
            shown.and_then(|shown| tasks.note_look(task, kind, &shown)).map(|look| vec![look])
        } else {
            tasks.note_look_at_submission(task, &submission, version.tip)
        };
        match recorded {
            Ok(looks) => self.at_tasks.extend(looks),
            Err(error) => {
                self.warn("`postern merge` won't know that you have read this", error.into())
            }
        }
        Ok(SubmissionDiff { submission, context, rewrite })
    }

    fn warn(&self, consequence: &str, error: Error) {
        self.workspace.reporter().warn(error.prefixed(consequence));
    }

    fn take_back(self, tasks: Option<&Tasks>) -> Result<()> {
        for submission in &self.first_at_submissions {
            self.workspace.owner().forget_look(submission)?;
        }
        if let Some(tasks) = tasks {
            for look in self.at_tasks {
                tasks.forget_look(look)?;
            }
        }
        Ok(())
    }
}
