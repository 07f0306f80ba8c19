//! Recognising work that was squashed or rebased into another branch, where it has other ids.
//!
//! A commit has all of a branch's work if merging the branch into it would change nothing. A base may have gone on to
//! change the same lines since, so its earlier commits are tried too.

use std::cmp::Reverse;
use std::collections::HashSet;

use postern_git::{Change, Id, Objects, Order};

use crate::branches::Branches;
use crate::error::Result;
use crate::quarantine::Quarantine;
use crate::repository::Repository;

/// How many of a base's earlier commits are tried with a real merge: the newest that might have the work.
const MOST_TRIED: usize = 8;
/// How many branches, beside the protected ones, are searched for the work of a deleted branch.
const MOST_OTHER_BASES: usize = 4;

/// For each `(base, tip)`, a commit of the base's that has all that the tip changes, although not its commits.
pub fn squashed_into(repository: &Repository, pairs: &[(Id, Id)]) -> Result<Vec<Option<Id>>> {
    let (objects, mut found) = (repository.objects(), vec![None; pairs.len()]);
    let (mut places, mut trials) = (Vec::new(), Vec::new());
    for (index, &(base, tip)) in pairs.iter().enumerate() {
        match search(&objects, base, tip)? {
            Search::Found(commit) => found[index] = Some(commit),
            Search::Try(commits) => {
                places.extend(commits.iter().map(|_| index));
                trials.extend(commits.into_iter().map(|commit| (commit, tip)));
            }
        }
    }
    if trials.is_empty() {
        return Ok(found);
    }
    let merges = Quarantine::for_previews(repository)?.git().merge_all(&trials)?;
    for ((index, (commit, _)), merge) in places.into_iter().zip(trials).zip(merges) {
        if merge.is_clean && merge.tree == objects.tree_of(commit)? {
            found[index].get_or_insert(commit);
        }
    }
    Ok(found)
}

enum Search {
    /// It has each file just as the tip has.
    Found(Id),
    /// Only a merge can tell whether one of these has the work. The oldest is first.
    Try(Vec<Id>),
}

fn search(objects: &Objects, base: Id, tip: Id) -> Result<Search> {
    let forks = objects.merge_bases(base, tip, &Order::default())?;
    let Some(&fork) = forks.first().filter(|fork| ![base, tip].contains(fork)) else {
        return Ok(Search::Try(Vec::new()));
    };
    let changes = objects.changes(fork, tip)?;
    let has_all = |tree: Id, wanted: &dyn Fn(&Change, _) -> Result<bool>| -> Result<bool> {
        for change in &changes {
            if !wanted(change, objects.leaf(tree, &change.path)?)? {
                return Ok(false);
            }
        }
        Ok(true)
    };
    if has_all(objects.tree_of(base)?, &|change, entry| Ok(entry == change.old))? {
        return Ok(Search::Try(Vec::new()));
    }
    let mut likely = Vec::new();
    for node in objects.commits([base], [tip])? {
        if !has_all(node.tree, &|change, entry| Ok(entry != change.old))? {
            continue;
        } else if has_all(node.tree, &|change, entry| Ok(entry == change.new))? {
            return Ok(Search::Found(node.id));
        }
        let before = objects.tree_of(node.parents.first().copied().unwrap_or(fork))?;
        let is_as_before =
            |change: &Change, entry| Ok(entry == objects.leaf(before, &change.path)?);
        if node.id == base || !has_all(node.tree, &is_as_before)? {
            likely.push(node.id);
        }
    }
    Ok(Search::Try(likely.split_off(likely.len().saturating_sub(MOST_TRIED))))
}

/// Those of `tips`, from branches that have been deleted, whose work the owner had squashed or rebased into another.
/// Where that can't be told, as when Git has collected the commits, it is taken not to be so.
pub fn squashed_anywhere(repository: &Repository, branches: &Branches, tips: &[Id]) -> HashSet<Id> {
    let find = || -> Result<HashSet<Id>> {
        let objects = repository.objects();
        let kept = tips.iter().filter(|tip| objects.has_commit(**tip).unwrap_or(false));
        let kept: Vec<Id> = kept.copied().collect();
        if kept.is_empty() {
            return Ok(HashSet::new());
        }
        let bases = likely_bases(repository, &objects, branches)?;
        let pairs = kept.iter().flat_map(|tip| bases.iter().map(|base| (*base, *tip)));
        let pairs: Vec<_> = pairs.collect();
        let found = pairs.iter().zip(squashed_into(repository, &pairs)?);
        Ok(found.filter_map(|((_, tip), commit)| commit.map(|_| *tip)).collect())
    };
    find().unwrap_or_default()
}

/// The tips of the protected branches, and the newest of the others that no agent has written.
fn likely_bases(
    repository: &Repository,
    objects: &Objects,
    branches: &Branches,
) -> Result<HashSet<Id>> {
    let (written, mut bases, mut others) =
        (repository.journal.overview()?.written, HashSet::new(), Vec::new());
    for (branch, &tip) in &branches.tips {
        if branches.is_protected(branch) {
            bases.insert(tip);
        } else if !written.contains(branch) {
            others.push((Reverse(objects.commit(tip)?.committed_at), tip));
        }
    }
    others.sort();
    bases.extend(others.into_iter().take(MOST_OTHER_BASES).map(|(_, tip)| tip));
    Ok(bases)
}
