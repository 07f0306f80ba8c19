//! Recognising the copies that a rebase or an amend has made of commits.

use std::collections::HashSet;

use postern_git::{CommitIdentity, Id, Objects};

use crate::error::Result;

pub struct Originals<'a> {
    objects: &'a Objects,
    identities: HashSet<CommitIdentity>,
}

impl<'a> Originals<'a> {
    /// Any that Git has collected are left out.
    pub fn new(objects: &'a Objects, commits: impl IntoIterator<Item = Id>) -> Result<Self> {
        let mut identities = HashSet::new();
        for commit in objects.existing_commits(commits)? {
            identities.insert(objects.identity(commit)?);
        }
        Ok(Self { objects, identities })
    }

    /// Whether the commit is one of them, or a copy of one.
    pub fn include(&self, commit: Id) -> Result<bool> {
        Ok(self.identities.contains(&self.objects.identity(commit)?))
    }
}
