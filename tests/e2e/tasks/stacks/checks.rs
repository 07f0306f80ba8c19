//! What the checks of a stack test, and when they may run.

use super::{amend, revise, stack_with};

const LISTING_CHECK: &str = "[[check]]\nname = 'tests'\nsandbox = false\nrun = 'cat *.txt'";

#[test]
fn checks_test_the_base_the_parent_and_the_child_as_they_are_now() {
    let (mut scene, parent) = stack_with(LISTING_CHECK);
    scene.hand_out_after("last", "next");
    scene.send(&[("docs.txt", "explains it\n")], &[]);
    let state = || scene.show("last")["checks"][0]["state"].take();
    assert!(scene.own(&["check", "last"]).ok().to_string().contains("draft"));
    assert_eq!(state(), "passed");

    amend(&parent);
    assert_eq!(state(), "not_run");
    scene.owner.commit("Meanwhile", &[("other.txt", "on main\n")]);
    let printed = scene.own(&["check", "last"]).ok().to_string();
    for line in ["final", "uses it", "explains it", "on main"] {
        assert!(printed.contains(line), "{printed}");
    }
    assert!(!printed.contains("draft") && !printed.contains("for now"), "{printed}");

    scene.own(&["merge", "fix", "next", "--squash"]).ok();
    assert_eq!(state(), "passed");
}

#[test]
fn result_with_a_parent_does_not_stand_without_it() {
    let (scene, _) = stack_with(LISTING_CHECK);
    scene.own(&["check", "next"]).ok();
    scene.own(&["task", "retarget", "next", "main"]).ok();
    assert_eq!(scene.show("next")["checks"][0]["state"], "not_run");
}

#[test]
fn check_outside_the_sandbox_runs_no_commit_of_the_parent_that_came_after_the_look() {
    let (scene, parent) = stack_with(LISTING_CHECK);
    scene.own(&["diff", "fix"]).ok();
    scene.own(&["diff", "next"]).ok();
    revise(&parent);
    scene.own(&["check", "next"]).fails(1, "postern diff fix --new");
    scene.own(&["diff", "fix", "--new"]).ok();
    scene.own(&["check", "next"]).ok();
}

#[test]
fn check_outside_the_sandbox_runs_nothing_that_an_unread_parent_gained_since_the_look_at_the_child()
{
    let (scene, parent) = stack_with(LISTING_CHECK);
    scene.own(&["diff", "next"]).ok();
    scene.own(&["check", "next"]).ok();
    revise(&parent);
    scene.own(&["check", "next"]).fails(1, "postern diff fix");
}

#[test]
fn task_has_no_result_while_one_below_it_conflicts() {
    let (mut scene, parent) = stack_with(LISTING_CHECK);
    scene.hand_out_after("last", "next");
    scene.send(&[("docs.txt", "explains it\n")], &[]);
    scene.own(&["check", "last"]).ok();
    parent.commit("Keep it after all", &[("scaffold.txt", "for good\n")]);
    parent.git(&["push", "-q"]);
    assert_eq!(scene.show("last")["checks"][0]["state"], "not_run");
    scene.own(&["check", "last"]).fails(1, "a task before last has a conflict");
}
