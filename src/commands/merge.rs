//! `postern merge`: a task's work goes into its base.

use std::collections::HashMap;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use postern_app::error::{Error, Result};
use postern_app::workspace::{ConflictOutcome, MergeDoubt, MergeOutcome};
use postern_app::{Workspace, signals};
use postern_relay::{Branch, Id};
use postern_tasks::{MergeMethod, MergeQueue, MergeRequest, UnsandboxedChecks};
use postern_text::{escape, list, quote, some_of};

use super::RepoArg;
use crate::check_output::{LiveOutput, Verdicts};
use crate::{commit_message, terminal};

/// Check a task and merge it
///
/// It goes into its base, the branch that it started from, and your uncommitted work is kept. Sandboxed checks that have no
/// result yet are run first.
///
/// Several tasks are merged in the order given, except that a task made with --after waits for its parent. Each is checked on
/// top of those before it, and the first that fails stops the rest. With several, checks that have
/// `sandbox = false` are run too.
///
/// It obeys Git's merge.ff, merge.verifySignatures, merge.directoryRenames and commit.gpgSign, and runs no hook. Without
/// --force, it stops if a remote's copy of the base, such as origin/main, already has the task.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  postern merge fix\n  postern merge fix --squash\n  postern merge fix next docs\n  postern merge fix --resolve"
)]
pub struct Args {
    /// The tasks
    #[arg(value_name = "TASK", required = true)]
    names: Vec<String>,
    /// Make one commit, with the agent as its author. On a terminal you edit its message first
    #[arg(long, conflicts_with = "rebase")]
    squash: bool,
    /// Make each of its commits again on top of the base
    #[arg(long, conflicts_with_all = ["message", "file", "edit"])]
    rebase: bool,
    /// Leave a conflict in your work tree, as Git would. The commit with which you end it merges the task
    #[arg(long, conflicts_with = "rebase")]
    resolve: bool,
    /// Go on without asking, in spite of a check that has not passed or work that you have not read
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
    /// Print the task as JSON, with the base's old and new commit. For several, print an array of those that were merged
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
    let message = args.given_message()?;
    if message.is_some() && args.names.len() > 1 {
        return Err(Error::usage("one message can't be for several tasks")
            .hint("merge them one at a time, or give --edit"));
    }
    let workspace = repo.open()?;
    let named = args.names.iter().map(|name| workspace.branch_of_task(name));
    let queue = workspace.queue_for_merging(&named.collect::<Result<Vec<_>>>()?)?;
    let confirmed = if args.force { HashMap::new() } else { ask_about(&workspace, &queue)? };

    // Each merge outdates the results of the next task, and nobody could run its checks in between.
    let unsandboxed =
        if queue.branches.len() > 1 { UnsandboxedChecks::Run } else { UnsandboxedChecks::Leave };

    let mut merged = Vec::new();
    let mut outcome = Ok(());
    for branch in &queue.branches {
        let request = MergeRequest {
            branch: branch.clone(),
            method: args.method(),
            message: message.clone(),
            expected_tip: confirmed.get(branch).copied(),
            ignores_checks: args.force,
            ignores_unread: args.force,
        };
        match merge_one(&workspace, request, unsandboxed, &args) {
            Ok(one) => {
                warn_about(&one);
                if !args.json {
                    terminal::print(describe(&one, merged.len() + 1 == queue.branches.len()))?;
                }
                merged.push(one);
            }
            Err(error) => {
                outcome = Err(with_progress(error, &merged, &queue.branches));
                break;
            }
        }
    }
    if let Err(error) = workspace.end_merging(queue) {
        terminal::report_as_warning(&error);
    }
    match &merged[..] {
        all if args.json && args.names.len() > 1 => terminal::print_json(&all)?,
        [only] if args.json => terminal::print_json(only)?,
        _ => {}
    }
    outcome
}

/// Asks about each task that is unread or not ready. Returns the tips to which the owner has said yes.
fn ask_about(workspace: &Workspace, queue: &MergeQueue) -> Result<HashMap<Branch, Id>> {
    let mut confirmed = HashMap::new();
    if !terminal::is_attended() {
        return Ok(confirmed);
    }
    for MergeDoubt { task, is_unread, is_unfinished } in workspace.doubts_about_merging(queue)? {
        let name = escape(&task.name);
        let doubt = match (is_unread, is_unfinished) {
            (true, true) => format!("You haven't read {name}, and its agent hasn't finished."),
            (true, false) => format!("You haven't read {name}."),
            (false, _) => format!("The agent of {name} hasn't finished."),
        };
        if !terminal::confirm(&format!("{doubt} Merge it anyway?")) {
            return Err(Error::failed("nothing was merged")
                .hint(format!("`postern diff {}` shows its work", quote(&task.name))));
        }
        confirmed.extend(task.head.map(|tip| (task.branch, tip)));
    }
    Ok(confirmed)
}

fn merge_one(
    workspace: &Workspace,
    mut request: MergeRequest,
    unsandboxed: UnsandboxedChecks,
    args: &Args,
) -> Result<MergeOutcome> {
    if signals::has_interrupted() {
        return Err(Error::failed("interrupted"));
    }
    if args.resolve
        && let Some(conflict) = workspace.leave_conflict(&request)?
    {
        return Err(describe_conflict(&conflict));
    }
    workspace.run_checks_for_merge(
        &request,
        unsandboxed,
        &mut LiveOutput::new(Verdicts::OnStderr),
    )?;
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
    let workspace = workspace.clone();
    let outcome = super::finish_despite_interruption(move || workspace.merge(&request));
    if outcome.is_err()
        && let Some(file) = edited_file
    {
        let file = quote(&file.to_string_lossy());
        terminal::note(format_args!("Your message is kept: give -F {file} to use it."));
    }
    outcome
}

/// Says which of several tasks are left.
fn with_progress(mut error: Error, merged: &[MergeOutcome], queued: &[Branch]) -> Error {
    if queued.len() > 1 {
        error.causes.push(format!("not merged: {}", list(&queued[merged.len()..])));
    }
    if !merged.is_empty() {
        error.causes.push(format!("merged before this: {}", list(&queued[..merged.len()])));
    }
    error
}

fn describe_conflict(
    ConflictOutcome { task, folder, paths, is_squash, has_stopped_run }: &ConflictOutcome,
) -> Error {
    let operation = if *is_squash { "cherry-pick" } else { "merge" };
    let form = if *is_squash { ", as one commit," } else { "" };
    let message = format!(
        "{} conflicts in {}, and its merge{form} waits for you in {}",
        task.name,
        some_of(paths),
        folder.display()
    );
    let mut hint = format!(
        "resolve it, then `git add` and `git commit`, and the task counts as merged; `git {operation} --abort` goes back"
    );
    if *has_stopped_run {
        hint += &format!(
            "\nits agent has been stopped, and if you abort, `postern run {}` takes it up again",
            quote(&task.name)
        );
    }
    Error::failed(message).hint(hint)
}

fn warn_about(outcome: &MergeOutcome) {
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
}

fn describe(outcome: &MergeOutcome, is_last: bool) -> String {
    let mut text = escape(&outcome.summary);
    if is_last && outcome.can_be_pruned() {
        text += " `postern prune` clears its branch away.";
    }
    text
}
