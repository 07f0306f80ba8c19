//! How the owner's branches have moved since they were last served.

use std::collections::HashSet;

use postern_git::{Branch, Id, Objects, base_commits};

use super::store::Contents;
use crate::error::Result;
use crate::journal::Journal;
use crate::submission::State;
use crate::tips::Tips;

/// Whether everything new in `tip` descends from `old`, with no older commits merged in.
pub fn grows_only_from(objects: &Objects, tip: Id, old: Id) -> Result<bool> {
    Ok(tip == old
        || (objects.has_commit(old)? && base_commits(&objects.commits([tip], [old])?) == [old]))
}

/// Whether it was an agent that took `branch` from `old` to `tip`, with no decision of the owner's.
pub fn was_moved_by_agent(
    journal: &Journal,
    branch: &Branch,
    (old, tip): (Id, Id),
) -> Result<bool> {
    Ok(journal.read()?.landed_on(branch).next_back().is_some_and(|last| {
        last.landed_by_itself() && (last.old, last.new) == (Some(old), Some(tip))
    }))
}

/// Whether a store may keep all that it holds: it is still shared, or is agents' own work that the owner has merged.
/// `excused` are old tips that have left their branches without being taken back.
pub fn can_grow(
    objects: &Objects,
    (held, wanted): (&Contents, &Contents),
    (branches, excused): (&Tips, &HashSet<Id>),
    journal: &Journal,
) -> Result<bool> {
    if (&held.boundaries, &held.owners_shallow) != (&wanted.boundaries, &wanted.owners_shallow) {
        return Ok(false);
    }
    let mut gone = Vec::new();
    for (branch, &old) in &held.tips {
        match wanted.tips.get(branch) {
            Some(&tip) if objects.contains(tip, old)? => {}
            Some(_) if !excused.contains(&old) => return Ok(false),
            _ => gone.push(old),
        }
    }
    let kept = branches.values().chain(excused).copied().collect();
    // Asking fails where Git has collected the commits already.
    Ok(gone.is_empty() || may_stay(objects, &gone, (&wanted.tips, kept), journal).unwrap_or(false))
}

fn may_stay(
    objects: &Objects,
    gone: &[Id],
    (shared, kept): (&Tips, Vec<Id>),
    journal: &Journal,
) -> Result<bool> {
    let unshared = objects.commits(gone.iter().copied(), shared.values().copied())?;
    let from_agents: HashSet<Id> = journal
        .read()?
        .naming(unshared.iter().map(|node| node.id))
        .filter(|submission| submission.state == State::Landed)
        .flat_map(|submission| submission.commits.iter().copied())
        .collect();
    Ok(unshared.is_empty()
        || (unshared.iter().all(|node| from_agents.contains(&node.id))
            && objects.commits(gone.iter().copied(), kept)?.is_empty()))
}
