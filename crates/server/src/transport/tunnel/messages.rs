//! What the two ends tell each other, each message as one line of JSON.

use postern_relay::{Branch, Secret};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use super::failure::Failure;

pub const LONGEST_LINE: u64 = 64 << 10;

/// What the far end is to set up.
#[derive(Clone, Serialize)]
pub struct Order {
    /// Git is at `/NAME.git`.
    pub name: String,
    pub purpose: Purpose,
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

/// What a clone is for. It keeps this, and compares it with the next order's.
#[derive(Clone, Serialize)]
pub struct Purpose {
    pub repository_id: String,
    pub branch: Branch,
    /// It differs when a task's name has been used again.
    pub task_serial: Option<i64>,
    pub token_id: String,
}

#[derive(Deserialize)]
pub struct Listening {
    pub port: u16,
    pub token: Secret,
}

#[derive(Deserialize)]
pub struct Ready {
    /// The clone's whole path.
    pub folder: String,
    pub clone: Found,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Found {
    Cloned,
    LeftAlone,
    Kept(Kept),
}

/// How a clone that was there already stands.
#[derive(Deserialize)]
pub struct Kept {
    /// The branch that has the clone's earlier work, if it has just been switched to the task's.
    pub switched_from: Option<String>,
    pub is_on_branch: bool,
    pub uncommitted: usize,
    /// Its commits that the owner's branch lacks, and the other way round.
    pub ahead: usize,
    pub behind: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trouble {
    Missing {
        git: bool,
        python: bool,
    },
    /// Its stdin or stdout is a terminal.
    Terminal {},
    CannotListen {
        port: u16,
        cause: String,
    },
    /// The folder has files, and is no clone of Postern's.
    Occupied {
        folder: String,
    },
    /// It is a clone of another repository.
    Unrelated {
        folder: String,
    },
    CutShort {
        folder: String,
    },
    /// Another far end is serving the clone.
    Connected {
        folder: String,
    },
    /// The clone is another task's, and switching it could lose work.
    InUse {
        folder: String,
    },
    /// The clone's `link.json` is of a later version than this far end knows.
    Newer {
        folder: String,
    },
    NoLoopback {},
    /// Git or the system has failed, in these words.
    Failed {
        cause: String,
    },
}

/// A line with its line break, or as much of it as is within the limit.
pub async fn read_line(input: &mut (impl AsyncBufRead + Unpin)) -> Result<Vec<u8>, Failure> {
    let mut line = Vec::new();
    match input.take(LONGEST_LINE).read_until(b'\n', &mut line).await? {
        0 => Err(Failure::Closed),
        _ => Ok(line),
    }
}

/// The far end wraps each message as `{"Ok": …}` or `{"Err": …}`.
pub fn decode<T: DeserializeOwned>(line: &[u8]) -> Result<T, Failure> {
    match serde_json::from_slice::<Result<T, Trouble>>(line) {
        Ok(message) => message.map_err(Failure::Reported),
        Err(error) if error.is_eof() && (line.len() as u64) < LONGEST_LINE => Err(Failure::Closed),
        Err(error) => Err(Failure::Garbled(format!("{:.200}", error.to_string()))),
    }
}
