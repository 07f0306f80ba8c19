//! Postern: a guarded gate between a Git repository and AI agents.
//!
//! This crate is the only one that knows the terminal, signals, the environment and the settings.
//! docs/architecture.md has the map.

mod auto_checks;
mod cli;
mod commands;
mod disturbed;
mod editors;
mod endpoint;
mod environment;
mod error;
mod events;
mod forge;
mod invitation;
mod label;
mod listener;
mod lossless;
mod model;
mod notice;
mod pager;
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
    match cli::Cli::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::report(&error);
            ExitCode::from(error.exit_code)
        }
    }
}
