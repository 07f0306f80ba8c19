//! What each commit itself changed. For a merge, that is less than how it differs from any one parent.

use std::collections::{HashMap, HashSet};

use bstr::BString;

use crate::error::Result;
use crate::git::{Change, Git, Node};
use crate::names::Id;

/// Each pair of parents costs two processes. Past this many, a merge answers for every difference from any of them.
const MOST_PARENTS_COMPARED: usize = 4;

pub fn own_changes(git: &Git, nodes: &[Node]) -> Result<Vec<Vec<Change>>> {
    let parents_or_none = |node: &Node| match &node.parents[..] {
        [] => vec![(None, node.id)],
        parents => parents.iter().map(|parent| (Some(*parent), node.id)).collect(),
    };
    let mut lists =
        git.changes_of(&nodes.iter().flat_map(parents_or_none).collect::<Vec<_>>())?.into_iter();
    let own = |node: &Node| match node.parents.len() {
        0 | 1 => Ok(lists.next().unwrap_or_default()),
        count => of_merge(git, &node.parents, lists.by_ref().take(count).collect()),
    };
    nodes.iter().map(own).collect()
}

/// Whatever no parent has, and any change of one parent's that the merge throws away: otherwise merging an old commit
/// and taking its side would bring back an old CI file unseen.
fn of_merge(git: &Git, parents: &[Id], by_parent: Vec<Vec<Change>>) -> Result<Vec<Change>> {
    let mut differs_from: HashMap<BString, usize> = HashMap::new();
    for change in by_parent.iter().flatten() {
        *differs_from.entry(change.path.clone()).or_default() += 1;
    }
    let (mut own, mut seen) = (Vec::new(), HashSet::new());
    for (&parent, changes) in parents.iter().zip(by_parent) {
        let contributed = (parents.len() <= MOST_PARENTS_COMPARED)
            .then(|| contribution(git, parent, parents))
            .transpose()?;
        let is_own = |change: &Change| {
            differs_from[&change.path] == parents.len()
                || contributed.as_ref().is_none_or(|paths| paths.contains(&change.path))
        };
        own.extend(
            changes.into_iter().filter(|change| is_own(change) && seen.insert(change.path.clone())),
        );
    }
    Ok(own)
}

/// The paths that `parent` has changed since it parted from any of the others.
fn contribution(git: &Git, parent: Id, parents: &[Id]) -> Result<HashSet<BString>> {
    let mut paths = HashSet::new();
    for &other in parents.iter().filter(|other| **other != parent) {
        let since: Vec<_> =
            git.merge_bases(parent, other)?.into_iter().map(|base| (Some(base), parent)).collect();
        match since.is_empty() {
            true => paths.extend(git.files(parent)?.into_iter().map(|file| file.path)),
            false => paths
                .extend(git.changes_of(&since)?.into_iter().flatten().map(|change| change.path)),
        }
    }
    Ok(paths)
}
