#![no_main]

use jiff::{Timestamp, tz::TimeZone};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let now = Timestamp::constant(1_800_000_000, 0);
    if let Ok(window) = postern_report::Window::new(text, TimeZone::UTC, now) {
        assert!(window.start < window.end);
    }
});
