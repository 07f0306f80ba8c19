//! Serving on a port until the owner stops it.

use postern_server::transport::http::HttpServer;
use tokio::net::TcpListener;

use crate::error::{Error, Result};
use crate::{signals, terminal};

/// Serves until the first Ctrl-C, and then lets the replies go out unless there is a second.
pub async fn until_stopped(server: HttpServer, listener: TcpListener) -> Result<()> {
    tokio::select! {
        () = server.serve_listener(listener) => {}
        () = signals::interrupted() => {}
    }
    terminal::note("Stopping, once anything that is landing has landed.");
    tokio::select! {
        () = server.stop() => Ok(()),
        () = signals::insisted() => Err(Error::failed("interrupted before every reply was sent")),
    }
}
