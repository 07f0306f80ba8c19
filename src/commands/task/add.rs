//! `postern task add`: a branch, a token, and all that the agent needs to be given.

use std::path::PathBuf;

use postern_app::Workspace;
use postern_app::error::Result;
use postern_app::invitation::Invitation;
use postern_relay::Branch;
use postern_tasks::{MAX_BODY_SIZE, NewTask};

use crate::commands::block_on;
use crate::meter::Meter;
use crate::tasks;
use crate::terminal::{self, BOLD};
use crate::typed_text;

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

pub fn run(workspace: &Workspace, args: Args, json: bool) -> Result<()> {
    let mut new = NewTask {
        name: args.name,
        title: String::new(),
        body: String::new(),
        issue: None,
        base: args.base,
    };
    if let Some(file) = &args.body_file {
        new.body = typed_text::read(file, MAX_BODY_SIZE)?;
    }
    if let Some(number) = args.issue {
        let meter = Meter::new();
        let (title, issue) =
            block_on(meter.during(workspace.fetch_issue(number, meter.on_progress())))?;
        new.title = title;
        new.issue = Some(issue);
    }
    if let Some(title) = args.title {
        new.title = title;
    }

    let invitation = workspace.asking_about_secrets(|| workspace.add_task(new.clone()))?;
    if json {
        terminal::print_json(&invitation)?;
        terminal::note(&invitation.exposure);
    } else {
        terminal::print(describe(&invitation))?;
    }
    invitation.warnings.iter().for_each(terminal::report_as_warning);
    Ok(())
}

fn describe(invitation: &Invitation) -> String {
    let Invitation { exposure, connect_command, prompt, .. } = invitation;
    let ways_in = tasks::describe_ways_in(&invitation.ways_in);
    format!(
        "{exposure}\n\n\
         {BOLD}Set up a sandbox{BOLD:#}, which needs no share and none of what follows\n  {connect_command}\n\n\
         Or, for an agent that comes to the share:\n{ways_in}\n\
         {BOLD}Tell the agent{BOLD:#}\n  {prompt}\n\n\
         The token is shown only this once."
    )
}
