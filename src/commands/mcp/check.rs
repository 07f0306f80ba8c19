//! `postern mcp check`: a health check with no script.

use postern_app::error::{Error, Result};
use postern_editors::Host;
use postern_probe::check::{self, Criteria, Finding, RULES, Severity};
use postern_text::{count, escape, nearest};
use serde_json::json;

use super::failure;
use super::server::{Flags, usage};
use crate::hosts;
use crate::terminal::{self, ERROR, GOOD, WARNING};

const MAX_PLACES_SHOWN: usize = 5;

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
    let report = check::run(&args.server.target()?, &args.server.options(), criteria).await?;
    let passed = report.has_passed(args.strict);
    if args.json {
        print_json(&report, passed)?;
    } else {
        print_findings(&report)?;
    }
    failure::show_output(&report.output, !passed);
    let errors = count(report.count(Severity::Error), "error");
    let warnings = count(report.count(Severity::Warning), "warning");
    report.listing?;
    if !passed {
        return Err(Error::failed(format!("the check found {errors} and {warnings}")));
    }
    if args.json {
        return Ok(());
    }
    let summary = if report.findings.is_empty() { "no faults found" } else { &warnings };
    terminal::print(format_args!("{GOOD}ok{GOOD:#}: {summary}"))
}

fn print_json(report: &check::Report, passed: bool) -> Result<()> {
    terminal::print_json(&json!({
        "passed": passed,
        "server": report.listing.as_ref().ok().map(|(server, _)| server),
        "error": report.listing.as_ref().err().map(ToString::to_string),
        "findings": report.findings,
    }))
}

fn print_findings(report: &check::Report) -> Result<()> {
    if let Ok((server, catalog)) = &report.listing {
        let tools = count(catalog.tools.len(), "tool");
        terminal::print(format_args!("{}: {tools}", escape(&server.to_string())))?;
    }
    for finding in &report.findings {
        terminal::print(describe(finding))?;
    }
    Ok(())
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
    let mut text = match severity {
        Severity::Error => format!("{ERROR}error[{}]:{ERROR:#} {}", rule.code, rule.problem),
        Severity::Warning => {
            format!("{WARNING}warning[{}]:{WARNING:#} {}", rule.code, rule.problem)
        }
    };
    for place in evidence.iter().take(MAX_PLACES_SHOWN) {
        text += &format!("\n    {}", escape(place));
    }
    if evidence.len() > MAX_PLACES_SHOWN {
        text +=
            &format!("\n    and {} more, which --json lists", evidence.len() - MAX_PLACES_SHOWN);
    }
    text += &format!("\n  effect: {}\n  fix: {}\n", rule.effect, rule.remedy);
    text.extend(rule.cures.iter().map(|cure| format!("    in {}: {}\n", cure.sdk, cure.remedy)));
    text
}
