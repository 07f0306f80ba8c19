//! Making the trees and commits by which a task's work reaches its base. Nothing here moves a ref.

use postern_git::{Committer, Id, Node, RenamedFolders};
use postern_relay::{Code, Quarantine, Replay, conflict};

use crate::error::Result;
use crate::task::Task;

/// What the base would hold with the task merged.
pub fn merged_tree(quarantine: &Quarantine, task: &Task) -> Result<Id> {
    let (name, (base, comparison)) = (task.name(), task.against_base()?);
    if comparison.fork.is_none() {
        let hint = "if this clone is shallow, deepen it; otherwise ask the agent to rebase";
        return Err(Code::Conflict
            .problem(format!("{name} and {base} have no history in common"), hint)
            .into());
    }
    let merge = comparison.span().merge_into(quarantine, comparison.base)?;
    if merge.is_clean {
        return Ok(merge.tree);
    }
    let hint = format!(
        "nothing was changed; if {base} is shared, the agent can resolve it: postern comment {name} 'Please rebase onto {base}'"
    );
    Err(conflict(&format!("{name} conflicts with {base}"), merge.conflicts, hint).into())
}

/// Makes each commit again on top of `base`, with its author and message. As with `git rebase`, merges are left out,
/// and so are commits whose change the base has already. The result must be `wanted`, which is what was checked.
pub fn rebase(
    quarantine: &Quarantine,
    committer: &Committer,
    commits: &[Node],
    base: Id,
    wanted: Id,
) -> Result<Id> {
    const HINT: &str = "nothing was changed; merge it, or squash it";
    let objects = &quarantine.objects;
    let (mut tip, mut tree) = (base, objects.tree_of(base)?);
    for node in commits.iter().filter(|node| node.parents.len() < 2) {
        let before = node
            .parents
            .first()
            .map_or(Ok(Id::empty_tree(objects.hash())), |it| objects.tree_of(*it))?;
        let merge = quarantine.replay(
            Replay { before, after: node.tree, onto: tree },
            RenamedFolders::AsConfigured,
        )?;
        if !merge.is_clean {
            return Err(conflict(
                &format!("commit {} conflicts by itself", node.id.short()),
                merge.conflicts,
                HINT,
            )
            .into());
        } else if merge.tree == tree && before != node.tree {
            continue;
        }
        let committer = committer.on_behalf_of(&objects.author(node.id)?);
        tree = merge.tree;
        tip = committer.commit(tree, &[tip], &objects.commit(node.id)?.text())?;
    }
    if tree != wanted {
        return Err(Code::Conflict
            .problem("a merge among its commits makes changes that a rebase would lose", HINT)
            .into());
    }
    Ok(tip)
}
