//! How far branches are from the owner's HEAD.

use std::collections::{BTreeSet, HashMap, HashSet};

use postern_git::{Branch, Id};

use crate::error::Result;
use crate::repository::Repository;
use crate::tips::Tips;

/// A branch, measured against the owner's HEAD.
#[derive(Clone)]
pub struct BranchStatus {
    pub branch: Branch,
    pub tip: Id,
    pub ahead: usize,
    pub behind: usize,
}

/// Counts each branch's commits in one walk, and HEAD's once for each place at which branches leave it.
pub fn measure_branches(repository: &Repository, tips: Tips) -> Result<Vec<BranchStatus>> {
    if tips.is_empty() {
        return Ok(Vec::new());
    }
    let objects = repository.objects();
    let head = repository.head()?;
    let beyond_head = objects.commits(tips.values().copied(), head)?;
    let parents: HashMap<Id, &[Id]> =
        beyond_head.iter().map(|commit| (commit.id, &commit.parents[..])).collect();

    let mut behind_by_forks: HashMap<BTreeSet<Id>, usize> = HashMap::new();
    let mut measured = Vec::new();
    for (branch, tip) in tips {
        let (ahead, forks) = count_down_to_forks(tip, &parents);
        let behind = match behind_by_forks.get(&forks) {
            Some(&behind) => behind,
            None => objects.commits(head, forks.iter().copied())?.len(),
        };
        behind_by_forks.insert(forks, behind);
        measured.push(BranchStatus { branch, tip, ahead, behind });
    }
    Ok(measured)
}

/// Returns how many of the commits in `parents` a tip has, and the commits outside them that it builds on.
fn count_down_to_forks(tip: Id, parents: &HashMap<Id, &[Id]>) -> (usize, BTreeSet<Id>) {
    let mut own = HashSet::new();
    let mut forks = BTreeSet::new();
    let mut unvisited = vec![tip];
    while let Some(commit) = unvisited.pop() {
        let Some(its_parents) = parents.get(&commit) else {
            forks.insert(commit);
            continue;
        };
        if own.insert(commit) {
            unvisited.extend_from_slice(its_parents);
        }
    }
    (own.len(), forks)
}
