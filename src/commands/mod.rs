//! One file a command: its arguments, and a `run` that calls the crates and prints the result.

pub mod ask;
pub mod decide;
pub mod diff;
pub mod generate;
pub mod install;
pub mod log;
pub mod mcp;
pub mod report;
pub mod serve;
mod serve_tracker;
pub mod share;
pub mod status;
pub mod token;

use std::path::PathBuf;

use postern_relay::Repository;

use crate::error::{Context, Error, Result};
use crate::terminal;
use crate::transport::{hung_up, interrupted};

#[derive(clap::Args)]
pub struct RepoArg {
    /// The repository [default: the one around the current folder]
    #[arg(
        long = "repo",
        visible_alias = "local",
        value_name = "PATH",
        global = true,
        display_order = 100
    )]
    pub path: Option<PathBuf>,
}

impl RepoArg {
    /// Opens the repository, and settles any landing that a crash cut short.
    pub fn open(&self) -> Result<Repository> {
        let repository = Repository::open(self.path.as_deref().unwrap_or(".".as_ref()));
        let repository = repository.map_err(|error| Error::from(error).at_start_up())?;
        // The owner must still be able to look around and revoke tokens. Nothing can land until it is settled.
        if let Err(error) = repository.recover() {
            terminal::warn(format_args!(
                "a landing that was cut short can't be settled yet: {}",
                Error::from(error)
            ));
        }
        Ok(repository)
    }

    /// For a command that also works outside a repository, unless one was named.
    pub fn open_if_any(&self) -> Result<Option<Repository>> {
        self.open().map(Some).or_else(|error| self.path.as_ref().map_or(Ok(None), |_| Err(error)))
    }
}

/// Runs a command's async part, then waits for any blocking work that it started, such as a landing.
fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Runtime::new().context("cannot start the async runtime")?.block_on(work)
}

/// As [`block_on`], for work that starts a server. That is in a process group of its own, where Ctrl-C
/// doesn't reach it, so dropping `work` is what ends it.
fn until_interrupted<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    block_on(async {
        let interrupted = interrupted().context("cannot listen for signals")?;
        let hung_up = hung_up().context("cannot listen for signals")?;
        tokio::select! {
            outcome = work => outcome,
            () = interrupted => Err(Error::failed("interrupted")),
            () = hung_up => Err(Error::failed("the terminal has closed")),
        }
    })
}
