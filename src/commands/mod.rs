//! One file a command: its arguments, and a `run` that calls a use case and prints the result.

pub mod ask;
pub mod check;
pub mod comment;
pub mod completions;
pub mod connect;
pub mod decide;
pub mod diff;
pub mod doctor;
pub mod install;
pub mod log;
pub mod man;
pub mod mcp;
pub mod merge;
mod new_task;
pub mod prune;
pub mod report;
pub mod review;
pub mod run;
pub mod serve;
mod serve_tracker;
pub mod service;
pub mod share;
pub mod shell;
pub mod status;
pub mod stop;
pub mod task;
pub mod token;
pub mod watch;

use std::path::{Path, PathBuf};

use postern_app::error::{Context, Error, Result};
use postern_app::workspace::IfBusy;
use postern_app::{Reporter, Workspace, signals};

use crate::{front_end, terminal};

/// The heading in the help of the flags that every command takes.
pub const GLOBAL_OPTIONS: &str = "Global options";

#[derive(clap::Args)]
pub struct RepoArg {
    /// The repository [default: the one around the current folder]
    #[arg(
        long = "repo",
        visible_alias = "local",
        value_name = "PATH",
        global = true,
        help_heading = GLOBAL_OPTIONS,
        display_order = 100
    )]
    pub path: Option<PathBuf>,
}

impl RepoArg {
    /// Opens the repository, once any landing that is under way has ended.
    pub fn open(&self) -> Result<Workspace> {
        self.open_with(front_end::reporter())
    }

    /// As [`Self::open`], for a command that words its news in its own way.
    pub fn open_with(&self, reporter: Reporter) -> Result<Workspace> {
        Workspace::open(self.path_or_here(), IfBusy::Wait, reporter)
    }

    /// As [`Self::open`], but it never waits.
    pub fn open_at_once(&self) -> Result<Workspace> {
        Workspace::open(self.path_or_here(), IfBusy::GoOn, front_end::reporter())
    }

    /// For a command that also works outside a repository, unless one was named.
    pub fn open_if_any(&self) -> Result<Option<Workspace>> {
        match self.open() {
            Ok(workspace) => Ok(Some(workspace)),
            Err(_) if self.path.is_none() => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// For a command that was given `--all`.
    pub fn refuse_with_all(&self) -> Result<()> {
        if self.path.is_some() {
            return Err(Error::usage("--all is for every saved repository, and --repo for one")
                .hint("give only one of them"));
        }
        Ok(())
    }

    fn path_or_here(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new("."))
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
