//! Pruning takes only what a task brought, and all of that (invariant 14).

use serde_json::json;

use super::{FIX, OnTask, has};
use crate::support::{BRANCH, Repo, wait_until};

/// An agent commits on `branch` through a relay on stdio, which then ends.
fn commit_through_relay(owner: &Repo, branch: &str) {
    let mut relay = owner.world.mcp(&["--repo", owner.path.to_str().unwrap(), "--branch", branch]);
    let changes = json!([{"path": "a", "content": "a\n"}]);
    let call = json!({"baseCommit": owner.id(branch), "message": "Work", "changes": changes});
    relay.call("commit_files", call);
}

#[test]
fn owners_branch_that_a_relay_served_is_kept_and_can_be_a_base() {
    let owner = Repo::shop();
    owner.git(&["branch", "staging"]);
    commit_through_relay(&owner, "staging");
    owner.git(&["merge", "-q", "staging"]);
    owner.postern(&["prune"]).ok();
    assert!(has(&owner, "staging"));
    owner.postern(&["task", "add", "fix", "Work", "--base", "staging"]).ok();
}

#[test]
fn branch_that_the_settings_name_is_kept() {
    let work = OnTask::with("[share]\nwrite = ['agent/*', 'agent/fix']", &["--read", "main"]);
    work.send(&[("a", "a\n")], &[]);
    assert!(!work.own(&["merge", "fix"]).ok().stdout.contains("prune"));
    work.own(&["prune"]).fails(0, "Keeping fix");
    assert!(has(&work.owner, FIX));
}

#[test]
fn branch_that_an_installed_relay_serves_is_kept() {
    let work = OnTask::new();
    work.own(&["install", "vscode", "relay", "--branch", FIX, "--no-check"]).ok();
    work.send(&[("a", "a\n")], &[]);
    work.own(&["merge", "fix"]).ok();
    work.own(&["prune"]).ok();
    assert!(has(&work.owner, FIX));
}

#[test]
fn replacement_token_goes_with_its_task() {
    let work = OnTask::new();
    work.send(&[("a", "a\n")], &[]);
    let replacement = work.owner.token(&["spare", "--write", FIX]);
    let wider = work.owner.token(&["wider", "--write", FIX, "--write", BRANCH]);
    work.own(&["merge", "fix"]).ok();
    work.own(&["prune"]).ok();
    let code = |token| work.owner.try_git(&["ls-remote", &work.share.url(token)]).code;
    assert_eq!(code(&replacement), Some(128));
    assert_eq!(code(&wider), Some(0));
}

#[test]
fn check_that_outlasts_its_task_gives_no_result_to_the_next_of_that_name() {
    let mut work = OnTask::new();
    let top = work.owner.world.path().to_owned();
    let script = format!(
        "cd {}; n=$(cat next); : >began-$n; until [ -e end-$n ]; do sleep 0.02; done",
        top.display()
    );
    work.owner.configure(&format!("[[check]]\nsandbox = false\nname = 'tests'\nrun = '{script}'"));
    let owner = work.owner.clone();
    std::thread::scope(|scope| {
        let begin_check = |name: &str| {
            owner.write("../next", name);
            let check = scope.spawn(|| owner.postern(&["check", "fix"]));
            wait_until(|| top.join(format!("began-{name}")).exists());
            check
        };
        work.send(&[("a", "a\n")], &[]);
        let first = begin_check("first");
        work.own(&["merge", "fix", "--force"]).ok();
        work.own(&["prune"]).ok();
        work.hand_out("fix", "main");
        work.send(&[("b", "b\n")], &[]);
        begin_check("second");

        owner.write("../end-first", "");
        first.join().unwrap();
        let state = work.task()["checks"][0]["state"].take();
        owner.write("../end-second", "");
        assert_eq!(state, "running");
    });
}

#[test]
fn prunes_at_the_same_moment_all_succeed() {
    let work = OnTask::new();
    work.send(&[("a", "a\n")], &[]);
    work.own(&["merge", "fix"]).ok();
    let owner = &work.owner;
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| owner.postern(&["prune"]).ok());
        }
    });
    assert!(!has(owner, FIX));
}

#[test]
fn worktree_that_keeps_a_branch_from_being_pruned_is_named() {
    let work = OnTask::new();
    work.send(&[("a", "a\n")], &[]);
    work.own(&["merge", "fix"]).ok();
    work.owner.git(&["worktree", "add", "-q", "../beside", FIX]);
    assert!(work.own(&["prune"]).stderr.contains("/beside"));
}

#[test]
fn task_add_that_is_killed_at_any_git_process_leaves_the_whole_task_or_none() {
    let mut outcomes = Vec::new();
    for step in 1.. {
        let owner = Repo::shop();
        owner.git(&["branch", "release"]);
        let add = ["task", "add", "fix", "Work", "--base", "release"];
        let script = format!(
            "n=1; until mkdir $TOP/step$n 2>/dev/null; do n=$((n+1)); done\n\
             if [ $n -eq {step} ]; then [ $1 = cat-file ] || $GIT \"$@\"; kill -9 $PPID; exit 1; fi"
        );
        if owner.with_git(&script).postern(&add).code == Some(0) {
            break;
        }
        let is_whole = owner.postern(&add).code != Some(0);
        let task = owner.postern(&["task", "show", "fix", "--json"]).json();
        assert_eq!(task["base"], "release", "step {step}");
        assert_eq!(task["title"], "Work", "step {step}");
        outcomes.push(is_whole);
    }
    assert!(outcomes.contains(&true), "{outcomes:?}");
    assert!(outcomes.contains(&false), "{outcomes:?}");
}
