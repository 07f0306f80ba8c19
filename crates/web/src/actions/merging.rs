//! Running a task's checks, and merging it. No reply waits for a check.

use std::sync::Arc;

use postern_git::{Branch, Id};
use postern_tasks::{MergeMethod, MergeRequest};
use serde::Deserialize;

use super::background::{note_failed_merge, start_job};
use super::{NextStep, TaskFields, typed_text};
use crate::failure::Result;
use crate::jobs::AskedMerge;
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

pub fn dismiss_failed_merge(site: &Arc<Site>, task: TaskFields) -> Result<NextStep> {
    site.workspace.set_failed_merge(task.serial, None)?;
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
    site.workspace.set_failed_merge(task.serial, None)?;
    let error = match site.workspace.plan_waiting_merge(&request, task.serial) {
        Ok(Some(waiting)) => {
            let address = address_of_checks(&task);
            start_job(site, task, None, Some(AskedMerge { shown: form.shown, waiting }))?;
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
    note_failed_merge(site, &task, form.shown, error.into())?;
    Ok(NextStep::GoKeepingDrafts(format!(
        "changes?{}&new=true",
        query_of(&task.branch, Some(task.serial))
    )))
}

fn address_of_checks(task: &TaskFields) -> String {
    format!("task?{}#checks", query_of(&task.branch, Some(task.serial)))
}
