//! What a project report needs of a repository: what its agents did, and what its labels mean.

use jiff::Timestamp;
use postern_relay::{State, Submission};
use postern_report::{Journal, Labels};
use postern_tasks::Task;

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
    /// `None` if no agent has ever sent anything.
    pub fn journal_for_report(&self) -> Result<Option<Journal>> {
        let submissions = self.owner().submissions()?;
        if submissions.is_empty() {
            return Ok(None);
        }
        let mut journal = Journal {
            name: self.repository.name(),
            landed: Vec::new(),
            held: Vec::new(),
            merged_tasks: Vec::new(),
            waiting_tasks: Vec::new(),
        };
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
        if let Err(error) = self.add_tasks_to(&mut journal) {
            self.reporter.warn(error);
        }
        Ok(Some(journal))
    }

    fn add_tasks_to(&self, journal: &mut Journal) -> Result<()> {
        let tasks = self.tasks()?;
        let listed = tasks.list()?;
        for task in listed.iter().chain(&tasks.list_gone(&listed)?) {
            journal.merged_tasks.extend(task_line(task, task.merged_at()));
        }
        for task in &listed {
            // Held work has a list of its own.
            if Need::of(task).is_some_and(|need| need != Need::HeldWork) {
                journal.waiting_tasks.extend(task_line(task, task.active_at()));
            }
        }
        Ok(())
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

/// `None` for a task that no agent has worked on, or that has no such time.
fn task_line(task: &Task, at: Option<Timestamp>) -> Option<postern_report::Task> {
    Some(postern_report::Task {
        name: task.name().to_owned(),
        title: task.title().to_owned(),
        agent: task.agent()?.to_owned(),
        at: at?,
    })
}
