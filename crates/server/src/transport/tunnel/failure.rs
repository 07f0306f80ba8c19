//! Why a link could not be made, or has ended.

use std::io;

use super::messages::Trouble;

pub enum Failure {
    /// The far end has said why it can't go on.
    Reported(Trouble),
    /// One of the pipes was closed.
    Closed,
    /// Nothing has come for so long that the link must be dead.
    Silent,
    /// The far end has sent what it never would, or something between the ends has changed its bytes.
    Garbled(String),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::TimedOut => Self::Silent,
            io::ErrorKind::InvalidData => Self::Garbled(error.to_string()),
            _ => Self::Closed,
        }
    }
}

impl From<yamux::ConnectionError> for Failure {
    fn from(error: yamux::ConnectionError) -> Self {
        use yamux::ConnectionError::{Closed, Decode, Io};
        match error {
            Io(error) | Decode(yamux::FrameDecodeError::Io(error)) => error.into(),
            Closed => Self::Closed,
            error => Self::Garbled(error.to_string()),
        }
    }
}
