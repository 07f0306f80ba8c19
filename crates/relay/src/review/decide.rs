//! The owner's decisions: accepting, rejecting and undoing.
//!
//! Their merges and reverts are made under the owner's configuration, in a quarantine on top of their repository.

use std::collections::HashSet;
use std::slice;

use postern_git::{Branch, Id, Objects, RenamedFolders};

use super::choice::{choose, require_waiting};
use super::{looks, mended};
use crate::consent::WorkVersion;
use crate::error::{Code, Error, Result};
use crate::hint::OwnerHint;
use crate::landing::{Actor, Import, Landing, Locked};
use crate::lfs::kept;
use crate::quarantine::{Quarantine, Replay, require_clean};
use crate::repository::Repository;
use crate::submission::{State, Submission};
use crate::tips::readable_tips;

pub fn accept(
    locked: &Locked,
    number: Option<u64>,
    task_read: &dyn Fn(&Branch) -> Option<WorkVersion>,
) -> Result<Submission> {
    let repository = locked.repository;
    let held = choose(repository, number)?;
    let (branch, tip) = require_waiting(&held)?;
    let landed = held.becomes(State::Landed);
    let old = repository.git.resolve(&branch.reference())?;
    let quarantine = Quarantine::for_owner(repository)?;
    check_still_fits(repository, &quarantine.objects, &held, old)?;
    let is_merged_by_hand = match old {
        Some(head) if old != held.old => quarantine.objects.contains(head, tip)?,
        _ => false,
    };
    if !is_merged_by_hand {
        looks::check_read(repository, &held, number.is_some(), task_read(branch))?;
    }
    kept::install(repository, held.number)?;
    kept::update_withheld(repository, held.number)?;
    let mut outcomes = mended::settled_by(repository, &quarantine.objects, &held)?;
    if is_merged_by_hand {
        outcomes.push(landed.clone());
        return locked.record(outcomes).map(|()| landed);
    }
    let new = match old {
        Some(head) if old != held.old && !quarantine.objects.contains(tip, head)? => {
            let Submission { number, agent, subject, .. } = &held;
            let hint =
                OwnerHint::MergeHeldWorkByHand { branch: branch.clone(), held: held.held_ref() };
            let conflict = format!("submission {number} conflicts with {branch}");
            let tree = quarantine.merge(head, tip, &conflict, hint)?;
            let message = format!("Merge submission {number} from {agent}\n\n{subject}");
            quarantine.git().commit(tree, &[head, tip], &message)?
        }
        _ => tip,
    };
    let landed = Submission { old, new: Some(new), merged: held.merged || new != tip, ..landed };
    outcomes.push(landed.clone());
    land(locked, &quarantine, branch, (old, new), &outcomes).map(|()| landed)
}

/// A merge can't help where the owner has since taken back what the submission was built on.
fn check_still_fits(
    repository: &Repository,
    objects: &Objects,
    held: &Submission,
    head: Option<Id>,
) -> Result<()> {
    let Some(then) = held.old.filter(|then| head != Some(*then)) else { return Ok(()) };
    let (branch, tip) = require_waiting(held)?;
    let number = held.number;
    if held.commits.is_empty() && !objects.contains(tip, then)? {
        let message = format!("submission {number} only rewinds {branch}, which has moved since");
        return Err(Code::Conflict
            .error(message, "nothing was changed; reject it, or rewind the branch yourself"));
    }
    let kept: Vec<Id> = match head {
        Some(head) => vec![head],
        None => repository.branches()?.tips.into_values().collect(),
    };
    let brought = objects.commits(held.base_commits.iter().copied(), kept.iter().copied())?;
    if brought.is_empty() {
        return Ok(());
    }
    let taken_off: HashSet<Id> =
        objects.commits([then], kept)?.iter().map(|node| node.id).collect();
    let Some(node) = brought.iter().find(|node| taken_off.contains(&node.id)) else {
        return Ok(());
    };

    let message = format!(
        "submission {number} would bring back {}, which you have since taken off {branch}",
        node.id.short()
    );
    let hint = OwnerHint::TakeHeldWorkByHand {
        branch: branch.clone(),
        held: held.held_ref(),
        own_commits: held.commits.len(),
    };
    Err(Code::Conflict.error(message, hint))
}

pub fn reject(locked: &Locked, number: Option<u64>, reason: Option<String>) -> Result<Submission> {
    let held = choose(locked.repository, number)?;
    require_waiting(&held)?;
    let rejected = Submission { reason, ..held.becomes(State::Rejected) };
    locked.record(vec![rejected.clone()]).map(|()| rejected)
}

