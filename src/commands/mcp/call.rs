//! `postern mcp call`: one call of one tool.

use std::io::{self, IsTerminal};
use std::time::Duration;

use bytesize::ByteSize;
use postern_probe::{Object, Tool, ToolResult, find_tool};
use postern_text::escape_lines;
use tokio::sync::oneshot;

use super::connection::with_connection;
use super::server::{Flags, usage};
use crate::error::{Context, Error, Result};
use crate::terminal;
use crate::text::{self, Mark};

const INPUT_LIMIT: ByteSize = ByteSize::mib(64);
const STDIN: &str = "-";

/// Call one tool, and print its result
#[derive(clap::Args)]
#[command(override_usage = usage("call <TOOL> [KEY=VALUE]..."))]
#[command(after_help = r#"Examples:
  postern mcp call add a=2 b=3 -- postern serve starter
  echo '{"a": 2, "b": 3}' | postern mcp call add --json --server starter"#)]
pub struct Args {
    /// The tool's name
    tool: String,
    /// Arguments, typed by the tool's schema. KEY=@FILE takes a file's text, KEY=@- takes stdin, and @@ is a plain @.
    /// A JSON object is read from stdin if there are none, or if one is `-`
    #[arg(value_name = "KEY=VALUE")]
    arguments: Vec<String>,
    /// Print the structured result alone
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    server: Flags,
}

pub async fn run(args: Args) -> Result<()> {
    let (target, options) = (args.server.target()?, args.server.options());
    let limit = options.time_limit;
    let pairs = read_pairs(&args.arguments, limit).await.map_err(Error::at_start_up)?;
    with_connection(&target, options, async |connection, _| {
        let tools = connection.tools().await?;
        let tool = find_tool(&tools, &args.tool)?;
        let piped = if args.wants_json_for(tool) {
            read_json(limit).await.map_err(Error::at_start_up)?
        } else {
            Object::new()
        };
        show(tool, connection.call(tool, tool.arguments(piped, &pairs)?).await?, args.json)
    })
    .await
}

impl Args {
    /// Stdin is left alone where it can't be meant for the tool, so that a `while read` loop keeps its input.
    fn wants_json_for(&self, tool: &Tool) -> bool {
        let takes_arguments = tool.takes_any_name() || !tool.parameters().is_empty();
        self.arguments.iter().any(|argument| argument == STDIN)
            || self.arguments.is_empty() && takes_arguments && !io::stdin().is_terminal()
    }
}

async fn read_pairs(arguments: &[String], limit: Duration) -> Result<Vec<(String, String)>> {
    let reads_stdin = |argument: &&String| {
        *argument == STDIN || argument.split_once('=').is_some_and(|it| it.1 == "@-")
    };
    if arguments.iter().filter(reads_stdin).count() > 1 {
        return Err(
            Error::usage("two arguments read stdin").hint("put one in a file, and write KEY=@FILE")
        );
    }
    let mut pairs = Vec::new();
    for argument in arguments.iter().filter(|argument| *argument != STDIN) {
        let Some((name, value)) = argument.split_once('=').filter(|(name, _)| !name.is_empty())
        else {
            return Err(Error::usage(format!("{argument} is not KEY=VALUE"))
                .hint("write each argument as in a=2, or pipe a JSON object to stdin"));
        };
        let text = match value.strip_prefix('@') {
            Some(text) if text.starts_with('@') => text.to_owned(),
            Some(STDIN) => read_stdin(limit, Mark::Keep).await?,
            Some(path) => text::read(path.as_ref(), INPUT_LIMIT, Mark::Keep).map_err(|error| {
                error.hint(format!(
                    "name a text file, or write {name}=@@{path} for the text @{path}"
                ))
            })?,
            None => value.to_owned(),
        };
        pairs.push((name.to_owned(), text));
    }
    Ok(pairs)
}

async fn read_json(limit: Duration) -> Result<Object> {
    match read_stdin(limit, Mark::Decode).await?.trim() {
        "" => Ok(Object::new()),
        text => serde_json::from_str(text)
            .context("stdin is not a JSON object")
            .map_err(|error| error.hint(r#"send the arguments as in {"a": 2, "b": 3}"#)),
    }
}

async fn read_stdin(limit: Duration, mark: Mark) -> Result<String> {
    let (sender, text) = oneshot::channel();
    // A plain thread, since the runtime would wait at exit for a read that may never end.
    std::thread::spawn(move || sender.send(text::read_from(io::stdin().lock(), INPUT_LIMIT, mark)));
    // A person may take their time, but a pipe that was only inherited may never close.
    let limit = if io::stdin().is_terminal() { Duration::MAX } else { limit };
    match tokio::time::timeout(limit, text).await {
        Ok(Ok(text)) => text.context("cannot read stdin"),
        _ => Err(Error::usage(format!("stdin did not end within {limit:?}"))
            .hint("if no arguments are coming that way, add </dev/null")),
    }
}

fn show(tool: &Tool, result: ToolResult, json: bool) -> Result<()> {
    let text = result.text();
    let text = match &result.structured {
        Some(structured) if serde_json::from_str(&text).ok().as_ref() == Some(structured) => {
            format!("{structured:#}")
        }
        _ => text,
    };
    let failure = result.is_error.then(|| {
        let field = |name| result.structured.as_ref()?.get(name)?.as_str();
        let error =
            Error::failed(format!("{} failed: {}", tool.name, field("message").unwrap_or(&text)));
        field("hint").into_iter().fold(error, Error::hint)
    });
    if json {
        terminal::print_json(&result.into_value())?;
    } else if failure.is_none() {
        terminal::print(escape_lines(text.replace("\r\n", "\n").trim_end_matches('\n')))?;
    }
    failure.map_or(Ok(()), Err)
}
