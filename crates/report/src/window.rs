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

/// A zone by its IANA name or its offset. `UTC+9` is neither: to POSIX it is nine hours west.
pub fn time_zone(name: &str) -> Result<TimeZone, UnknownZone> {
    let name = name.trim();
    match name.starts_with(['+', '-']) {
        true => DateTimeParser::new().parse_time_zone(name),
        false => TimeZone::get(&name.replace(' ', "_")),
    }
    .ok()
    .filter(|zone| !zone.is_unknown())
    .ok_or_else(|| UnknownZone(excerpt(name, 60)))
}

impl Window {
    pub fn new(period: &str, zone: TimeZone, now: Timestamp) -> Result<Self, PeriodError> {
        Self::of_days(period::parse(period, zone.to_datetime(now).date())?, zone)
    }

    /// The window just before: as many whole months if this is made of them, and otherwise as many days.
    pub fn previous(&self) -> Result<Self, PeriodError> {
        let (first, last) = self.days();
        let length = match self.whole_months() {
            Some(months) => months.months(),
            None => (last.duration_since(first).as_hours() / 24 + 1).days(),
        };
        Self::of_days(first.saturating_sub(length)..first, self.zone.clone())
    }

    fn of_days(days: Range<Date>, zone: TimeZone) -> Result<Self, PeriodError> {
        let midnight = |day: Date| {
            zone.to_timestamp(day.into()).map_err(|_| PeriodError::NoSuchDate(day.to_string()))
        };
        let (start, end) = (midnight(days.start)?, midnight(days.end)?);
        let time_zone = match zone.iana_name() {
            Some(name) => name.to_owned(),
            None => start.to_zoned_datetime(zone.clone()).strftime("%:z").to_string(),
        };
        Ok(Self { start, end, time_zone, zone })
    }

    pub fn range(&self) -> Range<Timestamp> {
        self.start..self.end
    }

    /// The window as a date qualifier's value in GitHub's search, where both ends are included.
    pub fn search_range(&self) -> String {
        format!("{}..{}", self.start, self.last_second())
    }

    fn last_second(&self) -> Timestamp {
        self.end.checked_sub(1.second()).unwrap_or(self.end)
    }

    pub(crate) fn contains(&self, instant: Timestamp) -> bool {
        self.range().contains(&instant)
    }

    /// The day that `instant` falls on here.
    pub(crate) fn day(&self, instant: Timestamp) -> Date {
        self.zone.to_datetime(instant).date()
    }

    pub(crate) fn minute(&self, instant: Timestamp) -> String {
        self.zone.to_datetime(instant).strftime("%Y-%m-%d %H:%M").to_string()
    }

    /// The first day and the last.
    pub(crate) fn days(&self) -> (Date, Date) {
        (self.day(self.start), self.day(self.last_second()))
    }

    /// How many months it is, if it starts and ends with one.
    fn whole_months(&self) -> Option<i16> {
        let (first, last) = self.days();
        let months =
            (last.year() - first.year()) * 12 + i16::from(last.month() - first.month()) + 1;
        (first.day() == 1 && last == last.last_of_month()).then_some(months)
    }

    /// Its name in a title.
    pub(crate) fn label(&self, language: Language) -> Line {
        let (first, last) = self.days();
        let id = match self.whole_months() {
            _ if first == last => "one-day",
            Some(1) => "one-month",
            Some(3) if first.month() % 3 == 1 => "one-quarter",
            Some(12) if first.month() == 1 => "one-year",
            _ if first.first_of_month() == last.first_of_month() => "days-of-month",
            _ if first.year() == last.year() => "days-of-year",
            _ => "days",
        };
        let part = |day: Date, format| Line::from(day.strftime(format).to_string());
        say!(
            language,
            id,
            "day" = part(first, "%-d"),
            "month" = language.month("months", first),
            "quarter" = part(first, "%q"),
            "year" = part(first, "%Y"),
            "last-day" = part(last, "%-d"),
            "last-month" = language.month("months", last),
            "last-year" = part(last, "%Y"),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn window(period: &str, zone: &str, now: &str) -> Window {
        Window::new(period, time_zone(zone).unwrap(), now.parse().unwrap()).unwrap()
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
        let labels =
            ["2026-03", "2026-Q1", "2024", "2025-12..2026-01", "2026-W14", "1-15 March 2026"].map(
                |period| {
                    let previous =
                        window(period, "Europe/Madrid", "2026-08-17T00:00:00Z").previous().unwrap();
                    previous.label(Language::default()).to_string()
                },
            );
        assert_eq!(
            labels.join("; "),
            "February 2026; Q4 2025; 2023; 1 October to 30 November 2025; 23 to 29 March 2026; 14 to 28 February 2026"
        );
    }

    #[test]
    fn a_label_in_any_language_can_be_typed_as_its_period() {
        for period in ["2026-07", "2026-Q2", "2025", "2026-W33", "2026-W31", "2026-W01", "today"] {
            let first = window(period, "UTC", "2026-08-17T00:00:00Z");
            for label in Language::all().map(|language| first.label(language).to_string()) {
                assert_eq!(
                    window(&label, "UTC", "2030-01-01T00:00:00Z").range(),
                    first.range(),
                    "{label}"
                );
            }
        }
    }

    #[test]
    fn a_label_is_as_short_as_the_days_allow() {
        let labels = ["2026-07", "2026-Q2", "2025", "2026-W33", "2026-W31", "2026-W01", "today"]
            .map(|period| {
                window(period, "UTC", "2026-08-17T00:00:00Z").label(Language::default()).to_string()
            });
        assert_eq!(
            labels.join("; "),
            "July 2026; Q2 2026; 2025; 10 to 16 August 2026; 27 July to 2 August 2026; \
             29 December 2025 to 4 January 2026; 17 August 2026"
        );
    }
}
