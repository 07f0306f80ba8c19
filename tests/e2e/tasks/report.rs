//! A report has one line for each task.

use serde_json::{Value, json};

use super::{FIX, OnTask, each};
use crate::support::Repo;

const CHECK: &str = "[[check]]\nsandbox = false\nname = 'tests'\nrun = 'test ! -e broken'";
const GUARDED: &str = ".github/workflows/ci.yml";

/// Returns the lines of a report's lists, with DAY for each date.
fn lines(owner: &Repo) -> Vec<String> {
    let text = owner.postern(&["report", "--brief", "--format", "text"]).ok().stdout;
    let is_day = |word: &&str| word.parse::<jiff::civil::Date>().is_ok();
    let mut lines = Vec::new();
    for line in text.lines().filter_map(|line| line.strip_prefix("  - ")) {
        lines.push(match line.split([' ', ';', ':', ')']).find(is_day) {
            Some(day) => line.replace(day, "DAY"),
            None => line.to_owned(),
        });
    }
    lines
}

fn reported_tasks(owner: &Repo) -> Value {
    owner.postern(&["report", "--json"]).json()["tasks"]["all"].take()
}

#[test]
fn merged_task_keeps_its_rounds_and_checks_when_it_is_pruned_and_its_name_is_reused() {
    let mut work = OnTask::with(CHECK, &["--read", "main"]);
    work.send(&[("a", "a\n")], &[]);
    work.own(&["comment", "fix", "Add b"]).ok();
    work.send(&[("b", "b\n")], &[]);
    work.own(&["check", "fix"]).ok();
    work.own(&["merge", "fix"]).ok();
    work.own(&["prune"]).ok();
    work.hand_out("fix", "main");
    work.send(&[("c", "c\n")], &[]);

    let lines = lines(&work.owner);
    assert_eq!(lines.len(), 2, "{lines:?}");
    assert!(lines[0].starts_with("Task fix: Round prices half up (merged DAY;"), "{lines:?}");
    assert!(lines[0].ends_with("; 1 round of review; tests passed)"), "{lines:?}");
    assert_eq!(lines[1], "Task fix: More work (in progress; 1 file, +1 -0)");
}

#[test]
fn dropped_task_has_the_owners_reason_until_it_is_reopened() {
    let work = OnTask::new();
    work.send(&[("a", "a\n")], &[]);
    work.own(&["task", "close", "fix", "--reason", "Not needed"]).ok();
    assert_eq!(
        lines(&work.owner),
        ["Task fix: Round prices half up (dropped DAY: “Not needed”; 1 file, +1 -0)"]
    );
    work.own(&["task", "reopen", "fix"]).ok();
    assert_eq!(lines(&work.owner), ["Task fix: Round prices half up (in progress; 1 file, +1 -0)"]);
}

#[test]
fn task_that_nobody_worked_on_is_listed_only_once_it_is_dropped() {
    let work = OnTask::new();
    assert_eq!(reported_tasks(&work.owner), json!([]));
    work.own(&["task", "close", "fix"]).ok();
    work.owner.git(&["branch", "-D", FIX]);
    work.own(&["prune"]).ok();
    assert_eq!(lines(&work.owner), ["Task fix: Round prices half up (dropped DAY)"]);
}

#[test]
fn held_rejected_and_undone_submissions_are_on_their_tasks_line() {
    let work = OnTask::new();
    work.send(&[("a", "a\n")], &[]);
    work.send_held(&[(GUARDED, "on: push\n")], &[]);
    let held = lines(&work.owner);
    assert_eq!(held.len(), 1, "{held:?}");
    assert!(held[0].contains("(waiting for the owner; submission 2 held: "), "{held:?}");
    assert!(held[0].contains(GUARDED), "{held:?}");

    work.own(&["reject", "2", "--reason", "Leave CI alone"]).ok();
    work.own(&["undo", "1"]).ok();
    assert_eq!(
        lines(&work.owner),
        ["Task fix: Round prices half up (in progress; 1 round of review; \
          submission 2 rejected: “Leave CI alone”; submission 1 undone)"]
    );
}

