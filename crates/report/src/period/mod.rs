//! What people type for a period, as a range of days. What could mean two things is refused rather than guessed.

mod part;
#[cfg(test)]
mod tests;
mod tokens;

use std::ops::Range;

use jiff::civil::Date;
use postern_text::excerpt;

use self::part::{Days, Fault, Order, Part, Place};
use self::tokens::{Token, tokens};
use crate::spelling::folded;

const YEARS: Range<i16> = 1970..2200;
const MAX_BYTES: usize = 400;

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
}

/// The days of `text`, the last excluded.
pub fn parse(text: &str, today: Date) -> Result<Range<Date>, PeriodError> {
    let quoted = excerpt(text, 60);
    let in_calendar =
        |days: &Range<Date>| YEARS.contains(&days.start.year()) && days.end.year() <= YEARS.end;
    let days =
        if text.len() > MAX_BYTES { Err(Fault::Unknown) } else { days(&folded(text), today) };
    Err(match days {
        Ok(days) if in_calendar(&days) => return Ok(days),
        Ok(_) | Err(Fault::NoSuchDate) => PeriodError::NoSuchDate(quoted),
        Err(Fault::Backwards) => PeriodError::Backwards(quoted),
        Err(Fault::Unknown) => PeriodError::Unknown(quoted),
        Err(Fault::NeedsYear) => {
            PeriodError::Ambiguous(quoted, "it needs a year of four digits".into())
        }
        Err(Fault::Either(one, other)) => PeriodError::Ambiguous(
            quoted,
            format!("it could be {} or {}", typed(one), typed(other)),
        ),
    })
}

/// `days` as they can be typed with no doubt.
fn typed(days: Range<Date>) -> String {
    match days.end.yesterday() {
        Ok(last) if last > days.start => format!("{}..{last}", days.start),
        _ => days.start.to_string(),
    }
}

fn days(text: &str, today: Date) -> Days {
    let mut whole = tokens(&text.replace("..", " to ").replace(['~', '〜'], " to "));
    // "a partir de" starts with the word for "to".
    if let [Token::Since, rest @ ..] | [Token::Until, Token::Since, rest @ ..] = &whole[..] {
        let open_end = (!rest.contains(&Token::Until)).then_some(Token::Until);
        whole = rest.iter().copied().chain(open_end).collect();
    }
    whole.retain(|token| *token != Token::Between);
    if let Some(joint) = whole.iter().position(|token| *token == Token::Until) {
        return range(&whole[..joint], &whole[joint + 1..], today);
    }
    let fault = match single(&whole, today) {
        Err(fault @ (Fault::Unknown | Fault::NeedsYear)) => fault,
        days => return days,
    };
    // A dash also parts the numbers of one date, so it joins a range only if there is no other reading.
    let only = |dash| text.split_once(dash).filter(|(_, rest)| !rest.contains(dash));
    let days = match [" - ", "–", "—", "-"].into_iter().find_map(only) {
        Some((from, to)) if !to.trim().is_empty() => range(&tokens(from), &tokens(to), today),
        _ if whole.len() == 6 => range(&whole[..3], &whole[3..], today),
        _ => Err(Fault::Unknown),
    };
    days.map_err(|other| if other == Fault::Unknown { fault } else { other })
}

fn single(tokens: &[Token], today: Date) -> Days {
    if let [Token::Number(_), Token::Number(_)] | [Token::Month(_), Token::Number(10..)] = tokens {
        return Err(Fault::NeedsYear);
    }
    let read = |order| match Part::read(tokens, order, today)? {
        Part::Fixed(days) => Ok(days),
        Part::Yearless(place) => place.latest(today),
        Part::DayOfMonth(_) => Err(Fault::Unknown),
    };
    one_of(read(Order::DayFirst), read(Order::MonthFirst))
}

/// Both ends have day and month in the same order, so one end can settle it for the other.
fn range(from: &[Token], to: &[Token], today: Date) -> Days {
    use Token::{Month, Number, NumberedMonth, Ordinal, Year};
    let from = match (from, to) {
        (&[Number(month)], [NumberedMonth(_)]) => &[Month(month)],
        _ => from,
    };
    let to = match (from, to) {
        (_, []) => vec![Token::Today],
        // "July 1-15, 2026"
        (&[Month(month), Number(_) | Ordinal(_)], [Number(_) | Ordinal(_), Year(_)]) => {
            [&[Month(month)], to].concat()
        }
        _ => to.to_vec(),
    };
    let is_in_digits = |tokens: &[Token]| matches!(tokens, [Number(_), Number(_)]);
    let has_year = from.iter().chain(&to).any(|token| matches!(token, Year(_)));
    if !has_year && (is_in_digits(from) || is_in_digits(&to)) {
        return Err(Fault::NeedsYear);
    }
    let read = |first, second| {
        between(Part::read(from, first, today)?, Part::read(&to, second, today)?, today)
    };
    let (days, months) = (Order::DayFirst, Order::MonthFirst);
    if matches!(from, [Year(_), ..]) && is_in_digits(&to) {
        return read(months, months);
    }
    match one_of(read(days, days), read(months, months)) {
        Err(Fault::NoSuchDate) => one_of(read(days, months), read(months, days)),
        found => found,
    }
}

/// The only reading that makes sense.
fn one_of(one: Days, other: Days) -> Days {
    match (one, other) {
        (Ok(one), Ok(other)) if one != other => Err(Fault::Either(one, other)),
        (Err(Fault::NoSuchDate), other) | (Err(_), other @ Ok(_)) => other,
        (one, _) => one,
    }
}

/// An end with no month takes the other's. One with no year takes that which makes the range shortest, except within one
/// month: "15 July to 1 July" is a mistake, and not most of a year.
fn between(from: Part, to: Part, today: Date) -> Days {
    use Part::{DayOfMonth, Fixed, Yearless};
    let on_day = |days: &Range<Date>, day| match days.start.tomorrow()? == days.end {
        true => Place::Day { month: days.start.month().into(), day }.in_year(days.start.year()),
        false => Err(Fault::Unknown),
    };
    let join = |first: Range<Date>, last: Range<Date>| {
        Some(first.start..last.end).filter(|days| !days.is_empty()).ok_or(Fault::Backwards)
    };
    match (from, to) {
        (Fixed(first), Fixed(last)) => join(first, last),
        (Fixed(first), Yearless(place)) => {
            join(first.clone(), place.earliest(first.start.first_of_month())?)
        }
        (Fixed(first), DayOfMonth(day)) => join(first.clone(), on_day(&first, day)?),
        (DayOfMonth(day), Fixed(last)) => join(on_day(&last, day)?, last),
        (Yearless(place), Fixed(last)) if last.start == today => join(place.latest(today)?, last),
        (Yearless(place), Fixed(last)) => {
            join(place.latest(last.end.yesterday()?.last_of_month())?, last)
        }
        (Yearless(place), to @ DayOfMonth(_)) => between(Fixed(place.latest(today)?), to, today),
        // With no year at all, it is the latest such range that has begun, and doesn't end in a month to come.
        (from, Yearless(place)) => {
            let ending_by = |limit| between(from.clone(), Fixed(place.latest(limit)?), today);
            match ending_by(today.last_of_month())? {
                days if days.start <= today => Ok(days),
                _ => ending_by(today),
            }
        }
        (DayOfMonth(_), DayOfMonth(_)) => Err(Fault::Unknown),
    }
}
