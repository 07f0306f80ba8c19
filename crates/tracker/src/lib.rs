//! GitHub and Gitea behind one model.
//!
//! Every answer is whole or says that it isn't: a list is read to its last page, and a failure on the way is an
//! error. Text loses its invisible characters as it is parsed, so no caller has to remember to remove them.
//! Only [`Tracker::post`] writes.

mod activity;
mod blockers;
mod cache;
mod catalogue;
mod checks;
mod error;
mod http;
mod mentions;
mod model;
mod name;
mod post;
mod read;
mod remote;
mod reviews;
mod search;
mod wire;

use std::path::PathBuf;
use std::time::Duration;

pub use reqwest::Url;

pub use activity::{Activity, LookUp};
pub use catalogue::Completion;
pub use error::{Error, Result};
pub use mentions::mentioned_repositories;
pub use model::{
    Blocker, Blockers, CheckState, Checks, Comment, Deadline, Forge, Item, Kind, Milestone,
    PullStatus, Repository, Reviews, State,
};
pub use name::{InvalidRepoName, RepoName};
pub use post::{MAX_COMMENT_LENGTH, Posted};
pub use read::ItemWithBody;
pub use remote::Remote;
pub use reviews::ReviewFeedback;
pub use search::{Position, Query, SearchResults};

/// A client of one tracker, which acts as one user.
pub struct Tracker {
    forge: Forge,
    http: http::Client,
}

/// How to reach a tracker. It has no `Debug`, so that the token can't be logged by accident.
pub struct Config {
    pub forge: Forge,
    /// The root of the API, such as `https://api.github.com`. No request goes anywhere else.
    pub api: Url,
    pub token: Option<String>,
    /// A folder to keep responses in, for conditional requests.
    pub cache: Option<PathBuf>,
    pub request_timeout: Duration,
    /// How long one request may wait for a rate limit to end. A longer limit is an error.
    pub max_rate_limit_wait: Duration,
    pub on_progress: Box<dyn Fn(Progress) + Send + Sync>,
}

/// How far a long read has come.
#[derive(Clone, Copy, Debug)]
pub enum Progress {
    /// This many issues and pull requests have been read so far.
    Listed(usize),
    /// The reviews, checks and blockers of `done` open items have been read.
    LookedUp { done: usize, of: usize },
    /// A rate limit is being waited out.
    Waiting(Duration),
}

impl Tracker {
    pub fn new(config: Config) -> Result<Self> {
        Ok(Self { forge: config.forge, http: http::Client::new(config)? })
    }

    pub fn forge(&self) -> Forge {
        self.forge
    }

    pub fn has_token(&self) -> bool {
        self.http.has_token()
    }
}
