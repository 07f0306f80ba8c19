//! Which of the owner's tags point into shared history. No other is ever copied into a mirror or a checkout, or named there.
//!
//! An agent that knows the id of a tag which the owner has since deleted can still fetch it.

use std::collections::{BTreeMap, HashSet};

use postern_git::{Id, Objects, Revisions};

use crate::error::Result;
use crate::policy::secrets;
use crate::repository::Repository;
use crate::state;

/// By full name.
pub type Tags = BTreeMap<String, Id>;

/// It changes whenever a tag does. With none it is empty.
pub fn digest(tags: &Tags) -> String {
    let lines = tags.iter().map(|(name, id)| format!("{id} {name}"));
    if tags.is_empty() { String::new() } else { state::digest(lines) }
}

/// Copies into `mirror` those of `all` that point into the history of `tips`, and returns them. The tags in `before` are
/// known to be there.
pub fn copy(
    repository: &Repository,
    mirror: &Objects,
    all: &Tags,
    tips: &[Id],
    before: &Tags,
) -> Result<Tags> {
    let (shared, commits) = choose(&repository.objects(), mirror, all, tips, before)?;
    let mut missing = Vec::new();
    for (name, &id) in &shared {
        if before.get(name) != Some(&id) && mirror.header(id)?.is_none() {
            missing.push(id);
        }
    }
    if !missing.is_empty() {
        let objects = mirror.store().git_folder().join("objects");
        let git = repository.object_store().with_overlay(&objects).git;
        git.write_packs(
            Revisions { wanted: &missing, known: &commits, boundaries: &[] },
            &objects.join("pack"),
            None,
        )?;
    }
    Ok(shared)
}

/// Returns the tags that are to be shared, and the commits of the ones that are new.
fn choose(
    owners: &Objects,
    mirror: &Objects,
    all: &Tags,
    tips: &[Id],
    before: &Tags,
) -> Result<(Tags, Vec<Id>)> {
    let mut shared = Tags::new();
    let mut candidates = Vec::new();
    for (name, &id) in all {
        if before.get(name) == Some(&id) {
            shared.insert(name.clone(), id);
        } else if let Some(commit) = commit_of_harmless_tag(owners, id)?
            && mirror.has_commit(commit)?
        {
            candidates.push((name, id, commit));
        }
    }
    if candidates.is_empty() {
        return Ok((shared, Vec::new()));
    }
    // The mirror may still have commits of agents' that are on no shared branch any more.
    let outside =
        mirror.commits(candidates.iter().map(|(_, _, commit)| *commit), tips.iter().copied())?;
    let outside = HashSet::<Id>::from_iter(outside.iter().map(|node| node.id));
    let mut commits = Vec::new();
    for (name, id, commit) in candidates {
        let mut is_inside = !outside.contains(&commit);
        // That walk can be misled by commits' dates, and this one can't.
        for &tip in tips {
            is_inside = is_inside || mirror.contains(tip, commit)?;
        }
        if is_inside {
            shared.insert(name.clone(), id);
            commits.push(commit);
        }
    }
    Ok((shared, commits))
}

/// The commit that a tag names. `None` if it names something else, or if its message has a likely secret (invariant 15).
fn commit_of_harmless_tag(objects: &Objects, tag: Id) -> Result<Option<Id>> {
    let mut has_secret = false;
    let commit =
        objects.tagged_commit(tag, |text| has_secret |= secrets::find(text).next().is_some())?;
    Ok(if has_secret { None } else { commit })
}
