//! What a project report needs of a repository: what its agents did, and what its labels mean.

use jiff::Timestamp;
use postern_relay::{State, Submission};
use postern_report::{Journal, Labels, TaskCheck, TaskNeed, TaskSize, TurnedDown};
use postern_tasks::{CheckState, Tally, Task, TaskEntry, TaskEntryKind, TaskState};

use super::Workspace;
use crate::error::Result;
use crate::news::Reporter;
use crate::settings::{Settings, user};
use crate::views::Need;

/// Returns the `[labels]` of the repository, if there is one, and for the rest the user's own. They only order and warn,
/// so a mistake in them stops nothing.
pub fn labels(workspace: Option<&Workspace>, reporter: &Reporter) -> Labels {
    let settings = workspace.map_or_else(Settings::default, Workspace::settings_or_defaults);
    let of_user = user::labels().map_err(|error| reporter.warn(error));
    settings.labels.or(of_user.unwrap_or_default())
}

impl Workspace {
    /// Returns what agents have done here at any time, which may be nothing.
    pub fn journal_for_report(&self) -> Result<Journal> {
        let mut journal = Journal { name: self.repository.name(), ..Journal::default() };
        // Opening the tasks would make the folder, and a report is no reason to.
        if !self.repository.state_folder().exists() {
            return Ok(journal);
        }
        let submissions = self.owner().submissions()?;
        journal.has_submissions = !submissions.is_empty();
        for submission in &submissions {
            if submission.state == State::Landed {
                let landed_at = submission.changed_at.unwrap_or(submission.received_at);
                journal.landed.push(submission_line(submission, landed_at, None));
            } else if submission.is_waiting() {
                journal.held.push(submission_line(
                    submission,
                    submission.received_at,
                    why_held(submission),
                ));
            }
        }
        match self.tasks_for_report() {
            Ok(tasks) => journal.tasks = tasks,
            Err(error) => {
                self.reporter.warn(error);
                journal.are_tasks_unreadable = true;
            }
        }
        Ok(journal)
    }

    fn tasks_for_report(&self) -> Result<Vec<postern_report::Task>> {
        let tasks = self.tasks()?;
        let listed = tasks.list()?;
        let gone = tasks.list_gone(listed.iter().map(|task| &task.branch))?;
        let mut tallies = tasks.tallies()?;
        let mut tally_of = |task: &Task| {
            task.serial().and_then(|serial| tallies.remove(&serial)).unwrap_or_default()
        };
        let mut lines = Vec::new();
        for task in &listed {
            lines.push(task_line(task, &tally_of(task), Need::of(task)));
        }
        for task in &gone {
            lines.push(task_line(task, &tally_of(task), None));
        }
        // The rest are branches that agents may write, and haven't.
        lines.retain(|line| line.agent.is_some() || line.needs.is_some());
        Ok(lines)
    }
}

fn submission_line(
    submission: &Submission,
    at: Timestamp,
    reason: Option<String>,
) -> postern_report::Submission {
    postern_report::Submission {
        number: submission.number,
        agent: submission.agent.clone(),
        branch: submission.target.as_str().to_owned(),
        at,
        commits: submission.commits.len(),
        subject: submission.subject.clone(),
        reason,
    }
}

fn why_held(submission: &Submission) -> Option<String> {
    match &submission.findings[..] {
        [] => None,
        [only] => Some(only.to_string()),
        [first, more @ ..] => Some(format!("{first} (and {} more)", more.len())),
    }
}

fn task_line(task: &Task, tally: &Tally, need: Option<Need>) -> postern_report::Task {
    let mut line = postern_report::Task {
        name: task.name().to_owned(),
        title: task.title().to_owned(),
        agent: task.agent().map(str::to_owned),
        merged_at: task.merged_at(),
        active_at: task.active_at(),
        worked_at: tally.worked_at.clone(),
        needs: need.map(need_for_report),
        size: task.size_of_work().map(|size| TaskSize {
            files: size.files,
            additions: size.additions,
            deletions: size.deletions,
        }),
        review_rounds: tally.review_rounds,
        checks: checks_with_results(task, tally),
        held: task.held.iter().map(|submission| submission.number).collect(),
        turned_down: tally.turned_down.iter().map(turned_down).collect(),
        ..Default::default()
    };
    if task.state() == TaskState::Closed
        && line.merged_at.is_none()
        && let Some(closing) = &tally.last_closing
    {
        line.dropped_at = Some(closing.at);
        line.dropped_because = reason_in(closing);
    }
    if let Some(run) = &task.run {
        line.tokens = Some(run.status.tokens.total());
        // An agent can work for a long time before it sends anything.
        line.worked_at.extend(run.last_action.as_ref().map(|action| action.at));
    }
    line
}

fn need_for_report(need: Need) -> TaskNeed {
    match need {
        Need::HeldWork => TaskNeed::HeldWork,
        Need::DroppedParent => TaskNeed::DroppedParent,
        Need::FailedMerge => TaskNeed::FailedMerge,
        Need::StuckRun => TaskNeed::StuckRun,
        Need::RevokedToken => TaskNeed::RevokedToken,
        Need::UnsentReview => TaskNeed::UnsentReview,
        Need::Question => TaskNeed::Question,
        Need::Review => TaskNeed::Review,
        Need::FailedCheck => TaskNeed::FailedCheck,
    }
}

/// An open task's checks stand as `postern status` shows them. Those of a task that is over stand as it left them,
/// however its base and the settings have changed since.
fn checks_with_results(task: &Task, tally: &Tally) -> Vec<TaskCheck> {
    if task.is_over() {
        let results = tally.final_checks(task).into_iter();
        return results.map(|(name, passed)| TaskCheck { name, passed }).collect();
    }
    let mut checks = Vec::new();
    for result in &task.checks {
        let passed = result.state == CheckState::Passed;
        if passed || result.state == CheckState::Failed || result.failed_on_older_base() {
            checks.push(TaskCheck { name: result.check.name.clone(), passed });
        }
    }
    checks
}

fn turned_down(entry: &TaskEntry) -> TurnedDown {
    TurnedDown {
        number: entry.submission.unwrap_or_default(),
        at: entry.at,
        undone: entry.kind == TaskEntryKind::Undone,
        reason: reason_in(entry),
    }
}

fn reason_in(entry: &TaskEntry) -> Option<String> {
    if entry.text.trim().is_empty() { None } else { Some(entry.text.clone()) }
}
