//! Keeping the hooks that the configuration defines from running (invariant 5).
//!
//! `core.hooksPath` stops only the hooks in a folder. Those under `[hook "NAME"]` must each be turned off by name,
//! which takes a process to list them. So only the commands that can fire a hook do it: those that write a ref or an index.

use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use super::Git;
use super::process::{Command, Inherits, program_changed_at};
use crate::error::Result;

const FIRST_WITH_CONFIGURED_HOOKS: (u32, u32) = (2, 54);

/// Whether the program runs such hooks, and when its file had last changed as of that answer.
static RUNS_CONFIGURED_HOOKS: Mutex<Option<(Option<SystemTime>, bool)>> = Mutex::new(None);

impl Git {
    /// Begins a command that writes a ref or an index.
    pub(super) fn command_without_hooks(&self, name: &'static str) -> Result<Command> {
        if self.0.inherits == Inherits::Nothing || !self.runs_configured_hooks()? {
            return Ok(self.command(name));
        }
        let mut git = self.clone();
        for (key, _) in self.settings_matching(r"^hook\..*\.event$", &[])? {
            if let Some(hook) = key.strip_suffix(".event") {
                git = git.with_setting(format!("{hook}.enabled"), "false");
            }
        }
        Ok(git.command(name))
    }

    fn runs_configured_hooks(&self) -> Result<bool> {
        let changed_at = program_changed_at();
        let mut known = RUNS_CONFIGURED_HOOKS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((then, answer)) = *known
            && then == changed_at
        {
            return Ok(answer);
        }
        let answer = self.version()?.is_none_or(|version| version >= FIRST_WITH_CONFIGURED_HOOKS);
        *known = Some((changed_at, answer));
        Ok(answer)
    }
}
