//! `postern task add`: a branch and a token, and the ways to get an agent to work there.

use postern_app::Workspace;
use postern_app::error::Result;
use postern_app::invitation::Invitation;
use postern_text::quote;

use crate::commands::new_task::{self, NewTaskFlags};
use crate::terminal::{self, BOLD};

/// Make a task, with a branch and a token of its own, and start no agent yet
///
/// The default branch is the first of these that exists: the one that origin/HEAD names, main, master, dev, the one that
/// init.defaultBranch names, trunk, develop, or your only branch that isn't for agents. What is checked out plays no part.
///
/// With --json, it prints the fields of `task list`, and adds token, gitUrl, mcpUrl and prompt.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  postern task add fix 'Round prices half up'\n  \
    postern task add port 'Port the parser' --body-file plan.md --base release\n  \
    postern task add docs 'Document it' --after port\n  postern task add crash --issue 42")]
pub struct Args {
    /// A short name for the task and its token. Its branch will be agent/NAME
    name: String,
    /// What is to be done, in one line [default with --issue: the title]
    #[arg(required_unless_present = "issue")]
    title: Option<String>,
    #[command(flatten)]
    flags: NewTaskFlags,
}

pub fn run(workspace: &Workspace, args: Args, json: bool) -> Result<()> {
    let new = args.flags.describe(workspace, args.name, args.title)?;
    let invitation = new_task::add(workspace, &new)?;
    if json {
        return super::invite::print_json(&invitation);
    }
    terminal::print(describe(&invitation))?;
    invitation.warnings.iter().for_each(terminal::report_as_warning);
    Ok(())
}

fn describe(invitation: &Invitation) -> String {
    let Invitation { exposure, token, connect_command, .. } = invitation;
    let name = quote(&invitation.task.name);
    let next_steps = [
        (format!("postern run {name}"), "start an agent"),
        (connect_command.clone(), "or use a sandbox of yours"),
        (format!("postern task invite {name}"), "or let in any other agent"),
    ];
    let command_lengths = next_steps.iter().map(|(command, _)| command.chars().count());
    let width = command_lengths.max().unwrap_or_default();

    let mut text = format!("{exposure}\nThe token, shown only this once: {token}\n\nNext:");
    for (command, purpose) in next_steps {
        text += &format!("\n  {BOLD}{command:width$}{BOLD:#}  # {purpose}");
    }
    text
}
