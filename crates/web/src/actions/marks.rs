//! Recording what the owner has been shown. A page does so only once it is on the screen.

use std::sync::Arc;

use postern_git::{Branch, Id};
use postern_tasks::Look;
use serde::Deserialize;

use super::Done;
use crate::failure::Result;
use crate::site::Site;

#[derive(Deserialize)]
pub struct Looked {
    branch: Branch,
    tip: Id,
    /// It was all of the change, or all that was new in it.
    whole: bool,
}

/// A look at only a part counts as `postern diff --stat` does: it can't make up for work that came after an earlier one.
pub fn looked(site: &Arc<Site>, Looked { branch, tip, whole }: Looked) -> Result<Done> {
    let (tasks, task) = site.task(&branch)?;
    if !whole {
        tasks.note_look(&task, Look::Summary, tip, Some(tip))?;
    } else if tasks.last_read(&task, tip, None)? != Some(tip) {
        tasks.note_look(&task, Look::Whole, tip, None)?;
    }
    Ok(Done::Update)
}

#[derive(Deserialize)]
pub struct LookedAtSubmission {
    number: u64,
}

pub fn looked_at_submission(site: &Arc<Site>, it: LookedAtSubmission) -> Result<Done> {
    let submission = site.owner().submission(Some(it.number))?;
    site.owner().note_look(&submission)?;
    let task = submission.target.branch().and_then(|branch| site.task(branch).ok());
    if let Some(((tasks, task), tip)) = task.zip(submission.offered()) {
        tasks.note_look(&task, Look::Submission, tip, submission.old)?;
    }
    Ok(Done::Update)
}

#[derive(Deserialize)]
pub struct Read {
    branch: Branch,
    cursor: u32,
}

pub fn read(site: &Arc<Site>, Read { branch, cursor }: Read) -> Result<Done> {
    let (tasks, task) = site.task(&branch)?;
    tasks.mark_read(&task, cursor.into())?;
    Ok(Done::Update)
}

#[derive(Deserialize)]
pub struct Viewed {
    branch: Branch,
    key: String,
    viewed: bool,
}

pub fn viewed(site: &Arc<Site>, Viewed { branch, key, viewed }: Viewed) -> Result<Done> {
    let (tasks, task) = site.task(&branch)?;
    tasks.set_viewed(&task, &key, viewed)?;
    Ok(Done::Update)
}
