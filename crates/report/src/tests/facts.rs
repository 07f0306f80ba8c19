//! Which items a report counts, and which it finds at risk.

use postern_tracker::Item;

use super::samples::*;

#[test]
fn a_window_has_its_first_instant_and_not_its_last() {
    let activity = activity([
        merged(pull(1, "", "06-01"), "06-30T23:59:59"),
        merged(pull(2, "", "06-01"), "07-01T00:00:00"),
        merged(pull(3, "", "06-01"), "07-31T23:59:59"),
        merged(pull(4, "", "06-01"), "08-01T00:00:00"),
    ]);
    let lists = report(&activity, "2026-07").lists;
    assert_eq!(numbers(&lists.pulls_merged), [3, 2]);
    assert_eq!(numbers(&lists.in_progress), [4]);
}

#[test]
fn a_merge_closed_a_second_later_is_not_also_in_progress() {
    let mut item = merged(pull(1, "", "07-01"), "07-31T23:59:59");
    item.closed_at = Some(at("08-01T00:00:00"));
    let activity = activity([item]);
    let july = report(&activity, "2026-07").lists;
    assert_eq!(numbers(&july.pulls_merged), [1]);
    assert!(july.in_progress.is_empty());
    assert!(report(&activity, "2026-08").is_quiet());
}

#[test]
fn a_milestone_is_overdue_only_after_its_day() {
    let due = |number, day| Item { milestone: milestone("v1", day), ..issue(number, "", "07-01") };
    let activity = activity([due(1, "2026-08-02T23:59:59-07:00"), due(2, "2026-08-03T07:00:00Z")]);
    let risks = report(&activity, "7d").risks;
    let at_risk: Vec<&Item> = risks.iter().map(|risk| risk.item).collect();
    assert_eq!(numbers(&at_risk), [1]);
}
