//! Recognising the set-aside submissions of which a later one is only a mended version.

use std::collections::{HashMap, HashSet};

use bstr::BString;
use postern_git::{Author, Id, Objects};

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
    let mut settled = Vec::new();
    for earlier in candidates {
        // Where the commits can't be read, the owner is still asked.
        if is_amended(objects, &earlier.commits, &accepted.commits).unwrap_or(false) {
            settled.push(earlier.becomes(State::Superseded));
        }
    }
    Ok(settled)
}

/// Whether each of the `earlier` commits has a successor. An amend keeps a commit's author and date. Two commits may be
/// made in one second, so the successor must also have its message or change one of its files.
fn is_amended(objects: &Objects, earlier: &[Id], later: &[Id]) -> Result<bool> {
    let mut later_by_author: HashMap<Author, Vec<Id>> = HashMap::new();
    for &commit in later {
        later_by_author.entry(objects.author(commit)?).or_default().push(commit);
    }
    for &commit in earlier {
        let Some(candidates) = later_by_author.get_mut(&objects.author(commit)?) else {
            return Ok(false);
        };
        let Some(index) = find_successor(objects, commit, candidates)? else {
            return Ok(false);
        };
        candidates.remove(index);
    }
    Ok(true)
}

fn find_successor(objects: &Objects, commit: Id, candidates: &[Id]) -> Result<Option<usize>> {
    let identity = objects.identity(commit)?;
    let paths = changed_paths(objects, commit)?;
    for (index, &candidate) in candidates.iter().enumerate() {
        if objects.identity(candidate)? == identity
            || !changed_paths(objects, candidate)?.is_disjoint(&paths)
        {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

fn changed_paths(objects: &Objects, commit: Id) -> Result<HashSet<BString>> {
    let Some(&parent) = objects.commit(commit)?.parents.first() else {
        return Ok(HashSet::new());
    };
    Ok(objects.changes(parent, commit)?.into_iter().map(|change| change.path).collect())
}
