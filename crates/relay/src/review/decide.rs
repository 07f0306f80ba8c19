//! The owner's decisions: accepting, rejecting and undoing.

use super::workspace::Workspace;
use super::{choose, waiting};
use crate::error::{Code, Result};
use crate::names::{Branch, Id};
use crate::repository::Repository;
use crate::submission::{State, Submission};

impl Repository {
    /// Lands a held submission. If the branch has moved since, that takes a merge.
    pub fn accept(&self, number: Option<u64>) -> Result<Submission> {
        let mut locked = self.lock()?;
        let held = choose(&locked.journal, number)?.clone();
        let (branch, tip) = waiting(&held)?;
        let landed = held.becomes(State::Landed);
        let old = self.resolve(&branch.reference())?;
        self.check_read(&locked.journal, &held, number.is_some())?;
        self.check_still_fits(&held, (&branch, tip), old)?;
        let workspace = Workspace::new(self)?;
        let new = match old.filter(|_| old != held.old) {
            // The owner has merged it by hand.
            Some(head) if self.git.contains(head, tip)? => {
                return locked.record(vec![landed.clone()]).map(|()| landed);
            }
            Some(head) if !self.git.contains(tip, head)? => {
                let hint = format!(
                    "nothing was changed; on {branch}, run `git merge {}`, then accept it again",
                    held.held_ref()
                );
                let tree = workspace.merge(
                    head,
                    tip,
                    &format!("submission {} conflicts with {branch}", held.number),
                    &hint,
                )?;
                workspace.commit(
                    tree,
                    &[head, tip],
                    &format!(
                        "Merge submission {} from {}\n\n{}",
                        held.number, held.agent, held.subject
                    ),
                )?
            }
            _ => tip,
        };
        let landed =
            Submission { old, new: Some(new), merged: held.merged || new != tip, ..landed };
        workspace.land(&mut locked, &branch, (old, new), landed)
    }

    /// A merge can't help where the owner has since taken back what the submission was built on.
    fn check_still_fits(
        &self,
        held: &Submission,
        (branch, tip): (&Branch, Id),
        head: Option<Id>,
    ) -> Result<()> {
        let Some(then) = held.old.filter(|then| head != Some(*then)) else { return Ok(()) };
        let number = held.number;
        if held.commits.is_empty() && !self.git.contains(tip, then)? {
            let message =
                format!("submission {number} only rewinds {branch}, which has moved since");
            return Err(Code::Conflict
                .error(message, "nothing was changed; reject it, or rewind the branch yourself"));
        }
        let kept = head.map_or_else(
            || self.branches().map(|it| it.tips.into_values().collect()),
            |head| Ok(vec![head]),
        )?;
        for node in held
            .foundations
            .iter()
            .map(|it| self.git.commits(*it, kept.iter().copied()))
            .collect::<Result<Vec<_>>>()?
            .iter()
            .flatten()
        {
            if self.git.contains(then, node.id)? {
                let (own, reference) = (held.commits.len(), held.held_ref());
                let message = format!(
                    "submission {number} would bring back {}, which you have since taken off {branch}",
                    node.id.short()
                );
                let hint = format!(
                    "nothing was changed; on {branch}, take its own commits with `git cherry-pick {reference}~{own}..{reference}` \
                     and reject it, or take everything with `git merge {reference}` and accept it"
                );
                return Err(Code::Conflict.error(message, hint));
            }
        }
        Ok(())
    }

    pub fn reject(&self, number: Option<u64>, reason: Option<String>) -> Result<Submission> {
        let mut locked = self.lock()?;
        let held = choose(&locked.journal, number)?;
        waiting(held)?;
        let rejected = Submission { reason, ..held.becomes(State::Rejected) };
        locked.record(vec![rejected.clone()]).map(|()| rejected)
    }

    /// Adds one commit that reverts a landed submission. Rewinding instead would strand every clone.
    pub fn undo(&self, number: u64) -> Result<Submission> {
        let mut locked = self.lock()?;
        let landed = choose(&locked.journal, Some(number))?.clone();
        let (State::Landed, Some(new)) = (landed.state, landed.new) else {
            return Err(Code::Conflict.error(
                format!("submission {number} is {}, not landed", landed.state),
                "only what has landed can be undone",
            ));
        };
        let branch: Branch = landed.branch.parse()?;
        let head = match self.resolve(&branch.reference())? {
            Some(head) if self.git.contains(head, new)? => head,
            _ => {
                return Err(Code::Conflict.error(
                    format!("submission {number} is not on {branch} any more"),
                    "there is nothing to undo",
                ));
            }
        };
        let workspace = Workspace::new(self)?;
        let before = self.tree_without(&workspace, &landed)?;
        let hint = format!(
            "nothing was changed; undo the later work first, or revert by hand on {branch}"
        );
        let tree = workspace.merge(
            head,
            workspace.commit(before, &[new], "Undo")?,
            &format!("undoing submission {number} conflicts with later work"),
            &hint,
        )?;
        let reverted: String = landed
            .commits
            .iter()
            .rev()
            .take(100)
            .map(|id| format!("\nThis reverts commit {id}."))
            .collect();
        let revert = workspace.commit(
            tree,
            &[head],
            &format!("Revert submission {number} from {}\n{reverted}", landed.agent),
        )?;
        workspace.land(
            &mut locked,
            &branch,
            (Some(head), revert),
            Submission { revert: Some(revert), ..landed.becomes(State::Undone) },
        )
    }

    /// What the branch would have held without the submission's own commits. Shared ones that it merged in stay:
    /// reverting those would take them off `main` too, once the owner had merged the branch.
    fn tree_without(&self, workspace: &Workspace, landed: &Submission) -> Result<Id> {
        let mut shared = landed.old.iter().chain(&landed.foundations).copied();
        let Some(mut merged) = shared.next() else { return Ok(Id(self.hash.empty_tree())) };
        for commit in shared {
            if !workspace.git.contains(merged, commit)? {
                let subject =
                    format!("submission {} holds a merge that resolved conflicts", landed.number);
                let tree = workspace.merge(
                    merged,
                    commit,
                    &subject,
                    "nothing was changed; revert its other commits by hand",
                )?;
                merged = workspace.commit(tree, &[merged, commit], "Undo")?;
            }
        }
        Ok(workspace.git.objects()?.commit(merged)?.tree)
    }
}
