//! A merge's message, as the owner types it or edits it.

use std::path::Path;

use bytesize::ByteSize;
use postern_app::error::{Context, Error, Result};
use postern_relay::Repository;
use postern_system::environment::variable;
use postern_system::shell;
use postern_text::quote;

use crate::typed_text;

const MAX_MESSAGE_SIZE: ByteSize = ByteSize::mib(1);
/// A description may have Markdown headings, so lines that start with `#` can't be taken for comments, as Git does.
const SCISSORS: &str = "# ------------------------ >8 ------------------------";
const ADVICE: &str =
    "# Everything from the line above is left out. An empty message stops the merge.";

/// Reads a message from a file or, for `-`, from stdin.
pub fn read(file: &Path) -> Result<String> {
    tidy(&typed_text::read(file, MAX_MESSAGE_SIZE)?)
}

/// Removes spare white space, and everything from the scissors on.
pub fn tidy(typed: &str) -> Result<String> {
    let lines: Vec<_> =
        typed.lines().map(str::trim_end).take_while(|line| *line != SCISSORS).collect();
    let message = lines.join("\n").trim().to_owned();
    if message.is_empty() {
        return Err(Error::failed("the message is empty, so nothing was merged")
            .hint("run it again, and give one"));
    }
    Ok(message)
}

/// Lets the owner edit `draft` in `file`, with the editor that Git would choose.
pub fn edit(repository: &Repository, file: &Path, draft: &str) -> Result<String> {
    std::fs::write(file, format!("{draft}\n\n{SCISSORS}\n{ADVICE}\n"))
        .context(format!("cannot write {}", file.display()))?;
    let editor = variable("GIT_EDITOR")
        .or(repository.config("core.editor")?)
        .or(variable("VISUAL"))
        .or(variable("EDITOR"))
        .unwrap_or("vi".to_owned());
    let mut command =
        shell::command_as_git_would(&format!("{editor} {}", quote(&file.to_string_lossy())));
    let status = command.status().context(format!("cannot start the editor `{editor}`"))?;
    if !status.success() {
        return Err(Error::failed(format!(
            "the editor `{editor}` failed with {status}, so nothing was merged"
        ))
        .hint("check core.editor, or give --no-edit"));
    }
    read(file)
}
