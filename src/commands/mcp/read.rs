//! `postern mcp read`: one resource.

use std::path::{Path, PathBuf};

use postern_app::error::{Context, Error, Result};
use postern_probe::{Connection, Error as ProbeError, ReadResult, Skill};
use postern_text::escape;

use super::call_flags::CallFlags;
use super::connection::with_connection;
use super::server_flags::usage;
use crate::mcp_hints::suggest;
use crate::terminal::{self, BOLD};

/// Read one resource, and print its text
///
/// If the server declares MCP's skills extension, a skill's file must have the size, digest and frontmatter that the
/// server lists for it.
#[derive(clap::Args)]
#[command(override_usage = usage("read <URI>"))]
#[command(after_help = "Example:\n  postern mcp read note://today -- python server.py")]
pub struct Args {
    /// The resource's URI, or a template's with its parts filled in
    uri: String,
    /// Write its exact bytes to this file instead
    #[arg(long, short, value_name = "FILE", conflicts_with = "json")]
    output: Option<PathBuf>,
    /// Print the whole result, as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: CallFlags,
}

pub async fn run(args: Args) -> Result<()> {
    let options = args.flags.options_asking_questions();
    with_connection(&args.flags.target()?, options, async |connection, server| {
        let skills = connection.skills(&server).await?;
        let result = read(connection, &args.uri).await?;
        let validation = validate(&result, &args.uri, &skills);
        if let Some(path) = &args.output {
            validation?;
            return save(&result, path);
        }
        if args.json {
            terminal::print_json(&result)?;
        } else {
            show(&result)?;
        }
        validation
    })
    .await
}

/// Reads the resource. If the server refuses, the error suggests a URI that it lists.
async fn read(connection: &Connection, uri: &str) -> Result<ReadResult> {
    let refusal = match connection.read(uri).await {
        Err(refusal @ ProbeError::Refused { .. }) => Error::from(refusal),
        outcome => return Ok(outcome?),
    };
    let resources = connection.resources().await.unwrap_or_default();
    let listed_uris: Vec<String> =
        resources.iter().map(|resource| resource.uri().to_owned()).collect();
    if listed_uris.is_empty() {
        return Err(refusal.hint("`postern mcp list` shows the server's resources and templates"));
    }
    if listed_uris.iter().any(|listed| listed == uri) {
        return Err(refusal);
    }
    Err(refusal.hint(suggest(uri, &listed_uris)))
}

fn validate(result: &ReadResult, uri: &str, skills: &[Skill]) -> Result<()> {
    result.validate()?;
    for skill in skills {
        skill.verify(uri, result)?;
    }
    Ok(())
}

fn show(result: &ReadResult) -> Result<()> {
    let parts = result.parts();
    for (uri, text) in &parts {
        if parts.len() > 1 {
            terminal::print(format_args!("{BOLD}{}{BOLD:#}", escape(uri)))?;
        }
        terminal::print_text(text.unwrap_or("[binary content, which --output FILE saves]"))?;
    }
    Ok(())
}

fn save(result: &ReadResult, path: &Path) -> Result<()> {
    let Some(bytes) = result.bytes() else {
        let parts = result.parts().len();
        return Err(Error::failed(format!("the resource has {parts} parts, and a file holds one"))
            .hint("use --json in place of --output"));
    };
    std::fs::write(path, bytes).context(format!("cannot write {}", path.display()))
}
