//! `postern mcp list`: what a server offers.

use postern_app::error::Result;
use postern_probe::{Catalog, Feature, Options, Parameter, Server};
use postern_text::escape;
use serde::Serialize;

use super::connection::with_connection;
use super::server_flags::{ServerFlags, usage};
use super::signature::{self, summary};
use crate::terminal::{self, BOLD};

/// How many lines one entry may have before no more fields are opened. References can multiply them without end.
const MAX_LINES_IN_ENTRY: usize = 200;

/// Show a server's tools, resources and prompts, with their parameters
///
/// A `?` marks a parameter that may be left out, an object's fields are indented under it, and `*` stands for any key
/// of a map.
#[derive(clap::Args)]
#[command(override_usage = usage("list"))]
#[command(after_help = "Example:\n  postern mcp list -- postern serve starter")]
pub struct Args {
    /// Print the definitions in full, as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    server: ServerFlags,
}

#[derive(Serialize)]
struct Listing {
    #[serde(flatten)]
    server: Server,
    #[serde(flatten)]
    catalog: Catalog,
}

pub async fn run(args: Args) -> Result<()> {
    // Offering every feature, as a host does, lists the tools that ask questions too.
    let options = Options { features: Feature::ALL.into(), ..args.server.options() };
    with_connection(&args.server.target()?, options, async |connection, server| {
        let listing = Listing { catalog: connection.catalog(&server).await?, server };
        for method in &listing.catalog.null_lists {
            terminal::warn(format_args!(
                "the server answered {method} with null, where an empty list is []"
            ));
        }
        if args.json { terminal::print_json(&listing) } else { terminal::print(describe(&listing)) }
    })
    .await
}

fn describe(listing: &Listing) -> String {
    let Listing { server, catalog } = listing;
    let mut tools = String::new();
    for tool in &catalog.tools {
        tools += &describe_entry(&tool.name, tool.description.as_deref(), &tool.parameters());
    }
    let mut resources = String::new();
    for resource in catalog.resources.iter().chain(&catalog.resource_templates) {
        resources += &describe_entry(resource.uri(), Some(resource.description()), &[]);
    }
    let mut prompts = String::new();
    for prompt in &catalog.prompts {
        prompts +=
            &describe_entry(&prompt.name, prompt.description.as_deref(), &prompt.parameters());
    }

    let mut sections = String::new();
    for (title, entries) in [("Tools", tools), ("Resources", resources), ("Prompts", prompts)] {
        if !entries.is_empty() {
            sections += &format!("\n\n{BOLD}{title}{BOLD:#}{entries}");
        }
    }
    if sections.is_empty() {
        sections += "\n\nIt has no tools, resources or prompts.";
    }
    escape(&server.to_string()) + &sections
}

fn describe_entry(name: &str, description: Option<&str>, parameters: &[Parameter]) -> String {
    let mut text =
        format!("\n  {BOLD}{}{BOLD:#}{}", escape(name), summary(description.unwrap_or_default()));
    let mut lines = Vec::new();
    for parameter in parameters {
        outline(parameter, &[], &mut lines);
    }
    for line in lines {
        text += &format!("\n      {line}");
    }
    text
}

/// Adds a line for the parameter, and indented ones for its fields.
fn outline(parameter: &Parameter, ancestors: &[&Parameter], lines: &mut Vec<String>) {
    let indent = "    ".repeat(ancestors.len());
    lines.push(format!("{indent}{}", signature::describe(parameter)));
    let fields = parameter.fields();
    if let Some(same) = ancestors.iter().find(|ancestor| parameter.shares_fields_with(ancestor)) {
        lines.push(format!("{indent}    (the fields of {})", escape(same.name)));
    } else if !fields.is_empty() && lines.len() >= MAX_LINES_IN_ENTRY {
        lines.push(format!("{indent}    (more fields, which --json has)"));
    } else {
        let ancestors = [ancestors, &[parameter]].concat();
        for field in &fields {
            outline(field, &ancestors, lines);
        }
    }
}
