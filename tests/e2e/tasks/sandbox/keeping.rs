//! What a task's sandbox keeps from one check to the next, and the disk that it takes.

use super::output_of_check;
use crate::support::needs;
use crate::tasks::OnTask;

const COUNT_RUNS: &str =
    "mkdir -p build; echo >>build/runs; echo >>~/runs; cat build/runs ~/runs | wc -l";

fn counting(more: &str) -> OnTask {
    let work = OnTask::sandboxed(COUNT_RUNS, more);
    work.owner.commit("Ignore builds", &[(".gitignore", "build\n")]);
    work
}

#[test]
fn build_and_home_are_kept_for_one_task_alone() {
    needs!(Bubblewrap);
    let mut work = counting("");
    assert_eq!(work.printed(), "2\n");
    work.send(&[("more", "m\n")], &[]);
    assert_eq!(work.printed(), "4\n");
    assert_eq!(output_of_check(&work.own(&["check", "fix", "--fresh"]).ok()), "2\n");
    work.hand_out("other", "main");
    assert_eq!(output_of_check(&work.own(&["check", "other"]).ok()), "2\n");

    work.own(&["task", "close", "fix"]).ok();
    work.owner.git(&["branch", "-qD", "agent/fix"]);
    work.own(&["prune"]).ok();
    work.hand_out("fix", "main");
    assert_eq!(work.printed(), "2\n");
}

#[test]
fn unchanged_file_keeps_its_time_so_that_no_build_starts_again() {
    needs!(Bubblewrap);
    let work = OnTask::sandboxed("stat -c %y cart.txt", "");
    let first = work.printed();
    work.send(&[("more", "m\n")], &[]);
    work.owner.commit("Go on", &[("later", "l\n")]);
    assert_eq!(work.printed(), first);
}

#[test]
fn check_outside_the_sandbox_gets_nothing_that_was_left_inside() {
    needs!(Bubblewrap);
    let work = counting(
        "[[check]]\nname = 'as the owner'\nsandbox = false\nrun = 'test ! -e build && git describe --always'",
    );
    work.check().ok();
}

#[test]
fn pruning_removes_it_all_however_it_was_left() {
    needs!(Bubblewrap, Perl);
    let deep = "perl -e 'for (1 .. 3000) { mkdir q(d); chdir q(d) }'";
    let mut work =
        OnTask::sandboxed(&format!("cd; mkdir -p shut/in; chmod 000 shut/in shut; {deep}"), "");
    work.check().ok();
    assert!(work.own(&["task", "show", "fix"]).ok().stdout.contains("Its sandbox takes"));
    work.hand_out("other", "main");
    work.own(&["check", "other"]).ok();
    work.own(&["merge", "fix"]).ok();
    work.own(&["prune", "--dry-run"]).fails(0, "Would remove the sandboxes");
    assert_eq!(work.sandbox_count(), 2);
    work.own(&["prune"]).fails(0, "Removed the sandboxes");
    assert_eq!(work.sandbox_count(), 1);
    work.own(&["task", "close", "other"]).ok();
    work.own(&["prune"]).ok();
    assert_eq!(work.sandbox_count(), 0);
}

#[test]
fn oldest_sandbox_goes_when_they_no_longer_fit() {
    needs!(Bubblewrap);
    let mut work =
        OnTask::sandboxed("head -c 3000000 /dev/urandom >~/big", "[sandbox]\nmax_disk = '5 MB'");
    work.check().ok();
    assert!(work.task()["sandboxBytes"].as_u64().unwrap() > 3_000_000);
    work.hand_out("other", "main");
    work.own(&["check", "other"]).ok();
    assert_eq!(work.sandbox_count(), 1);
    assert_eq!(work.task()["sandboxBytes"], 0);
    assert_eq!(work.check_state(), "passed");
}

#[test]
fn check_that_outgrows_the_limit_is_stopped_with_no_result() {
    needs!(Bubblewrap);
    let fill = "for n in $(seq 300); do head -c 2000000 /dev/zero >~/$n; sleep 0.1; done";
    let work = OnTask::sandboxed(fill, "[sandbox]\nmax_disk = '5 MB'");
    work.check().fails(1, "raise `max_disk`");
    assert_eq!(work.check_state(), "not_run");
    assert_eq!(work.task()["sandboxBytes"], 0);
}
