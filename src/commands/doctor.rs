//! `postern doctor`: whether this machine has what Postern needs.

use std::collections::BTreeMap;

use anstyle::Style;
use bytesize::ByteSize;
use postern_app::doctor::{Checkup, Finding};
use postern_app::error::{Error, Result};
use postern_text::{escape, escape_lines, list};

use super::RepoArg;
use crate::terminal::{self, BOLD, ERROR, GOOD, WARNING};

/// Say what this machine lacks, and how to mend it
///
/// It looks at Git, the sandbox, your toolchains, the agents and their keys.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern doctor")]
pub struct Args {
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let checkup = Checkup::run(repo.open_if_any()?.as_ref())?;
    if args.json {
        terminal::print_json(&checkup)?;
    } else {
        terminal::print(describe(&checkup))?;
    }
    if checkup.is_healthy() { Ok(()) } else { Err(Error::failed("this machine is not ready")) }
}

fn describe(checkup: &Checkup) -> String {
    let mut lines = vec![describe_need(&checkup.git), describe_need(&checkup.sandbox)];
    if !checkup.programs.is_empty() {
        lines.push(format!("\n{BOLD}Your programs, in a sandbox{BOLD:#}"));
        lines.extend(checkup.programs.iter().map(describe_option));
    }
    lines.push(format!("\n{BOLD}Agents{BOLD:#}"));
    lines.extend(checkup.agents.iter().map(describe_option));
    let mut facts = Vec::new();
    facts.extend(describe_folders("Toolchains", &checkup.toolchains.managers));
    facts.extend(describe_folders("Downloaded packages", &checkup.toolchains.caches));
    if !checkup.toolchains.left_out.is_empty() {
        let folders = escape(&list(&checkup.toolchains.left_out));
        facts.push(format!(
            "{BOLD}Left off the PATH{BOLD:#}, for all else that is there: {folders}"
        ));
    }
    if let Some(disk) = &checkup.disk {
        facts.push(format!(
            "{BOLD}Disk{BOLD:#}: this repository's sandboxes take {} of at most {}, in {}",
            ByteSize(disk.bytes),
            ByteSize(disk.max_bytes),
            escape(&disk.folder)
        ));
    }
    if !facts.is_empty() {
        lines.push(format!("\n{}", facts.join("\n")));
    }
    lines.join("\n")
}

fn describe_need(finding: &Finding) -> String {
    describe_finding(finding, (ERROR, "fails"))
}

/// Describes a program or an agent, which the owner may never use. So a fault in it doesn't fail the command.
fn describe_option(finding: &Finding) -> String {
    describe_finding(finding, (WARNING, "warn"))
}

fn describe_finding(finding: &Finding, label_of_fault: (Style, &str)) -> String {
    let (style, word) = if finding.ok { (GOOD, "ok") } else { label_of_fault };
    let mut detail = escape_lines(&finding.detail);
    if let Some(cure) = &finding.cure {
        detail += &format!("\nhint: {}", escape_lines(cure));
    }
    format!(
        "{style}{word:6}{style:#} {:8} {}",
        escape(&finding.name),
        detail.replace('\n', &format!("\n{:16}", ""))
    )
}

fn describe_folders(heading: &str, folders: &BTreeMap<&str, String>) -> Option<String> {
    if folders.is_empty() {
        return None;
    }
    let each = folders.iter().map(|(name, folder)| format!("{name} in {folder}"));
    Some(format!("{BOLD}{heading}{BOLD:#}: {}", escape(&list(each))))
}
