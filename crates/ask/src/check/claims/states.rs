//! Checks the states that a line gives to items.
//!
//! A state may be marked as in "#12 (merged)", said as in "#12 was merged" or "#12 is not merged", put first as in
//! "Merged: #12, #13", or fill a table's cell. It is compared with the item's state today. A condition or a plan, as in
//! "once #12 is merged", is no claim. An item that a text only mentions may be given no state at all.
//!
//! This file judges a claim, and [`super::state_wording`] finds which words make one and about what.

use postern_report::Language;
use postern_tracker::State;

use super::item_lists::index_after_details;
use super::state_wording::{self, StateWords};
use crate::check::evidence::{Item, LinkedItem};
use crate::check::passage::{Passage, Subject};
use crate::check::problem::{Findings, Problem};
use crate::check::reading::events::is_negated;
use crate::check::reading::token::Token;
use crate::check::reading::vocabulary::Meaning;

/// Reports each wrong state in `passage`. Returns where it gives which item's state, so that none is printed twice.
pub fn judge(passage: &Passage, findings: &mut Findings) -> StateWords {
    let mut state_words = StateWords::default();
    for word_index in 0..passage.tokens.len() {
        let Some(claim) = StateClaim::read(&passage.tokens, word_index) else {
            continue;
        };
        let item_indices = claim.item_indices(passage, &state_words);
        if item_indices.is_empty()
            && let Some(subject) = claim.unspoken_subject(passage)
        {
            findings.fail_if_any(claim.problem_with(passage, &subject, None));
        }
        for item_index in item_indices {
            // An item with no subject is unknown, and has been reported already.
            let Some(subject) = passage.subjects.get(&item_index) else {
                continue;
            };
            findings.fail_if_any(claim.problem_with(passage, subject, Some(item_index)));
            // The item's own mark is where its day goes, whatever the prose says next.
            if subject.item().is_some_and(|item| claim.gives_state_of(item))
                && !has_mark(&passage.tokens, item_index, &state_words)
            {
                state_words.insert(item_index, word_index);
            }
        }
    }
    state_words
}

/// One word that says what state something is in, or isn't.
struct StateClaim {
    word_index: usize,
    state: State,
    is_negated: bool,
    /// Whether the word is a [mark](state_wording::is_mark).
    is_mark: bool,
}

impl StateClaim {
    fn read(tokens: &[Token], word_index: usize) -> Option<Self> {
        let word = &tokens[word_index];
        let state = match state_wording::state_named_by(word) {
            Some(state) => state,
            None if word.means(Meaning::Unmerged) => State::Merged,
            None => return None,
        };
        let is_mark = state_wording::is_mark(tokens, word_index);
        if !is_mark && !state_wording::is_statement_of_fact(tokens, word_index) {
            return None;
        }
        let is_negated = word.means(Meaning::Unmerged) || is_negated(tokens, word_index);
        Some(Self { word_index, state, is_negated, is_mark })
    }

    /// Returns the indices of the items in the line that the claim is about.
    fn item_indices(&self, passage: &Passage, state_words: &StateWords) -> Vec<usize> {
        if self.is_mark {
            return Vec::from_iter(self.marked_item(passage, state_words));
        }
        let objects = state_wording::items_after(&passage.tokens, self.word_index);
        if !objects.is_empty() {
            return objects;
        }
        state_wording::items_before(passage, self.word_index, state_words)
    }

    fn marked_item(&self, passage: &Passage, state_words: &StateWords) -> Option<usize> {
        let item_index = passage.item_before(self.word_index)?;
        let has_state_after_it =
            state_words.word_for(item_index).is_some_and(|word| word > item_index);
        // A second mark, with words before it, is about something that those words name.
        if has_state_after_it && self.word_index >= index_after_details(&passage.tokens, item_index)
        {
            return None;
        }
        Some(item_index)
    }

    /// Returns the item that a sentence such as "It was merged" is about: that of the lines above, or the line's only one.
    fn unspoken_subject<'a>(&self, passage: &Passage<'a, '_>) -> Option<Subject<'a>> {
        if !state_wording::continues_earlier_subject(&passage.tokens, self.word_index) {
            return None;
        }
        if passage.subjects.len() == 1
            && let Some((_, only_subject)) = passage.subjects.range(..self.word_index).next()
        {
            return Some(only_subject.clone());
        }
        passage.item_above(self.word_index)
    }

    /// Compares the claim with the evidence on `subject`, which is at `item_index` if the sentence names it.
    fn problem_with(
        &self,
        passage: &Passage,
        subject: &Subject,
        item_index: Option<usize>,
    ) -> Option<Problem> {
        let item = match subject {
            Subject::Returned(LinkedItem { item, .. }) => item,
            Subject::Mentioned(_) if self.is_negated => return None,
            Subject::Mentioned(name) => return Some(Problem::UnknownState(name.clone())),
        };
        let has_state = item.state() == self.state;
        let is_true_today = if self.is_negated { !has_state } else { has_state };
        if is_true_today {
            return None;
        }
        // A report on a past period may speak as of its end, when the item was still open.
        let says_unfinished = self.is_negated || self.state == State::Open;
        if says_unfinished && !self.is_mark && passage.evidence.ended_after_a_period(item) {
            return None;
        }
        // A list that follows "Closed:" may hold what was merged.
        let follows_word = item_index.is_some_and(|index| index > self.word_index);
        if follows_word && self.state == State::Closed && item.state() == State::Merged {
            return None;
        }

        let english = Language::default();
        let negation = if self.is_negated { "not " } else { "" };
        Some(Problem::WrongState {
            item: passage.evidence.name_of(item),
            claimed: format!("{negation}{}", english.state(self.state)),
            actual: english.state(item.state()),
        })
    }

    /// Returns whether the claim's word stands for the state of `item`, so that none has to be added.
    fn gives_state_of(&self, item: &Item) -> bool {
        item.state() == self.state || (self.is_mark && !self.is_negated)
    }
}

/// Returns whether a mark after the item has given its state already.
fn has_mark(tokens: &[Token], item_index: usize, state_words: &StateWords) -> bool {
    state_words
        .word_for(item_index)
        .is_some_and(|word| word > item_index && state_wording::is_mark(tokens, word))
}
