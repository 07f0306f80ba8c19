//! A period's days in one time zone, as a half-open range of instants.

use std::ops::Range;

use jiff::civil::Date;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use postern_text::excerpt;
use schemars::JsonSchema;
use serde::Serialize;

use crate::language::{Language, say};
use crate::line::Line;
use crate::period::{self, PeriodError};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Window {
    /// Its first instant.
    #[schemars(with = "String")]
    pub start: Timestamp,
    /// The first instant after it.
    #[schemars(with = "String")]
    pub end: Timestamp,
    /// The zone whose midnights those are.
    pub time_zone: String,
    #[serde(skip)]
    zone: TimeZone,
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a time zone")]
pub struct UnknownZone(String);

impl UnknownZone {
    pub const HINT: &str =
        "name a zone such as UTC or Europe/Madrid, or give an offset such as +09:00";
}

/// Finds a zone by its IANA name or its offset. `UTC+9` is neither: to POSIX it is nine hours west.
pub fn time_zone(name: &str) -> Result<TimeZone, UnknownZone> {
    let name = name.trim();
    let found = if name.starts_with(['+', '-']) {
        DateTimeParser::new().parse_time_zone(name)
    } else {
        TimeZone::get(&name.replace(' ', "_"))
    };
    match found {
        Ok(zone) if !zone.is_unknown() => Ok(zone),
        _ => Err(UnknownZone(excerpt(name, 60))),
    }
}

impl Window {
    pub fn new(period: &str, zone: TimeZone, now: Timestamp) -> Result<Self, PeriodError> {
        let today = zone.to_datetime(now).date();
        let days = period::parse(period, today)?;
        Self::of_days(days, zone)
    }

    /// Returns the window just before: as many whole months if this is made of them, and otherwise as many days.
    pub fn previous(&self) -> Result<Self, PeriodError> {
        let length = match self.whole_months() {
            Some(months) => months.months(),
            None => self.day_count().days(),
        };
        let end = self.first_day();
        Self::of_days(end.saturating_sub(length)..end, self.zone.clone())
    }

    fn of_days(days: Range<Date>, zone: TimeZone) -> Result<Self, PeriodError> {
        let start = start_of_day(days.start, &zone)?;
        let end = start_of_day(days.end, &zone)?;
        let time_zone = match zone.iana_name() {
            Some(name) => name.to_owned(),
            None => start.to_zoned_datetime(zone.clone()).strftime("%:z").to_string(),
        };
        Ok(Self { start, end, time_zone, zone })
    }

    pub fn range(&self) -> Range<Timestamp> {
        self.start..self.end
    }

    /// Returns the window as a date qualifier's value in GitHub's search, where both ends are included.
    pub fn search_range(&self) -> String {
        format!("{}..{}", self.start, self.last_second())
    }

    fn last_second(&self) -> Timestamp {
        self.end.checked_sub(1.second()).unwrap_or(self.end)
    }

    pub(crate) fn contains(&self, instant: Timestamp) -> bool {
        self.range().contains(&instant)
    }

    /// Returns the day that `instant` falls on in the window's zone.
    pub(crate) fn day(&self, instant: Timestamp) -> Date {
        self.zone.to_datetime(instant).date()
    }

    /// Writes `instant` to the minute, in the window's zone.
    pub(crate) fn local_time(&self, instant: Timestamp) -> String {
        self.zone.to_datetime(instant).strftime("%Y-%m-%d %H:%M").to_string()
    }

    pub(crate) fn first_day(&self) -> Date {
        self.day(self.start)
    }

    pub(crate) fn last_day(&self) -> Date {
        self.day(self.last_second())
    }

    pub(crate) fn day_count(&self) -> i64 {
        self.last_day().duration_since(self.first_day()).as_hours() / 24 + 1
    }

    /// Counts the window's months, if it starts and ends with one.
    fn whole_months(&self) -> Option<i16> {
        let first = self.first_day();
        let last = self.last_day();
        if first != first.first_of_month() || last != last.last_of_month() {
            return None;
        }
        Some((last.year() - first.year()) * 12 + i16::from(last.month() - first.month()) + 1)
    }

    /// Names the window as a title does, such as "July 2026" or "10 to 16 August 2026".
    pub(crate) fn label(&self, language: Language) -> Line {
        let first = self.first_day();
        let last = self.last_day();
        say!(
            language,
            self.label_message(),
            "day" = date_part(first, "%-d"),
            "month" = language.month("months", first),
            "quarter" = date_part(first, "%q"),
            "year" = date_part(first, "%Y"),
            "last-day" = date_part(last, "%-d"),
            "last-month" = language.month("months", last),
            "last-year" = date_part(last, "%Y"),
        )
    }

    /// Chooses the shortest message that can name the window.
    fn label_message(&self) -> &'static str {
        let first = self.first_day();
        let last = self.last_day();
        let months = self.whole_months();
        if first == last {
            "one-day"
        } else if months == Some(1) {
            "one-month"
        } else if months == Some(3) && first.month() % 3 == 1 {
            "one-quarter"
        } else if months == Some(12) && first.month() == 1 {
            "one-year"
        } else if first.first_of_month() == last.first_of_month() {
            "days-of-month"
        } else if first.year() == last.year() {
            "days-of-year"
        } else {
            "days"
        }
    }
}

