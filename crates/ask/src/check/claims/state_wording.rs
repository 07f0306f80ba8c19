//! Decides whether a word such as "merged" claims a state, and of which items. It compares nothing with the evidence.
//!
//! Where a wording is in doubt, it is taken for no claim. The reader still learns the truth, since an item whose state
//! the line doesn't give is printed with the tracker's.

use std::collections::BTreeMap;

use postern_tracker::State;

use super::item_lists::{index_after_details, next_in_list};
use crate::check::passage::Passage;
use crate::check::reading::events::is_negated;
use crate::check::reading::neighbours::{MAX_DISTANCE, Neighbours};
use crate::check::reading::token::Token;
use crate::check::reading::vocabulary::Meaning::{
    And, Break, By, Done, Filler, If, Including, Items, Not, Open, Opened, Past, Preposition,
    Present, Relative, Singular, Status, Unmerged,
};
use crate::check::reading::vocabulary::state_among;

/// For each item whose state a line gives, the word that gives it. Both are indices of tokens.
#[derive(Default)]
pub struct StateWords {
    word_by_item: BTreeMap<usize, usize>,
}

impl StateWords {
    pub fn insert(&mut self, item_index: usize, word_index: usize) {
        self.word_by_item.insert(item_index, word_index);
    }

    pub fn word_for(&self, item_index: usize) -> Option<usize> {
        self.word_by_item.get(&item_index).copied()
    }

    fn has_word_for(&self, item_index: usize) -> bool {
        self.word_by_item.contains_key(&item_index)
    }
}

/// Returns the state that `word` names. "Unmerged" only rules one out, so it names none.
pub fn state_named_by(word: &Token) -> Option<State> {
    state_among(word.meanings())
}

/// Returns whether the word is a *mark*: a state that opens a parenthesis, which is how the model is told to give one.
pub fn is_mark(tokens: &[Token], word_index: usize) -> bool {
    let opening = tokens.token_before(word_index, |token| token.is_padding() && !token.means(Past));
    if !opening.is_some_and(|token| token.is_sign("(")) {
        return false;
    }
    let word = &tokens[word_index];
    let Some(next) = tokens.get(word_index + 1) else {
        return true;
    };
    // "(open questions)" has no state in it, and "(abierto por ana)" says who opened the item.
    let is_adjective = word.means(Open) && (next.is_unknown_word() || next.is_item_noun());
    let is_verb = word.means(Opened) && (next.means_any(&[By, Filler]) || next.is_date());
    !is_adjective && !is_verb && !next.is_item()
}

/// Returns whether the word says how something is, and not how it should be, or once was.
pub fn is_statement_of_fact(tokens: &[Token], word_index: usize) -> bool {
    let clause =
        tokens.stretch_around(word_index, |token| token.is_sign(".,;:|(") || token.means(Break));
    if tokens[clause.start..word_index].iter().any(|token| token.means(If)) {
        return false;
    }
    // "Not merged until August" and "not merged by ana" don't say that it was never merged.
    if is_negated(tokens, word_index)
        && tokens.next_is(word_index, |next| next.means_any(&[Preposition, If, By]))
    {
        return false;
    }
    let word = &tokens[word_index];
    if !word.means(Open) {
        return true;
    }

    // What "was open" may have been merged since.
    let padding_start = match tokens.index_before(word_index, Token::is_padding) {
        Some(other_word) => clause.start.max(other_word + 1),
        None => clause.start,
    };
    let padding = &tokens[padding_start..word_index];
    if padding.iter().any(|token| token.means(Past)) {
        return false;
    }
    if !word.means(Opened) {
        return true;
    }
    // Spanish and Chinese have one word for "open" and "opened", so something else has to show which is meant.
    let stands_alone = clause.len() == 1 && !tokens.next_is(word_index, |next| next.is_sign(":"));
    stands_alone
        || padding.iter().any(|token| token.means(Present))
        || tokens.next_is(word_index, |next| next.means(Present))
}

/// Returns the items that follow the word and have its state, as in "we merged #1 and #2" or "Closed issues: #3".
pub fn items_after(tokens: &[Token], word_index: usize) -> Vec<usize> {
    let Some(first) = first_item_after(tokens, word_index) else {
        return Vec::new();
    };
    let mut items = vec![first];
    let mut last = first;
    while items.len() < MAX_DISTANCE
        && let Some(next) = next_in_list(tokens, last)
        && !starts_own_clause(tokens, next)
    {
        items.push(next);
        last = next;
    }
    items
}

fn first_item_after(tokens: &[Token], word_index: usize) -> Option<usize> {
    let word = &tokens[word_index];
    if word.means(Unmerged) || is_negated(tokens, word_index) {
        return None;
    }
    let first = tokens.index_after(word_index, |token| {
        token.is_padding() || token.is_item_noun() || token.is_sign(":,") || token.means(Including)
    })?;
    if !tokens[first].is_item() {
        return None;
    }

    let between = &tokens[word_index + 1..first];
    // With nothing to show its tense, "open #3" or "合并 #3" may be advice.
    let is_tenseless = word.means(Open) || (word.is_unspaced() && word.text.chars().count() < 3);
    if between.is_empty() && is_tenseless {
        return None;
    }
    // In "#1 was merged, #2 is next", the word has its item already, and the second is in the next clause.
    let has_subject = tokens
        .token_before(word_index, Token::is_padding)
        .is_some_and(|token| token.is_item() || token.is_sign(")"));
    let is_label = !has_subject && between.iter().any(|token| token.is_sign(":"));
    let introduces_examples = between.iter().any(|token| token.means(Including));
    let crosses_clause = between.iter().any(|token| token.is_sign(",:") || token.means(Singular));
    if crosses_clause && !is_label && !introduces_examples {
        return None;
    }
    Some(first)
}

