//! Which Git is installed. It is asked once, and again when Git is upgraded under a running server.

use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use super::Git;
use super::process::program_changed_at;
use crate::error::Result;

#[derive(Clone, Copy)]
struct Answer {
    program_changed_at: Option<SystemTime>,
    version: Option<(u32, u32)>,
}

static LAST_ANSWER: Mutex<Option<Answer>> = Mutex::new(None);

impl Git {
    /// Asks on another thread, so that the answer is there by the time that a ref is written.
    pub fn prefetch_version(&self) {
        let git = self.clone();
        // If this fails, whoever needs the version asks again, and reports it.
        std::thread::spawn(move || git.version());
    }

    /// The first two numbers of Git's version, if it gives any.
    pub fn version(&self) -> Result<Option<(u32, u32)>> {
        let program_changed_at = program_changed_at();
        let mut last_answer = LAST_ANSWER.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(answer) = *last_answer
            && answer.program_changed_at == program_changed_at
        {
            return Ok(answer.version);
        }
        let line = self.command("version").line()?;
        let mut numbers = line.split([' ', '.']).filter_map(|part| part.parse().ok());
        let version = numbers.next().zip(numbers.next());
        *last_answer = Some(Answer { program_changed_at, version });
        Ok(version)
    }
}
