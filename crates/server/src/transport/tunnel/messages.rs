//! What the two ends tell each other, each message as one line of JSON.

use std::collections::BTreeSet;

use postern_relay::{Branch, Secret};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use super::error::{LinkError, RemoteError};

pub const MAX_LINE_SIZE: u64 = 64 << 10;

/// What the far end is to set up.
#[derive(Clone, Serialize)]
pub struct SetupRequest {
    /// Git is at `/NAME.git`.
    pub name: String,
    pub purpose: ClonePurpose,
    /// The clone's identity, if it has none.
    pub agent: String,
    pub folder: String,
    /// `None` for the one that the clone last used, or else the usual one.
    pub port: Option<u16>,
    /// Whether no other port will do.
    pub is_port_fixed: bool,
    /// A clone that has one for the same `token_id` keeps that, so that its agent's MCP entry goes on working.
    pub token: Secret,
    /// An agent may be at work in the clone, so it is to be left alone.
    pub is_resuming: bool,
}

/// What a clone is for. It keeps this, and compares it with the next request's.
#[derive(Clone, Serialize)]
pub struct ClonePurpose {
    pub repository_id: String,
    pub branch: Branch,
    /// It differs when a task's name has been used again.
    pub task_serial: Option<i64>,
    pub token_id: String,
}

/// The far end's answer to a [`SetupRequest`].
#[derive(Deserialize)]
pub struct Listening {
    pub port: u16,
    pub token: Secret,
}

/// The far end's report, once the clone can be used.
#[derive(Deserialize)]
pub struct CloneReady {
    /// The clone's whole path.
    pub folder: String,
    pub clone: CloneState,
    #[serde(default)]
    pub cautions: BTreeSet<Caution>,
}

/// Something about the sandbox that is likely to trip an agent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Caution {
    /// The project uses Git LFS, and the sandbox doesn't.
    NoLfs,
    /// The clone is root's, and only root can read its token.
    Root,
    /// `http_proxy` is set, and `no_proxy` doesn't cover the loopback.
    Proxy,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CloneState {
    Cloned,
    LeftAlone,
    Kept(KeptClone),
}

/// How a clone that was there already stands.
#[derive(Deserialize)]
pub struct KeptClone {
    /// The branch that has the clone's earlier work, if it has just been switched to the task's.
    pub switched_from: Option<String>,
    pub is_on_branch: bool,
    pub uncommitted: usize,
    /// Its commits that the owner's branch lacks, and the other way round.
    pub ahead: usize,
    pub behind: usize,
}

/// Reads a line with its line break, or as much of it as is within the limit.
pub async fn read_line(input: &mut (impl AsyncBufRead + Unpin)) -> Result<Vec<u8>, LinkError> {
    let mut line = Vec::new();
    match input.take(MAX_LINE_SIZE).read_until(b'\n', &mut line).await? {
        0 => Err(LinkError::Closed),
        _ => Ok(line),
    }
}

/// The far end wraps each message as `{"Ok": …}` or `{"Err": …}`.
pub fn decode<T: DeserializeOwned>(line: &[u8]) -> Result<T, LinkError> {
    match serde_json::from_slice::<Result<T, RemoteError>>(line) {
        Ok(message) => message.map_err(LinkError::Reported),
        Err(error) if error.is_eof() && (line.len() as u64) < MAX_LINE_SIZE => {
            Err(LinkError::Closed)
        }
        Err(error) => Err(LinkError::Garbled(format!("{:.200}", error.to_string()))),
    }
}
