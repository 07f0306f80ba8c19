//! Accepting, rejecting and undoing a submission, and undoing a merge.

use postern_relay::{Branch, Cause, Code, Id, OwnerHint, Rule, State, Submission};
use postern_tasks::Tasks;
use postern_text::list;
use serde::Serialize;

use super::Workspace;
use crate::error::Result;
use crate::notices::Notices;
use crate::views::TaskView;

/// Dropping it waits for the owner's `on_submission` command, so show it first.
pub struct Decision {
    /// As it stands now.
    pub submission: Submission,
    /// The tip of the commits that no branch has any more, if the decision dropped any.
    pub dropped_tip: Option<Id>,
    /// After an undo: the task, if it was merged. The revert is on its branch, so its base still has the work.
    pub merged_task: Option<Box<TaskView>>,
    _notices: Option<Notices>,
}

/// What an undo has taken back.
pub enum Undone {
    Merge(RevertOutcome),
    Submission(Decision),
}

#[derive(Serialize)]
pub struct RevertOutcome {
    /// As it stands now.
    #[serde(flatten)]
    pub task: TaskView,
    /// Where the base was.
    pub old: Id,
    /// The revert.
    pub new: Id,
}

impl Workspace {
    /// Returns the number of the task's one held submission.
    pub fn held_submission_of(&self, branch: &Branch) -> Result<u64> {
        let task = self.task(branch)?;
        match &task.held[..] {
            [only] => Ok(only.number),
            [] => {
                let message = format!("nothing of {} is held", task.name);
                Err(Code::NotFound.error(message, OwnerHint::ListHeldWork).into())
            }
            several => {
                let numbers = list(several.iter().map(|held| held.number));
                let message = format!("{} has several held submissions: {numbers}", task.name);
                Err(Code::InvalidInput.error(message, "name one by its number").into())
            }
        }
    }

    /// Returns the task's submissions, newest first.
    pub fn log_of_task(&self, branch: &Branch, count: usize) -> Result<Vec<Submission>> {
        let tasks = self.tasks()?;
        let numbers = tasks.submission_numbers(&tasks.on(branch)?)?;
        let mut submissions = self.owner().submissions()?;
        submissions.retain(|submission| {
            submission.target.branch() == Some(branch) && numbers.contains(&submission.number)
        });
        Ok(submissions.into_iter().rev().take(count).collect())
    }

    /// Reverts the merge of a merged task, and the last landing of any other.
    pub fn undo_task(&self, branch: &Branch, reason: Option<String>) -> Result<Undone> {
        let tasks = self.tasks_under(&self.settings()?)?;
        let task = tasks.on(branch)?;
        if task.is_branch_merged() {
            let reverted = tasks.revert(branch, &reason.unwrap_or_default())?;
            let task = TaskView::of(&reverted.task);
            return Ok(Undone::Merge(RevertOutcome { task, old: reverted.old, new: reverted.new }));
        }
        // The same command twice must not go on from the merge to the branch.
        if task.has_lost_work() || task.is_pruned() {
            let message =
                format!("{} is not merged now, so there is no merge to undo", task.name());
            return Err(Code::Conflict.error(message, OwnerHint::NameSubmission).into());
        }
        let mut submissions = self.log_of_task(branch, usize::MAX)?.into_iter();
        let Some(last) = submissions.find(|submission| submission.state == State::Landed) else {
            let message = format!("{} is not merged, and has no landed submission", task.name());
            return Err(Code::NotFound.error(message, "there is nothing to undo").into());
        };
        self.undo(last.number, reason).map(Undone::Submission)
    }

    /// With no number, it takes the only held submission.
    pub fn accept(&self, number: Option<u64>) -> Result<Decision> {
        self.decide(|| Tasks::accept(&self.repository, number))
    }

    /// With no number, it takes the only held submission.
    pub fn reject(&self, number: Option<u64>, reason: Option<String>) -> Result<Decision> {
        self.decide(|| self.owner().reject(number, reason))
    }

    pub fn undo(&self, number: u64, reason: Option<String>) -> Result<Decision> {
        let merged_task = self.merged_task_of(number).map(Box::new);
        let decision = self.decide(|| self.owner().undo(number, reason))?;
        Ok(Decision { merged_task, ..decision })
    }

    /// Returns the task that a submission went to, if that is merged. Any error is left for the undo to report.
    fn merged_task_of(&self, number: u64) -> Option<TaskView> {
        let submission = self.owner().submission(Some(number)).ok()?;
        let task = self.tasks().ok()?.on(submission.target.branch()?).ok()?;
        if task.is_branch_merged() { Some(TaskView::of(&task)) } else { None }
    }

    /// Nothing is decided while the settings are broken, since no notice of it could be sent.
    fn decide(&self, act: impl FnOnce() -> postern_relay::Result<Submission>) -> Result<Decision> {
        let settings = self.settings()?;
        let submission = act()?;
        let notices = Notices::for_submissions(&settings, &self.repository, &self.reporter);
        if let Some(notices) = &notices {
            notices.send_submission(&submission);
        }
        let dropped_tip = dropped_tip(&submission);
        Ok(Decision { submission, dropped_tip, merged_task: None, _notices: notices })
    }
}

fn dropped_tip(submission: &Submission) -> Option<Id> {
    let rewrites =
        submission.findings.iter().any(|finding| finding.cause == Cause::Rule(Rule::Rewrites));
    match submission.state {
        State::Rejected => submission.new,
        State::Landed if rewrites && !submission.merged => submission.old,
        _ => None,
    }
}
