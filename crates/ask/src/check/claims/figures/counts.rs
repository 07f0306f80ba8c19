//! Works out the counts that a phrase about a list could truly give.
//!
//! That is the list's total, or the size of a part that code can count: one kind of item, one outcome, one person's
//! items or one label's. A part can be counted only if the whole list was returned.

use std::collections::BTreeSet;

use super::claim::FigureClaim;
use super::person::CountedPerson;
use crate::check::evidence::{Evidence, Item, Tally, TallySource, login};
use crate::check::reading::vocabulary::Meaning::{
    self, Closed, Done, Dropped, Issues, People, Pulls,
};
use crate::check::reading::vocabulary::state_among;

/// Returns every count that would make `claim` true. `is_understood` says that the vocabulary has its language.
pub fn fitting(claim: &FigureClaim, is_understood: bool) -> BTreeSet<u64> {
    let quantity = &claim.quantity;
    let query = CountQuery::from_claim(claim);
    if quantity.unit == Some(People) {
        return query.author_counts();
    }
    if claim.is_about_item && is_understood {
        return BTreeSet::new();
    }
    // "15 improvements were merged" and "4 came from ana" count items, and so may any noun of an unknown language.
    let could_count_items = quantity.unit.is_none()
        && (quantity.names_list() || !query.people.is_empty() || !is_understood);
    if quantity.counts_items() || could_count_items { query.item_counts() } else { BTreeSet::new() }
}

/// Describes the items that a phrase counts.
struct CountQuery<'a> {
    evidence: &'a Evidence,
    /// `Pulls` or `Issues`, if the phrase says which.
    kind: Option<Meaning>,
    /// The lists that the phrase names. If there are none, any list will do.
    events: &'a [Meaning],
    /// The people and labels in the figure's sentence, in lower case. Each may pick out a part of a list.
    selectors: BTreeSet<String>,
    /// Those whose items the phrase itself says that it counts. Then only a search for them has a total that will do.
    people: &'a [CountedPerson],
}

impl<'a> CountQuery<'a> {
    fn from_claim(claim: &'a FigureClaim) -> Self {
        let evidence = claim.evidence;
        let words = claim.sentence().iter().map(|token| login(token.text));
        let is_selector =
            |word: &String| evidence.people.contains(word) || evidence.has_label_named_by(word);
        Self {
            evidence,
            kind: claim.quantity.unit.filter(|unit| matches!(unit, Pulls | Issues)),
            events: &claim.quantity.events,
            selectors: words.filter(is_selector).collect(),
            people: &claim.people,
        }
    }

    fn item_counts(&self) -> BTreeSet<u64> {
        let mut counts = BTreeSet::new();
        for tally in &self.evidence.tallies {
            let unsearched: Vec<&CountedPerson> =
                self.people.iter().filter(|person| !person.is_searched_by(tally)).collect();
            if unsearched.is_empty() && self.names_list_of(tally) && self.fits_kind_of(tally) {
                counts.insert(tally.total);
            }
            let Some(items) = self.matching_items(tally) else {
                continue;
            };
            for share in shares_of_all(items, &unsearched) {
                counts.insert(share.len() as u64);
                for selector in &self.selectors {
                    counts.extend(self.sizes_of_parts(&share, selector));
                }
            }
        }
        counts
    }

    /// Returns how many of `items` have `selector` as a label, as their author and as an assignee. Empty parts are left
    /// out. If the phrase has its own people, nobody else in the sentence picks a part.
    fn sizes_of_parts(&self, items: &[&Item], selector: &str) -> Vec<u64> {
        let mut sizes = vec![items.iter().filter(|item| item.has_label_named_by(selector)).count()];
        if self.people.is_empty() {
            sizes.push(items.iter().filter(|item| item.is_written_by(selector)).count());
            sizes.push(items.iter().filter(|item| item.is_assigned_to(selector)).count());
        }
        sizes.into_iter().filter(|size| *size > 0).map(|size| size as u64).collect()
    }

    /// Returns how many people wrote the items of each list.
    fn author_counts(&self) -> BTreeSet<u64> {
        let mut counts = BTreeSet::new();
        for tally in &self.evidence.tallies {
            if let Some(items) = self.matching_items(tally) {
                let authors: BTreeSet<&String> = items.iter().map(|item| &item.author).collect();
                counts.insert(authors.len() as u64);
            }
        }
        counts
    }

    fn names_list_of(&self, tally: &Tally) -> bool {
        if self.events.is_empty() {
            return tally.source != TallySource::SumOfLists;
        }
        self.events.iter().any(|event| tally.events.contains(event))
    }

    /// Returns whether the total of `tally` can be a count of the phrase's kind of item.
    fn fits_kind_of(&self, tally: &Tally) -> bool {
        if self.kind.is_none() || self.kind == tally.kind {
            return true;
        }
        // With some of its items left out, a list of both kinds can't be split, so its total stands for either.
        if tally.kind.is_some() || tally.is_complete() {
            return false;
        }
        match tally.source {
            TallySource::Activity { .. } => !self.events.is_empty(),
            TallySource::Search { .. } => true,
            TallySource::SumOfLists => false,
        }
    }

    /// Returns the items of `tally` that the phrase is about. It is `None` for another list, or for one that was cut short.
    fn matching_items(&self, tally: &Tally) -> Option<Vec<&'a Item>> {
        let is_of_other_kind =
            tally.kind.is_some() && self.kind.is_some() && tally.kind != self.kind;
        if is_of_other_kind || !tally.is_complete() {
            return None;
        }
        // "2 issues were completed" counts some of the closed ones.
        let wants_dropped = self.events.contains(&Dropped);
        let splits_by_outcome = tally.kind == Some(Issues)
            && tally.events.contains(&Closed)
            && (wants_dropped || self.events.contains(&Done));
        // "2 of them are open" counts some of the results of a search that asked for no state.
        let wanted_state = state_among(self.events);
        let splits_by_state =
            tally.is_search() && tally.events.is_empty() && wanted_state.is_some();
        if !self.names_list_of(tally) && !splits_by_outcome && !splits_by_state {
            return None;
        }

        let mut items = self.evidence.items_of(tally);
        if let Some(kind) = self.kind {
            items.retain(|item| item.is_pull == (kind == Pulls));
        }
        if splits_by_outcome {
            items.retain(|item| item.is_dropped == wants_dropped);
        }
        if splits_by_state {
            items.retain(|item| Some(item.state()) == wanted_state);
        }
        Some(items)
    }
}

/// Returns those of `items` that involve all of `people`, for each reading that leaves any.
fn shares_of_all<'a>(items: Vec<&'a Item>, people: &[&CountedPerson]) -> Vec<Vec<&'a Item>> {
    let mut shares = vec![items];
    for person in people {
        shares = shares.iter().flat_map(|share| person.shares_of(share)).collect();
        shares.retain(|share| !share.is_empty());
    }
    shares
}
