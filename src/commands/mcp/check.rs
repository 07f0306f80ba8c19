//! `postern mcp check`: a health check with no script.

use postern_editors::Host;
use postern_probe::check::{self, Criteria, Finding, RULES, Severity};
use postern_text::{count, escape, nearest};
use serde_json::json;

use super::failure;
use super::server::{Flags, usage};
use crate::error::{Error, Result};
use crate::hosts;
use crate::terminal::{self, ERROR, GOOD, WARNING};

const PLACES_SHOWN: usize = 5;

/// Look for faults that break hosts, without calling any tool
///
/// It finds noise on stdout, replies lost when input ends, death on a malformed line, and tool names and schemas that
/// hosts reject. What breaks the specification or most hosts is an error, and makes the exit code 1. The rest are warnings.
#[derive(clap::Args)]
#[command(override_usage = usage("check"))]
#[command(after_help = "Example:\n  postern mcp check -- postern serve starter")]
pub struct Args {
    /// Judge for this host alone: what breaks it is an error, and what it doesn't mind is left out
    #[arg(long, value_parser = hosts::parser())]
    host: Option<&'static Host>,
    /// Leave out a rule, such as no_description; may be repeated, or hold several with commas
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule_code)]
    ignore: Vec<&'static str>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Print the findings as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    server: Flags,
}

pub async fn run(args: Args) -> Result<()> {
    let criteria = Criteria { host: args.host.map(|host| host.checked_as), ignored: args.ignore };
    let check::Report { listing, findings, output } =
        check::run(&args.server.target()?, &args.server.options(), criteria).await?;
    let errors = findings.iter().filter(|it| it.severity == Severity::Error).count();
    let warnings = findings.len() - errors;
    let passed = listing.is_ok() && errors == 0 && !(args.strict && warnings > 0);
    if args.json {
        let server = listing.as_ref().ok().map(|(server, _)| server);
        let error = listing.as_ref().err().map(ToString::to_string);
        terminal::print_json(
            &json!({"passed": passed, "server": server, "error": error, "findings": findings}),
        )?;
    } else {
        if let Ok((server, catalog)) = &listing {
            terminal::print(format_args!(
                "{}: {}",
                escape(&server.to_string()),
                count(catalog.tools.len(), "tool")
            ))?;
        }
        for finding in &findings {
            terminal::print(describe(finding))?;
        }
    }
    failure::show_output(&output, !passed);
    listing?;
    let tally = format!("{} and {}", count(errors, "error"), count(warnings, "warning"));
    match (passed, args.json) {
        (false, _) => Err(Error::failed(format!("the check found {tally}"))),
        (true, false) if findings.is_empty() => {
            terminal::print(format_args!("{GOOD}ok{GOOD:#}: no faults found"))
        }
        (true, false) => {
            terminal::print(format_args!("{GOOD}ok{GOOD:#}: {}", count(warnings, "warning")))
        }
        (true, true) => Ok(()),
    }
}

fn rule_code(typed: &str) -> std::result::Result<&'static str, String> {
    let codes = || RULES.iter().map(|rule| rule.code);
    codes().find(|code| *code == typed).ok_or_else(|| match nearest(typed, codes()) {
        Some(code) => format!("there is no such rule; did you mean {code}?"),
        None => {
            format!("there is no such rule; choose from {}", Vec::from_iter(codes()).join(", "))
        }
    })
}

fn describe(Finding { rule, severity, evidence }: &Finding) -> String {
    let (style, label) = match severity {
        Severity::Error => (ERROR, "error"),
        Severity::Warning => (WARNING, "warning"),
    };
    let mut text = format!("{style}{label}[{}]:{style:#} {}", rule.code, rule.problem);
    for place in evidence.iter().take(PLACES_SHOWN) {
        text += &format!("\n    {}", escape(place));
    }
    if evidence.len() > PLACES_SHOWN {
        text += &format!("\n    and {} more, which --json lists", evidence.len() - PLACES_SHOWN);
    }
    text += &format!("\n  effect: {}\n  fix: {}\n", rule.effect, rule.remedy);
    text.extend(rule.cures.iter().map(|cure| format!("    in {}: {}\n", cure.sdk, cure.remedy)));
    text
}
