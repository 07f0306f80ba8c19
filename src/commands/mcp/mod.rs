//! `postern mcp`: a client and test runner for any MCP server.

mod arguments;
mod call;
mod check;
pub mod connection;
mod failure;
mod keyboard;
mod list;
mod live;
mod prompt;
mod questions;
mod read;
mod server;
mod session;
mod signature;
mod test;

use clap::Subcommand;
use postern_app::error::Result;

/// List, call, test and check any MCP server
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern mcp call add a=2 b=3 -- postern serve starter")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    List(list::Args),
    Call(call::Args),
    Read(read::Args),
    Prompt(prompt::Args),
    Test(test::Args),
    Check(check::Args),
}

pub fn run(args: Args) -> Result<()> {
    super::until_interrupted(async {
        match args.command {
            Command::List(args) => list::run(args).await,
            Command::Call(args) => call::run(args).await,
            Command::Read(args) => read::run(args).await,
            Command::Prompt(args) => prompt::run(args).await,
            Command::Test(args) => test::run(args).await,
            Command::Check(args) => check::run(args).await,
        }
    })
}
