//! A submission, as a row of the log or above its change.

use jiff::Timestamp;
use postern_git::Id;
use postern_relay::{Cause, Finding, State, Submission};
use serde::Serialize;

#[derive(Serialize)]
pub struct SubmissionRow {
    number: u64,
    state: State,
    branch: String,
    agent: String,
    subject: String,
    at: Timestamp,
    tip: Option<Id>,
    commits: usize,
    findings: Vec<FindingRow>,
    reason: Option<String>,
    revert: Option<Id>,
    superseded_by: Option<u64>,
    is_waiting: bool,
}

impl SubmissionRow {
    pub fn of(submission: &Submission) -> Self {
        let superseded_by = match submission.state {
            State::Superseded => submission.superseded_by,
            _ => None,
        };
        Self {
            number: submission.number,
            state: submission.state,
            branch: submission.target.as_str().to_owned(),
            agent: submission.agent.clone(),
            subject: submission.subject.clone(),
            at: submission.received_at,
            tip: submission.offered(),
            commits: submission.commits.len(),
            findings: submission.findings.iter().map(FindingRow::of).collect(),
            reason: submission.reason.clone(),
            revert: submission.revert,
            superseded_by,
            is_waiting: submission.is_waiting(),
        }
    }
}

#[derive(Serialize)]
pub struct FindingRow {
    rule: Cause,
    path: Option<String>,
    commit: Option<Id>,
    detail: String,
}

impl FindingRow {
    pub fn of(finding: &Finding) -> Self {
        Self {
            rule: finding.cause,
            path: finding.path.clone(),
            commit: finding.commit,
            detail: finding.detail.clone(),
        }
    }
}
