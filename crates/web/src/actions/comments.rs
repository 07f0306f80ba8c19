//! Writing to a task's agent.

use std::num::NonZero;
use std::sync::Arc;

use postern_git::{Branch, Id};
use postern_tasks::{Author, CommentAnchor, FileLines, Update};
use serde::Deserialize;

use super::Done;
use crate::failure::{Failure, Result};
use crate::site::Site;

#[derive(Deserialize)]
pub struct Comment {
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

pub fn add(site: &Arc<Site>, it: Comment) -> Result<Done> {
    let at = match (it.path, it.first.zip(it.last)) {
        (None, None) => None,
        (Some(path), Some((first, last))) if first <= last => {
            let lines = FileLines { path, range: first.get()..=last.get() };
            Some(CommentAnchor { lines, commit: it.commit, is_removed: it.removed })
        }
        _ => return Err(Failure::bad_request("no such lines")),
    };
    let update = Update { comment: Some(it.text), reply_to: it.reply_to, at, ready: false };
    let (tasks, task) = site.task(&it.branch)?;
    match it.pending {
        true => tasks.add_pending(&task, &update)?,
        false => drop(tasks.update(&it.branch, &Author::Owner, &update)?),
    }
    Ok(Done::Update)
}

#[derive(Deserialize)]
pub struct Pending {
    branch: Branch,
    id: u32,
    /// With none, it is deleted.
    text: Option<String>,
}

pub fn change_pending(site: &Arc<Site>, Pending { branch, id, text }: Pending) -> Result<Done> {
    let (tasks, task) = site.task(&branch)?;
    tasks.change_pending(&task, id.into(), text)?;
    Ok(Done::Update)
}

#[derive(Deserialize)]
pub struct Review {
    branch: Branch,
    text: String,
}

pub fn send_review(site: &Arc<Site>, Review { branch, text }: Review) -> Result<Done> {
    let (tasks, task) = site.task(&branch)?;
    tasks.send_pending(&task, text)?;
    Ok(Done::say("Sent to the agent."))
}

#[derive(Deserialize)]
pub struct Resolution {
    branch: Branch,
    first: u64,
    last: u64,
    resolved: bool,
}

pub fn resolve(site: &Arc<Site>, it: Resolution) -> Result<Done> {
    let (tasks, task) = site.task(&it.branch)?;
    tasks.resolve(&task, it.first..=it.last, it.resolved)?;
    Ok(Done::Update)
}
