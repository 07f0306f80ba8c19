//! `postern mcp read`: one resource.

use std::path::{Path, PathBuf};

use postern_app::error::{Context, Error, Result};
use postern_probe::{Connection, Error as Cause, ReadResult};
use postern_text::escape;

use super::connection::with_connection;
use super::server::usage;
use super::session;
use crate::mcp_hints::suggest;
use crate::terminal::{self, BOLD};

/// Read one resource, and print its text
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
    session: session::Flags,
}

pub async fn run(args: Args) -> Result<()> {
    let options = args.session.options_asking_questions();
    with_connection(&args.session.target()?, options, async |connection, server| {
        let skills = connection.skills(&server).await?;
        let result = read(connection, &args.uri).await?;
        let verdict = result
            .verdict()
            .and_then(|()| skills.iter().try_for_each(|skills| skills.verify(&args.uri, &result)));
        match &args.output {
            Some(path) if verdict.is_ok() => save(&result, path)?,
            Some(_) => {}
            None if args.json => terminal::print_json(&result)?,
            None => show(&result)?,
        }
        Ok(verdict?)
    })
    .await
}

async fn read(connection: &Connection, uri: &str) -> Result<ReadResult> {
    match connection.read(uri).await {
        Err(refusal @ Cause::Refused { .. }) => {
            let listed = connection.resources().await.unwrap_or_default();
            let known = Vec::from_iter(listed.iter().map(|resource| resource.uri().to_owned()));
            let error = Error::from(refusal);
            if known.is_empty() {
                return Err(
                    error.hint("`postern mcp list` shows the server's resources and templates")
                );
            }
            if known.iter().any(|listed| listed == uri) {
                return Err(error);
            }
            Err(error.hint(suggest(uri, &known)))
        }
        outcome => Ok(outcome?),
    }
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
    let bytes = result.bytes().ok_or_else(|| {
        Error::failed(format!(
            "the resource has {} parts, and a file holds one",
            result.parts().len()
        ))
        .hint("use --json in place of --output")
    })?;
    std::fs::write(path, bytes).context(format!("cannot write {}", path.display()))
}
