//! Landed refs: the safety net for what Git's locks can't prevent.
//!
//! A command of the owner's that read a branch before a landing may write the old value back after it, or delete the
//! branch, reflog and all. So each landing also gets a ref of its own, which goes once the landing is seen to have
//! stayed. Until then its commits can't be lost, and the owner is told if they are not where the agent was told.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use postern_git::{Branch, Id, Objects, RefName, files};

use super::locked::{Locked, is_locked};
use super::worktree;
use crate::error::Result;
use crate::lfs::kept;
use crate::merged::squashed_anywhere;
use crate::repository::Repository;
use crate::submission::{LANDED_REFS, State, Submission};
use crate::tips::readable_tips;

/// What the owner does to a landing after this long, they do knowing of it.
const WATCHED_FOR: SignedDuration = SignedDuration::from_secs(60);
/// An index that has been locked for longer than this belongs to no running checkout.
const MAX_CHECKOUT_TIME: Duration = Duration::from_secs(3600);

/// A landing that a command of the owner's has since worked against.
pub struct Disturbed {
    pub submission: Submission,
    /// The ref that keeps its commits.
    pub reference: RefName,
    pub disturbance: Disturbance,
}

pub enum Disturbance {
    /// Its branch was set back, and no other has its commits.
    SetBack,
    /// Its branch was deleted, and no other has its commits or their changes.
    BranchDeleted,
    /// It is on the branch, but the worktree at `root` was filled from `old`. A commit there would revert it.
    ReverseStaged { root: PathBuf, old: Id, head: Id },
}

/// Every landed ref, sorted by what has become of its submission.
#[derive(Default)]
struct Inspection {
    disturbed: Vec<Disturbed>,
    /// The numbers of the refs that are not needed any more.
    spent: Vec<u64>,
}

/// Deletes the landed refs that have done their job, and returns the landings that need the owner, oldest first.
pub fn check_landings(repository: &Repository) -> Result<Vec<Disturbed>> {
    repository.check_in_place()?;
    let locks =
        worktree::git_folders(repository)?.into_iter().map(|folder| folder.join("index.lock"));
    let is_checking_out =
        locks.filter_map(|lock| files::age(&lock)).any(|age| age < MAX_CHECKOUT_TIME);
    let Inspection { disturbed, spent } = inspect(repository)?;
    if !spent.is_empty() && !is_checking_out && !is_locked(repository) {
        // A ref that can't be deleted now goes next time.
        if let Err(error) = release(repository, spent) {
            tracing::info!(%error, "cannot delete the refs of old landings just now");
        }
    }
    Ok(disturbed)
}

fn release(repository: &Repository, mut numbers: Vec<u64>) -> Result<()> {
    let locked = Locked::acquire(repository)?;
    let journal = repository.journal.read()?;
    // A held submission that was accepted just now has a new landed ref under its old number.
    numbers.retain(|number| !journal.submissions.get(number).is_some_and(is_watched));
    drop(journal);
    locked
        .git()
        .delete_refs(numbers.into_iter().map(|number| RefName::numbered(LANDED_REFS, number)))?;
    kept::release(repository)
}

/// Orders landings by when they happened. A held submission lands long after it gets its number.
fn moment(landing: &Submission) -> (Timestamp, u64) {
    (landing.changed_at.unwrap_or(landing.received_at), landing.number)
}

fn is_watched(submission: &Submission) -> bool {
    submission.state == State::Landed
        && Timestamp::now().duration_since(moment(submission).0) < WATCHED_FOR
}

