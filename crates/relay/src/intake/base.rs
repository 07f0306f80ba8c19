//! What a series needs of the tree that it was made on, and applying one patch to such a tree.

use std::collections::{BTreeMap, HashMap};

use bstr::{BStr, BString, ByteSlice};
use gix_object::Kind;
use gix_object::tree::EntryKind;

use super::draft::{Draft, Step};
use crate::error::Result;
use crate::git::{Change, Entry};
use crate::names::Id;
use crate::patch::{Fault, FileDiff, Patch, Side, damaged};
use crate::quarantine;

/// For each path that a series reads or creates, what its base must have there: a certain file, or nothing.
pub struct Needs(BTreeMap<BString, Option<Side>>);

impl Needs {
    pub fn of(patches: &[Patch]) -> Self {
        let mut needs: BTreeMap<BString, Option<Side>> = BTreeMap::new();
        // The paths that the series has touched so far. One that it has only moved still stands for its first name.
        let mut touched: HashMap<&BStr, Option<&BStr>> = HashMap::new();
        for patch in patches {
            let mut now_touched = HashMap::new();
            for file in &patch.files {
                let origin = file.old.as_ref().and_then(|old| {
                    touched.get(old.path.as_bstr()).copied().unwrap_or(Some(old.path.as_ref()))
                });
                if let (Some(origin), Some(old), None) = (origin, &file.old, patch.doubt) {
                    let need =
                        needs.entry(origin.into()).or_default().get_or_insert_with(|| old.clone());
                    need.hash = need.hash.take().or(old.hash.clone());
                }
                if let Some(old) = file.old.as_ref().filter(|_| !file.is_copy) {
                    now_touched.entry(old.path.as_bstr()).or_insert(None);
                }
                if let Some(new) = &file.new {
                    now_touched.insert(new.path.as_bstr(), origin.filter(|_| new.hash.is_none()));
                }
            }
            for path in now_touched
                .keys()
                .filter(|path| !touched.contains_key(*path) && patch.doubt.is_none())
            {
                needs.entry(BString::from(*path)).or_default();
            }
            touched.extend(now_touched);
        }
        Self(needs)
    }

    /// The first `most` paths at which `tree` has something else.
    pub fn unmet(&self, draft: &mut Draft, tree: Id, most: usize) -> Result<Vec<&BString>> {
        let mut unmet = Vec::new();
        for (path, need) in &self.0 {
            match (need, draft.objects.leaf(tree, path)?) {
                _ if unmet.len() == most => break,
                (None, None) => {}
                (Some(need), Some(entry)) if need.admits(entry) => {}
                _ => unmet.push(path),
            }
        }
        Ok(unmet)
    }

    /// `tree` with the very blobs that the series names put in, if they are all shared.
    pub fn imposed_on(&self, draft: &mut Draft, tree: Id) -> Result<Option<Id>> {
        let mut changes = Vec::new();
        for path in self.unmet(draft, tree, usize::MAX)? {
            let new = match &self.0[path] {
                None => None,
                Some(Side { kind: Some(kind), hash: Some(hash), .. }) => {
                    match draft.objects.header(hash)? {
                        Some(header) if header.kind == Kind::Blob => {
                            Some(Entry { kind: *kind, id: header.id })
                        }
                        _ => return Ok(None),
                    }
                }
                Some(_) => return Ok(None),
            };
            changes.push(Change { path: path.clone(), old: draft.objects.leaf(tree, path)?, new });
        }
        draft.edit(tree, &changes)
    }
}

/// Applies `patch` to `tree`. `None` if `tree` isn't one that it could have been made on.
pub fn apply(draft: &mut Draft, patch: &Patch, tree: Id) -> Result<Option<Step>> {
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
