//! Finding how much of a task the owner has squashed or rebased into its base.
//!
//! A task may go on after that, and Git would then merge it from its first fork. Its later work would conflict with
//! its own beginning, and a removal would cancel out and be lost. So its tips are looked for in the order in which they
//! came, each measured from the last that was found.

use postern_git::{Id, Objects};
use postern_relay::{Repository, Squash, SquashQuery, squashed_into};

use super::ancestry::{Ancestry, is_in_any};
use super::query::ComparisonQuery;
use crate::error::Result;

/// How many of a task's earlier tips are looked for in its base: the newest.
const MAX_TIPS_SEARCHED: usize = 10;

/// The search for one task's newest squash.
pub struct SquashSearch {
    /// The tips that come after the newest squash so far, oldest first.
    ahead: Vec<SquashQuery>,
    newest: Option<Squash>,
}

impl SquashSearch {
    pub fn new(objects: &Objects, query: &ComparisonQuery, ancestry: &Ancestry) -> Result<Self> {
        let &ComparisonQuery { base, tip, record, last, landings, footing, .. } = query;
        let own = objects.commits([tip], ancestry.inherited.iter().chain([base]))?;
        let position_of = |commit: Id| own.iter().position(|node| node.id == commit);
        let is_in_base = |commit: Id| objects.contains(base, commit).unwrap_or(false);

        // These were noticed before, and the owner may have reset the base since.
        let merged = record.merge.map(|merge| Squash { tip: merge.tip, commit: merge.commit });
        let known = merged.into_iter().chain(last.and_then(|last| last.last_squash));
        let newest = known
            .filter(|squash| position_of(squash.tip).is_some() && is_in_base(squash.commit))
            .max_by_key(|squash| position_of(squash.tip));

        // Until its parent is in the base, a task that only takes some of that work back would seem to be there too.
        if footing.is_waiting {
            return Ok(Self { ahead: Vec::new(), newest });
        }

        let mut tips: Vec<Id> = landings
            .iter()
            .take(MAX_TIPS_SEARCHED)
            .map(|landing| landing.tip)
            .chain([tip])
            .collect();
        tips.retain(|tip| position_of(*tip) > newest.and_then(|newest| position_of(newest.tip)));
        tips.sort_by_key(|tip| position_of(*tip));
        tips.dedup();

        let searched = last.map(|last| last.base).filter(|earlier| is_in_base(*earlier));
        // What the task inherited is measured from just as a squash is.
        let parent_merged_in = footing.parent_merged_in.filter(|commit| is_in_base(*commit));
        let earliest = parent_merged_in.or(ancestry.merge_bases.iter().next());
        let start = ancestry.carried().next().zip(earliest);
        let after = start.map(|(tip, commit)| Squash { tip, commit });
        let mut ahead = Vec::new();
        for tip in tips {
            let landing = landings.iter().rfind(|landing| landing.tip == tip).or(landings.first());
            let mut base_on_arrival = landing
                .and_then(|landing| landing.base_tip)
                .filter(|earlier| objects.has_commit(*earlier).unwrap_or(false));
            if let Some(merge) = parent_merged_in
                && !is_in_any(objects, base_on_arrival.into_iter(), merge)?
            {
                base_on_arrival = Some(merge);
            }
            ahead.push(SquashQuery { base, tip, searched, base_on_arrival, after });
        }
        Ok(Self { ahead, newest })
    }

    /// Returns a query for each tip that is ahead, measured from the newest squash so far.
    fn next_queries(&self, objects: &Objects) -> Result<Vec<SquashQuery>> {
        let mut queries = self.ahead.clone();
        let Some(squash) = self.newest else {
            return Ok(queries);
        };
        for query in &mut queries {
            if goes_on_from(objects, query.tip, squash)? {
                query.after = Some(squash);
            }
        }
        Ok(queries)
    }

    /// Moves past the oldest tip that was found. If none was, the search is over.
    fn advance(&mut self, answers: Vec<Option<Id>>) {
        for (index, answer) in answers.into_iter().enumerate() {
            if let Some(commit) = answer {
                self.newest = Some(Squash { tip: self.ahead[index].tip, commit });
                self.ahead.drain(..=index);
                return;
            }
        }
        self.ahead.clear();
    }
}

/// Whether `tip` has gone on from a squash without catching up with it. Once it has, it has a fork that Git can find.
pub fn goes_on_from(objects: &Objects, tip: Id, squash: Squash) -> Result<bool> {
    Ok(objects.contains(tip, squash.tip)? && !objects.contains(tip, squash.commit)?)
}

/// Returns the newest squash of each search. If that has the task's own tip, all of the task was merged.
pub fn newest_squashes(
    repository: &Repository,
    objects: &Objects,
    mut searches: Vec<SquashSearch>,
) -> Result<Vec<Option<Squash>>> {
    while searches.iter().any(|search| !search.ahead.is_empty()) {
        let mut queries = Vec::new();
        for search in &searches {
            queries.extend(search.next_queries(objects)?);
        }
        let mut answers = squashed_into(repository, objects, &queries)?.into_iter();
        for search in &mut searches {
            let own_answers = answers.by_ref().take(search.ahead.len()).collect();
            search.advance(own_answers);
        }
    }
    Ok(searches.into_iter().map(|search| search.newest).collect())
}
