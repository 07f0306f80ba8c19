//! Letting the owner decide about a likely secret that agents have never had (invariant 15).

use postern_relay::Paused;

use super::Workspace;
use crate::error::{Error, Result};

impl Workspace {
    /// Runs `attempt`. If that stops at a likely secret and the front end can ask, the owner may allow it and go on.
    pub fn asking_about_secrets<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        loop {
            let error = match attempt() {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            let Some(paused) = paused_by(&error) else {
                return Err(error);
            };
            match self.reporter.allows_secrets(paused) {
                Some(true) => self.owner().allow_secrets(paused)?,
                Some(false) => {
                    return Err(Error { message: "nothing was shared".to_owned(), ..error });
                }
                None => return Err(error),
            }
        }
    }
}

fn paused_by(error: &Error) -> Option<&Paused> {
    match error.relay_origin()? {
        postern_relay::Error::Secrets(paused) => Some(paused),
        _ => None,
    }
}
