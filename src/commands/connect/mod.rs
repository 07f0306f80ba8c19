//! `postern connect`: one task, served inside a sandbox through a command's stdin and stdout.

mod banner;
mod failure;

use std::ffi::OsString;

use postern_app::connecting::{ConnectRequest, Connection, ConnectionScope, LinkProgress, WayIn};
use postern_app::error::Result;

use super::RepoArg;
use crate::flags::AccessFlags;
use crate::terminal;

/// Clone a task into a sandbox and serve it there, through a command such as `ssh box`
///
/// It runs COMMAND with `sh` added. It needs no share and no open port, and the sandbox needs only sh, Git and Python 3.8.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  postern connect fix -- ssh box\n  \
    postern connect fix --read main --dir /work/shop -- docker exec -i box\n  postern connect fix -- kubectl exec -i pod --")]
pub struct Args {
    /// The task, as in fix or agent/fix
    name: String,
    /// The clone's folder in the sandbox [default: REPOSITORY-TASK, where the shell starts]
    #[arg(long, value_name = "PATH", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    dir: Option<String>,
    /// The port on the sandbox's loopback; 0 picks a free one [default: as last time, or 7878, if it is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    #[command(flatten)]
    access: AccessFlags,
    /// Once the clone is ready, print gitUrl, mcpUrl, dir, token and prompt as one line of JSON
    #[arg(long)]
    json: bool,
    /// The way in, such as `ssh box`. Postern's own flags come before the --
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let workspace = repo.open()?;
    let way_in = WayIn(args.command);
    let request = ConnectRequest {
        task_name: args.name,
        way_in: way_in.clone(),
        access: args.access.into(),
        folder: args.dir,
        port: args.port,
    };
    super::block_on(async {
        let (connection, scope) = Connection::prepare(&workspace, request).await?;
        match connection.run(&|progress| show(progress, &scope, &way_in, args.json)).await? {
            Some(last_failure) => Err(failure::describe(&last_failure, &way_in)),
            None => Ok(()),
        }
    })
}

fn show(progress: LinkProgress, scope: &ConnectionScope, way_in: &WayIn, json: bool) {
    match progress {
        LinkProgress::Reached if json => {}
        LinkProgress::Reached => terminal::note("Reached the sandbox. Preparing the clone."),
        LinkProgress::Ready(clone) => {
            let printed = if json {
                terminal::print_json(clone)
            } else {
                terminal::print(banner::describe(clone, scope))
            };
            if let Err(error) = printed {
                terminal::report_as_warning(&error);
            }
        }
        LinkProgress::Resumed { clone, has_moved } => banner::note_return(clone, has_moved),
        LinkProgress::Down { failure, pause } => {
            let error = failure::describe(failure, way_in);
            terminal::warn(format_args!(
                "the link is down, and will be tried again in {pause:?}: {error}"
            ));
        }
    }
}
