//! `--label`, `--milestone` and `--author`.

use serde_json::{Value, json};

use super::fake::{Fake, Reply, issue, merged, pull, with_fields};
use super::{numbers, report};

fn github() -> Fake {
    let v2 = json!({"number": 7, "title": "Versión 2", "state": "open", "due_on": "2099-01-02T08:00:00Z"});
    let done = |number, at, fields| with_fields(merged(number, at), fields);
    Fake::new([
        done(1, "2026-05-10T00:00:00Z", json!({"milestone": v2})),
        done(
            2,
            "2026-07-10T00:00:00Z",
            json!({"labels": ["Bug", "cart"], "user": {"login": "Ana"}}),
        ),
        done(3, "2026-07-11T00:00:00Z", json!({"labels": ["Bug"], "milestone": v2})),
        pull(4, json!({"labels": ["cart"]})),
        issue(5, json!({"milestone": v2, "user": {"login": "bo"}})),
    ])
}

fn narrowed(github: &Fake, flags: &[&str]) -> Value {
    report(&github.world(), &[flags, &["--json"]].concat()).json()
}

#[test]
fn names_match_in_any_case_and_an_item_needs_every_label_but_any_author() {
    let github = github();
    for (flags, expected) in [
        (&["--label", "BUG"][..], vec![2, 3]),
        (&["--label", "bug", "--label", " Cart "], vec![2]),
        (&["--author", "@ana"], vec![2]),
        (&["--author", "ana", "--author", "DEV"], vec![2, 3, 4]),
        (&["--milestone", "VERSIO\u{301}N 2"], vec![3]),
    ] {
        let mut opened = numbers(&narrowed(&github, flags)["pulls_opened"]);
        opened.sort();
        assert_eq!(opened, expected, "{flags:?}");
    }
}

#[test]
fn the_title_and_the_json_say_what_a_report_is_narrowed_to() {
    let github = github();
    let flags = ["--label", "bug", "--label", "BUG", "--author", "ana"];
    assert_eq!(narrowed(&github, &flags)["filter"], json!({"labels": ["Bug"], "authors": ["Ana"]}));
    let page = report(&github.world(), &flags).ok().stdout;
    assert_eq!(page.lines().next(), Some("# acme/shop: July 2026 (label “Bug”, by Ana)"));
    assert_eq!(github.requests_for("/reviews"), 0);
}

#[test]
fn a_milestones_progress_counts_items_from_before_the_period() {
    let github = github();
    let flags = ["--milestone", "versión 2", "--brief"];
    let progress =
        json!({"title": "Versión 2", "due_on": "2099-01-02T08:00:00Z", "closed": 2, "total": 3});
    assert_eq!(narrowed(&github, &flags)["milestone"], progress);
    let page = report(&github.world(), &flags).ok().stdout;
    assert!(page.contains("today: 2 of 3 closed (66%); due 2099-01-02."), "{page}");
    assert_eq!(github.requests(|request, _| request.has_parameter("milestone", "7")), 2);
}

#[test]
fn an_unknown_name_is_an_error_with_the_nearest() {
    let github = github();
    github.answer("/labels", Reply::ok(json!([{"name": "performance"}])));
    insta::assert_snapshot!(report(&github.world(), &["--label", "perfomance"]), @r#"
    --- stderr
    error: there is no label "perfomance" in acme/shop
    hint: did you mean "performance"?
    --- exit 2
    "#);
    report(&github.world(), &["--milestone", "version 2"]).fails(2, r#"did you mean "Versión 2"?"#);
    report(&github.world(), &["--author", "anna"]).fails(2, r#"did you mean "Ana"?"#);
    report(&github.world(), &["--author", ""]).fails(2, r#"such as "Ana", "bo", "dev""#);
}

#[test]
fn a_name_that_only_the_tracker_knows_gives_an_empty_report() {
    let github = github();
    github.answer("/labels", Reply::ok(json!([{"name": "Unused"}])));
    github.answer("/milestones", Reply::ok(json!([{"number": 9, "title": "v3"}])));
    github.data().items[0]["user"] = json!({"login": "Earlier"});
    for flags in [["--label", "unused"], ["--milestone", "V3"], ["--author", "earlier"]] {
        assert_eq!(narrowed(&github, &flags)["pulls_opened"], json!([]), "{flags:?}");
    }
    assert_eq!(github.requests_for("/milestones"), 1);
}
