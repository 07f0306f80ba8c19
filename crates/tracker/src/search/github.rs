//! Search on GitHub, which shows at most 1,000 matches of each kind.

use reqwest::Url;

use super::matches::Matches;
use super::query::Query;
use crate::http::Caching;
use crate::{Item, Kind, RepoName, Result, Tracker, wire};

const PAGE_SIZE: usize = 100;
const MAX_RESULTS: usize = 1000;

const TIMED_OUT: &str = "the search timed out, so matches may be missing";
const TOO_MANY: &str = "the tracker shows only the first 1,000 matches of each kind";
const FROM_ELSEWHERE: &str = "total_count includes matches from elsewhere, left out here";
/// An older Enterprise Server doesn't know the qualifier.
const IGNORES_BLOCKED: &str = "the tracker seems to ignore is:blocked, so these may not match; get_activity lists what is blocked";

impl Tracker {
    /// Reads pages until there are `limit` matches after the first `offset`, or no more.
    pub(super) async fn search_github(
        &self,
        repo: &RepoName,
        query: &Query,
        kind: Kind,
        offset: usize,
        limit: usize,
    ) -> Result<Matches> {
        let mut matches = Matches::none(kind);
        // Even if every match has been read, the last page is needed for the total.
        let mut page_index = offset.min(MAX_RESULTS - 1) / PAGE_SIZE;
        loop {
            let url = self.search_url(repo, query, kind, page_index + 1);
            let page: wire::SearchPage = self.http.get(url, Caching::Recent).await?;
            let page_start = page_index * PAGE_SIZE;
            let page_end = page_start + page.items.len();

            let is_full = page.items.len() == PAGE_SIZE;
            matches.total = page.total_count;
            matches.reachable = if is_full { page.total_count.min(MAX_RESULTS) } else { page_end };
            if page.incomplete_results {
                matches.partial = Some(TIMED_OUT);
            } else if matches.reachable < matches.total {
                matches.partial = Some(TOO_MANY);
            }

            let already_read = offset.saturating_sub(page_start);
            for issue in page.items.into_iter().skip(already_read) {
                if !issue.is_in(repo) {
                    matches.partial = Some(FROM_ELSEWHERE);
                    matches.rows.push_back(None);
                    continue;
                }
                let item = Item::from(issue);
                if query.is_contradicted_by_blockers_of(&item) {
                    matches.partial = Some(IGNORES_BLOCKED);
                }
                matches.rows.push_back(Some(item));
            }

            if matches.rows.len() >= limit || page_end >= matches.reachable {
                return Ok(matches);
            }
            page_index += 1;
        }
    }

    fn search_url(&self, repo: &RepoName, query: &Query, kind: Kind, page_number: usize) -> Url {
        let mut text = match kind {
            Kind::Issue => format!("repo:{repo} is:issue"),
            Kind::PullRequest => format!("repo:{repo} is:pr"),
        };
        for term in &query.terms {
            text += &format!(" {term}");
        }
        let parameters = [
            ("q", text.as_str()),
            // Without this, `is:blocked` and the other new qualifiers are passed over in silence.
            ("advanced_search", "true"),
            ("sort", query.sort.field_name()),
            ("order", query.sort.direction_name()),
            ("page", &page_number.to_string()),
        ];
        self.http.list_url("search/issues", &parameters)
    }
}
