//! The counts that the tools returned, each with what it counts.
//!
//! A count is labelled with the same [`Meaning`]s that an answer's words are read as, so that "5 PRs were merged" can
//! be matched with `pulls_merged` in any language. A search is labelled by its query's qualifiers.

use serde_json::Value;

use super::fields::list;
use super::names::login;
use crate::check::reading::vocabulary::Meaning::{
    self, AtRisk, Closed, Done, Dropped, InProgress, Issues, Merged, Open, Opened, Pending, Pulls,
};

/// The qualifiers that narrow a search to one person's items.
const PERSON_QUALIFIERS: [&str; 7] =
    ["author", "assignee", "commenter", "involves", "mentions", "reviewed-by", "review-requested"];

/// One of the lists that `get_activity` returns.
struct ActivityList {
    name: &'static str,
    kind: Option<Meaning>,
    events: &'static [Meaning],
}

const ACTIVITY_LISTS: [ActivityList; 8] = [
    ActivityList { name: "pulls_merged", kind: Some(Pulls), events: &[Merged, Done] },
    ActivityList { name: "pulls_closed_unmerged", kind: Some(Pulls), events: &[Closed, Dropped] },
    ActivityList { name: "pulls_opened", kind: Some(Pulls), events: &[Opened] },
    ActivityList { name: "issues_opened", kind: Some(Issues), events: &[Opened] },
    ActivityList { name: "issues_closed", kind: Some(Issues), events: &[Closed, Done] },
    ActivityList { name: "in_progress", kind: None, events: &[InProgress] },
    ActivityList { name: "pending", kind: Some(Issues), events: &[Pending] },
    ActivityList { name: "risks", kind: None, events: &[AtRisk] },
];

/// Two of those lists that one word can name together. No other sum is accepted.
struct ListPair {
    event: Meaning,
    names: [&'static str; 2],
}

const LIST_PAIRS: [ListPair; 4] = [
    ListPair { event: Done, names: ["pulls_merged", "issues_closed"] },
    ListPair { event: Closed, names: ["pulls_closed_unmerged", "issues_closed"] },
    ListPair { event: Opened, names: ["pulls_opened", "issues_opened"] },
    ListPair { event: Open, names: ["in_progress", "pending"] },
];

/// The names in `get_activity`'s `risks_by_sign`.
const RISK_SIGNS: [&str; 6] = [
    "open_blocker",
    "blocking_label",
    "failing_checks",
    "changes_requested",
    "overdue_milestone",
    "awaiting_review",
];

/// A count of items.
pub struct Tally {
    pub source: TallySource,
    pub repo: String,
    /// `Pulls` or `Issues`, if only one kind of item is counted.
    pub kind: Option<Meaning>,
    /// The words that can name what is counted.
    pub events: Vec<Meaning>,
    pub total: u64,
    /// The numbers of the counted items that were returned. A long list is cut short.
    pub returned_numbers: Vec<u64>,
}

/// Where a count came from. Its period or query is in lower case.
#[derive(PartialEq)]
pub enum TallySource {
    Activity { name: &'static str, period: String },
    SumOfLists,
    Search { query: String },
}

impl Tally {
    /// Returns the counts in a result of `get_activity`. Any other tool's result has none.
    pub fn from_activity(repo: &str, period: &str, result: &Value) -> Vec<Self> {
        let source = |name| TallySource::Activity { name, period: period.to_lowercase() };
        let mut tallies = Vec::new();
        for list in ACTIVITY_LISTS {
            let Some(total) = result["counts"][list.name].as_u64() else {
                continue;
            };
            tallies.push(Self {
                source: source(list.name),
                repo: repo.to_owned(),
                kind: list.kind,
                events: list.events.to_vec(),
                total,
                returned_numbers: numbers_in(&result[list.name]),
            });
        }
        for pair in &LIST_PAIRS {
            tallies.extend(Self::from_list_pair(repo, pair, result));
        }
        for sign in RISK_SIGNS {
            let Some(total) = result["risks_by_sign"][sign].as_u64() else {
                continue;
            };
            // The result doesn't say which items have the sign, so the count stands for either kind.
            for kind in [Pulls, Issues] {
                tallies.push(Self {
                    source: source(sign),
                    repo: repo.to_owned(),
                    kind: Some(kind),
                    events: vec![AtRisk],
                    total,
                    returned_numbers: Vec::new(),
                });
            }
        }
        tallies
    }

