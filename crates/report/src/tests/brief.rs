//! What a brief report keeps.

use postern_tracker::{Activity, Item, LookUp, PullStatus};

use super::samples::*;
use crate::{Document, Filter, Language, Report, Request};

/// Returns a July with 300 merges and 100 blocked issues.
fn crowded_month() -> Activity {
    let mut items = Vec::new();
    for number in 1..=300 {
        items.push(merged(pull(number, "Change", "07-01"), "07-02"));
    }
    for number in 301..=400 {
        items.push(Item { labels: vec!["blocked".into()], ..issue(number, "Stuck", "07-02") });
    }
    Activity { look_ups_wanted: 100, ..activity(items) }
}

/// Returns three of a bot's pull requests, whose milestone is overdue.
fn overdue_bumps() -> Activity {
    activity((1..=3).map(|number| Item {
        author: "dependabot[bot]".into(),
        milestone: milestone("v1", "2026-01-01T00:00:00Z"),
        ..pull(number, "Bump", "06-01")
    }))
}

#[test]
fn a_brief_report_has_the_news_and_then_what_needs_attention() {
    let activity = busy_week();
    let report = report(&activity, "last-week");
    let brief = brief(&report);
    insta::assert_snapshot!([brief.markdown(), brief.slack(), brief.text()].join("\n\n-----\n\n"));
}

#[test]
fn a_brief_report_fits_a_screen_and_counts_what_it_leaves_out() {
    let markdown = brief(&report(&crowded_month(), "2026-07")).markdown();
    assert_eq!(markdown.lines().count(), 28, "{markdown}");
    let shown = markdown.matches(") Change (").count();
    assert!(markdown.contains(&format!("- {} more", 300 - shown)), "{markdown}");
}

#[test]
fn every_paragraph_together_makes_a_brief_report_only_a_little_longer() {
    let markdown =
        with_everything(Language::default(), &crowded_month(), |report| brief(report).markdown());
    assert!(markdown.lines().count() <= 35, "{markdown}");
}

#[test]
fn several_repositories_are_added_up_and_then_told_one_by_one() {
    let shop = activity([merged(pull(1, "Round", "07-01"), "07-02")]);
    let mut api = activity([
        merged(pull(2, "Route", "06-01"), "06-02"),
        merged(pull(1, "Retry", "07-01"), "07-03"),
    ]);
    api.repository.name = "acme/api".parse().unwrap();
    let mut request = request("2026-07");
    request.previous = Some(request.window.previous().unwrap());

    let reports = [&shop, &api].map(|activity| Report::new(Some(activity), None, &request));
    let document = Document { request: &request, reports: &reports, is_brief: true };
    insta::assert_snapshot!(document.markdown());
    assert_eq!(document.html().unwrap().matches("<article>").count(), 2);
}

#[test]
fn a_brief_report_lists_two_of_those_that_only_wait_for_review() {
    let mut activity = activity([]);
    for number in 1..=6 {
        activity.items.push(pull(number, "Waiting", "06-01"));
        let unreviewed = LookUp { pull: Some(PullStatus::default()), ..LookUp::default() };
        activity.look_ups.insert(number, unreviewed);
    }
    let text = brief(&report(&activity, "7d")).text();
    assert_eq!(text.matches("no review in").count(), 2, "{text}");
    assert!(text.ends_with("- 4 more"), "{text}");
}

#[test]
fn bots_bumps_at_risk_are_only_counted() {
    let text = brief(&report(&overdue_bumps(), "7d")).text();
    assert!(text.ends_with("Needs attention\n  - 3 by a bot"), "{text}");
}

#[test]
fn bots_bumps_are_listed_if_the_bot_is_asked_for() {
    let filter = Filter { authors: vec!["dependabot[bot]".into()], ..Filter::default() };
    let request = Request { filter, ..request("7d") };
    let text = brief(&Report::new(Some(&overdue_bumps()), None, &request)).text();
    assert_eq!(text.matches("Bump").count(), 3, "{text}");
}
