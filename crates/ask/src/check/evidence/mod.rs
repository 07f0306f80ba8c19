//! What the tools have returned: all that an answer may claim.
//!
//! States, people and counts are read from a result's fields. A body or a comment can say anything, so it shows only
//! that somebody wrote it.

mod item;
mod tally;
mod text;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use postern_report::Language;
use postern_tracker::State;
use serde_json::Value;

use super::reading::vocabulary::STATES;
pub use item::{Citation, Item};
pub use tally::{Source, Tally};
pub use text::Text;

#[derive(Default)]
pub(crate) struct Evidence {
    pub request: String,
    /// The language that the answer was asked for in, if one was named.
    pub language: Option<Language>,
    pub has_data: bool,
    pub now: Timestamp,
    /// The periods that were looked up.
    pub periods: Vec<Range<Timestamp>>,
    pub tallies: Vec<Tally>,
    /// What the tools said in their own words.
    pub notes: Text,
    /// The figures of each note that says how far a result goes.
    pub caveats: Vec<Vec<f64>>,
    pub items: BTreeMap<(u64, String), Item>,
    /// The [`login`] of everyone in an item's fields.
    pub people: HashSet<String>,
    /// The names of labels, in lower case.
    pub labels: HashSet<String>,
    zone: Option<TimeZone>,
    /// In lower case.
    repos: BTreeSet<String>,
    /// Items of more than one repository were returned.
    spans_repos: bool,
    /// Each item's key, by its address.
    pages: HashMap<String, (u64, String)>,
    /// The addresses of comments.
    comments: HashSet<String>,
    /// Items that a text mentions, or that the tracker doesn't have, each with its repository in lower case.
    heard_of: BTreeSet<(u64, String)>,
    /// The addresses in texts.
    quoted: HashSet<String>,
}

impl Evidence {
    pub fn learn_request(&mut self, text: &str, now: &ZonedDateTime, repos: Vec<String>) {
        text.clone_into(&mut self.request);
        (self.now, self.zone) = (now.timestamp(), Some(now.time_zone().clone()));
        self.repos.extend(repos.iter().map(|it| it.to_lowercase()));
    }

    pub fn learn(&mut self, arguments: &Value, result: &Value) {
        let Some(repo) = result["repo"].as_str() else { return };
        self.has_data = true;
        self.repos.insert(repo.to_lowercase());
        self.now = time(&result["as_of"]).unwrap_or(self.now);
        let window = &result["window"];
        if let (Some(start), Some(end)) = (time(&window["start"]), time(&window["end"])) {
            self.periods.push(start..end);
            self.zone =
                window["time_zone"].as_str().and_then(|it| postern_report::time_zone(it).ok());
        }
        let notes = [&result["summary"], &result["note"]].into_iter().filter_map(Value::as_str);
        notes.for_each(|note| self.notes.add(note));
        for caveat in strings(&result["notes"]) {
            let earlier = self.notes.quantities.len();
            self.notes.add(caveat);
            self.caveats
                .push(self.notes.quantities[earlier..].iter().map(|it| it.figure.value).collect());
        }

        let argument = |name| arguments[name].as_str().unwrap_or_default();
        self.tallies.extend(Tally::of_activity(repo, argument("period"), result));
        if let Some(page) = Tally::of_search(repo, argument("query"), result) {
            match self.tallies.iter_mut().find(|it| it.source == page.source && it.repo == repo) {
                Some(earlier) => {
                    earlier.numbers.extend(page.numbers);
                    earlier.numbers.sort_unstable();
                    earlier.numbers.dedup();
                }
                None => self.tallies.push(page),
            }
        }
        let fields = result.as_object().into_iter().flat_map(|fields| fields.values());
        fields.flat_map(list).chain([result]).for_each(|row| self.learn_row(repo, row));
    }

    fn learn_row(&mut self, repo: &str, row: &Value) {
        self.people.extend(row["author"].as_str().map(login));
        let Some(url) = row["url"].as_str().map(str::to_owned) else { return };
        let state = STATES.iter().map(|it| it.1).find(|it| row["state"] == serde_json::json!(it));
        let (Some(number), Some(state)) = (row["number"].as_u64(), state) else {
            self.comments.insert(url);
            return;
        };
        let key = (number, repo.to_owned());
        self.spans_repos |= self.items.keys().next().is_some_and(|(_, other)| other != repo);
        self.pages.insert(canonical(&url), key.clone());
        let item = self.items.entry(key).or_default();
        item.citation = Citation { repo: repo.to_owned(), number, state, url };
        item.update(row);
        self.people.extend(
            item.assignees.iter().chain(&item.approvers).chain(&item.objectors).map(|it| login(it)),
        );
        self.labels.extend(item.labels.iter().map(|it| it.to_lowercase()));
        for (other, number) in item.text.references.drain(..) {
            self.heard_of.insert((number, other.as_deref().unwrap_or(repo).to_lowercase()));
        }
        for address in item.text.addresses.drain() {
            self.heard_of.extend(item_at(&address));
            self.quoted.insert(address);
        }
    }

