//! `postern merge`: a task's work goes into its base.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use postern_relay::Repository;
use postern_tasks::{CheckState, MergeMethod, MergeRequest, Merged};
use postern_text::{escape, list, quote};

use super::RepoArg;
use crate::environment::variable;
use crate::error::{Context, Error, Result};
use crate::settings::Settings;
use crate::terminal;
use crate::{tasks, text};

const LARGEST_MESSAGE: ByteSize = ByteSize::mib(1);
/// A description may have Markdown headings, so lines that start with `#` can't be taken for comments, as Git does.
const SCISSORS: &str = "# ------------------------ >8 ------------------------";

/// Merge a task into its base, keeping your uncommitted work
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  postern merge fix\n  postern merge fix --squash")]
pub struct Args {
    /// The task
    name: String,
    /// Make one commit, with the agent as its author. On a terminal you edit its message first
    #[arg(long, conflicts_with = "rebase")]
    squash: bool,
    /// Make each of its commits again on top of the base
    #[arg(long, conflicts_with_all = ["message", "file", "edit"])]
    rebase: bool,
    /// Go on in spite of a check that has not passed, or work that you have not read
    #[arg(long)]
    force: bool,
    /// The message of the squash or the merge commit [default: made from the task]
    #[arg(short, long, value_name = "TEXT", conflicts_with = "file")]
    message: Option<String>,
    /// Take the message from a file, or - for stdin
    #[arg(short = 'F', long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Edit the message, with the editor that Git would use
    #[arg(short, long, conflicts_with = "no_edit")]
    edit: bool,
    /// Take the message as it is
    #[arg(long)]
    no_edit: bool,
    /// Print the task as JSON, with the base's old and new commit
    #[arg(long)]
    json: bool,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let repository = repo.open()?;
    let settings = Settings::load(&repository)?;
    let (request, draft) = prepare(&repository, &settings, &args)?;
    let method = request.method;
    let merging = super::finish_despite_interruption(move || {
        let tasks = settings.tasks(&repository)?;
        let merged = tasks.merge(&request)?;
        // It is merged, so failing to look must not fail the command.
        Ok((tasks.on(&request.branch).ok(), merged))
    });
    let (now, merged) = merging.inspect_err(|_| {
        if let Some(draft) = &draft {
            terminal::note(format_args!(
                "Your message is kept: give -F {} to use it.",
                quote(&draft.to_string_lossy())
            ));
        }
    })?;
    let Merged { task, old, new } = &merged;
    if let names @ [_, ..] = &task.checks_in(CheckState::NotRun)[..]
        && old != new
    {
        terminal::warn(format_args!("these checks had not been run on it: {}", list(names)));
    }
    for held in &task.held {
        terminal::warn(format_args!("submission {} is held, so it was not merged", held.number));
    }
    if args.json {
        let mut value = tasks::as_json(now.as_ref().unwrap_or(task));
        (value["old"], value["new"]) = (old.to_string().into(), new.to_string().into());
        return terminal::print_json(&value);
    }
    let is_prunable = task.held.is_empty() && now.as_ref().is_none_or(|now| now.kept.is_none());
    let next = if is_prunable { " `postern prune` clears its branch away." } else { "" };
    terminal::print(escape(&merged.describe(method)) + next)
}

/// The request, and the file of any message that the owner has edited.
fn prepare(
    repository: &Repository,
    settings: &Settings,
    args: &Args,
) -> Result<(MergeRequest, Option<PathBuf>)> {
    let tasks = settings.tasks(repository)?;
    let method = match (args.squash, args.rebase) {
        (true, _) => MergeMethod::Squash,
        (_, true) => MergeMethod::Rebase,
        _ => MergeMethod::Merge,
    };
    let from_file =
        args.file.as_deref().map(|file| text::read_typed(file, LARGEST_MESSAGE)).transpose()?;
    let message = args.message.clone().or(from_file).map(tidy).transpose()?;
    let branch = tasks.branch_named(&args.name)?;
    let request = MergeRequest {
        branch,
        method,
        message,
        expected_tip: None,
        ignores_checks: args.force,
        ignores_unread: args.force,
    };
    let is_attended = io::stdin().is_terminal() && io::stdout().is_terminal();
    if !(args.edit || args.squash && is_attended && !args.no_edit && request.message.is_none()) {
        return Ok((request, None));
    }
    let task = tasks.mergeable(&request)?;
    if task.is_branch_merged() {
        return Ok((request, None));
    }
    let message = match (&request.message, method) {
        (Some(given), _) => given.clone(),
        (None, MergeMethod::Squash) => tasks.squash_message(&task)?,
        (None, _) => tasks.merge_message(&task),
    };
    let draft = repository.state_folder().join("MERGE_MSG");
    let advice = "# Everything from the line above is left out. An empty message stops the merge.";
    std::fs::write(&draft, format!("{message}\n\n{SCISSORS}\n{advice}\n"))
        .context(format!("cannot write {}", draft.display()))?;
    edit(repository, &draft)?;
    let message = Some(tidy(text::read_typed(&draft, LARGEST_MESSAGE)?)?);
    Ok((MergeRequest { message, expected_tip: task.tip, ..request }, Some(draft)))
}

fn tidy(message: String) -> Result<String> {
    let lines: Vec<_> =
        message.lines().map(str::trim_end).take_while(|line| *line != SCISSORS).collect();
    let message = Some(lines.join("\n").trim().to_owned()).filter(|it| !it.is_empty());
    message.ok_or_else(|| {
        Error::failed("the message is empty, so nothing was merged")
            .hint("run it again, and give one")
    })
}

/// Opens the editor that Git would choose.
fn edit(repository: &Repository, file: &Path) -> Result<()> {
    let chosen = variable("GIT_EDITOR")
        .or(repository.config("core.editor")?)
        .or(variable("VISUAL"))
        .or(variable("EDITOR"));
    let editor = chosen.unwrap_or("vi".to_owned());
    let mut command = terminal::shell(&format!("{editor} {}", quote(&file.to_string_lossy())));
    let status = command.status().context(format!("cannot start the editor `{editor}`"))?;
    let failed = || {
        Error::failed(format!("the editor `{editor}` failed with {status}, so nothing was merged"))
            .hint("check core.editor, or give --no-edit")
    };
    status.success().then_some(()).ok_or_else(failed)
}
