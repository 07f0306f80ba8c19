//! Postern's own sandbox as a site. The agent is its command, and the clone is at the path of the owner's checkout.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Read};

use postern_driver::{AgentStreams, McpServer};
use postern_relay::{Branch, Secret};
use postern_sandbox::{DiskWatch, GATE_ADDRESS, Lack, Process, Sandbox, StreamEnds, Streams};
use postern_system::text_file::path_as_text;
use postern_tasks::{AgentsClone, CLONE_SETTINGS};
use tokio::runtime::Handle;
use tokio_util::task::AbortOnDropHandle;

use super::{CommandGuard, Site, StartedAgent};
use crate::agents::{ChosenAgent, Placement};
use crate::connecting::task_gate::TaskGate;
use crate::error::{Context, Error, Result};

const IGNORE_FILE: &str = "/run/postern/ignored";
/// Nothing else runs in a sandbox that has just started, so any lock of Git's there is one that a kill has left.
const CLEAR_LOCKS: &str = r"find .git -type d \( -name objects -o -name lfs \) -prune -o -type f -name '*.lock' -exec rm -f {} +";

pub struct OwnSite {
    /// It comes first, so that it ends before its folder is given up.
    agent: Option<RunningAgent>,
    sandbox: Sandbox,
    disk: DiskWatch,
    gate: TaskGate,
    secret: Secret,
    files: Vec<(&'static str, String)>,
    runtime: Handle,
}

struct RunningAgent {
    process: Process,
    _serving: AbortOnDropHandle<()>,
}

/// Returns the files that give a clone its remote, its identity and what it ignores. With no secret, it can't get in.
pub fn clone_files(
    clone: &AgentsClone,
    repository_name: &str,
    branch: &Branch,
    agent_name: &str,
    secret: Option<&Secret>,
) -> Vec<(&'static str, String)> {
    let url = format!("http://{GATE_ADDRESS}/{repository_name}.git");
    let token = secret.map_or("", Secret::as_str);
    let branch = branch.as_str().replace('"', "\\\"");
    let settings = format!(
        "[user]\nname = {agent_name}\nemail = {agent_name}@postern.invalid\n\
         [core]\nexcludesFile = {IGNORE_FILE}\n\
         [fetch]\nrecurseSubmodules = false\n\
         [remote \"origin\"]\nurl = {url}\nfetch = +refs/heads/*:refs/remotes/origin/*\n\
         [branch \"{branch}\"]\nremote = origin\nmerge = \"refs/heads/{branch}\"\n\
         [http \"http://{GATE_ADDRESS}\"]\nproxy =\nextraHeader = Authorization: Bearer {token}\n\
         [lfs]\nurl = {url}/info/lfs\npushurl = {url}/info/lfs\nsetlockablereadonly = false\n"
    );
    vec![(CLONE_SETTINGS, settings), (IGNORE_FILE, clone.copies_as_patterns.clone())]
}

impl OwnSite {
    pub fn new(
        clone: AgentsClone,
        gate: TaskGate,
        branch: &Branch,
        runtime: Handle,
    ) -> Result<Self> {
        let secret = Secret::random()?;
        Ok(Self {
            agent: None,
            files: clone_files(
                &clone,
                &gate.shared().name,
                branch,
                &gate.agent.name,
                Some(&secret),
            ),
            disk: clone.sandbox.watch_disk(),
            sandbox: clone.sandbox,
            gate,
            secret,
            runtime,
        })
    }

    fn serve(&self, listener: std::net::TcpListener) -> io::Result<AbortOnDropHandle<()>> {
        let _context = self.runtime.enter();
        listener.set_nonblocking(true)?;
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let server = self.gate.server(self.secret.clone());
        Ok(AbortOnDropHandle::new(tokio::spawn(
            async move { server.serve_listener(listener).await },
        )))
    }
}

impl Site for OwnSite {
    fn is_reachable(&self) -> Result<bool> {
        Ok(true)
    }

    fn start_agent(&mut self, agent: &ChosenAgent, stand_in: Option<&str>) -> Result<StartedAgent> {
        self.end_agent();
        let unreachable = || Error::failed("the sandbox has no way to reach its agent");
        let shared = self.gate.shared();
        let repository = shared.tasks.relay.repository();
        let site = format!("http://{GATE_ADDRESS}");
        let home = path_as_text(self.sandbox.home())?;
        let mut launch = agent.launch(&Placement { home: Some(&home), site: &site, stand_in })?;
        if let Some(script) = launch.words.first_mut() {
            *script = format!("{CLEAR_LOCKS}\n{script}");
        }
        let mut launch = agent.in_own_sandbox(launch, repository)?;
        launch.files.clone_from(&self.files);
        let mut process = self.sandbox.start_agent(launch, Streams::Piped)?;

        let listener = process.take_listener().ok_or_else(unreachable)?;
        let StreamEnds { input: Some(input), output: Some(output), errors: Some(errors) } =
            process.take_streams()
        else {
            return Err(unreachable());
        };
        let folder = path_as_text(repository.root())?;
        let serving = self.serve(listener).context("cannot serve the sandbox")?;
        self.agent = Some(RunningAgent { process, _serving: serving });
        Ok(StartedAgent {
            streams: AgentStreams {
                input: Box::new(input),
                output: Box::new(output),
                errors: Box::new(errors),
            },
            folder,
            mcp_server: McpServer {
                url: format!("{site}/mcp"),
                token: self.secret.as_str().to_owned(),
            },
        })
    }

    fn end_agent(&mut self) {
        self.agent = None;
    }

    fn start_command(
        &self,
        words: Vec<String>,
    ) -> io::Result<(CommandGuard, Box<dyn Read + Send>)> {
        let words: Vec<OsString> = words.into_iter().map(Into::into).collect();
        let (guest, ends) = self.sandbox.door().enter(&words, Streams::Logged)?;
        Ok((Box::new(guest), Box::new(ends.output.ok_or(ErrorKind::BrokenPipe)?)))
    }

    fn take_warnings(&mut self) -> Result<Vec<Error>> {
        let Err(cause) = self.disk.look() else {
            return Ok(Vec::new());
        };
        Err(Error::failed(cause).hint(
            "its work is kept; make room with `postern shell`, or raise `max_disk` under [sandbox] in the settings",
        ))
    }

    fn refused_hosts(&self) -> Vec<String> {
        self.agent.as_ref().map(|agent| agent.process.refused_hosts()).unwrap_or_default()
    }

    fn lacks(&self, last_words: &str) -> Vec<Lack> {
        self.sandbox.lacks("", last_words, &[])
    }
}

impl Drop for OwnSite {
    fn drop(&mut self) {
        self.end_agent();
        if let Err(error) = self.sandbox.measure() {
            tracing::warn!(%error, "cannot measure a sandbox");
        }
    }
}
