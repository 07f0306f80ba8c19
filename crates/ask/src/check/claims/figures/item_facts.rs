//! Supports a figure with a fact about one item: how many comments or reviews it has, or how long it has waited.
//!
//! The words don't reliably say which of an item's dates a length of time starts from, so any of them will do.

use jiff::{SignedDuration, Timestamp};

use super::claim::FigureClaim;
use crate::check::evidence::Item;
use crate::check::reading::vocabulary::Meaning;

const SECONDS_IN_DAY: f64 = 86_400.0;
/// How far a length of time may be off, in its own unit. People round one either way.
const MAX_ROUNDING: f64 = 0.95;

pub fn supports(claim: &FigureClaim) -> bool {
    match claim.quantity.unit.and_then(days_in_unit) {
        Some(days_in_unit) => is_length_of_time(claim, days_in_unit),
        None => is_count_of_item(claim),
    }
}

fn days_in_unit(unit: Meaning) -> Option<f64> {
    match unit {
        Meaning::Days => Some(1.0),
        Meaning::Weeks => Some(7.0),
        Meaning::Months => Some(30.44),
        Meaning::Years => Some(365.25),
        _ => None,
    }
}

fn is_count_of_item(claim: &FigureClaim) -> bool {
    // A figure with no noun beside its item, as in a table's cell, may be any of the item's counts.
    let may_have_any_unit = claim.is_about_item && claim.quantity.unknown_noun.is_none();
    let items = claim.possible_items();
    items.iter().flat_map(|item| &item.counts).any(|known| {
        let fits_unit = may_have_any_unit || claim.quantity.unit == Some(known.unit);
        fits_unit && claim.equals(known.count)
    })
}

/// Returns whether the figure is one of an item's [`durations`], or the length of a period that was looked up.
fn is_length_of_time(claim: &FigureClaim, days_in_unit: f64) -> bool {
    let mut known = Vec::new();
    for item in claim.possible_items() {
        known.extend(durations(item, claim.evidence.now));
    }
    for period in &claim.evidence.periods {
        known.push(period.end.duration_since(period.start));
    }
    known.iter().any(|duration| {
        let length = duration.as_secs_f64().abs() / SECONDS_IN_DAY / days_in_unit;
        (length - claim.value()).abs() < MAX_ROUNDING
    })
}

/// Returns the time between `now` and each of an item's dates, and the time for which it was open.
fn durations(item: &Item, now: Timestamp) -> Vec<SignedDuration> {
    let dates = [item.created_at, item.updated_at, item.ended_at, item.due_at];
    let mut durations: Vec<_> =
        dates.into_iter().flatten().map(|date| now.duration_since(date)).collect();
    if let (Some(created_at), Some(ended_at)) = (item.created_at, item.ended_at) {
        durations.push(ended_at.duration_since(created_at));
    }
    durations
}