#[test]
fn round_of_review_is_all_that_the_owner_says_to_one_version() {
    let work = OnTask::new();
    let rounds = || reported_tasks(&work.owner)[0]["review_rounds"].take();
    work.own(&["comment", "fix", "Before you start"]).ok();
    work.send(&[("a", "a\n")], &[]);
    assert_eq!(rounds(), 0);

    work.own(&["comment", "fix", "One thing"]).ok();
    work.tool("update_task", json!({"comment": "Which?"}));
    work.own(&["comment", "fix", "That one"]).ok();
    assert_eq!(rounds(), 1);

    work.tool("update_task", json!({"ready": true}));
    work.own(&["comment", "fix", "Still wrong"]).ok();
    assert_eq!(rounds(), 2);

    work.send(&[("b", "b\n")], &[]);
    work.own(&["merge", "fix"]).ok();
    work.own(&["comment", "fix", "Thanks"]).ok();
    assert_eq!(rounds(), 2);
}

#[test]
fn check_counts_only_for_the_work_that_it_ran_on() {
    let work = OnTask::with(CHECK, &["--read", "main"]);
    work.send(&[("broken", "a\n")], &[]);
    work.own(&["check", "fix"]).fails(1, "failed");
    assert_eq!(
        lines(&work.owner),
        ["Task fix: Round prices half up (waiting for the owner; 1 file, +1 -0; tests failed)"]
    );
    work.send(&[("b", "b\n")], &[]);
    work.own(&["merge", "fix", "--force"]).ok();
    assert_eq!(reported_tasks(&work.owner)[0].get("checks"), None);
}

#[test]
fn branch_that_an_agent_made_is_a_task_with_its_first_subject() {
    let owner = Repo::shop();
    let share = owner.share(&["--read", "main"]);
    let agent = share.agent();
    for subject in ["Add a basket", "Fiddle"] {
        agent.commit(subject, &[("a", subject)]);
        agent.git(&["push", "-q", "origin", "HEAD:refs/heads/agent/basket"]);
    }
    assert_eq!(each(&reported_tasks(&owner), "title"), ["Add a basket"]);
    assert!(!owner.postern(&["report"]).ok().stdout.contains("Fiddle"));
}

#[test]
fn held_work_is_reported_when_the_tasks_cannot_be_read() {
    let work = OnTask::new();
    work.send_held(&[(GUARDED, "on: push\n")], &[]);
    work.task();
    work.owner.database().execute("UPDATE entries SET at = 'never'", []).unwrap();
    let report = work.own(&["report"]).ok().stdout;
    assert!(report.contains("Submission 1: Guarded work"), "{report}");
    assert!(report.contains("The tasks could not be read"), "{report}");
}

#[test]
fn quiet_repository_with_no_forge_gets_a_quiet_report() {
    let owner = Repo::shop();
    insta::assert_snapshot!(owner.postern(&["report", "--period", "2026-07", "--brief"]), @"
    --- stdout
    # shop: July 2026

    **No agent worked on a task in this period, and nothing waits for the owner.**
    --- exit 0
    ");
    for format in ["markdown", "text", "slack", "html", "json"] {
        for language in ["en", "es", "ja", "zh"] {
            let report = owner.postern(&["report", "--format", format, "--lang", language]).ok();
            assert_eq!(report.stderr, "");
        }
    }
    assert_eq!(owner.postern(&["report", "--no-tracker", "--skip-if-quiet"]).ok().stdout, "");
    assert!(!owner.path.join(".git/postern").exists());
}

#[test]
fn ask_with_no_forge_points_to_the_report_before_it_wants_a_model() {
    insta::assert_snapshot!(Repo::shop().postern(&["ask", "what did the agents do?"]), @"
    --- stderr
    error: there is no tracker to ask about: this repository has no origin on GitHub or Gitea
    hint: `postern report` says what agents did here; to ask about a repository on a tracker, name it as owner/name
    --- exit 2
    ");
}
