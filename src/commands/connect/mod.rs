//! `postern connect`: one task, served inside a sandbox through a command's stdin and stdout.

mod banner;
mod failure;
mod output;
mod session;
mod way_in;

use std::ffi::OsString;
use std::sync::Arc;

use postern_relay::{Agent, Reach, Repository, Secret, slug};
use postern_server::transport::tunnel::{ClonePurpose, SetupRequest};
use postern_tasks::{Task, TaskState};
use postern_text::{list, quote};

use self::session::Session;
use self::way_in::WayIn;
use super::RepoArg;
use crate::error::{Error, Result};
use crate::label::Label;
use crate::settings::{Settings, saved};
use crate::sharing::{self, Access, survey};
use crate::{signals, terminal};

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
    access: Access,
    /// Once the clone is ready, print gitUrl, mcpUrl, dir, token and prompt as one line of JSON
    #[arg(long)]
    json: bool,
    /// The way in, such as `ssh box`. Postern's own flags come before the --
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let repository = repo.open()?;
    let settings = args.access.settings(&repository)?;
    let task = find_task(&repository, &settings, &args.name)?;
    let name = saved::name_of(&repository);
    let folder =
        args.dir.unwrap_or_else(|| slug(&format!("{}-{}", repository.slug(), task.name())));
    let reach = Reach { address: None, tunnel_for: Some(task.branch.clone()) };
    super::block_on(async {
        let opened =
            sharing::open(repository, settings, name.clone(), reach, &Label::default()).await;
        let shared = opened.map_err(Error::at_start_up)?;
        let relay = Arc::clone(&shared.tasks.relay);
        let agent = agent_for(relay.repository(), &task)?;
        survey::run(&relay, &agent)?;
        let order = SetupRequest {
            name,
            purpose: ClonePurpose {
                repository_id: relay.repository().lasting_id()?,
                branch: task.branch.clone(),
                task_serial: task.serial(),
                token_id: agent.token_id(),
            },
            agent: agent.name.clone(),
            folder,
            port: args.port,
            is_port_fixed: args.port.is_some(),
            token: Secret::random()?,
            is_resuming: false,
        };
        signals::listen()?;
        let session =
            Session { way_in: WayIn(args.command), shared, task, agent, order, json: args.json };
        sharing::looking_after(relay, session.run()).await
    })
}

/// The task, if an agent could work on it under these settings.
fn find_task(repository: &Repository, settings: &Settings, name: &str) -> Result<Task> {
    let tasks = settings.tasks(repository)?;
    let task = tasks.on(&tasks.branch_named(name)?)?;
    let (share, branch) = (settings.share.scope(), &task.branch);
    if task.state() == TaskState::Closed {
        let hint = format!("`postern task reopen {}` opens it again", quote(task.name()));
        Err(Error::failed(format!("{} is closed", task.name())).hint(hint))
    } else if task.tip.is_none() && task.state() == TaskState::Merged {
        Err(Error::failed(format!("{} was merged, and its branch is gone", task.name()))
            .hint("`postern task add` hands out a new task"))
    } else if task.tip.is_none() {
        let hint =
            "accept its held work if it has any, or hand out a new task with `postern task add`";
        Err(Error::failed(format!("there is no branch {branch} to clone")).hint(hint))
    } else if !share.is_writable(branch, &repository.branches()?) {
        let allowed =
            if share.write.is_empty() { "nothing".to_owned() } else { list(&share.write) };
        Err(Error::usage(format!("agents may write {allowed}, and not {branch}"))
            .hint(format!("give --write {}, or change the settings", quote(branch.as_str()))))
    } else {
        Ok(task)
    }
}

/// The agent goes by the task's own token, so that revoking that ends the connection.
fn agent_for(repository: &Repository, task: &Task) -> Result<Agent> {
    let tokens = repository.tokens();
    if let Some(agent) = tokens.agent_confined_to(&task.branch, task.name())? {
        return Ok(agent);
    }
    let agent = tokens.add_confined_to(&task.branch, task.name())?;
    terminal::note(format_args!("Made the token {}, which writes only this task.", agent.name));
    Ok(agent)
}
