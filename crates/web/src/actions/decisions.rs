//! Accepting, rejecting and undoing a submission, and revoking a token. A number names one commit for good.

use std::sync::Arc;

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
    let landed = site.workspace.accept(Some(form.number))?.submission;
    match landed.target.branch() {
        Some(branch) => Ok(NextStep::go("task", branch)),
        None => Ok(NextStep::Update),
    }
}

pub fn reject(site: &Arc<Site>, form: DecisionForm) -> Result<NextStep> {
    site.workspace.reject(Some(form.number), typed_text(&form.reason))?;
    Ok(NextStep::say(format!("Rejected submission {}.", form.number)))
}

pub fn undo(site: &Arc<Site>, form: DecisionForm) -> Result<NextStep> {
    site.workspace.undo(form.number, typed_text(&form.reason))?;
    Ok(NextStep::say(format!("Undid submission {} with a revert.", form.number)))
}

#[derive(Deserialize)]
pub struct RevokeForm {
    name: String,
}

pub fn revoke(site: &Arc<Site>, RevokeForm { name }: RevokeForm) -> Result<NextStep> {
    site.workspace.revoke_token(&name)?;
    Ok(NextStep::say(format!("Revoked {name}.")))
}
