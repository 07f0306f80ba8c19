//! Serving until the owner stops it, and looking after the landings meanwhile.

use std::sync::Arc;
use std::time::Duration;

use postern_relay::Relay;
use postern_server::transport::http::HttpServer;
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio_util::task::AbortOnDropHandle;

use crate::error::{Context, Error, Result};
use crate::news::{News, Reporter};
use crate::signals;

/// How often a relay looks after its landings.
pub const UPKEEP_INTERVAL: Duration = Duration::from_secs(20);

/// Serves until the first Ctrl-C, and then lets the replies go out unless there is a second.
pub async fn until_stopped(
    server: HttpServer,
    listener: TcpListener,
    reporter: &Reporter,
) -> Result<()> {
    tokio::select! {
        () = server.serve_listener(listener) => {}
        () = signals::interrupted() => {}
    }
    reporter.tell(News::Stopping);
    tokio::select! {
        () = server.stop() => Ok(()),
        () = signals::insisted() => Err(Error::failed("interrupted before every reply was sent")),
    }
}

/// Has the relay look after its landings for as long as `serving` runs, and once more at the end.
pub async fn with_upkeep<T>(
    relay: Arc<Relay>,
    serving: impl Future<Output = Result<T>>,
) -> Result<T> {
    let start_upkeep = || {
        let relay = Arc::clone(&relay);
        tokio::task::spawn_blocking(move || relay.look_after())
    };
    let mut serving = std::pin::pin!(serving);
    let outcome = loop {
        match tokio::time::timeout(UPKEEP_INTERVAL, &mut serving).await {
            Ok(ended) => break ended?,
            Err(_elapsed) => drop(start_upkeep()),
        }
    };
    start_upkeep().await.context("cannot look after the landings")?;
    Ok(outcome)
}

/// As [`with_upkeep`], for code that blocks. It goes on until the result is dropped.
pub fn start_upkeep(relay: &Arc<Relay>, runtime: &Handle) -> AbortOnDropHandle<Result<()>> {
    AbortOnDropHandle::new(runtime.spawn(with_upkeep(Arc::clone(relay), std::future::pending())))
}
