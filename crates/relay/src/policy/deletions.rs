//! The `mass_deletion` rule. A file counts as deleted unless it was renamed, or the submission had added it itself.

use std::collections::{HashMap, HashSet};

use bstr::BString;
use postern_git::{Node, Objects};
use postern_text::count;

use super::authorship::NewCommit;
use super::verdict::Findings;
use crate::error::Result;
use crate::finding::Rule;

/// Below this, deleting half of a small tree is ordinary work.
const MIN_FILES_FOR_HALF: usize = 10;

pub fn judge(findings: &mut Findings, objects: &Objects, commits: &[NewCommit]) -> Result<()> {
    let most = findings.policy.max_deleted_files;
    let removed = commits
        .iter()
        .flat_map(|commit| &commit.changes)
        .filter(|change| change.new.is_none())
        .count();
    if removed <= most && removed < MIN_FILES_FOR_HALF {
        return Ok(());
    }
    let pairs: Vec<_> = commits
        .iter()
        .filter_map(|commit| Some((*commit.node.parents.first()?, commit.node.id)))
        .collect();
    let renames: HashMap<_, _> =
        pairs.iter().map(|(_, id)| *id).zip(objects.git().renames_of(&pairs)?).collect();

    let mut own_files = HashSet::<&BString>::new();
    let mut deleted = Vec::new();
    for NewCommit { node, changes, .. } in commits {
        let renames = renames.get(&node.id).into_iter().flatten();
        let renamed: HashSet<&BString> = renames.flat_map(|(from, to)| [from, to]).collect();
        for change in changes.iter().filter(|change| !renamed.contains(&change.path)) {
            if change.old.is_none() {
                own_files.insert(&change.path);
            } else if change.new.is_none() && !own_files.contains(&change.path) {
                deleted.push((&change.path, node));
            }
        }
    }
    let Some((path, Node { id, parents, .. })) = deleted.first() else { return Ok(()) };
    let total = deleted.len();
    let is_over_half = |parent| -> Result<bool> {
        let files = objects.files(objects.tree_of(parent)?, b"").take(total * 2);
        Ok(files.collect::<Result<Vec<_>, _>>()?.len() < total * 2)
    };
    if total > most
        || (total >= MIN_FILES_FOR_HALF
            && parents.first().copied().map_or(Ok(false), is_over_half)?)
    {
        let detail = format!("it is the first of {} deleted", count(total, "file"));
        findings.add(Rule::MassDeletion, Some(path.as_ref()), *id, &detail);
    }
    Ok(())
}
