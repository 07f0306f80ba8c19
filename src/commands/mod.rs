//! One file a command: its arguments, and a `run` that calls the crates and prints the result.

pub mod ask;
pub mod check;
pub mod comment;
pub mod connect;
pub mod decide;
pub mod diff;
pub mod generate;
pub mod install;
pub mod log;
pub mod mcp;
pub mod merge;
pub mod prune;
pub mod report;
pub mod review;
pub mod serve;
mod serve_tracker;
pub mod service;
pub mod share;
pub mod status;
pub mod task;
pub mod token;

use std::path::PathBuf;

use bytesize::ByteSize;
use postern_relay::{Owner, Repository};
use postern_server::tools::McpServer;
use postern_server::transport::stdio;

use crate::error::{Context, Error, Result};
use crate::{signals, terminal};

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
        self.find().inspect(|it| warn_if_unsettled(Owner::of(it).recover()))
    }

    /// As [`Self::open`], but it never waits for a landing that is under way.
    pub fn open_at_once(&self) -> Result<Repository> {
        self.find().inspect(|it| warn_if_unsettled(Owner::of(it).recover_unless_busy()))
    }

    fn find(&self) -> Result<Repository> {
        let repository = Repository::open(self.path.as_deref().unwrap_or(".".as_ref()));
        repository.map_err(|error| Error::from(error).at_start_up())
    }

    /// For a command that was given `--all`.
    pub fn refuse_with_all(&self) -> Result<()> {
        let both = || {
            Error::usage("--all is for every saved repository, and --repo for one")
                .hint("give only one of them")
        };
        self.path.as_ref().map_or(Ok(()), |_| Err(both()))
    }

    /// For a command that also works outside a repository, unless one was named.
    pub fn open_if_any(&self) -> Result<Option<Repository>> {
        self.open().map(Some).or_else(|error| self.path.as_ref().map_or(Ok(None), |_| Err(error)))
    }
}

/// If recovery fails, the owner must still be able to look around and revoke tokens. Nothing can land until it succeeds.
fn warn_if_unsettled(recovery: postern_relay::Result<()>) {
    if let Err(error) = recovery {
        let error = Error::from(error);
        terminal::warn(format_args!("a landing that was cut short can't be settled yet: {error}"));
    }
}

/// Runs a command's async part, then waits for any blocking work that it started, such as a landing.
fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::runtime::Runtime::new().context("cannot start the async runtime")?.block_on(work)
}

/// As [`block_on`], for work that starts a server. That is in a process group of its own, where Ctrl-C
/// doesn't reach it, so dropping `work` is what ends it.
fn until_interrupted<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    signals::listen()?;
    block_on(async {
        tokio::select! {
            outcome = work => outcome,
            () = signals::interrupted() => Err(Error::failed("interrupted")),
        }
    })
}

/// Neither Ctrl-C nor a closing terminal cuts a landing short. A second Ctrl-C does, as a crash would.
fn finish_despite_interruption<T: Send + 'static>(
    act: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    signals::listen()?;
    let (sender, outcome) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || drop(sender.send(act())));
    let insisted = async {
        signals::interrupted().await;
        terminal::note("Stopping, once this is done. Another Ctrl-C stops at once.");
        signals::insisted().await;
    };
    block_on(async {
        tokio::select! {
            outcome = outcome => outcome.context("the decision ended without a result")?,
            () = insisted => Err(Error::failed("interrupted").hint("`postern status` finishes or undoes what was begun")),
        }
    })
}

/// Serves MCP on stdio until stdin ends or a signal asks Postern to stop.
async fn serve_stdio(server: McpServer, message_limit: ByteSize) -> Result<()> {
    signals::listen()?;
    let served = stdio::serve(server, message_limit, signals::interrupted()).await;
    served.context("the MCP server stopped")
}
