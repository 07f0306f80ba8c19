//! Search within one repository.
//!
//! GitHub wants to be asked for issues or for pull requests, never both. So each kind is searched on its own, and
//! the two ordered lists are merged.

mod conditions;
mod dates;
mod gitea;
mod github;
mod matches;
mod position;
mod query;
mod sort;
mod term;

use self::matches::Matches;
pub use self::position::Position;
pub use self::query::Query;
use self::sort::Sort;
use crate::{Forge, Item, Repository, Result, Tracker};

pub struct SearchResults {
    pub total_count: usize,
    /// Each result, with the position that a search would find it at again.
    pub hits: Vec<(Position, Item)>,
    /// Where the results go on.
    pub next: Option<Position>,
    /// Why paging to the end would not give every match, or why `total_count` can't be trusted.
    pub partial: Option<&'static str>,
}

impl Tracker {
    /// Finds at most `limit` results, from `start` on.
    pub async fn search(
        &self,
        repository: &Repository,
        query: &Query,
        start: Position,
        limit: usize,
    ) -> Result<SearchResults> {
        let repo = &repository.name;
        let mut lists = Vec::new();
        for &kind in &query.kinds {
            let offset = start.offset(kind);
            let matches = match self.forge {
                Forge::GitHub => self.search_github(repo, query, kind, offset, limit).await?,
                Forge::Gitea => self.search_gitea(repo, query, kind, offset).await?,
            };
            lists.push(matches);
        }
        Ok(merge(lists, query.sort, start, limit))
    }
}

/// Takes up to `limit` rows from `lists`, in the order of `sort`.
fn merge(mut lists: Vec<Matches>, sort: Sort, start: Position, limit: usize) -> SearchResults {
    let mut position = start;
    let mut hits = Vec::new();
    for _ in 0..limit {
        let unread = lists.iter_mut().filter(|list| !list.rows.is_empty());
        let Some(list) = unread.min_by(|one, other| one.compare_next_rows(other, sort)) else {
            break;
        };
        if let Some(item) = list.rows.pop_front().flatten() {
            hits.push((position, item));
        }
        position.advance(list.kind);
    }

    let has_more = lists.iter().any(|list| position.offset(list.kind) < list.reachable);
    SearchResults {
        total_count: lists.iter().map(|list| list.total).fold(0, usize::saturating_add),
        hits,
        next: has_more.then_some(position),
        partial: lists.iter().find_map(|list| list.partial),
    }
}
