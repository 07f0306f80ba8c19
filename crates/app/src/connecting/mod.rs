//! Serving one task inside a sandbox, through a command's stdin and stdout.

mod failure;
mod output;
mod progress;
mod session;
mod start;
pub(crate) mod task_gate;
mod way_in;

pub use progress::{LinkProgress, ReadyClone};
pub(crate) use session::Link;
pub use start::{ConnectPlan, ConnectRequest, Connection, ConnectionScope};
pub(crate) use way_in::saved_way_in;
