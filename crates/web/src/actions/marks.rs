//! Recording what the owner has been shown. A page does so only once it is on the screen.

use std::sync::Arc;

use postern_git::{Branch, CommitSet, Id};
use postern_relay::WorkVersion;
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

pub fn looked(
    site: &Arc<Site>,
    LookForm { branch, whole, tip, forks, base }: LookForm,
) -> Result<NextStep> {
    site.workspace.note_look_at_task(&branch, &WorkVersion { tip, forks, base }, whole)?;
    Ok(NextStep::Update)
}

#[derive(Deserialize)]
pub struct SubmissionLookForm {
    number: u64,
    /// What its commits were shown as building on.
    forks: CommitSet,
}

pub fn looked_at_submission(site: &Arc<Site>, form: SubmissionLookForm) -> Result<NextStep> {
    site.workspace.note_look_at_submission(form.number, form.forks)?;
    Ok(NextStep::Update)
}

#[derive(Deserialize)]
pub struct ReadForm {
    branch: Branch,
    cursor: u32,
}

pub fn read(site: &Arc<Site>, ReadForm { branch, cursor }: ReadForm) -> Result<NextStep> {
    site.workspace.mark_read(&branch, cursor.into())?;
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
    site.workspace.mark_viewed(&branch, &key, viewed)?;
    Ok(NextStep::Update)
}
