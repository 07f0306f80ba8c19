//! `postern connect`: one task, served inside a sandbox through a command's stdin and stdout.

mod banner;

use std::env;
use std::ffi::OsString;

use postern_app::background::{FLAG, announce_start};
use postern_app::connecting::{ConnectRequest, Connection, ConnectionScope, LinkProgress};
use postern_app::error::Result;

use super::RepoArg;
use crate::flags::AccessFlags;
use crate::{background, terminal};

/// Clone a task into a sandbox of yours, and serve it there
///
/// It enters the sandbox by running COMMAND, such as `ssh box`, with `sh` added. You start the agent there yourself. It needs
/// no `postern share` and no open port, and the sandbox needs only sh, Git and Python 3.8.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  postern connect fix -- ssh box\n  \
    postern connect fix --read main --dir /work/shop -- docker exec -i box\n  postern connect fix -- kubectl exec -i pod --")]
pub struct Args {
    /// The task, as in fix or agent/fix
    #[arg(value_name = "TASK")]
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
    /// Offer the agent every MCP tool, and not only the two that one with a clone needs
    #[arg(long)]
    all_tools: bool,
    /// Return once the clone is ready, and leave the connection in the background
    #[arg(long)]
    detach: bool,
    #[arg(long, hide = true)]
    in_background: bool,
    /// The command that enters the sandbox, such as `ssh box`. Postern's own flags come before the -- [default: last time's, with its flags]
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let workspace = repo.open()?;
    if args.detach {
        return background::relay(
            &Connection::detach(&workspace, &args.name, arguments_in_background())?.wait()?,
        );
    }
    let request = ConnectRequest {
        task_name: args.name,
        way_in: args.command,
        access: args.access.into(),
        folder: args.dir,
        port: args.port,
        lists_all_tools: args.all_tools,
    };
    super::block_on(async {
        let (connection, scope) = Connection::prepare(&workspace, request).await?;
        connection.run(&|progress| show(progress, &scope, args.json, args.in_background)).await
    })
}

/// Returns this command's own arguments, with the flag of a process in the background in place of `--detach`.
fn arguments_in_background() -> Vec<OsString> {
    let mut arguments: Vec<OsString> = env::args_os().skip(1).collect();
    if let Some(flag) = arguments.iter_mut().find(|word| *word == "--detach") {
        *flag = FLAG.into();
    }
    arguments
}

fn show(progress: LinkProgress, scope: &ConnectionScope, json: bool, is_in_background: bool) {
    match progress {
        LinkProgress::Reached if json => {}
        LinkProgress::Reached => terminal::note("Reached the sandbox. Preparing the clone."),
        LinkProgress::Ready(clone) => {
            for (_, warning) in &clone.cautions {
                terminal::report_as_warning(warning);
            }
            let printed = if json {
                terminal::print_json(clone)
            } else {
                terminal::print(banner::describe(clone, scope, is_in_background))
            };
            if let Err(error) = printed {
                terminal::report_as_warning(&error);
            }
            if is_in_background {
                announce_start();
            }
        }
        LinkProgress::Resumed { clone, has_moved } => banner::note_return(clone, has_moved),
        LinkProgress::Down { failure, pause } => {
            terminal::warn(format_args!(
                "the link is down, and will be tried again in {pause:?}: {failure}"
            ));
        }
    }
}
