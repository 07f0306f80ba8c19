//! Checks the items that are listed under a heading or a label such as "Done" or "Merged".
//!
//! Such an item must not be open, must not be a pull request that was closed unmerged, and must have ended within a
//! period that was looked up. An item that is only brought up in passing there is left alone. So is one that a sentence
//! elsewhere calls done, though it is then printed with its day if that is outside the period.

use std::collections::BTreeSet;
use std::iter::successors;

use postern_report::Language;
use postern_tracker::State;

use super::item_lists::next_in_list;
use crate::check::evidence::{Evidence, Item};
use crate::check::layout::LineRole;
use crate::check::passage::{Passage, Subject};
use crate::check::problem::{Findings, Problem};
use crate::check::reading::events;
use crate::check::reading::neighbours::Neighbours;
use crate::check::reading::token::Token;
use crate::check::reading::vocabulary::Meaning::{
    self, And, Closed, Done, Dropped, Merged, Preposition,
};

/// Reports each item that `passage` lists as done, and that wasn't.
pub fn judge(passage: &Passage, findings: &mut Findings) {
    let tokens = &passage.tokens[..];
    let Some(&first_item) = passage.subjects.keys().next() else {
        return;
    };
    let label_events = events_in_label_before(tokens, first_item);
    let has_label = !label_events.is_empty();
    let list_events = if has_label { &label_events } else { passage.context.section_events() };
    if !names_what_is_done(list_events) || !lists_first_item(passage, first_item, has_label) {
        return;
    }

    let listed: BTreeSet<usize> =
        successors(Some(first_item), |&item_index| next_in_list(tokens, item_index)).collect();
    let allows_unmerged =
        list_events.contains(&Closed) || events::in_label(tokens).contains(&Dropped);
    for (&item_index, subject) in &passage.subjects {
        let is_listed = listed.contains(&item_index);
        match subject {
            Subject::Mentioned(name) if is_listed => {
                findings.fail(Problem::UnknownState(name.clone()));
            }
            Subject::Mentioned(_) => {}
            Subject::Returned(linked) => {
                if is_listed || is_offered_in_later_clause(tokens, item_index, linked.item) {
                    findings.fail_if_any(problem_with(
                        linked.item,
                        passage.evidence,
                        allows_unmerged,
                    ));
                }
            }
        }
    }
}

/// Returns the events that a label such as "Merged in July:" names, if one comes right before the item.
fn events_in_label_before(tokens: &[Token], item_index: usize) -> Vec<Meaning> {
    if !tokens.previous_is(item_index, |previous| previous.is_sign(":")) {
        return Vec::new();
    }
    events::in_label(&tokens[..item_index])
}

/// Recognises "Done" and "Merged or closed", but not "Closed" or "Done and in progress".
fn names_what_is_done(events: &[Meaning]) -> bool {
    events.iter().any(|event| matches!(event, Done | Merged))
        && events.iter().all(|event| matches!(event, Done | Merged | Closed))
}

/// Returns whether the line lists its first item, and doesn't just bring it up as "fixed the crash from #3" does.
fn lists_first_item(passage: &Passage, first_item: usize, has_label: bool) -> bool {
    if passage.context.is_within_entry_about_item() {
        return false;
    }
    let Some(word_before) = passage.tokens.token_before(first_item, Token::is_item_noun) else {
        return true;
    };
    if !has_label && !matches!(passage.line.role, LineRole::ListEntry | LineRole::TableRow) {
        return false;
    }
    // "Gift coupons in #110" can be about nothing else.
    let is_only_item_and_a_pull =
        passage.subjects.len() == 1 && passage.cited.iter().any(|item| item.is_pull);
    let is_in_passing = word_before.means(Preposition) || word_before.is_unknown_word();
    is_only_item_and_a_pull || !is_in_passing
}

/// Recognises the #2 of "#1 adds it, and #2 mends it". An open item there may only be what comes next.
fn is_offered_in_later_clause(tokens: &[Token], item_index: usize, item: &Item) -> bool {
    let starts_clause = tokens
        .token_before(item_index, Token::is_item_noun)
        .is_some_and(|token| token.is_sign(",;") || token.means(And));
    starts_clause && item.state() != State::Open
}

/// Returns why `item` isn't done, if it isn't. `allows_unmerged` says that the line admits to listing dropped work.
fn problem_with(item: &Item, evidence: &Evidence, allows_unmerged: bool) -> Option<Problem> {
    let reason = match item.state() {
        State::Open => "it is open".to_owned(),
        State::Closed if item.is_pull && !allows_unmerged => {
            "it was closed without being merged".to_owned()
        }
        state => {
            let day = evidence.end_outside_periods(item)?;
            format!("it was {} on {day}, outside the period", Language::default().state(state))
        }
    };
    Some(Problem::NotDone { item: evidence.name_of(item), reason })
}
