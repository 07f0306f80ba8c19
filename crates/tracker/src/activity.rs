//! Everything that a report on one window needs.
//!
//! The counts come from list endpoints, which are exact, rather than from search, which lags and stops at 1,000.
//! Reviews, checks and blockers cost requests for each item, so only the most recently active are looked up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::convert::identity;
use std::ops::{ControlFlow, Range};

use futures_util::{StreamExt, TryStreamExt, stream};
use jiff::{SignedDuration, Timestamp};

use crate::http::Reuse;
use crate::model::{Blockers, Comment, Item, Kind, PullStatus, State};
use crate::{Forge, Progress, RepoName, Repository, Result, Tracker, wire};

const LOOK_UPS: usize = 30;
/// A pull request takes three requests, and GitHub allows 60 an hour without a token.
const LOOK_UPS_WITHOUT_TOKEN: usize = 10;
const CONCURRENT_LOOK_UPS: usize = 6;

pub struct Activity {
    pub repository: Repository,
    pub items: Vec<Item>,
    pub look_ups: BTreeMap<u64, LookUp>,
    /// How many open items a look-up could have told more about, those in `look_ups` included.
    pub look_ups_wanted: usize,
}

/// What the lists don't say about an open item.
#[derive(Default)]
pub struct LookUp {
    /// For a pull request that is ready for review.
    pub pull: Option<PullStatus>,
    pub blockers: Blockers,
    /// For a blocked item.
    pub latest_comment: Option<Comment>,
}

impl Tracker {
    /// Adds look-ups to some or all of [`Self::items`]. `is_marked_blocked` says which have a label to that effect.
    pub async fn activity(
        &self,
        repository: Repository,
        items: Vec<Item>,
        is_marked_blocked: impl Fn(&Item) -> bool,
    ) -> Result<Activity> {
        let repo = &repository.name;
        let mut wanted: Vec<_> = (items.iter())
            .filter(|item| item.state == State::Open)
            .filter(|item| self.may_have_more(item) || is_marked_blocked(item))
            .collect();
        wanted.sort_by_key(|item| Reverse((item.updated_at, item.number)));
        let look_ups_wanted = wanted.len();
        let thrifty = self.forge == Forge::GitHub && !self.has_token();
        wanted.truncate(if thrifty { LOOK_UPS_WITHOUT_TOKEN } else { LOOK_UPS });

        let heads = match wanted.iter().any(|item| is_ready_pull(item)) {
            true => self.recent_heads(repo).await?,
            false => HashMap::new(),
        };
        let work: Vec<_> =
            wanted.iter().map(|it| self.look_up(repo, it, is_marked_blocked(it), &heads)).collect();
        let mut work = stream::iter(work).buffer_unordered(CONCURRENT_LOOK_UPS);
        let mut look_ups = BTreeMap::new();
        while let Some((number, look_up)) = work.try_next().await? {
            look_ups.insert(number, look_up);
            self.http.tell(Progress::LookedUp { done: look_ups.len(), of: wanted.len() });
        }
        drop(work);
        Ok(Activity { repository, items, look_ups, look_ups_wanted })
    }

    /// By number, all that were open at some time in the window, and all that are open now.
    pub async fn items(&self, repo: &RepoName, window: Range<Timestamp>) -> Result<Vec<Item>> {
        // `since` means "updated after". Nothing bounds it above: an item is often touched long after its merge.
        let since = window.start.checked_sub(SignedDuration::from_secs(1)).unwrap_or(window.start);
        let since = since.max(Timestamp::UNIX_EPOCH).to_string();
        let matters = |item: &Item| match item.state {
            State::Open => true,
            _ => item.created_at < window.end,
        };
        let (mut items, mut read) = (Vec::new(), 0);
        // In this order, an item that is closed or reopened meanwhile is in at least one list.
        for query in [&[("state", "open")][..], &[("state", "all"), ("since", &since)]] {
            let url = self.http.list_url(&format!("repos/{repo}/issues"), query);
            let keep = |page: Vec<wire::Issue>| {
                read += page.len();
                items.extend(page.into_iter().map(Item::from).filter(matters));
                self.http.tell(Progress::Listed(read));
                ControlFlow::Continue(())
            };
            self.http.walk(url, Reuse::Unchanged, identity, keep).await?;
        }
        items.sort_unstable_by_key(|it| {
            (it.number, Reverse(it.updated_at), it.state == State::Open)
        });
        items.dedup_by_key(|item| item.number);
        Ok(items)
    }

    fn may_have_more(&self, item: &Item) -> bool {
        // Only a look-up shows whether an item on Gitea has blockers.
        self.forge == Forge::Gitea || item.open_blockers > 0 || is_ready_pull(item)
    }

    /// The head commits of the pull requests most likely to be looked up, for one request in place of one each.
    async fn recent_heads(&self, repo: &RepoName) -> Result<HashMap<u64, String>> {
        let sort = if self.forge == Forge::GitHub { "updated" } else { "recentupdate" };
        let query = [("state", "open"), ("sort", sort), ("direction", "desc")];
        let url = self.http.list_url(&format!("repos/{repo}/pulls"), &query);
        let pulls: Vec<wire::Pull> = self.http.get(url, Reuse::Unchanged).await?;
        Ok(pulls.into_iter().map(|pull| (pull.number, pull.head.sha)).collect())
    }

    async fn look_up(
        &self,
        repo: &RepoName,
        item: &Item,
        is_marked_blocked: bool,
        heads: &HashMap<u64, String>,
    ) -> Result<(u64, LookUp)> {
        let pull = match heads.get(&item.number) {
            _ if !is_ready_pull(item) => None,
            Some(head) => Some(self.pull_status(repo, item, head).await?),
            None => Some(self.pull_status(repo, item, &self.head(repo, item.number).await?).await?),
        };
        let blockers = self.blockers(repo, item).await?;
        let blocked = item.open_blockers + blockers.count() > 0 || is_marked_blocked;
        let latest_comment = match blocked && item.comment_count > 0 {
            true => self.comments(repo, item.number).await?.pop(),
            false => None,
        };
        Ok((item.number, LookUp { pull, blockers, latest_comment }))
    }
}

/// A draft is expected to fail its checks and to go unreviewed.
fn is_ready_pull(item: &Item) -> bool {
    item.kind == Kind::PullRequest && !item.draft
}
