//! `--post-to` and `--skip-if-quiet`.

use serde_json::json;

use super::fake::{Fake, OLD_NAME, REPO, Reply, issue, merged};
use super::report;

const POST: [&str; 2] = ["--post-to", "1"];

fn github() -> Fake {
    Fake::new([issue(1, json!({})), merged(2, "2026-07-10T00:00:00Z")])
}

fn posted(github: &Fake) -> Vec<String> {
    let data = github.data();
    let ours = data.comments.iter().filter(|comment| comment["user"]["login"] == "reporter");
    ours.map(|comment| comment["body"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn our_earlier_comment_is_edited_even_when_it_is_the_101st() {
    let github = github();
    for _ in 0..100 {
        github.comment(1, "dev", "+1");
    }
    assert!(report(&github.world(), &POST).ok().stderr.starts_with("Posted https://"));
    github.data().items.push(merged(3, "2026-07-11T00:00:00Z"));
    let again =
        github.world().postern(&["report", OLD_NAME, "--period", "july 2026", "--post-to", "1"]);
    assert!(again.ok().stderr.starts_with("Updated https://"));
    let [comment] = &posted(&github)[..] else { panic!("{:?}", posted(&github)) };
    assert!(comment.contains("2 pull requests merged"), "{comment}");
}

#[test]
fn another_window_gets_its_own_comment() {
    let github = github();
    report(&github.world(), &POST).ok();
    report(&github.world(), &["--post-to", "1", "--tz", "Asia/Tokyo"]).ok();
    assert_eq!(posted(&github).len(), 2);
}

#[test]
fn a_copy_of_the_marker_by_someone_else_is_left_alone() {
    let github = github();
    report(&github.world(), &POST).ok();
    github.data().comments[0]["user"] = json!({"login": "mimic"});
    report(&github.world(), &POST).ok();
    assert_eq!(posted(&github).len(), 1);
    assert_eq!(github.requests(|request, _| request.method == "PATCH"), 0);
}

#[test]
fn an_apps_token_edits_the_bots_comment() {
    let github = github();
    github.answer("/user", Reply::error(403, "Resource not accessible by integration"));
    report(&github.world(), &POST).ok();
    github.data().comments[0]["user"] = json!({"login": "actions[bot]", "type": "Bot"});
    report(&github.world(), &POST).ok();
    assert_eq!(github.data().comments.len(), 1);
}

#[test]
fn a_title_is_shown_as_typed_and_pings_nobody() {
    let github = github();
    github.data().items[1]["title"] = json!("</details> a|b @word");
    report(&github.world(), &POST).ok();
    let comment = posted(&github).remove(0);
    let line = r"- [#2](https://redirect.github.com/acme/shop/issues/2) \</details\> a\|b `@word` (by dev)";
    assert!(comment.contains(line), "{comment}");
    assert_eq!(comment.matches('@').count(), 1, "{comment}");
}

#[test]
fn a_post_that_fails_is_not_sent_again() {
    for (status, words) in [(502, "try again"), (403, "write access")] {
        let github = github();
        github.intercept(move |request| {
            (request.method == "POST").then(|| Reply::error(status, "No"))
        });
        let output =
            report(&github.world(), &POST).fails(1, "cannot post to acme/shop#1").fails(1, words);
        assert_eq!(output.stdout, "");
        assert_eq!(github.requests(|request, _| request.method == "POST"), 1);
    }
}

#[test]
fn a_report_never_follows_an_issue_into_another_repository() {
    let github = github();
    github.answer("shop/issues/1", Reply::moved("/repos/acme/public/issues/9"));
    let moved = issue(9, json!({"repository_url": "https://api.github.com/repos/acme/public"}));
    github.answer("public/issues/9", Reply::ok(moved));
    report(&github.world(), &POST).fails(1, "#1 was transferred to another repository");
    assert_eq!(github.requests(|request, _| request.method != "GET"), 0);
}

#[test]
fn only_a_quiet_period_is_skipped() {
    let github = github();
    let run = |period| {
        let args = ["report", REPO, "--period", period, "--post-to", "1", "--skip-if-quiet"];
        github.world().postern(&args).ok().stdout
    };
    assert_eq!(run("2026-08"), "");
    assert_eq!(posted(&github).len(), 0);
    assert_ne!(run("2026-07"), "");
    assert_eq!(posted(&github).len(), 1);
}
