//! How requests reach the tools and the relay.

pub mod address;
mod gate;
mod git;
pub mod http;
pub mod stdio;

/// Resolves on Ctrl-C or, where there is one, a polite `kill`. It listens from the moment it is called.
pub fn interrupted() -> std::io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let (mut interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        Ok(async move {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
        })
    }
    #[cfg(not(unix))]
    {
        let mut interrupt = tokio::signal::windows::ctrl_c()?;
        Ok(async move {
            interrupt.recv().await;
        })
    }
}

/// Resolves when the terminal closes. It listens only if stderr is one, since listening would undo `nohup`.
pub fn hung_up() -> std::io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    {
        use std::io::IsTerminal;

        use tokio::signal::unix::{SignalKind, signal};
        let hangup =
            std::io::stderr().is_terminal().then(|| signal(SignalKind::hangup())).transpose()?;
        Ok(async move {
            match hangup {
                Some(mut hangup) => hangup.recv().await.unwrap_or_default(),
                None => std::future::pending().await,
            }
        })
    }
    #[cfg(not(unix))]
    Ok(std::future::pending())
}

fn over_limit(limit: bytesize::ByteSize) -> String {
    format!("this message is over the limit of {limit}; send the work in smaller parts")
}
