//! What a transport attaches to each request, so that one which only waits keeps no other from running.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

#[derive(Clone)]
pub struct Waiting {
    /// Gives up the request's place among those that run at once.
    pub step_aside: Arc<dyn Fn() + Send + Sync>,
    /// Cancelled when the client has gone, or the server is stopping.
    pub ended: CancellationToken,
}
