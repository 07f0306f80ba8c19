//! Which shares are being served, by any process, so that the owner can see who may be writing, and how each
//! kind of share was last started, so that `--review` lasts, and they hear of any other flag that they have forgotten.

use std::collections::{BTreeMap, BTreeSet};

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
    /// That comes from the settings or from the share over HTTP, rather than from a flag of its own, and ends with them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_review_inherited: bool,
    /// The last flag that it was given was `--no-review`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    declines_review: bool,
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

/// What the owner has said this time about holding every submission.
#[derive(Clone, Copy)]
pub struct ReviewChoice {
    /// `--review`, `--no-review`, or neither.
    pub flag: Option<bool>,
    pub is_configured: bool,
}

/// A share as it starts, after comparing it with last time.
pub struct Start {
    pub running: Running,
    /// It holds everything only because it was given `--review` at an earlier start.
    pub has_kept_review: bool,
    pub weakening: Option<Weakening>,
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

    /// The last of `--review` and `--no-review` that it was given.
    fn review_flag(&self) -> Option<bool> {
        if self.review && !self.is_review_inherited {
            return Some(true);
        }
        self.declines_review.then_some(false)
    }

    fn weakening_from(&self, last: Running, flag: Option<bool>) -> Option<Weakening> {
        let drops_review = last.review && !self.review && flag.is_none();
        let last = last.share;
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
    /// The branches of the relays that `postern install` has set up, which may never have been started.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    installed: BTreeSet<Branch>,
}

fn load_last_starts(repository: &Repository) -> Result<LastStarts> {
    Ok(state::load(&repository.state_folder().join(LAST_STARTS))?.unwrap_or_default())
}

pub fn has_been_started(repository: &Repository) -> Result<bool> {
    Ok(!load_last_starts(repository)?.shares.is_empty())
}

/// The branches that an editor has been set up to start a relay for.
pub fn installed_relays(repository: &Repository) -> Result<BTreeSet<Branch>> {
    Ok(load_last_starts(repository)?.installed)
}

/// Each kind of share, as it was last started. A tunnel says nothing of which branches are tasks, and is left out.
pub fn last_started(repository: &Repository) -> Result<Vec<Running>> {
    let shares = load_last_starts(repository)?.shares.into_values();
    Ok(shares.filter(|last| last.reach.tunnel_for.is_none()).collect())
}

/// Records how a share is being started, and compares that with last time. A task's first tunnel is compared with the
/// share over HTTP, and any tunnel that has had no flag about review follows that share's.
pub fn note_start(
    repository: &Repository,
    share: Share,
    reach: Reach,
    review: ReviewChoice,
) -> Result<Start> {
    let mut running =
        Running { share, review: false, is_review_inherited: false, declines_review: false, reach };
    lock::update(&repository.state_folder().join(LAST_STARTS), |LastStarts { shares, .. }| {
        if shares.values().any(|it| it.reach.tunnel_for.is_some()) {
            let tips = repository.branches()?.tips;
            shares.retain(|_, it| {
                it.reach.tunnel_for.as_ref().is_none_or(|branch| tips.contains_key(branch))
            });
        }
        let own_last = shares.get(&running.kind());
        let over_http = running.reach.tunnel_for.as_ref().and(shares.get(OVER_HTTP));
        let own_flag = review.flag.or(own_last.and_then(Running::review_flag));
        let is_flagged = own_flag.or(over_http.and_then(Running::review_flag)) == Some(true);
        running.review = review.flag.unwrap_or(review.is_configured || is_flagged);
        running.is_review_inherited = running.review && own_flag != Some(true);
        running.declines_review = own_flag == Some(false);

        let has_kept_review = is_flagged && review.flag.is_none() && !review.is_configured;
        let last = own_last.or(over_http).cloned();
        shares.insert(running.kind(), running.clone());
        let weakening = last.and_then(|last| running.weakening_from(last, review.flag));
        Ok(Start { running, has_kept_review, weakening })
    })
}

pub fn note_installed_relay(repository: &Repository, branch: Branch) -> Result<()> {
    lock::update(&repository.state_folder().join(LAST_STARTS), |last: &mut LastStarts| {
        last.installed.insert(branch);
        Ok(())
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
