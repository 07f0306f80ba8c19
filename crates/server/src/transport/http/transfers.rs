//! The turns that one repository's Git and LFS transfers share, and the threads that they run on.

use std::sync::Arc;

use postern_relay::{Agent, Error, Relay, Result};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::blocking;
use crate::tasks::TaskService;
use crate::turns::Turns;

/// How many transfers run at once, since each may start Git processes. The rest wait their turn.
const MAX_CONCURRENT_TRANSFERS: usize = 32;

#[derive(Clone)]
pub struct Transfers {
    pub relay: Arc<Relay>,
    pub tasks: Arc<TaskService>,
    pub stopping: CancellationToken,
    turns: Turns,
}

impl Transfers {
    pub fn new(tasks: Arc<TaskService>, stopping: CancellationToken) -> Self {
        Self {
            relay: Arc::clone(&tasks.relay),
            tasks,
            stopping,
            turns: Turns::new(MAX_CONCURRENT_TRANSFERS),
        }
    }

    /// Starts `work` on a thread of its own when its turn comes. It runs to its end even if the client goes away.
    pub async fn start<T: Send + 'static>(
        &self,
        agent: &Agent,
        work: impl FnOnce(&Relay, &Agent) -> T + Send + 'static,
    ) -> JoinHandle<T> {
        let turn = self.turns.take(agent).await;
        let relay = Arc::clone(&self.relay);
        let agent = agent.clone();
        blocking::spawn(move || {
            let _turn = turn;
            work(&relay, &agent)
        })
    }

    /// As [`Self::start`], and then waits for the result.
    pub async fn run<T: Send + 'static>(
        &self,
        agent: &Agent,
        work: impl FnOnce(&Relay, &Agent) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let started = self.start(agent, work).await;
        started.await.map_err(|error| Error::Stream(error.into()))?
    }
}
