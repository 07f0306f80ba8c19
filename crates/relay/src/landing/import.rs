//! Bringing a commit's objects into the owner's repository, so that no upkeep can take them before a ref names them.
//!
//! Only what the owner's branches lack is copied. That relies on those branches: if the owner deletes or rewinds one
//! meanwhile, a `git gc` may take its objects too. So they are checked on both sides of the ref's move.

use std::path::Path;

use super::packs::{self, Kept};
use crate::branches::Tips;
use crate::error::{At, Result};
use crate::git::{Git, revisions};
use crate::names::Id;
use crate::repository::Repository;

/// Drop it only after the ref has moved.
pub struct Import<'a> {
    repository: &'a Repository,
    /// Git in a scratch repository that has all of `tip`, and that repository's folder.
    source: (&'a Git, &'a Path),
    pub tip: Id,
    /// The branches whose objects were left out.
    relied_on: Tips,
    packs: Vec<Kept>,
}

impl<'a> Import<'a> {
    /// The caller holds the lock.
    pub fn new(
        repository: &'a Repository,
        source: (&'a Git, &'a Path),
        tip: Id,
        relied_on: Tips,
    ) -> Result<Self> {
        // Tidying is no reason to fail a landing.
        let _ = packs::tidy(repository);
        let mut import = Self { repository, source, tip, relied_on, packs: Vec::new() };
        import.copy().map(|()| import)
    }

    /// Copies more, if a branch that was relied on has lost commits.
    pub fn complete(&mut self) -> Result<()> {
        let branches = self.repository.branches()?.tips;
        let (git, count) = (&self.repository.git, self.relied_on.len());
        self.relied_on.retain(|branch, then| {
            let still_has = |now| now == self.tip || git.contains(now, *then).unwrap_or(false);
            branches.get(branch).copied().is_some_and(still_has)
        });
        if self.relied_on.len() < count { self.copy() } else { Ok(()) }
    }

    fn copy(&mut self) -> Result<()> {
        let (git, folder) = self.source;
        let output = tempfile::tempdir_in(folder).at(folder)?;
        git.command("pack-objects")
            .args(["--revs", "--quiet", "--non-empty", "--delta-base-offset", "--window=0"])
            .arg(output.path().join("pack"))
            .input(revisions([self.tip], self.relied_on.values().copied()))
            .long_running()
            .run()?;
        self.packs.extend(packs::install(self.repository, output.path())?);
        Ok(())
    }
}
