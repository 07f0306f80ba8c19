//! A task's description, all that has been said and done in it, and its checks.

use axum::response::Html;
use minijinja::value::Serde;
use minijinja::{Value, context};
use postern_git::{Branch, Id};
use postern_tasks::CheckResult;
use serde::Deserialize;

use crate::checks::Run;
use crate::failure::Result;
use crate::site::Site;
use crate::{stamp, views};

/// An open page asks for itself again with the last two fields, so that it keeps what it began with.
#[derive(Deserialize)]
pub struct Query {
    branch: Branch,
    shown: Option<Id>,
    read_up_to: Option<u64>,
}

pub fn page(site: &Site, query: Query) -> Result<Html<String>> {
    let stamp = stamp::of(site);
    let ((tasks, task), run) = (site.task(&query.branch)?, site.runs.of(&query.branch));
    let (shown, read_up_to) = match query.read_up_to {
        Some(read_up_to) => (query.shown, read_up_to),
        None => (task.tip, task.read_up_to()),
    };
    let check = |result: &CheckResult| -> Result<Value> {
        let output = match &run {
            Some(Run::Going { check, output, .. }) if *check == result.check.name => {
                Some(String::from_utf8_lossy(output).into_owned())
            }
            _ => tasks.log_of(result)?,
        };
        let output = output.map(|text| text.replace("\r\n", "\n"));
        Ok(context! { output, ..views::task::check(result) })
    };
    let review = tasks.review(&task, None)?;
    // Only the token that was made with a task has the task's name.
    let is_cut_off = task.agent() == Some(task.name())
        && site.repository.tokens().list()?.iter().all(|token| token.name != task.name());
    let values = context! {
        task => views::task::frame(site, &tasks, &task, shown, review.pending.len())?,
        description => task.body(),
        timeline => views::threads::timeline(&review, read_up_to),
        cursor => review.entries.last().map(|entry| entry.id).filter(|_| task.unread > 0),
        checks => task.checks.iter().map(check).collect::<Result<Value>>()?,
        broken_run => Serde(match &run {
            Some(Run::Broken(failure)) => Some(failure),
            _ => None,
        }),
        is_cut_off,
        read_up_to,
        stamp,
    };
    site.render_page("conversation.html", values).map(Html)
}
