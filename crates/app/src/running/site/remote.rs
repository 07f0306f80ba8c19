//! A sandbox of the owner's as a site. The agent, its model and the gate all share the one link that `connect` would make.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use postern_driver::{AgentStreams, McpServer};
use postern_server::transport::tunnel::{Caution, RemoteCommand, RemoteShell};
use tokio::runtime::Handle;
use tokio_util::io::SyncIoBridge;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::{CommandGuard, Site, StartedAgent};
use crate::agents::{ChosenAgent, Placement};
use crate::connecting::{Link, LinkProgress, ReadyClone};
use crate::error::{Context, Error, Result};
use crate::running::inbox::Bell;

const PIPE_SIZE: usize = 64 << 10;

pub struct RemoteSite {
    state: Arc<Mutex<LinkState>>,
    /// The link on which the agent was started, and what ends the agent.
    agent: Option<(RemoteShell, CommandGuard)>,
    stop: CancellationToken,
    linking: Option<JoinHandle<()>>,
    runtime: Handle,
}

#[derive(Default)]
struct LinkState {
    latest: Option<Reached>,
    warnings: Vec<Error>,
    /// Why it has been given up.
    failure: Option<Error>,
}

/// What a link that has come up has found.
#[derive(Clone)]
struct Reached {
    shell: RemoteShell,
    folder: String,
    site: String,
    token: String,
}

struct Pipes {
    guard: CommandGuard,
    input: Box<dyn Write + Send>,
    output: Box<dyn Read + Send>,
}

impl LinkState {
    fn note(&mut self, progress: LinkProgress) {
        match progress {
            LinkProgress::Reached => {}
            LinkProgress::Ready(clone) => {
                // The other cautions are about agents that someone else starts.
                let cautions =
                    clone.cautions.iter().filter(|(caution, _)| *caution == Caution::NoLfs);
                self.warnings.extend(cautions.map(|(_, warning)| warning.clone()));
                self.note_clone(clone);
            }
            LinkProgress::Resumed { clone, .. } => self.note_clone(clone),
            LinkProgress::Down { failure, pause } => {
                let consequence = format!("the link is down, and will be tried again in {pause:?}");
                self.warnings.push(Error { hint: None, ..failure.prefixed(consequence) });
            }
        }
    }

    fn note_clone(&mut self, clone: &ReadyClone) {
        self.latest = Some(Reached {
            shell: clone.shell.clone(),
            folder: clone.folder.clone(),
            site: clone.site.clone(),
            token: clone.token.clone(),
        });
    }
}

fn lock(state: &Mutex<LinkState>) -> MutexGuard<'_, LinkState> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

impl RemoteSite {
    /// Begins to make the link. The bell rings whenever that comes up or goes down.
    pub fn new(link: Link, bell: Bell, runtime: Handle) -> Self {
        let state = Arc::<Mutex<LinkState>>::default();
        let stop = CancellationToken::new();
        let keep_up = {
            let state = Arc::clone(&state);
            let stopped = stop.clone().cancelled_owned();
            let runtime = runtime.clone();
            move || {
                let on_progress = |progress: LinkProgress| {
                    lock(&state).note(progress);
                    bell.ring();
                };
                let outcome = runtime.block_on(link.keep_up(stopped, &on_progress));
                lock(&state).failure = outcome.err();
                bell.ring();
            }
        };
        Self { state, agent: None, stop, linking: Some(thread::spawn(keep_up)), runtime }
    }

    fn start(&self, shell: &RemoteShell, command: &RemoteCommand) -> io::Result<Pipes> {
        let mut stream = self.runtime.block_on(shell.start(command))?;
        // The threads that block on these pipes must not keep the stream open, since closing that ends the command.
        let (near_end, mut far_end) = tokio::io::duplex(PIPE_SIZE);
        let copying = self.runtime.spawn(async move {
            let _ = tokio::io::copy_bidirectional(&mut stream, &mut far_end).await;
        });
        let (output, input) = tokio::io::split(near_end);
        Ok(Pipes {
            guard: Box::new(AbortOnDropHandle::new(copying)),
            input: Box::new(SyncIoBridge::new_with_handle(input, self.runtime.clone())),
            output: Box::new(SyncIoBridge::new_with_handle(output, self.runtime.clone())),
        })
    }
}

impl Site for RemoteSite {
    fn is_reachable(&self) -> Result<bool> {
        let state = lock(&self.state);
        if let Some(failure) = &state.failure {
            return Err(failure.clone());
        }
        Ok(state.latest.as_ref().is_some_and(|reached| !reached.shell.is_closed()))
    }

    fn has_lost_link(&self) -> bool {
        self.agent.as_ref().is_none_or(|(shell, _)| shell.is_closed())
    }

    fn start_agent(&mut self, agent: &ChosenAgent, stand_in: Option<&str>) -> Result<StartedAgent> {
        self.end_agent();
        let reached = lock(&self.state).latest.clone();
        let Reached { shell, folder, site, token } =
            reached.ok_or_else(|| Error::failed("the link is down"))?;
        // The home folder there is the owner's to arrange, and other runs may share it.
        let home = format!("{folder}/.git/postern/home");
        let home = if agent.key.is_some() { Some(home.as_str()) } else { None };
        let launch = agent.launch(&Placement { home, site: &site, stand_in })?;
        let command = RemoteCommand { words: launch.words, variables: launch.variables };
        let pipes =
            self.start(&shell, &command).context("cannot start the agent in the sandbox")?;
        self.agent = Some((shell, pipes.guard));
        Ok(StartedAgent {
            streams: AgentStreams {
                input: pipes.input,
                output: pipes.output,
                errors: Box::new(io::empty()),
            },
            folder,
            mcp_server: McpServer { url: format!("{site}/mcp"), token },
        })
    }

    fn end_agent(&mut self) {
        self.agent = None;
    }

    fn start_command(
        &self,
        words: Vec<String>,
    ) -> io::Result<(CommandGuard, Box<dyn Read + Send>)> {
        let (shell, _) = self.agent.as_ref().ok_or(ErrorKind::NotConnected)?;
        let pipes = self.start(shell, &RemoteCommand { words, variables: BTreeMap::new() })?;
        Ok((pipes.guard, pipes.output))
    }

    fn take_warnings(&mut self) -> Result<Vec<Error>> {
        Ok(std::mem::take(&mut lock(&self.state).warnings))
    }
}

impl Drop for RemoteSite {
    fn drop(&mut self) {
        self.end_agent();
        self.stop.cancel();
        if let Some(linking) = self.linking.take()
            && linking.join().is_err()
        {
            tracing::warn!("a link ended with a panic");
        }
    }
}
