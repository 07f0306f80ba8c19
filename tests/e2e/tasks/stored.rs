//! Tasks as each release stored them, and what happens without the database.

use serde_json::json;

use super::{OnTask, branch_off, each, has};
use crate::support::{BRANCH, DATABASE, Page, Repo};

const EARLIER_FILE: &str = ".git/postern/tasks.sqlite";

/// The file is as the first release of its format wrote it, and must open in every later one.
#[test]
fn version_1_opens_whole() {
    let owner = Repo::shop();
    owner.write(EARLIER_FILE, include_bytes!("../stored/v1/tasks.sqlite"));
    owner.configure("[[check]]\nname = 'tests'\nrun = 'echo broken; false'");
    owner.git(&["switch", "-qc", "agent/fix"]);
    Repo::at(&owner.world, owner.path.clone(), "Agent").commit("Work", &[("a", "one\ntwo\n")]);
    insta::assert_snapshot!(owner.postern(&["task", "show", "fix"]).steady().lines().skip(4).collect::<Vec<_>>().join("\n"), @r"
      | Keep the cents.

    TIME  agent fix landed submission 1, at 5b551b8: Work

    TIME  you wrote comment 3, on a:1-2
      > one
      > two
      | Name these

    TIME  you had a check run on 5b551b8, which failed: tests

    TIME  agent fix wrote comment 5, in reply to 3
      | They are prices

    TIME  agent fix marked 5b551b8 ready for review

    The end of what tests printed
      | broken
    --- exit 0
    ");
    let tasks = owner.postern(&["task", "list", "--json"]).json();
    assert_eq!(each(&tasks, "state"), ["closed", "ready", "open"]);
}

#[test]
fn version_2_opens_whole() {
    let owner = Repo::shop();
    owner.write(EARLIER_FILE, include_bytes!("../stored/v2/tasks.sqlite"));
    owner.git(&["switch", "-qc", "agent/fix"]);
    owner.commit("Work", &[("stock.txt", "a\nB\nc\n")]);
    let page = Page::start(&owner, &["--no-open"]);
    assert!(page.get("changes?branch=agent/fix").contains(" checked>Viewed"));
    page.post("send-review", "text=");
    let comments = &owner.postern(&["task", "show", "fix", "--json"]).json()["comments"];
    assert_eq!(each(comments, "text"), ["Why drop these", "Lower case"]);
    assert_eq!(each(comments, "quote"), ["d\ne", "B"]);
    assert_eq!(each(comments, "removed"), [&json!(true), &json!(null)]);
    assert_eq!(each(comments, "resolved"), [&json!(true), &json!(null)]);
}

/// The task was cut from `release`, read, and then given main as its base.
#[test]
fn database_of_version_1_opens_whole() {
    let owner = Repo::shop();
    owner.write(DATABASE, include_bytes!("../stored/v1/state.sqlite"));
    branch_off(&owner, "release", &[("notes", "n\n")]);
    owner.git(&["switch", "-qc", "agent/fix", "release"]);
    owner.commit("Work", &[("a", "a\n")]);
    owner.git(&["switch", "-q", "main"]);

    assert!(!has(&owner.share(&[]).agent(), "origin/agent/fix"));
    owner.postern(&["merge", "fix", "--squash"]).fails(1, "has been given another base");
    owner.postern(&["merge", "fix", "--squash", "--force"]).ok();
    assert_eq!(owner.git(&["diff", "--name-only", "main^", "main"]), "a");
}

#[test]
fn journal_from_before_tasks_gives_its_branches_their_history() {
    let owner = Repo::shop();
    owner.write(".git/postern/journal.jsonl", include_str!("../stored/v1/journal.jsonl"));
    let task = owner.postern(&["task", "show", BRANCH, "--json"]).json();
    assert!(each(&task["events"], "text").contains(&&json!("Leave CI alone")), "{task}");
    assert_eq!(owner.postern(&["task", "show", BRANCH, "--json"]).json(), task);
}

#[test]
fn newer_or_damaged_file_is_left_alone_and_held_work_can_still_be_decided() {
    let mut work = OnTask::new();
    work.send_held(&[(".envrc", "x\n")], &[]);
    let assert_refused = |words| {
        let content = work.owner.database_bytes();
        work.own(&["task", "list"]).fails(1, words);
        assert!(work.own(&["status"]).fails(0, words).stdout.contains("held"));
        assert!(work.own(&["diff"]).ok().stdout.contains("+x"));
        work.agent.try_git(&["fetch"]).fails(128, "500");
        assert_eq!(work.owner.database_bytes(), content);
    };
    let make_newer = "PRAGMA user_version = 3; PRAGMA wal_checkpoint(TRUNCATE)";
    work.owner.database().execute_batch(make_newer).unwrap();
    assert_refused("newer Postern");
    work.owner.damage_database();
    assert_refused("move it aside");
    work.own(&["accept"]).ok();

    work.owner.lose_database();
    work.token = work.owner.token(&["again", "--write", "agent/fix"]);
    assert_eq!(
        each(&work.tool("get_task", json!({"after": "99"}))["events"], "kind"),
        ["held", "accepted"]
    );
}
