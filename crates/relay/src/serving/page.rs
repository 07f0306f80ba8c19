//! Pages small enough for a model, and cursors that keep to one commit while the branch moves.

use std::fmt;
use std::str::FromStr;

use bstr::ByteSlice;
use postern_git::Id;

use crate::error::{Code, Problem, Result};

/// In bytes of JSON. It leaves room under 20 KB for the rest of a reply.
pub const BUDGET: usize = 16_000;
/// What the field names around one item cost.
const ITEM_OVERHEAD: usize = 48;
/// No page has more.
pub const MAX_ITEMS: usize = BUDGET / ITEM_OVERHEAD;

#[derive(Clone, Copy)]
pub struct Cursor {
    pub(super) commit: Id,
    /// Items or bytes already sent.
    pub(super) offset: usize,
}

impl FromStr for Cursor {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let parse = |(commit, offset): (&str, &str)| {
            Some(Self {
                commit: commit.parse().ok()?,
                offset: offset.parse::<u32>().ok()? as usize,
            })
        };
        let invalid = || {
            Code::InvalidInput
                .problem("that is not a cursor", "pass it exactly as it came, or leave it out")
        };
        text.split_once(':').and_then(parse).ok_or_else(invalid)
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.commit, self.offset)
    }
}

pub struct Page<T> {
    pub commit: Id,
    pub content: T,
    pub next: Option<Cursor>,
}

impl Cursor {
    fn page<T>(self, content: T, taken: usize, has_more: bool) -> Page<T> {
        Page {
            commit: self.commit,
            content,
            next: has_more.then_some(Self { offset: self.offset + taken, ..self }),
        }
    }

    /// As many of `items`, which start at this cursor, as fit; always one at least.
    pub(super) fn take_items<T>(
        self,
        items: impl Iterator<Item = T>,
        cost: impl Fn(&T) -> usize,
    ) -> Page<Vec<T>> {
        let mut items = items.peekable();
        let mut spent = 0;
        let mut taken = Vec::new();
        while let Some(item) =
            items.next_if(|item| taken.is_empty() || spent + cost(item) + ITEM_OVERHEAD <= BUDGET)
        {
            spent += cost(&item) + ITEM_OVERHEAD;
            taken.push(item);
        }
        let count = taken.len();
        self.page(taken, count, items.peek().is_some())
    }

    /// As much of `text`, which starts at this cursor, as fits: whole lines, unless one alone is too long.
    pub(super) fn take_text(self, text: &[u8]) -> Page<String> {
        let mut spent = 0;
        let overflow = text.char_indices().find(|(.., character)| {
            spent += char_cost(*character);
            spent > BUDGET
        });
        let end = overflow.map_or(text.len(), |(at, ..)| {
            text[..at].rfind_byte(b'\n').map_or(at, |newline| newline + 1)
        });
        self.page(text[..end].to_str_lossy().into_owned(), end, end < text.len())
    }
}

/// As the most verbose JSON encoders write it.
fn char_cost(character: char) -> usize {
    match character {
        '"' | '\\' | '\n' | '\r' | '\t' => 2,
        ' '..='~' => 1,
        _ => 6 * character.len_utf16(),
    }
}

pub fn cost(text: &str) -> usize {
    text.chars().map(char_cost).sum()
}

/// `text`, cut and marked as cut if it is over `most` characters.
pub fn clip(text: &str, most: usize) -> String {
    text.char_indices()
        .nth(most)
        .map_or(text.to_owned(), |(at, _)| format!("{} [...]", &text[..at]))
}
