//! A task's description, all that has been said and done in it, and its checks.

use axum::response::Html;
use postern_app::views::CheckView;
use postern_git::{Branch, Id};
use postern_sandbox::Lack;
use postern_tasks::CheckState;
use serde::{Deserialize, Serialize};

use crate::failure::Result;
use crate::jobs::Job;
use crate::site::Site;
use crate::templates::{Layout, Template};
use crate::views::task::{CheckChip, TaskFrame};
use crate::views::threads::{self, TimelineItem};

/// An open page asks for itself again with the last two fields, so that it keeps what it began with.
#[derive(Deserialize)]
pub struct ConversationQuery {
    branch: Branch,
    serial: Option<i64>,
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
    /// The unfinished tasks that come after it.
    followers: Vec<Branch>,
    /// Where its branch was, if it has been dropped with work on it.
    dropped_tip: Option<Id>,
}

impl Template for ConversationPage {
    const FILE: &str = "conversation.html";
}

#[derive(Serialize)]
struct CheckWithOutput {
    #[serde(flatten)]
    check: CheckChip,
    output: Option<String>,
    /// How it ended, if it has failed.
    failure: Option<String>,
    lacks: Vec<Lack>,
}

impl CheckWithOutput {
    fn of(stored: CheckView, job: Option<&Job>) -> Self {
        let mut shown =
            Self { check: CheckChip::of(&stored), output: None, failure: None, lacks: Vec::new() };
        if stored.state == CheckState::Running {
            if let Some(job) = job
                && job.check == stored.name
            {
                shown.output = Some(String::from_utf8_lossy(&job.output).into_owned());
            }
        } else if let Some(report) = stored.last_report {
            shown.output = Some(report.log);
            shown.failure = report.failure;
            shown.lacks = report.lacks;
        }
        shown
    }
}

pub fn page(site: &Site, query: ConversationQuery) -> Result<Html<String>> {
    let layout = site.layout();
    let task = site.workspace.read_task(&query.branch, query.serial)?;
    let job = site.jobs.of(&task.view);
    let is_update = query.read_up_to.is_some();
    let shown = if is_update { query.shown } else { task.view.head };
    let read_up_to = query.read_up_to.unwrap_or(task.read_up_to());
    let review = task.review(None)?;
    let last_entry = review.entries.last().map(|entry| entry.id);
    let checks = task.checks_with_output()?.into_iter();
    let page = ConversationPage {
        layout: Layout { task: task.view.serial, ..layout },
        task: TaskFrame::of(site, &task, shown)?,
        description: task.description(),
        timeline: threads::timeline(&review, read_up_to),
        read_up_to,
        followers: task.unfinished_followers()?,
        dropped_tip: task.dropped_tip(),
        cursor: if task.view.unread > 0 && !task.view.is_former { last_entry } else { None },
        checks: checks.map(|check| CheckWithOutput::of(check, job.as_ref())).collect(),
    };
    site.templates.render(&page).map(Html)
}
