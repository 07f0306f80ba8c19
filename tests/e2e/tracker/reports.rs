//! What a report counts, and how it reads the tracker.

use serde_json::json;

use super::fake::{Fake, OLD_NAME, REPO, Reply, issue, merged, pull};
use super::{facts, numbers, report};

const JULY: &str = "2026-07-10T00:00:00Z";

#[test]
fn a_closed_pull_request_that_was_not_merged_is_not_done() {
    let github =
        Fake::new([merged(1, JULY), pull(2, json!({"state": "closed", "closed_at": JULY}))]);
    let facts = facts(&github.world());
    assert_eq!(numbers(&facts["pulls_merged"]), [1]);
    assert_eq!(numbers(&facts["pulls_closed_unmerged"]), [2]);
    let page = report(&github.world(), &[]).ok().stdout;
    let done = page.split("\n## ").find(|section| section.starts_with("Done")).unwrap();
    assert!(done.contains("[#1]"), "{page}");
    assert!(!done.contains("[#2]"), "{page}");
}

#[test]
fn merged_in_july_and_labelled_in_september_is_july_only() {
    let mut item = merged(1, JULY);
    item["updated_at"] = json!("2026-09-05T00:00:00Z");
    let github = Fake::new([item]);
    let merged_in = |period| {
        let facts = github.world().postern(&["report", REPO, "--json", "--period", period]).json();
        numbers(&facts["pulls_merged"])
    };
    assert_eq!(merged_in("2026-07"), [1]);
    assert!(merged_in("2026-08").is_empty());
    assert!(merged_in("2026-09").is_empty());
}

#[test]
fn the_window_follows_the_zone_to_its_first_second() {
    let github = Fake::new([merged(1, "2026-06-30T15:00:00Z"), merged(2, "2026-07-31T15:00:00Z")]);
    let named = report(&github.world(), &["--json", "--tz", "Asia/Tokyo"]).json();
    let local = facts(&github.world().with("TZ", "Asia/Tokyo"));
    for facts in [named, local] {
        let window = json!({"start": "2026-06-30T15:00:00Z", "end": "2026-07-31T15:00:00Z", "time_zone": "Asia/Tokyo"});
        assert_eq!(facts["window"], window);
        assert_eq!(numbers(&facts["pulls_merged"]), [1]);
    }
}

#[test]
fn an_old_name_is_reported_under_the_new_one() {
    let github = Fake::new([merged(1, JULY)]);
    let facts =
        github.world().postern(&["report", OLD_NAME, "--period", "July 2026", "--json"]).json();
    assert_eq!(facts["repo"], REPO);
    assert_eq!(numbers(&facts["pulls_merged"]), [1]);
}

#[test]
fn every_page_is_read_and_a_second_run_spends_no_quota() {
    let open = (251..=280).map(|number| issue(number, json!({})));
    let github = Fake::new((1..=250).map(|number| merged(number, JULY)).chain(open));
    let world = github.world();
    for _ in 0..2 {
        let facts = facts(&world);
        assert_eq!(numbers(&facts["pulls_merged"]).len(), 250);
        assert_eq!(numbers(&facts["pending"]).len(), 30);
        assert_eq!(github.requests(|_, status| status != 304), 5);
    }
}

#[test]
fn a_page_added_behind_an_unchanged_full_one_is_not_missed() {
    let github = Fake::new((2..=101).map(|number| merged(number, JULY)));
    let world = github.world();
    assert_eq!(numbers(&facts(&world)["pulls_merged"]).len(), 100);
    github.data().items.insert(0, merged(1, JULY));
    assert_eq!(numbers(&facts(&world)["pulls_merged"]).len(), 101);
}

