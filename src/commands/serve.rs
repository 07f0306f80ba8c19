//! `postern serve`: an MCP server on stdio.

use std::sync::Arc;

use clap::Subcommand;
use postern_relay::{Agent, Branch, Relay};
use postern_server::tools;
use postern_server::transport::stdio;

use super::RepoArg;
use crate::error::{Error, Result};
use crate::label::Label;
use crate::settings::Settings;
use crate::sharing;

/// Run an MCP server on stdio, for an editor or a proxy to start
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
            relay(repo, branch, sharing::review_flag(review, no_review))
        }
        Server::Tracker(args) => super::serve_tracker::run(repo, args),
        Server::Starter => {
            super::block_on(super::serve_stdio(tools::starter::server(), stdio::MAX_MESSAGE_SIZE))
        }
    }
}

pub fn relay(repo: &RepoArg, branch: Branch, review_flag: Option<bool>) -> Result<()> {
    let repository = repo.open()?;
    let (mut settings, label) = (Settings::load(&repository)?, Label::default());
    settings.review_flag = review_flag;
    let options = settings.relay_options(&repository, &label);
    // Stdin carries MCP, so the owner can't be asked about a secret here.
    let relay = Relay::for_branch(repository, branch, options)
        .and_then(|relay| relay.check_for_secrets(&Agent::on_stdio()).map(|()| relay));
    let relay = Arc::new(relay.map_err(|error| Error::from(error).at_start_up())?);
    let tasks = sharing::task_service(&relay, settings.on_task, &label);
    let tools = tools::relay::tools(&tasks, Some(Agent::on_stdio()), settings.limits.reply);
    let serving = super::serve_stdio(tools::relay::server(tools), settings.limits.message);
    super::block_on(sharing::looking_after(relay, serving))
}
