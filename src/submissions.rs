//! A submission as the owner sees it: on a terminal, and as JSON.

use postern_relay::{Finding, State, Submission};
use postern_text::{count, escape, local_time};
use serde_json::{Value, json};

use crate::terminal::{BOLD, ERROR, GOOD, WARNING};

/// Spelt out field by field, so that the journal's format and this one can change apart.
pub fn as_json(submission: &Submission) -> Value {
    json!({
        "number": submission.number,
        "state": submission.state,
        "branch": submission.target.as_str(),
        "agent": submission.agent,
        "old": submission.old,
        "new": submission.new,
        "via": submission.via,
        "receivedAt": submission.received_at,
        "changedAt": submission.changed_at,
        "subject": submission.subject,
        "commits": submission.commits,
        "findings": submission.findings.iter().map(finding_as_json).collect::<Vec<_>>(),
        "reason": submission.reason,
        "supersededBy": submission.superseded_by,
        "heldRef": submission.is_waiting().then(|| submission.held_ref()),
        "revert": submission.revert,
    })
}

/// A path or a commit that the finding lacks is left out.
fn finding_as_json(Finding { cause, path, commit, detail }: &Finding) -> Value {
    let fields = [
        ("rule", json!(cause)),
        ("path", json!(path)),
        ("commit", json!(commit)),
        ("detail", json!(detail)),
    ];
    fields.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

/// One line, and under it whatever needs explaining.
pub fn describe(submission: &Submission) -> String {
    let mut notes = Vec::new();
    if submission.is_waiting() || submission.state == State::Refused {
        notes.extend(submission.findings.iter().map(ToString::to_string));
    }
    notes.extend(submission.reason.as_ref().map(|reason| format!("reason: {reason}")));
    notes.extend(submission.revert.map(|revert| format!("reverted by {}", revert.short())));
    if let Some(later) = submission.superseded_by.filter(|_| submission.state == State::Superseded)
    {
        notes.push(format!(
            "superseded by {later}{}",
            if submission.set_aside { ", which doesn't include it" } else { "" }
        ));
    }
    notes.iter().fold(one_line(submission), |text, note| format!("{text}\n      {}", escape(note)))
}

pub fn one_line(submission: &Submission) -> String {
    let Submission { number, state, target, agent, subject, .. } = submission;
    let style = match state {
        State::Landed => GOOD,
        State::Held => WARNING,
        State::Refused => ERROR,
        State::Rejected | State::Superseded | State::Undone => BOLD,
    };
    let mut parts =
        vec![local_time(submission.received_at), agent.clone(), escape(target.as_str())];
    if let Some(new) = submission.new {
        parts.push(match submission.old {
            Some(old) => format!("{}..{}", old.short(), new.short()),
            None => format!("new, at {}", new.short()),
        });
        parts.extend(
            (submission.commits.len() > 1).then(|| count(submission.commits.len(), "commit")),
        );
        parts.push(escape(subject));
    }
    format!("{number:>4}  {style}{:10}{style:#}  {}", state.to_string(), parts.join("  "))
}
