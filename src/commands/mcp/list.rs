//! `postern mcp list`: what a server offers.

use postern_probe::{Catalog, Parameter, Server};
use postern_text::escape;
use serde::Serialize;

use super::connection::with_connection;
use super::server::{Flags, usage};
use crate::error::Result;
use crate::terminal::{self, BOLD};

/// Show a server's tools, resources and prompts, with their parameters
#[derive(clap::Args)]
#[command(override_usage = usage("list"))]
#[command(after_help = "Example:\n  postern mcp list -- postern serve starter")]
pub struct Args {
    /// Print the definitions in full, as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    server: Flags,
}

#[derive(Serialize)]
struct Listing {
    #[serde(flatten)]
    server: Server,
    #[serde(flatten)]
    catalog: Catalog,
}

pub async fn run(args: Args) -> Result<()> {
    with_connection(&args.server.target()?, args.server.options(), async |connection, server| {
        let listing = Listing { catalog: connection.catalog(&server).await?, server };
        if args.json { terminal::print_json(&listing) } else { terminal::print(describe(&listing)) }
    })
    .await
}

fn describe(Listing { server, catalog }: &Listing) -> String {
    let tools =
        catalog.tools.iter().map(|it| entry(&it.name, it.description.as_deref(), &it.parameters()));
    let resources = catalog.resources.iter().chain(&catalog.resource_templates);
    let resources = resources.map(|it| entry(it.uri(), Some(it.description()), &[]));
    let prompts = catalog
        .prompts
        .iter()
        .map(|it| entry(&it.name, it.description.as_deref(), &it.parameters()));
    let sections = [
        ("Tools", tools.collect()),
        ("Resources", resources.collect()),
        ("Prompts", String::from_iter(prompts)),
    ];
    let mut text = escape(&server.to_string());
    if sections.iter().all(|(_, entries)| entries.is_empty()) {
        text += "\n\nIt has no tools, resources or prompts.";
    }
    for (title, entries) in sections.iter().filter(|(_, entries)| !entries.is_empty()) {
        text += &format!("\n\n{BOLD}{title}{BOLD:#}{entries}");
    }
    text
}

fn entry(name: &str, description: Option<&str>, parameters: &[Parameter]) -> String {
    let mut text =
        format!("\n  {BOLD}{}{BOLD:#}{}", escape(name), summary(description.unwrap_or_default()));
    for parameter in parameters {
        text +=
            &format!("\n      {}{}", escape(&signature(parameter)), summary(parameter.description));
    }
    text
}

/// Such as `limit?: integer = 10`, where `?` marks what may be left out.
fn signature(parameter: &Parameter) -> String {
    let forms: Vec<_> = if parameter.choices.is_empty() {
        let forms =
            parameter.types.iter().map(|kind| match (*kind, parameter.item_types.as_slice()) {
                ("array", [item]) => format!("{item}[]"),
                _ => (*kind).to_owned(),
            });
        forms.collect()
    } else {
        parameter.choices.iter().map(ToString::to_string).collect()
    };
    format!(
        "{}{}: {}{}",
        parameter.name,
        if parameter.required { "" } else { "?" },
        if forms.is_empty() { "any".to_owned() } else { forms.join(" | ") },
        parameter.default.map(|value| format!(" = {value}")).unwrap_or_default(),
    )
}

/// The first line of a description, set off from what comes before it.
fn summary(description: &str) -> String {
    description.trim().lines().next().map(|line| format!("  {}", escape(line))).unwrap_or_default()
}
