//! `postern completions` and `postern man`, from the same definitions as `--help`.

use std::path::{Path, PathBuf};

use clap_complete::Shell;
use postern_app::error::{Context, Result};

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

pub fn completions(mut command: clap::Command, args: Completions) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "postern", &mut script);
    terminal::print(String::from_utf8_lossy(&script).trim_end())
}

pub fn man(command: clap::Command, Man { folder }: Man) -> Result<()> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let written = std::fs::create_dir_all(&folder).and_then(|()| write_pages(&command, &folder));
    written.context(format!("cannot write the man pages to {}", folder.display()))
}

/// As `clap_mangen::generate_to`, which has no way to put the version in a subcommand's footer.
fn write_pages(command: &clap::Command, folder: &Path) -> std::io::Result<()> {
    let page = clap_mangen::Man::new(command.clone());
    page.source(concat!("postern ", env!("CARGO_PKG_VERSION"))).generate_to(folder)?;
    command.get_subcommands().try_for_each(|inner| write_pages(inner, folder))
}
