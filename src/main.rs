//! Postern: a guarded gate between a Git repository and AI agents.
//!
//! This crate takes arguments and prints text. The use cases are in `postern_app`, and docs/architecture.md has the map.

mod background;
mod check_output;
mod cli;
mod commands;
mod commit_message;
mod flags;
mod front_end;
mod help;
mod hints;
mod hosts;
mod logging;
mod mcp_hints;
mod meter;
mod model;
mod pager;
mod paths;
mod runs;
mod secrets;
mod submissions;
mod survey;
mod tasks;
mod terminal;
mod this_program;
mod typed_text;

use std::process::ExitCode;

fn main() -> ExitCode {
    if let Some(code) = postern_sandbox::run_as_first_process_if_asked(postern_tasks::fill_checkout)
    {
        return code;
    }
    let cli = match cli::Cli::from_arguments() {
        Ok(cli) => cli,
        Err(help_or_version) if !help_or_version.use_stderr() => help_or_version.exit(),
        Err(error) => {
            // Clap quotes a word that it doesn't expect, which may be a token whose quotes were forgotten.
            let message = error.to_string();
            let redacted = postern_relay::redact(&message);
            if redacted == message {
                error.exit();
            }
            terminal::note(redacted.trim_end());
            return ExitCode::from(2);
        }
    };
    match cli.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::report(&error);
            ExitCode::from(if error.is_usage { 2 } else { 1 })
        }
    }
}
