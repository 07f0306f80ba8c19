//! One period, or one end of a range, which may leave its year or its month to the other end.

use std::ops::Range;

use jiff::civil::Date;

use super::calendar::{self, Yearless};
use super::fault::{Fault, Reading};
use super::words::Token::{Last, Month, Number, NumberedMonth, Ordinal, This, Year};
use super::words::{Token, Unit};

const WORD_WEEK: Token = Token::Unit(Unit::Week);
const WORD_QUARTER: Token = Token::Unit(Unit::Quarter);
const WORD_YEAR: Token = Token::Unit(Unit::Year);

/// How to read 03/04/2026.
#[derive(Clone, Copy)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

#[derive(Clone)]
pub enum Part {
    /// Days that depend on nothing else, such as July 2026 or last week.
    Fixed(Range<Date>),
    Yearless(Yearless),
    /// The 1 of "1-15 July".
    DayOfMonth(i16),
}

impl Part {
    pub fn read(tokens: &[Token], order: DateOrder, today: Date) -> Result<Self, Fault> {
        if let Some(days) = read_fixed_phrase(tokens, today) {
            return Ok(Self::Fixed(days?));
        }
        if let [Number(day) | Ordinal(day)] = *tokens {
            return Ok(Self::DayOfMonth(day));
        }
        if let Some((year, rest)) = split_off_year(tokens, today) {
            let yearless = read_yearless(rest, order).ok_or(Fault::Unknown)?;
            return Ok(Self::Fixed(yearless.in_year(year)?));
        }
        // As in "03/04/26" and "15-July-26".
        if let [Number(_) | Month(_), Number(_) | Month(_), Number(_)] = tokens {
            return Err(Fault::NeedsYear);
        }
        let yearless = read_yearless(tokens, order).ok_or(Fault::Unknown)?;
        Ok(Self::Yearless(yearless))
    }
}

/// Reads the phrases that have only one form, such as "last week", "7d" and "2026-07-15". Returns `None` for any other.
fn read_fixed_phrase(tokens: &[Token], today: Date) -> Option<Reading> {
    let reading = match *tokens {
        [Token::Today] => calendar::one_day(today),
        [Token::Yesterday] => today.yesterday().map_err(Fault::from).and_then(calendar::one_day),
        [This, Token::Unit(unit)] | [Token::Unit(unit), This] => calendar::current(unit, today),
        [Last, Token::Unit(unit)] | [Token::Unit(unit), Last] => calendar::previous(unit, today),
        // "2Q" is the second quarter, and not two of them.
        [Number(count) | Year(count), Token::Unit(unit)] if unit != Unit::Quarter => {
            calendar::ending_today(count, unit, today)
        }
        [Last, Number(count) | Year(count), Token::Unit(unit)] => {
            calendar::ending_today(count, unit, today)
        }
        [Year(year)] | [WORD_YEAR, Year(year)] => calendar::whole_year(year),
        // After a year, the month comes first everywhere.
        [Year(year), Number(month), Number(day) | Ordinal(day)] => {
            Yearless::Day { month, day }.in_year(year)
        }
        _ => return None,
    };
    Some(reading)
}

/// Finds a year at either end of `tokens`, and returns it with the other tokens.
fn split_off_year(tokens: &[Token], today: Date) -> Option<(i16, &[Token])> {
    match tokens {
        [Year(year), rest @ ..] | [rest @ .., Year(year)] => Some((*year, rest)),
        [This, WORD_YEAR, rest @ ..] | [rest @ .., This, WORD_YEAR] => Some((today.year(), rest)),
        [Last, WORD_YEAR, rest @ ..]
        | [rest @ .., Last, WORD_YEAR]
        | [rest @ .., WORD_YEAR, Last] => Some((today.year() - 1, rest)),
        _ => None,
    }
}

fn read_yearless(tokens: &[Token], order: DateOrder) -> Option<Yearless> {
    let yearless = match *tokens {
        [WORD_QUARTER, Number(number)] | [Number(number) | Ordinal(number), WORD_QUARTER] => {
            Yearless::Quarter(number)
        }
        [WORD_WEEK, Number(number)] | [Ordinal(number), WORD_WEEK] => Yearless::Week(number),
        [Month(month) | NumberedMonth(month) | Number(month)] => Yearless::Month(month),
        [Month(month) | NumberedMonth(month), Number(day) | Ordinal(day)]
        | [Number(day) | Ordinal(day), Month(month)]
        | [Ordinal(day), Number(month)]
        | [Number(month), Ordinal(day)] => Yearless::Day { month, day },
        [Number(first), Number(second)] => match order {
            DateOrder::DayFirst => Yearless::Day { day: first, month: second },
            DateOrder::MonthFirst => Yearless::Day { month: first, day: second },
        },
        _ => return None,
    };
    Some(yearless)
}
