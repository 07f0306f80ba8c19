//! `postern accept`, `reject` and `undo`: the owner's decisions.

use postern_app::Workspace;
use postern_app::error::{Error, Result};
use postern_app::views::SubmissionView;
use postern_app::workspace::{Decision, RevertOutcome, Undone};
use postern_text::{escape, quote};

use super::{RepoArg, finish_despite_interruption};
use crate::{submissions, terminal};

/// Accept work that was held for your review
///
/// The submission lands on its branch, with a merge if that branch has moved. This doesn't merge the task.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  postern accept 7\n  postern accept fix")]
pub struct Accept {
    /// The submission, or the task that it is held for [default: the only held one]
    #[arg(value_name = "NUMBER|TASK")]
    subject: Option<String>,
    /// Print the submission as JSON
    #[arg(long)]
    json: bool,
}

/// Turn down work that was held for your review
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern reject 7 --reason 'Leave CI alone'")]
pub struct Reject {
    /// The submission, or the task that it is held for [default: the only held one]
    #[arg(value_name = "NUMBER|TASK")]
    subject: Option<String>,
    /// Why, for the agent to read
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Print the submission as JSON
    #[arg(long)]
    json: bool,
}

/// Take back a submission or a merged task
///
/// It adds a revert, and rewrites no history, so that clones can follow.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  postern undo 7 --reason 'It broke the build'\n  postern undo fix"
)]
pub struct Undo {
    /// A submission, or a task: its merge if it is merged, and otherwise its last submission
    #[arg(value_name = "NUMBER|TASK")]
    subject: String,
    /// Why, for the agent to read
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Print the submission as JSON or, for a merge, the task with the base's old and new commit
    #[arg(long)]
    json: bool,
}

pub fn accept(repo: &RepoArg, args: Accept) -> Result<()> {
    let workspace = repo.open()?;
    let number = held_number(&workspace, args.subject)?;
    let decision = finish_despite_interruption(move || workspace.accept(number))?;
    print(&decision, args.json)
}

pub fn reject(repo: &RepoArg, args: Reject) -> Result<()> {
    let workspace = repo.open()?;
    let number = held_number(&workspace, args.subject)?;
    let decision = finish_despite_interruption(move || workspace.reject(number, args.reason))?;
    print(&decision, args.json)
}

pub fn undo(repo: &RepoArg, args: Undo) -> Result<()> {
    let workspace = repo.open()?;
    let undone = finish_despite_interruption(move || match args.subject.parse() {
        Ok(number) => workspace.undo(number, args.reason).map(Undone::Submission),
        Err(_) => workspace.undo_task(&workspace.branch_of_task(&args.subject)?, args.reason),
    })?;
    match undone {
        Undone::Submission(decision) => print(&decision, args.json),
        Undone::Merge(outcome) if args.json => terminal::print_json(&outcome),
        Undone::Merge(outcome) => terminal::print(describe_revert(&outcome)),
    }
}

fn held_number(workspace: &Workspace, subject: Option<String>) -> Result<Option<u64>> {
    let Some(subject) = subject else {
        return Ok(None);
    };
    match subject.parse() {
        Ok(number) => Ok(Some(number)),
        Err(_) => workspace.held_submission_of(&workspace.branch_of_task(&subject)?).map(Some),
    }
}

fn describe_revert(RevertOutcome { task, new, .. }: &RevertOutcome) -> String {
    let name = quote(&task.name);
    let base = task.base.as_ref().map_or("", |base| base.as_str());
    let mut text = format!("Reverted {} on {base}, with {}.", task.name, new.short());
    if !task.is_over() {
        text += &format!(
            " It is open again: `postern merge {name}` brings it back, and `postern task close {name} --delete` drops it."
        );
    }
    escape(&text)
}

fn print(decision: &Decision, json: bool) -> Result<()> {
    if let Some(task) = &decision.merged_task {
        let message =
            format!("the revert is on {}, so the task's base still has the work", task.branch);
        let hint = format!("`postern merge {}` takes the revert there too", quote(&task.name));
        terminal::report_as_warning(&Error::failed(message).hint(hint));
    }
    if json {
        return terminal::print_json(&SubmissionView::of(&decision.submission));
    }
    terminal::print(submissions::describe(&decision.submission))?;
    if let Some(tip) = decision.dropped_tip {
        terminal::note(format_args!(
            "Until Git collects what this dropped, `git branch NAME {}` brings it back.",
            tip.short()
        ));
    }
    Ok(())
}