    fn from_list_pair(repo: &str, pair: &ListPair, result: &Value) -> Option<Self> {
        let mut total = 0_u64;
        let mut returned_numbers = Vec::new();
        for name in pair.names {
            total = total.checked_add(result["counts"][name].as_u64()?)?;
            returned_numbers.extend(numbers_in(&result[name]));
        }
        Some(Self {
            source: TallySource::SumOfLists,
            repo: repo.to_owned(),
            kind: None,
            events: vec![pair.event],
            total,
            returned_numbers,
        })
    }

    /// Returns the count in a result of `search_issues`. Any other tool's result has none.
    pub fn from_search(repo: &str, query: &str, result: &Value) -> Option<Self> {
        let total = result["total_count"].as_u64()?;
        let query = query.to_lowercase();
        let mut kind = None;
        let mut events = Vec::new();
        for qualifier in query.split_whitespace().filter_map(|word| word.split_once(':')) {
            match qualifier {
                ("is" | "type", "pr" | "pull-request") => kind = Some(Pulls),
                ("is" | "type", "issue") => kind = Some(Issues),
                ("is", "merged") | ("merged", _) => {
                    kind = Some(Pulls);
                    events.extend([Merged, Done]);
                }
                ("is", "unmerged") => events.push(Dropped),
                ("is" | "state", "closed") | ("closed", _) => events.extend([Closed, Done]),
                ("is" | "state", "open") => events.extend([Open, InProgress, Pending, AtRisk]),
                ("is" | "label", "blocked") | ("review" | "status", _) => events.push(AtRisk),
                ("created", _) => events.push(Opened),
                _ => {}
            }
        }
        Some(Self {
            source: TallySource::Search { query },
            repo: repo.to_owned(),
            kind,
            events,
            total,
            returned_numbers: numbers_in(&result["items"]),
        })
    }

    /// Adds the items of another page of the same search.
    pub fn add_page(&mut self, page: Self) {
        self.returned_numbers.extend(page.returned_numbers);
        self.returned_numbers.sort_unstable();
        self.returned_numbers.dedup();
    }

    /// Returns whether every counted item was returned, so that any part of the list can be counted too.
    pub fn is_complete(&self) -> bool {
        self.returned_numbers.len() as u64 == self.total
    }

    pub fn is_search(&self) -> bool {
        matches!(self.source, TallySource::Search { .. })
    }

    /// Returns each qualifier of a search that names a person, as `author:ana` does, with that person's [`login`].
    pub fn searched_people(&self) -> impl Iterator<Item = (&str, String)> {
        let qualifiers = self.search_terms().filter_map(|word| word.split_once(':'));
        qualifiers.filter(|(key, _)| PERSON_QUALIFIERS.contains(key)).map(|(key, value)| {
            let name = value.trim_matches('"').trim_start_matches("app/").trim_start_matches('@');
            (key, login(name))
        })
    }

    /// Returns whether this is a search that has `term`, which is in lower case.
    pub fn has_term(&self, term: &str) -> bool {
        self.search_terms().any(|own| own == term)
    }

    fn search_terms(&self) -> impl Iterator<Item = &str> {
        let query = match &self.source {
            TallySource::Search { query } => query.as_str(),
            TallySource::Activity { .. } | TallySource::SumOfLists => "",
        };
        query.split_whitespace()
    }

    /// Returns whether a placeholder's `words` ask for this count.
    ///
    /// They must have its name or its whole query, in any order. They may add only its period and its repository.
    pub fn is_named_by(&self, words: &[&str]) -> bool {
        let required: Vec<&str> = match &self.source {
            TallySource::Activity { name, .. } => vec![name],
            TallySource::Search { query } => query.split_whitespace().collect(),
            TallySource::SumOfLists => return false,
        };
        let is_allowed = |word: &&str| {
            required.contains(word)
                || self.has_in_period(word)
                || word.eq_ignore_ascii_case(&self.repo)
        };
        required.iter().all(|word| words.contains(word)) && words.iter().all(is_allowed)
    }

    fn has_in_period(&self, word: &str) -> bool {
        match &self.source {
            TallySource::Activity { period, .. } => period.split(' ').any(|part| part == word),
            TallySource::SumOfLists | TallySource::Search { .. } => false,
        }
    }
}

fn numbers_in(rows: &Value) -> Vec<u64> {
    list(rows).iter().filter_map(|row| row["number"].as_u64()).collect()
}
