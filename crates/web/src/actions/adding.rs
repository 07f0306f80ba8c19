//! Making a task, and giving it to an agent: one that Postern starts, or one that is sent an invitation.

use std::sync::Arc;

use postern_app::invitation::Invitation;
use postern_git::Branch;
use postern_relay::Code;
use postern_tasks::{NewTask, TaskStart};
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;

use super::runs::request_for;
use super::{NextStep, TaskFields, typed_text};
use crate::failure::{Failure, Result};
use crate::site::Site;
use crate::templates::Template;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NewTaskForm {
    name: String,
    title: String,
    body: String,
    /// A base, or else the serial of the task to come after, a space and that task's branch.
    start: String,
    issue: String,
    /// With none, the owner starts one themselves.
    agent: String,
    model: String,
}

#[derive(Serialize)]
struct InvitationFragment {
    title: String,
    /// What the task lets agents read, and what is still to be done before one can start.
    notes: String,
    /// What follows `postern`.
    connect_arguments: String,
    clone_command: String,
    mcp_entry: String,
    prompt: String,
}

impl Template for InvitationFragment {
    const FILE: &str = "invitation.html";
}

/// The task is made only once its agent is known to be ready.
pub fn add(site: &Arc<Site>, form: NewTaskForm) -> Result<NextStep> {
    let mut choice = None;
    if !form.agent.is_empty() {
        choice = Some(site.workspace.choose_run(None, request_for(&form.agent, &form.model))?);
    }
    let invitation = site.workspace.add_task(describe_task(site, form)?)?;
    let Some(choice) = choice else {
        return show(site, invitation);
    };
    let task = invitation.task;
    if let Err(error) = site.workspace.start_run(&task.branch, choice) {
        site.jobs.note_setback(&task, "The task is made, but its agent didn't start", error.into());
    }
    Ok(NextStep::go("agent", &task.branch))
}

fn describe_task(site: &Site, form: NewTaskForm) -> Result<NewTask> {
    let mut new = NewTask {
        name: form.name.trim().to_owned(),
        title: form.title,
        body: form.body,
        issue: None,
        start: start_of(site, &form.start)?,
    };
    if let Some(typed) = typed_text(&form.issue) {
        let Ok(number) = typed.trim_start_matches('#').parse() else {
            let message = format!("`{typed:.40}` is not an issue's number");
            return Err(Code::InvalidInput
                .problem(message, "give only the number, as in 42")
                .into());
        };
        let (title, issue) =
            Handle::current().block_on(site.workspace.fetch_issue(number, None))?;
        new.issue = Some(issue);
        if new.title.trim().is_empty() {
            new.title = title;
        }
    }
    Ok(new)
}

fn start_of(site: &Site, chosen: &str) -> Result<TaskStart> {
    if chosen.is_empty() {
        return Ok(TaskStart::Base(None));
    }
    let Some((serial, branch)) = chosen.split_once(' ') else {
        return Ok(TaskStart::Base(Some(chosen.parse().map_err(Failure::bad_request)?)));
    };
    let parent: Branch = branch.parse().map_err(Failure::bad_request)?;
    site.workspace.require_current_task(&parent, serial.parse().map_err(Failure::bad_request)?)?;
    Ok(TaskStart::After(parent))
}

pub fn invite_again(site: &Arc<Site>, task: TaskFields) -> Result<NextStep> {
    show(site, site.workspace.invite_again(&task.branch)?)
}

fn show(site: &Site, invitation: Invitation) -> Result<NextStep> {
    let mut notes = format!("{}\n{}", invitation.exposure, invitation.share_advice);
    for warning in &invitation.warnings {
        notes += &format!("\nBut {warning}: {}.", warning.hint.as_deref().unwrap_or_default());
    }
    let fragment = InvitationFragment {
        title: invitation.task.title,
        notes,
        connect_arguments: invitation.connect_command.trim_start_matches("postern ").to_owned(),
        clone_command: invitation.ways_in.clone_command,
        mcp_entry: invitation.ways_in.mcp_entry,
        prompt: invitation.prompt,
    };
    site.templates.render(&fragment).map(NextStep::Show)
}
