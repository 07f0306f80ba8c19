//! The journal's format on disk, version 1. A field may be added only with a default, and none may be renamed.

use jiff::Timestamp;
use postern_git::{Id, RefName};
use serde::{Deserialize, Serialize};

use super::entry::{Advancing, Intent, JournalEntry};
use crate::finding::{Cause, Finding};
use crate::state;
use crate::submission::{State, Submission, Via};

/// One line.
#[derive(Serialize, Deserialize)]
pub struct Record {
    /// [`state::encode`] writes it.
    #[serde(skip_serializing)]
    pub version: u32,
    entry: StoredEntry,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredEntry {
    Intent {
        reference: RefName,
        old: Option<Id>,
        new: Id,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        worktree: Option<StoredWorktree>,
        submissions: Vec<StoredSubmission>,
    },
    Outcome(Vec<StoredSubmission>),
}

#[derive(Serialize, Deserialize)]
struct StoredWorktree {
    name: Option<String>,
    filters: bool,
    writing: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct StoredSubmission {
    number: u64,
    state: State,
    branch: String,
    agent: String,
    via: Via,
    received_at: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    changed_at: Option<Timestamp>,
    old: Option<Id>,
    new: Option<Id>,
    commits: Vec<Id>,
    subject: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    findings: Vec<StoredFinding>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    superseded_by: Option<u64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    set_aside: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    revert: Option<Id>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    original_ids: Option<Vec<Id>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    merged: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    base_tip: Option<Id>,
    #[serde(rename = "foundations", default, skip_serializing_if = "Vec::is_empty")]
    base_commits: Vec<Id>,
    key: String,
    #[serde(rename = "marks", default, skip_serializing_if = "Vec::is_empty")]
    change_digests: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
struct StoredFinding {
    rule: Cause,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    commit: Option<Id>,
    detail: String,
}

fn convert<From, To: std::convert::From<From>>(items: Vec<From>) -> Vec<To> {
    items.into_iter().map(To::from).collect()
}

impl From<JournalEntry> for Record {
    fn from(entry: JournalEntry) -> Self {
        let entry = match entry {
            JournalEntry::Intent(intent) => StoredEntry::Intent {
                reference: intent.reference,
                old: intent.old,
                new: intent.new,
                worktree: intent.worktree.map(|worktree| StoredWorktree {
                    name: worktree.name,
                    filters: worktree.may_run_filters,
                    writing: worktree.is_writing,
                }),
                submissions: convert(intent.submissions),
            },
            JournalEntry::Outcome(submissions) => StoredEntry::Outcome(convert(submissions)),
        };
        Self { version: state::VERSION, entry }
    }
}

impl From<Record> for JournalEntry {
    fn from(record: Record) -> Self {
        match record.entry {
            StoredEntry::Intent { reference, old, new, worktree, submissions } => {
                let worktree = worktree.map(|stored| Advancing {
                    name: stored.name,
                    may_run_filters: stored.filters,
                    is_writing: stored.writing,
                });
                Self::Intent(Intent {
                    reference,
                    old,
                    new,
                    worktree,
                    submissions: convert(submissions),
                })
            }
            StoredEntry::Outcome(submissions) => Self::Outcome(convert(submissions)),
        }
    }
}

/// Converts both ways between a submission and its stored form. The fields that are listed are the same in both.
macro_rules! convert_submissions {
    ($($field:ident)*) => {
        impl From<Submission> for StoredSubmission {
            fn from(submission: Submission) -> Self {
                let branch = submission.target.as_str().to_owned();
                Self { branch, findings: convert(submission.findings), $($field: submission.$field),* }
            }
        }

        impl From<StoredSubmission> for Submission {
            fn from(stored: StoredSubmission) -> Self {
                Self { target: stored.branch.into(), findings: convert(stored.findings), $($field: stored.$field),* }
            }
        }
    };
}

convert_submissions! {
    number state agent via received_at changed_at old new commits subject reason superseded_by set_aside revert
    original_ids merged base_tip base_commits key change_digests
}

impl From<Finding> for StoredFinding {
    fn from(Finding { cause, path, commit, detail }: Finding) -> Self {
        Self { rule: cause, path, commit, detail }
    }
}

impl From<StoredFinding> for Finding {
    fn from(StoredFinding { rule, path, commit, detail }: StoredFinding) -> Self {
        Self { cause: rule, path, commit, detail }
    }
}
