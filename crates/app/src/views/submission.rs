//! A submission as JSON. It is spelt out field by field, so that the journal's format and this one can change apart.

use jiff::Timestamp;
use postern_relay::{Cause, Finding, Id, State, Submission, Via};
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SubmissionView<'a> {
    number: u64,
    state: State,
    branch: &'a str,
    agent: &'a str,
    old: Option<Id>,
    new: Option<Id>,
    via: Via,
    received_at: Timestamp,
    changed_at: Option<Timestamp>,
    subject: &'a str,
    commits: &'a [Id],
    findings: Vec<FindingView<'a>>,
    reason: Option<&'a str>,
    superseded_by: Option<u64>,
    held_ref: Option<String>,
    revert: Option<Id>,
}

#[derive(Serialize)]
struct FindingView<'a> {
    rule: Cause,
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<Id>,
    detail: &'a str,
}

impl<'a> SubmissionView<'a> {
    pub fn of(submission: &'a Submission) -> Self {
        Self {
            number: submission.number,
            state: submission.state,
            branch: submission.target.as_str(),
            agent: &submission.agent,
            old: submission.old,
            new: submission.new,
            via: submission.via,
            received_at: submission.received_at,
            changed_at: submission.changed_at,
            subject: &submission.subject,
            commits: &submission.commits,
            findings: submission.findings.iter().map(FindingView::of).collect(),
            reason: submission.reason.as_deref(),
            superseded_by: submission.superseded_by,
            held_ref: submission.is_waiting().then(|| submission.held_ref().to_string()),
            revert: submission.revert,
        }
    }
}

impl<'a> FindingView<'a> {
    fn of(finding: &'a Finding) -> Self {
        Self {
            rule: finding.cause,
            path: finding.path.as_deref(),
            commit: finding.commit,
            detail: &finding.detail,
        }
    }
}
