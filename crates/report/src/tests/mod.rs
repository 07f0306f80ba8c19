//! Whole reports, at a fixed time.

mod samples;
mod tasks;

use postern_tracker::{Activity, COMMENT_LIMIT, Item, LookUp};

use self::samples::*;
use crate::{Document, Filter, Language, Report, Request};

#[test]
fn a_window_has_its_first_instant_and_not_its_last() {
    let times = ["06-30T23:59:59", "07-01T00:00:00", "07-31T23:59:59", "08-01T00:00:00"];
    let activity = activity((1..).zip(times).map(|(n, time)| merged(pull(n, "", "06-01"), time)));
    let lists = report(&activity, "2026-07").lists;
    assert_eq!((numbers(&lists.pulls_merged), numbers(&lists.in_progress)), (vec![3, 2], vec![4]));
}

#[test]
fn a_merge_closed_a_second_later_is_not_also_in_progress() {
    let item = merged(pull(1, "", "07-01"), "07-31T23:59:59");
    let activity = activity([Item { closed_at: Some(at("08-01T00:00:00")), ..item }]);
    let lists = report(&activity, "2026-07").lists;
    assert_eq!((lists.pulls_merged.len(), lists.in_progress.len()), (1, 0));
    assert!(report(&activity, "2026-08").is_quiet());
}

#[test]
fn a_milestone_is_overdue_only_after_its_day() {
    let due = |number, day| Item { milestone: milestone("v1", day), ..issue(number, "", "07-01") };
    let activity = activity([due(1, "2026-08-02T23:59:59-07:00"), due(2, "2026-08-03T07:00:00Z")]);
    let risks = report(&activity, "7d").risks;
    assert_eq!(risks.iter().map(|risk| risk.item.number).collect::<Vec<_>>(), [1]);
}

#[test]
fn a_week_reads_in_order_with_evidence_for_each_risk() {
    insta::assert_snapshot!(full(&report(&busy_week(), "last-week")).markdown());
}

#[test]
fn a_brief_report_has_the_news_and_then_what_needs_attention() {
    let activity = busy_week();
    let report = report(&activity, "last-week");
    let brief = brief(&report);
    insta::assert_snapshot!([brief.markdown(), brief.slack(), brief.text()].join("\n\n-----\n\n"));
}

#[test]
fn risks_are_in_the_headline_only_while_the_period_lasts() {
    let activity = busy_week();
    let summaries = ["7d", "last-week"].map(|period| report(&activity, period).headline());
    assert_eq!(summaries.map(|it| it.contains("4 at risk")), [true, false]);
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
    assert!(
        page.contains("has not begun") && !page.contains("Refunds") && !page.contains("<figure>")
    );
}

#[test]
fn a_report_in_spanish() {
    let text = with_everything("es".parse().unwrap(), &busy_week(), |report| full(report).text());
    insta::assert_snapshot!(text);
}

#[test]
fn no_line_of_english_is_left_in_another_language() {
    let activity = Activity { look_ups_wanted: 9, ..busy_week() };
    let texts = |language| {
        with_everything(language, &activity, |it| [full(it).text(), brief(it).text()].join("\n"))
    };
    let english = texts(Language::default());
    for language in Language::all().skip(1) {
        let text = texts(language);
        // Those that are left hold only other people's words.
        let same: Vec<_> = text
            .lines()
            .filter(|line| {
                line.contains(char::is_alphabetic) && english.lines().any(|it| it == *line)
            })
            .collect();
        assert_eq!(same, ["    changes CI"], "{}", language.tag());
        let page = with_everything(language, &activity, |it| full(it).html().unwrap());
        assert!(
            page.contains(&format!("<html lang=\"{}\">", language.tag()))
                && !page.contains("Activity")
        );
    }
}

#[test]
fn a_brief_report_fits_a_screen_however_much_happened() {
    let blocked = |n| Item { labels: vec!["blocked".into()], ..issue(n, "Stuck", "07-02") };
    let items = (1..=300)
        .map(|n| merged(pull(n, "Change", "07-01"), "07-02"))
        .chain((301..=400).map(blocked));
    let activity = Activity { look_ups_wanted: 100, ..activity(items) };
    let plain = brief(&report(&activity, "2026-07")).markdown();
    assert_eq!(plain.lines().count(), 28, "{plain}");
    let shown = plain.matches(") Change (").count();
    assert!(plain.contains(&format!("- {} more", 300 - shown)), "{plain}");
    let crowded = with_everything(Language::default(), &activity, |it| brief(it).markdown());
    assert!(crowded.lines().count() <= 35, "{crowded}");
}

