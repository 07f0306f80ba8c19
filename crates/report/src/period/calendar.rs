//! The days of a week, a month, a quarter or a year.

use std::ops::Range;

use jiff::civil::{Date, ISOWeekDate, Weekday};
use jiff::{Span, ToSpan};

use super::fault::{Fault, Reading};
use super::words::Unit;

/// A 29 February or a week 53 can be this many years away.
const MAX_YEARS_APART: i16 = 8;

/// Days that come back every year.
#[derive(Clone, Copy)]
pub enum Yearless {
    Quarter(i16),
    Week(i16),
    Month(i16),
    Day { month: i16, day: i16 },
}

impl Yearless {
    pub fn in_year(self, year: i16) -> Reading {
        match self {
            Self::Quarter(quarter) => {
                let first_month = quarter.saturating_mul(3) - 2;
                days_from(date(year, first_month, 1)?, 3.months())
            }
            Self::Week(week) => {
                let monday = ISOWeekDate::new(year, to_i8(week)?, Weekday::Monday)?;
                days_from(monday.date(), 1.week())
            }
            Self::Month(month) => days_from(date(year, month, 1)?, 1.month()),
            Self::Day { month, day } => one_day(date(year, month, day)?),
        }
    }

    /// Finds the last occurrence that had begun by `limit`.
    pub fn latest(self, limit: Date) -> Reading {
        self.occurrences_around(limit).rfind(|days| days.start <= limit).ok_or(Fault::NoSuchDate)
    }

    /// Finds the first occurrence that wasn't over by `limit`.
    pub fn earliest(self, limit: Date) -> Reading {
        self.occurrences_around(limit).find(|days| days.end > limit).ok_or(Fault::NoSuchDate)
    }

    fn occurrences_around(self, day: Date) -> impl DoubleEndedIterator<Item = Range<Date>> {
        let years = day.year() - MAX_YEARS_APART..=day.year() + MAX_YEARS_APART;
        years.filter_map(move |year| self.in_year(year).ok())
    }
}

pub fn one_day(day: Date) -> Reading {
    days_from(day, 1.day())
}

pub fn whole_year(year: i16) -> Reading {
    days_from(date(year, 1, 1)?, 1.year())
}

/// Returns the calendar week, month, quarter or year that `today` is in.
pub fn current(unit: Unit, today: Date) -> Reading {
    match unit {
        Unit::Day => Err(Fault::Unknown),
        Unit::Week => days_from(today.iso_week_date().first_of_week()?.date(), 1.week()),
        Unit::Month => days_from(today.first_of_month(), 1.month()),
        Unit::Quarter => {
            let quarter = i16::from(today.month() + 2) / 3;
            Yearless::Quarter(quarter).in_year(today.year())
        }
        Unit::Year => whole_year(today.year()),
    }
}

/// Returns the calendar week, month, quarter or year before the one that `today` is in.
pub fn previous(unit: Unit, today: Date) -> Reading {
    let its_last_day = current(unit, today)?.start.yesterday()?;
    current(unit, its_last_day)
}

/// Returns whole days that end with today, so that every run on one day has the same window.
pub fn ending_today(count: i16, unit: Unit, today: Date) -> Reading {
    if count == 0 {
        return Err(Fault::Unknown);
    }
    let length = match unit {
        Unit::Day => Span::new().try_days(count)?,
        Unit::Week => Span::new().try_weeks(count)?,
        Unit::Month => Span::new().try_months(count)?,
        Unit::Quarter => return Err(Fault::Unknown),
        Unit::Year => Span::new().try_years(count)?,
    };
    let start = today.checked_sub(length)?.tomorrow()?;
    Ok(start..today.tomorrow()?)
}

fn days_from(start: Date, length: Span) -> Reading {
    Ok(start..start.checked_add(length)?)
}

fn date(year: i16, month: i16, day: i16) -> Result<Date, Fault> {
    Ok(Date::new(year, to_i8(month)?, to_i8(day)?)?)
}

fn to_i8(number: i16) -> Result<i8, Fault> {
    number.try_into().map_err(|_| Fault::NoSuchDate)
}
