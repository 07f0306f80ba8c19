//! `postern comment`: writing to a task's agent.

use postern_server::tasks::json::Comment;
use postern_tasks::{Author, CommentAnchor, FileLines, MAX_BODY_SIZE, TaskState, Update};

use super::RepoArg;
use crate::error::Result;
use crate::settings::Settings;
use crate::{terminal, text};

/// Comment on a task, or on lines of it. A ready task goes back to its agent
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  postern comment fix 'Please add a test'\n  \
    postern comment fix --at src/prices.rs:20-24 'This rounds twice'\n  postern comment fix --reply-to 7 'Yes, go ahead'")]
pub struct Args {
    /// The task
    name: String,
    /// What to say, or - to read it from stdin
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// A line or a range of lines, as you last read them with `postern diff`. The path is from the top of the repository
    #[arg(long, value_name = "PATH:LINE")]
    at: Option<FileLines>,
    /// The comment that this one answers
    #[arg(long, value_name = "ID")]
    reply_to: Option<u64>,
    /// Print the comment as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(repo: &RepoArg, Args { name, text, at, reply_to, json }: Args) -> Result<()> {
    let repository = repo.open_at_once()?;
    let tasks = Settings::load_or_warn(&repository).tasks(&repository)?;
    let branch = tasks.branch_named(&name)?;
    let text = if text == "-" { text::read_typed(text.as_ref(), MAX_BODY_SIZE)? } else { text };
    let at = at.map(|lines| CommentAnchor { lines, commit: None, is_removed: false });
    let (task, added) = tasks.update(
        &branch,
        &Author::Owner,
        &Update { comment: Some(text), reply_to, at, ready: false },
    )?;
    if matches!(task.state(), TaskState::Merged | TaskState::Closed) {
        terminal::warn(format_args!(
            "{} is {}, so its agent may have stopped reading",
            task.name(),
            task.state()
        ));
    }
    added.iter().try_for_each(|comment| match json {
        true => terminal::print_json(&Comment::of(comment)),
        false => terminal::print(super::task::show::describe(comment)),
    })
}
