//! What people type for a period, as a range of days.
//!
//! The text is cut into runs of digits and of letters, so case, spaces and separators don't matter. What could
//! mean two things is refused rather than guessed.

use std::ops::Range;

use jiff::civil::{Date, ISOWeekDate, Weekday};
use jiff::{Span, ToSpan};
use postern_tracker::excerpt;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const YEARS: Range<i16> = 1970..2200;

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
        \"October 2022\" or 2026-07-01..2026-07-15";
}

/// A [`PeriodError`] that doesn't know the text yet.
enum Fault {
    Unknown,
    Ambiguous(String),
    NoSuchDate,
}

impl From<jiff::Error> for Fault {
    fn from(_: jiff::Error) -> Self {
        Self::NoSuchDate
    }
}

type Days = Result<Range<Date>, Fault>;

#[derive(Clone, Copy, PartialEq)]
enum Token<'a> {
    /// Four digits.
    Year(i16),
    /// One to three digits.
    Number(i16),
    Month(i16),
    Word(&'a str),
}

/// The days of `text`, the last excluded.
pub fn parse(text: &str, today: Date) -> Result<Range<Date>, PeriodError> {
    let quoted = excerpt(text, 60);
    let in_calendar =
        |days: &Range<Date>| YEARS.contains(&days.start.year()) && days.end.year() <= YEARS.end;
    match range(&text.to_lowercase(), today) {
        Ok(days) if days.is_empty() => Err(PeriodError::Backwards(quoted)),
        Ok(days) if in_calendar(&days) => Ok(days),
        Ok(_) | Err(Fault::NoSuchDate) => Err(PeriodError::NoSuchDate(quoted)),
        Err(Fault::Ambiguous(why)) => Err(PeriodError::Ambiguous(quoted, why)),
        Err(Fault::Unknown) => Err(PeriodError::Unknown(quoted)),
    }
}

fn range(text: &str, today: Date) -> Days {
    let whole = tokens(text);
    let halves = ["..", " to ", " - ", "–", "—"].iter().find_map(|joint| text.split_once(joint));
    let (from, to) = match halves {
        Some((from, to)) => (tokens(from), tokens(to)),
        None if whole.len() == 6 => (whole[..3].to_vec(), whole[3..].to_vec()),
        None => return single(&whole, today),
    };
    let both = || {
        let end = if to.is_empty() { today.tomorrow()? } else { single(&to, today)?.end };
        // In "May to July 2022", May is the one before that July.
        let before = if matches!(from[..], [Token::Month(_)]) { end.yesterday()? } else { today };
        Ok(single(&from, before)?.start..end)
    };
    match both() {
        // A spaced dash may also be the separator in one date.
        Err(Fault::Unknown) if !text.contains("..") => single(&whole, today),
        days => days,
    }
}

fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start_matches(|it: char| !it.is_alphanumeric());
    while !rest.is_empty() {
        let digits = rest.starts_with(|it: char| it.is_ascii_digit());
        let end = rest.find(|it: char| !it.is_alphanumeric() || it.is_ascii_digit() != digits);
        let (run, after) = rest.split_at(end.unwrap_or(rest.len()));
        rest = after.trim_start_matches(|it: char| !it.is_alphanumeric());
        match run {
            "of" | "the" | "from" | "st" | "nd" | "rd" | "th" => {}
            _ if digits && run.len() == 8 => {
                tokens.extend([&run[..4], &run[4..6], &run[6..]].map(token))
            }
            _ if digits && run.len() == 6 => tokens.extend([&run[..4], &run[4..]].map(token)),
            "past" | "previous" => tokens.push(Token::Word("last")),
            _ => match ["last", "this"].into_iter().find(|it| run.starts_with(it) && run != *it) {
                Some(word) => tokens.extend([word, &run[word.len()..]].map(token)),
                None => tokens.push(token(run)),
            },
        }
    }
    tokens
}

