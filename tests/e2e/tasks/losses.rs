//! A task is merged only while its base has its work (invariant 14).

use super::{FIX, OnTask, cart, has};
use crate::support::Repo;

/// Each way to merge, with the revert that takes it back.
const WAYS: [(&str, &[&str]); 3] =
    [("--squash", &["HEAD"]), ("--rebase", &["HEAD"]), ("--no-edit", &["-m", "1", "HEAD"])];

fn merged_and_reverted(method: &str, revert: &[&str]) -> OnTask {
    let work = OnTask::new();
    work.send(&[("feature", "f\n")], &[]);
    work.owner.commit("Go on", &[("b", "b\n")]);
    work.own(&["merge", "fix", method]).ok();
    assert_eq!(work.state_of("fix"), "merged");
    work.owner.git(&[&["revert", "--no-edit"], revert].concat());
    work
}

#[test]
fn reverted_task_is_open_again_and_is_not_pruned() {
    for (method, revert) in WAYS {
        let work = merged_and_reverted(method, revert);
        work.own(&["prune"]).ok();
        assert!(has(&work.owner, FIX), "{method}");
        assert_eq!(work.state_of("fix"), "open", "{method}");
    }
}

#[test]
fn undoing_a_submission_of_a_merged_task_says_how_to_take_it_off_the_base() {
    for (method, _) in WAYS {
        let work = OnTask::new();
        work.send(&[("feature", "f\n")], &[]);
        work.own(&["merge", "fix", method]).ok();

        work.own(&["undo", "1"]).fails(0, "`postern merge fix` takes the revert there too");
        assert!(has(&work.owner, "main:feature"), "{method}");
        work.own(&["merge", "fix", method]).ok();
        assert!(!has(&work.owner, "main:feature"), "{method}");
    }
}

#[test]
fn reverted_task_that_is_mended_is_shown_and_merged_whole() {
    for (method, revert) in WAYS {
        let work = merged_and_reverted(method, revert);
        work.send(&[("guard", "g\n")], &[]);
        assert!(work.own(&["diff", "fix"]).ok().stdout.contains("+f\n"), "{method}");
        work.own(&["merge", "fix", method]).ok();
        assert!(has(&work.owner, "main:feature"), "{method}");
        assert!(has(&work.owner, "main:guard"), "{method}");
        assert_eq!(work.state_of("fix"), "merged", "{method}");
    }
}

#[test]
fn work_that_is_reverted_after_a_look_at_other_reverted_work_is_not_merged_unread() {
    let work = merged_and_reverted("--no-edit", &["-m", "1", "HEAD"]);
    work.send(&[("second", "s\n")], &[]);
    work.owner.git(&["merge", "-q", FIX]);
    assert!(!work.own(&["diff", "fix"]).ok().stdout.contains("+s\n"));
    work.owner.git(&["revert", "-m", "1", "HEAD"]);
    work.own(&["merge", "fix"]).fails(1, "would bring other commits");
}

#[test]
fn look_from_before_a_merge_does_not_count_once_that_is_reverted() {
    for (method, revert) in WAYS {
        let work = OnTask::new();
        work.send(&[("feature", "f\n")], &[]);
        work.owner.commit("Go on", &[("b", "b\n")]);
        work.own(&["diff", "fix"]).ok();
        work.own(&["merge", "fix", method]).ok();
        work.owner.git(&[&["revert"], revert].concat());
        work.own(&["merge", "fix", method]).fails(1, "would bring other commits");
        assert!(work.own(&["diff", "fix", "--new"]).ok().stdout.contains("+f\n"), "{method}");
    }
}

#[test]
fn script_that_never_looks_does_not_bring_reverted_work_back() {
    for (method, revert) in WAYS {
        merged_and_reverted(method, revert).own(&["merge", "fix"]).fails(1, "would bring back");
    }
}

