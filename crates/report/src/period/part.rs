//! One period, or one end of a range, which may leave its year or its month to the other end.

use std::ops::Range;

use jiff::civil::{Date, ISOWeekDate, Weekday};
use jiff::{Span, ToSpan};

use super::tokens::{Token, Unit};

#[derive(PartialEq)]
pub enum Fault {
    Unknown,
    /// A number could be a year of two digits.
    NeedsYear,
    /// The two readings of a day and a month in digits.
    Either(Range<Date>, Range<Date>),
    NoSuchDate,
    Backwards,
}

impl From<jiff::Error> for Fault {
    fn from(_: jiff::Error) -> Self {
        Self::NoSuchDate
    }
}

pub type Days = Result<Range<Date>, Fault>;

/// How to read 03/04/2026.
#[derive(Clone, Copy)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

#[derive(Clone)]
pub enum Part {
    /// Days that depend on nothing else, such as July 2026 or last week.
    Fixed(Range<Date>),
    Yearless(Place),
    /// The 15 of "1-15 July".
    DayOfMonth(i16),
}

#[derive(Clone, Copy)]
pub enum Place {
    Quarter(i16),
    Week(i16),
    Month(i16),
    Day { month: i16, day: i16 },
}

impl Part {
    pub fn read(tokens: &[Token], order: Order, today: Date) -> Result<Self, Fault> {
        use Token::{Last, Month, Number, NumberedMonth, Ordinal, This, Today, Year, Yesterday};
        let fixed = |days: Days| days.map(Self::Fixed);
        let (rest, year) = match *tokens {
            [Today] => return fixed(lasting(today, 1.day())),
            [Yesterday] => return fixed(lasting(today.yesterday()?, 1.day())),
            [This, Token::Unit(unit)] | [Token::Unit(unit), This] => {
                return fixed(containing(today, unit));
            }
            [Last, Token::Unit(unit)] | [Token::Unit(unit), Last] => {
                return fixed(containing(containing(today, unit)?.start.yesterday()?, unit));
            }
            [Number(count) | Year(count), Token::Unit(unit)] if unit != Unit::Quarter => {
                return fixed(trailing(count, unit, today));
            }
            [Last, Number(count) | Year(count), Token::Unit(unit)] => {
                return fixed(trailing(count, unit, today));
            }
            [Year(year)] | [Token::Unit(Unit::Year), Year(year)] => {
                return fixed(lasting(day(year, 1, 1)?, 1.year()));
            }
            [Number(day) | Ordinal(day)] => return Ok(Self::DayOfMonth(day)),
            // After a year, the month comes first everywhere.
            [Year(year), Number(month), Number(day) | Ordinal(day)] => {
                return fixed(Place::Day { month, day }.in_year(year));
            }
            [Year(year), ref rest @ ..] | [ref rest @ .., Year(year)] => (rest, Some(year)),
            [This, Token::Unit(Unit::Year), ref rest @ ..]
            | [ref rest @ .., This, Token::Unit(Unit::Year)] => (rest, Some(today.year())),
            [Last, Token::Unit(Unit::Year), ref rest @ ..]
            | [ref rest @ .., Last, Token::Unit(Unit::Year)]
            | [ref rest @ .., Token::Unit(Unit::Year), Last] => (rest, Some(today.year() - 1)),
            _ => (tokens, None),
        };
        let place = match (rest, order) {
            (&[Token::Unit(Unit::Quarter), Number(number)], _)
            | (&[Number(number) | Ordinal(number), Token::Unit(Unit::Quarter)], _) => {
                Place::Quarter(number)
            }
            (&[Token::Unit(Unit::Week), Number(number)], _)
            | (&[Ordinal(number), Token::Unit(Unit::Week)], _) => Place::Week(number),
            (&[Month(month) | NumberedMonth(month) | Number(month)], _) => Place::Month(month),
            (&[Month(month) | NumberedMonth(month), Number(day) | Ordinal(day)], _)
            | (&[Ordinal(day), Number(month)] | &[Number(month), Ordinal(day)], _)
            | (&[Number(day) | Ordinal(day), Month(month)], _)
            | (&[Number(day), Number(month)], Order::DayFirst)
            | (&[Number(month), Number(day)], Order::MonthFirst) => Place::Day { month, day },
            (&[Number(_) | Month(_), Number(_) | Month(_), Number(_)], _) if year.is_none() => {
                return Err(Fault::NeedsYear);
            }
            _ => return Err(Fault::Unknown),
        };
        year.map_or(Ok(Self::Yearless(place)), |year| fixed(place.in_year(year)))
    }
}

impl Place {
    pub fn in_year(self, year: i16) -> Days {
        match self {
            Self::Quarter(quarter) => {
                lasting(day(year, quarter.saturating_mul(3) - 2, 1)?, 3.months())
            }
            Self::Week(week) => {
                lasting(ISOWeekDate::new(year, narrow(week)?, Weekday::Monday)?.date(), 1.week())
            }
            Self::Month(month) => lasting(day(year, month, 1)?, 1.month()),
            Self::Day { month, day: date } => lasting(day(year, month, date)?, 1.day()),
        }
    }

    /// The last time that it had begun by `limit`.
    pub fn latest(self, limit: Date) -> Days {
        self.around(limit).rfind(|days| days.start <= limit).ok_or(Fault::NoSuchDate)
    }

    /// The first time that it wasn't over by `limit`.
    pub fn earliest(self, limit: Date) -> Days {
        self.around(limit).find(|days| days.end > limit).ok_or(Fault::NoSuchDate)
    }

    /// A 29 February or a week 53 can be years away.
    fn around(self, date: Date) -> impl DoubleEndedIterator<Item = Range<Date>> {
        (date.year() - 8..=date.year() + 8).filter_map(move |year| self.in_year(year).ok())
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
fn containing(date: Date, unit: Unit) -> Days {
    match unit {
        Unit::Day => Err(Fault::Unknown),
        Unit::Week => lasting(date.iso_week_date().first_of_week()?.date(), 1.week()),
        Unit::Month => lasting(date.first_of_month(), 1.month()),
        Unit::Quarter => Place::Quarter(i16::from(date.month() + 2) / 3).in_year(date.year()),
        Unit::Year => lasting(date.first_of_year(), 1.year()),
    }
}

/// Whole days that end with today, so that every run on one day has the same window.
fn trailing(count: i16, unit: Unit, today: Date) -> Days {
    let length = match unit {
        _ if count == 0 => return Err(Fault::Unknown),
        Unit::Day => Span::new().try_days(count),
        Unit::Week => Span::new().try_weeks(count),
        Unit::Month => Span::new().try_months(count),
        Unit::Quarter => return Err(Fault::Unknown),
        Unit::Year => Span::new().try_years(count),
    };
    Ok(today.checked_sub(length?)?.tomorrow()?..today.tomorrow()?)
}
