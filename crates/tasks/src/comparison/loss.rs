//! Noticing that a base lacks work which its history says it has (invariant 14).
//!
//! A base goes on changing the lines that it merged, and that is no loss. Work is lost when the whole of one commit's
//! change is gone again, as after `git revert`. It is judged by content, so it doesn't matter how the owner took it out.
//! Only where later changes are in the way does a revert's message decide. Work that came in only through another task
//! was never the owner's choice, so it is also lost if that task dropped any file of it, or any part as it merged it.
//! What a task that comes after it takes out again is no loss, since the owner has merged the two as one piece of work.

use std::collections::HashSet;

use bstr::{BString, ByteSlice};
use postern_git::{Id, Node, Objects};
use postern_relay::{Quarantine, Replay, Repository};

use super::follower::FollowersChange;
use crate::error::Result;

/// How many of a base's later commits are tried for each commit of the work: the newest that change all of its files.
/// Reverts are all tried.
const MAX_WITNESSES: usize = 8;

/// Work of a task's that has reached its base.
pub struct ArrivedWork {
    pub base: Id,
    /// The work's commits, parents first.
    pub commits: Vec<Id>,
    /// The task as it was then.
    pub tip: Id,
    /// The commit of the base's that brought it.
    pub brought_by: Id,
    /// An earlier tip of the base, which had all of it.
    pub whole_at: Option<Id>,
    pub came_through_another_task: bool,
    /// The task's fork, if the owner has resolved its conflict. The work is then the one commit that brought it.
    pub resolved_from: Option<Id>,
    pub followers_changes: Vec<FollowersChange>,
}

impl ArrivedWork {
    /// Returns the commit that has the work's files as they arrived.
    fn as_it_arrived(&self) -> Id {
        if self.resolved_from.is_some() { self.brought_by } else { self.tip }
    }
}

/// Work that a base had, and has lost.
#[derive(Clone, Copy)]
pub struct Loss {
    /// The task's commit before the oldest one that is lost.
    pub before: Id,
    /// The commit of the base's since which it has been lost.
    pub since: Id,
}

/// A commit whose files the base has all changed.
struct Suspect<'a> {
    /// The place of its work in the list.
    index: usize,
    work: &'a ArrivedWork,
    commit: Id,
    parent: Id,
    /// The commits of the base's in which it may have gone or come back, oldest first. The last is the base itself.
    witnesses: Vec<Witness>,
}

/// A commit of the base's that may have taken a suspect's change out, or put it back.
#[derive(Clone, Copy)]
struct Witness {
    commit: Id,
    /// The commit that its message says it reverts.
    reverts: Option<Id>,
    /// Whether it reverts the suspect, a copy of it, or the commit that brought it.
    reverts_suspect: bool,
}

/// A commit that the base got after the work.
struct LaterCommit {
    node: Node,
    reverts: Option<Id>,
}

impl Suspect<'_> {
    /// Returns the suspect's change, to be made on `onto`.
    fn redo_on(&self, objects: &Objects, onto: Id) -> Result<Replay> {
        Ok(Replay::of_commits(objects, self.parent, self.commit, onto)?)
    }

    /// Returns the reverse of the suspect's change, to be made on `onto`.
    fn undo_on(&self, objects: &Objects, onto: Id) -> Result<Replay> {
        Ok(Replay::of_commits(objects, self.commit, self.parent, onto)?)
    }

    /// Returns a follower's change, to be made on the base.
    fn redo_of_follower(&self, objects: &Objects, change: FollowersChange) -> Result<Replay> {
        Ok(Replay::of_commits(objects, change.before, change.after, self.work.base)?)
    }

    /// Lists the changes of which the two methods below must know whether they are made already.
    fn replays(&self, objects: &Objects) -> Result<Vec<Replay>> {
        let mut replays = vec![self.undo_on(objects, self.work.as_it_arrived())?];
        for &change in &self.work.followers_changes {
            replays.push(self.undo_on(objects, change.before)?);
            replays.push(self.undo_on(objects, change.after)?);
            replays.push(self.redo_of_follower(objects, change)?);
        }
        for witness in &self.witnesses {
            replays.push(self.undo_on(objects, witness.commit)?);
            replays.push(self.redo_on(objects, witness.commit)?);
        }
        Ok(replays)
    }

    /// A suspect is lost from the first witness that has its reverse, until a witness has its own change again.
    fn lost_since(
        &self,
        objects: &Objects,
        made_already: &HashSet<Replay>,
    ) -> Result<Option<Witness>> {
        let mut lost_since: Option<Witness> = None;
        for witness in &self.witnesses {
            let has_reverse = made_already.contains(&self.undo_on(objects, witness.commit)?);
            let has_change = made_already.contains(&self.redo_on(objects, witness.commit)?);
            let reverts_the_loss =
                lost_since.is_some_and(|since| witness.reverts == Some(since.commit));
            if has_change || (reverts_the_loss && !has_reverse) {
                lost_since = None;
            } else if has_reverse || witness.reverts_suspect {
                lost_since.get_or_insert(*witness);
            }
        }
        Ok(lost_since)
    }

    /// Whether the task itself has taken the change out again, or one that comes after it and is in the base too.
    fn was_taken_back(
        &self,
        objects: &Objects,
        loss: Witness,
        made_already: &HashSet<Replay>,
    ) -> Result<bool> {
        let is_gone_in =
            |commit| -> Result<bool> { Ok(made_already.contains(&self.undo_on(objects, commit)?)) };
        for &change in &self.work.followers_changes {
            // The owner's revert may leave the same files as a follower's merge would.
            let is_owners_revert =
                loss.reverts_suspect && !objects.contains(change.after, loss.commit)?;
            let is_in_files = made_already.contains(&self.redo_of_follower(objects, change)?);
            let is_in_base = change.is_known_as_merged || (is_in_files && !is_owners_revert);
            if is_in_base && is_gone_in(change.after)? && !is_gone_in(change.before)? {
                return Ok(true);
            }
        }
        is_gone_in(self.work.as_it_arrived())
    }
}

