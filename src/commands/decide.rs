//! `postern accept`, `reject` and `undo`: the owner's decisions.

use postern_relay::{Cause, Owner, Repository, Rule, State, Submission};
use postern_tasks::Tasks;

use super::RepoArg;
use crate::error::Result;
use crate::label::Label;
use crate::settings::Settings;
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
    decide(repo, args.json, move |repository| Tasks::accept(repository, args.number))
}

pub fn reject(repo: &RepoArg, args: Reject) -> Result<()> {
    decide(repo, args.json, move |repository| {
        Owner::of(repository).reject(args.number, args.reason)
    })
}

pub fn undo(repo: &RepoArg, args: Undo) -> Result<()> {
    decide(repo, args.json, move |repository| Owner::of(repository).undo(args.number, args.reason))
}

fn decide(
    repo: &RepoArg,
    json: bool,
    act: impl FnOnce(&Repository) -> postern_relay::Result<Submission> + Send + 'static,
) -> Result<()> {
    let repository = repo.open()?;
    let notices = Settings::load(&repository)?.notices(&repository, &Label::default());
    let submission = super::finish_despite_interruption(move || Ok(act(&repository)?))?;
    notices.inspect(|notices| notices.send(submissions::as_json(&submission)));
    if json {
        return terminal::print_json(&submissions::as_json(&submission));
    }
    terminal::print(submissions::describe(&submission))?;
    let is_rewrite = !submission.merged
        && submission.findings.iter().any(|finding| finding.cause == Cause::Rule(Rule::Rewrites));
    let dropped = match submission.state {
        State::Rejected => submission.new,
        State::Landed if is_rewrite => submission.old,
        _ => None,
    };
    if let Some(tip) = dropped {
        terminal::note(format_args!(
            "Until Git collects what this dropped, `git branch NAME {}` brings it back.",
            tip.short()
        ));
    }
    Ok(())
}