#[test]
fn file_that_the_owner_removed_after_a_squash_is_shown_before_it_comes_back() {
    let work = OnTask::new();
    work.send(&[("debug", "d\n")], &[]);
    work.send(&[("a", "a\n")], &[]);
    work.own(&["diff", "fix"]).ok();
    work.own(&["merge", "fix", "--squash"]).ok();
    work.owner.git(&["rm", "-q", "debug"]);
    work.owner.commit("Tidy", &[]);
    work.send(&[("more", "m\n")], &[]);
    assert!(work.own(&["diff", "fix", "--new"]).ok().stdout.contains("+d\n"));
}

#[test]
fn revert_whose_conflict_the_owner_resolved_reopens_the_task() {
    for method in ["--squash", "--rebase"] {
        let work = OnTask::new();
        let owner = &work.owner;
        work.send(&[("cart.txt", &cart(&[(5, "five")]))], &[]);
        owner.commit("Go on", &[("b", "b\n")]);
        work.own(&["merge", "fix", method]).ok();
        owner.commit("Next line", &[("cart.txt", &cart(&[(5, "five"), (6, "six")]))]);
        assert_eq!(owner.try_git(&["revert", "HEAD^"]).code, Some(1));
        owner.write("cart.txt", cart(&[(6, "six")]));
        owner.git(&["commit", "-qa"]);
        for number in 0..10 {
            owner.commit("Later", &[("cart.txt", &cart(&[(6, "six"), (20, &number.to_string())]))]);
        }
        work.own(&["prune"]).fails(0, "Keeping fix: its base lacks work");
    }
}

#[test]
fn task_that_another_has_built_on_is_merged_with_it() {
    let mut work = OnTask::new();
    work.send(&[("list", "one\n")], &[]);
    work.hand_out("second", "main");
    work.agent.git(&["pull", "-q", "origin", FIX]);
    work.send(&[("list", "one\ntwo\n")], &[]);
    work.own(&["merge", "second"]).ok();
    assert_eq!(work.state_of("fix"), "merged");
}

#[test]
fn task_stays_open_if_another_that_brought_it_dropped_a_file_or_a_conflicting_line() {
    let drops: [&[&[&str]]; 2] = [
        &[
            &["reset", "-q", "--hard", "origin/agent/fix"],
            &["rm", "-q", "new"],
            &["commit", "-qm", "Drop"],
        ],
        &[&["merge", "-q", "-X", "ours", "origin/agent/fix"]],
    ];
    for commands in drops {
        let mut work = OnTask::new();
        work.send(&[("cart.txt", &cart(&[(5, "first")])), ("new", "n\n")], &[]);
        work.hand_out("second", "main");
        work.agent.commit("Own work", &[("cart.txt", &cart(&[(5, "second")]))]);
        for command in commands {
            work.agent.git(command);
        }
        work.agent.git(&["push", "-q"]);
        work.own(&["merge", "second"]).ok();
        assert_eq!(work.state_of("fix"), "open", "{commands:?}");
    }
}

#[test]
fn revert_is_noticed_after_the_agent_has_rebased_onto_its_merged_work() {
    for (method, reverted) in [("--squash", "HEAD"), ("--rebase", "HEAD^")] {
        let work = OnTask::new();
        work.send(&[("feature", "f\n")], &[]);
        work.send(&[("manual", "m\n")], &[]);
        work.owner.commit("Go on", &[("b", "b\n")]);
        work.own(&["merge", "fix", method]).ok();
        work.rebase();
        assert_eq!(work.state_of("fix"), "merged", "{method}");
        work.owner.git(&["revert", reverted]);
        assert_eq!(work.state_of("fix"), "open", "{method}");

        work.owner.git(&["reset", "-q", "--hard", "HEAD^"]);
        work.send(&[("guard", "g\n")], &[]);
        work.own(&["diff", "fix"]).ok();
        work.owner.git(&["revert", reverted]);
        work.own(&["diff", "fix"]).ok();
        work.own(&["merge", "fix", "--squash"]).ok();
        assert!(has(&work.owner, "main:feature"), "{method}");
    }
}