fn start_of_day(day: Date, zone: &TimeZone) -> Result<Timestamp, PeriodError> {
    zone.to_timestamp(day.into()).map_err(|_| PeriodError::NoSuchDate(day.to_string()))
}

fn date_part(day: Date, format: &str) -> Line {
    Line::from(day.strftime(format).to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: &str = "2026-08-17T00:00:00Z";
    const LABELS: [(&str, &str); 7] = [
        ("2026-07", "July 2026"),
        ("2026-Q2", "Q2 2026"),
        ("2025", "2025"),
        ("2026-W33", "10 to 16 August 2026"),
        ("2026-W31", "27 July to 2 August 2026"),
        ("2026-W01", "29 December 2025 to 4 January 2026"),
        ("today", "17 August 2026"),
    ];

    fn window(period: &str, zone: &str, now: &str) -> Window {
        Window::new(period, time_zone(zone).unwrap(), now.parse().unwrap()).unwrap()
    }

    fn english_label(window: &Window) -> String {
        window.label(Language::default()).to_string()
    }

    #[test]
    fn at_midnight_on_monday_in_tokyo_sunday_night_is_last_week() {
        let week = window("last-week", "Asia/Tokyo", "2026-08-17T00:00:00+09:00");
        assert!(week.contains("2026-08-16T23:30:00+09:00".parse().unwrap()));
        assert_eq!(week.search_range(), "2026-08-09T15:00:00Z..2026-08-16T14:59:59Z");
    }

    #[test]
    fn each_end_has_its_own_offset() {
        let march = window("2026-03", "america/new york", "2026-08-17T00:00:00Z");
        assert_eq!(march.search_range(), "2026-03-01T05:00:00Z..2026-04-01T03:59:59Z");
        assert_eq!(march.time_zone, "America/New_York");
    }

    #[test]
    fn a_day_whose_midnight_was_skipped_starts_at_its_first_instant() {
        let day = window("2018-11-04", "America/Sao_Paulo", "2026-08-17T00:00:00Z");
        assert_eq!(day.search_range(), "2018-11-04T03:00:00Z..2018-11-05T01:59:59Z");
    }

    #[test]
    fn an_offset_is_a_zone_and_a_posix_rule_is_not() {
        assert_eq!(window("7d", "-03:30", "2026-08-17T00:00:00Z").time_zone, "-03:30");
        assert!(time_zone("UTC+9").is_err());
    }

    #[test]
    fn the_previous_window_has_as_many_months_or_else_as_many_days() {
        for (period, expected) in [
            ("2026-03", "February 2026"),
            ("2026-Q1", "Q4 2025"),
            ("2024", "2023"),
            ("2025-12..2026-01", "1 October to 30 November 2025"),
            ("2026-W14", "23 to 29 March 2026"),
            ("1-15 March 2026", "14 to 28 February 2026"),
        ] {
            let previous = window(period, "Europe/Madrid", NOW).previous().unwrap();
            assert_eq!(english_label(&previous), expected, "{period}");
        }
    }

    #[test]
    fn a_label_in_any_language_can_be_typed_as_its_period() {
        for (period, _) in LABELS {
            let original = window(period, "UTC", NOW);
            for language in Language::all() {
                let label = original.label(language).to_string();
                let typed_years_later = window(&label, "UTC", "2030-01-01T00:00:00Z");
                assert_eq!(typed_years_later.range(), original.range(), "{label}");
            }
        }
    }

    #[test]
    fn a_label_is_as_short_as_the_days_allow() {
        for (period, expected) in LABELS {
            assert_eq!(english_label(&window(period, "UTC", NOW)), expected, "{period}");
        }
    }
}
