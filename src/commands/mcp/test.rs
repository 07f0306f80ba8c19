//! `postern mcp test`: runs scripts, and says how each step went.

use std::path::PathBuf;

use bytesize::ByteSize;
use postern_app::error::{Context, Error, Result};
use postern_probe::script::{ScriptReport, StepReport, Verdict, junit_xml};
use postern_system::text_file::{self, Mark};
use postern_text::{count, escape, escape_lines};
use serde_json::json;

use super::call_flags::CallFlags;
use super::server_flags::usage;
use super::server_output;
use crate::mcp_hints;
use crate::terminal::{self, BOLD, ERROR, GOOD, WARNING};

const MAX_SCRIPT_SIZE: ByteSize = ByteSize::mib(16);

/// Run test scripts against a server
///
/// A script is TOML, with a [[step]] table for each step. Each script gets a connection of its own, and stops at its
/// first failure. A script may be UTF-8, or UTF-16 with a byte order mark. docs/workbench.md describes the format.
#[derive(clap::Args)]
#[command(override_usage = usage("test <FILE>..."))]
#[command(after_help = r#"Example:
  postern mcp test add.toml -- postern serve starter

where add.toml holds:
  [[step]]
  call = "add"
  args = { a = 1, b = 3 }
  expect = { result = 4 }"#)]
pub struct Args {
    /// The scripts
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Print the results as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: CallFlags,
}

pub async fn run(args: Args) -> Result<()> {
    let target = args.flags.target()?;
    let options = args.flags.options_showing_progress();
    // `--junit *.toml`, with the report's name forgotten, would overwrite a script.
    if let Some(path) = &args.junit
        && path.extension().is_some_and(|extension| extension == "toml")
    {
        return Err(Error::usage(format!("--junit would overwrite {}", path.display()))
            .hint("name the report first, as in --junit report.xml"));
    }
    let mut texts = Vec::new();
    for path in &args.files {
        let text = text_file::read(path, MAX_SCRIPT_SIZE, Mark::Decode);
        texts.push(text.map_err(|cause| Error::from(cause).at_start_up())?);
    }

    let mut scripts = Vec::new();
    for (path, text) in args.files.iter().zip(texts) {
        let file = path.display().to_string();
        let script = ScriptReport::run(file, &text, &target, &options, mcp_hints::hint).await;
        if !args.json {
            terminal::print(describe(&script))?;
        }
        show_warnings(&script);
        scripts.push(script);
    }
    if let Some(path) = &args.junit {
        let xml = junit_xml(&scripts).context("cannot make the JUnit report")?;
        std::fs::write(path, xml).context(format!("cannot write {}", path.display()))?;
    }
    conclude(&scripts, args.json)
}

fn show_warnings(script: &ScriptReport) {
    for step in &script.steps {
        for warning in &step.warnings {
            terminal::warn(format_args!("{}:{}: {warning}", script.file, step.line));
        }
    }
    server_output::show(&script.output, script.has_failed());
}

/// Prints the summary or the JSON, and fails if any script did.
fn conclude(scripts: &[ScriptReport], json: bool) -> Result<()> {
    let failed = scripts.iter().filter(|script| script.has_failed()).count();
    if json {
        terminal::print_json(&json!({"passed": failed == 0, "scripts": scripts}))?;
    }
    if failed > 0 {
        return Err(Error::failed(format!(
            "{failed} of {} failed",
            count(scripts.len(), "script")
        )));
    }
    if !json {
        let steps = scripts.iter().map(|script| script.steps.len()).sum();
        terminal::print(format_args!("{} passed", count(steps, "step")))?;
    }
    Ok(())
}

fn describe(script: &ScriptReport) -> String {
    let file = escape(&script.file);
    let mut text = format!("{BOLD}{file}{BOLD:#}");
    for StepReport { name, line, verdict, .. } in &script.steps {
        let name = escape(name);
        text += &match verdict {
            Verdict::Passed => format!("\n  {GOOD}ok{GOOD:#}    {name}"),
            Verdict::Skipped => format!("\n  {WARNING}skip{WARNING:#}  {name}"),
            Verdict::Failed(reason) => {
                let reason = escape_lines(reason).replace('\n', "\n        ");
                format!("\n  {ERROR}FAIL{ERROR:#}  {name} ({file}:{line})\n        {reason}")
            }
        };
    }
    text
}
