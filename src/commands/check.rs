//! `postern check`: running the owner's checks on a task, with their output as it comes.

use postern_app::error::{Error, Result};
use postern_app::signals;
use postern_tasks::{Check, CheckState, CheckWatcher};
use postern_text::{count, escape, escape_lines, list};

use super::RepoArg;
use crate::tasks;
use crate::terminal::{self, BOLD};

/// Run the settings' checks on a task merged into its base. This runs the agent's code as you, so it stops at commits that came after you last looked
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern check fix")]
pub struct Args {
    /// The task
    name: String,
    /// Print each check's name and state as a JSON array
    #[arg(long)]
    json: bool,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let workspace = repo.open()?;
    let plan = workspace.plan_checks(&workspace.branch_of_task(&args.name)?, None)?;
    for held in plan.left_out() {
        terminal::warn(format_args!(
            "submission {} is held, so it is not part of what is checked",
            held.number
        ));
    }
    signals::listen()?;
    let mut output =
        LiveOutput { unfinished: Vec::new(), is_mid_line: false, prints_results: !args.json };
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

/// The agent's code prints the output, so it is escaped, and each line is marked.
struct LiveOutput {
    /// The start of a character whose end has not come yet.
    unfinished: Vec<u8>,
    is_mid_line: bool,
    prints_results: bool,
}

impl CheckWatcher for LiveOutput {
    fn started(&mut self, check: &Check) {
        terminal::note(format_args!(
            "{BOLD}{}{BOLD:#}: {}",
            escape(&check.name),
            escape(check.run.trim())
        ));
    }

    fn printed(&mut self, output: &[u8]) {
        let mut bytes = [&std::mem::take(&mut self.unfinished), output].concat();
        let tail = bytes.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        self.unfinished = bytes.split_off(bytes.len() - tail);
        let text = escape_lines(&String::from_utf8_lossy(&bytes).replace("\r\n", "\n"));
        let mut shown = String::new();
        for piece in text.split_inclusive('\n') {
            if !self.is_mid_line {
                shown += "  | ";
            }
            shown += piece;
            self.is_mid_line = !piece.ends_with('\n');
        }
        terminal::note_part(&shown);
    }

    fn ended(&mut self, check: &Check, failure: Option<&str>) {
        self.unfinished.clear();
        if std::mem::take(&mut self.is_mid_line) {
            terminal::note("");
        }
        if self.prints_results {
            // The exit code still says how the checks went.
            let _ = terminal::print(tasks::check_verdict(check, failure));
        }
    }

    fn wants_to_stop(&self) -> bool {
        signals::has_interrupted()
    }
}