#[test]
fn several_repositories_are_added_up_and_then_told_one_by_one() {
    let (shop, mut api) = (
        activity([merged(pull(1, "Round", "07-01"), "07-02")]),
        activity([
            merged(pull(2, "Route", "06-01"), "06-02"),
            merged(pull(1, "Retry", "07-01"), "07-03"),
        ]),
    );
    api.repository.name = "acme/api".parse().unwrap();
    let plain = request("2026-07");
    let request = Request { previous: plain.window.previous().ok(), ..plain };
    let reports = [&shop, &api].map(|activity| Report::new(Some(activity), None, &request));
    let document = Document { request: &request, reports: &reports, is_brief: true };
    insta::assert_snapshot!(document.markdown());
    assert_eq!(document.html().unwrap().matches("<article>").count(), 2);
}

#[test]
fn a_quiet_week_is_short() {
    insta::assert_snapshot!(full(&report(&activity([]), "last-week")).markdown());
}

#[test]
fn a_month_with_500_merges_leads_with_what_matters_and_folds_the_rest() {
    let prefixes = ["fix", "feat", "docs", "cart"];
    let change = |n: u64| {
        let title =
            format!("{}: change {n}", if n == 77 { "feat!" } else { prefixes[n as usize % 4] });
        let item = Item {
            author: format!("dev{}", n % 9),
            comment_count: n % 97,
            ..pull(n, &title, "06-01")
        };
        merged(item, &format!("07-{:02}", n % 31 + 1))
    };
    insta::assert_snapshot!(full(&report(&activity((1..=500).map(change)), "2026-07")).markdown());
}

#[test]
fn fifty_merges_are_all_listed() {
    let activity = activity((1..=50).map(|n| merged(pull(n, "docs: change", "06-01"), "07-02")));
    assert_eq!(full(&report(&activity, "2026-07")).markdown().matches("docs: change").count(), 50);
}

#[test]
fn a_comment_folds_until_it_fits_and_makes_no_backlinks() {
    let title = "`".repeat(1000);
    let items = (1..=90).map(|n| [pull, issue][n as usize % 2](n, &title, "07-02"));
    let activity = activity(items);
    let report = report(&activity, "2026-07");
    assert!(full(&report).markdown().len() > COMMENT_LIMIT);
    let comment = full(&report).comment();
    assert!(comment.len() <= COMMENT_LIMIT && comment.contains("### New issues (45)"));
    assert!(comment.contains("(https://redirect.github.com/acme/shop/issues/90)"));
    assert!(!comment.contains("//github.com/acme/shop/issues/"));
}

#[test]
fn the_page_escapes_text_and_charts_each_day() {
    let title = "</title><script>alert(1)</script> `<b>`";
    let activity = activity([1, 2].map(|n| merged(pull(n, title, "07-27"), "07-28")));
    let page = full(&report(&activity, "last-week")).html().unwrap();
    assert!(page.contains("&lt;script&gt;") && page.contains("<code>&lt;b&gt;</code>"), "{page}");
    assert!(!page.contains("<script") && !page.contains("src="));
    assert_eq!(page.matches(r#"class="bar""#).count(), 7);
    assert!(page.contains(
        "28 Jul: pull requests merged 2, issues closed 0, issues and pull requests opened 0"
    ));
}

#[test]
fn a_longer_period_gets_wider_bars() {
    let activity = activity([merged(pull(1, "", "06-30"), "06-30")]);
    for (period, bars) in [("2026-06-30", 1), ("2026-Q2", 13), ("2026", 12), ("2017..2026", 10)] {
        let page = full(&report(&activity, period)).html().unwrap();
        assert_eq!(page.matches(r#"class="bar""#).count(), bars, "{period}");
        assert_eq!(page.matches("pull requests merged 1,").count(), 1, "{period}");
    }
}

#[test]
fn a_brief_report_lists_two_of_those_that_only_wait_for_review() {
    let mut activity = activity((1..=6).map(|n| pull(n, "Waiting", "06-01")));
    let unreviewed = |n| (n, LookUp { pull: Some(Default::default()), ..LookUp::default() });
    activity.look_ups = (1..=6).map(unreviewed).collect();
    let text = brief(&report(&activity, "7d")).text();
    assert!(text.matches("no review in").count() == 2 && text.ends_with("- 4 more"), "{text}");
}

#[test]
fn bots_bumps_at_risk_are_only_counted_unless_they_are_asked_for() {
    let bump = |n| Item {
        author: "dependabot[bot]".into(),
        milestone: milestone("v1", "2026-01-01T00:00:00Z"),
        ..pull(n, "Bump", "06-01")
    };
    let activity = activity((1..=3).map(bump));
    assert!(brief(&report(&activity, "7d")).text().ends_with("Needs attention\n  - 3 by a bot"));
    let filter = Filter { authors: vec!["dependabot[bot]".into()], ..Filter::default() };
    let request = Request { filter, ..request("7d") };
    assert_eq!(
        brief(&Report::new(Some(&activity), None, &request)).text().matches("Bump").count(),
        3
    );
}
