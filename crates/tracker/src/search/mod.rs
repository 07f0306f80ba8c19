//! Search within one repository.
//!
//! GitHub wants to be asked for issues or for pull requests, never both. So each kind is searched on its own, and
//! the two ordered lists are merged.

mod gitea;
mod query;

use std::collections::VecDeque;
use std::fmt;
use std::str::FromStr;

use crate::http::Reuse;
use crate::{Forge, Item, Kind, RepoName, Repository, Result, Tracker, wire};
pub use query::Query;

const GITHUB_PAGE: usize = 100;
const GITHUB_MAX_RESULTS: usize = 1000;

/// How far each kind's results have been read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Position {
    issues: u16,
    pulls: u16,
}

impl Position {
    fn of(&mut self, kind: Kind) -> &mut u16 {
        match kind {
            Kind::Issue => &mut self.issues,
            Kind::PullRequest => &mut self.pulls,
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "i{}p{}", self.issues, self.pulls)
    }
}

impl FromStr for Position {
    type Err = ();

    fn from_str(text: &str) -> std::result::Result<Self, ()> {
        let (issues, pulls) = text.strip_prefix('i').and_then(|it| it.split_once('p')).ok_or(())?;
        Ok(Self { issues: issues.parse().map_err(drop)?, pulls: pulls.parse().map_err(drop)? })
    }
}

pub struct Found {
    pub total_count: usize,
    /// Each result, with the position that a search would find it at again.
    pub hits: Vec<(Position, Item)>,
    /// Where the results go on.
    pub next: Option<Position>,
    /// Why paging to the end would not give every match, or why `total_count` can't be trusted.
    pub partial: Option<&'static str>,
}

/// One kind's results, from some offset on.
#[derive(Default)]
struct Lane {
    total: usize,
    /// How many of `total` the tracker will show.
    reachable: usize,
    /// A result from another repository keeps its place, and nothing else.
    rows: VecDeque<Option<Item>>,
    partial: Option<&'static str>,
}

impl Tracker {
    /// At most `limit` results, from `at` on.
    pub async fn search(
        &self,
        repository: &Repository,
        query: &Query,
        mut at: Position,
        limit: usize,
    ) -> Result<Found> {
        let mut lanes = Vec::new();
        for &kind in &query.kinds {
            let (repo, offset) = (&repository.name, usize::from(*at.of(kind)));
            let lane = match self.forge {
                Forge::GitHub => self.search_github(repo, query, kind, offset, limit).await?,
                Forge::Gitea => self.search_gitea(repo, query, kind, offset).await?,
            };
            lanes.push((kind, lane));
        }
        let mut hits = Vec::new();
        for _ in 0..limit {
            let unread = lanes.iter_mut().filter(|(_, lane)| !lane.rows.is_empty());
            let first = unread.min_by(|(_, a), (_, b)| match (&a.rows[0], &b.rows[0]) {
                (Some(a), Some(b)) => query.sort.compare(a, b),
                (a, b) => a.is_some().cmp(&b.is_some()),
            });
            let Some((kind, lane)) = first else { break };
            hits.extend(lane.rows.pop_front().flatten().map(|item| (at, item)));
            *at.of(*kind) += 1;
        }
        let more = lanes.iter().any(|(kind, lane)| usize::from(*at.of(*kind)) < lane.reachable);
        Ok(Found {
            total_count: lanes.iter().fold(0, |sum, (_, lane)| lane.total.saturating_add(sum)),
            hits,
            next: more.then_some(at),
            partial: lanes.iter().find_map(|(_, lane)| lane.partial),
        })
    }

    async fn search_github(
        &self,
        repo: &RepoName,
        query: &Query,
        kind: Kind,
        offset: usize,
        limit: usize,
    ) -> Result<Lane> {
        let is = if kind == Kind::Issue { "issue" } else { "pr" };
        let terms: String = query.terms.iter().map(|term| format!(" {term}")).collect();
        let text = format!("repo:{repo} is:{is}{terms}");
        let order = if query.sort.ascending { "asc" } else { "desc" };
        let mut lane = Lane::default();
        // A lane that is used up still has a total to give.
        let mut start = offset.min(GITHUB_MAX_RESULTS - 1) / GITHUB_PAGE * GITHUB_PAGE;
        loop {
            let number = (start / GITHUB_PAGE + 1).to_string();
            let parameters = [
                ("q", &*text),
                // Without this, `is:blocked` and the other new qualifiers are passed over in silence.
                ("advanced_search", "true"),
                ("sort", query.sort.by),
                ("order", order),
                ("page", &number),
            ];
            let url = self.http.list_url("search/issues", &parameters);
            let page: wire::Search = self.http.get(url, Reuse::Recent).await?;
            let end = start + page.items.len();
            lane.total = page.total_count;
            lane.reachable = match page.items.len() {
                GITHUB_PAGE => page.total_count.min(GITHUB_MAX_RESULTS),
                _ => end,
            };
            if page.incomplete_results {
                lane.partial = Some("the search timed out, so matches may be missing");
            } else if lane.reachable < lane.total {
                lane.partial = Some("the tracker shows only the first 1,000 matches of each kind");
            }
            for issue in page.items.into_iter().skip(offset.saturating_sub(start)) {
                let here = issue.home().as_ref() == Some(repo);
                if !here {
                    lane.partial =
                        Some("total_count includes matches from elsewhere, left out here");
                }
                let item = here.then(|| Item::from(issue));
                if item.as_ref().is_some_and(|item| !query.agrees_on_blockers(item)) {
                    lane.partial = Some(
                        "the tracker seems to ignore is:blocked, so these may not match; get_activity lists what is blocked",
                    );
                }
                lane.rows.push_back(item);
            }
            if lane.rows.len() >= limit || end >= lane.reachable {
                return Ok(lane);
            }
            start = end;
        }
    }
}