/// Recognises the #2 of "we merged #1, and #2 is next".
fn starts_own_clause(tokens: &[Token], item_index: usize) -> bool {
    let Some(next) = tokens.get(index_after_details(tokens, item_index)) else {
        return false;
    };
    // "We merged #1 and #2 yesterday" is still one clause.
    if next.means(Filler) && !next.is_unspaced() {
        return false;
    }
    next.is_unknown_word()
        || next.is_padding()
        || next.means(Unmerged)
        || state_named_by(next).is_some()
}

/// Returns the items that precede the word and have its state, as in "#1 and #2 were merged" or "#3: still open".
pub fn items_before(passage: &Passage, word_index: usize, state_words: &StateWords) -> Vec<usize> {
    let tokens = &passage.tokens[..];
    let Some(item_index) = passage.item_before(word_index) else {
        return Vec::new();
    };
    if !tokens.sentence_around(word_index).contains(&item_index) {
        return Vec::new();
    }
    // The verb's phrase is all that leads up to the word in "#1 has not yet been merged".
    let Some(before_phrase) = tokens.index_before(word_index, |token| {
        token.is_padding() || token.is_date() || token.means_any(&[Not, Preposition])
    }) else {
        return Vec::new();
    };
    let verb_phrase = &tokens[before_phrase + 1..word_index];
    if acts_on_something_else(tokens, word_index, verb_phrase) {
        return Vec::new();
    }
    let is_relative_clause = verb_phrase.first().is_some_and(|first| first.means(Relative));

    // Where other words stand between, the phrase must be set apart from them: "#1 rounds prices, and was merged".
    if before_phrase >= index_after_details(tokens, item_index) {
        let separator = &tokens[before_phrase];
        let is_set_apart = separator.is_sign(",:;-|")
            || (separator.means_any(&[And, Break]) && is_grammatical_subject(tokens, item_index));
        let is_in_state_column =
            passage.column_head(word_index).iter().any(|head| head.means(Status));
        let can_be_its_state =
            is_relative_clause || is_in_state_column || !state_words.has_word_for(item_index);
        return if is_set_apart && can_be_its_state { vec![item_index] } else { Vec::new() };
    }

    let items = if verb_phrase.iter().any(|token| token.means(Singular)) {
        vec![item_index]
    } else {
        list_ending_at(passage, item_index, state_words)
    };
    let earliest = items[items.len() - 1];
    if is_relative_clause || is_grammatical_subject(tokens, earliest) { items } else { Vec::new() }
}

/// Returns whether the word is a verb with an object of its own, as in "#1 closed the discussion".
fn acts_on_something_else(tokens: &[Token], word_index: usize, verb_phrase: &[Token]) -> bool {
    let has_linking_verb =
        verb_phrase.iter().any(|token| token.means_any(&[Singular, Past, Present]));
    // After "was", a word such as "merged" takes no object. Chinese and Japanese give no such sign.
    if has_linking_verb && !tokens[word_index].is_unspaced() {
        return false;
    }
    let object = tokens.token_after(word_index, |token| {
        if token.is_unspaced() {
            token.is_padding() || token.means(Not)
        } else {
            !has_linking_verb && token.means(Filler)
        }
    });
    object.is_some_and(|token| {
        token.is_unknown_word() || token.is_any_item_noun() || token.is_sign(":")
    })
}

/// Returns the items of the list that ends at `last_item`, last first, back to any that has its state already.
fn list_ending_at(passage: &Passage, last_item: usize, state_words: &StateWords) -> Vec<usize> {
    let tokens = &passage.tokens[..];
    let mut items = vec![last_item];
    let mut earliest = last_item;
    for (&earlier, _) in passage.subjects.range(..last_item).rev().take(MAX_DISTANCE) {
        if next_in_list(tokens, earlier) != Some(earliest) || state_words.has_word_for(earlier) {
            break;
        }
        items.push(earlier);
        earliest = earlier;
    }
    // A comma alone doesn't join them: "after #1, #2 merged".
    let has_and =
        tokens[earliest..last_item].iter().any(|token| token.means(And) || token.is_sign("&"));
    if has_and { items } else { vec![last_item] }
}

/// Returns whether the verb that follows an item is about that item. In "the fix for #3 was merged", it isn't.
fn is_grammatical_subject(tokens: &[Token], item_index: usize) -> bool {
    let before =
        tokens.token_before(item_index, |token| token.is_item_noun() || token.means(Filler));
    let Some(before) = before else {
        return true;
    };
    let governs_item =
        before.is_unknown_word() || before.means_any(&[Preposition, By, Items, Done]);
    before.is_unspaced() || !governs_item
}

/// Returns whether the word goes on about an earlier item, as "Status: merged" and "It was merged" do.
pub fn continues_earlier_subject(tokens: &[Token], word_index: usize) -> bool {
    let sentence_so_far = &tokens[tokens.sentence_around(word_index).start..word_index];
    let has_own_subject = sentence_so_far
        .iter()
        .any(|token| !token.is_padding() && !token.is_title() && !token.is_sign(":("));
    let describes_next = tokens.next_is(word_index, |next| {
        next.is_item_noun() || next.is_unknown_word() || next.is_figure()
    });
    if has_own_subject || describes_next {
        return false;
    }
    if sentence_so_far
        .iter()
        .any(|token| token.means_any(&[Status, Singular]) || token.is_sign("("))
    {
        return true;
    }
    // Japanese leaves the subject out, and puts the verb last.
    tokens[word_index].is_unspaced() && tokens.next_is(word_index, |next| next.means(Present))
}
