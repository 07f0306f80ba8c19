//! Running a task's checks, and merging it. No reply waits for a check.

use std::sync::Arc;

use postern_app::workspace::{CheckPlan, WaitingMerge};
use postern_git::{Branch, Id};
use postern_tasks::{CheckWatcher, MergeMethod, MergeRequest};
use serde::Deserialize;

use super::{NextStep, TaskFields, typed_text};
use crate::failure::Result;
use crate::jobs::{JobStart, Recorder};
use crate::site::Site;
use crate::views::task::query_of;

#[derive(Deserialize)]
pub struct CheckForm {
    branch: Branch,
    serial: i64,
    shown: Id,
}

/// Only the commit that the page showed runs as the owner (invariant 11).
pub fn check(site: &Arc<Site>, CheckForm { branch, serial, shown }: CheckForm) -> Result<NextStep> {
    let plan = site.workspace.plan_checks(&branch, Some(shown))?;
    let task = TaskFields { branch, serial };
    let address = address_of_checks(&task);
    start_job(site, task, Some(plan), None)?;
    Ok(NextStep::Go(address))
}

pub fn stop_checks(site: &Arc<Site>, task: TaskFields) -> Result<NextStep> {
    site.jobs.stop(task.serial);
    Ok(NextStep::Update)
}

pub fn dismiss_setback(site: &Arc<Site>, task: TaskFields) -> Result<NextStep> {
    site.jobs.forget_setback(task.serial);
    Ok(NextStep::Update)
}

#[derive(Deserialize)]
pub struct MergeForm {
    branch: Branch,
    serial: i64,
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
    let task = TaskFields { branch: form.branch, serial: form.serial };
    site.jobs.forget_setback(task.serial);
    let error = match site.workspace.plan_waiting_merge(&request, task.serial) {
        Ok(Some(waiting)) => {
            let address = address_of_checks(&task);
            start_job(site, task, None, Some(waiting))?;
            return Ok(NextStep::GoKeepingDrafts(address));
        }
        Ok(None) => match site.workspace.merge(&request) {
            Ok(outcome) => return Ok(NextStep::say(outcome.summary)),
            Err(error) => error,
        },
        Err(error) => error,
    };
    let now = site.workspace.task(&task.branch)?;
    if now.head.is_none_or(|tip| tip == form.shown) {
        return Err(error.into());
    }
    site.jobs.note_failed_merge(&now, form.shown, error.into());
    Ok(NextStep::GoKeepingDrafts(format!(
        "changes?{}&new=true",
        query_of(&task.branch, Some(task.serial))
    )))
}

fn address_of_checks(task: &TaskFields) -> String {
    format!("task?{}#checks", query_of(&task.branch, Some(task.serial)))
}

/// Runs the checks of any `plan`, and then any merge that has been asked for by then.
fn start_job(
    site: &Arc<Site>,
    task: TaskFields,
    plan: Option<CheckPlan>,
    merge: Option<WaitingMerge>,
) -> Result<()> {
    if site.jobs.begin(task.serial, merge, site.stopping.child_token())? == JobStart::New {
        let site = Arc::clone(site);
        let span = tracing::Span::current();
        tokio::task::spawn_blocking(move || span.in_scope(|| carry_out(&site, &task, plan)));
    }
    Ok(())
}

fn carry_out(site: &Site, task: &TaskFields, plan: Option<CheckPlan>) {
    let read_task = || site.workspace.read_task(&task.branch, Some(task.serial));
    let mut recorder = Recorder { jobs: &site.jobs, serial: task.serial };
    if let Some(plan) = plan
        && let Err(error) = site.workspace.run_checks(&plan, &mut recorder)
    {
        tracing::warn!(error = %error.headline(), "the checks came to no result");
        if let Ok(now) = read_task() {
            site.jobs.note_setback(&now.view, "The checks came to no result", error.into());
        }
    }
    let Some(merge) = site.jobs.merge_or_end(task.serial) else {
        return;
    };
    if let Err(error) = site.workspace.check_and_merge(&merge, &mut recorder) {
        tracing::warn!(error = %error.headline(), "a merge that waited for its checks didn't happen");
        // The owner knows of it if they have called it off themselves.
        if !recorder.wants_to_stop()
            && let Ok(now) = read_task()
            && let Some(tip) = merge.tip()
        {
            site.jobs.note_failed_merge(&now.view, tip, error.into());
        }
    }
    site.jobs.end(task.serial);
}
