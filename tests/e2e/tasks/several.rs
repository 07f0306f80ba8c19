//! Merging several tasks with one command, and what a terminal is asked first.

use serde_json::json;

use super::{OnTask, each, has};

/// `fix`, `one` and `two` each add a file of their own name. `two` comes after `one`.
fn three_tasks(check: &str) -> OnTask {
    let settings = format!("[[check]]\nname = 'tests'\nsandbox = false\nrun = '{check}'");
    let mut scene = OnTask::with(&settings, &["--read", "main"]);
    scene.send(&[("fix", "work\n")], &["-o", "ready"]);
    scene.hand_out("one", "main");
    scene.send(&[("one", "work\n")], &["-o", "ready"]);
    scene.hand_out_after("two", "one");
    scene.send(&[("two", "work\n")], &["-o", "ready"]);
    scene
}

#[test]
fn tasks_are_merged_in_order_with_parents_first() {
    let scene = three_tasks("true");
    let merged = scene.own(&["merge", "fix", "two", "one", "fix", "--squash", "--json"]).json();
    assert_eq!(each(&merged, "name"), ["fix", "one", "two"]);
    assert_eq!(merged[1]["old"], merged[0]["new"]);
    assert_eq!(merged[2]["new"], json!(scene.owner.id("main")));
    assert!(!each(&scene.told()["events"], "kind").contains(&&json!("parent_merged")));
}

#[test]
fn each_is_checked_on_those_before_it_and_the_first_failure_stops_the_rest() {
    let scene = three_tasks("test ! -e fix || test ! -e one");
    scene.own(&["check", "one"]).ok();
    scene.own(&["merge", "fix", "one", "two"]).fails(1, "not merged: agent/one, agent/two");
    assert!(has(&scene.owner, "main:fix") && !has(&scene.owner, "main:one"));
}

#[test]
fn child_that_is_left_over_is_told_of_its_parents_merge() {
    let scene = three_tasks("test ! -e two");
    scene.own(&["merge", "one", "two", "--squash"]).fails(1, "not merged: agent/two");
    assert_eq!(
        each(&scene.told()["events"], "kind").last().unwrap().as_str(),
        Some("parent_merged")
    );
}

#[test]
fn one_task_named_twice_starts_no_check_outside_the_sandbox() {
    let scene = three_tasks("true");
    scene.own(&["merge", "fix", "fix"]).fails(1, "has not been run");
}

#[test]
fn mistake_in_the_command_merges_none() {
    let scene = three_tasks("true");
    let before = scene.owner.id("main");
    scene.own(&["merge", "fix", "onne"]).fails(1, "did you mean one");
    scene.own(&["merge", "fix", "one", "-m", "Both"]).fails(2, "one message");
    assert_eq!(scene.owner.id("main"), before);
}

#[test]
fn terminal_is_asked_before_a_task_that_is_unread_or_not_ready() {
    use std::io::{Read, Write};

    let scene = OnTask::new();
    let merge_answering = |answer: &str| {
        let (mut keyboard, terminal) = crate::workbench::pty::open();
        keyboard.write_all(answer.as_bytes()).unwrap();
        let mut command = scene.owner.world.command(crate::support::POSTERN, &["merge", "fix"]);
        command
            .current_dir(&scene.owner.path)
            .stdin(terminal.try_clone().unwrap())
            .stderr(terminal);
        command.output().unwrap();
        drop(command);
        let mut shown = String::new();
        // It fails once all has been read, since nobody has the terminal open.
        let _ = keyboard.read_to_string(&mut shown);
        shown
    };
    scene.send(&[("a", "a\n")], &["-o", "ready"]);
    scene.own(&["diff", "fix", "--stat"]).ok();
    assert!(merge_answering("\r").contains("You haven't read fix. Merge it anyway?"));
    scene.own(&["diff", "fix"]).ok();
    scene.own(&["comment", "fix", "One more thing"]).ok();
    assert!(merge_answering("n\r").contains("The agent of fix hasn't finished."));
    assert_eq!(scene.state_of("fix"), "open");
    merge_answering("y\r");
    assert_eq!(scene.state_of("fix"), "merged");

    scene.send(&[("b", "b\n")], &["-o", "ready"]);
    scene.own(&["diff", "fix"]).ok();
    assert!(!merge_answering("n\r").contains("anyway"));
    assert_eq!(scene.state_of("fix"), "merged");
}
