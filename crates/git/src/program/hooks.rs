//! Keeping the hooks that the configuration defines from running (invariant 5).
//!
//! `core.hooksPath` stops only the hooks in a folder. Those under `[hook "NAME"]` must each be turned off by name,
//! which takes a process to list them. So only the commands that can fire a hook do it: those that write a ref or an index.

use super::Git;
use super::process::{Command, Inherits};
use crate::error::Result;

const FIRST_WITH_CONFIGURED_HOOKS: (u32, u32) = (2, 54);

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
        Ok(self.version()?.is_none_or(|version| version >= FIRST_WITH_CONFIGURED_HOOKS))
    }
}
