//! `postern completions` and `postern man`, from the same definitions as `--help`.

use std::path::PathBuf;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::Cli;
use crate::error::{Context, Result};
use crate::terminal;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  postern completions bash > ~/.local/share/bash-completion/completions/postern"
)]
pub struct Completions {
    /// The shell
    shell: Shell,
}

/// Write the man pages into a folder
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern man ~/.local/share/man/man1")]
pub struct Man {
    /// It is made if it doesn't exist
    folder: PathBuf,
}

pub fn completions(args: Completions) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "postern", &mut script);
    terminal::print(String::from_utf8_lossy(&script).trim_end())
}

pub fn man(Man { folder }: Man) -> Result<()> {
    let written = std::fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder));
    written.context(format!("cannot write the man pages to {}", folder.display()))
}
