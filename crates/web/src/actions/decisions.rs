//! Accepting, rejecting and undoing a submission, and revoking a token. A number names one commit for good.

use std::sync::Arc;

use postern_relay::Submission;
use postern_tasks::Tasks;
use serde::Deserialize;

use super::Done;
use crate::failure::Result;
use crate::site::Site;

#[derive(Deserialize)]
pub struct Decision {
    number: u64,
    #[serde(default)]
    reason: String,
}

impl Decision {
    fn reason(&self) -> Option<String> {
        Some(self.reason.trim().replace("\r\n", "\n")).filter(|reason| !reason.is_empty())
    }
}

pub fn accept(site: &Arc<Site>, it: Decision) -> Result<Done> {
    let landed = decide(site, || Tasks::accept(&site.repository, Some(it.number)))?;
    Ok(landed.target.branch().map_or(Done::Update, |branch| Done::go("task", branch, "")))
}

pub fn reject(site: &Arc<Site>, it: Decision) -> Result<Done> {
    decide(site, || site.owner().reject(Some(it.number), it.reason()))?;
    Ok(Done::say(format!("Rejected submission {}.", it.number)))
}

pub fn undo(site: &Arc<Site>, it: Decision) -> Result<Done> {
    decide(site, || site.owner().undo(it.number, it.reason()))?;
    Ok(Done::say(format!("Undid submission {} with a revert.", it.number)))
}

/// As with the commands, nothing is decided while the settings are broken, since no notice of it could be sent.
fn decide(
    site: &Site,
    act: impl FnOnce() -> postern_relay::Result<Submission>,
) -> Result<Submission> {
    site.host.settings(&site.repository)?;
    Ok(act().inspect(|submission| site.host.decided(&site.repository, submission))?)
}

#[derive(Deserialize)]
pub struct Token {
    name: String,
}

pub fn revoke(site: &Arc<Site>, Token { name }: Token) -> Result<Done> {
    site.repository.tokens().revoke(&name)?;
    Ok(Done::say(format!("Revoked {name}.")))
}
