//! What is merged or run is what the owner last read, and has passed its checks (invariants 10 and 11).

use super::{FIX, OnTask, branch_off, cart, has};
use crate::support::{Page, wait_until};

const CHECK: &str = "[[check]]\nsandbox = false\nname = 'tests'\nrun = 'sh test.sh'\n";

fn with_check(more: &str) -> OnTask {
    OnTask::with(&format!("{CHECK}{more}"), &["--read", "main"])
}

#[test]
fn tip_that_was_read_before_the_last_look_must_be_read_again() {
    let work = OnTask::new();
    work.send(&[("a", "faulty\n")], &[]);
    work.own(&["diff", "fix"]).ok();
    work.send(&[("a", "mended\n")], &[]);
    work.own(&["diff", "fix"]).ok();
    work.agent.git(&["push", "-qf", "origin", "HEAD^:agent/fix"]);

    work.own(&["merge", "fix"]).fails(1, "has changed since you last looked at it");
    let page = Page::start(&work.owner, &["--no-open"]);
    let reply = page.post("merge", &format!("method=merge&shown={}", work.owner.id(FIX)));
    assert!(reply.to_string().contains("has changed since you last looked"), "{reply}");
    assert!(work.own(&["diff", "fix", "--new"]).ok().stdout.contains("+faulty"));
    work.own(&["merge", "fix"]).ok();
}

#[test]
fn commit_that_the_owner_took_off_the_base_stays_off() {
    for method in ["--squash", "--rebase"] {
        let mut work = OnTask::new();
        work.owner.commit("Slip", &[("slip", "s\n")]);
        work.hand_out("next", "main");
        work.send(&[("a", "a\n")], &[]);
        work.own(&["diff", "next"]).ok();
        work.owner.git(&["reset", "-q", "--hard", "HEAD^"]);

        work.own(&["merge", "next", "--force"]).fails(1, "--squash or --rebase");
        work.own(&["merge", "next", method]).ok();
        assert_eq!(work.owner.git(&["diff", "--name-status", "main^", "main"]), "A\ta");
        assert_eq!(work.state_of("next"), "merged");
    }
}

#[test]
fn commit_that_the_agent_pulled_before_the_owner_took_it_back_stays_off() {
    let work = OnTask::new();
    work.send(&[("a", "a\n")], &[]);
    work.owner.commit("Slip", &[("slip", "s\n")]);
    work.rebase();
    work.owner.git(&["reset", "-q", "--hard", "HEAD^"]);
    let shown = work.own(&["diff", "fix"]).ok().stdout;
    assert!(shown.contains("It is built on 1 commit"), "{shown}");
    work.own(&["merge", "fix", "--squash"]).ok();
    assert!(!has(&work.owner, "main:slip"));
}

#[test]
fn retargeted_task_is_read_again_and_brings_nothing_of_its_old_base() {
    let mut work = OnTask::new();
    branch_off(&work.owner, "next-year", &[("plan", "p\n")]);
    work.hand_out("typo", "next-year");
    work.send(&[("a", "a\n")], &[]);
    work.own(&["diff", "typo"]).ok();
    work.own(&["task", "retarget", "typo", "main"]).ok();

    work.own(&["merge", "typo", "--squash"]).fails(1, "has been given another base");
    let shown = work.own(&["diff", "typo", "--new"]).ok().stdout;
    assert!(shown.contains("it was for next-year. It is now for main."), "{shown}");
    work.own(&["merge", "typo", "--squash"]).ok();
    assert_eq!(work.owner.git(&["diff", "--name-status", "main^", "main"]), "A\ta");
}

#[test]
fn deletion_is_merged_after_the_old_base_was_squashed_into_the_new_one() {
    let mut work = OnTask::new();
    branch_off(&work.owner, "feature", &[("scaffold", "s\n"), ("kept", "k\n")]);
    work.hand_out("tidy", "feature");
    work.agent.git(&["rm", "-q", "scaffold"]);
    work.send(&[("a", "a\n")], &[]);
    work.owner.git(&["merge", "-q", "--squash", "feature"]);
    work.owner.commit("Add the feature", &[]);
    work.owner.git(&["branch", "-qD", "feature"]);
    work.own(&["task", "retarget", "tidy", "main"]).ok();
    work.own(&["merge", "tidy", "--squash"]).ok();
    assert_eq!(work.owner.git(&["diff", "--name-status", "main^", "main"]), "A\ta\nD\tscaffold");
}

