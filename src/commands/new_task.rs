//! The flags that describe a new task, which `task add` and `run` both have.

use std::path::PathBuf;

use postern_app::Workspace;
use postern_app::error::Result;
use postern_app::invitation::Invitation;
use postern_relay::Branch;
use postern_tasks::{MAX_BODY_SIZE, NewTask, TaskStart};
use postern_text::escape;

use super::block_on;
use crate::meter::Meter;
use crate::{terminal, typed_text};

#[derive(clap::Args)]
pub struct BodyFlags {
    /// A longer description
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with = "body_file")]
    body: Option<String>,
    /// A file with a longer description, or - for stdin
    #[arg(long, value_name = "FILE")]
    body_file: Option<PathBuf>,
}

impl BodyFlags {
    pub fn read(self) -> Result<Option<String>> {
        match &self.body_file {
            Some(file) => typed_text::read(file, MAX_BODY_SIZE).map(Some),
            None => Ok(self.body),
        }
    }
}

#[derive(clap::Args)]
pub struct NewTaskFlags {
    #[command(flatten)]
    body: BodyFlags,
    /// Take the title and description from this issue in origin's tracker. The agent is told that other people wrote them
    #[arg(long, value_name = "N", value_parser = issue_number)]
    pub issue: Option<u64>,
    /// The branch to start from and merge into [default: the repository's default branch]
    #[arg(long, value_name = "BRANCH")]
    base: Option<Branch>,
    /// Build on this task's work, and merge only after it, into the same branch
    #[arg(long, value_name = "TASK", conflicts_with = "base")]
    after: Option<String>,
}

fn issue_number(typed: &str) -> std::result::Result<u64, &'static str> {
    typed.trim_start_matches('#').parse().map_err(|_| "give the issue's number, as in 42")
}

impl NewTaskFlags {
    pub fn is_any_given(&self) -> bool {
        self.body.body.is_some()
            || self.body.body_file.is_some()
            || self.after.is_some()
            || self.issue.is_some()
            || self.base.is_some()
    }

    /// Reads the description, from a file or the tracker if need be.
    pub fn describe(
        self,
        workspace: &Workspace,
        name: String,
        title: Option<String>,
    ) -> Result<NewTask> {
        let start = match &self.after {
            Some(parent) => TaskStart::After(workspace.branch_of_task(parent)?),
            None => TaskStart::Base(self.base),
        };
        let body = self.body.read()?.unwrap_or_default();
        let mut new = NewTask { name, title: String::new(), body, issue: None, start };
        if let Some(number) = self.issue {
            let meter = Meter::new();
            let (title, issue) =
                block_on(meter.during(workspace.fetch_issue(number, Some(meter.on_progress()))))?;
            new.title = title;
            new.issue = Some(issue);
        }
        if let Some(title) = title {
            new.title = title;
        }
        Ok(new)
    }
}

/// Makes the task. Someone who is on another branch than the default one may expect it to start from there, so they are told.
pub fn add(workspace: &Workspace, new: &NewTask) -> Result<Invitation> {
    let invitation = workspace.asking_about_secrets(|| workspace.add_task(new.clone()))?;
    if let TaskStart::Base(None) = new.start
        && let Some(base) = &invitation.task.base
        // The task is made, so nothing may now keep its token from being shown.
        && let Ok(Some(current)) = workspace.other_base_checked_out(base)
    {
        terminal::note(escape(&format!(
            "You are on {current}, but a task starts from {base} unless you give --base."
        )));
    }
    Ok(invitation)
}
