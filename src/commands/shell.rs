//! `postern shell`: looking around in a task's sandbox.

use std::ffi::OsString;

use postern_app::error::{Error, Result};
use postern_app::signals;

use super::RepoArg;
use crate::check_output::{LiveOutput, Verdicts};
use crate::tasks;

/// Open a shell in what a task's checks see. Changes to tracked files last only until it ends
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  postern shell fix\n  postern shell fix -- cargo test rounding"
)]
pub struct Args {
    /// The task
    name: String,
    /// A command to run in place of your shell
    #[arg(last = true)]
    command: Vec<OsString>,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let workspace = repo.open()?;
    let branch = workspace.branch_of_task(&args.name)?;
    signals::listen()?;
    let has_command = !args.command.is_empty();
    let report =
        workspace.run_shell(&branch, args.command, &mut LiveOutput::new(Verdicts::OnStderr))?;
    tasks::note_lacks(&report.lacks);
    match report.failure {
        Some(failure) if has_command => {
            Err(Error::failed(format!("the command failed ({failure})")))
        }
        _ => Ok(()),
    }
}
