//! Git and MCP over HTTP, for any number of repositories and on any byte stream.
//!
//! A connection takes a place in `connections`. Each of its requests passes the `gate`, which finds the repository that
//! the token opens, and then goes to that repository's own `routes`. No route can reach another repository.

mod address;
mod connections;
mod gate;
mod git;
mod lfs;
mod limits;
mod logging;
mod mcp;
mod push;
mod refusal;
mod roster;
mod routes;
mod server;
mod streams;
mod task;
mod tls;
mod transfers;

pub use address::{Hosts, PublicUrl, own_url};
pub use gate::SideRoute;
pub use roster::Roster;
pub use routes::SharedRepository;
pub use server::HttpServer;
pub use tls::{Tls, TlsError};
