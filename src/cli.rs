//! The command line. Help and docs/reference.md both come from these definitions.

use clap::{Parser, Subcommand};

use crate::commands;
use crate::error::Result;

/// A guarded gate between a Git repository and AI agents
#[derive(Parser)]
#[command(
    name = "postern",
    version,
    max_term_width = 100,
    after_help = "Example:\n  postern share"
)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Serve(commands::serve::Args),
}

impl Cli {
    pub fn run(self) -> Result<()> {
        match self.command {
            Command::Serve(args) => commands::serve::run(args),
        }
    }
}