fn token(run: &str) -> Token<'_> {
    let month = (1..).zip(MONTHS).find(|(_, name)| run.len() >= 3 && name.starts_with(run));
    match (run.parse(), month) {
        (Ok(year), _) if run.len() == 4 => Token::Year(year),
        (Ok(number), _) => Token::Number(number),
        (_, Some((month, _))) => Token::Month(month),
        _ => Token::Word(run),
    }
}

fn single(tokens: &[Token], today: Date) -> Days {
    use Token::{Month, Number, Word, Year};
    match *tokens {
        [Word("today")] => lasting(today, 1.day()),
        [Word("yesterday")] => lasting(today.yesterday()?, 1.day()),
        [Word("this"), Word(unit)] => containing(today, unit),
        [Word("last"), Word(unit)] => containing(containing(today, unit)?.start.yesterday()?, unit),
        [Number(count) | Year(count), Word(unit)]
        | [Word("last"), Number(count) | Year(count), Word(unit)] => trailing(count, unit, today),
        [Year(year)] => lasting(day(year, 1, 1)?, 1.year()),
        [Year(year), Word("q" | "quarter"), Number(quarter)]
        | [Word("q" | "quarter"), Number(quarter), Year(year)] => {
            lasting(day(year, quarter.saturating_mul(3) - 2, 1)?, 3.months())
        }
        [Year(year), Word("w" | "week"), Number(week)]
        | [Word("w" | "week"), Number(week), Year(year)] => {
            lasting(ISOWeekDate::new(year, narrow(week)?, Weekday::Monday)?.date(), 1.week())
        }
        [Month(month)] => {
            let year = today.year() - i16::from(month > today.month().into());
            lasting(day(year, month, 1)?, 1.month())
        }
        [Year(year), Month(month) | Number(month)] | [Month(month) | Number(month), Year(year)] => {
            lasting(day(year, month, 1)?, 1.month())
        }
        [Year(year), Month(month) | Number(month), Number(date)]
        | [Number(date), Month(month), Year(year)]
        | [Month(month), Number(date), Year(year)] => lasting(day(year, month, date)?, 1.day()),
        [Number(a), Number(b), Year(year)] => match (day(year, b, a), day(year, a, b)) {
            (Ok(one), Ok(other)) if one != other => {
                Err(Fault::Ambiguous(format!("it could be {one} or {other}")))
            }
            (one, other) => lasting(one.or(other)?, 1.day()),
        },
        [Number(_) | Month(_), Number(_) | Month(_)]
        | [Number(_) | Month(_), Number(_) | Month(_), Number(_)]
        | [Word("q" | "quarter" | "w" | "week"), Number(_)] => {
            Err(Fault::Ambiguous("it needs a year of four digits".into()))
        }
        _ => Err(Fault::Unknown),
    }
}

fn narrow(number: i16) -> Result<i8, Fault> {
    number.try_into().map_err(|_| Fault::NoSuchDate)
}

fn day(year: i16, month: i16, day: i16) -> Result<Date, Fault> {
    Ok(Date::new(year, narrow(month)?, narrow(day)?)?)
}

fn lasting(start: Date, length: Span) -> Days {
    Ok(start..start.checked_add(length)?)
}

/// The calendar week, month, quarter or year that `date` is in.
fn containing(date: Date, unit: &str) -> Days {
    match unit {
        "week" => lasting(date.iso_week_date().first_of_week()?.date(), 1.week()),
        "month" => lasting(date.first_of_month(), 1.month()),
        "quarter" => {
            lasting(Date::new(date.year(), (date.month() - 1) / 3 * 3 + 1, 1)?, 3.months())
        }
        "year" => lasting(date.first_of_year(), 1.year()),
        _ => Err(Fault::Unknown),
    }
}

