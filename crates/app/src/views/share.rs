//! A share that is running, in this process or another.

use postern_relay::{Branch, Depth, Pattern, Running};
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ShareView {
    pub write: Vec<Pattern>,
    pub read: Vec<Branch>,
    /// False for a relay on stdio, which serves its branch from the tip on.
    pub history: bool,
    /// Whether every submission is held.
    pub review: bool,
    pub git_url: Option<String>,
    pub mcp_url: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tags: bool,
    /// The one task that it serves, through a tunnel into a sandbox.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connected: Option<Branch>,
}

impl ShareView {
    /// Whether an agent can read the task on this branch through it.
    pub fn serves(&self, branch: &Branch) -> bool {
        match &self.connected {
            Some(connected) => connected == branch,
            None => self.write.iter().any(|pattern| pattern.matches(branch)),
        }
    }

    pub(crate) fn of(running: &Running) -> Self {
        let address = running.reach.address.as_ref();
        Self {
            write: running.share.write.clone(),
            read: running.share.read.clone(),
            history: running.share.depth == Depth::History,
            review: running.review,
            git_url: address.map(|address| address.git_url.clone()),
            mcp_url: address.map(|address| address.mcp_url.clone()),
            tags: running.share.tags,
            connected: running.reach.tunnel_for.clone(),
        }
    }
}
