//! Whole reports, at a fixed time.

use std::collections::BTreeMap;

use jiff::Timestamp;
use postern_tracker::{
    Activity, Blocker, Blockers, COMMENT_LIMIT, Comment, Forge, Item, Kind, LookUp, Milestone,
    PullStatus, Repository, State,
};

use crate::{Journal, Report, Submission, Window, time_zone};

const NOW: &str = "08-03T09:00:00";

/// A time in 2026, in UTC.
fn at(time: &str) -> Timestamp {
    format!("2026-{time}{}Z", if time.contains('T') { "" } else { "T12:00:00" }).parse().unwrap()
}

fn issue(number: u64, title: &str, opened: &str) -> Item {
    Item {
        number,
        title: title.into(),
        url: format!("https://github.com/acme/shop/issues/{number}"),
        author: "dev".into(),
        created_at: at(opened),
        updated_at: at(opened),
        ..Item::default()
    }
}

fn pull(number: u64, title: &str, opened: &str) -> Item {
    Item { kind: Kind::PullRequest, ..issue(number, title, opened) }
}

fn closed(item: Item, time: &str) -> Item {
    Item { state: State::Closed, closed_at: Some(at(time)), ..item }
}

fn merged(item: Item, time: &str) -> Item {
    Item { state: State::Merged, merged_at: Some(at(time)), ..closed(item, time) }
}

fn activity(items: impl IntoIterator<Item = Item>) -> Activity {
    let (name, url) = ("acme/shop".parse().unwrap(), "https://github.com/acme/shop".into());
    let repository = Repository { name, url, forge: Forge::GitHub };
    Activity {
        repository,
        items: items.into_iter().collect(),
        look_ups: BTreeMap::new(),
        look_ups_wanted: 0,
    }
}

fn window(period: &str) -> Window {
    Window::new(period, time_zone("UTC").unwrap(), at(NOW)).unwrap()
}

fn report<'a>(activity: &'a Activity, period: &str) -> Report<'a> {
    Report::new(Some(activity), None, window(period), at(NOW))
}

fn numbers(items: &[&Item]) -> Vec<u64> {
    items.iter().map(|item| item.number).collect()
}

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
    let due = |number, day| {
        let milestone = Some(Milestone { title: "v1".into(), due_on: Some(at(day)) });
        Item { milestone, ..issue(number, "", "07-01") }
    };
    let activity = activity([due(1, "08-02T07:00:00"), due(2, "08-03T07:00:00")]);
    let risks = report(&activity, "7d").risks;
    assert_eq!(risks.iter().map(|risk| risk.item.number).collect::<Vec<_>>(), [1]);
}

#[test]
fn a_week_reads_in_order_with_evidence_for_each_risk() {
    let milestone = Some(Milestone { title: "v2".into(), due_on: Some(at("07-20")) });
    let mut activity = activity([
        merged(pull(1, "Round totals in `Cart`", "07-20"), "07-28"),
        merged(
            Item { bot: true, author: "updater[bot]".into(), ..pull(2, "Bump", "07-28") },
            "07-28",
        ),
        closed(pull(3, "Try a rewrite", "07-01"), "07-29"),
        closed(issue(4, "Totals are off", "07-01"), "07-28"),
        closed(
            Item { state_reason: Some("not_planned".into()), ..issue(5, "Add fax", "07-01") },
            "07-30",
        ),
        Item { assignees: vec!["ops".into()], milestone, ..issue(6, "Move the database", "07-02") },
        Item { labels: vec!["blocked".into()], open_blockers: 2, ..issue(7, "Refunds", "07-27") },
        pull(8, "Retry payments", "07-29"),
        pull(9, "Translate receipts", "07-10"),
        merged(pull(10, "Cache prices", "08-02"), "08-03T08:00:00"),
    ]);
    let body = "> Any news?\r\n\r\nWaiting on @bank".into();
    let blocker = Blocker { number: 6, url: activity.items[5].url.clone() };
    let mut failing = PullStatus::default();
    failing.checks.failing.push("lint".into());
    failing.reviews.changes_requested_by.push("lead".into());
    activity.look_ups = BTreeMap::from([
        (
            7,
            LookUp {
                blockers: Blockers { here: vec![blocker], elsewhere: 1 },
                latest_comment: Some(Comment {
                    author: "ops".into(),
                    created_at: at("08-01"),
                    body,
                    ..Comment::default()
                }),
                pull: None,
            },
        ),
        (8, LookUp { pull: Some(failing), ..LookUp::default() }),
        (9, LookUp { pull: Some(PullStatus::default()), ..LookUp::default() }),
    ]);
    insta::assert_snapshot!(report(&activity, "last-week").markdown());
}

#[test]
fn a_quiet_week_is_short() {
    insta::assert_snapshot!(report(&activity([]), "last-week").markdown());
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
    insta::assert_snapshot!(report(&activity((1..=500).map(change)), "2026-07").markdown());
}

#[test]
fn fifty_merges_are_all_listed() {
    let activity = activity((1..=50).map(|n| merged(pull(n, "docs: change", "06-01"), "07-02")));
    assert_eq!(report(&activity, "2026-07").markdown().matches("docs: change").count(), 50);
}

#[test]
fn a_comment_folds_until_it_fits_and_makes_no_backlinks() {
    let title = "`".repeat(1000);
    let items = (1..=90).map(|n| [pull, issue][n as usize % 2](n, &title, "07-02"));
    let activity = activity(items);
    let report = report(&activity, "2026-07");
    assert!(report.markdown().len() > COMMENT_LIMIT);
    let comment = report.comment();
    assert!(comment.len() <= COMMENT_LIMIT && comment.contains("### New issues (45)"));
    assert!(comment.contains("(https://redirect.github.com/acme/shop/issues/90)"));
    assert!(!comment.contains("//github.com/acme/shop/issues/"));
}

#[test]
fn agents_are_reported_with_no_tracker() {
    let sent = |number, agent: &str, day| Submission {
        number,
        agent: agent.into(),
        branch: "agent/work".into(),
        at: at(day),
        commits: number as usize,
        subject: "Ask @owner\x1b\n# about <b>".into(),
        reason: None,
    };
    let journal = Journal {
        merged_tasks: Vec::new(),
        waiting_tasks: Vec::new(),
        name: "shop".into(),
        landed: vec![
            sent(1, "coder", "06-30"),
            sent(2, "coder", "07-01"),
            sent(3, "tester", "07-09"),
        ],
        held: vec![Submission { reason: Some("changes CI".into()), ..sent(4, "coder", "08-02") }],
    };
    let report = |period| Report::new(None, Some(&journal), window(period), at(NOW));
    insta::assert_snapshot!(report("2026-07").markdown());
    assert_eq!(
        ["2026-05", "2026-07", "2026-08"].map(|it| report(it).is_quiet()),
        [true, false, false]
    );
}

#[test]
fn the_page_escapes_text_and_charts_each_day() {
    let title = "</title><script>alert(1)</script> `<b>`";
    let activity = activity([1, 2].map(|n| merged(pull(n, title, "07-27"), "07-28")));
    let page = report(&activity, "last-week").html().unwrap();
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
        let page = report(&activity, period).html().unwrap();
        assert_eq!(page.matches(r#"class="bar""#).count(), bars, "{period}");
        assert_eq!(page.matches("pull requests merged 1,").count(), 1, "{period}");
    }
}
