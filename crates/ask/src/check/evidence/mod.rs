//! What the tools have returned during one run, which is all that an answer may claim.
//!
//! States, people and counts are read from a result's fields. A body or a comment can say anything, so it shows only
//! that somebody wrote it. The results of all calls are pooled: when the model looked up several periods, repositories
//! or searches, the check can't tell which of them a count in the answer belongs to.
//!
//! This file answers questions about the evidence, and [`learning`] gathers it.

mod fields;
mod item;
mod learning;
mod names;
mod tally;
mod text;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use postern_report::Language;
use postern_tracker::State;

use super::reading::token::ItemNumber;
pub use item::{Citation, Item};
pub use names::login;
use names::{ItemKey, canonical_url, labels_named_by};
pub use tally::{Tally, TallySource};
pub use text::TextContents;

#[derive(Default)]
pub(crate) struct Evidence {
    /// What the user asked.
    pub request: String,
    /// The language that the answer was asked for in, if one was named.
    pub language: Option<Language>,
    /// Whether the tracker has said anything, if only that an item doesn't exist.
    pub has_data: bool,
    pub now: Timestamp,
    /// The periods that were looked up.
    pub periods: Vec<Range<Timestamp>>,
    pub tallies: Vec<Tally>,
    /// What the tools said in their own words.
    pub notes: TextContents,
    /// The figures of each note that says how far a result goes, as "only 10 of 63 were looked up" does.
    pub caveats: Vec<Vec<f64>>,
    /// The [`login`] of everyone in an item's fields, and of everyone who was searched for.
    pub people: HashSet<String>,
    items: BTreeMap<ItemKey, Item>,
    /// The names of all labels, in lower case.
    labels: HashSet<String>,
    time_zone: Option<TimeZone>,
    /// The repositories that the model could read, in lower case.
    repos: BTreeSet<String>,
    /// Whether items of more than one repository were returned.
    spans_repos: bool,
    /// Each item's key, by its [`canonical_url`].
    keys_by_url: HashMap<String, ItemKey>,
    comment_urls: HashSet<String>,
    /// The items that a text mentions, or that the tracker doesn't have. Their repositories are in lower case.
    mentioned: BTreeSet<ItemKey>,
    /// The addresses that are written in returned texts.
    quoted_urls: HashSet<String>,
}

/// A returned item, and the address that a link to it is given: the item's own, or that of a comment on it.
#[derive(Clone, Copy)]
pub struct LinkedItem<'a> {
    pub item: &'a Item,
    pub url: &'a str,
}

impl<'a> LinkedItem<'a> {
    pub fn to_own_page(item: &'a Item) -> Self {
        Self { item, url: &item.citation.url }
    }
}

impl Evidence {
    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.items.values()
    }

    /// Returns the items of a number. With no repository before it, there may be one in each.
    pub fn items_numbered(&self, wanted: ItemNumber) -> Vec<&Item> {
        let first_key = ItemKey { number: wanted.number, repo: String::new() };
        self.items
            .range(first_key..)
            .take_while(|(key, _)| key.number == wanted.number)
            .filter(|(key, _)| wanted.repo.is_none_or(|repo| repo.eq_ignore_ascii_case(&key.repo)))
            .map(|(_, item)| item)
            .collect()
    }

    /// Returns those of a tally's items that were returned.
    pub fn items_of(&self, tally: &Tally) -> Vec<&Item> {
        let mut items = Vec::new();
        for &number in &tally.returned_numbers {
            items.extend(self.items.get(&ItemKey { number, repo: tally.repo.clone() }));
        }
        items
    }

    /// Finds the item at an address, which may be that of a returned comment on it.
    pub fn item_at(&self, url: &str) -> Option<LinkedItem<'_>> {
        let Some(comment_url) = self.comment_urls.get(url) else {
            return self.item_with_page(url).map(LinkedItem::to_own_page);
        };
        let page = url.split('#').next()?;
        Some(LinkedItem { item: self.item_with_page(page)?, url: comment_url })
    }

    fn item_with_page(&self, url: &str) -> Option<&Item> {
        self.items.get(self.keys_by_url.get(&canonical_url(url))?)
    }

    /// Returns whether a returned text mentions the item, or the tracker has said that it doesn't exist.
    pub fn is_mentioned(&self, item: ItemNumber) -> bool {
        let is_mentioned_in =
            |repo: &str| self.mentioned.contains(&ItemKey::lowercase(repo, item.number));
        match item.repo {
            Some(repo) => is_mentioned_in(repo),
            None => self.repos.iter().any(|repo| is_mentioned_in(repo)),
        }
    }

    /// Returns the number in the address of a mentioned item, if the model could read that item's repository.
    pub fn mentioned_number_at(&self, url: &str) -> Option<u64> {
        let key = ItemKey::from_url(url)?;
        let is_known = self.repos.contains(&key.repo) && self.mentioned.contains(&key);
        is_known.then_some(key.number)
    }

    /// Returns whether an address claims to be within a repository that the model could read.
    pub fn is_url_in_scope(&self, url: &str) -> bool {
        let url = canonical_url(url);
        self.repos.iter().any(|repo| url.contains(&format!("/{repo}/")))
    }

    /// Returns whether a returned text has this address.
    pub fn is_url_quoted(&self, url: &str) -> bool {
        self.quoted_urls.contains(url)
    }

    /// Returns whether `word`, which is in lower case, names a label of any item.
    pub fn has_label_named_by(&self, word: &str) -> bool {
        labels_named_by(word).iter().any(|label| self.labels.contains(*label))
    }

    /// Returns what an answer calls an item: its number, after its repository if there are several.
    pub fn name_of(&self, item: &Item) -> String {
        let Citation { repo, number, .. } = &item.citation;
        if self.spans_repos { format!("{repo}#{number}") } else { format!("#{number}") }
    }

    /// Returns the day on which an item was merged or closed, if periods were looked up and that is in none of them.
    pub fn end_outside_periods(&self, item: &Item) -> Option<Date> {
        if item.state() == State::Open || self.periods.is_empty() {
            return None;
        }
        let ended_at = item.ended_at?;
        if self.periods.iter().any(|period| period.contains(&ended_at)) {
            return None;
        }
        Some(self.day_of(ended_at))
    }

    /// Returns whether an item was merged or closed only after the end of a period that was looked up.
    pub fn ended_after_a_period(&self, item: &Item) -> bool {
        let Some(ended_at) = item.ended_at else {
            return false;
        };
        self.periods.iter().any(|period| period.end <= ended_at)
    }

    /// Returns the day of `time` in the time zone of the latest period, or else of the request.
    pub fn day_of(&self, time: Timestamp) -> Date {
        self.time_zone.as_ref().unwrap_or(&TimeZone::UTC).to_datetime(time).date()
    }
}
