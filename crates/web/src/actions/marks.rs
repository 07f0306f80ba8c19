//! Recording what the owner has been shown. A page does so only once it is on the screen.

use std::sync::Arc;

use postern_git::{Branch, CommitSet, Id};
use postern_relay::WorkVersion;
use postern_tasks::Look;
use serde::Deserialize;

use super::NextStep;
use crate::failure::Result;
use crate::site::Site;

/// The last three fields are the version that the page showed, which the task may since have left behind.
#[derive(Deserialize)]
pub struct LookForm {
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
    LookForm { branch, whole, tip, forks, base }: LookForm,
) -> Result<NextStep> {
    let (tasks, task) = site.task(&branch)?;
    let shown = WorkVersion { tip, forks, base };
    if !whole {
        tasks.note_look_at_summary(&task, &shown)?;
    } else if !tasks.was_last_shown(&task, &shown)? {
        tasks.note_look(&task, Look::Whole, &shown)?;
    }
    Ok(NextStep::Update)
}

#[derive(Deserialize)]
pub struct SubmissionLookForm {
    number: u64,
    /// What its commits were shown as building on.
    forks: CommitSet,
}

pub fn looked_at_submission(site: &Arc<Site>, form: SubmissionLookForm) -> Result<NextStep> {
    let submission = site.owner().submission(Some(form.number))?;
    let now = site.owner().version_of(&submission)?;
    let shown = WorkVersion { forks: form.forks, ..now.clone() };
    site.owner().note_look(&submission, &shown)?;
    if shown == now
        && let Some(branch) = submission.target.branch()
        && let Ok((tasks, task)) = site.task(branch)
    {
        tasks.note_look_at_submission(&task, &submission, shown.tip)?;
    }
    Ok(NextStep::Update)
}

#[derive(Deserialize)]
pub struct ReadForm {
    branch: Branch,
    cursor: u32,
}

pub fn read(site: &Arc<Site>, ReadForm { branch, cursor }: ReadForm) -> Result<NextStep> {
    let (tasks, task) = site.task(&branch)?;
    tasks.mark_read(&task, cursor.into())?;
    Ok(NextStep::Update)
}

#[derive(Deserialize)]
pub struct ViewedForm {
    branch: Branch,
    key: String,
    viewed: bool,
}

pub fn viewed(
    site: &Arc<Site>,
    ViewedForm { branch, key, viewed }: ViewedForm,
) -> Result<NextStep> {
    let (tasks, task) = site.task(&branch)?;
    tasks.set_viewed(&task, &key, viewed)?;
    Ok(NextStep::Update)
}
