//! The result of one way to read a period, and how to choose between two ways.

use std::ops::Range;

use jiff::civil::Date;

pub type Reading = Result<Range<Date>, Fault>;

pub enum Fault {
    Unknown,
    /// A number could be a year of two digits.
    NeedsYear,
    /// A day and a month in digits make sense in either order.
    TwoReadings(Range<Date>, Range<Date>),
    NoSuchDate,
    Backwards,
}

impl From<jiff::Error> for Fault {
    fn from(_: jiff::Error) -> Self {
        Self::NoSuchDate
    }
}

/// Returns the one reading that makes sense. If neither does, it prefers the fault of one whose dates exist.
pub fn only_valid_reading(one: Reading, other: Reading) -> Reading {
    match (one, other) {
        (Ok(one), Ok(other)) if one != other => Err(Fault::TwoReadings(one, other)),
        (Ok(days), _) | (_, Ok(days)) => Ok(days),
        (Err(Fault::NoSuchDate), Err(fault)) | (Err(fault), Err(_)) => Err(fault),
    }
}
