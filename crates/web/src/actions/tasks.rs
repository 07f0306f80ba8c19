//! Changing a task, ending it without a merge, and clearing it away.

use std::sync::Arc;

use postern_git::Branch;
use postern_tasks::{TaskEdit, TaskStart};
use postern_text::list;
use serde::Deserialize;

use super::{NextStep, TaskFields};
use crate::failure::Result;
use crate::site::Site;

#[derive(Deserialize)]
pub struct EditForm {
    branch: Branch,
    title: String,
    body: String,
}

pub fn edit(site: &Arc<Site>, EditForm { branch, title, body }: EditForm) -> Result<NextStep> {
    let edit = TaskEdit { title: Some(title), body: Some(body) };
    let (_, has_changed) = site.workspace.edit_task(&branch, &edit)?;
    Ok(NextStep::say(if has_changed {
        "Saved. The agent is told."
    } else {
        "Nothing has changed."
    }))
}

/// Lets a task go on with only its own changes, after the one before it was dropped.
pub fn leave_parent(site: &Arc<Site>, TaskFields { branch, .. }: TaskFields) -> Result<NextStep> {
    let base = site.workspace.task(&branch)?.base;
    site.workspace.retarget_task(&branch, &TaskStart::Base(base))?;
    Ok(NextStep::Update)
}

#[derive(Deserialize)]
pub struct EndingForm {
    branch: Branch,
    #[serde(default)]
    reason: String,
}

pub fn close(site: &Arc<Site>, EndingForm { branch, reason }: EndingForm) -> Result<NextStep> {
    let closed = site.workspace.close_task(&branch, &reason)?;
    Ok(NextStep::say(format!(
        "Closed {}.{}",
        closed.task.name,
        describe_stranded(&closed.stranded)
    )))
}

pub fn drop_task(site: &Arc<Site>, EndingForm { branch, reason }: EndingForm) -> Result<NextStep> {
    let dropped = site.workspace.drop_task(&branch, &reason)?;
    let mut words = format!("Dropped {}.", dropped.task.name);
    if let Some(tip) = dropped.deleted.and_then(|deleted| deleted.head) {
        words += &format!(" Its branch was at {}.", tip.short());
    }
    Ok(NextStep::say(words + &describe_stranded(&dropped.stranded)))
}

fn describe_stranded(names: &[String]) -> String {
    if names.is_empty() {
        return String::new();
    }
    format!(" What came after it now needs you: {}.", list(names))
}

pub fn reopen(site: &Arc<Site>, task: TaskFields) -> Result<NextStep> {
    let task = site.workspace.reopen_task(&task.branch)?;
    Ok(NextStep::say(format!("Reopened {}.", task.name)))
}

pub fn prune(site: &Arc<Site>, task: TaskFields) -> Result<NextStep> {
    site.workspace.prune_task(&task.branch)?;
    Ok(NextStep::Go("inbox".to_owned()))
}
