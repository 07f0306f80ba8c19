//! The open connections: how many there may be, and ending those whose token has been revoked.
//!
//! When the table is full, whoever has the most connections loses one. All connections that have shown no token count
//! as one party, so strangers can't crowd out an agent, and one agent can't crowd out another.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use postern_relay::{Agent, Tokens};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;
use tracing::{debug, info};

const MAX_CONNECTIONS: u64 = 1024;
/// This is enough for that many connections, and for the pipes and files of all the work that can run at once.
#[cfg(unix)]
const DESCRIPTORS_WANTED: u64 = 8192;

pub struct Connections {
    slots: Arc<Semaphore>,
    table: Mutex<ConnectionTable>,
    opened: Notify,
}

#[derive(Default)]
struct ConnectionTable {
    next_key: u64,
    connections: BTreeMap<u64, ConnectionState>,
}

struct ConnectionState {
    /// Who sent the latest request that had a live token.
    caller: Option<Caller>,
    used_at: Instant,
    ended: CancellationToken,
}

/// Two repositories may each have a token of the same name, so an agent is known by its repository too.
struct Caller {
    repository: String,
    agent: Agent,
}

/// One connection's place in the table, until it is dropped.
pub struct Connection {
    connections: Arc<Connections>,
    key: u64,
    pub ended: CancellationToken,
    _slot: Option<OwnedSemaphorePermit>,
}

impl Connections {
    /// Raises the process's limit on descriptors as far as is needed and allowed, and leaves half of them for work.
    pub fn new() -> Arc<Self> {
        let slots = (raise_descriptor_limit() / 2).clamp(1, MAX_CONNECTIONS) as usize;
        Arc::new(Self {
            slots: Arc::new(Semaphore::new(slots)),
            table: Mutex::default(),
            opened: Notify::new(),
        })
    }

    fn table(&self) -> MutexGuard<'_, ConnectionTable> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for a place, which it frees by ending another connection if the table is full.
    pub async fn admit(self: &Arc<Self>) -> Connection {
        if self.slots.available_permits() == 0 {
            self.table().make_room();
        }
        let slot = Arc::clone(&self.slots).acquire_owned().await.ok();
        let ended = CancellationToken::new();
        let mut table = self.table();
        table.next_key += 1;
        let key = table.next_key;
        table.connections.insert(
            key,
            ConnectionState { caller: None, used_at: Instant::now(), ended: ended.clone() },
        );
        self.opened.notify_one();
        Connection { connections: Arc::clone(self), key, ended, _slot: slot }
    }

    pub async fn until_any_is_open(&self) {
        while self.table().connections.is_empty() {
            self.opened.notified().await;
        }
    }

    /// Returns who is connected to `repository`, each with what ends the connection.
    fn users_of(&self, repository: &str) -> Vec<(Agent, CancellationToken)> {
        let user = |connection: &ConnectionState| {
            let caller =
                connection.caller.as_ref().filter(|caller| caller.repository == repository)?;
            Some((caller.agent.clone(), connection.ended.clone()))
        };
        self.table().connections.values().filter_map(user).collect()
    }

    pub fn is_any_to(&self, repository: &str) -> bool {
        !self.users_of(repository).is_empty()
    }

    pub fn end_all(&self, repository: &str) {
        for (_, ended) in self.users_of(repository) {
            ended.cancel();
        }
    }

    /// Ends the connections to `repository` whose token has been revoked or has expired.
    pub fn end_revoked(&self, repository: &str, tokens: &Tokens) {
        let users = self.users_of(repository);
        // While the tokens can't be read, the gate refuses new requests, and those under way may finish.
        let live = match tokens.live() {
            Ok(live) => live,
            Err(error) => {
                debug!(%error, "cannot look for revoked tokens");
                return;
            }
        };
        for (agent, ended) in users.iter().filter(|(agent, _)| !live.admits(agent)) {
            info!(agent = %agent.name, "ending a connection whose token is no longer live");
            ended.cancel();
        }
    }
}

impl ConnectionTable {
    /// Ends the longest unused connection of whoever has the most.
    fn make_room(&self) {
        let mut parties: HashMap<Option<(&str, &str)>, Vec<&ConnectionState>> = HashMap::new();
        for connection in self.connections.values() {
            let party =
                connection.caller.as_ref().map(|caller| (&*caller.repository, &*caller.agent.name));
            parties.entry(party).or_default().push(connection);
        }
        let largest = parties
            .into_iter()
            .max_by_key(|(name, connections)| (connections.len(), name.is_none()));
        let connections = largest.into_iter().flat_map(|(_, connections)| connections);
        if let Some(longest_unused) = connections.min_by_key(|connection| connection.used_at) {
            info!("ending the longest unused connection, to make room for another");
            longest_unused.ended.cancel();
        }
    }
}

impl Connection {
    pub fn note_request(&self, repository: &str, agent: &Agent) {
        let caller = Caller { repository: repository.to_owned(), agent: agent.clone() };
        if let Some(connection) = self.connections.table().connections.get_mut(&self.key) {
            connection.caller = Some(caller);
            connection.used_at = Instant::now();
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.connections.table().connections.remove(&self.key);
    }
}

/// Returns the limit that is in force afterwards.
fn raise_descriptor_limit() -> u64 {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let current = current.unwrap_or(u64::MAX);
        let wanted = DESCRIPTORS_WANTED.min(maximum.unwrap_or(u64::MAX));
        let raise = || setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
        if current < wanted && raise().is_ok() { wanted } else { current }
    }
    #[cfg(not(unix))]
    u64::MAX
}
