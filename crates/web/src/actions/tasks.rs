//! A task's life: making it, checking it, merging or closing it, and clearing it away.

use std::sync::Arc;

use postern_git::{Branch, Id};
use postern_tasks::{MergeMethod, MergeRequest, NewTask, TaskStart};
use serde::{Deserialize, Serialize};

use super::{NextStep, typed_text};
use crate::checks::Recorder;
use crate::failure::Result;
use crate::site::Site;
use crate::templates::Template;

#[derive(Deserialize)]
pub struct NewTaskForm {
    name: String,
    title: String,
    body: String,
    base: Option<Branch>,
}

#[derive(Serialize)]
struct InvitationFragment {
    title: String,
    /// What the task lets agents read, and what is still to be done before one can start.
    notes: String,
    connect_command: String,
    clone_command: String,
    mcp_entry: String,
    prompt: String,
}

impl Template for InvitationFragment {
    const FILE: &str = "invitation.html";
}

pub fn add(
    site: &Arc<Site>,
    NewTaskForm { name, title, body, base }: NewTaskForm,
) -> Result<NextStep> {
    let new = NewTask {
        name: name.trim().to_owned(),
        title,
        body,
        issue: None,
        start: TaskStart::Base(base),
    };
    let invitation = site.workspace.add_task(new)?;
    let mut notes = invitation.exposure;
    for warning in &invitation.warnings {
        notes += &format!("\nBut {warning}: {}.", warning.hint.as_deref().unwrap_or_default());
    }
    let fragment = InvitationFragment {
        title: invitation.task.title,
        notes,
        connect_command: invitation.connect_command,
        clone_command: invitation.ways_in.clone_command,
        mcp_entry: invitation.ways_in.mcp_entry,
        prompt: invitation.prompt,
    };
    site.templates.render(&fragment).map(NextStep::Show)
}

#[derive(Deserialize)]
pub struct CheckForm {
    branch: Branch,
    shown: Id,
}

/// Starts the checks. Only the commit that the page showed runs as the owner (invariant 11). The reply does not wait for the results.
pub fn check(site: &Arc<Site>, CheckForm { branch, shown }: CheckForm) -> Result<NextStep> {
    let plan = site.workspace.plan_checks(&branch, Some(shown))?;
    if site.runs.begin(&branch, site.stopping.child_token()) {
        let site = Arc::clone(site);
        let branch = branch.clone();
        let span = tracing::Span::current();
        tokio::task::spawn_blocking(move || {
            let _entered = span.enter();
            let mut recorder = Recorder { runs: &site.runs, branch: &branch };
            let outcome = site.workspace.run_checks(&plan, &mut recorder);
            if let Err(error) = &outcome {
                tracing::warn!(%error, "the checks came to no result");
            }
            site.runs.end(&branch, outcome.map(drop).map_err(Into::into));
        });
    }
    Ok(NextStep::go("task", &branch, "#checks"))
}

#[derive(Deserialize)]
pub struct TaskForm {
    branch: Branch,
    #[serde(default)]
    reason: String,
}

pub fn stop_checks(site: &Arc<Site>, TaskForm { branch, .. }: TaskForm) -> Result<NextStep> {
    site.runs.stop(&branch);
    Ok(NextStep::Update)
}

#[derive(Deserialize)]
pub struct MergeForm {
    branch: Branch,
    shown: Id,
    method: MergeMethod,
    #[serde(default)]
    merge_message: String,
    #[serde(default)]
    squash_message: String,
    #[serde(default)]
    ignores_checks: bool,
}

pub fn merge(site: &Arc<Site>, form: MergeForm) -> Result<NextStep> {
    let typed =
        if form.method == MergeMethod::Squash { form.squash_message } else { form.merge_message };
    let request = MergeRequest {
        branch: form.branch.clone(),
        method: form.method,
        message: typed_text(&typed),
        expected_tip: Some(form.shown),
        ignores_checks: form.ignores_checks,
        ignores_unread: false,
    };
    match site.workspace.merge(&request) {
        Ok(outcome) => Ok(NextStep::say(outcome.summary)),
        Err(_) if site.workspace.task(&form.branch)?.head.is_some_and(|tip| tip != form.shown) => {
            Ok(NextStep::go("changes", &form.branch, "&new=true&not_merged=true"))
        }
        Err(error) => Err(error.into()),
    }
}

pub fn close(site: &Arc<Site>, TaskForm { branch, reason }: TaskForm) -> Result<NextStep> {
    let task = site.workspace.close_task(&branch, &reason)?.task;
    Ok(NextStep::say(format!("Closed {}.", task.name)))
}

pub fn reopen(site: &Arc<Site>, TaskForm { branch, .. }: TaskForm) -> Result<NextStep> {
    let task = site.workspace.reopen_task(&branch)?;
    Ok(NextStep::say(format!("Reopened {}.", task.name)))
}

pub fn prune(site: &Arc<Site>, TaskForm { branch, .. }: TaskForm) -> Result<NextStep> {
    site.workspace.prune_task(&branch)?;
    Ok(NextStep::Go("inbox".to_owned()))
}
