//! A submission, as a row of the log or above its change.

use minijinja::value::Serde;
use minijinja::{Value, context};
use postern_relay::{Finding, State, Submission};

pub fn summary(it: &Submission) -> Value {
    context! {
        number => it.number,
        state => Serde(it.state),
        branch => it.target.as_str(),
        agent => &it.agent,
        subject => &it.subject,
        at => Serde(it.received_at),
        tip => Serde(it.offered()),
        commits => it.commits.len(),
        findings => Value::from_iter(it.findings.iter().map(finding)),
        reason => it.reason.as_deref(),
        revert => Serde(it.revert),
        superseded_by => it.superseded_by.filter(|_| it.state == State::Superseded),
        is_waiting => it.is_waiting(),
    }
}

pub fn finding(Finding { cause, path, commit, detail }: &Finding) -> Value {
    context! { rule => Serde(cause), path => path.as_deref(), commit => Serde(commit), detail }
}
