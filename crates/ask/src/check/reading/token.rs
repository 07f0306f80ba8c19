//! The pieces that a line is read as, and the questions that can be asked of one piece.

use std::ops::Range;

use postern_text::is_unspaced;

use super::vocabulary::{EVENTS, Meaning, Term};

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind<'a>,
    pub text: &'a str,
    /// The bytes of the line that `text` is.
    pub span: Range<usize>,
}

#[derive(Clone, Copy, Debug)]
pub enum TokenKind<'a> {
    /// An issue or a pull request, named by its number.
    ItemNumber(ItemNumber<'a>),
    /// An issue or a pull request, named by this address.
    ItemLink(&'a str),
    Figure(Figure),
    /// A date, a time, a version or a list's numbering: digits that count nothing.
    Date,
    /// The quoted title of an item.
    Title,
    /// A word or a phrase of the vocabulary.
    Term(&'static Term),
    /// A word that isn't in the vocabulary. Each Chinese or Japanese character is a word of its own.
    UnknownWord,
    /// Punctuation, as its nearest ASCII character. Every end of a sentence is `.`, and every end of a cell is `|`.
    Sign(char),
}

/// `#12`, or `acme/shop#12`.
#[derive(Clone, Copy, Debug)]
pub struct ItemNumber<'a> {
    pub repo: Option<&'a str>,
    pub number: u64,
}

/// A number that may count or measure something.
#[derive(Clone, Copy, Debug)]
pub struct Figure {
    pub value: f64,
    pub form: FigureForm,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FigureForm {
    /// In ASCII or full-width digits.
    Digits,
    /// In words or kanji, which prose also uses for "two reasons" and "one of them".
    Words,
    /// In digits that are more often a version, a name or a constant: "2.5", "64-bit", "HTTP 500", and any in code.
    Technical,
}

impl Figure {
    /// Returns the same number, as one that probably counts nothing.
    pub fn into_technical(self) -> Self {
        Self { value: self.value, form: FigureForm::Technical }
    }
}

impl<'a> Token<'a> {
    pub fn means(&self, meaning: Meaning) -> bool {
        self.meanings().contains(&meaning)
    }

    pub fn means_any(&self, meanings: &[Meaning]) -> bool {
        meanings.iter().any(|meaning| self.means(*meaning))
    }

    /// Returns all that the token can mean in any language. Only a term of the vocabulary means anything.
    pub fn meanings(&self) -> &'static [Meaning] {
        match self.kind {
            TokenKind::Term(term) => &term.meanings,
            _ => &[],
        }
    }

    /// Returns whether the token is one of the characters of `signs`.
    pub fn is_sign(&self, signs: &str) -> bool {
        matches!(self.kind, TokenKind::Sign(sign) if signs.contains(sign))
    }

    /// Returns whether the token names an issue or a pull request.
    pub fn is_item(&self) -> bool {
        matches!(self.kind, TokenKind::ItemNumber(_) | TokenKind::ItemLink(_))
    }

    /// Returns whether the token is a word, known or not.
    pub fn is_word(&self) -> bool {
        matches!(self.kind, TokenKind::UnknownWord | TokenKind::Term(_))
    }

    pub fn is_unknown_word(&self) -> bool {
        matches!(self.kind, TokenKind::UnknownWord)
    }

    /// Returns whether the token is a date, or the name of a month.
    pub fn is_date(&self) -> bool {
        matches!(self.kind, TokenKind::Date) || self.means(Meaning::Month)
    }

    pub fn is_title(&self) -> bool {
        matches!(self.kind, TokenKind::Title)
    }

    pub fn is_figure(&self) -> bool {
        self.figure().is_some()
    }

    /// Returns whether the token names a list of items, as "merged" and "pending" do.
    pub fn is_event(&self) -> bool {
        self.means_any(&EVENTS)
    }

    /// Returns whether the token can stand between the parts of a claim without changing it: a filler such as "the",
    /// or a linking word such as "was", "which" and "status".
    pub fn is_padding(&self) -> bool {
        use Meaning::{Filler, Past, Present, Relative, Singular, Status};
        self.means_any(&[Filler, Singular, Past, Present, Status, Relative])
    }

    /// Returns whether the token is a word for issues or for pull requests.
    pub fn is_item_noun(&self) -> bool {
        self.means_any(&[Meaning::Pull, Meaning::Pulls, Meaning::Issue, Meaning::Issues])
    }

    /// As [`Self::is_item_noun`], but also for a word that can mean either kind, such as "changes".
    pub fn is_any_item_noun(&self) -> bool {
        self.is_item_noun() || self.means(Meaning::Items)
    }

    /// Returns whether the token can join the parts of a list, as a comma or "and" does.
    pub fn is_list_separator(&self) -> bool {
        self.is_sign(",&") || self.means(Meaning::And)
    }

    /// Returns whether the token is Chinese or Japanese, which put no space between words.
    pub fn is_unspaced(&self) -> bool {
        self.text.starts_with(is_unspaced)
    }

    pub fn figure(&self) -> Option<Figure> {
        match self.kind {
            TokenKind::Figure(figure) => Some(figure),
            _ => None,
        }
    }

    pub fn item_number(&self) -> Option<ItemNumber<'a>> {
        match self.kind {
            TokenKind::ItemNumber(item_number) => Some(item_number),
            _ => None,
        }
    }
}

/// Neighbouring tokens that are to become one token of this `kind`.
pub struct TokenRun<'a> {
    pub indices: Range<usize>,
    pub kind: TokenKind<'a>,
}

/// Replaces each of `runs` by one token. They must be in order, and must not overlap.
pub fn join_runs<'a>(
    line: &'a str,
    tokens: &[Token<'a>],
    runs: Vec<TokenRun<'a>>,
) -> Vec<Token<'a>> {
    let mut joined = Vec::with_capacity(tokens.len());
    let mut copied_up_to = 0;
    for TokenRun { indices, kind } in runs {
        joined.extend_from_slice(&tokens[copied_up_to..indices.start]);
        let span = tokens[indices.start].span.start..tokens[indices.end - 1].span.end;
        joined.push(Token { kind, text: &line[span.clone()], span });
        copied_up_to = indices.end;
    }
    joined.extend_from_slice(&tokens[copied_up_to..]);
    joined
}
