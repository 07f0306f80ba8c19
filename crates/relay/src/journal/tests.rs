use std::fs;
use std::path::PathBuf;

use postern_git::RefName;
use tempfile::TempDir;

use super::*;
use crate::finding::{Cause, Finding, Rule};
use crate::submission::{HELD_REFS, State, Target};

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn file(&self) -> PathBuf {
        self.0.path().join("journal.jsonl")
    }

    /// The journal as a process that has just started sees it.
    fn open(&self) -> Journal {
        Journal::beside(Arc::new(Database::in_folder(self.0.path().to_owned())))
    }

    fn append(&self, journal: &Journal, entry: JournalEntry) {
        journal.append(&Lock::acquire(&self.0.path().join("lock")).unwrap(), entry).unwrap();
    }

    fn record(&self, submissions: impl IntoIterator<Item = Submission>) {
        let journal = self.open();
        for submission in submissions {
            self.append(&journal, JournalEntry::Outcome(vec![submission]));
        }
    }
}

fn landed(number: u64) -> Submission {
    Submission::example(number, State::Landed)
}

fn held(number: u64) -> Submission {
    Submission::example(number, State::Held)
}

fn numbers<'a>(submissions: impl IntoIterator<Item = &'a Submission>) -> Vec<u64> {
    submissions.into_iter().map(|submission| submission.number).collect()
}

fn intent(submission: Submission) -> Intent {
    Intent {
        reference: RefName::numbered(HELD_REFS, submission.number),
        old: None,
        new: submission.new.unwrap(),
        worktree: Some(Advancing {
            name: Some("second".to_owned()),
            may_run_filters: true,
            is_writing: false,
        }),
        submissions: vec![submission],
    }
}

#[test]
fn every_field_is_read_back_as_it_was_written() {
    let folder = Folder::new();
    let id = held(9).new;
    let finding =
        |cause| Finding { cause, path: Some("a".to_owned()), commit: id, detail: "why".to_owned() };
    let submission = Submission {
        target: Target::Other("refs/tags/v1".to_owned()),
        old: id,
        findings: [Cause::WorkTree, Cause::Rule(Rule::GitFiles)].map(finding).into(),
        reason: Some("no".to_owned()),
        superseded_by: Some(2),
        set_aside: true,
        revert: id,
        original_ids: Some(Vec::from_iter(id)),
        merged: true,
        base_commits: Vec::from_iter(id),
        change_digests: vec!["digest".to_owned()],
        ..held(1).becomes(State::Superseded)
    };
    folder.append(&folder.open(), JournalEntry::Intent(intent(submission.clone())));
    assert_eq!(folder.open().read().unwrap().intent, Some(intent(submission)));
}

#[test]
fn the_released_format_is_written_back_byte_for_byte() {
    let sample = include_str!("../../../../tests/e2e/stored/v1/journal.jsonl");
    let from = Folder::new();
    let to = Folder::new();
    fs::write(from.file(), sample).unwrap();
    from.open().visit_entries(|entry| to.append(&to.open(), entry)).unwrap();
    assert_eq!(fs::read_to_string(to.file()).unwrap(), sample);
}

#[test]
fn an_intent_is_open_until_any_outcome_follows_it() {
    let folder = Folder::new();
    let journal = folder.open();
    folder.append(&journal, JournalEntry::Intent(intent(held(1))));
    assert!(journal.ends_in_intent().unwrap());
    folder.append(&journal, JournalEntry::Outcome(Vec::new()));
    assert!(!journal.ends_in_intent().unwrap());
    assert!(journal.read().unwrap().submissions.is_empty());
}

#[test]
fn a_reader_sees_what_another_process_adds_and_the_latest_state_counts() {
    let folder = Folder::new();
    let reader = folder.open();
    folder.record([held(1), held(2)]);
    assert_eq!(numbers(reader.read().unwrap().waiting()), [1, 2]);
    folder.record([held(1).becomes(State::Rejected)]);
    let index = reader.read().unwrap();
    assert_eq!(numbers(index.waiting()), [2]);
    assert_eq!(index.with_key("key 1").next().unwrap().state, State::Rejected);
    assert_eq!(numbers(index.naming(held(2).new)), [2]);
}

#[test]
fn a_last_line_that_is_cut_anywhere_is_passed_over_and_then_replaced() {
    let folder = Folder::new();
    folder.record([landed(1), landed(2)]);
    let whole = fs::read_to_string(folder.file()).unwrap();
    for cut in whole.find('\n').unwrap() + 1..whole.len() {
        fs::write(folder.file(), &whole[..cut]).unwrap();
        assert_eq!(numbers(folder.open().read().unwrap().submissions.values()), [1]);
        assert_eq!(numbers(&folder.open().newest(5).unwrap()), [1]);
    }
    folder.record([landed(3)]);
    assert_eq!(numbers(&folder.open().newest(5).unwrap()), [3, 1]);
}

#[test]
fn a_newer_version_is_refused_and_left_alone() {
    let folder = Folder::new();
    fs::write(folder.file(), "{\"version\":2}\n").unwrap();
    let lock = Lock::acquire(&folder.0.path().join("lock")).unwrap();
    let error = folder.open().append(&lock, JournalEntry::Outcome(Vec::new())).unwrap_err();
    assert!(error.to_string().ends_with("was written by a newer Postern"), "{error}");
    assert_eq!(fs::read_to_string(folder.file()).unwrap(), "{\"version\":2}\n");
}

#[test]
fn projection_and_index_give_the_same_answers() {
    let folder = Folder::new();
    folder.record([held(1), landed(2), held(3), held(1).becomes(State::Landed), landed(4)]);
    let check = |journal: Journal| {
        assert_eq!(numbers(&journal.newest(2).unwrap()), [4, 3]);
        assert_eq!(numbers(&journal.waiting().unwrap()), [3]);
        assert_eq!(journal.written_branches().unwrap().len(), 1);
        let changed = journal.changed_since(&[1]).unwrap();
        assert_eq!(changed[&1].state, State::Landed);
        assert!(changed.contains_key(&4));
    };
    check(folder.open());
    fs::write(folder.0.path().join("state.sqlite"), "").unwrap();
    check(folder.open());
}

#[test]
fn projection_follows_a_long_journal_without_reading_its_start_again() {
    let folder = Folder::new();
    folder.record([held(1), held(2), Submission { subject: "x".repeat(100_000), ..landed(3) }]);
    let (_, position) = folder.open().news_since(&Position::default()).unwrap();

    folder.record([held(1).becomes(State::Rejected), held(4)]);
    let whole = fs::read_to_string(folder.file()).unwrap();
    fs::write(folder.file(), whole.replacen("version", "damaged", 1)).unwrap();
    let journal = folder.open();
    assert_eq!(numbers(&journal.waiting().unwrap()), [2, 4]);
    assert_eq!(numbers(&journal.news_since(&position).unwrap().0), [1, 4]);
    assert_eq!(numbers(journal.changed_since(&[1]).unwrap().values()), [1, 4]);
}

#[test]
fn projection_is_made_afresh_when_the_journal_is_replaced() {
    let folder = Folder::new();
    for (number, filling) in [(1, "x"), (2, "y"), (3, "")] {
        let _ = fs::remove_file(folder.file());
        folder.record([Submission { subject: filling.repeat(100_000), ..held(number) }]);
        assert_eq!(numbers(&folder.open().waiting().unwrap()), [number]);
    }
}
