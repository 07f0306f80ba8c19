//! The counts that the tools returned, each with what it counts.

use serde_json::Value;

use super::list;
use crate::check::reading::vocabulary::Meaning::{self, *};

/// The lists of `get_activity`: each one's name, its kind of item if it has only one, and the words that name it.
const LISTS: [(&str, Option<Meaning>, &[Meaning]); 8] = [
    ("pulls_merged", Some(Pulls), &[Merged, Done]),
    ("pulls_closed_unmerged", Some(Pulls), &[Closed, Dropped]),
    ("pulls_opened", Some(Pulls), &[Opened]),
    ("issues_opened", Some(Issues), &[Opened]),
    ("issues_closed", Some(Issues), &[Closed, Done]),
    ("in_progress", None, &[InProgress]),
    ("pending", Some(Issues), &[Pending]),
    ("risks", None, &[AtRisk]),
];
/// The names in `get_activity`'s `risks_by_sign`.
const SIGNS: [&str; 6] = [
    "open_blocker",
    "blocking_label",
    "failing_checks",
    "changes_requested",
    "overdue_milestone",
    "awaiting_review",
];
/// The pairs of lists that one word can name.
const SUMS: [(Meaning, [&str; 2]); 4] = [
    (Done, ["pulls_merged", "issues_closed"]),
    (Closed, ["pulls_closed_unmerged", "issues_closed"]),
    (Opened, ["pulls_opened", "issues_opened"]),
    (Open, ["in_progress", "pending"]),
];

pub struct Tally {
    pub source: Source,
    pub repo: String,
    /// `Pulls` or `Issues`, if it counts only one kind.
    pub kind: Option<Meaning>,
    pub events: Vec<Meaning>,
    pub total: u64,
    /// Those of its items that were returned.
    pub numbers: Vec<u64>,
}

#[derive(PartialEq)]
pub enum Source {
    List {
        name: &'static str,
        period: String,
    },
    Sum,
    /// With its query, in lower case.
    Search(String),
}

impl Tally {
    pub fn of_activity(repo: &str, period: &str, result: &Value) -> Vec<Self> {
        let tally = |source, kind, events: &[Meaning], names: &[&str]| {
            let mut counts = names.iter().map(|name| result["counts"][name].as_u64());
            let total = counts.try_fold(0_u64, |sum, it| sum.checked_add(it?))?;
            let numbers = names.iter().flat_map(|name| numbers(&result[name])).collect();
            Some(Self {
                source,
                repo: repo.to_owned(),
                kind,
                events: events.into(),
                total,
                numbers,
            })
        };
        let lists = LISTS.iter().filter_map(|&(name, kind, events)| {
            tally(Source::List { name, period: period.to_lowercase() }, kind, events, &[name])
        });
        let sums =
            SUMS.iter().filter_map(|(event, names)| tally(Source::Sum, None, &[*event], names));
        // Their items aren't named, so each count stands for either kind.
        let of_sign = |(name, kind): (&'static str, _)| {
            Some(Self {
                source: Source::List { name, period: period.to_lowercase() },
                repo: repo.to_owned(),
                kind: Some(kind),
                events: vec![AtRisk],
                total: result["risks_by_sign"][name].as_u64()?,
                numbers: Vec::new(),
            })
        };
        let signs =
            SIGNS.into_iter().flat_map(|name| [(name, Pulls), (name, Issues)]).filter_map(of_sign);
        lists.chain(sums).chain(signs).collect()
    }

    pub fn of_search(repo: &str, query: &str, result: &Value) -> Option<Self> {
        let query = query.to_lowercase();
        let (mut kind, mut events) = (None, Vec::new());
        for qualifier in query.split_whitespace().filter_map(|it| it.split_once(':')) {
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
        let (total, numbers) =
            (result["total_count"].as_u64()?, numbers(&result["items"]).collect());
        Some(Self {
            source: Source::Search(query),
            repo: repo.to_owned(),
            kind,
            events,
            total,
            numbers,
        })
    }

    /// Whether every one of its items was returned, so that any part of it can be counted.
    pub fn is_whole(&self) -> bool {
        self.numbers.len() as u64 == self.total
    }

    /// Whether a mark's `words` ask for it: its name or its query, and perhaps its period and its repository.
    pub fn is_named(&self, words: &[&str]) -> bool {
        let (name, period) = match &self.source {
            Source::List { name, period } => (*name, &**period),
            Source::Search(query) => (&**query, ""),
            Source::Sum => return false,
        };
        let name: Vec<_> = name.split_whitespace().collect();
        let is_own = |word: &&str| {
            name.contains(word)
                || period.split(' ').any(|it| it == *word)
                || word.eq_ignore_ascii_case(&self.repo)
        };
        name.iter().all(|it| words.contains(it)) && words.iter().all(is_own)
    }
}

fn numbers(rows: &Value) -> impl Iterator<Item = u64> {
    list(rows).iter().filter_map(|row| row["number"].as_u64())
}
