//! Finding how much of a task the owner has squashed or rebased into its base.
//!
//! A task may go on after that, and Git would then merge it from its first fork. Its later work would conflict with
//! its own beginning, and a removal would cancel out and be lost. So its tips are looked for in the order in which they
//! came, each measured from the last that was found.

use postern_git::{Id, Objects};
use postern_relay::{Repository, Sought, Squash, squashed_into};

use crate::error::Result;

/// How many of a task's earlier tips are looked for in its base: the newest.
pub const MOST_TIPS_SOUGHT: usize = 10;

/// One task's search.
pub struct Trail {
    sought: Sought,
    /// The tips that come after the newest squash so far, oldest first.
    ahead: Vec<Id>,
    newest: Option<Squash>,
}

impl Trail {
    /// `known` are squashes that were noticed before, and may have been taken back.
    pub fn new(objects: &Objects, sought: Sought, known: &[Squash], landed: &[Id]) -> Result<Self> {
        let Sought { base, tip, .. } = sought;
        let own = objects.commits([tip], [base])?;
        let place = |commit: Id| own.iter().position(|node| node.id == commit);
        let stands = |it: &&Squash| {
            place(it.tip).is_some() && objects.contains(base, it.commit).unwrap_or(false)
        };
        let newest = known.iter().filter(stands).max_by_key(|it| place(it.tip)).copied();
        let mut ahead = [landed, &[tip]].concat();
        ahead.retain(|it| place(*it) > newest.and_then(|newest| place(newest.tip)));
        ahead.sort_by_key(|it| place(*it));
        ahead.dedup();
        Ok(Self { sought, ahead, newest })
    }

    /// The newest squash, unless `tip` has caught up with it, and so has a fork that Git can find.
    fn squash_behind(&self, objects: &Objects, tip: Id) -> Result<Option<Squash>> {
        let Some(squash) = self.newest else { return Ok(None) };
        Ok((objects.contains(tip, squash.tip)? && !objects.contains(tip, squash.commit)?)
            .then_some(squash))
    }
}

/// For each, its newest squash. If that has the task's own tip, all of it is merged.
pub fn newest_squashes(
    repository: &Repository,
    objects: &Objects,
    mut trails: Vec<Trail>,
) -> Result<Vec<Option<Squash>>> {
    while trails.iter().any(|trail| !trail.ahead.is_empty()) {
        let mut sought = Vec::new();
        for trail in &trails {
            for &tip in &trail.ahead {
                sought.push(Sought {
                    tip,
                    after: trail.squash_behind(objects, tip)?,
                    ..trail.sought
                });
            }
        }
        let mut answers = squashed_into(repository, &sought)?.into_iter();
        for trail in &mut trails {
            let commits: Vec<_> = answers.by_ref().take(trail.ahead.len()).collect();
            match commits.iter().enumerate().find_map(|(index, commit)| Some((index, (*commit)?))) {
                Some((index, commit)) => {
                    trail.newest = Some(Squash { tip: trail.ahead[index], commit });
                    trail.ahead.drain(..=index);
                }
                None => trail.ahead.clear(),
            }
        }
    }
    trails.iter().map(|trail| trail.squash_behind(objects, trail.sought.tip)).collect()
}