fn inspect(repository: &Repository) -> Result<Inspection> {
    let mut inspection = Inspection::default();
    let refs = repository.numbered_refs(LANDED_REFS)?;
    if refs.is_empty() {
        return Ok(inspection);
    }
    let numbers: Vec<u64> = refs.iter().map(|(number, _)| *number).collect();
    let recent = repository.journal.changed_since(&numbers)?;
    let mut landings = Vec::new();
    for (number, id) in refs {
        match recent.get(&number) {
            Some(landing) if landing.state == State::Landed && landing.new == Some(id) => {
                landings.push(landing.clone())
            }
            // It was undone, or is left from an attempt that didn't land.
            Some(_) => inspection.spent.push(number),
            // It is landing just now, or the journal has been lost.
            None => {}
        }
    }
    landings.sort_by_key(moment);
    let since =
        recent.values().filter(|later| matches!(later.state, State::Landed | State::Undone));
    let last_built_on: HashMap<Id, _> =
        since.filter_map(|landing| Some((landing.old?, moment(landing)))).collect();

    let objects = repository.objects();
    let branches = repository.branches()?;
    let tips = &branches.tips;
    let keeping = readable_tips(&objects, tips.clone()).into_values();
    let landed = landings.iter().filter_map(|landing| landing.new);
    let on_no_branch = objects.commits(landed, keeping)?;
    let on_no_branch: HashSet<Id> = on_no_branch.iter().map(|node| node.id).collect();
    // One that a later landing started from was still there then. That landing holds it, or was allowed to drop it.
    let is_lost = |landing: &Submission| {
        landing.new.is_some_and(|id| {
            on_no_branch.contains(&id)
                && last_built_on.get(&id).is_none_or(|then| *then < moment(landing))
        })
    };
    let is_deleted = |landing: &&Submission| {
        landing.target.branch().is_some_and(|branch| !tips.contains_key(branch))
    };
    let deleted = landings
        .iter()
        .filter(is_deleted)
        .filter(|landing| is_lost(landing))
        .filter_map(|landing| landing.new);
    let squashed = squashed_anywhere(repository, &branches, &deleted.collect::<Vec<_>>());
    let mut by_branch: BTreeMap<Branch, Vec<Submission>> = BTreeMap::new();
    for landing in landings {
        if let Some(branch) = landing.target.branch() {
            by_branch.entry(branch.clone()).or_default().push(landing);
        }
    }
    let mut checked_out = HashSet::new();
    for folder in worktree::git_folders(repository)? {
        checked_out.extend(repository.refs.checked_out(&folder)?);
    }
    for (branch, landings) in by_branch {
        let head = tips.get(&branch).copied();
        let mut missed = match head {
            Some(head) if checked_out.contains(&branch) => {
                first_missed(repository, &objects, (&branch, head), &landings)?
            }
            _ => None,
        };
        for submission in landings {
            let disturbance = match (is_lost(&submission), head) {
                (true, Some(_)) => Some(Disturbance::SetBack),
                (true, None) if submission.new.is_some_and(|new| squashed.contains(&new)) => None,
                (true, None) => Some(Disturbance::BranchDeleted),
                (false, _) => missed
                    .take_if(|(number, _)| *number == submission.number)
                    .map(|(_, disturbance)| disturbance),
            };
            let reference = submission.landed_ref();
            match disturbance {
                Some(disturbance) => {
                    inspection.disturbed.push(Disturbed { submission, reference, disturbance })
                }
                None if is_watched(&submission) => {}
                None => inspection.spent.push(submission.number),
            }
        }
    }
    inspection.disturbed.sort_by_key(|disturbed| disturbed.submission.number);
    Ok(inspection)
}

/// The number of the first of `landings` that the branch's worktree has missed. It has missed the later ones too.
fn first_missed(
    repository: &Repository,
    objects: &Objects,
    (branch, head): (&Branch, Id),
    landings: &[Submission],
) -> Result<Option<(u64, Disturbance)>> {
    let Ok(Some(worktree)) = worktree::with_branch(repository, branch)? else { return Ok(None) };
    let staged = worktree.staged(head)?;
    if staged.is_empty() || worktree.index_lock().exists() {
        return Ok(None);
    }
    for (number, old, new) in
        landings.iter().filter_map(|landing| Some((landing.number, landing.old?, landing.new?)))
    {
        // After a rewrite, Git may have collected the old tip.
        if objects.has_commit(old)? && staged.takes_back_any(&objects.changes(old, new)?) {
            return Ok(Some((
                number,
                Disturbance::ReverseStaged { root: worktree.root, old, head },
            )));
        }
    }
    Ok(None)
}