/// Returns what the base has lost of each task's work. However many there are, Git is started a fixed number of times.
pub fn find_losses(
    repository: &Repository,
    objects: &Objects,
    arrived: &[Option<ArrivedWork>],
) -> Result<Vec<Option<Loss>>> {
    let mut losses = vec![None; arrived.len()];
    let mut suspects = Vec::new();
    let mut indirect = Vec::new();
    for (index, work) in arrived.iter().enumerate() {
        let Some(work) = work else { continue };
        suspects.extend(suspects_in(objects, index, work)?);
        if work.came_through_another_task {
            indirect.push((index, work));
        }
    }
    if suspects.is_empty() && indirect.is_empty() {
        return Ok(losses);
    }
    let quarantine = Quarantine::for_previews(repository)?;
    for (index, loss) in judge_as_wholes(&quarantine, &indirect)? {
        losses[index] = Some(loss);
    }
    for (index, loss) in judge_suspects(&quarantine, &suspects)? {
        losses[index].get_or_insert(loss);
    }
    Ok(losses)
}

/// Finds the losses of work that came in through another task, and that has lost any file or any part on the way.
fn judge_as_wholes(
    quarantine: &Quarantine,
    indirect: &[(usize, &ArrivedWork)],
) -> Result<Vec<(usize, Loss)>> {
    let objects = &quarantine.objects;
    let mut possible = Vec::new();
    let mut replays = Vec::new();
    for &(index, work) in indirect {
        let Some(&first) = work.commits.first() else { continue };
        let Some(&before) = objects.commit(first)?.parents.first() else { continue };
        let mut lacks_a_file = false;
        for change in objects.changes(before, work.tip)? {
            lacks_a_file |= objects.leaf(objects.tree_of(work.base)?, &change.path)? == change.old;
        }
        possible.push((index, Loss { before, since: work.brought_by }, lacks_a_file));
        replays.push(Replay::of_commits(objects, before, work.tip, work.brought_by)?);
    }
    let mut losses = Vec::new();
    let answers = quarantine.have_already(&replays)?;
    for ((index, loss, lacks_a_file), arrived_whole) in possible.into_iter().zip(answers) {
        if lacks_a_file || !arrived_whole {
            losses.push((index, loss));
        }
    }
    Ok(losses)
}

/// Finds the suspects that are lost.
fn judge_suspects(quarantine: &Quarantine, suspects: &[Suspect]) -> Result<Vec<(usize, Loss)>> {
    let objects = &quarantine.objects;
    let mut replays = Vec::new();
    for suspect in suspects {
        replays.extend(suspect.replays(objects)?);
    }
    let mut made_already = HashSet::new();
    for (&replay, is_made) in replays.iter().zip(quarantine.have_already(&replays)?) {
        if is_made {
            made_already.insert(replay);
        }
    }

    let mut losses = Vec::new();
    for suspect in suspects {
        if let Some(witness) = suspect.lost_since(objects, &made_already)?
            && !suspect.was_taken_back(objects, witness, &made_already)?
        {
            let before = suspect.work.resolved_from.unwrap_or(suspect.parent);
            losses.push((suspect.index, Loss { before, since: witness.commit }));
        }
    }
    Ok(losses)
}

