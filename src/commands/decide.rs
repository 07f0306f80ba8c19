//! `postern accept`, `reject` and `undo`: the owner's decisions.

use postern_app::error::Result;
use postern_app::views::SubmissionView;
use postern_app::workspace::Decision;

use super::{RepoArg, finish_despite_interruption};
use crate::{submissions, terminal};

/// Land a held submission, with a merge if its branch has moved
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern accept 7")]
pub struct Accept {
    /// The submission [default: the only held one]
    number: Option<u64>,
    /// Print the submission as JSON
    #[arg(long)]
    json: bool,
}

/// Turn a held submission down
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern reject 7 --reason 'Leave CI alone'")]
pub struct Reject {
    /// The submission [default: the only held one]
    number: Option<u64>,
    /// Why, for the agent to read
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Print the submission as JSON
    #[arg(long)]
    json: bool,
}

/// Take back a landed submission by adding a revert, so that clones can follow
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern undo 7 --reason 'It broke the build'")]
pub struct Undo {
    /// The submission
    number: u64,
    /// Why, for the agent to read
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Print the submission as JSON
    #[arg(long)]
    json: bool,
}

pub fn accept(repo: &RepoArg, args: Accept) -> Result<()> {
    let workspace = repo.open()?;
    let decision = finish_despite_interruption(move || workspace.accept(args.number))?;
    print(&decision, args.json)
}

pub fn reject(repo: &RepoArg, args: Reject) -> Result<()> {
    let workspace = repo.open()?;
    let decision = finish_despite_interruption(move || workspace.reject(args.number, args.reason))?;
    print(&decision, args.json)
}

pub fn undo(repo: &RepoArg, args: Undo) -> Result<()> {
    let workspace = repo.open()?;
    let decision = finish_despite_interruption(move || workspace.undo(args.number, args.reason))?;
    print(&decision, args.json)
}

fn print(decision: &Decision, json: bool) -> Result<()> {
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
