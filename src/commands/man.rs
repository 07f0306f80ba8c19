//! `postern man`: man pages, from the same definitions as `--help`.

use std::path::{Path, PathBuf};

use postern_app::error::{Context, Result};

/// Write the man pages into a folder
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern man ~/.local/share/man/man1")]
pub struct Args {
    /// The folder, which is made if it doesn't exist
    folder: PathBuf,
}

pub fn run(postern: clap::Command, Args { folder }: Args) -> Result<()> {
    let mut postern = postern.disable_help_subcommand(true);
    postern.build();
    let written = std::fs::create_dir_all(&folder).and_then(|()| write_pages(&postern, &folder));
    written.context(format!("cannot write the man pages to {}", folder.display()))
}

/// As `clap_mangen::generate_to`, which has no way to put the version in a subcommand's footer.
fn write_pages(command: &clap::Command, folder: &Path) -> std::io::Result<()> {
    let page = clap_mangen::Man::new(command.clone());
    page.source(concat!("postern ", env!("CARGO_PKG_VERSION"))).generate_to(folder)?;
    command.get_subcommands().try_for_each(|inner| write_pages(inner, folder))
}
