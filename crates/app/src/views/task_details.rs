//! A task with its description and its conversation.

use postern_server::tasks::json::{Comment, Event, split_entries};
use postern_tasks::TaskEntry;
use serde::Serialize;

use super::task::TaskView;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TaskDetails {
    /// Its checks have their output.
    #[serde(flatten)]
    pub task: TaskView,
    pub body: String,
    /// The disk space that its sandbox takes.
    pub sandbox_bytes: u64,
    comments: Vec<Comment>,
    events: Vec<Event>,
    /// The comments and the events together, oldest first.
    #[serde(skip)]
    pub entries: Vec<TaskEntry>,
    /// The place after the last entry.
    #[serde(skip)]
    pub cursor: u64,
}

impl TaskDetails {
    pub(crate) fn new(
        task: TaskView,
        body: String,
        sandbox_bytes: u64,
        entries: Vec<TaskEntry>,
        cursor: u64,
    ) -> Self {
        let (comments, events) = split_entries(&entries);
        Self { task, body, sandbox_bytes, comments, events, entries, cursor }
    }
}
