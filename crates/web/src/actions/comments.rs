//! Writing to a task's agent.

use std::num::NonZero;
use std::sync::Arc;

use postern_git::{Branch, Id};
use postern_tasks::{CommentAnchor, FileLines, Update};
use serde::Deserialize;

use super::NextStep;
use crate::failure::{Failure, Result};
use crate::site::Site;

#[derive(Deserialize)]
pub struct CommentForm {
    branch: Branch,
    text: String,
    reply_to: Option<u64>,
    /// Keep it, to be sent with the rest of a review.
    #[serde(default)]
    pending: bool,
    /// With these, it is on lines of a file as this commit has it.
    commit: Option<Id>,
    path: Option<String>,
    first: Option<NonZero<usize>>,
    last: Option<NonZero<usize>>,
    #[serde(default)]
    removed: bool,
}

pub fn add(site: &Arc<Site>, form: CommentForm) -> Result<NextStep> {
    let at = match (form.path, form.first.zip(form.last)) {
        (None, None) => None,
        (Some(path), Some((first, last))) if first <= last => {
            let lines = FileLines { path, range: first.get()..=last.get() };
            Some(CommentAnchor {
                lines,
                commit: form.commit,
                other_path: None,
                is_removed: form.removed,
            })
        }
        _ => return Err(Failure::bad_request("no such lines")),
    };
    let update = Update { comment: Some(form.text), reply_to: form.reply_to, at, ready: false };
    if form.pending {
        site.workspace.add_pending_comment(&form.branch, &update)?;
    } else {
        site.workspace.comment(&form.branch, &update)?;
    }
    Ok(NextStep::Update)
}

#[derive(Deserialize)]
pub struct PendingForm {
    branch: Branch,
    id: u32,
    /// With none, it is deleted.
    text: Option<String>,
}

pub fn change_pending(
    site: &Arc<Site>,
    PendingForm { branch, id, text }: PendingForm,
) -> Result<NextStep> {
    site.workspace.change_pending_comment(&branch, id.into(), text)?;
    Ok(NextStep::Update)
}

#[derive(Deserialize)]
pub struct ReviewForm {
    branch: Branch,
    text: String,
}

pub fn send_review(site: &Arc<Site>, ReviewForm { branch, text }: ReviewForm) -> Result<NextStep> {
    site.workspace.send_review(&branch, text)?;
    Ok(NextStep::say("Sent to the agent."))
}

#[derive(Deserialize)]
pub struct ResolutionForm {
    branch: Branch,
    first: u64,
    last: u64,
    resolved: bool,
}

pub fn resolve(site: &Arc<Site>, form: ResolutionForm) -> Result<NextStep> {
    site.workspace.resolve_thread(&form.branch, form.first..=form.last, form.resolved)?;
    Ok(NextStep::Update)
}
