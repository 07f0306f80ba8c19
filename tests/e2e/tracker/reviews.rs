//! A pull request's checks, and what its reviewers wrote.

use serde_json::{Value, json};

use super::facts;
use super::fake::{Fake, REPO, Reply, pull};

fn call(github: &Fake, tool: &str, arguments: Value) -> Value {
    github.world().mcp(&["serve", "tracker", "--allow", REPO]).call(tool, arguments)
}

fn checks(github: &Fake) -> Value {
    call(github, "get_issue", json!({"number": 1}))["checks"].take()
}

/// Serves one pull request with `runs`: each a name and a conclusion, oldest first, and in a suite of its own.
/// GitHub lists the newest first.
fn with_runs(runs: &[(&str, Option<&str>)]) -> Fake {
    let run = |(id, (name, conclusion))| json!({"id": id, "name": name, "conclusion": conclusion, "app": {"id": 1}, "check_suite": {"id": id}});
    let mut runs: Vec<_> = (1..).zip(runs.iter().copied()).map(run).collect();
    runs.reverse();
    let github = Fake::new([pull(1, json!({}))]);
    github.answer("/check-runs", Reply::ok(json!({ "check_runs": runs })));
    github
}

/// Lists `runs`: each a workflow's id and a conclusion, oldest first.
fn workflow_runs(runs: &[(u64, &str)]) -> Reply {
    let run = |(id, (workflow, conclusion))| {
        json!({
            "id": id, "check_suite_id": id, "workflow_id": workflow, "event": "pull_request",
            "name": format!("Workflow {workflow}"), "conclusion": conclusion,
        })
    };
    Reply::ok(json!({"workflow_runs": Vec::from_iter((1..).zip(runs.iter().copied()).map(run))}))
}

#[test]
fn a_check_that_ran_again_counts_by_its_latest_run() {
    for (earlier, later, state) in [
        ("failure", Some("success"), "passing"),
        ("cancelled", None, "pending"),
        ("success", Some("failure"), "failing"),
    ] {
        assert_eq!(checks(&with_runs(&[("lint", Some(earlier)), ("lint", later)]))["state"], state);
    }
}

#[test]
fn a_job_does_not_replace_its_namesake_in_another_workflow() {
    let github = with_runs(&[("build", Some("failure")), ("build", Some("success"))]);
    github.answer("/actions/runs", workflow_runs(&[(1, "failure"), (2, "success")]));
    assert_eq!(checks(&github)["failing"], json!(["build"]));
    github.answer("/actions/runs", workflow_runs(&[(1, "failure"), (1, "success")]));
    assert_eq!(checks(&github)["state"], "passing");
}

#[test]
fn a_fine_grained_token_reads_workflow_runs_in_place_of_check_runs() {
    let github = Fake::new([pull(1, json!({}))]);
    github.answer(
        "/check-runs",
        Reply::error(403, "Resource not accessible by personal access token"),
    );
    github
        .answer("/actions/runs", workflow_runs(&[(1, "failure"), (2, "failure"), (1, "success")]));
    assert_eq!(
        checks(&github),
        json!({"state": "failing", "failing": ["Workflow 2"], "only_workflows": true})
    );
    assert_eq!(github.requests(|request, _| request.has_parameter("head_sha", "c1")), 1);
    let facts = facts(&github.world());
    assert_eq!(facts["complete"], true);
    assert!(facts["notes"].to_string().contains("only GitHub Actions and commit statuses"));
}

#[test]
fn the_first_page_asks_for_the_reviews_once() {
    let github = Fake::new([pull(1, json!({}))]);
    let review = json!({"id": 2, "user": {"login": "lead"}, "state": "APPROVED"});
    github.answer("/reviews", Reply::ok(json!([review])));
    let page = call(&github, "get_issue", json!({"number": 1}));
    assert_eq!(page["reviews"]["approved_by"], json!(["lead"]));
    assert_eq!(github.requests_for("/reviews"), 1);
}

#[test]
fn review_comments_follow_the_comments_in_pages_and_none_is_lost() {
    let github = Fake::new([pull(1, json!({}))]);
    github.comment(1, "dev", "Ready");
    let at = |minute| format!("2026-07-21T00:{minute:02}:00Z");
    let review = |id, state, body| json!({"id": id, "user": {"login": "lead"}, "state": state, "body": body, "submitted_at": at(59)});
    github.answer(
        "/reviews",
        Reply::ok(json!([
            review(2, "CHANGES_REQUESTED", "Not yet"),
            review(3, "COMMENTED", ""),
            review(4, "PENDING", "Unsent")
        ])),
    );
    let on_line = |n| {
        json!({
            "id": 100 - n, "user": {"login": "lead"}, "created_at": at(n), "path": "cart.rs", "original_line": n, "position": 1,
            "body": "x".repeat(if n == 7 { 30_000 } else { 1000 }),
        })
    };
    github.answer("pulls/1/comments", Reply::ok((1..=40).map(on_line).collect()));

    let mut comments = Vec::new();
    let mut reviews = Vec::new();
    let mut cursor = json!("");
    while !cursor.is_null() {
        let mut page = call(&github, "get_issue", json!({"number": 1, "cursor": cursor}));
        assert!(page.to_string().len() < 20_000);
        comments.extend(page["comments"].as_array().cloned().unwrap());
        reviews.extend(page["review_comments"].as_array().cloned().unwrap_or_default());
        cursor = page["next_cursor"].take();
    }
    assert_eq!(comments.len(), 1);
    let last = reviews.pop().unwrap();
    assert_eq!(last["verdict"], "changes_requested");
    assert_eq!(last["body"], "Not yet");
    let length: usize = reviews.iter().map(|part| part["body"].as_str().unwrap().len()).sum();
    assert_eq!(length, 69_000);
    reviews.dedup_by_key(|part| part["id"].clone());
    let lines: Vec<u64> = reviews.iter().map(|comment| comment["line"].as_u64().unwrap()).collect();
    assert_eq!(lines, Vec::from_iter(1..=40));
    assert_eq!(reviews[0]["path"], "cart.rs");
}
