//! A task's life: making it, checking it, merging or closing it, and clearing it away.

use std::sync::Arc;

use postern_git::{Branch, Id};
use postern_relay::{Code, Consent};
use postern_tasks::{MergeMethod, MergeRequest, NewTask, Tasks};
use serde::{Deserialize, Serialize};

use super::{NextStep, typed_text};
use crate::checks::Recorder;
use crate::failure::Result;
use crate::host::Invitation;
use crate::site::Site;
use crate::templates::Template;
use crate::views::task::TaskSummary;

#[derive(Deserialize)]
pub struct NewTaskForm {
    name: String,
    title: String,
    body: String,
    base: Option<Branch>,
}

#[derive(Serialize)]
struct InvitationFragment {
    invitation: Invitation,
    task: TaskSummary,
}

impl Template for InvitationFragment {
    const FILE: &str = "invitation.html";
}

pub fn add(
    site: &Arc<Site>,
    NewTaskForm { name, title, body, base }: NewTaskForm,
) -> Result<NextStep> {
    let new = NewTask { name: name.trim().to_owned(), title, body, issue: None, base };
    let (task, token) = site.tasks()?.add(new)?;
    let invitation = site.host.invitation(&site.repository, &task, &token)?;
    let fragment = InvitationFragment { invitation, task: TaskSummary::of(&task) };
    site.templates.render(&fragment).map(NextStep::Show)
}

#[derive(Deserialize)]
pub struct CheckForm {
    branch: Branch,
    shown: Id,
}

/// Starts the checks, on only the commit that the page showed (invariant 11). The reply does not wait for the results.
pub fn check(site: &Arc<Site>, CheckForm { branch, shown }: CheckForm) -> Result<NextStep> {
    let settings = site.host.settings(&site.repository)?.tasks;
    let tasks = Tasks::open(&site.repository, settings.clone())?;
    let task = tasks.at_rest(&branch)?;
    let consent = if task.tip == Some(shown) { tasks.consent(&task)? } else { Consent::OtherTip };
    if let Some(objection) = consent.objection() {
        let message = format!("{} {objection}", task.name());
        return Err(Code::StaleHead
            .error(message, "nothing was run; read what is new first")
            .into());
    }
    if site.runs.begin(&branch, site.stopping.child_token()) {
        let site = Arc::clone(site);
        tokio::task::spawn_blocking(move || {
            let folder = site.host.checks_folder(&site.repository);
            let mut recorder = Recorder { runs: &site.runs, branch: &task.branch };
            let outcome = Tasks::open(&site.repository, settings.clone()).and_then(|tasks| {
                tasks.run_checks(&task, &settings.checks, &folder, &mut recorder)
            });
            site.runs.end(&task.branch, outcome.map(drop).map_err(Into::into));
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
    let tasks = Tasks::open(&site.repository, site.host.settings(&site.repository)?.tasks)?;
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
    match tasks.merge(&request) {
        Ok(merged) => Ok(NextStep::say(merged.describe(form.method))),
        Err(_) if tasks.on(&form.branch)?.tip.is_some_and(|tip| tip != form.shown) => {
            Ok(NextStep::go("changes", &form.branch, "&new=true&not_merged=true"))
        }
        Err(error) => Err(error.into()),
    }
}

pub fn close(site: &Arc<Site>, TaskForm { branch, reason }: TaskForm) -> Result<NextStep> {
    let task = site.tasks()?.close(&branch, &reason)?;
    Ok(NextStep::say(format!("Closed {}.", task.name())))
}

pub fn reopen(site: &Arc<Site>, TaskForm { branch, .. }: TaskForm) -> Result<NextStep> {
    let task = site.tasks()?.reopen(&branch)?;
    Ok(NextStep::say(format!("Reopened {}.", task.name())))
}

pub fn prune(site: &Arc<Site>, TaskForm { branch, .. }: TaskForm) -> Result<NextStep> {
    let tasks = site.tasks()?;
    let Some(task) = tasks.prunable(vec![tasks.on(&branch)?])?.pop() else {
        let message = format!("{branch} can't be cleared away now");
        let hint = "nothing was changed; only a merged task with no held work can be";
        return Err(Code::Conflict.problem(message, hint).into());
    };
    tasks.prune(&task)?;
    Ok(NextStep::Go("inbox".to_owned()))
}
