//! The counts that a phrase about a list could truly give: a list's total, or the size of a part that code can count.

use std::collections::BTreeSet;

use crate::check::evidence::{Evidence, Item, Source, Tally, login};
use crate::check::reading::vocabulary::Meaning::{self, *};
use crate::check::reading::vocabulary::STATES;

pub struct Question<'a> {
    /// `Pulls` or `Issues`, if the phrase says which.
    pub kind: Option<Meaning>,
    /// If there are none, any list will do.
    pub events: &'a [Meaning],
    /// The words of the sentence in lower case. A person or a label among them picks out a part of a list.
    pub words: &'a [String],
    /// Someone in the figure's own phrase, so that only their part will do.
    pub person: Option<String>,
}

impl Question<'_> {
    pub fn item_counts(&self, evidence: &Evidence) -> BTreeSet<u64> {
        let mut counts = BTreeSet::new();
        for tally in &evidence.tallies {
            let is_for_person = |name: &String| matches!(&tally.source, Source::Search(query) if query.contains(name));
            let allows_total = self.person.as_ref().is_none_or(is_for_person);
            // With some of its items left out, a list of both kinds can't be split, so its total stands for either.
            let fits_kind = self.kind.is_none()
                || tally.kind == self.kind
                || tally.kind.is_none()
                    && !tally.is_whole()
                    && tally.source != Source::Sum
                    && (!self.events.is_empty() || matches!(tally.source, Source::Search(_)));
            if self.names(tally) && fits_kind && allows_total {
                counts.insert(tally.total);
            }
            let Some(rows) = self.rows(tally, evidence) else { continue };
            counts.extend(allows_total.then_some(rows.len() as u64));
            for word in self.words {
                let count =
                    |is_in: &dyn Fn(&Item) -> bool| rows.iter().filter(|it| is_in(it)).count();
                let is_label = |label: &String| label.to_lowercase() == word.trim_end_matches('s');
                let parts = [
                    count(&|it| login(&it.author) == *word),
                    count(&|it| it.is_assigned_to(word)),
                    count(&|it| it.labels.iter().any(is_label)),
                ];
                counts.extend(parts.into_iter().filter(|it| *it > 0).map(|it| it as u64));
            }
        }
        counts
    }

    /// How many people wrote the items of each list.
    pub fn author_counts(&self, evidence: &Evidence) -> BTreeSet<u64> {
        let authors = |rows: Vec<&Item>| {
            rows.iter().map(|it| &it.author).collect::<BTreeSet<_>>().len() as u64
        };
        evidence
            .tallies
            .iter()
            .filter_map(|tally| self.rows(tally, evidence))
            .map(authors)
            .collect()
    }

    fn names(&self, tally: &Tally) -> bool {
        match self.events {
            [] => tally.source != Source::Sum,
            events => events.iter().any(|it| tally.events.contains(it)),
        }
    }

    /// The items of `tally` that the phrase is about, if all of them were returned.
    fn rows<'e>(&self, tally: &'e Tally, evidence: &'e Evidence) -> Option<Vec<&'e Item>> {
        if !tally.is_whole() || tally.kind.zip(self.kind).is_some_and(|(a, b)| a != b) {
            return None;
        }
        let has = |event| self.events.contains(&event);
        let is_split_by_outcome = tally.kind == Some(Issues)
            && tally.events.contains(&Closed)
            && (has(Done) || has(Dropped));
        let state = STATES.iter().find(|(event, _)| has(*event)).map(|it| it.1);
        let is_split_by_state =
            matches!(tally.source, Source::Search(_)) && tally.events.is_empty() && state.is_some();
        let is_counted = |item: &&Item| {
            self.kind.is_none_or(|kind| item.is_pull == (kind == Pulls))
                && (!is_split_by_outcome || item.is_dropped == has(Dropped))
                && (!is_split_by_state || Some(item.citation.state) == state)
        };
        let rows: Vec<_> = evidence.rows(tally).filter(is_counted).collect();
        (self.names(tally) || is_split_by_outcome || is_split_by_state).then_some(rows)
    }
}
