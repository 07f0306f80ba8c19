//! The pieces that a line is read as.
//!
//! A line has already lost its Markdown. Control characters, which its text can't hold, stand for what is left, so
//! that emphasis or a link can't hide a number or part it from its state.

use std::ops::Range;

use postern_text::is_unspaced;

use super::vocabulary::{Meaning, Term};

pub const STRONG: char = '\x01';
pub const EMPHASIS: char = '\x02';
/// On both sides of a link.
pub const LINK: char = '\x03';
/// Between a link's address and its text.
pub const LABEL: char = '\x04';
/// Between two cells of a table's row.
pub const CELL: char = '\x05';
/// Where a link was taken out.
pub const GAP: char = '\x06';

/// How many tokens away a claim's parts are looked for. It keeps the time linear however long a sentence is.
pub const REACH: usize = 80;

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: Kind<'a>,
    pub text: &'a str,
    /// Its place in the line.
    pub span: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
pub enum Kind<'a> {
    Item(Reference<'a>),
    Figure(Figure),
    /// A date, a time, a version or a list's numbering: digits that count nothing.
    Date,
    /// The quoted title of an item.
    Title,
    Term(&'static Term),
    /// A word that isn't in the vocabulary.
    Word,
    /// Punctuation, as its nearest ASCII character. Every end of a sentence is `.`.
    Sign(char),
}

#[derive(Clone, Copy, Debug)]
pub enum Reference<'a> {
    Number { repo: Option<&'a str>, number: u64 },
    Link(&'a str),
}

#[derive(Clone, Copy, Debug)]
pub struct Figure {
    pub value: f64,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Digits,
    /// In words or kanji, which prose also uses for "two reasons" and "one of them".
    Words,
    /// Digits that are more often a version, a name or a constant: "2.5", "64-bit", "HTTP 500", and any in code.
    Technical,
}

impl Token<'_> {
    pub fn is(&self, meaning: Meaning) -> bool {
        self.is_any(&[meaning])
    }

    pub fn is_any(&self, meanings: &[Meaning]) -> bool {
        self.meanings().iter().any(|it| meanings.contains(it))
    }

    pub fn meanings(&self) -> &'static [Meaning] {
        match self.kind {
            Kind::Term(term) => &term.meanings,
            _ => &[],
        }
    }

    /// Whether it is one of the characters of `signs`.
    pub fn is_sign(&self, signs: &str) -> bool {
        matches!(self.kind, Kind::Sign(sign) if signs.contains(sign))
    }

    pub fn is_item(&self) -> bool {
        matches!(self.kind, Kind::Item(_))
    }

    pub fn is_word(&self) -> bool {
        matches!(self.kind, Kind::Word)
    }

    pub fn is_date(&self) -> bool {
        matches!(self.kind, Kind::Date) || self.is(Meaning::Month)
    }

    pub fn is_title(&self) -> bool {
        matches!(self.kind, Kind::Title)
    }

    pub fn is_filler(&self) -> bool {
        use Meaning::{Filler, Past, Present, Relative, Singular, Status};
        self.is_any(&[Filler, Singular, Past, Present, Status, Relative])
    }

    /// Whether it is a word for issues or for pull requests.
    pub fn is_noun(&self) -> bool {
        self.is_any(&[Meaning::Pull, Meaning::Pulls, Meaning::Issue, Meaning::Issues])
    }

    /// Whether it can join the parts of a list.
    pub fn is_joint(&self) -> bool {
        self.is_sign(",&") || self.is(Meaning::And)
    }

    pub fn is_unspaced(&self) -> bool {
        self.text.starts_with(is_unspaced)
    }

    pub fn figure(&self) -> Option<Figure> {
        match self.kind {
            Kind::Figure(figure) => Some(figure),
            _ => None,
        }
    }
}

/// Ways to look around a place in a line.
pub trait Around<'a> {
    /// Whether there is a token at `at`, and it passes `test`.
    fn has(&self, at: Option<usize>, test: impl Fn(&Token<'a>) -> bool) -> bool;
    /// The place of the nearest token before `at` that `skip` doesn't pass over.
    fn before(&self, at: usize, skip: impl Fn(&Token<'a>) -> bool) -> Option<usize>;
    /// The place of the nearest token after `at` that `skip` doesn't pass over.
    fn after(&self, at: usize, skip: impl Fn(&Token<'a>) -> bool) -> Option<usize>;
    /// The places around `at`, out to the nearest tokens that pass `is_end`.
    fn stretch(&self, at: usize, is_end: impl Fn(&Token<'a>) -> bool) -> Range<usize>;
    fn sentence(&self, at: usize) -> Range<usize> {
        self.stretch(at, |it| it.is_sign("."))
    }
}

impl<'a> Around<'a> for [Token<'a>] {
    fn has(&self, at: Option<usize>, test: impl Fn(&Token<'a>) -> bool) -> bool {
        at.and_then(|at| self.get(at)).is_some_and(test)
    }

    fn before(&self, at: usize, skip: impl Fn(&Token<'a>) -> bool) -> Option<usize> {
        (0..at).rev().take(REACH).find(|it| !skip(&self[*it]))
    }

    fn after(&self, at: usize, skip: impl Fn(&Token<'a>) -> bool) -> Option<usize> {
        (at + 1..self.len()).take(REACH).find(|it| !skip(&self[*it]))
    }

    fn stretch(&self, at: usize, is_end: impl Fn(&Token<'a>) -> bool) -> Range<usize> {
        let start = self.before(at, |it| !is_end(it)).map_or(at.saturating_sub(REACH), |it| it + 1);
        start..self.after(at, |it| !is_end(it)).unwrap_or(self.len().min(at + REACH))
    }
}

/// Replaces each of `runs`, which are in order and don't overlap, by one token.
pub fn join<'a>(
    line: &'a str,
    tokens: &[Token<'a>],
    runs: impl IntoIterator<Item = (Range<usize>, Kind<'a>)>,
) -> Vec<Token<'a>> {
    let (mut joined, mut done) = (Vec::with_capacity(tokens.len()), 0);
    for (run, kind) in runs {
        joined.extend_from_slice(&tokens[done..run.start]);
        let span = tokens[run.start].span.start..tokens[run.end - 1].span.end;
        joined.push(Token { kind, text: &line[span.clone()], span });
        done = run.end;
    }
    joined.extend_from_slice(&tokens[done..]);
    joined
}
