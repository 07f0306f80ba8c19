//! Looks at the tokens around one token of a line.
//!
//! No search goes further than [`MAX_DISTANCE`]. That could miss a claim whose parts are far apart, but it keeps the
//! check's time linear however long a sentence is.

use std::ops::Range;

use super::token::Token;

/// How many tokens away the parts of a claim are looked for.
pub const MAX_DISTANCE: usize = 80;

pub trait Neighbours<'a> {
    /// Returns whether a token comes right before `index`, and passes `test`.
    fn previous_is(&self, index: usize, test: impl Fn(&Token<'a>) -> bool) -> bool;

    /// Returns whether a token comes right after `index`, and passes `test`.
    fn next_is(&self, index: usize, test: impl Fn(&Token<'a>) -> bool) -> bool;

    /// Returns the index of the nearest token before `index` that `skip` doesn't pass over.
    fn index_before(&self, index: usize, skip: impl Fn(&Token<'a>) -> bool) -> Option<usize>;

    /// Returns the index of the nearest token after `index` that `skip` doesn't pass over.
    fn index_after(&self, index: usize, skip: impl Fn(&Token<'a>) -> bool) -> Option<usize>;

    /// Returns the nearest token before `index` that `skip` doesn't pass over.
    fn token_before(&self, index: usize, skip: impl Fn(&Token<'a>) -> bool) -> Option<&Token<'a>>;

    /// Returns the nearest token after `index` that `skip` doesn't pass over.
    fn token_after(&self, index: usize, skip: impl Fn(&Token<'a>) -> bool) -> Option<&Token<'a>>;

    /// Returns the indices around `index`, up to but without the nearest border on each side.
    fn stretch_around(&self, index: usize, is_border: impl Fn(&Token<'a>) -> bool) -> Range<usize>;

    /// Returns the indices of the sentence that `index` is in, without its full stop.
    fn sentence_around(&self, index: usize) -> Range<usize> {
        self.stretch_around(index, |token| token.is_sign("."))
    }
}

impl<'a> Neighbours<'a> for [Token<'a>] {
    fn previous_is(&self, index: usize, test: impl Fn(&Token<'a>) -> bool) -> bool {
        index > 0 && self.get(index - 1).is_some_and(test)
    }

    fn next_is(&self, index: usize, test: impl Fn(&Token<'a>) -> bool) -> bool {
        self.get(index + 1).is_some_and(test)
    }

    fn index_before(&self, index: usize, skip: impl Fn(&Token<'a>) -> bool) -> Option<usize> {
        (0..index).rev().take(MAX_DISTANCE).find(|&earlier| !skip(&self[earlier]))
    }

    fn index_after(&self, index: usize, skip: impl Fn(&Token<'a>) -> bool) -> Option<usize> {
        (index + 1..self.len()).take(MAX_DISTANCE).find(|&later| !skip(&self[later]))
    }

    fn token_before(&self, index: usize, skip: impl Fn(&Token<'a>) -> bool) -> Option<&Token<'a>> {
        self.get(self.index_before(index, skip)?)
    }

    fn token_after(&self, index: usize, skip: impl Fn(&Token<'a>) -> bool) -> Option<&Token<'a>> {
        self.get(self.index_after(index, skip)?)
    }

    fn stretch_around(&self, index: usize, is_border: impl Fn(&Token<'a>) -> bool) -> Range<usize> {
        let start = match self.index_before(index, |token| !is_border(token)) {
            Some(border) => border + 1,
            None => index.saturating_sub(MAX_DISTANCE),
        };
        let end = match self.index_after(index, |token| !is_border(token)) {
            Some(border) => border,
            None => self.len().min(index + MAX_DISTANCE),
        };
        start..end
    }
}
