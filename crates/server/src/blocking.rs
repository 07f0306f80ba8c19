//! Running a request's work on a thread that may block.

use tokio::task::JoinHandle;
use tracing::Span;

/// As [`tokio::task::spawn_blocking`], but what `work` logs still belongs to the request.
pub fn spawn<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    let span = Span::current();
    tokio::task::spawn_blocking(move || span.in_scope(work))
}
