//! Reads everything that a report on one period needs.
//!
//! The counts come from list endpoints, which are exact, rather than from search, which lags and stops at 1,000.
//! Reviews, checks and blockers cost requests for each item, so only the most recently active are looked up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use futures_util::{StreamExt, TryStreamExt, stream, try_join};
use jiff::{SignedDuration, Timestamp};

use crate::http::Caching;
use crate::model::{Blockers, Comment, Item, Kind, PullStatus, State};
use crate::{Forge, Progress, RepoName, Repository, Result, Tracker, wire};

const MAX_LOOK_UPS: usize = 30;
/// A pull request takes three requests, and GitHub allows 60 an hour without a token.
const MAX_LOOK_UPS_WITHOUT_TOKEN: usize = 10;
const MAX_CONCURRENT_LOOK_UPS: usize = 6;

/// A repository's items, with more about some of the open ones.
pub struct Activity {
    pub repository: Repository,
    pub items: Vec<Item>,
    /// The look-ups that were made, by the item's number.
    pub look_ups: BTreeMap<u64, LookUp>,
    /// How many open items a look-up could have told more about, those in `look_ups` included.
    pub look_ups_wanted: usize,
}

/// What the lists don't say about an open item.
#[derive(Default)]
pub struct LookUp {
    /// The reviews and checks, if the item is a pull request that is ready for review.
    pub pull: Option<PullStatus>,
    pub blockers: Blockers,
    /// The last comment, if the item is blocked.
    pub latest_comment: Option<Comment>,
}

impl Tracker {
    /// Lists the items that were open at some time in `period` or are open now, in the order of their numbers.
    pub async fn items(&self, repo: &RepoName, period: Range<Timestamp>) -> Result<Vec<Item>> {
        // `since` means "updated after". Nothing bounds it above: an item is often touched long after its merge.
        let since = period.start.checked_sub(SignedDuration::from_secs(1)).unwrap_or(period.start);
        let since = since.max(Timestamp::UNIX_EPOCH).to_string();
        let path = format!("repos/{repo}/issues");
        let open = self.http.list_url(&path, &[("state", "open")]);
        let updated = self.http.list_url(&path, &[("state", "all"), ("since", &since)]);

        let mut items = Vec::new();
        let mut read_count = 0;
        // In this order, an item that is closed or reopened meanwhile is in at least one list.
        for url in [open, updated] {
            let mut pages = self.http.pages(url, Caching::Revalidate);
            while let Some(issues) = pages.next::<Vec<wire::Issue>>().await? {
                read_count += issues.len();
                for item in issues.into_iter().map(Item::from) {
                    if item.state == State::Open || item.created_at < period.end {
                        items.push(item);
                    }
                }
                self.http.report_progress(Progress::Listed(read_count));
            }
        }
        keep_newest_copies(&mut items);
        Ok(items)
    }

    /// Adds look-ups to some or all of [`Self::items`]. `is_marked_blocked` says which have a label to that effect.
    pub async fn activity(
        &self,
        repository: Repository,
        items: Vec<Item>,
        is_marked_blocked: impl Fn(&Item) -> bool,
    ) -> Result<Activity> {
        let mut wanted = Vec::new();
        for item in &items {
            if item.state == State::Open && (self.may_have_more(item) || is_marked_blocked(item)) {
                wanted.push(item);
            }
        }
        let look_ups_wanted = wanted.len();
        wanted.sort_by_key(|item| Reverse((item.updated_at, item.number)));
        wanted.truncate(self.max_look_ups());

        let look_ups = self.look_up_all(&repository.name, &wanted, is_marked_blocked).await?;
        Ok(Activity { repository, items, look_ups, look_ups_wanted })
    }

    /// Whether a look-up could find reviews, checks or blockers of `item`.
    fn may_have_more(&self, item: &Item) -> bool {
        // Only a look-up shows whether an item on Gitea has blockers.
        self.forge == Forge::Gitea || item.open_blockers > 0 || is_ready_pull(item)
    }

    fn max_look_ups(&self) -> usize {
        if self.forge == Forge::GitHub && !self.has_token() {
            MAX_LOOK_UPS_WITHOUT_TOKEN
        } else {
            MAX_LOOK_UPS
        }
    }

    async fn look_up_all(
        &self,
        repo: &RepoName,
        items: &[&Item],
        is_marked_blocked: impl Fn(&Item) -> bool,
    ) -> Result<BTreeMap<u64, LookUp>> {
        let heads = if items.iter().any(|item| is_ready_pull(item)) {
            self.recent_heads(repo).await?
        } else {
            HashMap::new()
        };
        let mut pending = Vec::new();
        for item in items {
            let look_up = self.look_up(repo, item, is_marked_blocked(item), &heads);
            pending.push(async move { look_up.await.map(|look_up| (item.number, look_up)) });
        }

        let mut finished = stream::iter(pending).buffer_unordered(MAX_CONCURRENT_LOOK_UPS);
        let mut look_ups = BTreeMap::new();
        while let Some((number, look_up)) = finished.try_next().await? {
            look_ups.insert(number, look_up);
            self.http.report_progress(Progress::LookedUp { done: look_ups.len(), of: items.len() });
        }
        Ok(look_ups)
    }

    /// Reads the head commits of the pull requests most likely to be looked up, with one request in place of one each.
    async fn recent_heads(&self, repo: &RepoName) -> Result<HashMap<u64, String>> {
        let sort = match self.forge {
            Forge::GitHub => "updated",
            Forge::Gitea => "recentupdate",
        };
        let query = [("state", "open"), ("sort", sort), ("direction", "desc")];
        let url = self.http.list_url(&format!("repos/{repo}/pulls"), &query);
        let pulls: Vec<wire::Pull> = self.http.get(url, Caching::Revalidate).await?;
        Ok(pulls.into_iter().map(|pull| (pull.number, pull.head.sha)).collect())
    }

    async fn look_up(
        &self,
        repo: &RepoName,
        item: &Item,
        is_marked_blocked: bool,
        known_heads: &HashMap<u64, String>,
    ) -> Result<LookUp> {
        let mut look_up = LookUp::default();
        if is_ready_pull(item) {
            let head = match known_heads.get(&item.number) {
                Some(head) => head.clone(),
                None => self.pull_head(repo, item.number).await?,
            };
            look_up.pull = Some(self.pull_status(repo, item, &head).await?);
        }
        look_up.blockers = self.blockers(repo, item).await?;
        let is_blocked =
            is_marked_blocked || item.open_blockers > 0 || look_up.blockers.count() > 0;
        if is_blocked && item.comment_count > 0 {
            look_up.latest_comment = self.comments(repo, item.number).await?.pop();
        }
        Ok(look_up)
    }

    async fn pull_status(&self, repo: &RepoName, pull: &Item, head: &str) -> Result<PullStatus> {
        let (reviews, checks) =
            try_join!(self.reviews(repo, pull.number), self.commit_checks(repo, head))?;
        Ok(PullStatus { reviews: wire::latest_verdicts(&reviews, &pull.author), checks })
    }
}

/// Sorts `items` by number, and keeps one copy of each: the newest, or the closed one if two are from the same second.
fn keep_newest_copies(items: &mut Vec<Item>) {
    items.sort_unstable_by_key(|item| {
        (item.number, Reverse(item.updated_at), item.state == State::Open)
    });
    items.dedup_by_key(|item| item.number);
}

/// Whether `item` is a pull request that is ready for review. A draft is expected to fail its checks and to go unreviewed.
fn is_ready_pull(item: &Item) -> bool {
    item.kind == Kind::PullRequest && !item.draft
}
