//! `postern check`: running the owner's checks on a task, with their output as it comes.

use postern_app::error::{Error, Result};
use postern_app::signals;
use postern_tasks::CheckState;
use postern_text::{count, list};

use super::RepoArg;
use crate::check_output::{LiveOutput, Verdicts};
use crate::terminal;

/// Run your checks, such as tests, on a task
///
/// They run in a sandbox, on the task as it would be once merged. Checks are defined in the settings, which are in
/// .git/postern/config.toml. If there are none, it suggests some for this project.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern check fix")]
pub struct Args {
    /// The task
    #[arg(value_name = "TASK")]
    name: Option<String>,
    /// Start from a clean checkout and an empty home, without what earlier checks have built
    #[arg(long)]
    fresh: bool,
    /// Print each check's name and state as a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let workspace = repo.open()?;
    workspace.require_checks()?;
    let Some(name) = &args.name else {
        return Err(Error::usage("name the task to check").hint("`postern task list` shows them"));
    };
    let plan = workspace.plan_checks(&workspace.branch_of_task(name)?, None)?;
    for held in plan.left_out() {
        terminal::warn(format_args!(
            "submission {} is held, so it is not part of what is checked",
            held.number
        ));
    }
    signals::listen()?;
    let mut output =
        LiveOutput::new(if args.json { Verdicts::OnStderr } else { Verdicts::OnStdout });
    if args.fresh {
        workspace.discard_sandbox(&plan, &mut output)?;
    }
    let outcomes = workspace.run_checks(&plan, &mut output)?;
    if args.json {
        terminal::print_json(&outcomes)?;
    }
    let failures = outcomes.iter().filter(|outcome| outcome.state == CheckState::Failed);
    let failed: Vec<_> = failures.map(|outcome| &outcome.name).collect();
    if failed.is_empty() {
        return Ok(());
    }
    let hint = format!(
        "the agent can see that, and `postern comment {} TEXT` tells it more",
        plan.task_name()
    );
    Err(Error::failed(format!("{} failed: {}", count(failed.len(), "check"), list(failed)))
        .hint(hint))
}
