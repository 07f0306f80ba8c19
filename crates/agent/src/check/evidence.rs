//! What the tools have returned: all that an answer may cite.
//!
//! Items are read from a result's fields. A body or a comment can name any number or address, so it proves nothing.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value;

use super::scan;

/// An item as a tool last returned it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Citation {
    pub repo: String,
    pub number: u64,
    pub state: String,
    pub url: String,
}

#[derive(Default)]
pub(crate) struct Evidence {
    pub repos: BTreeSet<String>,
    items: BTreeMap<(u64, String), Citation>,
    /// The addresses of comments.
    comments: BTreeSet<String>,
    /// Numbers in a title or a risk's reason, which an answer must be able to quote, each with that item's address.
    quotable: BTreeSet<(u64, String)>,
}

impl Evidence {
    pub fn learn(&mut self, result: &Value) {
        let Some(repo) = result["repo"].as_str() else { return };
        self.repos.insert(repo.to_owned());
        let fields = result.as_object().into_iter().flat_map(|fields| fields.values());
        for row in fields.filter_map(Value::as_array).flatten().chain([result]) {
            let Some(url) = row["url"].as_str().map(str::to_owned) else { continue };
            let (Some(number), Some(state)) = (row["number"].as_u64(), row["state"].as_str())
            else {
                self.comments.insert(url);
                continue;
            };
            let item = Citation { repo: repo.to_owned(), number, state: state.to_owned(), url };
            let texts = ["title", "reason"].into_iter().filter_map(|name| row[name].as_str());
            self.quotable.extend(texts.flat_map(scan::numbers).map(|it| (it, item.url.clone())));
            self.items.insert((number, repo.to_owned()), item);
        }
    }

    /// The items with this number, in `repo` or else in any repository.
    pub fn numbered(&self, repo: Option<&str>, number: u64) -> Vec<&Citation> {
        let all = self.items.range((number, String::new())..).map(|(_, item)| item);
        all.take_while(|item| item.number == number)
            .filter(|item| repo.is_none_or(|repo| repo.eq_ignore_ascii_case(&item.repo)))
            .collect()
    }

    /// The item at this address, and the address to link to: the item's, or that of a comment on it.
    pub fn at(&self, url: &str) -> Option<(&Citation, &str)> {
        let comment = self.comments.get(url);
        let page = if comment.is_some() { url.split('#').next()? } else { url };
        let page = canonical(page);
        let item = self.items.values().find(|item| canonical(&item.url) == page)?;
        Some((item, comment.unwrap_or(&item.url)))
    }

    /// Whether an address claims to be within a repository that was open to the model.
    pub fn covers(&self, url: &str) -> bool {
        let url = canonical(url);
        self.repos.iter().any(|repo| url.contains(&format!("/{}/", repo.to_lowercase())))
    }

    pub fn is_quotable(&self, number: u64, from: &Citation) -> bool {
        self.quotable.contains(&(number, from.url.clone()))
    }

    pub fn spans_repos(&self) -> bool {
        let mut repos = self.items.values().map(|item| &item.repo);
        repos.next().is_some_and(|first| repos.any(|repo| repo != first))
    }
}

/// Both trackers send `/issues/N` on to a pull request, and the reverse.
fn canonical(url: &str) -> String {
    let url = url.trim_end_matches('/').to_lowercase();
    url.replace("/pulls/", "/issues/").replace("/pull/", "/issues/")
}
