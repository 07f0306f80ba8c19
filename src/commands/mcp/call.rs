//! `postern mcp call`: one call of one tool.

use std::io::{self, IsTerminal};

use postern_app::error::{Error, Result};
use postern_probe::{Object, Tool, ToolResult, find_tool};

use super::arguments::{STDIN, read_json, read_pairs, refuse_two_readers_of_stdin};
use super::call_flags::CallFlags;
use super::connection::with_connection;
use super::server_flags::usage;
use crate::terminal;

/// Call one tool, and print its result
///
/// An unknown tool or argument is refused before the call. A result that the official TypeScript or Python client would
/// reject is printed, and then fails with its faults: malformed content, an optional field that is null or of the wrong
/// type, or structured content that is missing or breaks the tool's output schema.
#[derive(clap::Args)]
#[command(override_usage = usage("call <TOOL> [KEY=VALUE]..."))]
#[command(after_help = r#"Examples:
  postern mcp call add a=2 b=3 -- postern serve starter
  echo '{"a": 2, "b": 3}' | postern mcp call add --json --server starter"#)]
pub struct Args {
    /// The tool's name
    tool: String,
    /// Arguments, typed by the tool's schema. KEY=@FILE takes a file's text, KEY=@- takes stdin, and @@ is a plain @.
    /// Repeat a key for each item of an array. A JSON object is read from stdin if there are none, or if one is `-`, and
    /// the others then override its fields
    #[arg(value_name = "KEY=VALUE")]
    arguments: Vec<String>,
    /// Print the structured result alone. Without one, print the text if it is JSON, or else {"content": [...]}
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: CallFlags,
}

pub async fn run(args: Args) -> Result<()> {
    let target = args.flags.target()?;
    let options = args.flags.options_asking_questions();
    let timeout = options.time_limit;
    refuse_two_readers_of_stdin(&args.arguments)?;
    let mut typed_pairs = args.arguments.clone();
    typed_pairs.retain(|argument| argument != STDIN);
    let pairs = read_pairs(&typed_pairs, timeout).await?;
    with_connection(&target, options, async |connection, _| {
        let tools = connection.tools().await?;
        let tool = find_tool(&tools, &args.tool)?;
        let piped = if args.wants_json_for(tool) {
            read_json(timeout).await.map_err(Error::at_start_up)?
        } else {
            Object::new()
        };
        let arguments = tool.arguments(piped, &pairs)?;
        let result = connection.call(tool, arguments).await?;
        let validation = connection.validate_result(tool, &result).await;
        if let Err(failure) = show(tool, result, args.json) {
            return Err(match validation {
                Ok(()) => failure,
                Err(rejection) => failure.because(&rejection),
            });
        }
        Ok(validation?)
    })
    .await
}

impl Args {
    /// Whether to read arguments from stdin. It is left alone where it can't be meant for the tool, so that a `while read` loop keeps its input.
    fn wants_json_for(&self, tool: &Tool) -> bool {
        let takes_arguments = tool.takes_any_name() || !tool.parameters().is_empty();
        if self.arguments.is_empty() {
            return takes_arguments && !io::stdin().is_terminal();
        }
        self.arguments.iter().any(|argument| argument == STDIN)
    }
}

/// Prints the result, and fails if it is the tool's error.
fn show(tool: &Tool, result: ToolResult, json: bool) -> Result<()> {
    let text = readable_text(&result);
    let outcome = if result.is_error() { Err(tool_failure(tool, &result, &text)) } else { Ok(()) };
    if json {
        terminal::print_json(&result.into_value())?;
    } else if outcome.is_ok() {
        terminal::print_text(&text)?;
    }
    outcome
}

/// Returns the result's text, indented if it is only the structured result over again.
fn readable_text(result: &ToolResult) -> String {
    let text = result.text();
    match result.structured() {
        Some(structured) if serde_json::from_str(&text).ok().as_ref() == Some(structured) => {
            format!("{structured:#}")
        }
        _ => text,
    }
}

fn tool_failure(tool: &Tool, result: &ToolResult, text: &str) -> Error {
    let field = |name| result.structured()?.get(name)?.as_str();
    let error =
        Error::failed(format!("{} failed: {}", tool.name, field("message").unwrap_or(text)));
    match field("hint") {
        Some(hint) => error.hint(hint),
        None => error,
    }
}
