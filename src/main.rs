//! Postern: a guarded gate between a Git repository and AI agents.
//!
//! This crate is the only one that knows the terminal, the environment and MCP serving.
//! docs/architecture.md has the map.

mod cli;
mod commands;
mod disturbed;
mod editors;
mod environment;
mod error;
mod events;
mod forge;
mod model;
mod notice;
mod settings;
mod signals;
mod submissions;
mod terminal;
mod text;
mod tools;
mod transport;
mod turns;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    match cli::Cli::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => error.report(),
    }
}