/// Lists the work's commits that may be lost. Most have a file that the base still has just as it was, and so need no
/// merge to be judged.
fn suspects_in<'a>(
    objects: &Objects,
    index: usize,
    work: &'a ArrivedWork,
) -> Result<Vec<Suspect<'a>>> {
    let mut later = None;
    let mut suspects = Vec::new();
    for &commit in &work.commits {
        let parent = match objects.commit(commit)?.parents[..] {
            [only] => only,
            [first, ..] if work.resolved_from.is_some() => first,
            _ => continue,
        };
        let paths = paths_in_doubt(objects, work, parent, commit)?;
        if paths.is_empty() {
            continue;
        }
        let later = match &later {
            Some(later) => later,
            None => later.insert(later_commits(objects, work)?),
        };
        suspects.push(Suspect {
            index,
            work,
            commit,
            parent,
            witnesses: witnesses(objects, work, commit, &paths, later)?,
        });
    }
    Ok(suspects)
}

/// Lists the files that a commit changes and that the base has changed since. It returns none if the base has kept any.
fn paths_in_doubt(
    objects: &Objects,
    work: &ArrivedWork,
    parent: Id,
    commit: Id,
) -> Result<Vec<BString>> {
    let entry_in = |commit: Id, path: &BString| objects.leaf(objects.tree_of(commit)?, path);
    let mut paths = Vec::new();
    for change in objects.changes(parent, commit)? {
        let in_task = entry_in(work.as_it_arrived(), &change.path)?;
        if in_task == change.old {
            continue;
        }
        let in_base = entry_in(work.base, &change.path)?;
        if in_base == in_task {
            return Ok(Vec::new());
        }
        if let Some(whole_at) = work.whole_at
            && in_base.is_some()
            && in_base == entry_in(whole_at, &change.path)?
        {
            return Ok(Vec::new());
        }
        paths.push(change.path);
    }
    Ok(paths)
}

/// Lists the base's commits that descend from the one which brought the work, parents first. Those that an earlier
/// comparison has looked at are left out.
fn later_commits(objects: &Objects, work: &ArrivedWork) -> Result<Vec<LaterCommit>> {
    let start = work.whole_at.unwrap_or(work.brought_by);
    let mut descendants = HashSet::from([start]);
    let mut later = Vec::new();
    for node in objects.commits([work.base], [start])? {
        if node.parents.iter().any(|parent| descendants.contains(parent)) {
            descendants.insert(node.id);
            later.push(LaterCommit { reverts: reverted_by(objects, node.id)?, node });
        }
    }
    Ok(later)
}

/// Returns the commit that a message of `git revert` names, if Git still has it.
fn reverted_by(objects: &Objects, commit: Id) -> Result<Option<Id>> {
    let message = objects.commit(commit)?.message;
    let Some((_, rest)) = message.split_once_str("This reverts commit ") else { return Ok(None) };
    let digits = rest.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
    match Id::from_hex(&rest[..digits]) {
        Some(id) if digits == objects.hash().len_in_hex() && objects.has_commit(id)? => {
            Ok(Some(id))
        }
        _ => Ok(None),
    }
}

/// Picks the witnesses of a suspect from the `later` commits that change all of its `paths`.
fn witnesses(
    objects: &Objects,
    work: &ArrivedWork,
    suspect: Id,
    paths: &[BString],
    later: &[LaterCommit],
) -> Result<Vec<Witness>> {
    let changes_all = |node: &Node| -> Result<bool> {
        let before = objects.tree_of(node.parents[0])?;
        for path in paths {
            if objects.leaf(before, path)? == objects.leaf(node.tree, path)? {
                return Ok(false);
            }
        }
        Ok(true)
    };
    let message = objects.commit(suspect)?.message;
    let mut witnesses = Vec::new();
    for &LaterCommit { ref node, reverts } in later.iter().rev() {
        if (witnesses.len() < MAX_WITNESSES || reverts.is_some()) && changes_all(node)? {
            let reverts_suspect = match reverts {
                Some(id) => id == work.brought_by || objects.commit(id)?.message == message,
                None => false,
            };
            witnesses.push(Witness { commit: node.id, reverts, reverts_suspect });
        }
    }
    witnesses.reverse();
    if witnesses.last().is_none_or(|last| last.commit != work.base) {
        witnesses.push(Witness { commit: work.base, reverts: None, reverts_suspect: false });
    }
    Ok(witnesses)
}
