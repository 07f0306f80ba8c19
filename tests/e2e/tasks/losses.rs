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
