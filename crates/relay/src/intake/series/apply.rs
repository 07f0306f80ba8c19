//! Applying one patch to exactly the tree that it was made on, and rebuilding its commit there.

use std::collections::BTreeMap;

use bstr::BString;
use gix_object::Kind;
use gix_object::tree::EntryKind;

use super::identity::{self, Effort};
use crate::error::Result;
use crate::git::{Change, Entry};
use crate::intake::draft::{Draft, Step};
use crate::names::Id;
use crate::pack::Fault;
use crate::patch::{FileDiff, Patch, Side, damaged};
use crate::quarantine;

/// A commit to build on.
#[derive(Clone, Copy, PartialEq)]
pub struct Point {
    pub commit: Id,
    pub tree: Id,
    pub time: i64,
}

impl Point {
    pub fn of(draft: &mut Draft, id: Id) -> Result<Self> {
        draft.objects.commit(id).map(|commit| Self {
            commit: id,
            tree: commit.tree,
            time: commit.committed_at,
        })
    }
}

pub struct Applied {
    pub step: Step,
    /// The agent's own commit, where its id came out right.
    pub exact: Option<Point>,
}

/// `None` if `on` can't be the patch's parent.
pub fn to_commit(
    draft: &mut Draft,
    patch: &Patch,
    on: Point,
    effort: Effort,
) -> Result<Option<Applied>> {
    let parent = (on.commit, on.time);
    let as_empty = identity::recover(
        patch,
        &patch.readings_as_empty_commit(),
        on.tree,
        parent,
        Effort::Glance,
    );
    let step = match as_empty {
        Some(_) => Some(Step { before: on.tree, after: on.tree, changes: Vec::new() }),
        None => to_tree(draft, patch, on.tree)?,
    };
    let Some(step) = step else { return Ok(None) };
    // A commit from another shared branch is here already, whoever committed it.
    if let Some(id) = patch.header.id
        && draft.objects.has_commit(id)?
    {
        let known = draft.objects.commit(id)?;
        let is_it = known.tree == step.after && known.parents == [on.commit];
        return Ok(Some(Applied {
            exact: is_it.then_some(Point {
                commit: id,
                tree: known.tree,
                time: known.committed_at,
            }),
            step,
        }));
    }
    let recovered = as_empty
        .or_else(|| identity::recover(patch, &patch.readings(), step.after, parent, effort));
    let exact = recovered.map(|(text, time)| {
        draft.write(Kind::Commit, text).map(|commit| Point { commit, tree: step.after, time })
    });
    Ok(Some(Applied { exact: exact.transpose()?, step }))
}

/// Applies `patch` to `tree`. `None` if `tree` isn't one that it could have been made on.
pub fn to_tree(draft: &mut Draft, patch: &Patch, tree: Id) -> Result<Option<Step>> {
    let mut results: BTreeMap<&BString, Option<Entry>> = BTreeMap::new();
    let mut created = Vec::new();
    for file in &patch.files {
        let mut old = None;
        if let Some(side) = &file.old {
            old = draft.objects.leaf(tree, &side.path)?.filter(|entry| side.admits(*entry));
            if old.is_none() {
                return Ok(None);
            } else if !file.is_copy {
                results.insert(&side.path, None);
            }
        }
        if let Some(side) = &file.new {
            created.push((&side.path, new_entry(draft, file, old, side)?));
        }
    }
    for (path, entry) in created {
        if results
            .insert(path, Some(entry))
            .map_or(draft.objects.leaf(tree, path)?, |earlier| earlier)
            .is_some()
        {
            return Ok(None);
        }
    }
    let change = |(path, new): (&BString, _)| {
        Ok(Change { path: path.clone(), old: draft.objects.leaf(tree, path)?, new })
    };
    let changes: Vec<_> = results.into_iter().map(change).collect::<Result<_>>()?;
    Ok(draft.edit(tree, &changes)?.map(|after| Step { before: tree, after, changes }))
}

fn new_entry(draft: &mut Draft, file: &FileDiff, old: Option<Entry>, side: &Side) -> Result<Entry> {
    let kind = side.kind.or(old.map(|old| old.kind)).unwrap_or(EntryKind::Blob);
    let content = match old {
        Some(old) if side.hash.is_none() => return Ok(Entry { kind, ..old }),
        Some(old) if old.kind == EntryKind::Commit => {
            format!("Subproject commit {}\n", old.id).into_bytes()
        }
        Some(old) => draft.read(old.id)?,
        None => Vec::new(),
    };
    let id_of = |content: &[u8]| match kind {
        EntryKind::Commit => {
            Id::from_hex(content.strip_prefix(b"Subproject commit ")?.trim_ascii_end())
                .filter(|id| id.0.kind() == draft.hash)
        }
        _ => draft.id_of(Kind::Blob, content),
    };
    let wrong = || {
        damaged(format!(
            "the diff of {} does not give the content that its index line names",
            side.path
        ))
    };
    let content = match file.apply(&content, draft.limit.0, |content| {
        id_of(content).is_some_and(|id| side.admits_id(id))
    }) {
        Ok(content) => content,
        Err(Fault::Damaged) => return Err(wrong()),
        Err(Fault::TooLarge) => return Err(quarantine::too_large(draft.limit)),
    };
    let id = if kind == EntryKind::Commit {
        id_of(&content).ok_or_else(wrong)?
    } else {
        draft.write(Kind::Blob, content)?
    };
    Ok(Entry { kind, id })
}
