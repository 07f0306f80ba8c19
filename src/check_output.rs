//! A check on a terminal, as it runs. The agent's code prints the output, so it is escaped, and each line is marked.

use postern_app::signals;
use postern_tasks::{Check, CheckReport, CheckWatcher};
use postern_text::{escape, escape_lines};

use crate::tasks;
use crate::terminal::{self, BOLD};

/// Where each check's verdict goes.
#[derive(Clone, Copy)]
pub enum Verdicts {
    /// They are the command's result.
    OnStdout,
    OnStderr,
}

pub struct LiveOutput {
    /// The start of a character whose end has not come yet.
    unfinished: Vec<u8>,
    is_mid_line: bool,
    verdicts: Verdicts,
    /// Without a check, a set-up that fails must be reported by itself.
    has_check: bool,
}

impl LiveOutput {
    pub fn new(verdicts: Verdicts) -> Self {
        Self { unfinished: Vec::new(), is_mid_line: false, verdicts, has_check: false }
    }

    fn end_line(&mut self) {
        self.unfinished.clear();
        if std::mem::take(&mut self.is_mid_line) {
            terminal::note("");
        }
    }
}

impl Drop for LiveOutput {
    fn drop(&mut self) {
        self.end_line();
    }
}

impl CheckWatcher for LiveOutput {
    fn waiting(&mut self) {
        terminal::note("Waiting for another check or shell of this task to end.");
    }

    fn started(&mut self, check: &Check) {
        self.has_check = true;
        terminal::note(format_args!(
            "{BOLD}{}{BOLD:#}: {}",
            escape(&check.name),
            escape(check.run.trim())
        ));
    }

    fn setting_up(&mut self, command: &str) {
        terminal::note(format_args!("Setting up the sandbox: {}", escape(command.trim())));
    }

    fn setup_ended(&mut self, report: &CheckReport) {
        self.end_line();
        match &report.failure {
            None => terminal::note("The sandbox is set up."),
            Some(failure) if !self.has_check => {
                terminal::warn(format_args!("the sandbox's setup failed ({failure})"));
                tasks::note_lacks(&report.lacks);
            }
            Some(_) => {}
        }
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

    fn ended(&mut self, check: &Check, report: &CheckReport) {
        self.end_line();
        let verdict = tasks::check_verdict(check, report.failure.as_deref());
        match self.verdicts {
            // The exit code still says how the checks went.
            Verdicts::OnStdout => _ = terminal::print(verdict),
            Verdicts::OnStderr => terminal::note(verdict),
        }
        tasks::note_lacks(&report.lacks);
    }

    fn wants_to_stop(&self) -> bool {
        signals::has_interrupted()
    }
}
