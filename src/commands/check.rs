//! `postern check`: running the owner's checks on a task, with their output as it comes.

use postern_tasks::{Check, CheckWatcher};
use postern_text::{count, escape, escape_lines, list};
use serde_json::json;

use super::RepoArg;
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::terminal::{self, BOLD};
use crate::{environment, signals, tasks};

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
    let repository = repo.open()?;
    let settings = Settings::load(&repository)?;
    let tasks = settings.tasks(&repository)?;
    let task = tasks.at_rest(&tasks.branch_named(&args.name)?)?;
    if settings.checks.is_empty() {
        let file = repository.state_folder().join("config.toml");
        let hint = format!(
            "add one to {}:\n[[check]]\nname = \"tests\"\nrun = \"make test\"",
            file.display()
        );
        return Err(Error::usage("the settings have no checks").hint(hint));
    }
    for held in &task.held {
        terminal::warn(format_args!(
            "submission {} is held, so it is not part of what is checked",
            held.number
        ));
    }
    signals::listen()?;
    let mut live = Live { unfinished: Vec::new(), is_mid_line: false, prints_results: !args.json };
    let passes = tasks.run_checks(
        &task,
        &settings.checks,
        &environment::checks_folder(&repository),
        &mut live,
    )?;
    let results = || settings.checks.iter().zip(&passes);
    if args.json {
        let result = |(check, has_passed): (&Check, &bool)| json!({"name": check.name, "state": if *has_passed { "passed" } else { "failed" }});
        terminal::print_json(&results().map(result).collect::<Vec<_>>())?;
    }
    let failed: Vec<_> =
        results().filter(|(_, has_passed)| !**has_passed).map(|(check, _)| &check.name).collect();
    if failed.is_empty() {
        return Ok(());
    }
    let hint =
        format!("the agent can see that, and `postern comment {} TEXT` tells it more", task.name());
    Err(Error::failed(format!("{} failed: {}", count(failed.len(), "check"), list(failed)))
        .hint(hint))
}

/// The agent's code prints the output, so it is escaped, and each line is marked.
struct Live {
    /// The start of a character whose end has not come yet.
    unfinished: Vec<u8>,
    is_mid_line: bool,
    prints_results: bool,
}

impl CheckWatcher for Live {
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
            shown.extend([if self.is_mid_line { "" } else { "  | " }, piece]);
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
