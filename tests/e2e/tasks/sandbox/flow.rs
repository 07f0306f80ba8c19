//! Sandboxed checks among the owner's other commands.

use std::io::{BufRead, BufReader, Read};

use crate::support::{Running, needs, wait_until};
use crate::tasks::{OnTask, each, has};

const WITH_GATE: &str = "[sandbox]\nread = ['$TOP/gate']";

/// Its check lasts until the file `gate/open` is there.
fn gated() -> OnTask {
    let work = OnTask::sandboxed("", "");
    work.owner.write("../gate/shut", "");
    let run = format!(
        "{} until test -e $TOP/gate/open; do sleep 0.02; done; echo through",
        work.sleeper()
    );
    work.set_check(&run, WITH_GATE);
    work
}

fn stderr_at_end(mut process: Running, code: i32) -> String {
    let mut said = String::new();
    process.0.stderr.take().unwrap().read_to_string(&mut said).unwrap();
    assert_eq!(process.0.wait().unwrap().code(), Some(code), "{said}");
    said
}

#[test]
fn merge_runs_what_has_no_result_and_goes_on_only_if_that_passes() {
    needs!(Bubblewrap);
    let work = OnTask::sandboxed(
        "echo testing; test -f mended",
        "[[check]]\nname = 'lint'\nrun = 'echo linting'",
    );
    let failure = work.own(&["merge", "fix"]).fails(1, "| testing").fails(1, "has failed: tests");
    assert!(!failure.stderr.contains("linting") && !has(&work.owner, "main:note.txt"));
    assert!(
        !work.own(&["merge", "fix"]).fails(1, "has failed: tests").stderr.contains("| testing")
    );

    work.send(&[("mended", "m\n")], &[]);
    let merged = work.own(&["merge", "fix", "--json"]).fails(0, "| linting").json();
    assert_eq!(merged["state"], "merged");
}

#[test]
fn merge_runs_nothing_when_something_else_would_stop_it_or_it_is_forced() {
    needs!(Bubblewrap);
    let work = OnTask::sandboxed("echo testing", "");
    work.own(&["diff", "fix"]).ok();
    work.send(&[("unread", "u\n")], &[]);
    work.own(&["merge", "fix"]).fails(1, "read what is new");
    work.own(&["diff", "fix"]).ok();
    work.set_check(
        "echo testing",
        "[[check]]\nname = 'as the owner'\nsandbox = false\nrun = 'true'",
    );
    work.own(&["merge", "fix"]).fails(1, "has not been run");
    work.own(&["merge", "fix", "--force"]).ok();
    assert!(!work.task()["events"].to_string().contains("check_"));
}

#[test]
fn unread_work_is_checked_in_the_sandbox() {
    needs!(Bubblewrap);
    let work = OnTask::sandboxed("cat unread", "");
    work.own(&["diff", "fix"]).ok();
    work.send(&[("unread", "new\n")], &[]);
    assert_eq!(work.printed(), "new\n");
}

#[test]
fn work_that_arrives_during_a_merges_check_is_not_merged() {
    needs!(Bubblewrap);
    let work = gated();
    let merge = work.start(&["merge", "fix"]);
    work.await_sleeper();
    work.send(&[("unchecked", "u\n")], &[]);
    work.owner.write("../gate/open", "");
    assert!(stderr_at_end(merge, 1).contains("has not been run"));
    assert!(!has(&work.owner, "main:note.txt"));
}

#[test]
fn two_requests_for_the_same_result_share_one_run() {
    needs!(Bubblewrap);
    let work = gated();
    let first = work.start(&["check", "fix"]);
    work.await_sleeper();
    let mut others = [work.start(&["check", "fix"]), work.start(&["check", "fix"])];
    for other in &mut others {
        let mut line = String::new();
        BufReader::new(other.0.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert!(line.starts_with("Waiting for another check"), "{line}");
    }
    work.owner.write("../gate/open", "");
    for request in others.into_iter().chain([first]) {
        assert!(stderr_at_end(request, 0).contains("| through"));
    }
    assert_eq!(each(&work.task()["events"], "kind"), ["landed", "check_passed"]);
}

#[test]
fn check_ends_with_its_task() {
    needs!(Bubblewrap);
    for (ending, fate) in [
        (["task", "close", "fix"], "fix has been closed"),
        (["merge", "fix", "--force"], "fix has been merged"),
    ] {
        let work = gated();
        let check = work.start(&["check", "fix"]);
        work.await_sleeper();
        work.own(&ending).ok();
        work.own(&["prune"]).ok();
        assert!(stderr_at_end(check, 1).contains(fate));
        assert!(!work.has_sleeper());
        assert_eq!(work.sandbox_count(), 0);
    }
}

#[test]
fn auto_check_runs_in_the_sandbox() {
    needs!(Bubblewrap);
    let work = OnTask::sandboxed("test ! -e ~/diary", "auto = true");
    work.owner.write("../home/diary", "");
    work.send(&[("more", "m\n")], &["-o", "ready"]);
    wait_until(|| work.check_state() == "passed");
}

#[test]
fn open_shell_holds_up_only_its_own_tasks_auto_check() {
    needs!(Bubblewrap);
    let mut work = OnTask::sandboxed("true", "auto = true");
    let shell = work.start(&["shell", "fix", "--", "sh", "-c", &format!("{} cat", work.sleeper())]);
    work.await_sleeper();
    work.send(&[("more", "m\n")], &["-o", "ready"]);
    work.hand_out("other", "main");
    work.send(&[("other", "o\n")], &["-o", "ready"]);
    wait_until(|| {
        work.own(&["task", "show", "other", "--json"]).json()["checks"][0]["state"] == "passed"
    });
    assert_eq!(work.check_state(), "not_run");
    drop(shell);
    wait_until(|| work.check_state() == "passed");
}
