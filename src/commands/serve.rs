//! `postern serve`: an MCP server on stdio.

use clap::Subcommand;

use crate::error::Result;
use crate::tools;
use crate::transport::stdio;

/// Run an MCP server on stdio, for an editor or a proxy to start
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern serve starter")]
pub struct Args {
    #[command(subcommand)]
    server: Server,
}

#[derive(Subcommand)]
enum Server {
    /// Serve `add` and `subtract`, to see that a client is wired up
    #[command(after_help = r#"Example:
  echo '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"add","arguments":{"a":2,"b":3}}}' | postern serve starter"#)]
    Starter,
}

pub fn run(args: Args) -> Result<()> {
    match args.server {
        Server::Starter => {
            super::block_on(stdio::serve(tools::starter::server(), stdio::MESSAGE_LIMIT))
        }
    }
}
