//! Gathers the evidence from the request and from each tool's result.
//!
//! A result is read by its shape, and not by which tool returned it. So the facts of `report --summary`, which come
//! from no tool, are read in the same way.

use jiff::ZonedDateTime;
use postern_tracker::State;
use serde_json::{Value, json};

use super::Evidence;
use super::fields::{list, strings, text, time};
use super::item::Citation;
use super::names::{ItemKey, canonical_url, login};
use super::tally::Tally;
use crate::check::reading::vocabulary::STATES;

impl Evidence {
    /// Records what the user asked, when, and which repositories the model may read for it.
    pub fn learn_request(&mut self, request: &str, now: &ZonedDateTime, repos: &[String]) {
        self.request = request.to_owned();
        self.now = now.timestamp();
        self.time_zone = Some(now.time_zone().clone());
        self.repos.extend(repos.iter().map(|repo| repo.to_lowercase()));
    }

    /// Records the `result` of a call that succeeded.
    pub fn learn_result(&mut self, arguments: &Value, result: &Value) {
        let Some(repo) = result["repo"].as_str() else {
            return;
        };
        self.has_data = true;
        self.repos.insert(repo.to_lowercase());
        self.now = time(&result["as_of"]).unwrap_or(self.now);
        self.learn_period(&result["window"]);
        self.learn_notes(result);
        self.learn_tallies(repo, arguments, result);

        // Any list may hold items or comments, and the result of `get_issue` is an item itself.
        if let Value::Object(fields) = result {
            for row in fields.values().flat_map(list) {
                self.learn_row(repo, row);
            }
        }
        self.learn_row(repo, result);
    }

    /// Records a failure of `get_issue`, if it says that the item is not there. An answer may then say so.
    pub fn learn_failure(&mut self, arguments: &Value, failure: &Value) {
        if !matches!(text(&failure["code"]), "not_found" | "gone") {
            return;
        }
        let Some(number) = arguments["number"].as_u64() else {
            return;
        };
        let repo = match arguments["repo"].as_str() {
            Some(named) => named.trim(),
            None => self.repos.first().map_or("", String::as_str),
        };
        self.mentioned.insert(ItemKey::lowercase(repo, number));
        self.has_data = true;
    }

    fn learn_period(&mut self, window: &Value) {
        let (Some(start), Some(end)) = (time(&window["start"]), time(&window["end"])) else {
            return;
        };
        self.periods.push(start..end);
        let zone_name = window["time_zone"].as_str();
        self.time_zone = zone_name.and_then(|name| postern_report::time_zone(name).ok());
    }

    fn learn_notes(&mut self, result: &Value) {
        self.notes.add(text(&result["summary"]));
        self.notes.add(text(&result["note"]));
        for caveat in strings(&result["notes"]) {
            let known_before = self.notes.quantities.len();
            self.notes.add(caveat);
            let added = &self.notes.quantities[known_before..];
            self.caveats.push(added.iter().map(|quantity| quantity.figure.value).collect());
        }
    }

    fn learn_tallies(&mut self, repo: &str, arguments: &Value, result: &Value) {
        self.tallies.extend(Tally::from_activity(repo, text(&arguments["period"]), result));

        let Some(page) = Tally::from_search(repo, text(&arguments["query"]), result) else {
            return;
        };
        self.people.extend(page.searched_people().map(|(_, login)| login));
        let is_same_search = |tally: &&mut Tally| tally.source == page.source && tally.repo == repo;
        match self.tallies.iter_mut().find(is_same_search) {
            Some(earlier_pages) => earlier_pages.add_page(page),
            None => self.tallies.push(page),
        }
    }

    /// Records an item or a comment. A comment has an address, but no number or state.
    fn learn_row(&mut self, repo: &str, row: &Value) {
        self.people.extend(row["author"].as_str().map(login));
        let Some(url) = row["url"].as_str() else {
            return;
        };
        let (Some(number), Some(state)) = (row["number"].as_u64(), state_of(row)) else {
            self.comment_urls.insert(url.to_owned());
            return;
        };
        self.learn_item(
            Citation { repo: repo.to_owned(), number, state, url: url.to_owned() },
            row,
        );
    }

    fn learn_item(&mut self, citation: Citation, row: &Value) {
        let key = ItemKey { number: citation.number, repo: citation.repo.clone() };
        if self.items.keys().next().is_some_and(|first| first.repo != key.repo) {
            self.spans_repos = true;
        }
        self.keys_by_url.insert(canonical_url(&citation.url), key.clone());

        let item = self.items.entry(key).or_default();
        item.citation = citation;
        item.learn(row);

        for person in item.assignees.iter().chain(&item.approvers).chain(&item.objectors) {
            self.people.insert(login(person));
        }
        self.labels.extend(item.labels.iter().map(|label| label.to_lowercase()));
        for mention in item.texts.mentions.drain(..) {
            let repo = mention.repo.as_ref().unwrap_or(&item.citation.repo);
            self.mentioned.insert(ItemKey::lowercase(repo, mention.number));
        }
        for url in item.texts.addresses.drain() {
            self.mentioned.extend(ItemKey::from_url(&url));
            self.quoted_urls.insert(url);
        }
    }
}

fn state_of(row: &Value) -> Option<State> {
    STATES.into_iter().find(|state| row["state"] == json!(state))
}