    /// Notes an item that `get_issue` says is not there.
    pub fn learn_failure(&mut self, arguments: &Value, failure: &Value) {
        let is_missing = matches!(failure["code"].as_str(), Some("not_found" | "gone"));
        if let Some(number) = arguments["number"].as_u64().filter(|_| is_missing) {
            let named = arguments["repo"].as_str().map(|it| it.trim().to_lowercase());
            let repo = named.or_else(|| self.repos.first().cloned()).unwrap_or_default();
            self.heard_of.insert((number, repo));
            self.has_data = true;
        }
    }

    /// The items with this number, in `repo` or else in any repository.
    pub fn numbered(&self, repo: Option<&str>, number: u64) -> Vec<&Item> {
        let all = self.items.range((number, String::new())..).map(|(_, item)| item);
        all.take_while(|item| item.citation.number == number)
            .filter(|item| repo.is_none_or(|repo| repo.eq_ignore_ascii_case(&item.citation.repo)))
            .collect()
    }

    pub fn has_heard_of(&self, repo: Option<&str>, number: u64) -> bool {
        match repo {
            Some(repo) => self.heard_of.contains(&(number, repo.to_lowercase())),
            None => self.repos.iter().any(|repo| self.heard_of.contains(&(number, repo.clone()))),
        }
    }

    /// The item at this address, and the address to link to: the item's, or that of a comment on it.
    pub fn at(&self, url: &str) -> Option<(&Item, &str)> {
        let comment = self.comments.get(url);
        let page = if comment.is_some() { url.split('#').next()? } else { url };
        let item = self.items.get(self.pages.get(&canonical(page))?)?;
        Some((item, comment.unwrap_or(&item.citation.url)))
    }

    /// The number in the address of an item that has only been heard of, if that is in a repository that was read.
    pub fn heard_of_at(&self, url: &str) -> Option<u64> {
        item_at(url)
            .filter(|it| self.repos.contains(&it.1) && self.heard_of.contains(it))
            .map(|it| it.0)
    }

    /// Whether an address claims to be within a repository that was open to the model.
    pub fn covers(&self, url: &str) -> bool {
        let url = canonical(url);
        self.repos.iter().any(|repo| url.contains(&format!("/{repo}/")))
    }

    /// Whether a returned text has this address.
    pub fn quotes(&self, url: &str) -> bool {
        self.quoted.contains(url)
    }

    pub fn rows<'a>(&'a self, tally: &'a Tally) -> impl Iterator<Item = &'a Item> {
        tally.numbers.iter().filter_map(|number| self.items.get(&(*number, tally.repo.clone())))
    }

    /// What an answer calls an item: its number, and its repository if there are several.
    pub fn name(&self, item: &Item) -> String {
        let Citation { repo, number, .. } = &item.citation;
        format!("{}#{number}", if self.spans_repos { repo } else { "" })
    }

    /// The day on which an item was merged or closed, if periods were looked up and that is in none of them.
    pub fn ended_outside(&self, item: &Item) -> Option<Date> {
        let ended = item.ended_at.filter(|_| item.citation.state != State::Open)?;
        let is_outside =
            !self.periods.is_empty() && !self.periods.iter().any(|it| it.contains(&ended));
        is_outside.then(|| self.day(ended))
    }

    /// Whether an item was open at the end of a period, although it isn't now.
    pub fn ended_later(&self, item: &Item) -> bool {
        item.ended_at.is_some_and(|ended| self.periods.iter().any(|it| it.end <= ended))
    }

    pub fn day(&self, time: Timestamp) -> Date {
        self.zone.as_ref().unwrap_or(&TimeZone::UTC).to_datetime(time).date()
    }
}

/// A person's name as it is compared. People leave out a bot's suffix, and neither tracker minds case.
pub fn login(name: &str) -> String {
    name.trim_end_matches("[bot]").to_lowercase()
}

/// Both trackers send `/issues/N` on to a pull request, and the reverse.
fn canonical(url: &str) -> String {
    let url = url.trim_end_matches('/').to_lowercase();
    url.replace("/pulls/", "/issues/").replace("/pull/", "/issues/")
}

/// The number and the repository in an item's address.
fn item_at(url: &str) -> Option<(u64, String)> {
    let url = canonical(url);
    let (home, rest) = url.split_once("/issues/")?;
    let mut folders = home.rsplit('/');
    let (name, owner) = (folders.next()?, folders.next()?);
    Some((rest.split(['#', '/', '?']).next()?.parse().ok()?, format!("{owner}/{name}")))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn strings(value: &Value) -> impl Iterator<Item = &str> {
    list(value).iter().filter_map(Value::as_str)
}

fn time(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}
