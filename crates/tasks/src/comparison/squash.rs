//! Finding how much of a task the owner has squashed or rebased into its base.
//!
//! A task may go on after that, and Git would then merge it from its first fork. Its later work would conflict with
//! its own beginning, and a removal would cancel out and be lost. So its tips are looked for in the order in which they
//! came, each measured from the last that was found.

use postern_git::{Id, Objects};
use postern_relay::{Repository, Squash, SquashQuery, squashed_into};

use super::ancestry::Ancestry;
use super::query::ComparisonQuery;
use crate::error::Result;

/// How many of a task's earlier tips are looked for in its base: the newest.
const MAX_TIPS_SOUGHT: usize = 10;

/// One task's search.
pub struct SquashSearch {
    /// The tips that come after the newest squash so far, oldest first.
    ahead: Vec<SquashQuery>,
    newest: Option<Squash>,
}

impl SquashSearch {
    pub fn new(objects: &Objects, query: &ComparisonQuery, ancestry: &Ancestry) -> Result<Self> {
        let &ComparisonQuery { base, tip, record, last, landings, .. } = query;
        let own = objects.commits([tip], ancestry.inherited.iter().chain([base]))?;
        let place = |commit: Id| own.iter().position(|node| node.id == commit);
        let is_in_base = |commit: Id| objects.contains(base, commit).unwrap_or(false);

        // These were noticed before, and the owner may have reset the base since.
        let merged = record.merge.map(|merge| Squash { tip: merge.tip, commit: merge.commit });
        let known = merged.into_iter().chain(last.and_then(|last| last.last_squash));
        let newest = known
            .filter(|squash| place(squash.tip).is_some() && is_in_base(squash.commit))
            .max_by_key(|squash| place(squash.tip));

        let mut tips: Vec<Id> =
            landings.iter().take(MAX_TIPS_SOUGHT).map(|landing| landing.tip).chain([tip]).collect();
        tips.retain(|tip| place(*tip) > newest.and_then(|newest| place(newest.tip)));
        tips.sort_by_key(|tip| place(*tip));
        tips.dedup();

        let searched = last.map(|last| last.base).filter(|earlier| is_in_base(*earlier));
        // What the task inherited is measured from just as a squash is.
        let start = ancestry.inherited.iter().next().zip(ancestry.merge_bases.iter().next());
        let after = start.map(|(tip, commit)| Squash { tip, commit });
        let mut ahead = Vec::new();
        for tip in tips {
            let landing = landings.iter().rfind(|landing| landing.tip == tip).or(landings.first());
            let base_on_arrival = landing
                .and_then(|landing| landing.base_tip)
                .filter(|earlier| objects.has_commit(*earlier).unwrap_or(false));
            ahead.push(SquashQuery { base, tip, searched, base_on_arrival, after });
        }
        Ok(Self { ahead, newest })
    }
}

/// Whether `tip` has gone on from a squash without catching up with it. Once it has, it has a fork that Git can find.
pub fn goes_on_from(objects: &Objects, tip: Id, squash: Squash) -> Result<bool> {
    Ok(objects.contains(tip, squash.tip)? && !objects.contains(tip, squash.commit)?)
}

/// For each, its newest squash. If that has the task's own tip, all of it was merged.
pub fn newest_squashes(
    repository: &Repository,
    objects: &Objects,
    mut searches: Vec<SquashSearch>,
) -> Result<Vec<Option<Squash>>> {
    while searches.iter().any(|search| !search.ahead.is_empty()) {
        let mut all = Vec::new();
        for search in &searches {
            for mut sought in search.ahead.iter().copied() {
                if let Some(squash) = search.newest
                    && goes_on_from(objects, sought.tip, squash)?
                {
                    sought.after = Some(squash);
                }
                all.push(sought);
            }
        }
        let mut answers = squashed_into(repository, &all)?.into_iter();
        for search in &mut searches {
            let commits: Vec<_> = answers.by_ref().take(search.ahead.len()).collect();
            match commits.iter().enumerate().find_map(|(index, commit)| Some((index, (*commit)?))) {
                Some((index, commit)) => {
                    search.newest = Some(Squash { tip: search.ahead[index].tip, commit });
                    search.ahead.drain(..=index);
                }
                None => search.ahead.clear(),
            }
        }
    }
    Ok(searches.into_iter().map(|search| search.newest).collect())
}
