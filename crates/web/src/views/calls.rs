//! Each thing that needs the owner, in the words of a desktop notification.

use postern_app::views::{Inbox, Need, TaskView};
use postern_text::escape;
use serde::Serialize;

use super::rows::address_of;
use super::task::query_of;

#[derive(Clone, Serialize)]
pub struct Call {
    /// It stays the same until the owner is needed anew.
    key: String,
    title: String,
    body: String,
    address: String,
}

impl Call {
    pub fn all_in(inbox: &Inbox, repository: &str) -> Vec<Self> {
        let mut calls = Vec::new();
        let mut add = |key: String, what: &str, subject: &str, address: String| {
            let title = escape(&format!("{what} · {repository}"));
            calls.push(Self { key, title, body: escape(&format!("{subject:.200}")), address });
        };
        for task in inbox.active_tasks() {
            if let Some(what) = task.needs.and_then(describe) {
                add(key_of(task, what), what, &task.title, address_of(task));
            }
            let is_waiting_to_be_read = task.has_unread_question && task.needs.is_some();
            if is_waiting_to_be_read {
                let conversation = format!("task?{}", query_of(&task.branch, task.serial));
                let key = format!("{conversation} unread {}", task.unread);
                add(key, "An agent has written", &task.title, conversation);
            }
        }
        for held in inbox.held_without_task() {
            // Otherwise it has only been set aside, and the owner was told when it came.
            if held.superseded_by.is_none() {
                let address = format!("changes?number={}", held.number);
                add(address.clone(), "Work is held for you", &held.subject, address);
            }
        }
        let mut add_trouble = |what: &str, subject: &str| {
            add(format!("{what} {subject}"), what, subject, "inbox".to_owned())
        };
        for landing in &inbox.disturbed {
            add_trouble("A landing was disturbed", &landing.to_string());
        }
        if let Some(first_line) = inbox.paused.lines.first() {
            add_trouble("A likely secret is kept from agents", first_line);
        }
        for task in &inbox.broken_tasks {
            add_trouble("A task can't be read", task.branch.as_str());
        }
        if let Some(error) = &inbox.tasks_error {
            add_trouble("The tasks can't be read", error.headline());
        }
        calls
    }
}

/// `None` for what the owner has just brought about themselves, and for a question, since each unread comment has its own call.
fn describe(need: Need) -> Option<&'static str> {
    match need {
        Need::HeldWork => Some("Work is held for you"),
        Need::FailedMerge => Some("Nothing was merged"),
        Need::StuckRun => Some("An agent is stuck"),
        Need::Review => Some("Ready for review"),
        Need::FailedCheck => Some("A check has failed"),
        Need::Question | Need::DroppedParent | Need::RevokedToken | Need::UnsentReview => None,
    }
}

fn key_of(task: &TaskView, what: &str) -> String {
    let newest_work = task.held.last().and_then(|held| held.new).or(task.head);
    let work = match task.needs {
        Some(Need::HeldWork | Need::Review) => newest_work,
        _ => None,
    };
    format!("{} {:?} {what} {work:?}", task.branch, task.serial)
}
