//! What people type for a period, as a range of days. What could mean two things is refused rather than guessed.
//!
//! The text is cut into [`tokens`], which are then read as one [`part`] or as a [`range`] of two.

mod calendar;
mod fault;
mod part;
mod range;
#[cfg(test)]
mod tests;
mod tokens;
mod words;

use std::ops::Range;

use jiff::civil::Date;
use postern_text::excerpt;

use self::fault::{Fault, Reading, only_valid_reading};
use self::part::{DateOrder, Part};
use self::range::read_range;
use self::tokens::tokenize;
use self::words::Token;
use crate::spelling::folded;

const YEARS: Range<i16> = 1970..2200;
const MAX_BYTES: usize = 400;
/// The ways to write a dash, from the one most likely to join a range.
const DASHES: [&str; 4] = [" - ", "–", "—", "-"];

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum PeriodError {
    #[error("{0:?} is not a period")]
    Unknown(String),
    #[error("{0:?} is ambiguous: {1}")]
    Ambiguous(String, String),
    #[error("{0:?} is not in the calendar, between 1970 and 2199")]
    NoSuchDate(String),
    #[error("{0:?} ends before it starts")]
    Backwards(String),
}

impl PeriodError {
    pub const HINT: &str = "write a period as 7d, last-week, last-month, 2026-07, 2026-W33, 2026-Q2, \
        \"October 2022\", \"since 2026-07-01\" or 2026-07-01..2026-07-15";

    fn new(text: &str, fault: Fault) -> Self {
        let text = excerpt(text, 60);
        match fault {
            Fault::Unknown => Self::Unknown(text),
            Fault::NoSuchDate => Self::NoSuchDate(text),
            Fault::Backwards => Self::Backwards(text),
            Fault::NeedsYear => Self::Ambiguous(text, "it needs a year of four digits".into()),
            Fault::TwoReadings(one, other) => {
                let one = write_unambiguously(one);
                let other = write_unambiguously(other);
                Self::Ambiguous(text, format!("it could be {one} or {other}"))
            }
        }
    }
}

/// Returns the days that `text` means. The range ends with the first day after them.
pub fn parse(text: &str, today: Date) -> Result<Range<Date>, PeriodError> {
    if text.len() > MAX_BYTES {
        return Err(PeriodError::new(text, Fault::Unknown));
    }
    let days = read_period(&folded(text), today).map_err(|fault| PeriodError::new(text, fault))?;
    if !YEARS.contains(&days.start.year()) || days.end.year() > YEARS.end {
        return Err(PeriodError::new(text, Fault::NoSuchDate));
    }
    Ok(days)
}

fn write_unambiguously(days: Range<Date>) -> String {
    match days.end.yesterday() {
        Ok(last) if last > days.start => format!("{}..{last}", days.start),
        _ => days.start.to_string(),
    }
}

fn read_period(text: &str, today: Date) -> Reading {
    let tokens = tokenize(&text.replace("..", " to ").replace(['~', '〜'], " to "));
    let tokens = without_opening_words(tokens);
    if let Some(until) = tokens.iter().position(|token| *token == Token::Until) {
        return read_range(&tokens[..until], &tokens[until + 1..], today);
    }

    let single = read_single(&tokens, today);
    if !matches!(single, Err(Fault::Unknown | Fault::NeedsYear)) {
        return single;
    }
    // A dash also parts the numbers of one date, so it joins a range only if there is no other reading.
    match read_range_without_until(text, &tokens, today) {
        Err(Fault::Unknown) => single,
        range => range,
    }
}

/// Turns "since X" into "X until", and "between X and Y" into "X until Y".
fn without_opening_words(mut tokens: Vec<Token>) -> Vec<Token> {
    // "a partir de" starts with the word for "to".
    if let [Token::Since, rest @ ..] | [Token::Until, Token::Since, rest @ ..] = &tokens[..] {
        tokens = rest.to_vec();
        if !tokens.contains(&Token::Until) {
            tokens.push(Token::Until);
        }
    }
    tokens.retain(|token| *token != Token::Between);
    tokens
}

/// Reads a period that is not a range.
fn read_single(tokens: &[Token], today: Date) -> Reading {
    // As in "26-07" and "Oct 22".
    if let [Token::Number(_), Token::Number(_)] | [Token::Month(_), Token::Number(10..)] = tokens {
        return Err(Fault::NeedsYear);
    }
    let read = |order| match Part::read(tokens, order, today)? {
        Part::Fixed(days) => Ok(days),
        Part::Yearless(yearless) => yearless.latest(today),
        Part::DayOfMonth(_) => Err(Fault::Unknown),
    };
    only_valid_reading(read(DateOrder::DayFirst), read(DateOrder::MonthFirst))
}

/// Reads a range such as "1-15 July" or "2026-07-01/2026-07-15", whose ends no word joins.
fn read_range_without_until(text: &str, tokens: &[Token], today: Date) -> Reading {
    if let Some((from, to)) = split_at_only_dash(text)
        && !to.trim().is_empty()
    {
        return read_range(&tokenize(from), &tokenize(to), today);
    }
    let is_two_whole_dates = tokens.len() == 6;
    if is_two_whole_dates {
        return read_range(&tokens[..3], &tokens[3..], today);
    }
    Err(Fault::Unknown)
}

/// Splits `text` at the first kind of dash that it has exactly once.
fn split_at_only_dash(text: &str) -> Option<(&str, &str)> {
    let dash = DASHES.into_iter().find(|dash| text.matches(dash).count() == 1)?;
    text.split_once(dash)
}
