//! Serving one task inside a sandbox, through a command's stdin and stdout.

mod output;
mod progress;
mod session;
mod start;
mod way_in;

pub use progress::{LinkFailure, LinkProgress, ReadyClone};
pub use session::Connection;
pub use start::{ConnectRequest, ConnectionScope};
pub use way_in::WayIn;
