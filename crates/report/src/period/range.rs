//! A period with two ends, each of which may leave something out for the other to supply.

use std::ops::Range;

use jiff::civil::Date;

use super::calendar::Yearless;
use super::fault::{Fault, Reading, only_valid_reading};
use super::part::DateOrder::{DayFirst, MonthFirst};
use super::part::Part;
use super::words::Token::{self, Month, Number, NumberedMonth, Ordinal, Year};

pub fn read_range(from: &[Token], to: &[Token], today: Date) -> Reading {
    let from = complete_start(from, to);
    let to = complete_end(&from, to);
    let has_year = from.iter().chain(&to).any(|token| matches!(token, Year(_)));
    if !has_year && (is_two_numbers(&from) || is_two_numbers(&to)) {
        return Err(Fault::NeedsYear);
    }

    let read = |start_order, end_order| {
        let start = Part::read(&from, start_order, today)?;
        let end = Part::read(&to, end_order, today)?;
        join_parts(start, end, today)
    };
    // As in "2026-07-01..08-05".
    if matches!(from[..], [Year(_), ..]) && is_two_numbers(&to) {
        return read(MonthFirst, MonthFirst);
    }
    // People write both ends in the same order, so one end can settle it for the other.
    let in_same_order = only_valid_reading(read(DayFirst, DayFirst), read(MonthFirst, MonthFirst));
    if matches!(in_same_order, Err(Fault::NoSuchDate)) {
        return only_valid_reading(read(DayFirst, MonthFirst), read(MonthFirst, DayFirst));
    }
    in_same_order
}

/// Makes a month of the 4 in "4-6月".
fn complete_start(from: &[Token], to: &[Token]) -> Vec<Token> {
    match (from, to) {
        ([Number(month)], [NumberedMonth(_)]) => vec![Month(*month)],
        _ => from.to_vec(),
    }
}

/// Makes today of a missing end, and gives the end of "July 1-15, 2026" its month.
fn complete_end(from: &[Token], to: &[Token]) -> Vec<Token> {
    if to.is_empty() {
        return vec![Token::Today];
    }
    let mut to = to.to_vec();
    if let [Month(month), Number(_) | Ordinal(_)] = from
        && let [Number(_) | Ordinal(_), Year(_)] = to[..]
    {
        to.insert(0, Month(*month));
    }
    to
}

fn is_two_numbers(tokens: &[Token]) -> bool {
    matches!(tokens, [Number(_), Number(_)])
}

/// Joins two ends. One with no month takes the other's. One with no year takes that which makes the range shortest, except
/// within one month: "15 July to 1 July" is a mistake, and not most of a year.
fn join_parts(start: Part, end: Part, today: Date) -> Reading {
    match (start, end) {
        (Part::Fixed(first), Part::Fixed(last)) => join_days(&first, &last),
        (Part::Fixed(first), Part::Yearless(end)) => {
            let last = end.earliest(first.start.first_of_month())?;
            join_days(&first, &last)
        }
        (Part::Fixed(first), Part::DayOfMonth(day)) => {
            let last = day_in_same_month(&first, day)?;
            join_days(&first, &last)
        }
        (Part::DayOfMonth(day), Part::Fixed(last)) => {
            let first = day_in_same_month(&last, day)?;
            join_days(&first, &last)
        }
        (Part::Yearless(start), Part::Fixed(last)) => {
            let ends_today = last.start == today;
            let limit = if ends_today { today } else { last.end.yesterday()?.last_of_month() };
            join_days(&start.latest(limit)?, &last)
        }
        (Part::Yearless(start), Part::DayOfMonth(day)) => {
            let first = start.latest(today)?;
            let last = day_in_same_month(&first, day)?;
            join_days(&first, &last)
        }
        (start, Part::Yearless(end)) => latest_range(start, end, today),
        (Part::DayOfMonth(_), Part::DayOfMonth(_)) => Err(Fault::Unknown),
    }
}

/// Finds the latest range, of ends with no year, that has begun and doesn't end in a month to come.
fn latest_range(start: Part, end: Yearless, today: Date) -> Reading {
    let last = end.latest(today.last_of_month())?;
    let days = join_parts(start.clone(), Part::Fixed(last), today)?;
    if days.start <= today {
        return Ok(days);
    }
    let last = end.latest(today)?;
    join_parts(start, Part::Fixed(last), today)
}

/// Returns `day` of the month of `other_end`, which must be a single day too.
fn day_in_same_month(other_end: &Range<Date>, day: i16) -> Reading {
    let other_day = other_end.start;
    if other_day.tomorrow()? != other_end.end {
        return Err(Fault::Unknown);
    }
    Yearless::Day { month: other_day.month().into(), day }.in_year(other_day.year())
}

fn join_days(first: &Range<Date>, last: &Range<Date>) -> Reading {
    if last.end <= first.start {
        return Err(Fault::Backwards);
    }
    Ok(first.start..last.end)
}
