//! Cuts a period into numbers and words, so that case, accents, spaces and separators don't matter. The words come from
//! the message files, and those of every language are known at once.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::language::Language;
use crate::spelling::folded;

#[derive(Clone, Copy, PartialEq)]
pub enum Token {
    /// Four digits.
    Year(i16),
    /// Any other number.
    Number(i16),
    /// A number that can't be a year, a month or a length, as in "15th" or "15日".
    Ordinal(i16),
    Month(i16),
    /// As in "9月". No language that writes months so puts the day before them, so "7-9月" is three months.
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
struct Meaning {
    /// Nothing, for a word such as "of".
    alone: Option<Token>,
    makes_next_ordinal: bool,
    /// What it makes of a number before it.
    after_number: Option<fn(i16) -> Token>,
    is_after_year: bool,
    /// After "between", it joins the two ends.
    is_and: bool,
    is_after_range: bool,
    /// A number in words never names a week: "周五", which is "week five", is Friday.
    is_spelt_out: bool,
}

static WORDS: LazyLock<HashMap<String, Meaning>> = LazyLock::new(|| {
    let mut words = HashMap::<_, Meaning>::new();
    for language in Language::all() {
        let mut learn = |id, teach: &dyn Fn(&mut Meaning, i16)| {
            for (number, forms) in (1..).zip(language.list(id)) {
                for form in forms.split(' ') {
                    teach(words.entry(folded(form)).or_default(), number);
                }
            }
        };
        for (id, token) in [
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
        ] {
            learn(id, &|it, _| it.alone = Some(token));
        }
        learn("months", &|it, number| it.alone = Some(Token::Month(number)));
        learn("typed-numbers", &|it, number| {
            (it.alone, it.is_spelt_out) = (Some(Token::Number(number)), true)
        });
        learn("typed-and", &|it, _| it.is_and = true);
        learn("typed-after-range", &|it, _| it.is_after_range = true);
        learn("typed-ordinals", &|it, number| it.alone = Some(Token::Ordinal(number)));
        learn("typed-filler", &|_, _| {});
        learn("typed-before-ordinal", &|it, _| it.makes_next_ordinal = true);
        learn("typed-after-ordinal", &|it, _| it.after_number = Some(Token::Ordinal));
        learn("typed-after-month", &|it, _| it.after_number = Some(Token::NumberedMonth));
        learn("typed-after-year", &|it, _| it.is_after_year = true);
    }
    words
});

/// `text` must be folded.
pub fn tokens(text: &str) -> Vec<Token> {
    let (mut tokens, mut is_ordinal) = (Vec::new(), false);
    for meaning in runs(text).flat_map(meanings) {
        // In "last 3 months" the number is a length, whatever follows it.
        let is_length = matches!(tokens[..], [.., Token::Last, _]);
        let (is_range, is_between) =
            (tokens.contains(&Token::Until), tokens.contains(&Token::Between));
        match (tokens.last_mut(), meaning.after_number) {
            _ if meaning.is_and && is_between => tokens.push(Token::Until),
            _ if meaning.is_after_range && is_range => {}
            _ if meaning.is_after_range || (meaning.is_and && meaning.alone.is_none()) => {
                tokens.push(Token::Unknown)
            }
            (Some(Token::Unit(Unit::Week)), _) if meaning.is_spelt_out => {
                tokens.push(Token::Unknown)
            }
            (Some(last @ &mut Token::Number(number)), Some(make)) if !is_length => {
                *last = make(number)
            }
            (Some(Token::Year(_)), _) if meaning.is_after_year => {}
            _ => tokens.extend(meaning.alone.map(|token| match token {
                Token::Number(number) if is_ordinal => Token::Ordinal(number),
                token => token,
            })),
        }
        is_ordinal = meaning.makes_next_ordinal;
    }
    tokens
}

/// The runs of digits, and those of letters.
fn runs(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start_matches(|it: char| !it.is_alphanumeric());
        let is_digits = text.starts_with(|it: char| it.is_ascii_digit());
        let end = text.find(|it: char| !it.is_alphanumeric() || it.is_ascii_digit() != is_digits);
        let run;
        (run, text) = text.split_at(end.unwrap_or(text.len()));
        Some(run).filter(|run| !run.is_empty())
    })
}

fn meanings(run: &str) -> Vec<Meaning> {
    let just = |token| Meaning { alone: Some(token), ..Meaning::default() };
    if run.starts_with(|it: char| it.is_ascii_digit()) {
        let parts = match run.len() {
            8 => vec![&run[..4], &run[4..6], &run[6..]],
            6 => vec![&run[..4], &run[4..]],
            _ => vec![run],
        };
        let number = |part: &str| {
            part.parse()
                .map_or(Token::Unknown, if part.len() == 4 { Token::Year } else { Token::Number })
        };
        return parts.into_iter().map(number).map(just).collect();
    }
    let month = || {
        let is_month = |it: &Meaning| matches!(it.alone, Some(Token::Month(_)));
        let mut months = WORDS.iter().filter(|(name, it)| is_month(it) && name.starts_with(run));
        let first = *months.next().filter(|_| run.chars().count() >= 3)?.1;
        months.all(|(_, other)| other.alone == first.alone).then_some(first)
    };
    let whole = WORDS.get(run).copied().or_else(month).map(|it| vec![it]);
    whole.or_else(|| joined(run)).unwrap_or_else(|| vec![just(Token::Unknown)])
}

/// Words with no space between them, the longest first: Chinese, Japanese, or "lastmonth".
fn joined(run: &str) -> Option<Vec<Meaning>> {
    let (mut found, mut rest) = (Vec::new(), run);
    while !rest.is_empty() {
        let known = WORDS.iter().filter(|(word, _)| rest.starts_with(*word));
        let (word, meaning) = known.max_by_key(|(word, _)| word.len())?;
        found.push(*meaning);
        rest = &rest[word.len()..];
    }
    // Short words can spell a long one by chance.
    let is_meant = !run.is_ascii() || matches!(found[0].alone, Some(Token::Last | Token::This));
    is_meant.then_some(found)
}
