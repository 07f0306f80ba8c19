//! `postern mcp prompt`: one prompt, filled in.

use postern_app::error::Result;
use postern_probe::{PromptResult, find_prompt};
use postern_text::escape;

use super::arguments::{read_pairs, refuse_two_readers_of_stdin};
use super::call_flags::CallFlags;
use super::connection::with_connection;
use super::server_flags::usage;
use crate::terminal::{self, BOLD};

/// Fill in one prompt, and print its messages
#[derive(clap::Args)]
#[command(override_usage = usage("prompt <NAME> [KEY=VALUE]..."))]
#[command(after_help = "Example:\n  postern mcp prompt review code=@main.py -- python server.py")]
pub struct Args {
    /// The prompt's name
    name: String,
    /// Its arguments, which are always strings. KEY=@FILE takes a file's text, KEY=@- takes stdin, and @@ is a plain @
    #[arg(value_name = "KEY=VALUE")]
    arguments: Vec<String>,
    /// Print the whole result, as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: CallFlags,
}

pub async fn run(args: Args) -> Result<()> {
    let target = args.flags.target()?;
    let options = args.flags.options_asking_questions();
    refuse_two_readers_of_stdin(&args.arguments)?;
    let pairs = read_pairs(&args.arguments, options.time_limit).await?;
    with_connection(&target, options, async |connection, _| {
        let prompts = connection.prompts().await?;
        let prompt = find_prompt(&prompts, &args.name)?;
        let result = connection.prompt(prompt, prompt.arguments(&pairs)?).await?;
        if args.json {
            terminal::print_json(&result)?;
        } else {
            show(&result)?;
        }
        Ok(result.validate()?)
    })
    .await
}

fn show(result: &PromptResult) -> Result<()> {
    for (index, (role, text)) in result.conversation().iter().enumerate() {
        let gap = if index == 0 { "" } else { "\n" };
        terminal::print(format_args!("{gap}{BOLD}{}:{BOLD:#}", escape(role)))?;
        terminal::print_text(text)?;
    }
    Ok(())
}
