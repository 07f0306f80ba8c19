//! Steps through a list of items within a line, such as "#1 (merged), #2 Fix the cart by ana and PR #3".

use crate::check::reading::neighbours::{MAX_DISTANCE, Neighbours};
use crate::check::reading::token::Token;
use crate::check::reading::vocabulary::Meaning;

/// Returns the index of the item that follows `item_index` in the same list.
pub fn next_in_list(tokens: &[Token], item_index: usize) -> Option<usize> {
    let separator = index_after_details(tokens, item_index);
    if !tokens.get(separator)?.is_list_separator() {
        return None;
    }
    let next = tokens.index_after(separator, |token| {
        token.is_list_separator() || token.is_item_noun() || token.means(Meaning::Filler)
    })?;
    tokens[next].is_item().then_some(next)
}

/// Returns the index after an item and its details, which are its title, any parenthesis, and "by" with a name.
pub fn index_after_details(tokens: &[Token], item_index: usize) -> usize {
    let mut index = item_index + 1;
    while index < item_index + MAX_DISTANCE
        && let Some(last) = last_token_of_detail(tokens, index)
    {
        index = last + 1;
    }
    index
}

/// Returns the index at which the detail that begins at `start` ends, or `None` if none begins there.
fn last_token_of_detail(tokens: &[Token], start: usize) -> Option<usize> {
    let first = tokens.get(start)?;
    if first.is_title() {
        return Some(start);
    }
    if first.is_sign("(") {
        return tokens.index_after(start, |token| !token.is_sign(")"));
    }
    if first.means(Meaning::By) {
        return tokens.index_after(start, |token| token.is_sign("@"));
    }
    if first.is_sign(":-") && tokens.next_is(start, Token::is_title) {
        return Some(start + 1);
    }
    None
}
