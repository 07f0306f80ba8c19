//! The values of date qualifiers such as `created:`.

use std::ops::Range;

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

/// Returns the instants that `DATE`, `>=DATE`, `DATE..DATE` or the like admits.
pub fn parse_date_range(text: &str) -> Option<Range<Timestamp>> {
    if let Some((first, last)) = text.split_once("..") {
        return Some(parse_date(first)?.start..parse_date(last)?.end);
    }
    let date_text = text.trim_start_matches(['<', '>', '=']);
    let operator = text.strip_suffix(date_text)?;
    let date = parse_date(date_text)?;
    match operator {
        "" => Some(date),
        ">=" => Some(date.start..Timestamp::MAX),
        ">" => Some(date.end..Timestamp::MAX),
        "<=" => Some(Timestamp::MIN..date.end),
        "<" => Some(Timestamp::MIN..date.start),
        _ => None,
    }
}

/// Returns the instants that one date stands for: a whole day in UTC, one second if it has a time, or all time for `*`.
fn parse_date(text: &str) -> Option<Range<Timestamp>> {
    if text == "*" {
        return Some(Timestamp::MIN..Timestamp::MAX);
    }
    if text.contains('T') {
        let start: Timestamp = text.parse().ok()?;
        let end = start.checked_add(SignedDuration::from_secs(1)).ok()?;
        return Some(start..end);
    }
    let day: Date = text.parse().ok()?;
    let start = Offset::UTC.to_timestamp(day.into()).ok()?;
    let end = start.checked_add(SignedDuration::from_hours(24)).ok()?;
    Some(start..end)
}