pub fn undo(locked: &Locked, number: u64, reason: Option<String>) -> Result<Submission> {
    let repository = locked.repository;
    let landed = choose(repository, Some(number))?;
    let (State::Landed, Some(branch), Some(new)) =
        (landed.state, landed.target.branch(), landed.new)
    else {
        return Err(Code::Conflict.error(
            format!("submission {number} is {}, not landed", landed.state),
            "only what has landed can be undone",
        ));
    };
    let quarantine = Quarantine::for_owner(repository)?;
    let objects = &quarantine.objects;
    let gone = || {
        let message = format!("submission {number} is not on {branch} any more");
        Code::Conflict.error(message, "there is nothing to undo")
    };
    let head = repository.git.resolve(&branch.reference())?.ok_or_else(gone)?;
    if !objects.has_commit(new)? {
        return Err(gone());
    }
    // It goes by content, so that work which the agent has since rebased can still be undone.
    let reverse = Replay {
        before: objects.tree_of(new)?,
        after: tree_without(&quarantine, &landed)?,
        onto: objects.tree_of(head)?,
    };
    let conflict = format!("undoing submission {number} conflicts with later work");
    let hint =
        format!("nothing was changed; undo the later work first, or revert by hand on {branch}");
    let undone = quarantine.replay(reverse, RenamedFolders::AsConfigured)?;
    let tree = require_clean(undone, &conflict, hint)?;
    if tree == reverse.onto {
        return Err(if objects.contains(head, new)? { nothing_to_undo(number) } else { gone() });
    }
    let newest = landed.commits.iter().rev().take(100);
    let reverted: String = newest.map(|id| format!("\nThis reverts commit {id}.")).collect();
    let message = format!("Revert submission {number} from {}\n{reverted}", landed.agent);
    let revert = quarantine.git().commit(tree, &[head], &message)?;
    let outcome = Submission { revert: Some(revert), reason, ..landed.becomes(State::Undone) };
    land(locked, &quarantine, branch, (Some(head), revert), slice::from_ref(&outcome))
        .map(|()| outcome)
}

fn nothing_to_undo(number: u64) -> Error {
    Code::Conflict.error(
        format!("undoing submission {number} would change no file"),
        OwnerHint::UndoFirstSubmissionOfWork,
    )
}

/// What the branch would have held without the submission's own commits. Shared ones that it merged in stay:
/// reverting those would take them off `main` too, once the owner had merged the branch.
fn tree_without(quarantine: &Quarantine, landed: &Submission) -> Result<Id> {
    let objects = &quarantine.objects;
    // The newest come first, so that one merge brings in all that were merged from the same branch.
    let mut shared = landed.old.iter().chain(landed.base_commits.iter().rev()).copied();
    let Some(mut merged) = shared.next() else { return Ok(Id::empty_tree(objects.hash())) };
    for commit in shared {
        if !objects.contains(merged, commit)? {
            let conflict =
                format!("submission {} holds a merge that resolved conflicts", landed.number);
            let hint = "nothing was changed; revert its other commits by hand";
            let tree = quarantine.merge(merged, commit, &conflict, hint)?;
            merged = quarantine.git().commit(tree, &[merged, commit], "Undo")?;
        }
    }
    Ok(objects.commit(merged)?.tree)
}

/// Moves `branch` as the owner's own act, and journals `submissions`.
pub fn land(
    locked: &Locked,
    quarantine: &Quarantine,
    branch: &Branch,
    (old, new): (Option<Id>, Id),
    submissions: &[Submission],
) -> Result<()> {
    let blocked = |obstacle| {
        let hint = "nothing was changed; commit, stash or move what is in the way, or switch to another branch, and try again";
        Error::setup(format!("{branch} can't move now\n{obstacle}"), hint)
    };
    let repository = locked.repository;
    let relied_on = readable_tips(&quarantine.objects, repository.branches()?.tips);
    let mut import = Import::new(repository, quarantine, new, relied_on)?;
    let landing = Landing { branch, old, submissions, actor: Actor::Owner };
    locked.land(&landing, &mut import)?.map_err(blocked)?;
    if let Some(old) = old {
        // The branch has moved whatever happens here, and its reflog has the way back too.
        if let Err(error) = locked.note_way_back(branch, old) {
            tracing::warn!(%error, "cannot record where the branch was");
        }
    }
    Ok(())
}
