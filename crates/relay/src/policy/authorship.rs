//! What each commit itself changed. For a merge, that is less than how it differs from any one parent.

use std::collections::{HashMap, HashSet};

use bstr::BString;
use postern_git::{AncestryOrder, Change, Commit, Differ, Id, Node, Objects};

use crate::error::Result;

/// Each pair of parents costs a walk through history. Past this many, a merge answers for every difference from any.
const MAX_PARENTS_COMPARED: usize = 4;

/// A commit that the share doesn't have yet.
pub struct NewCommit {
    pub node: Node,
    pub commit: Commit,
    /// Its own changes.
    pub changes: Vec<Change>,
}

pub fn read_commits(objects: &Objects, nodes: Vec<Node>) -> Result<Vec<NewCommit>> {
    let mut differ = objects.differ();
    let order = AncestryOrder::of(&nodes);
    let read = |node: Node| {
        let commit = objects.commit(node.id)?;
        let changes = match node.parents[..] {
            [] => differ.changes(Id::empty_tree(objects.hash()), commit.tree)?,
            [parent] => differ.changes(objects.tree_of(parent)?, commit.tree)?,
            _ => of_merge(objects, &mut differ, &order, &node.parents, commit.tree)?,
        };
        Ok(NewCommit { node, commit, changes })
    };
    nodes.into_iter().map(read).collect()
}

/// Whatever no parent has, and any change of one parent's that the merge throws away: otherwise merging an old commit
/// and taking its side would bring back an old CI file unseen.
fn of_merge(
    objects: &Objects,
    differ: &mut Differ,
    order: &AncestryOrder,
    parents: &[Id],
    tree: Id,
) -> Result<Vec<Change>> {
    let mut by_parent = Vec::new();
    for &parent in parents {
        by_parent.push(differ.changes(objects.tree_of(parent)?, tree)?);
    }
    let mut differs_from: HashMap<BString, usize> = HashMap::new();
    for change in by_parent.iter().flatten() {
        *differs_from.entry(change.path.clone()).or_default() += 1;
    }
    let mut own = Vec::new();
    let mut seen = HashSet::new();
    for (&parent, changes) in
        parents.iter().zip(by_parent).filter(|(_, changes)| !changes.is_empty())
    {
        let is_compared = parents.len() <= MAX_PARENTS_COMPARED;
        let forks =
            if is_compared { fork_trees(objects, order, parent, parents)? } else { Vec::new() };
        for change in changes {
            let mut is_own = !is_compared || differs_from[&change.path] == parents.len();
            for &fork in &forks {
                is_own = is_own || objects.leaf(fork, &change.path)? != change.old;
            }
            if is_own && seen.insert(change.path.clone()) {
                own.push(change);
            }
        }
    }
    Ok(own)
}

/// The trees at which `parent` parted from each of the others. For an unrelated one, that is the empty tree.
fn fork_trees(
    objects: &Objects,
    order: &AncestryOrder,
    parent: Id,
    parents: &[Id],
) -> Result<Vec<Id>> {
    let mut trees = Vec::new();
    for &other in parents.iter().filter(|other| **other != parent) {
        let bases = objects.merge_bases(parent, other, order)?;
        if bases.is_empty() {
            trees.push(Id::empty_tree(objects.hash()));
        }
        for base in bases {
            trees.push(objects.tree_of(base)?);
        }
    }
    Ok(trees)
}
