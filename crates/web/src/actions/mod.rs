//! What the page's buttons do. Each decodes a form, and calls what the matching command calls.

pub mod adding;
mod background;
pub mod comments;
pub mod decisions;
pub mod marks;
pub mod merging;
pub mod runs;
pub mod tasks;

use postern_git::Branch;
use serde::{Deserialize, Serialize};

use crate::views::task::query_of;

/// How every form about a task names it.
#[derive(Deserialize)]
pub struct TaskFields {
    pub branch: Branch,
    pub serial: i64,
}

/// What the page does after an action.
#[derive(Serialize)]
#[serde(rename_all = "snake_case", tag = "next", content = "with")]
pub enum NextStep {
    /// Bring itself up to date.
    Update,
    /// The same, and say this in passing.
    Say(String),
    /// The same, and put this HTML in a dialog.
    Show(String),
    /// Open this address.
    Go(String),
    /// The same, but keep what was typed, since it hasn't been used yet.
    GoKeepingDrafts(String),
    /// Keep the form as it is, and put this HTML in it.
    Failure(String),
}

impl NextStep {
    fn say(words: impl AsRef<str>) -> Self {
        Self::Say(postern_text::escape(words.as_ref()))
    }

    /// Opens one of the pages of the task that is now on a branch.
    fn go(page: &str, branch: &Branch) -> Self {
        Self::Go(format!("{page}?{}", query_of(branch, None)))
    }
}

/// Returns what the owner typed into a box, with Git's line ends, or `None` if it is blank.
fn typed_text(text: &str) -> Option<String> {
    let text = text.trim();
    if text.is_empty() {
        return None;
    }
    Some(text.replace("\r\n", "\n"))
}
