//! An offer: what every way in makes of what it was sent.

use std::collections::HashSet;

use postern_git::{Id, Revisions};

use super::request::Situation;
use crate::error::Result;
use crate::quarantine::Quarantine;
use crate::repository::Repository;

/// Commits in a quarantine, offered as the branch's new tip.
pub struct Offer {
    pub quarantine: Quarantine,
    pub tip: Id,
    /// The ids of the agent's own commits, where they couldn't be kept.
    pub original_ids: Option<Vec<Id>>,
    /// Whether the agent's work was merged with what the branch has gained since.
    pub merged: bool,
}

impl Offer {
    pub fn exactly(quarantine: Quarantine, tip: Id) -> Self {
        Self { quarantine, tip, original_ids: None, merged: false }
    }
}

/// A quarantine for a submission, with nothing in it yet.
pub fn empty_quarantine(repository: &Repository, situation: &Situation) -> Result<Quarantine> {
    Quarantine::on_mirror(repository, &situation.view.store.objects, situation.shared_tips())
}

/// A quarantine that starts with the objects of the agent's held submission, so that the agent can build on it.
pub fn quarantine_with_held(repository: &Repository, situation: &Situation) -> Result<Quarantine> {
    let quarantine = empty_quarantine(repository, situation)?;
    let Some((held, tip)) = situation.held.as_ref().and_then(|held| Some((held, held.new?))) else {
        return Ok(quarantine);
    };
    let shared = situation.shared_tips();
    // If the owner has rewound what it was built on, it would bring back commits that are not the agent's.
    let is_all_own = || -> Result<bool> {
        let own: HashSet<_> = held.commits.iter().collect();
        let unshared = repository.objects().commits([tip], shared.iter().copied())?;
        Ok(unshared.iter().all(|node| own.contains(&node.id)))
    };
    if repository.git.resolve(&held.held_ref()).is_ok_and(|resolved| resolved == Some(tip))
        && is_all_own()?
    {
        let git = repository.object_store().with_overlay(quarantine.path()).git;
        let revisions = Revisions { wanted: &[tip], known: &shared, boundaries: &[] };
        git.write_packs(revisions, &quarantine.pack_folder(), None)?;
    }
    Ok(quarantine)
}
