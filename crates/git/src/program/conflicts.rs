//! Merging in the owner's work tree, for them to finish with their own tools.
//!
//! Git exits with 1 at a conflict, and for some failures too. So each of these returns what Git complained of, and the
//! caller looks at what has been left.

use super::Git;
use super::process::Command;
use crate::error::{Error, Result};
use crate::names::{Branch, Id};

impl Git {
    /// Begins a merge commit, and stops before making it.
    pub fn begin_merge(&self, branch: &Branch, message: &str) -> Result<Option<Error>> {
        let flags = ["--no-ff", "--no-commit", "--no-squash", "--no-autostash", "--quiet"];
        let merge = self.command("merge").args(flags).arg("-m").arg(message);
        complaint_of(merge.arg(branch.reference().as_str()))
    }

    pub fn begin_cherry_pick(&self, commit: Id) -> Result<Option<Error>> {
        complaint_of(self.command("cherry-pick").ids([commit]))
    }
}

fn complaint_of(command: Command) -> Result<Option<Error>> {
    Ok(command.long_running().attempt()?.success().err())
}
