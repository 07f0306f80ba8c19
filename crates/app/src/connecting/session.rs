//! Keeping a task connected: making the link, and making it again whenever it drops.

use std::pin::Pin;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use postern_relay::{Secret, slug};
use postern_server::transport::tunnel::{self, ClonePurpose, LinkError, SetupRequest};
use postern_tasks::{SavedWayIn, Task};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::time::timeout;

use super::failure;
use super::output::WayInOutput;
use super::progress::{LinkFailure, LinkProgress, ReadyClone};
use super::task_gate::TaskGate;
use super::way_in::WayIn;
use crate::error::Result;
use crate::news::Reporter;
use crate::signals;
use crate::workspace::Workspace;

const MIN_PAUSE: Duration = Duration::from_millis(500);
const MAX_PAUSE: Duration = Duration::from_secs(30);
/// A link that has lasted this long starts the pauses afresh. One that hasn't may be failing the same way each time.
const STEADY_AFTER: Duration = Duration::from_secs(10);
/// How often it is tried again before the clone has ever been ready. That outlasts a far end that hasn't heard of the drop.
const MAX_EARLY_RETRIES: usize = 6;
/// Ctrl-C reaches the way in too, which may end before Postern has heard it. So a link's end is a failure only after this long.
const CTRL_C_GRACE: Duration = Duration::from_millis(500);

/// One task's link to a sandbox, which is made again whenever it drops.
pub struct Link {
    way_in: WayIn,
    gate: TaskGate,
    setup: SetupRequest,
    reporter: Reporter,
}

/// One run of the way in, and how far it has got.
struct Attempt {
    output: WayInOutput,
    has_listened: bool,
    ready_at: Option<Instant>,
}

impl Link {
    /// `port` is the one on the sandbox's loopback, if the owner has chosen it.
    pub fn new(
        workspace: &Workspace,
        task: &Task,
        gate: TaskGate,
        way_in: &SavedWayIn,
        port: Option<u16>,
    ) -> Result<Self> {
        let repository = workspace.repository();
        let default_folder = slug(&format!("{}-{}", repository.slug(), task.name()));
        let setup = SetupRequest {
            name: gate.shared().name,
            purpose: ClonePurpose {
                repository_id: repository.lasting_id()?,
                branch: task.branch.clone(),
                task_serial: task.serial(),
                token_id: gate.agent.token_id(),
            },
            agent: gate.agent.name.clone(),
            folder: way_in.clone_folder.clone().unwrap_or(default_folder),
            port,
            is_port_fixed: port.is_some(),
            token: Secret::random()?,
            is_resuming: false,
        };
        Ok(Self { way_in: WayIn::of(way_in), gate, setup, reporter: workspace.reporter().clone() })
    }

    /// Serves the task until `stop` resolves, or fails once it is no use trying again.
    pub async fn keep_up(
        mut self,
        stop: impl Future<Output = ()>,
        on_progress: &dyn Fn(LinkProgress),
    ) -> Result<()> {
        let is_port_chosen = self.setup.port.is_some_and(|port| port != 0);
        let mut stop = std::pin::pin!(stop);
        let mut pauses = growing_pauses();
        let mut retries = 0;
        loop {
            let output = WayInOutput::new(self.reporter.clone());
            let mut attempt = Attempt { output, has_listened: false, ready_at: None };
            let (process, stdout, stdin) = self.way_in.start(&attempt.output)?;
            let ending = self.link(stdout, stdin, &mut attempt, stop.as_mut(), on_progress).await;
            let status = process.end().await;
            let Err(cause) = ending else {
                return Ok(());
            };
            if timeout(CTRL_C_GRACE, signals::interrupted()).await.is_ok() {
                return Ok(());
            }
            if attempt.ready_at.is_none() && !matches!(cause, LinkError::Reported(_)) {
                attempt.output.show_kept();
            }
            let failure = LinkFailure { cause, status };
            if !self.is_worth_retrying(&failure, &attempt, retries) {
                return Err(failure::describe(&failure, &self.way_in));
            }

            // Until there is a clone to lock, its port is all that keeps the next far end from working beside this one.
            self.setup.is_port_fixed = is_port_chosen || !self.setup.is_resuming;
            if attempt.ready_at.is_some_and(|ready_at| ready_at.elapsed() > STEADY_AFTER) {
                pauses = growing_pauses();
            }
            let pause = pauses.next().unwrap_or(MAX_PAUSE);
            retries += 1;
            on_progress(LinkProgress::Down {
                failure: failure::describe(&failure, &self.way_in),
                pause,
            });
            if timeout(pause, &mut stop).await.is_ok() {
                return Ok(());
            }
        }
    }

    fn is_worth_retrying(&self, failure: &LinkFailure, attempt: &Attempt, retries: usize) -> bool {
        if self.setup.is_resuming {
            return failure.may_pass();
        }
        if retries == 0 {
            return attempt.has_listened && failure.is_dropped_link();
        }
        failure.may_pass() && retries < MAX_EARLY_RETRIES
    }

    /// Runs one link, from its handshake until it fails or `stop` resolves.
    async fn link(
        &mut self,
        stdout: ChildStdout,
        stdin: ChildStdin,
        attempt: &mut Attempt,
        mut stop: Pin<&mut impl Future<Output = ()>>,
        on_progress: &dyn Fn(LinkProgress),
    ) -> std::result::Result<(), LinkError> {
        let (link, listening) = tokio::select! {
            opened = tunnel::open(stdout, stdin, &self.setup, |line| attempt.output.keep(line)) => opened?,
            () = &mut stop => return Ok(()),
        };
        attempt.has_listened = true;
        let has_moved =
            self.setup.port != Some(listening.port) || self.setup.token != listening.token;
        // From now on the agent may have this address and token, so a later link asks for the same.
        self.setup.port = Some(listening.port);
        self.setup.token = listening.token.clone();
        if !self.setup.is_resuming {
            on_progress(LinkProgress::Reached);
        }
        let server = self.gate.server(listening.token.clone());
        let on_ready = |ready, shell| {
            attempt.ready_at = Some(Instant::now());
            let clone = ReadyClone::new(&self.setup, &listening, ready, shell);
            if self.setup.is_resuming {
                on_progress(LinkProgress::Resumed { clone: &clone, has_moved });
            } else {
                on_progress(LinkProgress::Ready(&clone));
            }
            self.setup.is_resuming = true;
        };
        link.serve(server, on_ready, stop).await
    }
}

fn growing_pauses() -> ExponentialBackoff {
    ExponentialBuilder::new()
        .with_min_delay(MIN_PAUSE)
        .with_max_delay(MAX_PAUSE)
        .without_max_times()
        .build()
}
