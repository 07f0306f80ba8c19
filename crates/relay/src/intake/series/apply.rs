//! Applying one patch to exactly the tree that it was made on, and rebuilding its commit there.

use std::collections::BTreeMap;

use bstr::BString;
use postern_git::patch::{FileDiff, Patch, Side};
use postern_git::{Change, Entry, EntryKind, Id, ObjectKind, PackFault};

use super::identity::{self, Effort};
use crate::error::{self, Code, Error, Result};
use crate::hint::Hint;
use crate::intake::draft::{Draft, Step};

pub fn damaged(what: String) -> Error {
    Code::Damaged.error(what, Hint::SendWholeSeries)
}

/// A commit to build on, with its tree and the time at which it was committed.
#[derive(Clone, Copy, PartialEq)]
pub struct Point {
    pub commit: Id,
    pub tree: Id,
    pub time: i64,
}

impl Point {
    pub fn of(draft: &Draft, id: Id) -> Result<Self> {
        let commit = draft.objects().commit(id)?;
        Ok(Self { commit: id, tree: commit.tree, time: commit.committed_at })
    }
}

pub struct Applied {
    pub step: Step,
    /// The agent's own commit, where its id came out right.
    pub exact: Option<Point>,
}

/// `None` if `on` can't be the patch's parent.
pub fn to_commit(
    draft: &Draft,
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
        && draft.objects().has_commit(id)?
    {
        let known = draft.objects().commit(id)?;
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
        draft.write(ObjectKind::Commit, text).map(|commit| Point { commit, tree: step.after, time })
    });
    Ok(Some(Applied { exact: exact.transpose()?, step }))
}

/// Applies `patch` to `tree`. `None` if `tree` isn't one that it could have been made on.
pub fn to_tree(draft: &Draft, patch: &Patch, tree: Id) -> Result<Option<Step>> {
    let mut results: BTreeMap<&BString, Option<Entry>> = BTreeMap::new();
    let mut created = Vec::new();
    for file in &patch.files {
        let mut old = None;
        if let Some(side) = &file.old {
            old = draft.objects().leaf(tree, &side.path)?.filter(|entry| side.admits(*entry));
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
            .map_or(draft.objects().leaf(tree, path)?, |earlier| earlier)
            .is_some()
        {
            return Ok(None);
        }
    }
    let change = |(path, new): (&BString, _)| {
        Ok(Change { path: path.clone(), old: draft.objects().leaf(tree, path)?, new })
    };
    let changes: Vec<_> = results.into_iter().map(change).collect::<Result<_>>()?;
    Ok(draft.edit(tree, &changes)?.map(|after| Step { before: tree, after, changes }))
}

fn new_entry(draft: &Draft, file: &FileDiff, old: Option<Entry>, side: &Side) -> Result<Entry> {
    let kind = side.kind.or(old.map(|old| old.kind)).unwrap_or(EntryKind::Blob);
    let content = match old {
        Some(old) if side.hash.is_none() => return Ok(Entry { kind, ..old }),
        Some(old) if old.kind == EntryKind::Commit => {
            format!("Subproject commit {}\n", old.id).into_bytes()
        }
        Some(old) => draft.objects().read(old.id)?,
        None => Vec::new(),
    };
    let hash = draft.objects().hash();
    let id_of = |content: &[u8]| match kind {
        EntryKind::Commit => {
            Id::from_hex(content.strip_prefix(b"Subproject commit ")?.trim_ascii_end())
                .filter(|id| id.hash() == hash)
        }
        _ => Id::of(hash, ObjectKind::Blob, content),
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
        Err(PackFault::Damaged) => return Err(wrong()),
        Err(PackFault::TooLarge) => return Err(error::too_large(draft.limit)),
    };
    let id = if kind == EntryKind::Commit {
        id_of(&content).ok_or_else(wrong)?
    } else {
        draft.write(ObjectKind::Blob, content)?
    };
    Ok(Entry { kind, id })
}
