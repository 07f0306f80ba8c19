//! Adds a server to a host's file. The change is planned in memory, so that it can be shown and tried before it is written.

mod builtin;
mod command;
mod http;
mod installation;
mod new_entry;
mod obstacles;
mod references;
mod request;
mod secrets;

pub use builtin::BuiltinServer;
pub use http::HttpServer;
pub use installation::Installation;
pub use request::{InstallRequest, Server};
