//! Search on Gitea, which has no search syntax.
//!
//! Gitea's parameters only narrow what is read, since it answers one that it doesn't understand, such as an
//! unknown label, with everything. Each qualifier is then applied here, to at most 2,000 items of each kind.

use std::collections::HashSet;

use jiff::Timestamp;
use reqwest::Url;

use super::conditions::Conditions;
use super::dates::parse_date_range;
use super::matches::Matches;
use super::query::Query;
use super::term::Term;
use crate::http::Caching;
use crate::{Error, Item, Kind, RepoName, Result, Tracker, wire};

const MAX_CANDIDATES: usize = 2000;
const TOO_MANY: &str = "only the first 2,000 items of each kind were searched";

/// The first items of one of Gitea's lists.
struct Candidates {
    items: Vec<Item>,
    is_whole_list: bool,
}

impl Tracker {
    /// Finds all the matches after the first `offset`.
    pub(super) async fn search_gitea(
        &self,
        repo: &RepoName,
        query: &Query,
        kind: Kind,
        offset: usize,
    ) -> Result<Matches> {
        let conditions = Conditions::of(query)?;
        let mut list_url = self.http.list_url(&format!("repos/{repo}/issues"), &[]);
        list_url.query_pairs_mut().extend_pairs(narrowing_parameters(query, kind));

        // Gitea reads several words as one phrase, so each is asked for on its own.
        let mut words = query.words();
        let first_word = words.next().unwrap_or_default();
        let Candidates { mut items, mut is_whole_list } =
            self.candidates(&list_url, first_word).await?;
        items.retain(|item| item.kind == kind && conditions.are_met_by(item));
        for word in words {
            if items.is_empty() {
                break;
            }
            let with_word = self.candidates(&list_url, word).await?;
            let numbers: HashSet<u64> = with_word.items.iter().map(|item| item.number).collect();
            items.retain(|item| numbers.contains(&item.number));
            is_whole_list &= with_word.is_whole_list;
        }

        items.sort_by(|one, other| query.sort.compare(one, other));
        items.dedup_by_key(|item| item.number);
        Ok(Matches {
            kind,
            total: items.len(),
            reachable: items.len(),
            rows: items.into_iter().skip(offset).map(Some).collect(),
            partial: if is_whole_list { None } else { Some(TOO_MANY) },
        })
    }

    /// Reads the items of a list that have `word` in their title, body or comments. Every item has the empty word.
    async fn candidates(&self, list_url: &Url, word: &str) -> Result<Candidates> {
        let mut url = list_url.clone();
        url.query_pairs_mut().append_pair("q", word);
        let mut pages = self.http.pages(url, Caching::Recent);
        let mut items = Vec::new();
        while items.len() < MAX_CANDIDATES {
            match pages.next::<Vec<wire::Issue>>().await {
                Ok(Some(issues)) => items.extend(issues.into_iter().map(Item::from)),
                Ok(None) => break,
                // There is no such author, or the repository has this kind turned off.
                Err(Error::NotFound(_)) if items.is_empty() => break,
                Err(error) => return Err(error),
            }
        }
        Ok(Candidates { items, is_whole_list: !pages.has_more() })
    }
}

/// Returns the parameters that make Gitea leave out items which can't match `query`.
fn narrowing_parameters(query: &Query, kind: Kind) -> Vec<(&'static str, String)> {
    let mut state = "all";
    let mut parameters = Vec::new();
    for term in &query.terms {
        let Term::Qualifier(qualifier) = term else { continue };
        let [value] = qualifier.values.as_slice() else { continue };
        if qualifier.is_negated {
            continue;
        }
        match (qualifier.key, value.as_str()) {
            ("is" | "state", "open") => state = "open",
            ("is" | "state", "closed" | "merged") => state = "closed",
            ("label", name) if !name.contains(',') => parameters.push(("labels", name.to_owned())),
            ("author", name) => parameters.push(("created_by", name.to_owned())),
            ("created" | "updated" | "closed" | "merged", dates) => {
                // Whatever happened to an item then also updated it.
                if let Some(range) = parse_date_range(dates)
                    && range.start > Timestamp::UNIX_EPOCH
                {
                    parameters.push(("since", range.start.to_string()));
                }
            }
            _ => {}
        }
    }

    let type_name = match kind {
        Kind::Issue => "issues",
        Kind::PullRequest => "pulls",
    };
    parameters.push(("state", state.to_owned()));
    parameters.push(("type", type_name.to_owned()));
    parameters
}
