//! `postern task invite`: all that an agent needs to be given to work on a task through `postern share`.

use postern_app::Workspace;
use postern_app::error::Result;
use postern_app::invitation::Invitation;

use crate::tasks;
use crate::terminal::{self, BOLD};

/// Print a clone command, an MCP entry and a prompt for an agent that uses `postern share`
///
/// They contain a new token, which writes only the task's branch, since Postern can't show an earlier token again. The
/// task's other tokens go on working. `postern run` and `postern connect` need none of this.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern task invite fix")]
pub struct Args {
    /// The task
    #[arg(value_name = "TASK")]
    name: String,
}

pub fn run(workspace: &Workspace, args: Args, json: bool) -> Result<()> {
    let invitation = workspace.invite_again(&workspace.branch_of_task(&args.name)?)?;
    if json {
        return print_json(&invitation);
    }
    let Invitation { exposure, share_advice, prompt, .. } = &invitation;
    let ways_in = tasks::describe_ways_in(&invitation.ways_in);
    terminal::print(format_args!(
        "{exposure} It is shown only this once.\n{share_advice}\n\n\
         {ways_in}\n\
         {BOLD}Tell the agent{BOLD:#}\n  {prompt}"
    ))?;
    invitation.warnings.iter().for_each(terminal::report_as_warning);
    Ok(())
}

/// Prints the invitation as JSON, with what only a person would read on stderr.
pub fn print_json(invitation: &Invitation) -> Result<()> {
    terminal::print_json(invitation)?;
    terminal::note(&invitation.exposure);
    terminal::note(&invitation.share_advice);
    invitation.warnings.iter().for_each(terminal::report_as_warning);
    Ok(())
}
