//! `postern mcp`: a client and test runner for any MCP server.

mod arguments;
mod call;
mod call_flags;
mod check;
pub mod connection;
mod keyboard;
mod list;
mod live_display;
mod prompt;
mod questions;
mod read;
mod server_flags;
mod server_output;
mod signature;
mod test;

use clap::Subcommand;
use postern_app::error::Result;

/// List, call, test and check any MCP server
///
/// It speaks stdio and Streamable HTTP, in revisions 2024-11-05 to 2026-07-28. It has no OAuth, so pass a token with
/// --header, and it follows redirects only within the URL's origin. It doesn't support the old HTTP+SSE transport,
/// long-running tasks, completions, or tools within sampling.
///
/// One message from a server may be 256 MiB of UTF-8, nested 128 deep. Integers beyond 64 bits are rounded, and a number
/// beyond a 64-bit float makes its message unreadable.
///
/// When a command ends, it closes the input of a server that it started. If that still runs a second later, its process
/// group gets SIGTERM, and after another second SIGKILL.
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