#[test]
fn task_is_merged_again_once_its_revert_is_reverted() {
    for (method, revert) in WAYS {
        let work = merged_and_reverted(method, revert);
        assert_eq!(work.state_of("fix"), "open", "{method}");
        work.owner.git(&["revert", "--no-edit", "HEAD"]);
        assert_eq!(work.state_of("fix"), "merged", "{method}");
    }
}

#[test]
fn later_edits_of_merged_lines_are_no_loss() {
    let work = OnTask::new();
    work.send(&[("cart.txt", &cart(&[(3, "first try")]))], &[]);
    work.own(&["merge", "fix", "--squash"]).ok();
    work.owner.commit("Polish", &[("cart.txt", &cart(&[(3, "polished")]))]);
    assert_eq!(work.state_of("fix"), "merged");
}

#[test]
fn task_whose_commits_another_task_merged_without_their_changes_stays_open() {
    let mut work = OnTask::new();
    let first = work.agent.clone();
    work.hand_out("other", "main");
    work.send(&[("wanted", "w\n")], &[]);
    first.commit("Own work", &[("a", "a\n")]);
    first.git(&["pull", "-q", "--no-rebase", "-s", "ours", "origin", "agent/other"]);
    first.git(&["push", "-q"]);
    work.own(&["merge", "fix"]).ok();
    work.own(&["prune"]).ok();

    assert_eq!(work.state_of("other"), "open");
    assert!(work.own(&["diff", "other"]).ok().stdout.contains("+w\n"));
    work.own(&["merge", "other"]).ok();
    assert!(has(&work.owner, "main:wanted"));
}

#[test]
fn deletion_of_a_file_that_the_owner_renamed_is_a_conflict() {
    let work = OnTask::new();
    work.agent.git(&["rm", "-q", "cart.txt"]);
    work.send(&[], &[]);
    work.owner.git(&["mv", "cart.txt", "basket.txt"]);
    work.owner.commit("Rename the cart", &[]);
    let task = work.task();
    assert_eq!(task["state"], "open");
    assert_eq!(task["conflicts"], true);
}

#[test]
fn squash_is_recognised_whatever_the_agents_clock_says() {
    let mut work = OnTask::new();
    work.agent.world = work.agent.world.with("GIT_COMMITTER_DATE", "2031-01-01T00:00:00Z");
    work.send(&[("a", "draft\n")], &[]);
    work.owner.git(&["merge", "-q", "--squash", FIX]);
    work.owner.commit("Squash", &[]);
    work.owner.commit("Polish", &[("a", "final\n")]);
    assert_eq!(work.state_of("fix"), "merged");
}

#[test]
fn task_that_origin_has_merged_is_not_merged_twice() {
    let work = OnTask::new();
    let owner = &work.owner;
    work.send(&[("a", "a\n")], &[]);
    let forge = Repo::at(&owner.world, owner.world.folder(), "Forge");
    forge.git(&["clone", "-q", owner.path.to_str().unwrap(), "."]);
    forge.git(&["merge", "-q", "--squash", "origin/agent/fix"]);
    forge.commit("Round prices (#7)", &[]);
    owner.git(&["remote", "add", "origin", forge.path.to_str().unwrap()]);
    owner.git(&["fetch", "-q"]);

    assert_eq!(work.task()["mergedOn"], "origin/main");
    work.own(&["merge", "fix", "--squash"]).fails(1, "origin/main has all of fix already");
    work.own(&["prune"]).ok();
    assert!(has(owner, FIX));
    owner.git(&["pull", "-q", "origin", "main"]);
    assert_eq!(work.state_of("fix"), "merged");
}

#[test]
fn undo_takes_away_work_that_has_been_rebased_and_fails_where_it_would_change_nothing() {
    let work = OnTask::new();
    work.send(&[("a", "a\n")], &[]);
    work.owner.commit("Go on", &[("b", "b\n")]);
    work.rebase();
    let rebased = work.owner.id(FIX);
    assert_eq!(work.own(&["undo", "2"]).code, Some(1));
    assert_eq!(work.owner.id(FIX), rebased);
    work.own(&["undo", "1"]).ok();
    assert_eq!(work.owner.git(&["diff", "main", FIX]), "");
}
