//! The rule about returning commits: those that the owner has turned down or taken back before.

use std::collections::{BTreeMap, HashSet};

use postern_git::{Branch, Id, Objects};

use super::analyse::Candidate;
use crate::error::Result;
use crate::merged::squashed_anywhere;
use crate::mirror::{Served, View};
use crate::repository::Repository;
use crate::share::Share;
use crate::submission::{State, Submission};

const REWOUND: &str = "the owner took this commit off a shared branch";

/// Each with what happened to it.
pub fn returning_commits(
    Candidate { submission, gained, .. }: &Candidate,
    repository: &Repository,
    share: &Share,
    view: &View,
) -> Result<Vec<(Id, String)>> {
    let new: HashSet<&Id> = submission.ids().collect();
    let gained: HashSet<&Id> = gained.iter().collect();
    let returns = |branch, id: &Id| {
        new.contains(id) || (submission.target.branch() == Some(branch) && gained.contains(id))
    };
    let rewound = Served::load(repository)?.rewound;
    let mut found = Vec::new();
    for (branch, ids) in &rewound {
        let returning = ids.iter().filter(|id| returns(branch, id));
        found.extend(returning.map(|id| (*id, REWOUND.to_owned())));
    }

    let named = new.iter().chain(&gained).map(|id| **id);
    let earlier: Vec<Submission> = repository.journal.read()?.naming(named).cloned().collect();
    let objects = repository.objects();
    let mut excused = BTreeMap::new();
    let is_readable = share.readable(&view.branches);
    for earlier in &earlier {
        let Some(branch) = earlier.target.branch() else { continue };
        let Some(&id) = earlier.ids().find(|id| returns(branch, id)) else { continue };
        match (earlier.state, earlier.new) {
            (State::Rejected, _) => {
                found.push((
                    id,
                    format!("the owner rejected this commit in submission {}", earlier.number),
                ));
            }
            // The owner removed this commit before the mirror copied it, so it looks new although it landed earlier.
            (State::Landed | State::Undone, Some(landed)) if is_readable(branch) => {
                let keepers = match view.tips.get(branch) {
                    Some(tip) => vec![*tip],
                    None => view.branches.tips.values().copied().collect(),
                };
                if objects.has_commit(landed)? && objects.commits([landed], keepers)?.is_empty() {
                    continue;
                } else if !excused.contains_key(branch) {
                    excused
                        .insert(branch, left_in_good_standing(repository, &objects, view, branch)?);
                }
                if !excused[branch].contains(&landed) {
                    found.push((id, REWOUND.to_owned()));
                }
            }
            _ => {}
        }
    }
    Ok(found)
}

/// The commits that landed on a branch and left it with no word against them: an agent rewrote them itself, or the
/// owner squashed them into another branch and deleted this one.
fn left_in_good_standing(
    repository: &Repository,
    objects: &Objects,
    view: &View,
    branch: &Branch,
) -> Result<HashSet<Id>> {
    let journal = repository.journal.read()?;
    let may_be_rewrites = journal.landed_on(branch).filter(|landing| landing.landed_by_itself());
    let moves = may_be_rewrites.filter_map(|landing| {
        landing.old.filter(|old| !landing.base_commits.contains(old)).zip(landing.new)
    });
    let moves: Vec<(Id, Id)> = moves.collect();
    let last = journal.landed_on(branch).next_back().and_then(|landing| landing.new);
    drop(journal);

    let deleted = if view.tips.contains_key(branch) { None } else { last };
    let squashed = squashed_anywhere(repository, &view.branches, deleted.as_slice());
    let mut left = objects.commits(squashed, view.branches.tips.values().copied())?;
    // Git may have collected an old tip.
    left.extend(moves.into_iter().flat_map(|(old, new)| objects.commits([old], [new])).flatten());
    Ok(left.iter().map(|node| node.id).collect())
}
