//! Reads which lists of items some words name.
//!
//! An *event* is what the items of a list have in common: they were merged, they were opened, they are pending. One
//! word can name several, and a negation turns a word into others: what was "not merged" was dropped, or is open.

use super::neighbours::Neighbours;
use super::token::Token;
use super::vocabulary::{EVENTS, Meaning};

/// Returns every event that a label or a heading names.
pub fn in_label(label: &[Token]) -> Vec<Meaning> {
    (0..label.len()).flat_map(|index| named_at(label, index)).collect()
}

/// Returns the events that the word at `index` names, with any negation of it taken into account.
pub fn named_at(tokens: &[Token], index: usize) -> Vec<Meaning> {
    use Meaning::{Closed, Done, Dropped, Merged, New, Open, Opened, Unmerged};

    // The two negatives of "no se cerró ninguna" are one.
    let is_zero = |token: &Token| token.figure().is_some_and(|figure| figure.value == 0.0);
    let is_negated = is_negated(tokens, index) && !tokens.next_is(index, is_zero);

    let mut events = Vec::new();
    for &meaning in tokens[index].meanings() {
        match meaning {
            Unmerged => events.extend([Dropped, Open]),
            Merged | Done if is_negated => events.extend([Dropped, Open]),
            Closed if is_negated => events.push(Open),
            _ if is_negated => {}
            New => events.push(Opened),
            _ if EVENTS.contains(&meaning) => events.push(meaning),
            _ => {}
        }
    }
    events
}

/// Returns whether a "not" goes with the word at `index`.
pub fn is_negated(tokens: &[Token], index: usize) -> bool {
    let is_not = |token: &Token| token.means(Meaning::Not);
    let before = tokens.token_before(index, |token| token.is_padding() && !is_not(token));
    // Japanese puts it after the word.
    before.is_some_and(is_not) || tokens.next_is(index, |next| is_not(next) && next.is_unspaced())
}
