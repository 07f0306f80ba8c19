//! Why a link could not be made, or has ended.

use std::io;

use serde::Deserialize;

pub enum LinkError {
    /// The far end has said why it can't go on.
    Reported(RemoteError),
    /// One of the pipes was closed.
    Closed,
    /// Nothing has come for so long that the link must be dead.
    Silent,
    /// The far end has sent what it never would, or something between the ends has changed its bytes.
    Garbled(String),
}

/// Why the far end can't go on, as `far_end/remote_error.py` sends it.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RemoteError {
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
    /// The folder is another user's, and Git would refuse a clone there.
    OtherOwner {
        folder: String,
    },
    NoLoopback {},
    /// Git or the system has failed, in these words.
    Failed {
        cause: String,
    },
}

impl From<io::Error> for LinkError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::TimedOut => Self::Silent,
            io::ErrorKind::InvalidData => Self::Garbled(error.to_string()),
            _ => Self::Closed,
        }
    }
}

impl From<yamux::ConnectionError> for LinkError {
    fn from(error: yamux::ConnectionError) -> Self {
        use yamux::ConnectionError::{Closed, Decode, Io};
        match error {
            Io(error) | Decode(yamux::FrameDecodeError::Io(error)) => error.into(),
            Closed => Self::Closed,
            error => Self::Garbled(error.to_string()),
        }
    }
}