#[test]
fn diff_says_what_the_history_has_and_the_net_change_hides() {
    let mut work = OnTask::new();
    let first = work.agent.clone();
    work.hand_out("other", "main");
    work.send(&[("borrowed", "b\n")], &[]);
    first.git(&["pull", "-q", "origin", "agent/other"]);
    first.git(&["rm", "-q", "borrowed"]);
    first.commit("Own work", &[("a", "a\n")]);
    first.git(&["push", "-q"]);

    let shown = work.own(&["diff", "fix"]).ok().stdout;
    let page = Page::start(&work.owner, &["--no-open"]).get("changes?branch=agent/fix");
    for text in [shown, page.replace("&#x2f;", "/")] {
        assert!(text.contains("Work) from agent/other."), "{text}");
        assert!(text.contains("t show: borrowed."), "{text}");
    }
}

#[test]
fn check_runs_nothing_that_came_after_the_last_look() {
    // `auto` is consent to the server's runs on a ready task, and to no others.
    let work = with_check("auto = true\n");
    work.send(&[("test.sh", "true\n")], &[]);
    work.own(&["diff", "fix"]).ok();
    let marker = work.owner.world.path().join("ran");
    work.send(&[("test.sh", &format!(": >{}\n", marker.display()))], &[]);
    work.own(&["check", "fix"]).fails(1, "nothing was run");
    assert!(!marker.exists());
    work.own(&["diff", "fix", "--new"]).ok();
    work.own(&["check", "fix"]).ok();
    assert!(marker.exists());
}

#[test]
fn comment_is_on_the_lines_that_the_owner_read() {
    let work = OnTask::new();
    work.send(&[("cart.txt", &cart(&[(10, "total = 0")]))], &[]);
    work.own(&["diff", "fix"]).ok();
    work.send(&[("cart.txt", &format!("one\ntwo\n{}", cart(&[(10, "total = 0")])))], &[]);
    work.own(&["comment", "fix", "--at", "cart.txt:10", "Why zero?"]).ok();
    let comment = &work.task()["comments"][0];
    assert_eq!(comment["quote"], "total = 0");
    assert_eq!(comment["line"], 12);
}

#[test]
fn merge_needs_a_pass_on_the_very_tree_that_it_makes() {
    let work = with_check("");
    let not_run = "has not been run on what would be merged: tests";
    work.send(&[("test.sh", "test ! -e breaks\n")], &[]);
    work.own(&["merge", "fix"]).fails(1, not_run);
    work.own(&["check", "fix"]).ok();
    let moved = work.owner.commit("Go on", &[("breaks", "b\n")]);
    work.own(&["merge", "fix"]).fails(1, not_run);
    assert_eq!(work.own(&["check", "fix"]).code, Some(1));
    work.send(&[("unrelated", "u\n")], &[]);
    work.own(&["merge", "fix"]).fails(1, not_run);
    assert_eq!(work.owner.id("main"), moved);
    work.own(&["merge", "fix", "--force"]).fails(0, "had not been run on it: tests");
}

#[test]
fn automatic_check_runs_again_when_the_base_moves() {
    let work = with_check("auto = true\n");
    work.send(&[("test.sh", "test ! -e breaks\n")], &["-o", "ready"]);
    wait_until(|| work.task()["checks"][0]["state"] == "passed");
    work.owner.commit("Go on", &[("breaks", "b\n")]);
    wait_until(|| work.task()["checks"][0]["state"] == "failed");
}

#[test]
fn held_work_is_read_again_once_its_base_has_lost_a_commit_that_it_has() {
    let work = OnTask::new();
    work.owner.commit("Slip", &[("slip", "s\n")]);
    work.agent.git(&["pull", "-q", "origin", "main"]);
    work.send_held(&[(".envrc", "x\n")], &[]);
    assert!(!work.own(&["diff", "1"]).ok().stdout.contains("+s"));
    work.owner.git(&["reset", "-q", "--hard", "HEAD^"]);
    let before = work.owner.id(FIX);
    assert_eq!(work.own(&["accept", "1"]).code, Some(1));
    assert_eq!(work.owner.id(FIX), before);
}
