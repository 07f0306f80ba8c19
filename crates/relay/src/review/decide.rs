//! The owner's decisions: accepting, rejecting and undoing.

use super::{choose, waiting};
use crate::error::{self, Code, Error, Result};
use crate::git::Merge;
use crate::landing::{Actor, Locked};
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
        self.check_still_fits(&held, (&branch, tip), old)?;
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
                let tree = self.merge(
                    head,
                    tip,
                    &format!("submission {} conflicts with {branch}", held.number),
                    &hint,
                )?;
                self.commit(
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
        locked.land_as_owner(&branch, (old, new), landed)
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
        let before = self.tree_without(&landed)?;
        let hint = format!(
            "nothing was changed; undo the later work first, or revert by hand on {branch}"
        );
        let tree = self.merge(
            head,
            self.commit(before, &[new], "Undo")?,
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
        let revert = self.commit(
            tree,
            &[head],
            &format!("Revert submission {number} from {}\n{reverted}", landed.agent),
        )?;
        locked.land_as_owner(
            &branch,
            (Some(head), revert),
            Submission { revert: Some(revert), ..landed.becomes(State::Undone) },
        )
    }

    /// What the branch would have held without the submission's own commits. Shared ones that it merged in stay:
    /// reverting those would take them off `main` too, once the owner had merged the branch.
    fn tree_without(&self, landed: &Submission) -> Result<Id> {
        let mut shared = landed.old.iter().chain(&landed.foundations).copied();
        let Some(mut merged) = shared.next() else { return Ok(Id(self.hash.empty_tree())) };
        for commit in shared {
            if !self.git.contains(merged, commit)? {
                let subject =
                    format!("submission {} holds a merge that resolved conflicts", landed.number);
                let tree = self.merge(
                    merged,
                    commit,
                    &subject,
                    "nothing was changed; revert its other commits by hand",
                )?;
                merged = self.commit(tree, &[merged, commit], "Undo")?;
            }
        }
        Ok(self.git.objects()?.commit(merged)?.tree)
    }

    fn merge(&self, ours: Id, theirs: Id, subject: &str, hint: &str) -> Result<Id> {
        match self.git.merge(ours, theirs)? {
            Merge::Clean { tree } => Ok(tree),
            Merge::Conflicts(paths) => Err(error::conflict(subject, paths, hint)),
        }
    }

    /// A commit in the owner's name or, where they have set none, in Postern's.
    fn commit(&self, tree: Id, parents: &[Id], message: &str) -> Result<Id> {
        let mut git = self.git.clone().with_setting("user.useConfigOnly", "true");
        for role in ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"] {
            if git.command("var").arg(role).run().is_err() {
                git = git
                    .with_setting("user.name", "Postern")
                    .with_setting("user.email", "postern@postern.invalid");
            }
        }
        let parents = parents.iter().flat_map(|parent| ["-p".to_owned(), parent.to_string()]);
        git.command("commit-tree")
            .args(parents)
            .ids([tree])
            .input(format!("{}\n", message.trim_end()))
            .id()
    }
}

impl Locked<'_> {
    fn land_as_owner(
        &mut self,
        branch: &Branch,
        ids: (Option<Id>, Id),
        outcome: Submission,
    ) -> Result<Submission> {
        let blocked = |obstacle| {
            let hint = "nothing was changed; commit, stash or move what is in the way, or switch to another branch, and try again";
            Error::setup(format!("{branch} can't move now\n{obstacle}"), hint)
        };
        self.land(branch, ids, std::slice::from_ref(&outcome), Actor::Owner)?.map_err(blocked)?;
        Ok(outcome)
    }
}