/// Whole days that end with today, so that every run on one day has the same window.
fn trailing(count: i16, unit: &str, today: Date) -> Days {
    let length = match unit {
        _ if count == 0 => return Err(Fault::Unknown),
        "d" | "day" | "days" => Span::new().try_days(count),
        "w" | "week" | "weeks" => Span::new().try_weeks(count),
        "m" | "mo" | "month" | "months" => Span::new().try_months(count),
        "y" | "year" | "years" => Span::new().try_years(count),
        _ => return Err(Fault::Unknown),
    };
    Ok(today.checked_sub(length?)?.tomorrow()?..today.tomorrow()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A Wednesday.
    const TODAY: Date = jiff::civil::date(2026, 8, 19);

    #[test]
    fn case_spaces_and_separators_do_not_matter() {
        let cases: &[(&str, &[&str])] = &[
            (
                "2026-07-01 2026-07-31",
                &[
                    "2026-07",
                    "2026/7",
                    " 07.2026 ",
                    "202607",
                    "2026 - 07",
                    "JULY",
                    "Last_Month",
                    "lastmonth",
                ],
            ),
            ("2022-10-01 2022-10-31", &["October 2022", "oct-2022", "2022 OCT", "october2022"]),
            ("2025-09-01 2025-09-30", &["Sept"]),
            (
                "2026-08-10 2026-08-16",
                &["2026-W33", "2026w33", "week 33 of 2026", "last-week", "Last Week"],
            ),
            ("2025-12-29 2026-01-04", &["2026-W01"]),
            ("2026-12-28 2027-01-03", &["2026-W53"]),
            ("2026-04-01 2026-06-30", &["2026-Q2", "q2 2026", "last quarter", "2026-04..2026-06"]),
            ("2022-05-01 2022-07-31", &["May to July 2022"]),
            (
                "2026-08-13 2026-08-19",
                &["7d", "7 D", "last 7 days", "1w", "2026-08-13..", "2026-08-13..today"],
            ),
            (
                "2026-07-01 2026-07-15",
                &[
                    "2026-07-01..2026-07-15",
                    "2026/07/01 to 2026/07/15",
                    "20260701 - 20260715",
                    "2026-07-01/2026-07-15",
                ],
            ),
            (
                "2026-04-13 2026-04-13",
                &["13/04/2026", "04/13/2026", "April 13th, 2026", "13 apr 2026"],
            ),
            ("2024-02-01 2024-02-29", &["2024-02"]),
            ("2025-01-01 2025-12-31", &["2025", "last-year"]),
        ];
        for (expected, texts) in cases {
            for text in *texts {
                let days = parse(text, TODAY).unwrap();
                assert_eq!(
                    format!("{} {}", days.start, days.end.yesterday().unwrap()),
                    *expected,
                    "{text}"
                );
            }
        }
    }

    #[test]
    fn what_could_mean_two_things_says_so() {
        let message = |text| parse(text, TODAY).unwrap_err().to_string();
        assert_eq!(
            message("03/04/2026"),
            r#""03/04/2026" is ambiguous: it could be 2026-04-03 or 2026-03-04"#
        );
        for text in ["01.02.2026..2026-03-01", "26-07", "03/04/26", "Oct 22", "Q2"] {
            assert!(message(text).contains("is ambiguous"), "{text}");
        }
    }

    #[test]
    fn impossible_periods_are_told_apart_from_unknown_ones() {
        for text in ["2026-13", "2026-02-30", "2025-W53", "2026-Q5", "2026-Q0", "1900", "9999y"] {
            assert!(matches!(parse(text, TODAY), Err(PeriodError::NoSuchDate(_))), "{text}");
        }
        for text in ["", "soon", "0d", "7", "..2026-07", "last decade"] {
            assert!(matches!(parse(text, TODAY), Err(PeriodError::Unknown(_))), "{text}");
        }
        assert!(matches!(parse("2026-07..2026-06", TODAY), Err(PeriodError::Backwards(_))));
    }

    proptest::proptest! {
        #[test]
        fn any_text_is_refused_or_has_a_day(text in r"([0-9]{1,9}|[qwdy ./٣é-]|last|may| to |\.\.){0,7}") {
            assert!(parse(&text, TODAY).ok().is_none_or(|days| days.start < days.end));
        }
    }
}
