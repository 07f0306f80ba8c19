//! Which shares are being served, by any process, so that the owner can see who may be writing, and how each
//! kind of share was last started, so that they hear of a flag that they have forgotten.

use std::collections::BTreeMap;

use postern_git::{Branch, files};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::lock::{self, Lease, Scratch};
use crate::pattern::Pattern;
use crate::repository::Repository;
use crate::share::{Depth, Share};
use crate::state;

const FOLDER: &str = "running";
const FILE: &str = "share.json";
const OVER_HTTP: &str = "share";
const LAST_STARTS: &str = "started.json";

#[derive(Clone, Serialize, Deserialize)]
pub struct Running {
    pub share: Share,
    /// Whether every submission is held.
    pub review: bool,
    #[serde(flatten)]
    pub reach: Reach,
}

/// How agents reach a share. On stdio it has neither field.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reach {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<Address>,
    /// The one task that it serves, through a tunnel into a sandbox.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tunnel_for: Option<Branch>,
}

/// Where agents reach a share over HTTP.
#[derive(Clone, Serialize, Deserialize)]
pub struct Address {
    pub git_url: String,
    pub mcp_url: String,
}

/// How a share guards less than it did when it was last started.
pub struct Weakening {
    pub drops_review: bool,
    /// Branches that were read-only, and now are not shared or can be written.
    pub dropped_read: Vec<Branch>,
    /// Patterns that reach beyond last time's, which are in `last_write`.
    pub wider_write: Vec<Pattern>,
    pub last_write: Vec<Pattern>,
}

impl Running {
    /// There is one share over HTTP, and for each branch one on stdio and one through a tunnel.
    fn kind(&self) -> String {
        match (self.share.depth, &self.reach.tunnel_for) {
            (Depth::History, None) => OVER_HTTP.to_owned(),
            (Depth::History, Some(branch)) => format!("tunnel {branch}"),
            (Depth::Tip, _) => format!("relay {}", postern_text::list(&self.share.write)),
        }
    }

    fn weakening_from(&self, Running { share: last, review, .. }: Running) -> Option<Weakening> {
        let drops_review = review && !self.review;
        let dropped_read: Vec<_> =
            last.read.into_iter().filter(|it| !self.share.read.contains(it)).collect();
        let is_wider = |now: &&Pattern| !last.write.iter().any(|then| then.covers(now));
        let wider_write: Vec<_> = self.share.write.iter().filter(is_wider).cloned().collect();
        (drops_review || !dropped_read.is_empty() || !wider_write.is_empty()).then_some(Weakening {
            drops_review,
            dropped_read,
            wider_write,
            last_write: last.write,
        })
    }
}

#[derive(Default, Serialize, Deserialize)]
struct LastStarts {
    /// By [`Running::kind`].
    shares: BTreeMap<String, Running>,
}

pub fn has_been_started(repository: &Repository) -> bool {
    repository.state_folder().join(LAST_STARTS).exists()
}

/// Each kind of share, as it was last started. A tunnel says nothing of which branches are tasks, and is left out.
pub fn last_started(repository: &Repository) -> Result<Vec<Running>> {
    let last: Option<LastStarts> = state::load(&repository.state_folder().join(LAST_STARTS))?;
    Ok(last
        .unwrap_or_default()
        .shares
        .into_values()
        .filter(|it| it.reach.tunnel_for.is_none())
        .collect())
}

/// Records how a share is being started, and compares that with last time. A task's first tunnel is compared with the
/// share over HTTP.
pub fn note_start(repository: &Repository, running: &Running) -> Result<Option<Weakening>> {
    lock::update(&repository.state_folder().join(LAST_STARTS), |LastStarts { shares }| {
        if shares.values().any(|it| it.reach.tunnel_for.is_some()) {
            let tips = repository.branches()?.tips;
            shares.retain(|_, it| {
                it.reach.tunnel_for.as_ref().is_none_or(|branch| tips.contains_key(branch))
            });
        }
        let last = shares.insert(running.kind(), running.clone());
        let last =
            last.or_else(|| running.reach.tunnel_for.as_ref().and(shares.get(OVER_HTTP).cloned()));
        Ok(last.and_then(|last| running.weakening_from(last)))
    })
}

/// Lists a share as running until the result is dropped.
pub fn announce(repository: &Repository, running: &Running) -> Result<Scratch> {
    let folder = Scratch::new(&repository.state_folder().join(FOLDER))?;
    state::replace(&folder.path().join(FILE), state::encode(running)?)?;
    Ok(folder)
}

pub fn list(repository: &Repository) -> Result<Vec<Running>> {
    let folders = files::children(&repository.state_folder().join(FOLDER))?;
    let leased = folders.iter().filter(|folder| Lease::is_taken(folder));
    leased.filter_map(|folder| state::load(&folder.join(FILE)).transpose()).collect()
}
