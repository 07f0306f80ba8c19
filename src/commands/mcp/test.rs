//! `postern mcp test`: runs scripts, and says how each step went.

use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use postern_probe::script::{Difference, Failure, Outcome, Script};
use postern_probe::{Options, Output, Target, excerpt};
use postern_text::{count, escape, escape_lines};
use serde_json::{Value, json};

use super::server::usage;
use super::suite::{Case, Suite, Verdict};
use super::{failure, junit, session};
use crate::error::{Context, Error, Result};
use crate::mcp_hints;
use crate::terminal::{self, BOLD, ERROR, GOOD, WARNING};
use crate::text::{self, Mark};

const SCRIPT_LIMIT: ByteSize = ByteSize::mib(16);
const DIFFERENCES_SHOWN: usize = 20;

/// Run test scripts against a server
///
/// A script is TOML, with a [[step]] table for each step. Each script gets a connection of its own, and stops at its
/// first failure.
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
    session: session::Flags,
}

pub async fn run(args: Args) -> Result<()> {
    let (target, options) = (args.session.target()?, args.session.options_showing_progress());
    // `--junit *.toml`, with the report's name forgotten, would overwrite a script.
    if let Some(path) =
        args.junit.as_ref().filter(|path| path.extension().is_some_and(|it| it == "toml"))
    {
        return Err(Error::usage(format!("--junit would overwrite {}", path.display()))
            .hint("name the report first, as in --junit report.xml"));
    }
    let read =
        |path: &PathBuf| text::read(path, SCRIPT_LIMIT, Mark::Decode).map_err(Error::at_start_up);
    let scripts = args.files.iter().map(read).collect::<Result<Vec<_>>>()?;
    let mut suites = Vec::new();
    for (path, script) in args.files.iter().zip(scripts) {
        let suite = run_script(path, &script, &target, &options).await;
        if !args.json {
            terminal::print(describe(&suite))?;
        }
        for case in &suite.steps {
            for warning in &case.warnings {
                terminal::warn(format_args!("{}:{}: {warning}", suite.file, case.line));
            }
        }
        failure::show_output(&suite.output, suite.failures() > 0);
        suites.push(suite);
    }
    if let Some(path) = &args.junit {
        let report = junit::render(&suites).context("cannot make the JUnit report")?;
        std::fs::write(path, report).context(format!("cannot write {}", path.display()))?;
    }
    let failed = suites.iter().filter(|suite| suite.failures() > 0).count();
    if args.json {
        terminal::print_json(&json!({"passed": failed == 0, "scripts": suites}))?;
    } else if failed == 0 {
        let steps = suites.iter().map(|suite| suite.steps.len()).sum();
        terminal::print(format_args!("{} passed", count(steps, "step")))?;
    }
    match failed {
        0 => Ok(()),
        _ => Err(Error::failed(format!("{failed} of {} failed", count(suites.len(), "script")))),
    }
}

/// A script that can't be parsed is a failed test, so that a report shows it.
async fn run_script(path: &Path, text: &str, target: &Target, options: &Options) -> Suite {
    let file = path.display().to_string();
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let script = match Script::parse(text, variables) {
        Ok(script) => script,
        Err(postern_probe::script::ParseError { line, message }) => {
            let case = Case {
                name: "read the script".into(),
                line,
                seconds: 0.0,
                verdict: Verdict::Failed(message),
                warnings: Vec::new(),
            };
            return Suite { file, steps: vec![case], output: Output::default() };
        }
    };
    let run = script.run(target, options).await;
    let mut outcomes = run.outcomes.into_iter();
    let cases = script.steps.into_iter().map(|step| {
        let mut case = Case {
            name: step.name,
            line: step.line,
            seconds: 0.0,
            verdict: Verdict::Skipped,
            warnings: Vec::new(),
        };
        if let Some(Outcome { elapsed, failure, warnings }) = outcomes.next() {
            case.seconds = elapsed.as_secs_f64();
            case.verdict = failure.map_or(Verdict::Passed, |it| Verdict::Failed(explain(&it)));
            case.warnings =
                warnings.iter().map(|it| format!("{it}; {}", mcp_hints::hint(it))).collect();
        }
        case
    });
    Suite { file, steps: cases.collect(), output: run.output }
}

fn describe(suite: &Suite) -> String {
    let file = escape(&suite.file);
    let mut text = format!("{BOLD}{file}{BOLD:#}");
    for Case { name, line, verdict, .. } in &suite.steps {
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

fn explain(failure: &Failure) -> String {
    let whole = |result: &Value| format!("result: {}", excerpt(&result.to_string()));
    let mut lines = vec![failure.to_string()];
    match failure {
        Failure::Connection(error) => {
            let causes = std::iter::successors(std::error::Error::source(error), |it| it.source());
            lines.extend(causes.map(ToString::to_string));
            lines.push(format!("hint: {}", mcp_hints::hint(error)));
        }
        Failure::Template(_) | Failure::Unanswered { .. } | Failure::NotAsked(_) => {}
        Failure::NotNotified { others, .. } => {
            lines.extend(others.iter().map(|other| format!("came instead: {other}")));
        }
        Failure::UnexpectedError { text }
        | Failure::UnexpectedSuccess { text }
        | Failure::Unmatched { text, .. }
        | Failure::Lacks { text, .. } => {
            lines.push(format!("answer: {}", excerpt(text)));
        }
        Failure::Differs { differences, result } => {
            lines.extend(differences.iter().take(DIFFERENCES_SHOWN).map(diff));
            if differences.len() > DIFFERENCES_SHOWN {
                lines.push(format!("and {} more", differences.len() - DIFFERENCES_SHOWN));
            }
            lines.push(whole(result));
        }
        Failure::NothingToSave { result, .. } => lines.push(whole(result)),
    }
    lines.join("\n")
}

fn diff(Difference { path, expected, found }: &Difference) -> String {
    let place = if path.is_empty() { "the top" } else { path };
    if let (Some(Value::String(expected)), Some(Value::String(found))) = (expected, found)
        && (expected.contains('\n') || found.contains('\n'))
    {
        return format!("at {place}\n{}", text::diff(("expected", expected), ("found", found)));
    }
    let show = |value: &Option<Value>| {
        value.as_ref().map_or("nothing".into(), |it| excerpt(&it.to_string()))
    };
    format!("at {place}\n  - expected {}\n  + found    {}", show(expected), show(found))
}
