//! Recognising the set-aside submissions of which a later one is only a mended version.

use std::collections::{HashMap, HashSet};

use bstr::BString;
use postern_git::{Author, CommitIdentity, Id, Objects};

use crate::error::Result;
use crate::repository::Repository;
use crate::submission::{State, Submission};

/// Returns the earlier versions of `accepted` in their new state, in which they no longer wait for the owner.
pub fn settled_by(
    repository: &Repository,
    objects: &Objects,
    accepted: &Submission,
) -> Result<Vec<Submission>> {
    let journal = repository.journal.read()?;
    let mut candidates = Vec::new();
    for waiting in journal.waiting() {
        let leads_to_it =
            journal.succession(waiting).skip(1).any(|later| later.number == accepted.number);
        if leads_to_it && waiting.agent == accepted.agent && !waiting.commits.is_empty() {
            candidates.push(waiting.clone());
        }
    }
    drop(journal);
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    // Where the commits can't be read, the owner is still asked.
    let Ok(successors) = Successors::of(objects, &accepted.commits) else {
        return Ok(Vec::new());
    };
    let is_amended = |commit: &Id| successors.has_amended(objects, *commit).unwrap_or(false);
    let mut settled = Vec::new();
    for earlier in candidates {
        if earlier.commits.iter().all(is_amended) {
            settled.push(earlier.becomes(State::Superseded));
        }
    }
    Ok(settled)
}

/// What an accepted submission's commits keep of any earlier ones that they amend.
#[derive(Default)]
struct Successors {
    identities: HashSet<CommitIdentity>,
    paths_by_author: HashMap<Author, HashSet<BString>>,
}

impl Successors {
    fn of(objects: &Objects, commits: &[Id]) -> Result<Self> {
        let mut successors = Self::default();
        for &commit in commits {
            successors.identities.insert(objects.identity(commit)?);
            let paths = successors.paths_by_author.entry(objects.author(commit)?).or_default();
            paths.extend(changed_paths(objects, commit)?);
        }
        Ok(successors)
    }

    /// An amend keeps a commit's author and date. Two commits may be made in one second, so a successor must also have its
    /// message or change one of its files.
    fn has_amended(&self, objects: &Objects, commit: Id) -> Result<bool> {
        if self.identities.contains(&objects.identity(commit)?) {
            return Ok(true);
        }
        let Some(paths) = self.paths_by_author.get(&objects.author(commit)?) else {
            return Ok(false);
        };
        Ok(!changed_paths(objects, commit)?.is_disjoint(paths))
    }
}

fn changed_paths(objects: &Objects, commit: Id) -> Result<HashSet<BString>> {
    let Some(&parent) = objects.commit(commit)?.parents.first() else {
        return Ok(HashSet::new());
    };
    Ok(objects.changes(parent, commit)?.into_iter().map(|change| change.path).collect())
}
