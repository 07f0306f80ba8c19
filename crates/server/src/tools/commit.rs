//! `commit_files`, the tool by which an agent with no shell writes.

use postern_relay::{Code, Edit, FileChange, FileCommit, LineEnds, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::context::{RelayCall, RelayContext};
use super::submit::{Applied, applied};
use super::tool::{Effect, Tool, ToolInfo};

pub fn tool(context: &RelayContext) -> Tool {
    context.tool(COMMIT_FILES, commit_files)
}

const COMMIT_FILES: ToolInfo = ToolInfo {
    name: "commit_files",
    title: "Commit changes to files",
    effect: Effect::Adds,
    description: "Make one commit on the branch, with no shell and no clone. Read the files first, and pass the commit that \
        read_file named as baseCommit. Each change writes a whole file (content), replaces one piece of it (oldText and \
        newText) or deletes it (delete). Line ends and a byte order mark are kept, unless line ends are all that the call changes, and .gitattributes applies. If the branch has moved, the changes are merged, or the call \
        fails with conflict and the paths. Use the reply's newHead as the next baseCommit.",
};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct CommitFiles {
    /// The full id of the commit at which you read the files.
    base_commit: String,
    /// The commit message: a short subject, then a blank line and why.
    message: String,
    /// The changes, made in order.
    changes: Vec<Change>,
    /// Check everything and save nothing.
    #[serde(default)]
    dry_run: bool,
    /// The branch. Leave it out for your own.
    branch: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Change {
    /// From the top of the repository.
    path: String,
    /// The whole new content.
    #[schemars(length(min = 0))]
    content: Option<String>,
    /// Text that is in the file exactly once.
    old_text: Option<String>,
    /// What replaces oldText.
    #[schemars(length(min = 0))]
    new_text: Option<String>,
    /// Delete the file.
    delete: Option<bool>,
    /// Set or clear the executable bit. Leave it out to keep the mode. To clear it, make that a change of its own.
    executable: Option<bool>,
    /// Give every line of the file this ending. Leave it out to keep those that it has.
    line_ends: Option<LineEndsChoice>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum LineEndsChoice {
    Keep,
    Lf,
    Crlf,
}

impl Change {
    /// An empty `content` or `newText` is meant only where no other field says what to do.
    fn into_file_change(self) -> Result<FileChange> {
        let Self { path, content, old_text, new_text, delete, executable, line_ends } = self;
        let line_ends = match line_ends {
            Some(LineEndsChoice::Lf) => Some(LineEnds::Lf),
            Some(LineEndsChoice::Crlf) => Some(LineEnds::Crlf),
            Some(LineEndsChoice::Keep) | None => None,
        };
        let is_blank = |text: &Option<String>| text.as_ref().is_none_or(String::is_empty);
        // Beside an edit and other fields that were filled for no reason, `false` doesn't ask for a change of mode.
        let is_every_field_filled =
            delete == Some(false) || (content.is_some() && new_text.is_some());
        let has_edit = old_text.is_some() || !is_blank(&content);
        let executable =
            executable.filter(|is_set| *is_set || !(is_every_field_filled && has_edit));
        let edit = match (old_text, delete.unwrap_or_default()) {
            (Some(old), false) if is_blank(&content) => {
                new_text.map(|new| Edit::Replace { old, new })
            }
            (None, true) if is_blank(&content) && is_blank(&new_text) => Some(Edit::Delete),
            (None, false) if is_blank(&new_text) => match content {
                Some(text) => Some(Edit::Write(text)),
                None if executable.is_some() || line_ends.is_some() => Some(Edit::Keep),
                None => None,
            },
            _ => None,
        };
        let hint = "give exactly one of: content; oldText with newText; delete: true; or only executable or lineEnds";
        let unclear =
            || Code::InvalidInput.error(format!("the change to {path:.200} is unclear"), hint);
        Ok(FileChange { edit: edit.ok_or_else(unclear)?, path, executable, line_ends })
    }
}

fn commit_files(call: &RelayCall, input: CommitFiles) -> Result<Applied> {
    let commit = FileCommit {
        branch: call.target(input.branch)?,
        base: input.base_commit.parse()?,
        message: input.message,
        changes: input.changes.into_iter().map(Change::into_file_change).collect::<Result<_>>()?,
        dry_run: input.dry_run,
    };
    let outcome = call.relay.commit_files(call.agent, &commit)?;
    applied(call, commit.branch, Some(commit.base), outcome)
}
