//! Finding the commit that a series was made on, which its text doesn't name.

use std::collections::{BTreeMap, HashMap, HashSet};

use bstr::{BStr, BString, ByteSlice};
use postern_git::patch::{Patch, Side};
use postern_git::{Change, Entry, Id, ObjectKind};

use super::apply::{self, Applied, Point};
use super::identity::Effort;
use crate::error::{self, Code, Result};
use crate::hint::Hint;
use crate::intake::draft::Draft;

/// How many commits back it is looked for.
const SEARCH_DEPTH: usize = 2000;
/// Of the commits that could be it, how many are tried for the very one.
pub const MAX_BASES_TRIED: usize = 32;

pub struct Base {
    pub point: Point,
    /// By the first commit's id, or by the tree that the agent expects.
    pub is_proven: bool,
    /// How hard it is still worth trying for the first commit's id.
    pub effort: Effort,
}

/// The very commit or, failing proof, the first of `likeliest` and their ancestors to have the files that it starts from.
pub fn find(
    draft: &Draft,
    patches: &[Patch],
    likeliest: &[Id],
    expected_tree: Option<Id>,
) -> Result<Base> {
    let needs = Needs::of(patches);
    let mut possible = Vec::new();
    let proven = |point| Ok(Base { point, is_proven: true, effort: Effort::Search });
    let mut try_all = |commits: &[Id], effort| -> Result<Option<Point>> {
        for &commit in commits {
            let point = Point::of(draft, commit)?;
            if possible.len() == MAX_BASES_TRIED {
                break;
            } else if needs.unmet(draft, point.tree, 1)?.is_empty() {
                possible.push(point);
                if let Some(Applied { exact: Some(_), .. }) =
                    apply::to_commit(draft, &patches[0], point, effort)?
                {
                    return Ok(Some(point));
                }
            }
        }
        Ok(None)
    };
    if let Some(point) = try_all(likeliest, Effort::Search)? {
        return proven(point);
    }
    let newest = draft.objects().newest_commits(likeliest, SEARCH_DEPTH)?;
    let mut older: Vec<Id> = newest.iter().map(|node| node.id).collect();
    older.retain(|id| !likeliest.contains(id));
    if let Some(point) = try_all(&older, Effort::Glance)? {
        return proven(point);
    }
    if expected_tree.is_some() {
        for &point in &possible {
            if tree_after(draft, patches, point.tree)? == expected_tree {
                return proven(point);
            }
        }
    }
    check_copies(draft, patches, &possible)?;
    if let Some(&point) = possible.first() {
        let effort =
            if likeliest.contains(&point.commit) { Effort::Glance } else { Effort::Search };
        return Ok(Base { point, is_proven: false, effort });
    }
    // No one commit has all of those files, as when earlier patches were merged and the agent has not caught up.
    let onto = Point::of(draft, likeliest[0])?;
    if let Some(tree) = needs.imposed_on(draft, onto.tree)? {
        return Ok(Base {
            point: Point { tree, ..onto },
            is_proven: false,
            effort: Effort::Glance,
        });
    }
    let paths =
        needs.unmet(draft, onto.tree, usize::MAX)?.into_iter().map(ToString::to_string).collect();
    Err(error::conflict(
        "the series starts from content that the branch has never had",
        paths,
        Hint::Rebase,
    ))
}

fn tree_after(draft: &Draft, patches: &[Patch], mut tree: Id) -> Result<Option<Id>> {
    for patch in patches {
        let Some(step) = apply::to_tree(draft, patch, tree)? else { return Ok(None) };
        tree = step.after;
    }
    Ok(Some(tree))
}

/// An unchanged copy has no hash to say which version of its source it is.
fn check_copies(draft: &Draft, patches: &[Patch], possible: &[Point]) -> Result<()> {
    let copies = patches.iter().flat_map(|patch| &patch.files).filter(|file| file.is_copy);
    for source in copies.filter_map(|file| file.old.as_ref()).filter(|source| source.hash.is_none())
    {
        let version = |point: &Point| {
            Ok(draft.objects().leaf(point.tree, &source.path)?.map(|entry| entry.id))
        };
        if possible.iter().map(version).collect::<Result<HashSet<_>>>()?.len() > 1 {
            let message =
                format!("the series copies {}, and doesn't say which version of it", source.path);
            return Err(Code::Damaged.error(message, Hint::NameExpectedTree));
        }
    }
    Ok(())
}

/// For each path that a series reads or creates, what its base must have there: a certain file, or nothing.
struct Needs(BTreeMap<BString, Option<Side>>);

impl Needs {
    fn of(patches: &[Patch]) -> Self {
        let mut needs: BTreeMap<BString, Option<Side>> = BTreeMap::new();
        // The paths that the series has touched so far. One that it has only moved still stands for its first name.
        let mut touched: HashMap<&BStr, Option<&BStr>> = HashMap::new();
        for patch in patches {
            let mut now_touched = HashMap::new();
            for file in &patch.files {
                let origin = file.old.as_ref().and_then(|old| {
                    touched.get(old.path.as_bstr()).copied().unwrap_or(Some(old.path.as_ref()))
                });
                if patch.doubt.is_none()
                    && let Some(origin) = origin
                    && let Some(old) = &file.old
                {
                    let need =
                        needs.entry(origin.into()).or_default().get_or_insert_with(|| old.clone());
                    need.hash = need.hash.take().or(old.hash.clone());
                }
                if !file.is_copy
                    && let Some(old) = &file.old
                {
                    now_touched.entry(old.path.as_bstr()).or_insert(None);
                }
                if let Some(new) = &file.new {
                    let keeps_content = new.hash.is_none();
                    now_touched
                        .insert(new.path.as_bstr(), if keeps_content { origin } else { None });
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
    fn unmet(&self, draft: &Draft, tree: Id, most: usize) -> Result<Vec<&BString>> {
        let mut unmet = Vec::new();
        for (path, need) in &self.0 {
            match (need, draft.objects().leaf(tree, path)?) {
                _ if unmet.len() == most => break,
                (None, None) => {}
                (Some(need), Some(entry)) if need.admits(entry) => {}
                _ => unmet.push(path),
            }
        }
        Ok(unmet)
    }

    /// `tree` with the very blobs that the series names put in, if they are all shared.
    fn imposed_on(&self, draft: &Draft, tree: Id) -> Result<Option<Id>> {
        let mut changes = Vec::new();
        for path in self.unmet(draft, tree, usize::MAX)? {
            let new = match &self.0[path] {
                None => None,
                Some(Side { kind: Some(kind), hash: Some(hash), .. }) => {
                    let [id] = Vec::from_iter(draft.objects().store().ids_starting_with(hash)?)[..]
                    else {
                        return Ok(None);
                    };
                    if draft
                        .objects()
                        .header(id)?
                        .is_none_or(|header| header.kind != ObjectKind::Blob)
                    {
                        return Ok(None);
                    }
                    Some(Entry { kind: *kind, id })
                }
                Some(_) => return Ok(None),
            };
            changes.push(Change {
                path: path.clone(),
                old: draft.objects().leaf(tree, path)?,
                new,
            });
        }
        draft.edit(tree, &changes)
    }
}
