//! `postern log`: the journal, newest first.

use postern_relay::Owner;

use super::RepoArg;
use crate::error::Result;
use crate::{submissions, terminal};

const SHOWN_BY_DEFAULT: usize = 30;

/// List submissions, newest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern log -n 5")]
pub struct Args {
    /// How many to list [default: 30; with --json, all]
    #[arg(short = 'n', long, value_name = "COUNT")]
    limit: Option<usize>,
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let limit = args.limit.unwrap_or(if args.json { usize::MAX } else { SHOWN_BY_DEFAULT });
    let newest = Owner::of(&repo.open()?).newest_submissions(limit)?;
    if args.json {
        return terminal::print_json(&newest.iter().map(submissions::as_json).collect::<Vec<_>>());
    }
    newest.iter().try_for_each(|submission| terminal::print(submissions::describe(submission)))?;
    match (newest.last().map(|oldest| oldest.number), args.limit) {
        (None, None) => terminal::note("There are no submissions yet."),
        (Some(2..), None) => terminal::note(format_args!(
            "There are older ones: `postern log -n {}` lists them all.",
            newest[0].number
        )),
        _ => {}
    }
    Ok(())
}
