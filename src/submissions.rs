//! A submission on a terminal.

use postern_relay::{State, Submission};
use postern_text::{count, escape, local_time};

use crate::terminal::{BOLD, ERROR, GOOD, WARNING};

/// Returns one line, and under it whatever needs explaining.
pub fn describe(submission: &Submission) -> String {
    let mut text = one_line(submission);
    for note in notes(submission) {
        text += &format!("\n      {}", escape(&note));
    }
    text
}

fn notes(submission: &Submission) -> Vec<String> {
    let mut notes = Vec::new();
    if submission.is_waiting() || submission.state == State::Refused {
        notes.extend(submission.findings.iter().map(ToString::to_string));
    }
    if let Some(reason) = &submission.reason {
        notes.push(format!("reason: {reason}"));
    }
    if let Some(revert) = submission.revert {
        notes.push(format!("reverted by {}", revert.short()));
    }
    if submission.state == State::Superseded
        && let Some(later) = submission.superseded_by
    {
        let remark = if submission.set_aside { ", which doesn't include it" } else { "" };
        notes.push(format!("superseded by {later}{remark}"));
    }
    notes
}

pub fn one_line(submission: &Submission) -> String {
    let style = match submission.state {
        State::Landed => GOOD,
        State::Held => WARNING,
        State::Refused => ERROR,
        State::Rejected | State::Superseded | State::Undone => BOLD,
    };
    let mut parts = vec![
        local_time(submission.received_at),
        submission.agent.clone(),
        escape(submission.target.as_str()),
    ];
    if let Some(new) = submission.new {
        parts.push(match submission.old {
            Some(old) => format!("{}..{}", old.short(), new.short()),
            None => format!("new, at {}", new.short()),
        });
        if submission.commits.len() > 1 {
            parts.push(count(submission.commits.len(), "commit"));
        }
        parts.push(escape(&submission.subject));
    }
    let state = submission.state.to_string();
    format!("{:>4}  {style}{state:10}{style:#}  {}", submission.number, parts.join("  "))
}