#[test]
fn a_rate_limit_part_way_is_an_error_with_the_reset_time() {
    let github = Fake::new((1..=150).map(|number| merged(number, JULY)));
    github.intercept(|request| request.query.contains_key("page").then(Reply::rate_limited));
    insta::assert_snapshot!(report(&github.world(), &[]), @"
    --- stderr
    error: cannot read acme/shop on 127.0.0.1
      the tracker's rate limit is used up until 2100-01-01T00:00:00Z
    hint: try again after that time
    --- exit 1
    ");
}

#[test]
fn a_failed_look_up_is_an_error_and_not_a_report_without_risks() {
    for (ending, reply, words) in [
        ("/reviews", Reply::error(502, "Bad Gateway"), "Bad Gateway"),
        ("/check-runs", Reply::rate_limited(), "rate limit"),
        ("/issues", Reply::ok(json!([{"number": 1}])), "cannot understand"),
    ] {
        let github = Fake::new([pull(1, json!({}))]);
        github.answer(ending, reply);
        assert_eq!(report(&github.world(), &[]).fails(1, words).stdout, "");
    }
}

#[test]
fn a_passing_failure_is_retried_and_a_short_limit_is_waited_out() {
    let github = Fake::new([merged(1, JULY)]);
    let mut faults =
        vec![Reply::error(429, "Slow down").with("retry-after", 1), Reply::error(503, "")];
    github.intercept(move |_| faults.pop());
    let output = report(&github.world(), &["--json"]);
    assert_eq!(output.stderr, "Waiting 1 s for the rate limit\n");
    assert_eq!(numbers(&output.json()["pulls_merged"]), [1]);
}

#[test]
fn pages_that_loop_are_an_error() {
    let github = Fake::new([]);
    github.answer("/issues", Reply::ok(json!([])).with("link", "<issues?page=2>; rel=\"next\""));
    report(&github.world(), &[]).fails(1, "its pages never end");
}

#[test]
fn each_risk_has_its_evidence() {
    let github = Fake::new([
        issue(1, json!({"issue_dependencies_summary": {"blocked_by": 2}, "comments": 101})),
        issue(2, json!({"labels": ["status: blocked"]})),
        issue(
            3,
            json!({"milestone": {"title": "v1", "state": "open", "due_on": "2020-01-02T08:00:00Z"}}),
        ),
        pull(4, json!({})),
        pull(5, json!({"created_at": "2020-01-01T00:00:00Z"})),
        pull(6, json!({"created_at": "2020-01-01T00:00:00Z", "draft": true})),
        issue(
            7,
            json!({"milestone": {"title": "v0", "state": "closed", "due_on": "2020-01-02T08:00:00Z"}}),
        ),
    ]);
    for number in 1..=101 {
        github.comment(1, "ops", &format!("Update {number}"));
    }
    let private = issue(9, json!({"repository_url": "https://api.github.com/repos/acme/private"}));
    github.answer(
        "1/dependencies/blocked_by",
        Reply::ok(json!([issue(3, json!({})), merged(8, JULY), private])),
    );
    github.answer("4/reviews", Reply::ok(json!([{"user": null, "state": "CHANGES_REQUESTED"}])));
    let runs = json!([{"name": "lint", "conclusion": "failure"}, {"name": "unit", "conclusion": "success"}]);
    github.answer("c4/check-runs", Reply::ok(json!({ "check_runs": runs })));
    github.answer(
        "c4/status",
        Reply::ok(json!({"statuses": [{"context": "deploy", "state": "error"}]})),
    );

    let risks = facts(&github.world())["risks"].take();
    assert_eq!(numbers(&risks), [1, 2, 4, 3, 5]);
    assert_eq!(risks[0]["reason"], "blocked by #3 and 1 more");
    assert_eq!(risks[0]["latest_comment"]["body"], "Update 101");
    assert_eq!(risks[1]["reason"], "labelled “status: blocked”");
    assert_eq!(risks[2]["reason"], "failing checks: deploy, lint; changes requested by ghost");
    assert_eq!(risks[3]["reason"], "milestone “v1” is overdue since 2020-01-02");
    assert_eq!(risks[4]["signs"], json!(["awaiting_review"]));
}

#[test]
fn only_the_30_most_recently_active_are_looked_up_and_the_report_says_so() {
    let active = |number| {
        pull(number, json!({"updated_at": format!("2026-07-20T00:{:02}:00Z", 50 - number)}))
    };
    let github = Fake::new((1..=40).map(active));
    let page = report(&github.world(), &[]).ok().stdout;
    assert!(page.contains("only the 30 most recently active of 40 open items"), "{page}");
    for number in 1..=40 {
        let was_looked_up = github.requests_for(&format!("/{number}/reviews")) > 0;
        assert_eq!(was_looked_up, number <= 30, "#{number}");
    }
}

#[test]
fn checks_that_the_token_may_not_read_make_the_report_incomplete() {
    let github = Fake::new([pull(1, json!({}))]);
    github.answer(
        "/check-runs",
        Reply::error(403, "Resource not accessible by personal access token"),
    );
    let facts = facts(&github.world());
    assert_eq!(facts["complete"], false);
    assert!(facts["notes"].to_string().contains("may not read all the checks of 1 pull request"));
}

#[test]
fn a_bots_bump_is_only_counted_and_a_coding_agents_work_is_listed() {
    let by = |number, login| {
        let mut item = merged(number, JULY);
        item["user"] = json!({"login": login, "type": "Bot"});
        item
    };
    let github = Fake::new([by(1, "dependabot[bot]"), by(2, "Helper")]);
    assert_eq!(facts(&github.world())["pulls_merged"][0]["bot"], true);
    let page = report(&github.world(), &[]).ok().stdout;
    assert!(page.contains("[1 by a bot]"), "{page}");
    assert!(!page.contains("Item 1"), "{page}");
    assert!(page.contains("Item 2 (by Helper)"), "{page}");
}

#[test]
fn a_long_fetch_shows_progress_on_stderr() {
    let github = Fake::new((1..=2100).map(|number| merged(number, JULY)));
    assert_eq!(report(&github.world(), &[]).ok().stderr, "Read 2000 items so far\n");
}

#[test]
fn bad_usage_is_refused_before_any_request() {
    let github = Fake::new([]);
    let world = github.world();
    insta::assert_snapshot!(world.postern(&["report", REPO, "--period", "03/04/2026"]), @r#"
    --- stderr
    error: "03/04/2026" is ambiguous: it could be 2026-04-03 or 2026-03-04
    hint: write a period as 7d, last-week, last-month, 2026-07, 2026-W33, 2026-Q2, "October 2022", "since 2026-07-01" or 2026-07-01..2026-07-15
    --- exit 2
    "#);
    report(&world, &["--tz", "Mars/Olympus"]).fails(2, "is not a time zone");
    world.postern(&["report", "a/b/../../user"]).fails(2, "has the form owner/name");
    assert_eq!(github.request_count(), 0);
}
