//! `postern comment`: writing to a task's agent.

use std::path::Path;

use postern_app::Workspace;
use postern_app::error::{Error, Result};
use postern_app::views::CommentView;
use postern_tasks::{CommentAnchor, FileLines, MAX_BODY_SIZE, Update};
use postern_text::quote;

use super::RepoArg;
use crate::{paths, tasks, terminal, typed_text};

/// Comment on a task, or on lines of it
///
/// A task that was ready for review goes back to its agent.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  postern comment fix 'Please add a test'\n  \
    postern comment fix --at src/prices.rs:20-24 'This rounds twice'\n  postern comment fix --reply-to 7 'Yes, go ahead'")]
pub struct Args {
    /// The task
    #[arg(value_name = "TASK")]
    name: String,
    /// What to say, or - to read it from stdin
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// A line or a range of lines, as you last read them with `postern diff`. The path is from the current folder, or else from the top
    #[arg(long, value_name = "PATH:LINE")]
    at: Option<FileLines>,
    /// The comment that this one answers
    #[arg(long, value_name = "ID")]
    reply_to: Option<u64>,
    /// Print the comment as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let workspace = repo.open_at_once()?;
    let branch = workspace.branch_of_task(&args.name)?;
    let mut text = args.text;
    if text == "-" {
        text = typed_text::read(Path::new("-"), MAX_BODY_SIZE)?;
    }
    let at = args.at.map(|lines| anchor_of(&workspace, lines));
    let comment = Update { comment: Some(text), reply_to: args.reply_to, at, ready: false };
    let (task, added) = workspace.comment(&branch, &comment)?;
    if task.is_over() {
        terminal::warn(format_args!(
            "{} is {}, so its agent may have stopped reading",
            task.name, task.state
        ));
    } else if !workspace.has_listener(&task)? {
        let hint = format!("`postern run {}` gives it to an agent", quote(&task.name));
        terminal::report_as_warning(
            &Error::failed("the comment is saved, but nobody is listening").hint(hint),
        );
    }
    for entry in &added {
        if args.json {
            terminal::print_json(&CommentView::of(entry))?;
        } else {
            terminal::print(tasks::describe_entry(entry))?;
        }
    }
    Ok(())
}

/// `postern diff` prints paths from the top, so one that names no file from here is taken from there.
fn anchor_of(workspace: &Workspace, typed: FileLines) -> CommentAnchor {
    let from_here = paths::from_top(workspace.repository(), Path::new(&typed.path));
    let from_top = typed.path.trim_start_matches("./").to_owned();
    let lines = FileLines { path: from_here.unwrap_or(typed.path), range: typed.range };
    CommentAnchor { lines, other_path: Some(from_top), commit: None, is_removed: false }
}
