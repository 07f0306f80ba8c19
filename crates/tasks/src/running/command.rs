//! A command that is running in a sandbox, under that sandbox's limit on the disk.

use std::io;
use std::process::ExitStatus;

use postern_sandbox::{DiskWatch, Process};

use super::supervising::Supervised;
use crate::error::Result;

pub struct ConfinedCommand<'a> {
    pub process: Process,
    pub disk: DiskWatch,
    /// It is set if the command is stopped for the disk that it takes.
    pub is_too_large: &'a mut bool,
}

impl Supervised for ConfinedCommand<'_> {
    fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.process.try_wait()
    }

    fn end(&mut self) {
        self.process.end();
    }

    fn require_within_limits(&mut self) -> Result<()> {
        let outcome = self.disk.look();
        *self.is_too_large = outcome.is_err();
        Ok(outcome?)
    }
}
