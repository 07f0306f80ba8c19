//! Bringing a commit's objects into the owner's repository, so that no upkeep can take them before a ref names them.
//!
//! Only what the owner's branches lack is copied. That relies on those branches: if the owner deletes or rewinds one
//! meanwhile, a `git gc` may take its objects too. So they are checked on both sides of the ref's move.

use std::path::PathBuf;

use postern_git::Id;

use super::packs::{self, Kept};
use crate::error::Result;
use crate::quarantine::Quarantine;
use crate::repository::Repository;
use crate::tips::Tips;

/// Drop it only after the ref has moved.
pub struct Import<'a> {
    repository: &'a Repository,
    /// It has all of `tip`.
    source: &'a Quarantine,
    pub tip: Id,
    /// The branches whose objects were left out.
    relied_on: Tips,
    /// The packs in the quarantine that were copied last.
    copied: Vec<PathBuf>,
    kept: Vec<Kept>,
}

impl<'a> Import<'a> {
    /// The caller holds the lock.
    pub fn new(
        repository: &'a Repository,
        source: &'a Quarantine,
        tip: Id,
        relied_on: Tips,
    ) -> Result<Self> {
        // Tidying is no reason to fail a landing.
        if let Err(error) = packs::tidy(repository) {
            tracing::warn!(%error, "cannot combine the small packs");
        }
        let mut import =
            Self { repository, source, tip, relied_on, copied: Vec::new(), kept: Vec::new() };
        import.copy()?;
        Ok(import)
    }

    /// Copies more, if a branch that was relied on has lost commits.
    pub fn complete(&mut self) -> Result<()> {
        let branches = self.repository.branches()?.tips;
        let objects = self.repository.objects();
        let count = self.relied_on.len();
        self.relied_on.retain(|branch, then| {
            let still_has = |now| now == self.tip || objects.contains(now, *then).unwrap_or(false);
            branches.get(branch).copied().is_some_and(still_has)
        });
        if self.relied_on.len() < count { self.copy() } else { Ok(()) }
    }

    /// The quarantine's packs that hold what the branches lacked.
    pub fn into_packs(self) -> Vec<PathBuf> {
        self.copied
    }

    fn copy(&mut self) -> Result<()> {
        let known: Vec<Id> = self.relied_on.values().copied().collect();
        self.copied = self.source.packs_of(self.tip, &known)?;
        self.kept.extend(packs::install(self.repository, &self.copied)?);
        Ok(())
    }
}
