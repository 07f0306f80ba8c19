//! Keeping a task connected: making the link, and making it again whenever it drops.

use std::pin::Pin;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use postern_relay::{Agent, StandIn};
use postern_server::transport::http::{HttpServer, SharedRepository};
use postern_server::transport::tunnel::{self, LinkError, SetupRequest};
use postern_tasks::Task;
use tokio::process::{ChildStdin, ChildStdout};

use super::banner::Banner;
use super::failure;
use super::output::Output;
use super::way_in::WayIn;
use crate::error::Result;
use crate::{signals, terminal};

const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A link that has lasted this long starts the pauses afresh. One that hasn't may be failing the same way each time.
const STEADY_AFTER: Duration = Duration::from_secs(10);
/// How often it is tried again before the clone has ever been ready. That outlasts a far end that hasn't heard of the drop.
const MOST_EARLY_RETRIES: usize = 6;
const TOKEN_CHECK_INTERVAL: Duration = Duration::from_secs(1);

pub struct Session {
    pub way_in: WayIn,
    pub shared: SharedRepository,
    pub task: Task,
    pub agent: Agent,
    pub order: SetupRequest,
    pub json: bool,
}

/// How far one attempt has got.
#[derive(Default)]
struct Progress {
    has_listened: bool,
    ready_at: Option<Instant>,
}

impl Session {
    /// It ends well when the owner stops it, or revokes its token.
    pub async fn run(mut self) -> Result<()> {
        let pauses =
            ExponentialBuilder::new().with_min_delay(SHORTEST_PAUSE).with_max_delay(LONGEST_PAUSE);
        let mut next_pauses = pauses.without_max_times().build();
        let mut stop = std::pin::pin!(self.until_stopped());
        let (mut retries, is_port_chosen) = (0, self.order.port.is_some_and(|port| port != 0));
        loop {
            let (output, mut progress) = (Output::default(), Progress::default());
            let (process, stdout, stdin) = self.way_in.start(&output)?;
            let ending = self.link((stdout, stdin), &output, &mut progress, stop.as_mut()).await;
            let status = process.end().await;
            // Ctrl-C reaches the way in too, which may end before Postern has heard it.
            let Some(failure) = ending.err().filter(|_| !signals::has_interrupted()) else {
                return Ok(());
            };
            // Until there is a clone to lock, its port is all that keeps the next far end from working beside this one.
            self.order.is_port_fixed = is_port_chosen || !self.order.is_resuming;
            if progress.ready_at.is_none() && !matches!(failure, LinkError::Reported(_)) {
                output.show_kept();
            }
            let error = failure::describe(&failure, &self.way_in, status);
            let is_dropped =
                progress.has_listened && matches!(failure, LinkError::Closed | LinkError::Silent);
            let is_worth_retrying = match (self.order.is_resuming, retries) {
                (true, _) => failure::may_pass(&failure),
                (false, 0) => is_dropped,
                (false, _) => failure::may_pass(&failure) && retries < MOST_EARLY_RETRIES,
            };
            if !is_worth_retrying {
                return Err(error);
            }
            if progress.ready_at.is_some_and(|it| it.elapsed() > STEADY_AFTER) {
                next_pauses = pauses.without_max_times().build();
            }
            let pause = next_pauses.next().unwrap_or(LONGEST_PAUSE);
            retries += 1;
            terminal::warn(format_args!(
                "the link is down, and will be tried again in {pause:?}: {error}"
            ));
            if tokio::time::timeout(pause, &mut stop).await.is_ok() {
                return Ok(());
            }
        }
    }

    /// One link, from its handshake until it fails or `stop` resolves.
    async fn link(
        &mut self,
        (stdout, stdin): (ChildStdout, ChildStdin),
        output: &Output,
        progress: &mut Progress,
        mut stop: Pin<&mut impl Future<Output = ()>>,
    ) -> std::result::Result<(), LinkError> {
        let (link, listening) = tokio::select! {
            opened = tunnel::open(stdout, stdin, &self.order, |line| output.keep(line)) => opened?,
            () = &mut stop => return Ok(()),
        };
        progress.has_listened = true;
        let has_moved =
            (self.order.port, &self.order.token) != (Some(listening.port), &listening.token);
        // From now on the agent may have this address and token, so a later link asks for the same.
        (self.order.port, self.order.token) = (Some(listening.port), listening.token.clone());
        if !self.order.is_resuming && !self.json {
            terminal::note("Reached the sandbox. Preparing the clone.");
        }
        let server = HttpServer::for_tunnel(StandIn {
            agent: self.agent.clone(),
            secret: listening.token.clone(),
        });
        server.roster().add(self.shared.clone());
        let on_ready = |ready| {
            progress.ready_at = Some(Instant::now());
            let banner = Banner::new(&self.order, &listening, ready);
            let printed = match std::mem::replace(&mut self.order.is_resuming, true) {
                true => return banner.note_return(has_moved),
                false if self.json => banner.print_json(),
                false => banner.print(&self.shared.tasks.relay, &self.task),
            };
            let _ = printed.inspect_err(terminal::report_as_warning);
        };
        link.serve(server, on_ready, stop).await
    }

    fn until_stopped(&self) -> impl Future<Output = ()> + use<> {
        let (relay, agent) = (self.shared.tasks.relay.clone(), self.agent.clone());
        // A repository that has moved seems to have no tokens, and may come back.
        let is_revoked = move |agent: &Agent| {
            let repository = relay.repository();
            repository.tokens().live().is_ok_and(|live| !live.admits(agent))
                && repository.check_in_place().is_ok()
        };
        async move {
            while tokio::time::timeout(TOKEN_CHECK_INTERVAL, signals::interrupted()).await.is_err()
            {
                if is_revoked(&agent) {
                    return terminal::note(format_args!(
                        "The token {} has been revoked or has expired, so the connection ends.",
                        agent.name
                    ));
                }
            }
            terminal::note("Stopping, once anything that is landing has landed.");
        }
    }
}
