//! The one place that notices change, whichever process made it, and wakes whoever waits.
//!
//! The system's notifications make that prompt. They can be unavailable, used up, or silent, as on a network's disk or after
//! a folder has been replaced. So a thread also compares fingerprints: now and then, or often where they are known to fail.

mod fingerprint;
mod notifications;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

pub use fingerprint::{Fingerprint, Watched};
use notifications::Subscription;

const POLL_INTERVAL_WITH_NOTIFICATIONS: Duration = Duration::from_secs(3);
const POLL_INTERVAL_WITHOUT_NOTIFICATIONS: Duration = Duration::from_millis(200);

type OnChange = Arc<dyn Fn() + Send + Sync>;

/// A standing request to be told of changes. Dropping it ends that.
pub struct Watch {
    _subscription: Option<Subscription>,
    _stop_polling: Sender<()>,
}

impl Watch {
    /// Calls `on_change` after each change from now on, and sometimes when there was none. It is called on other threads,
    /// and must not block. Start the watch first and then read, so that no change falls between the two.
    pub fn start(watched: Vec<Watched>, on_change: impl Fn() + Send + Sync + 'static) -> Self {
        let on_change: OnChange = Arc::new(on_change);
        let subscription = Subscription::start(&watched, Arc::clone(&on_change));
        Self::with_subscription(watched, on_change, subscription)
    }

    fn with_subscription(
        watched: Vec<Watched>,
        on_change: OnChange,
        subscription: Option<Subscription>,
    ) -> Self {
        let interval = match &subscription {
            Some(subscription) if subscription.is_complete() => POLL_INTERVAL_WITH_NOTIFICATIONS,
            _ => POLL_INTERVAL_WITHOUT_NOTIFICATIONS,
        };
        let (stop_polling, stopped) = mpsc::channel();
        let mut last = fingerprints(&watched);
        // Each watch has its own thread, so that a disk that hangs holds up no other.
        let polling = thread::Builder::new().name("watch".to_owned()).spawn(move || {
            while stopped.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                let now = fingerprints(&watched);
                if now != last {
                    last = now;
                    on_change();
                }
            }
        });
        if let Err(error) = polling {
            tracing::warn!(%error, "no thread can be started to look for changes");
        }
        Self { _subscription: subscription, _stop_polling: stop_polling }
    }
}

fn fingerprints(watched: &[Watched]) -> Vec<Fingerprint> {
    watched.iter().map(Watched::fingerprint).collect()
}
