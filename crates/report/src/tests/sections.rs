//! What a full report shows, and what it folds away.

use postern_tracker::Item;

use super::samples::*;

#[test]
fn a_week_reads_in_order_with_evidence_for_each_risk() {
    insta::assert_snapshot!(full(&report(&busy_week(), "last-week")).markdown());
}

#[test]
fn risks_are_in_the_headline_only_while_the_period_lasts() {
    let activity = busy_week();
    let current = report(&activity, "7d").headline();
    assert!(current.contains("4 at risk"), "{current}");
    let past = report(&activity, "last-week").headline();
    assert!(!past.contains("at risk"), "{past}");
}

#[test]
fn a_period_that_has_not_begun_says_only_that() {
    let activity = busy_week();
    let report = report(&activity, "2026-09");
    assert_eq!(
        brief(&report).markdown(),
        "# acme/shop: September 2026\n\n**The period has not begun yet.**"
    );
    let page = full(&report).html().unwrap();
    assert!(page.contains("has not begun"), "{page}");
    assert!(!page.contains("Refunds"), "{page}");
    assert!(!page.contains("<figure>"), "{page}");
}

#[test]
fn a_quiet_week_is_short() {
    insta::assert_snapshot!(full(&report(&activity([]), "last-week")).markdown());
}

#[test]
fn a_month_with_500_merges_leads_with_what_matters_and_folds_the_rest() {
    let prefixes = ["fix", "feat", "docs", "cart"];
    let mut pulls = Vec::new();
    for number in 1..=500 {
        let prefix = if number == 77 { "feat!" } else { prefixes[number as usize % 4] };
        let item = Item {
            author: format!("dev{}", number % 9),
            comment_count: number % 97,
            ..pull(number, &format!("{prefix}: change {number}"), "06-01")
        };
        pulls.push(merged(item, &format!("07-{:02}", number % 31 + 1)));
    }
    insta::assert_snapshot!(full(&report(&activity(pulls), "2026-07")).markdown());
}

#[test]
fn fifty_merges_are_all_listed() {
    let pulls = (1..=50).map(|number| merged(pull(number, "docs: change", "06-01"), "07-02"));
    let markdown = full(&report(&activity(pulls), "2026-07")).markdown();
    assert_eq!(markdown.matches("docs: change").count(), 50);
}
