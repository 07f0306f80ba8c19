//! The comment that is posted, and the web page.

use postern_tracker::MAX_COMMENT_LENGTH;

use super::samples::*;

fn count_bars(page: &str) -> usize {
    page.matches(r#"class="bar""#).count()
}

#[test]
fn a_comment_folds_until_it_fits() {
    let long_title = "`".repeat(1000);
    let pulls = (1..=45).map(|number| pull(number, &long_title, "07-02"));
    let issues = (46..=90).map(|number| issue(number, &long_title, "07-02"));
    let activity = activity(pulls.chain(issues));
    let report = report(&activity, "2026-07");
    assert!(full(&report).markdown().len() > MAX_COMMENT_LENGTH);

    let comment = full(&report).comment();
    assert!(comment.len() <= MAX_COMMENT_LENGTH);
    assert!(comment.contains("### New issues (45)"), "{comment}");
}

#[test]
fn a_comment_makes_no_backlinks() {
    let comment = full(&report(&activity([issue(1, "Refunds", "07-02")]), "2026-07")).comment();
    assert!(comment.contains("(https://redirect.github.com/acme/shop/issues/1)"), "{comment}");
    assert!(!comment.contains("//github.com/acme/shop/issues/"), "{comment}");
}

#[test]
fn the_page_escapes_text_and_loads_nothing() {
    let title = "</title><script>alert(1)</script> `<b>`";
    let activity = activity([merged(pull(1, title, "07-27"), "07-28")]);
    let page = full(&report(&activity, "last-week")).html().unwrap();
    assert!(page.contains("&lt;script&gt;"), "{page}");
    assert!(page.contains("<code>&lt;b&gt;</code>"), "{page}");
    assert!(!page.contains("<script"), "{page}");
    assert!(!page.contains("src="), "{page}");
}

#[test]
fn a_weeks_chart_has_a_bar_for_each_day() {
    let activity = activity([1, 2].map(|number| merged(pull(number, "", "07-27"), "07-28")));
    let page = full(&report(&activity, "last-week")).html().unwrap();
    assert_eq!(count_bars(&page), 7);
    let bar = "28 Jul: pull requests merged 2, issues closed 0, issues and pull requests opened 0";
    assert!(page.contains(bar), "{page}");
}

#[test]
fn a_longer_period_gets_wider_bars() {
    let activity = activity([merged(pull(1, "", "06-30"), "06-30")]);
    for (period, bars) in [("2026-06-30", 1), ("2026-Q2", 13), ("2026", 12), ("2017..2026", 10)] {
        let page = full(&report(&activity, period)).html().unwrap();
        assert_eq!(count_bars(&page), bars, "{period}");
        assert_eq!(page.matches("pull requests merged 1,").count(), 1, "{period}");
    }
}
