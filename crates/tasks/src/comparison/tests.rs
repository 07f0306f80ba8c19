//! Whether a base has a task's work, after each way in which an owner can merge it with plain Git.

use jiff::Timestamp;
use postern_git::Id;
use postern_relay::{SquashQuery, squashed_into};

use super::{Comparison, ComparisonQuery, Footing, compare_commits, compare_files};
use crate::record::{Landing, RecordedMerge, TaskRecord};
use crate::test_repository::{SHARED_FILE, TestRepository, landing_of, shared_text};

/// Compares `task` with `main`. `landed` are the tips that agents have sent, oldest first.
fn compare(repo: &TestRepository, landed: &[Id]) -> Comparison {
    compare_after(repo, landed, None)
}

/// As [`compare`], for a task whose `merge` was recorded.
fn compare_after(repo: &TestRepository, landed: &[Id], merge: Option<RecordedMerge>) -> Comparison {
    let landings: Vec<Landing> = landed.iter().rev().copied().map(landing_of).collect();
    let query = ComparisonQuery {
        branch: &"task".parse().unwrap(),
        base: repo.id("main"),
        tip: repo.id("task"),
        record: &TaskRecord { work: landed.last().copied(), merge, ..TaskRecord::default() },
        last: None,
        landings: &landings,
        remote_bases: &[],
        footing: &Footing::default(),
        parents_tips: &[],
        followers: &[],
    };
    let mut comparison =
        compare_commits(&repo.open(), &repo.objects(), &[query]).unwrap().remove(0);
    compare_files(&repo.open(), &repo.objects(), vec![(&mut comparison, None)]).unwrap();
    comparison
}

fn whole_task(repo: &TestRepository) -> SquashQuery {
    SquashQuery::anywhere(repo.id("main"), repo.id("task"))
}

fn find_squash(repo: &TestRepository, query: SquashQuery) -> Option<Id> {
    squashed_into(&repo.open(), &repo.objects(), &[query]).unwrap().remove(0)
}

#[test]
fn unmerged_work_is_not_found() {
    let repo = TestRepository::new();
    repo.commit("task", "a", "work\n");
    repo.commit("main", "b", "other\n");
    assert_eq!(find_squash(&repo, whole_task(&repo)), None);
}

#[test]
fn squash_is_found() {
    let repo = TestRepository::new();
    repo.commit("task", "a", "work\n");
    repo.commit("task", "b", "more\n");
    let squash = repo.squash();
    assert_eq!(find_squash(&repo, whole_task(&repo)), Some(squash));
}

#[test]
fn rebase_is_found_at_its_last_commit() {
    let repo = TestRepository::new();
    repo.commit("task", "a", "work\n");
    repo.commit("task", "b", "more\n");
    repo.commit("main", "c", "other\n");
    let last = repo.run_on("main", &["cherry-pick", "task^", "task"]);
    assert_eq!(find_squash(&repo, whole_task(&repo)), Some(last));
}

#[test]
fn part_of_the_work_is_no_squash() {
    let repo = TestRepository::new();
    repo.commit("task", "a", "work\n");
    repo.commit("task", "b", "more\n");
    repo.run_on("main", &["cherry-pick", "task"]);
    assert_eq!(find_squash(&repo, whole_task(&repo)), None);
}

#[test]
fn squash_is_found_in_a_file_that_both_sides_changed() {
    let repo = TestRepository::new();
    repo.commit("task", SHARED_FILE, &shared_text("task", "9"));
    repo.commit("main", SHARED_FILE, &shared_text("1", "main"));
    let squash = repo.squash();
    assert_eq!(find_squash(&repo, whole_task(&repo)), Some(squash));
}

#[test]
fn another_change_to_the_same_file_is_no_squash() {
    let repo = TestRepository::new();
    repo.commit("task", SHARED_FILE, &shared_text("task", "9"));
    repo.commit("main", SHARED_FILE, &shared_text("1", "main"));
    assert_eq!(find_squash(&repo, whole_task(&repo)), None);
}

#[test]
fn squash_is_found_after_the_base_has_changed_the_same_lines_again() {
    let repo = TestRepository::new();
    repo.commit("task", SHARED_FILE, &shared_text("task", "9"));
    let squash = repo.squash();
    repo.commit("main", SHARED_FILE, &shared_text("later", "9"));
    assert_eq!(find_squash(&repo, whole_task(&repo)), Some(squash));
}

