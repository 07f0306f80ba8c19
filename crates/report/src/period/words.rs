//! What each word in a period means. The words come from the message files, and those of every language are known at once.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::language::Language;
use crate::spelling::folded;

const MIN_ABBREVIATION_LENGTH: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Token {
    /// A number of four digits.
    Year(i16),
    /// Any other number.
    Number(i16),
    /// A number that can't be a year, a month or a length, as in "15th" or "15日".
    Ordinal(i16),
    Month(i16),
    /// A month as in "9月". No language that writes months so puts the day before them, so "7-9月" is three months.
    NumberedMonth(i16),
    Unit(Unit),
    Today,
    Yesterday,
    This,
    Last,
    Since,
    Between,
    Until,
    Unknown,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

/// A word can do more than one thing: 月 makes October of 10, and is the unit in "last month".
#[derive(Clone, Copy, Default)]
pub struct Meaning {
    /// What the word is by itself. A word such as "of" is nothing.
    pub token: Option<Token>,
    /// What the word makes of a number before it.
    pub after_number: Option<fn(i16) -> Token>,
    pub makes_next_ordinal: bool,
    /// Whether the word only marks the number before it as a year.
    pub follows_year: bool,
    /// Whether the word only closes a range.
    pub follows_range: bool,
    /// Whether the word joins the two ends after "between".
    pub is_and: bool,
    pub is_spelt_out_number: bool,
}

impl From<Token> for Meaning {
    fn from(token: Token) -> Self {
        Self { token: Some(token), ..Self::default() }
    }
}

/// The messages whose words are each just one token.
const PLAIN_WORDS: [(&str, Token); 12] = [
    ("typed-today", Token::Today),
    ("typed-yesterday", Token::Yesterday),
    ("typed-this", Token::This),
    ("typed-last", Token::Last),
    ("typed-since", Token::Since),
    ("typed-between", Token::Between),
    ("typed-until", Token::Until),
    ("typed-day", Token::Unit(Unit::Day)),
    ("typed-week", Token::Unit(Unit::Week)),
    ("typed-month", Token::Unit(Unit::Month)),
    ("typed-quarter", Token::Unit(Unit::Quarter)),
    ("typed-year", Token::Unit(Unit::Year)),
];

static DICTIONARY: LazyLock<Dictionary> = LazyLock::new(|| {
    let mut dictionary = Dictionary::default();
    for language in Language::all() {
        dictionary.add_language(language);
    }
    dictionary
});

#[derive(Default)]
struct Dictionary {
    meanings: HashMap<String, Meaning>,
}

impl Dictionary {
    fn add_language(&mut self, language: Language) {
        for (id, token) in PLAIN_WORDS {
            self.define(language, id, |word| word.token = Some(token));
        }
        self.define_numbered(language, "months", |word, number| {
            word.token = Some(Token::Month(number));
        });
        self.define_numbered(language, "typed-numbers", |word, number| {
            word.token = Some(Token::Number(number));
            word.is_spelt_out_number = true;
        });
        self.define_numbered(language, "typed-ordinals", |word, number| {
            word.token = Some(Token::Ordinal(number));
        });
        self.define(language, "typed-and", |word| word.is_and = true);
        self.define(language, "typed-before-ordinal", |word| word.makes_next_ordinal = true);
        self.define(language, "typed-after-range", |word| word.follows_range = true);
        self.define(language, "typed-after-year", |word| word.follows_year = true);
        self.define(language, "typed-after-ordinal", |word| {
            word.after_number = Some(Token::Ordinal);
        });
        self.define(language, "typed-after-month", |word| {
            word.after_number = Some(Token::NumberedMonth);
        });
        // A filler has to be known, and means nothing.
        self.define(language, "typed-filler", |_word| {});
    }

    /// Adds to the meaning of each word in the list `id`.
    fn define(&mut self, language: Language, id: &str, add: impl Fn(&mut Meaning)) {
        self.define_numbered(language, id, |word, _number| add(word));
    }

    /// Adds to the meaning of each word in the list `id`, given its place there from 1 on.
    fn define_numbered(&mut self, language: Language, id: &str, add: impl Fn(&mut Meaning, i16)) {
        for (number, forms) in (1..).zip(language.list(id)) {
            for form in forms.split(' ') {
                add(self.meanings.entry(folded(form)).or_default(), number);
            }
        }
    }
}

/// Returns the meaning of each word in a run of letters, which must be folded.
pub fn look_up(letters: &str) -> Vec<Meaning> {
    if let Some(meaning) = DICTIONARY.meanings.get(letters) {
        return vec![*meaning];
    }
    if let Some(month) = abbreviated_month(letters) {
        return vec![month];
    }
    unspaced_words(letters).unwrap_or_else(|| vec![Token::Unknown.into()])
}

/// Finds the month whose name starts with `letters`, unless several months' do.
fn abbreviated_month(letters: &str) -> Option<Meaning> {
    if letters.chars().count() < MIN_ABBREVIATION_LENGTH {
        return None;
    }
    let mut months = Vec::new();
    for (word, meaning) in &DICTIONARY.meanings {
        if matches!(meaning.token, Some(Token::Month(_))) && word.starts_with(letters) {
            months.push(*meaning);
        }
    }
    let first = *months.first()?;
    let is_one_month = months.iter().all(|month| month.token == first.token);
    is_one_month.then_some(first)
}

/// Splits words with no space between them, taking the longest first: Chinese, Japanese, or "lastmonth".
fn unspaced_words(letters: &str) -> Option<Vec<Meaning>> {
    let mut meanings = Vec::new();
    let mut rest = letters;
    while !rest.is_empty() {
        let candidates = DICTIONARY.meanings.iter().filter(|(word, _)| rest.starts_with(*word));
        let (word, meaning) = candidates.max_by_key(|(word, _)| word.len())?;
        meanings.push(*meaning);
        rest = &rest[word.len()..];
    }
    // In Latin letters, short words can spell a long one by chance.
    let starts_with_last_or_this =
        matches!(meanings.first()?.token, Some(Token::Last | Token::This));
    if letters.is_ascii() && !starts_with_last_or_this {
        return None;
    }
    Some(meanings)
}
