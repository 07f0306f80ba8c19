//! Accepting, rejecting and undoing a submission, and revoking a token. A number names one commit for good.

use std::sync::Arc;

use postern_relay::Submission;
use postern_tasks::Tasks;
use serde::Deserialize;

use super::{NextStep, typed_text};
use crate::failure::Result;
use crate::site::Site;

#[derive(Deserialize)]
pub struct DecisionForm {
    number: u64,
    #[serde(default)]
    reason: String,
}

pub fn accept(site: &Arc<Site>, form: DecisionForm) -> Result<NextStep> {
    let landed = decide(site, || Tasks::accept(&site.repository, Some(form.number)))?;
    match landed.target.branch() {
        Some(branch) => Ok(NextStep::go("task", branch, "")),
        None => Ok(NextStep::Update),
    }
}

pub fn reject(site: &Arc<Site>, form: DecisionForm) -> Result<NextStep> {
    decide(site, || site.owner().reject(Some(form.number), typed_text(&form.reason)))?;
    Ok(NextStep::say(format!("Rejected submission {}.", form.number)))
}

pub fn undo(site: &Arc<Site>, form: DecisionForm) -> Result<NextStep> {
    decide(site, || site.owner().undo(form.number, typed_text(&form.reason)))?;
    Ok(NextStep::say(format!("Undid submission {} with a revert.", form.number)))
}

/// As with the commands, nothing is decided while the settings are broken, since no notice of it could be sent.
fn decide(
    site: &Site,
    act: impl FnOnce() -> postern_relay::Result<Submission>,
) -> Result<Submission> {
    site.host.settings(&site.repository)?;
    let submission = act()?;
    site.host.decided(&site.repository, &submission);
    Ok(submission)
}

#[derive(Deserialize)]
pub struct RevokeForm {
    name: String,
}

pub fn revoke(site: &Arc<Site>, RevokeForm { name }: RevokeForm) -> Result<NextStep> {
    site.repository.tokens().revoke(&name)?;
    Ok(NextStep::say(format!("Revoked {name}.")))
}
