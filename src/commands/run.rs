//! `postern run`: an agent works on a task, and is woken until the task is over.

use std::ffi::OsString;

use postern_app::Workspace;
use postern_app::background::announce_start;
use postern_app::error::{Error, Result};
use postern_app::running::{ClaimedRun, RunEnd, RunRequest, TakenUp, take_up_all};
use postern_text::{escape, quote};

use super::RepoArg;
use super::new_task::{self, NewTaskFlags};
use crate::{background, front_end, terminal};

/// Put an agent to work on a task, in a sandbox
///
/// With a title, it makes the task first. The agent is woken for your comments and for failed checks, until the task is
/// merged or closed. The agent, its model and its sandbox are as they were last time, unless you give them.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  postern run fix 'Round prices half up' --agent codex\n  \
    postern run port 'Port the parser' --body-file plan.md --detach\n  postern run docs 'Document it' --after port --detach\n  \
    postern run fix -- ssh box\n  postern run --all")]
pub struct Args {
    /// The task, or a short name for a new one, as in fix
    #[arg(value_name = "TASK", required_unless_present = "all")]
    name: Option<String>,
    /// What is to be done, in one line, for a new task
    title: Option<String>,
    #[command(flatten)]
    new_task: NewTaskFlags,
    /// The agent: claude, codex, copilot, gemini, opencode, or one that the settings define [default: the one that the
    /// settings choose, or the only one installed]
    #[arg(long, value_name = "AGENT")]
    agent: Option<String>,
    /// The model, by the name that its API knows [default: the agent's own]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Return once the agent has started, and leave the run in the background
    #[arg(long)]
    detach: bool,
    /// Resume, in the background, every run and connection that wasn't stopped on purpose
    #[arg(long, conflicts_with_all = ["name", "body", "body_file", "issue", "base", "after", "agent", "model", "dir", "own_sandbox", "command"])]
    all: bool,
    /// With COMMAND: the clone's folder in your sandbox [default: REPOSITORY-TASK, where the shell starts]
    #[arg(long, value_name = "PATH", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    dir: Option<String>,
    /// Use Postern's own sandbox, although the last run used one of yours
    #[arg(long, conflicts_with_all = ["command", "dir"])]
    own_sandbox: bool,
    #[arg(long, hide = true)]
    in_background: bool,
    /// Work in a sandbox of your own, which this command enters, such as `ssh box`. Postern's own flags come before the --
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let Some(name) = args.name.clone() else {
        return report_taken_up(&take_up_all(
            repo.open_if_any()?,
            repo.path.is_none(),
            &front_end::reporter(),
        )?);
    };
    let workspace = repo.open_with(front_end::reporter_for_run(!args.in_background))?;
    if args.in_background {
        let claimed = workspace.claim_stored_run(&workspace.branch_of_task(&name)?)?;
        return claimed.carry_out(&announce_start).map(drop);
    }
    let is_detaching = args.detach;
    let claimed = claim(&workspace, name, args)?;
    let name = quote(claimed.task_name());
    if is_detaching {
        let started = claimed.detach()?.wait()?;
        background::relay(&started)?;
        if started.exit_code.is_none() {
            terminal::note(format_args!(
                "{name} is running. `postern watch {name}` shows its agent, and `postern stop {name}` ends it."
            ));
        }
        return Ok(());
    }
    if let RunEnd::Stopped | RunEnd::Interrupted = claimed.carry_out(&|| {})? {
        terminal::note(format_args!(
            "The agent's work and memory are kept. `postern run {name}` goes on from here."
        ));
    }
    Ok(())
}

/// A new task is made only once its agent is known to be ready.
fn claim(workspace: &Workspace, name: String, args: Args) -> Result<ClaimedRun<'_>> {
    let request = RunRequest {
        agent: args.agent,
        model: args.model,
        way_in: args.command,
        folder: args.dir,
        wants_own_sandbox: args.own_sandbox,
    };
    if args.title.is_some() || args.new_task.issue.is_some() {
        let choice = workspace.choose_run(None, request)?;
        let new = args.new_task.describe(workspace, name, args.title)?;
        // After a start that has failed, people mend the cause and repeat the command.
        if let Some(branch) = workspace.failed_start_like(&new)? {
            return workspace.claim_run(&branch, choice);
        }
        let task = new_task::add(workspace, &new)?.task;
        let base = task.base.as_ref().map_or("", |base| base.as_str());
        let source = task.after.as_deref().unwrap_or(base);
        terminal::note(escape(&format!("Made {} from {source}.", task.branch)));
        return workspace.claim_run(&task.branch, choice);
    }
    let with_title = if name.contains(' ') {
        format!("postern run NAME {}", quote(&name))
    } else {
        format!("postern run {} 'What is to be done'", quote(&name))
    };
    if args.new_task.is_any_given() {
        return Err(Error::usage(
            "--body, --body-file, --base and --after are for a new task, which needs a title",
        )
        .hint(format!("give one, as in: {with_title}")));
    }
    let branch = workspace.branch_of_task(&name).map_err(|error| {
        let usual = terminal::hint_for(&error).unwrap_or_default();
        error.hint(format!("{usual}\nto make the task and run it: {with_title}"))
    })?;
    workspace.claim_run(&branch, workspace.choose_run(Some(&branch), request)?)
}

pub fn report_taken_up(taken_up: &[TakenUp]) -> Result<()> {
    if taken_up.is_empty() {
        terminal::note("There is no run or connection to take up.");
    }
    let mut failures = 0;
    for TakenUp { repository, task_name, command, started } in taken_up {
        let what = escape(&format!("{repository}: `postern {command} {task_name}`"));
        if matches!(started.exit_code, Some(1..)) {
            failures += 1;
            terminal::note(format_args!("{what} has failed:\n{}", started.stderr.trim_end()));
        } else {
            terminal::note(format_args!("{what} has been taken up."));
        }
    }
    if failures > 0 {
        return Err(Error::failed(format!(
            "{failures} of {} could not be taken up",
            taken_up.len()
        )));
    }
    Ok(())
}
