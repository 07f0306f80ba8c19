//! Keeping a task connected: making the link, and making it again whenever it drops.

use std::pin::Pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use postern_relay::{Agent, Repository, StandIn};
use postern_server::transport::http::{HttpServer, SharedRepository};
use postern_server::transport::tunnel::{self, LinkError, SetupRequest};
use tokio::process::{ChildStdin, ChildStdout};

use super::output::WayInOutput;
use super::progress::{LinkFailure, LinkProgress, ReadyClone};
use super::way_in::WayIn;
use crate::error::Result;
use crate::news::{News, Reporter};
use crate::sharing::serving;
use crate::signals;

const MIN_PAUSE: Duration = Duration::from_millis(500);
const MAX_PAUSE: Duration = Duration::from_secs(30);
/// A link that has lasted this long starts the pauses afresh. One that hasn't may be failing the same way each time.
const STEADY_AFTER: Duration = Duration::from_secs(10);
/// How often it is tried again before the clone has ever been ready. That outlasts a far end that hasn't heard of the drop.
const MAX_EARLY_RETRIES: usize = 6;
const TOKEN_CHECK_INTERVAL: Duration = Duration::from_secs(1);

pub struct Connection {
    pub(super) way_in: WayIn,
    pub(super) shared: SharedRepository,
    pub(super) agent: Agent,
    pub(super) setup: SetupRequest,
    pub(super) reporter: Reporter,
}

/// One run of the way in, and how far it has got.
struct Attempt {
    output: WayInOutput,
    has_listened: bool,
    ready_at: Option<Instant>,
}

impl Connection {
    /// Serves the task until the owner stops it or revokes its token. Returns the failure that it gave up on, if any.
    pub async fn run(self, on_progress: &dyn Fn(LinkProgress)) -> Result<Option<LinkFailure>> {
        let relay = Arc::clone(&self.shared.tasks.relay);
        serving::with_upkeep(relay, self.keep_linked(on_progress)).await
    }

    async fn keep_linked(
        mut self,
        on_progress: &dyn Fn(LinkProgress),
    ) -> Result<Option<LinkFailure>> {
        let is_port_chosen = self.setup.port.is_some_and(|port| port != 0);
        let mut stop = std::pin::pin!(self.until_stopped());
        let mut pauses = growing_pauses();
        let mut retries = 0;
        loop {
            let output = WayInOutput::new(self.reporter.clone());
            let mut attempt = Attempt { output, has_listened: false, ready_at: None };
            let (process, stdout, stdin) = self.way_in.start(&attempt.output)?;
            let ending = self.link(stdout, stdin, &mut attempt, stop.as_mut(), on_progress).await;
            let status = process.end().await;
            let Err(cause) = ending else {
                return Ok(None);
            };
            // Ctrl-C reaches the way in too, which may end before Postern has heard it.
            if signals::has_interrupted() {
                return Ok(None);
            }
            if attempt.ready_at.is_none() && !matches!(cause, LinkError::Reported(_)) {
                attempt.output.show_kept();
            }
            let failure = LinkFailure { cause, status };
            if !self.is_worth_retrying(&failure, &attempt, retries) {
                return Ok(Some(failure));
            }

            // Until there is a clone to lock, its port is all that keeps the next far end from working beside this one.
            self.setup.is_port_fixed = is_port_chosen || !self.setup.is_resuming;
            if attempt.ready_at.is_some_and(|ready_at| ready_at.elapsed() > STEADY_AFTER) {
                pauses = growing_pauses();
            }
            let pause = pauses.next().unwrap_or(MAX_PAUSE);
            retries += 1;
            on_progress(LinkProgress::Down { failure: &failure, pause });
            if tokio::time::timeout(pause, &mut stop).await.is_ok() {
                return Ok(None);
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
        let server = HttpServer::for_tunnel(StandIn {
            agent: self.agent.clone(),
            secret: listening.token.clone(),
        });
        server.roster().add(self.shared.clone());
        let on_ready = |ready| {
            attempt.ready_at = Some(Instant::now());
            let clone = ReadyClone::new(&self.setup, &listening, ready);
            if self.setup.is_resuming {
                on_progress(LinkProgress::Resumed { clone: &clone, has_moved });
            } else {
                on_progress(LinkProgress::Ready(&clone));
            }
            self.setup.is_resuming = true;
        };
        link.serve(server, on_ready, stop).await
    }

    fn until_stopped(&self) -> impl Future<Output = ()> + use<> {
        let relay = Arc::clone(&self.shared.tasks.relay);
        let agent = self.agent.clone();
        let reporter = self.reporter.clone();
        async move {
            while tokio::time::timeout(TOKEN_CHECK_INTERVAL, signals::interrupted()).await.is_err()
            {
                if is_revoked(relay.repository(), &agent) {
                    return reporter.tell(News::TokenEnded(&agent.name));
                }
            }
            reporter.tell(News::Stopping);
        }
    }
}

fn growing_pauses() -> ExponentialBackoff {
    ExponentialBuilder::new()
        .with_min_delay(MIN_PAUSE)
        .with_max_delay(MAX_PAUSE)
        .without_max_times()
        .build()
}

/// A repository that has moved seems to have no tokens, and may come back.
fn is_revoked(repository: &Repository, agent: &Agent) -> bool {
    let is_missing = repository.tokens().live().is_ok_and(|live| !live.admits(agent));
    is_missing && repository.check_in_place().is_ok()
}
