//! `postern mcp check`: a health check with no script.

use postern_app::error::{Error, Result};
use postern_editors::Host;
use postern_probe::check::{self, Criteria, Finding, RULES, SdkRemedy, Severity};
use postern_text::{count, escape, nearest};
use serde_json::json;

use super::server_flags::{ServerFlags, usage};
use super::server_output;
use crate::hosts;
use crate::terminal::{self, ERROR, GOOD, WARNING};

const EXAMPLE: &str = "Example:\n  postern mcp check -- postern serve starter";
const MAX_PLACES_SHOWN: usize = 5;

/// Look for faults that break hosts, without calling any tool
///
/// It finds noise on stdout, replies lost when input ends, death on a malformed line, and tool names and schemas that
/// hosts reject. What breaks the specification or most hosts is an error, and makes the exit code 1. The rest are warnings.
///
/// A server on stdio is started up to four times, since a trial may kill it. What each host rejects comes from its
/// documentation and from reports about it.
#[derive(clap::Args)]
#[command(override_usage = usage("check"))]
#[command(after_help = EXAMPLE, after_long_help = format!("{}\n{EXAMPLE}", list_rules()))]
pub struct Args {
    /// Judge for this host alone: what breaks it is an error, and what it doesn't mind is left out
    #[arg(long, value_parser = hosts::parser())]
    host: Option<&'static Host>,
    /// Leave out a rule, such as no_description; may be repeated, or hold several with commas
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = parse_rule_code)]
    ignore: Vec<&'static str>,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Print the findings as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    server: ServerFlags,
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
    server_output::show(&report.output, !passed);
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

/// Lists every rule for `--help`.
fn list_rules() -> String {
    let mut text = String::new();
    for (severity, title) in [(Severity::Error, "Errors"), (Severity::Warning, "\nWarnings")] {
        text += &format!("{title}, unless --host is given:\n");
        for rule in RULES.iter().filter(|rule| rule.general_severity() == severity) {
            text += &format!("  {:22} {}\n", rule.code, rule.problem);
        }
    }
    text
}

fn parse_rule_code(typed: &str) -> std::result::Result<&'static str, String> {
    let codes: Vec<&str> = RULES.iter().map(|rule| rule.code).collect();
    if let Some(code) = codes.iter().find(|code| **code == typed) {
        return Ok(code);
    }
    match nearest(typed, codes.iter().copied()) {
        Some(code) => Err(format!("there is no such rule; did you mean {code}?")),
        None => Err(format!("there is no such rule; choose from {}", codes.join(", "))),
    }
}

fn describe(finding: &Finding) -> String {
    let Finding { rule, severity, evidence } = finding;
    let (style, label) = match severity {
        Severity::Error => (ERROR, "error"),
        Severity::Warning => (WARNING, "warning"),
    };
    let mut text = format!("{style}{label}[{}]:{style:#} {}\n", rule.code, rule.problem);
    for place in evidence.iter().take(MAX_PLACES_SHOWN) {
        text += &format!("    {}\n", escape(place));
    }
    if evidence.len() > MAX_PLACES_SHOWN {
        let hidden = evidence.len() - MAX_PLACES_SHOWN;
        text += &format!("    and {hidden} more, which --json lists\n");
    }
    text += &format!("  effect: {}\n  fix: {}\n", rule.effect, rule.remedy);
    for SdkRemedy { sdk, remedy } in rule.sdk_remedies {
        text += &format!("    in {sdk}: {remedy}\n");
    }
    text
}
