//! `postern merge`: a task's work goes into its base.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use postern_app::error::Result;
use postern_app::workspace::MergeOutcome;
use postern_tasks::{MergeMethod, MergeRequest};
use postern_text::{escape, list, quote};

use super::RepoArg;
use crate::check_output::{LiveOutput, Verdicts};
use crate::{commit_message, terminal};

/// Merge a task into its base, keeping your uncommitted work. Sandboxed checks that have no result are run first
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

impl Args {
    fn method(&self) -> MergeMethod {
        if self.squash {
            MergeMethod::Squash
        } else if self.rebase {
            MergeMethod::Rebase
        } else {
            MergeMethod::Merge
        }
    }

    fn given_message(&self) -> Result<Option<String>> {
        match (&self.message, &self.file) {
            (Some(message), _) => commit_message::tidy(message).map(Some),
            (None, Some(file)) => commit_message::read(file).map(Some),
            (None, None) => Ok(None),
        }
    }

    fn opens_editor(&self) -> bool {
        let is_attended = io::stdin().is_terminal() && io::stdout().is_terminal();
        let has_message = self.message.is_some() || self.file.is_some();
        self.edit || (self.squash && is_attended && !has_message && !self.no_edit)
    }
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let workspace = repo.open()?;
    let mut request = MergeRequest {
        method: args.method(),
        message: args.given_message()?,
        branch: workspace.branch_of_task(&args.name)?,
        expected_tip: None,
        ignores_checks: args.force,
        ignores_unread: args.force,
    };
    workspace.run_checks_for_merge(&request, &mut LiveOutput::new(Verdicts::OnStderr))?;
    let mut edited_file = None;
    if args.opens_editor()
        && let Some(draft) = workspace.draft_merge_message(&request)?
    {
        let file = workspace.repository().state_folder().join("MERGE_MSG");
        request.message =
            Some(commit_message::edit(workspace.repository(), &file, &draft.message)?);
        request.expected_tip = draft.tip;
        edited_file = Some(file);
    }
    let outcome = super::finish_despite_interruption(move || workspace.merge(&request));
    if outcome.is_err()
        && let Some(file) = edited_file
    {
        let file = quote(&file.to_string_lossy());
        terminal::note(format_args!("Your message is kept: give -F {file} to use it."));
    }
    print(&outcome?, args.json)
}

fn print(outcome: &MergeOutcome, json: bool) -> Result<()> {
    if !outcome.checks_not_run.is_empty() {
        terminal::warn(format_args!(
            "these checks had not been run on it: {}",
            list(&outcome.checks_not_run)
        ));
    }
    for held in &outcome.task.held {
        terminal::warn(format_args!("submission {} is held, so it was not merged", held.number));
    }
    if outcome.task.run.as_ref().is_some_and(|run| run.has_unsent_work) {
        terminal::warn(
            "its agent had not finished, so whatever that has yet to send was not merged",
        );
    }
    if json {
        return terminal::print_json(outcome);
    }
    let mut text = escape(&outcome.summary);
    if outcome.can_be_pruned() {
        text += " `postern prune` clears its branch away.";
    }
    terminal::print(text)
}
