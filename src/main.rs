//! Postern: a guarded gate between a Git repository and AI agents.
//!
//! This crate is the only one that knows the terminal, signals, the environment and the settings.
//! docs/architecture.md has the map.

mod auto_checks;
mod cli;
mod commands;
mod disturbed;
mod endpoint;
mod environment;
mod error;
mod events;
mod forge;
mod hints;
mod hosts;
mod invitation;
mod label;
mod listener;
mod lossless;
mod model;
mod notice;
mod pager;
mod secrets;
mod settings;
mod sharing;
mod signals;
mod submissions;
mod tasks;
mod terminal;
mod text;
mod worker;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let cli = match cli::Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            // Clap quotes a word that it doesn't expect, which may be a token whose quotes were forgotten.
            let message = error.to_string();
            let redacted = postern_relay::redact(&message);
            if redacted == message || !error.use_stderr() {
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
            ExitCode::from(error.exit_code)
        }
    }
}