#[test]
fn content_that_the_base_had_before_the_work_came_is_no_squash() {
    let repo = TestRepository::new();
    repo.commit("main", SHARED_FILE, &shared_text("same", "9"));
    let base_on_arrival = repo.commit("main", SHARED_FILE, &shared_text("later", "9"));
    repo.commit("task", "a", "scratch\n");
    repo.run_on("task", &["revert", "--no-edit", "HEAD"]);
    repo.commit("task", SHARED_FILE, &shared_text("same", "9"));
    let query = SquashQuery { base_on_arrival: Some(base_on_arrival), ..whole_task(&repo) };
    assert_eq!(find_squash(&repo, query), None);
}

#[test]
fn renaming_a_file_is_no_squash_of_its_deletion() {
    let repo = TestRepository::new();
    repo.run_on("task", &["rm", SHARED_FILE]);
    repo.run_on("task", &["commit", "--message=Delete"]);
    repo.run_on("main", &["mv", SHARED_FILE, "renamed"]);
    repo.run_on("main", &["commit", "--message=Rename"]);
    assert_eq!(find_squash(&repo, whole_task(&repo)), None);
}

#[test]
fn squashed_task_is_merged() {
    let repo = TestRepository::new();
    let tip = repo.commit("task", "a", "work\n");
    let squash = repo.squash();
    assert_eq!(compare(&repo, &[tip]).merged_in, Some(squash));
}

#[test]
fn task_with_no_work_is_not_merged() {
    let repo = TestRepository::new();
    repo.commit("main", "a", "other\n");
    assert_eq!(compare(&repo, &[]).merged_in, None);
}

#[test]
fn merged_task_names_the_merge_commit() {
    let repo = TestRepository::new();
    let tip = repo.commit("task", "a", "work\n");
    let merge = repo.run_on("main", &["merge", "--no-ff", "--message=Merge", "task"]);
    repo.commit("main", "b", "later\n");
    assert_eq!(compare(&repo, &[tip]).merged_in, Some(merge));
}

#[test]
fn task_that_goes_on_after_a_squash_is_measured_from_the_squashed_tip() {
    let repo = TestRepository::new();
    let first = repo.commit("task", SHARED_FILE, &shared_text("first", "9"));
    repo.squash();
    let second = repo.commit("task", SHARED_FILE, &shared_text("second", "9"));
    let comparison = compare(&repo, &[first, second]);
    assert_eq!(comparison.merged_in, None);
    assert_eq!(comparison.fork, Some(first));
    assert_eq!(comparison.commits, 1);
    assert_eq!(comparison.conflicts, None);
}

#[test]
fn second_squash_is_found_from_the_first() {
    let repo = TestRepository::new();
    let first = repo.commit("task", SHARED_FILE, &shared_text("first", "9"));
    repo.squash();
    let second = repo.commit("task", SHARED_FILE, &shared_text("second", "9"));
    let second_squash = repo.run_on("main", &["cherry-pick", "task"]);
    assert_eq!(compare(&repo, &[first, second]).merged_in, Some(second_squash));
}

#[test]
fn reverted_squash_is_lost_and_not_merged() {
    let repo = TestRepository::new();
    let tip = repo.commit("task", "a", "work\n");
    let merge = RecordedMerge {
        tip,
        commit: repo.squash(),
        at: Timestamp::UNIX_EPOCH,
        old_base: None,
        by_hand: None,
    };
    repo.run_on("main", &["revert", "--no-edit", "HEAD"]);
    let comparison = compare_after(&repo, &[tip], Some(merge));
    assert_eq!(comparison.merged_in, None);
    assert!(comparison.has_lost_work);
}

#[test]
fn conflict_names_its_files() {
    let repo = TestRepository::new();
    let tip = repo.commit("task", SHARED_FILE, &shared_text("task", "9"));
    repo.commit("main", SHARED_FILE, &shared_text("main", "9"));
    assert_eq!(compare(&repo, &[tip]).conflicts, Some(vec![SHARED_FILE.to_owned()]));
}
