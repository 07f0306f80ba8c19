//! Counts, lists and times, as messages write them.

use jiff::Timestamp;
use jiff::tz::TimeZone;

/// Writes a number with its noun, as in `1 commit` and `2 commits`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Writes a number in groups of three digits, as in `5,100,000`.
pub fn with_commas(number: u64) -> String {
    if number < 1000 {
        return number.to_string();
    }
    format!("{},{:03}", with_commas(number / 1000), number % 1000)
}

/// Writes a number in few characters, as in `9500`, `48k` and `1.2M`.
pub fn abbreviated(number: u64) -> String {
    match number {
        0..10_000 => number.to_string(),
        10_000..1_000_000 => format!("{}k", number / 1000),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

/// Joins items with commas, as in `a, b, c`.
pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Lists the first ten items, and says how many more there are.
pub fn some_of(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items = items.into_iter();
    let named = list(items.by_ref().take(10));
    match items.count() {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

/// Writes a day and a time in this machine's time zone, as in `2026-07-01 14:30`.
pub fn local_time(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}

/// Writes a time in this machine's time zone, as in `14:30:05`.
pub fn time_of_day(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%H:%M:%S").to_string()
}

/// Says how long ago `time` was, as in `just now` and `5 minutes ago`.
pub fn age(time: Timestamp) -> String {
    let elapsed = Timestamp::now().duration_since(time);
    let minutes = usize::try_from(elapsed.as_mins()).unwrap_or_default();
    let hours = minutes / 60;
    let days = hours / 24;
    // Hours and days are used once there are two of them, so that rounding down never halves the time.
    if days >= 2 {
        format!("{} ago", count(days, "day"))
    } else if hours >= 2 {
        format!("{} ago", count(hours, "hour"))
    } else if minutes >= 1 {
        format!("{} ago", count(minutes, "minute"))
    } else {
        "just now".to_owned()
    }
}
