use postern_relay::Hint;

use super::*;

fn commit(number: u8) -> Id {
    format!("{number:040}").parse().unwrap()
}

/// A task whose branch is at commit 1.
fn task_with(record: TaskRecord) -> Task {
    let mut task = Task::from_record("agent/fix".parse().unwrap(), record);
    task.tip = Some(commit(1));
    task
}

fn merged_at(tip: Id) -> TaskRecord {
    let merge = RecordedMerge {
        tip,
        commit: commit(9),
        at: Timestamp::UNIX_EPOCH,
        old_base: None,
        by_hand: None,
    };
    TaskRecord { merge: Some(merge), is_merged: true, last_tip: Some(tip), ..Default::default() }
}

fn ready_at(tip: Id) -> TaskRecord {
    TaskRecord { ready: Some(tip), ..Default::default() }
}

fn held_at(tip: Id) -> Submission {
    let target = postern_relay::Target::from("agent/fix".to_owned());
    let mut held =
        Submission::new(postern_relay::State::Held, target, "fix", postern_relay::Via::Push, "");
    held.new = Some(tip);
    held
}

#[test]
fn new_task_is_open() {
    assert_eq!(task_with(TaskRecord::default()).state(), TaskState::Open);
}

#[test]
fn task_with_no_commit_and_no_request_is_not_ready() {
    let mut task = task_with(TaskRecord::default());
    task.tip = None;
    assert_eq!(task.state(), TaskState::Open);
}

#[test]
fn task_is_ready_only_at_the_commit_that_the_agent_named() {
    assert_eq!(task_with(ready_at(commit(1))).state(), TaskState::Ready);
    assert_eq!(task_with(ready_at(commit(2))).state(), TaskState::Open);
}

#[test]
fn held_work_is_what_must_be_ready() {
    for (ready, expected) in [(commit(1), TaskState::Open), (commit(2), TaskState::Ready)] {
        let mut task = task_with(ready_at(ready));
        task.held.push(held_at(commit(2)));
        assert_eq!(task.state(), expected);
    }
}

#[test]
fn closed_task_is_not_ready() {
    let record = TaskRecord { is_closed: true, ..ready_at(commit(1)) };
    assert_eq!(task_with(record).state(), TaskState::Closed);
}

#[test]
fn closed_task_whose_work_is_merged_counts_as_merged() {
    let record = TaskRecord { is_closed: true, ..merged_at(commit(1)) };
    assert_eq!(task_with(record).state(), TaskState::Merged);
}

#[test]
fn held_work_reopens_a_merged_task() {
    let mut task = task_with(merged_at(commit(1)));
    task.held.push(held_at(commit(2)));
    assert!(task.is_branch_merged());
    assert_eq!(task.state(), TaskState::Open);
}

#[test]
fn merged_task_stays_merged_once_its_branch_is_deleted() {
    let mut task = task_with(merged_at(commit(1)));
    task.tip = None;
    assert_eq!(task.state(), TaskState::Merged);
}

#[test]
fn branch_that_moves_with_no_base_to_compare_is_no_longer_merged() {
    let task = task_with(merged_at(commit(2)));
    assert_eq!(task.state(), TaskState::Open);
    assert_eq!(task.merged_at(), None);
}

#[test]
fn merge_that_was_taken_back_does_not_count() {
    let record = TaskRecord { is_merged: false, ..merged_at(commit(1)) };
    assert_eq!(task_with(record).state(), TaskState::Open);
}

#[test]
fn name_keeps_its_prefix_where_the_rest_would_mislead() {
    let name_of = |branch: &str| {
        Task::from_record(branch.parse().unwrap(), TaskRecord::default()).name().to_owned()
    };
    assert_eq!(name_of("agent/fix"), "fix");
    assert_eq!(name_of("agent/12"), "agent/12");
    assert_eq!(name_of("agent/-f"), "agent/-f");
    assert_eq!(name_of("agent/agent/fix"), "agent/agent/fix");
}

#[test]
fn task_whose_record_was_lost_asks_to_confirm_its_base() {
    let base: Branch = "release".parse().unwrap();
    let mut task = task_with(TaskRecord::default());
    task.lost_base = Some(base.clone());
    let hint = task.span().err().unwrap().hint;
    assert_eq!(hint, Hint::from(OwnerHint::ConfirmLostBase { task: "fix".to_owned(), base }));
}
