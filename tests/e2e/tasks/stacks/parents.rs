//! Dropping a task's parent, or giving it another.

use super::{NEXT, revise, stack};
use crate::tasks::{FIX, OnTask, branch_off, each, has};

#[test]
fn dropped_parents_work_never_goes_in() {
    for (closing, method) in [("--delete", "--no-edit"), ("--reason=No", "--squash")] {
        let (scene, _) = stack();
        let closed = scene.own(&["task", "close", "fix", closing]).ok();
        assert!(closed.stderr.contains("postern task retarget next main"), "{closed}");
        assert_eq!(scene.show("next")["needs"], "dropped_parent");
        assert_eq!(scene.last_event()["kind"], "parent_dropped");
        scene.own(&["merge", "next", "--force"]).fails(1, "which has been dropped");

        scene.own(&["task", "retarget", "next", "main"]).ok();
        let old_tip = scene.agent.id("HEAD");
        scene.do_as_told("retargeted");
        scene.show("next");
        if scene.agent.try_git(&["push", "-f", "origin", &format!("{old_tip}:{NEXT}")]).code
            != Some(0)
        {
            scene.own(&["accept", "next"]).ok();
        }
        assert_eq!(scene.owner.id(NEXT), old_tip);
        scene.own(&["merge", "next", method]).ok();
        assert_eq!(scene.owner.git(&["log", "--format=%s", "main", "--", "api.txt"]), "");
        assert_eq!(scene.owner.read("user.txt"), "uses it\n");
    }
}

#[test]
fn later_task_with_the_parents_name_is_not_the_parent() {
    let (scene, parent) = stack();
    revise(&parent);
    scene.own(&["merge", "fix", "--squash"]).ok();
    scene.own(&["prune"]).ok();
    scene.own(&["task", "add", "fix", "Something else"]).ok();
    scene.own(&["merge", "next", "--squash"]).ok();
    scene.assert_main_has_both();
}

#[test]
fn stack_follows_its_parent_to_another_base_and_stays_private_there() {
    let (scene, _) = stack();
    branch_off(&scene.owner, "release", &[("secret.txt", "unreleased\n")]);
    scene.own(&["task", "retarget", "fix", "release"]).ok();
    assert_eq!(scene.show("next")["base"], "release");
    scene.own(&["task", "add", "last", "Work", "--after", "next"]).ok();
    let listing = scene.share.agent().git(&["ls-remote", "origin"]);
    assert!(!listing.contains(NEXT) && !listing.contains("agent/last"), "{listing}");
    assert!(scene.agent.git(&["ls-remote", "origin"]).contains(FIX));
}

#[test]
fn task_can_be_given_another_parent_but_never_itself() {
    let (mut scene, _) = stack();
    scene.hand_out_after("last", "next");
    scene.send(&[("docs.txt", "explains it\n")], &[]);
    scene.own(&["task", "retarget", "fix", "--after", "last"]).fails(2, "after itself");
    scene.own(&["task", "retarget", "fix", "--after", "fix"]).fails(2, "after itself");
    scene.own(&["task", "close", "next"]).ok();
    scene.own(&["task", "add", "more", "Work", "--after", "next"]).fails(1, "is closed");

    scene.own(&["task", "retarget", "last", "--after", "fix"]).ok();
    scene.do_as_told("retargeted");
    scene.own(&["merge", "last", "fix"]).ok();
    assert_eq!(scene.owner.read("docs.txt"), "explains it\n");
    assert!(!has(&scene.owner, "main:user.txt"));
}

#[test]
fn order_can_be_swapped_only_once_the_child_has_left_its_parents_commits() {
    let mut scene = OnTask::with("", &["--read", "main"]);
    scene.send(&[("api.txt", "final\n")], &[]);
    scene.hand_out_after("next", "fix");
    scene.send(&[("user.txt", "uses it\n")], &[]);
    scene.own(&["task", "retarget", "next", "main"]).ok();
    scene.own(&["task", "retarget", "fix", "--after", "next"]).fails(1, "still has commits of fix");
    scene.do_as_told("retargeted");
    scene.own(&["task", "retarget", "fix", "--after", "next"]).ok();
    let merged = scene.own(&["merge", "fix", "next", "--json"]).json();
    assert_eq!(each(&merged, "name"), ["next", "fix"]);
    scene.assert_main_has_both();
}

#[test]
fn held_work_keeps_a_task_as_private_as_its_former_parent() {
    let scene = OnTask::new();
    branch_off(&scene.owner, "private", &[("secret.txt", "secret\n")]);
    scene.own(&["task", "add", "first", "First", "--base", "private"]).ok();
    let other = scene.own(&["task", "add", "other", "Other", "--json"]).json();
    scene.own(&["task", "retarget", "fix", "--after", "first"]).ok();
    scene.agent.git(&["pull", "-q", "origin", "agent/first"]);
    scene.send_held(&[(".envrc", "held\n")], &[]);
    scene.own(&["task", "retarget", "fix", "main"]).ok();
    scene.own(&["accept", "fix"]).ok();
    let stranger = scene.share.clone_with(other["token"].as_str().unwrap(), &[]);
    assert!(!stranger.git(&["ls-remote", "origin"]).contains(FIX));
}

#[test]
fn parents_commits_stay_out_of_a_child_that_the_owner_has_rebased() {
    let mut scene = OnTask::new();
    scene.send(&[("api.txt", "draft\n")], &[]);
    scene.hand_out_after("next", "fix");
    scene.send(&[("user.txt", "uses it\n")], &[]);
    scene.owner.commit("Meanwhile", &[("other.txt", "other\n")]);
    scene.owner.git(&["rebase", "-q", "main", NEXT]);
    scene.owner.git(&["switch", "-q", "main"]);
    scene.own(&["task", "close", "fix", "--delete"]).ok();
    scene.own(&["task", "retarget", "next", "main"]).ok();
    scene.own(&["merge", "next"]).ok();
    assert!(has(&scene.owner, "main:user.txt") && !has(&scene.owner, "main:api.txt"));
}
