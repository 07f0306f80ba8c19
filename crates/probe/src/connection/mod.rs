//! One connection to a server. Requests take `&self`, so several can be in flight, and each has a time limit.

mod calls;
mod handshake;
mod lists;
mod requests;
mod session;
mod subscriptions;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

pub(crate) use self::handshake::initialized_notification;
use crate::inbox::Inbox;
use crate::protocol::MODERN_VERSION;
use crate::transport::{Http, Stdio, Transport};
use crate::{Options, Output, Result, Target};

/// A connection to one server. Dropping it kills the server, if that is a child. [`Connection::close`] is gentler.
pub struct Connection {
    pub(crate) transport: Transport,
    pub(crate) time_limit: Duration,
    /// The revision in use, once it is known.
    pub(crate) version: Option<String>,
    inbox: Arc<Inbox>,
    next_id: AtomicU64,
    /// How often an HTTP session has been replaced. It is locked during a replacement, so that requests wait for it.
    session_renewals: tokio::sync::Mutex<u64>,
    /// The resources to which a legacy session has subscribed.
    subscribed_uris: tokio::sync::Mutex<BTreeSet<String>>,
}

impl Connection {
    /// Starts the server if it is a program, and sends nothing yet. It needs a Tokio runtime.
    pub fn start(target: &Target, options: Options) -> Result<Self> {
        let time_limit = options.time_limit;
        let inbox = Arc::new(Inbox::new(options));
        let transport = match target {
            Target::Program(program) => {
                Transport::Stdio(Stdio::start(program, Arc::clone(&inbox))?)
            }
            Target::Endpoint(endpoint) => Transport::Http(Http::new(endpoint, Arc::clone(&inbox))?),
        };
        Ok(Self {
            transport,
            time_limit,
            version: None,
            inbox,
            next_id: AtomicU64::new(1),
            session_renewals: tokio::sync::Mutex::new(0),
            subscribed_uris: tokio::sync::Mutex::default(),
        })
    }

    /// Ends the connection, and the server with it if that is a child.
    pub async fn close(self) -> Output {
        let headers = self.common_headers();
        match self.transport {
            Transport::Stdio(stdio) => stdio.close().await,
            Transport::Http(http) => {
                http.close(headers).await;
                Output::default()
            }
        }
    }

    pub(crate) fn is_modern(&self) -> bool {
        self.version.as_deref() == Some(MODERN_VERSION)
    }

    fn is_modern_http(&self) -> bool {
        self.is_modern() && matches!(self.transport, Transport::Http(_))
    }
}
