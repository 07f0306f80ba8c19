//! Replacing a session that an HTTP server has ended, as it does when it restarts or a session expires.
//!
//! The server says so with a 404, before it has done anything with the message, so even a call of a tool is safe to
//! send again. A session that ends later, in the middle of a call, fails that call.

use super::Connection;
use crate::{Error, Event, Result};

impl Connection {
    /// Runs `send`. If the server has ended the session, starts a new one and runs `send` once more.
    pub(super) async fn renewing_session<T, Sending: Future<Output = Result<T>>>(
        &self,
        send: impl Fn() -> Sending,
    ) -> Result<T> {
        let renewals_before = *self.session_renewals.lock().await;
        match send().await {
            Err(Error::SessionEnded) => {}
            outcome => return outcome,
        }
        {
            let mut renewals = self.session_renewals.lock().await;
            // Of several requests that find the session gone, only the first starts another.
            if *renewals == renewals_before {
                self.start_new_session().await?;
                *renewals += 1;
            }
        }
        send().await
    }

    /// Repeats the handshake, in the revision that was agreed on.
    pub(super) async fn start_new_session(&self) -> Result<()> {
        // There is no handshake to repeat in the modern era, or if a script made its own.
        if self.is_modern() || self.version.is_none() {
            return Err(Error::SessionEnded);
        }
        self.inbox.observe(Event::SessionEnded);
        self.transport.forget_session();
        let server = self.send_initialize(self.version.as_deref()).await?;
        self.finish_handshake(&server).await?;
        self.subscribe_again().await
    }
}
