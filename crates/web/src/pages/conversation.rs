//! A task's description, all that has been said and done in it, and its checks.

use axum::response::Html;
use postern_app::views::CheckView;
use postern_git::{Branch, Id};
use postern_sandbox::Lack;
use serde::{Deserialize, Serialize};

use crate::checks::Run;
use crate::failure::{Failure, Result};
use crate::site::Site;
use crate::templates::{Layout, Template};
use crate::views::task::{CheckChip, TaskFrame};
use crate::views::threads::{self, TimelineItem};

/// An open page asks for itself again with the last two fields, so that it keeps what it began with.
#[derive(Deserialize)]
pub struct ConversationQuery {
    branch: Branch,
    shown: Option<Id>,
    read_up_to: Option<u64>,
}

#[derive(Serialize)]
struct ConversationPage {
    layout: Layout,
    task: TaskFrame,
    description: String,
    timeline: Vec<TimelineItem>,
    /// The last entry that the owner had read when the page was opened.
    read_up_to: u64,
    /// The entry up to which the page marks the conversation as read, if any of it is unread.
    cursor: Option<u64>,
    checks: Vec<CheckWithOutput>,
    /// The names of the checks that run as the owner.
    unconfined: Vec<String>,
    /// Why the checks that the page last started came to no result.
    broken_run: Option<Failure>,
    /// Whether its agent's token has been revoked.
    is_cut_off: bool,
}

impl Template for ConversationPage {
    const FILE: &str = "conversation.html";
}

#[derive(Serialize)]
struct CheckWithOutput {
    #[serde(flatten)]
    check: CheckChip,
    output: Option<String>,
    lacks: Vec<Lack>,
}

impl CheckWithOutput {
    fn of(stored: CheckView, run: Option<&Run>) -> Self {
        let chip = CheckChip::of(&stored);
        let output = match run {
            Some(Run::Going { check, output, .. }) if *check == stored.name => {
                Some(String::from_utf8_lossy(output).into_owned())
            }
            _ => stored.output,
        };
        Self {
            check: chip,
            lacks: stored.lacks,
            output: output.map(|text| text.replace("\r\n", "\n")),
        }
    }
}

pub fn page(site: &Site, query: ConversationQuery) -> Result<Html<String>> {
    let layout = site.layout();
    let task = site.workspace.read_task(&query.branch)?;
    let run = site.runs.of(&query.branch);
    let is_update = query.read_up_to.is_some();
    let shown = if is_update { query.shown } else { task.view.head };
    let read_up_to = query.read_up_to.unwrap_or(task.read_up_to());
    let review = task.review(None)?;
    let last_entry = review.entries.last().map(|entry| entry.id);
    let checks = task.checks_with_output()?.into_iter();
    let unconfined = task.view.checks.iter().filter(|check| !check.is_sandboxed);
    let page = ConversationPage {
        layout,
        task: TaskFrame::of(site, &task, shown, review.pending.len())?,
        description: task.description(),
        timeline: threads::timeline(&review, read_up_to),
        read_up_to,
        cursor: if task.view.unread > 0 { last_entry } else { None },
        checks: checks.map(|check| CheckWithOutput::of(check, run.as_ref())).collect(),
        unconfined: unconfined.map(|check| check.name.clone()).collect(),
        broken_run: match run {
            Some(Run::Broken(failure)) => Some(failure),
            _ => None,
        },
        is_cut_off: task.is_agent_cut_off()?,
    };
    site.templates.render(&page).map(Html)
}
