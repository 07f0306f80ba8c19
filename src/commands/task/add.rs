//! `postern task add`: a branch, a token, and all that the agent needs to be given.

use std::path::{Path, PathBuf};

use postern_relay::{Address, Branch, Repository};
use postern_tasks::{Issue, MAX_BODY_SIZE, NewTask, Tasks};

use crate::error::Result;
use crate::forge::{self, Meter};
use crate::settings::Settings;
use crate::terminal::{self, BOLD};
use crate::{invitation, secrets, tasks, text};

/// Make a branch and a token for a task, and print what to give the agent
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  postern task add fix 'Round prices half up'\n  \
    postern task add port 'Port the parser' --body-file plan.md --base release\n  postern task add crash --issue 42")]
pub struct Args {
    /// Its branch will be agent/NAME, and its token NAME
    name: String,
    /// What is to be done, in one line [default with --issue: the issue's title]
    #[arg(required_unless_present = "issue")]
    title: Option<String>,
    /// A file with a longer description, or - for stdin
    #[arg(long, value_name = "FILE")]
    body_file: Option<PathBuf>,
    /// Take the title and text of this issue of origin's. They are marked as other people's
    #[arg(long, value_name = "N", value_parser = issue_number)]
    issue: Option<u64>,
    /// The branch to start from and merge into [default: the repository's default branch]
    #[arg(long, value_name = "BRANCH")]
    base: Option<Branch>,
}

fn issue_number(typed: &str) -> std::result::Result<u64, &'static str> {
    typed.trim_start_matches('#').parse().map_err(|_| "give the issue's number, as in 42")
}

pub fn run(
    repository: &Repository,
    settings: &Settings,
    tasks: &Tasks,
    args: Args,
    json: bool,
) -> Result<()> {
    let read = |file: &Path| text::read_typed(file, MAX_BODY_SIZE);
    let body = args.body_file.as_deref().map(read).transpose()?.unwrap_or_default();
    let (issue_title, issue) =
        args.issue.map(|number| fetch_issue(repository, number)).transpose()?.unzip();
    let expected = invitation::expected_share(repository, settings)?;
    let title = args.title.or(issue_title).unwrap_or_default();
    let new = NewTask { name: args.name, title, body, issue, base: args.base };
    let (task, token) = secrets::asking_if_needed(repository, || Ok(tasks.add(new.clone())?))?;
    let exposure = expected.exposure(repository, &task)?;

    let Address { git_url, mcp_url } = expected.address.clone();
    let prompt = expected.prompt(&task, &token);
    if json {
        let mut value = tasks::as_json(&task);
        (value["token"], value["prompt"]) = (token.into(), prompt.into());
        (value["gitUrl"], value["mcpUrl"]) = (git_url.into(), mcp_url.into());
        terminal::print_json(&value)?;
        terminal::note(exposure);
    } else {
        terminal::print(format_args!(
            "{}\n\n{BOLD}Set up a sandbox{BOLD:#}, which needs no share and none of what follows\n  {}\n\n\
             Or, for an agent that comes to the share:\n{}\n{BOLD}Tell the agent{BOLD:#}\n  {prompt}\n\nThe token is shown only this once.",
            exposure,
            invitation::connect_command(&task, settings),
            invitation::ways_in(
                &expected.address,
                Some(&token),
                invitation::lfs_use(repository, task.tip)
            )
        ))?;
    }
    invitation::warn_if_useless(
        repository,
        &expected.share,
        [(task.name(), &[task.branch.clone().into()][..])],
    )
}

/// Its title, and its text cut to what a task may hold.
fn fetch_issue(repository: &Repository, number: u64) -> Result<(String, Issue)> {
    let (site, origin) = forge::of_origin(repository, "--issue")?;
    let found = crate::commands::block_on(async {
        let meter = Meter::new();
        let tracker = site.connect(Some(meter.clone())).await?;
        let failure =
            forge::failure(&tracker, format!("cannot read issue {number} of {}", origin.name));
        meter.during(tracker.issue(&origin.name, number)).await.map_err(failure)
    })?;
    let title = found.item.title.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut text = format!("{title}\n\n{}", found.body).trim_end().to_owned();
    if text.len() as u64 > MAX_BODY_SIZE.0 {
        text.truncate(text.floor_char_boundary(MAX_BODY_SIZE.0 as usize));
        text += "\n[the rest is left out]";
    }
    Ok((format!("{title:.300}"), Issue { name: format!("{}#{number}", found.repo), text }))
}
