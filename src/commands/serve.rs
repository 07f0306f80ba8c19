//! `postern serve`: an MCP server on stdio.

use clap::Subcommand;
use postern_app::error::Result;
use postern_app::sharing::{StdioRelay, serve_stdio};
use postern_relay::Branch;
use postern_server::tools;
use postern_server::transport::stdio;

use super::RepoArg;
use crate::flags;

/// Run an MCP server on stdio, for an editor to start
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern serve starter")]
pub struct Args {
    #[command(subcommand)]
    server: Server,
}

#[derive(Subcommand)]
enum Server {
    /// Serve the relay and file tools for one existing branch, from its tip on
    #[command(after_help = "Example:\n  postern serve relay --repo ~/src/shop --branch agent/work")]
    Relay {
        /// The branch that the agent reads and writes
        #[arg(long, value_name = "NAME")]
        branch: Branch,
        /// Hold every submission for review, from now until --no-review
        #[arg(long)]
        review: bool,
        /// Stop holding every submission
        #[arg(long, conflicts_with = "review")]
        no_review: bool,
    },
    Tracker(super::serve_tracker::Args),
    /// Serve `add` and `subtract`, to see that a client is wired up
    #[command(after_help = r#"Example:
  echo '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"add","arguments":{"a":2,"b":3}}}' | postern serve starter"#)]
    Starter,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    match args.server {
        Server::Relay { branch, review, no_review } => {
            relay(repo, branch, flags::review_flag(review, no_review))
        }
        Server::Tracker(args) => super::serve_tracker::run(repo, args),
        Server::Starter => {
            super::block_on(serve_stdio(tools::starter::server(), stdio::MAX_MESSAGE_SIZE))
        }
    }
}

pub fn relay(repo: &RepoArg, branch: Branch, review_flag: Option<bool>) -> Result<()> {
    let workspace = repo.open()?;
    let _span = tracing::info_span!("repository", name = %workspace.repository().name()).entered();
    let relay = StdioRelay::open(&workspace, branch, review_flag)?;
    super::block_on(relay.serve())
}
