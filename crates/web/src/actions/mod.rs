//! What the page's buttons do. Each decodes a form, and calls what the matching command calls.

pub mod comments;
pub mod decisions;
pub mod marks;
pub mod tasks;

use postern_git::Branch;
use serde::Serialize;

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
    /// Keep the form as it is, and put this HTML in it.
    Failure(String),
}

impl NextStep {
    fn say(words: impl AsRef<str>) -> Self {
        Self::Say(postern_text::escape(words.as_ref()))
    }

    /// Opens one of a task's pages. `rest` has any more fields of its address.
    fn go(page: &str, branch: &Branch, rest: &str) -> Self {
        let branch = serde_urlencoded::to_string([("branch", branch)]).unwrap_or_default();
        Self::Go(format!("{page}?{branch}{rest}"))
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
