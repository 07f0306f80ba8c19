//! Recording what the owner has been shown. A page does so only once it is on the screen.

use std::sync::Arc;

use postern_git::{Branch, CommitSet, Id};
use postern_relay::WorkVersion;
use postern_tasks::Look;
use serde::Deserialize;

use super::Done;
use crate::failure::Result;
use crate::site::Site;

/// The last three fields are the version that the page showed, which the task may since have left behind.
#[derive(Deserialize)]
pub struct Looked {
    branch: Branch,
    /// It was all of the change, or all that was new in it.
    whole: bool,
    tip: Id,
    forks: CommitSet,
    base: Option<Branch>,
}

/// A look at only a part counts as `postern diff --stat` does.
pub fn looked(
    site: &Arc<Site>,
    Looked { branch, whole, tip, forks, base }: Looked,
) -> Result<Done> {
    let (tasks, task) = site.task(&branch)?;
    let shown = WorkVersion { tip, forks, base };
    if !whole {
        tasks.note_look_at_summary(&task, &shown)?;
    } else if !tasks.was_last_shown(&task, &shown)? {
        tasks.note_look(&task, Look::Whole, &shown)?;
    }
    Ok(Done::Update)
}

#[derive(Deserialize)]
pub struct LookedAtSubmission {
    number: u64,
    /// What its commits were shown as building on.
    forks: CommitSet,
}

pub fn looked_at_submission(site: &Arc<Site>, looked: LookedAtSubmission) -> Result<Done> {
    let submission = site.owner().submission(Some(looked.number))?;
    let now = site.owner().version_of(&submission)?;
    let shown = WorkVersion { forks: looked.forks, ..now.clone() };
    site.owner().note_look(&submission, &shown)?;
    if shown == now
        && let Some((tasks, task)) =
            submission.target.branch().and_then(|branch| site.task(branch).ok())
    {
        tasks.note_look_at_submission(&task, &submission, shown.tip)?;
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
