//! Landed refs: the safety net for what Git's locks can't prevent.
//!
//! A command of the owner's that read a branch before a landing may write the old value back after it, or delete the
//! branch, reflog and all. So each landing also gets a ref of its own, which goes once the landing is seen to have
//! stayed. Until then its commits can't be lost, and the owner is told if they are not where the agent was told.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::worktree;
use crate::error::Result;
use crate::names::{Branch, Id};
use crate::repository::Repository;
use crate::state;
use crate::submission::{LANDED_REFS, State, Submission};

/// What the owner does to a landing after this long, they do knowing of it.
const WATCHED_FOR: SignedDuration = SignedDuration::from_secs(60);
/// An index that has been locked for longer than this belongs to no running checkout.
const LONGEST_CHECKOUT: Duration = Duration::from_secs(3600);

/// A landing that a command of the owner's has since worked against.
pub struct Disturbed {
    pub submission: Submission,
    /// The ref that keeps its commits.
    pub reference: String,
    pub disturbance: Disturbance,
}

pub enum Disturbance {
    /// Its branch was set back, and no other has its commits.
    SetBack,
    /// Its branch was deleted, and no other has its commits.
    BranchDeleted,
    /// It is on the branch, but the worktree at `root` was filled from `old`. A commit there would revert it.
    ReverseStaged { root: PathBuf, old: Id, new: Id },
}

/// Every landed ref, sorted by what has become of its submission.
#[derive(Default)]
struct Inspection {
    disturbed: Vec<Disturbed>,
    /// The numbers of the refs that are not needed any more.
    spent: Vec<u64>,
}

impl Repository {
    /// Oldest first.
    pub fn disturbed_landings(&self) -> Result<Vec<Disturbed>> {
        Ok(inspect(self)?.disturbed)
    }

    /// Deletes the landed refs that have done their job, and returns the landings that need the owner.
    pub(crate) fn release_landed_refs(&self) -> Result<Vec<Disturbed>> {
        self.check_in_place()?;
        let ages = worktree::git_folders(self)?.into_iter();
        let is_checking_out = ages
            .filter_map(|folder| state::age(&folder.join("index.lock")))
            .any(|age| age < LONGEST_CHECKOUT);
        let Inspection { disturbed, spent } = inspect(self)?;
        if !spent.is_empty() && !is_checking_out {
            let locked = self.lock()?;
            // A held submission that was accepted just now has a new landed ref under its old number.
            let is_spent = |number: &&u64| {
                locked.journal.submissions.get(number).is_none_or(|it| !is_watched(it))
            };
            let spent = spent.iter().filter(is_spent);
            locked.delete_refs(spent.map(|number| format!("{LANDED_REFS}/{number}")))?;
        }
        Ok(disturbed)
    }
}

fn is_watched(submission: &Submission) -> bool {
    let landed_at = submission.changed_at.unwrap_or(submission.received_at);
    submission.state == State::Landed && Timestamp::now().duration_since(landed_at) < WATCHED_FOR
}

fn inspect(repository: &Repository) -> Result<Inspection> {
    let (mut inspection, mut refs) =
        (Inspection::default(), repository.numbered_refs(&[LANDED_REFS])?);
    if refs.is_empty() {
        return Ok(inspection);
    }
    refs.sort();
    let mut landings = Vec::new();
    let journal = repository.read_journal()?;
    for (number, id) in refs {
        match journal.submissions.get(&number) {
            Some(it) if it.state == State::Landed && it.new == Some(id) => {
                landings.push(it.clone())
            }
            // It was undone, or is left from an attempt that didn't land.
            Some(_) => inspection.spent.push(number),
            // It is landing just now, or the journal has been lost.
            None => {}
        }
    }
    drop(journal);

    let tips = repository.branches()?.tips;
    let on_no_branch = repository
        .git
        .commits_of(landings.iter().filter_map(|it| it.new), tips.values().copied())?;
    // One that the next landing started from was still there then. That landing holds it, or was allowed to drop it.
    let built_on: HashSet<Id> = landings.iter().filter_map(|it| it.old).collect();
    let lost: HashSet<Id> =
        on_no_branch.iter().map(|it| it.id).filter(|id| !built_on.contains(id)).collect();
    let mut by_branch: BTreeMap<Branch, Vec<Submission>> = BTreeMap::new();
    for landing in landings {
        by_branch.entry(landing.branch.parse()?).or_default().push(landing);
    }
    for (branch, landings) in by_branch {
        let head = tips.get(&branch).copied();
        let mut reversed = reverse_staged(repository, &branch, head, &landings)?;
        for submission in landings {
            let disturbance = match (submission.new.is_some_and(|id| lost.contains(&id)), head) {
                (true, Some(_)) => Some(Disturbance::SetBack),
                (true, None) => Some(Disturbance::BranchDeleted),
                (false, _) => reversed.remove(&submission.number),
            };
            let reference = format!("{LANDED_REFS}/{}", submission.number);
            match disturbance {
                Some(disturbance) => {
                    inspection.disturbed.push(Disturbed { submission, reference, disturbance })
                }
                None if is_watched(&submission) => {}
                None => inspection.spent.push(submission.number),
            }
        }
    }
    inspection.disturbed.sort_by_key(|it| it.submission.number);
    Ok(inspection)
}

/// Those of `landings` that the index of the branch's worktree would take back, by number.
fn reverse_staged(
    repository: &Repository,
    branch: &Branch,
    head: Option<Id>,
    landings: &[Submission],
) -> Result<BTreeMap<u64, Disturbance>> {
    let (Some(head), Ok(Some(worktree))) = (head, worktree::with_branch(repository, branch)?)
    else {
        return Ok(BTreeMap::new());
    };
    let staged: HashSet<_> = worktree.staged(head)?.into_iter().collect();
    if staged.is_empty() || worktree.index_lock().exists() {
        return Ok(BTreeMap::new());
    }
    // After a rewrite, Git may have collected the old tip.
    let mut objects = repository.git.objects()?;
    let moves = landings.iter().filter_map(|it| Some((it.number, it.old?, it.new?)));
    let moves: Vec<_> =
        moves.filter(|(_, old, _)| objects.has_commit(*old).unwrap_or_default()).collect();
    let pairs: Vec<_> = moves.iter().map(|&(_, old, new)| (Some(old), new)).collect();
    let reversed = moves
        .into_iter()
        .zip(repository.git.changes_of(&pairs)?)
        .filter(|(_, changes)| changes.iter().any(|it| staged.contains(&it.reversed())))
        .map(|((number, old, new), _)| {
            (number, Disturbance::ReverseStaged { root: worktree.root.clone(), old, new })
        });
    Ok(reversed.collect())
}
