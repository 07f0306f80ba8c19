//! `postern task add`: a branch, a token, and all that the agent needs to be given.

use postern_app::Workspace;
use postern_app::error::Result;
use postern_app::invitation::Invitation;
use postern_text::quote;

use crate::commands::new_task::NewTaskFlags;
use crate::tasks;
use crate::terminal::{self, BOLD};

/// Make a branch and a token for a task, and print what to give the agent
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  postern task add fix 'Round prices half up'\n  \
    postern task add port 'Port the parser' --body-file plan.md --base release\n  \
    postern task add docs 'Document it' --after port\n  postern task add crash --issue 42")]
pub struct Args {
    /// Its branch will be agent/NAME, and its token NAME
    name: String,
    /// What is to be done, in one line [default with --issue: the title]
    #[arg(required_unless_present = "issue")]
    title: Option<String>,
    #[command(flatten)]
    flags: NewTaskFlags,
}

pub fn run(workspace: &Workspace, args: Args, json: bool) -> Result<()> {
    let invitation = args.flags.add_task(workspace, args.name, args.title)?;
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
    let name = quote(&invitation.task.name);
    let ways_in = tasks::describe_ways_in(&invitation.ways_in);
    format!(
        "{exposure}\n\n\
         {BOLD}Start an agent{BOLD:#}, which needs none of what follows\n  postern run {name}\n\n\
         {BOLD}Or set up a sandbox{BOLD:#} for an agent that you start, which needs no share\n  {connect_command}\n\n\
         Or, for an agent that comes to the share:\n{ways_in}\n\
         {BOLD}Tell the agent{BOLD:#}\n  {prompt}\n\n\
         The token is shown only this once."
    )
}
