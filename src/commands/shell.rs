//! `postern shell`: looking around in a task's sandbox.

use std::ffi::OsString;

use postern_app::error::{Error, Result};
use postern_app::running::ShellRequest;
use postern_app::signals;

use super::RepoArg;
use crate::check_output::{LiveOutput, Verdicts};
use crate::tasks;

/// Open a shell in a task's sandbox
///
/// It opens where the task's agent works or, if the task has never been run, where its checks do. Output reaches your
/// terminal unescaped, as with `ssh`.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  postern shell fix\n  postern shell fix --checks -- cargo test rounding\n  \
    postern shell --agent codex -- codex login --device-auth"
)]
pub struct Args {
    /// The task
    #[arg(value_name = "TASK", required_unless_present = "agent")]
    name: Option<String>,
    /// Open it where the checks run. Changes to tracked files there last only until it ends
    #[arg(long)]
    checks: bool,
    /// Open an empty sandbox in which to sign in to this agent, once for all of the repository's tasks
    #[arg(long, value_name = "AGENT", conflicts_with = "checks")]
    agent: Option<String>,
    /// A command to run in place of your shell
    #[arg(last = true)]
    command: Vec<OsString>,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let workspace = repo.open()?;
    let branch = || workspace.branch_of_task(args.name.as_deref().unwrap_or_default());
    let request = match args.agent {
        Some(agent) => ShellRequest::SignIn { agent },
        None if args.checks => ShellRequest::OfChecks(branch()?),
        None => ShellRequest::OfTask(branch()?),
    };
    signals::listen()?;
    let has_command = !args.command.is_empty();
    let report =
        workspace.run_shell(request, args.command, &mut LiveOutput::new(Verdicts::OnStderr))?;
    tasks::note_lacks(&report.lacks);
    match report.failure {
        Some(failure) if has_command => {
            Err(Error::failed(format!("the command failed ({failure})")))
        }
        _ => Ok(()),
    }
}
