//! Trying a request again after a failure that may pass.

use std::time::Duration;

use backon::Retryable;

/// Runs `attempt` until it succeeds, with at most one more try for each of `pauses`.
///
/// After a failure, `choose_pause` gets the error and the next of `pauses`. It returns how long to wait, which may be
/// what the server asked for instead, or `None` to give up. The last error is the one that is returned.
pub async fn retry<T, E, Attempt: Future<Output = Result<T, E>>>(
    pauses: &[Duration],
    attempt: impl FnMut() -> Attempt,
    mut choose_pause: impl FnMut(&E, Duration) -> Option<Duration>,
) -> Result<T, E> {
    attempt
        .retry(Vec::from(pauses).into_iter())
        .adjust(|error, usual| choose_pause(error, usual?))
        .await
}

#[cfg(test)]
mod tests {
    use std::future::ready;

    use super::*;

    const PAUSES: [Duration; 2] = [Duration::from_millis(1), Duration::from_millis(2)];

    /// Each attempt fails with its own number.
    fn failing() -> impl FnMut() -> std::future::Ready<Result<(), u32>> {
        let mut attempts = 0;
        move || {
            attempts += 1;
            ready(Err(attempts))
        }
    }

    #[tokio::test]
    async fn each_pause_is_offered_once_and_the_last_error_is_returned() {
        let mut offered = Vec::new();
        let accept = |_: &u32, usual| {
            offered.push(usual);
            Some(usual)
        };
        assert_eq!(retry(&PAUSES, failing(), accept).await, Err(3));
        assert_eq!(offered, PAUSES);
    }

    #[tokio::test]
    async fn caller_can_give_up_at_once() {
        assert_eq!(retry(&PAUSES, failing(), |_, _| None).await, Err(1));
    }
}
