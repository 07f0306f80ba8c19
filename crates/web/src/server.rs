//! The page's own HTTP server. It shares no port, router or credential with the agents'.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::middleware;
use tokio::net::TcpListener;

use crate::access::{self, Access};
use crate::failure::Result;
use crate::sites::{Sites, Subject};
use crate::{logging, routes};

/// How long replies get to reach the browser once the server is stopping.
const GRACE_PERIOD: Duration = Duration::from_secs(5);

pub struct ReviewServer {
    access: Arc<Access>,
    sites: Arc<Sites>,
}

impl ReviewServer {
    /// `address` is that of the listener that it will be given.
    pub fn new(subject: Subject, address: SocketAddr) -> Result<Self> {
        let access = Access::new(address)?;
        let sites = Sites::new(subject, &access.root)?;
        Ok(Self { access: Arc::new(access), sites: Arc::new(sites) })
    }

    /// The address that signs a browser in.
    pub fn url(&self) -> String {
        self.access.url()
    }

    /// As [`Self::url`], but it works only once, and soon. It suits a command line, which other users of the machine
    /// can read.
    pub fn url_for_one_use(&self) -> Result<String> {
        self.access.url_for_one_use()
    }

    /// Serves until `stop` resolves, and then ends any running check. A landing that has begun runs to its end on a
    /// blocking thread, however long that takes.
    pub async fn serve(self, listener: TcpListener, stop: impl Future<Output = ()>) {
        let stopping = self.sites.stopping.clone();
        let router = routes::all(&self.sites, &self.access.root)
            .layer(middleware::from_fn_with_state(self.access, access::guard))
            .layer(middleware::from_fn(logging::log_request));
        let serving = axum::serve(listener, router)
            .with_graceful_shutdown(stopping.clone().cancelled_owned());
        let overdue = async {
            stop.await;
            stopping.cancel();
            tokio::time::sleep(GRACE_PERIOD).await;
        };
        tokio::select! {
            _ = serving.into_future() => {}
            () = overdue => {}
        }
    }
}
