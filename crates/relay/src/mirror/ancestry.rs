//! How the owner's branches have moved since they were last served.

use std::collections::HashSet;

use postern_git::{Id, Objects, base_commits};

use super::store::Contents;
use crate::branches::Tips;
use crate::error::Result;
use crate::journal::Journal;
use crate::submission::State;

/// Whether everything new in `tip` descends from `old`, with no older commits merged in.
pub fn grows_only_from(objects: &Objects, tip: Id, old: Id) -> Result<bool> {
    Ok(tip == old
        || (objects.has_commit(old)? && base_commits(&objects.commits([tip], [old])?) == [old]))
}

/// Whether a store may keep all that it holds: it is still shared, or is agents' own work that the owner has merged.
pub fn can_grow(
    objects: &Objects,
    (held, wanted): (&Contents, &Contents),
    branches: &Tips,
    journal: &Journal,
) -> Result<bool> {
    if (&held.boundaries, &held.owners_shallow) != (&wanted.boundaries, &wanted.owners_shallow) {
        return Ok(false);
    }
    let mut deleted = Vec::new();
    for (branch, &old) in &held.tips {
        match wanted.tips.get(branch) {
            Some(&tip) if objects.contains(tip, old)? => {}
            Some(_) => return Ok(false),
            None => deleted.push(old),
        }
    }
    // Asking fails where Git has collected the commits already.
    Ok(deleted.is_empty()
        || may_stay(objects, &deleted, (&wanted.tips, branches), journal).unwrap_or(false))
}

fn may_stay(
    objects: &Objects,
    deleted: &[Id],
    (shared, branches): (&Tips, &Tips),
    journal: &Journal,
) -> Result<bool> {
    let beyond = |tips: &Tips| objects.commits(deleted.iter().copied(), tips.values().copied());
    let unshared = beyond(shared)?;
    let from_agents: HashSet<Id> = journal
        .read()?
        .naming(unshared.iter().map(|node| node.id))
        .filter(|it| it.state == State::Landed)
        .flat_map(|it| it.commits.iter().copied())
        .collect();
    Ok(unshared.is_empty()
        || (unshared.iter().all(|node| from_agents.contains(&node.id))
            && beyond(branches)?.is_empty()))
}
