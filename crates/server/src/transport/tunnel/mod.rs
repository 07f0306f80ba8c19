//! The agents' routes inside a sandbox, through the stdin and stdout of a shell that runs there.
//!
//! This process is the *near end*. The *far end* is a small Python program, in `far_end/`, which is sent down stdin so that
//! nothing need be installed. It listens on the sandbox's loopback, and makes the clone. After the `handshake`, the two
//! pipes carry yamux: the far end opens one stream for its report, and then one for each connection that it accepts.
//! The near end opens one for each of its `commands`.
//!
//! The far end is untrusted. Its streams go to an [`HttpServer`](super::http::HttpServer) and nowhere else, and all
//! that it sends is bounded.
//!
//! It is not this binary because the sandbox may be another system than the owner's. So it has its own yamux, while the
//! near end, which reads untrusted bytes, uses the crate.

mod commands;
mod error;
mod fragments;
mod handshake;
mod link;
mod messages;
mod wire;

pub use commands::{RemoteCommand, RemoteShell};
pub use error::{LinkError, RemoteError};
pub use handshake::open;
pub use link::Link;
pub use messages::{
    Caution, ClonePurpose, CloneReady, CloneState, KeptClone, Listening, SetupRequest,
};
