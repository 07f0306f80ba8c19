//! Making the trees by which a task's work reaches its base. Nothing here moves a ref.

use postern_git::{Id, Node, RenamedFolders};
use postern_relay::{Code, OwnerHint, Quarantine, Replay, conflict};

use crate::comparison::merge_stacks;
use crate::error::Result;
use crate::span::tree_or_empty;
use crate::task::Task;

/// Returns the tree that the base would have with the task merged, after any that it comes after.
pub fn merged_tree(quarantine: &Quarantine, task: &Task) -> Result<Id> {
    let name = task.name();
    let (base, comparison) = task.against_base()?;
    if comparison.fork.is_none() {
        let message = format!("{name} and {base} have no history in common");
        let hint = "if this clone is shallow, deepen it; otherwise ask the agent to rebase";
        return Err(Code::Conflict.problem(message, hint).into());
    }
    if let Some(parent) = task.awaited_parent() {
        let hint =
            OwnerHint::BringStackUpToDate { task: name.to_owned(), parent: parent.name.clone() };
        let mut merges = merge_stacks(quarantine, comparison.base, &[comparison.stack()])?;
        let Some(stacked) = merges.pop().flatten() else {
            let message = format!("a task before {name} has a conflict");
            return Err(Code::Conflict.problem(message, hint).into());
        };
        if stacked.merge.is_clean {
            quarantine.store_placeholders()?;
            return Ok(stacked.merge.tree);
        }
        let subject = format!("{name} conflicts with {base} and {} together", parent.name);
        return Err(conflict(&subject, stacked.merge.conflicts, hint).into());
    }
    if comparison.can_fast_forward() {
        return Ok(quarantine.objects.tree_of(comparison.tip)?);
    }
    let merge = comparison.span().merge_into(quarantine, comparison.base)?;
    if merge.is_clean {
        return Ok(merge.tree);
    }
    let hint = OwnerHint::AskAgentToRebase { task: name.to_owned(), base: base.clone() };
    Err(conflict(&format!("{name} conflicts with {base}"), merge.conflicts, hint).into())
}

/// A commit, with the tree that it would have after a rebase.
pub struct ReplayedCommit {
    pub original: Id,
    pub tree: Id,
}

/// Replays each commit on top of `base`. As with `git rebase`, merges are left out, and so are commits whose change the
/// base has already. The last must have `checked_tree`.
pub fn replay_each(
    quarantine: &Quarantine,
    commits: &[Node],
    base: Id,
    checked_tree: Id,
) -> Result<Vec<ReplayedCommit>> {
    const HINT: &str = "nothing was changed; a squash takes its change as a whole";
    let objects = &quarantine.objects;
    let mut replayed = Vec::new();
    let mut tree = objects.tree_of(base)?;
    for node in commits.iter().filter(|node| node.parents.len() < 2) {
        let before = tree_or_empty(objects, node.parents.first().copied())?;
        let replay = Replay { before, after: node.tree, onto: tree };
        let merge = quarantine.replay(replay, RenamedFolders::AsConfigured)?;
        if !merge.is_clean {
            let subject = format!("commit {} conflicts by itself", node.id.short());
            return Err(conflict(&subject, merge.conflicts, HINT).into());
        }
        let has_become_empty = merge.tree == tree && before != node.tree;
        if has_become_empty {
            continue;
        }
        tree = merge.tree;
        replayed.push(ReplayedCommit { original: node.id, tree });
    }
    if tree != checked_tree {
        let message = "a merge among its commits makes changes that a rebase would lose";
        return Err(Code::Conflict.problem(message, HINT).into());
    }
    Ok(replayed)
}
