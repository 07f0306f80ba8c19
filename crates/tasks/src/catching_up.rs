//! What a task's agent is to keep up with, and the command by which it does.

use postern_git::{Branch, Id};
use postern_text::quote;

use crate::task::Task;

impl Task {
    /// Returns the branch that its agent should keep up with: its parent's, and once that is merged, its base.
    pub fn upstream(&self) -> Option<&Branch> {
        self.awaited_parent().map(|parent| &parent.branch).or(self.base.as_ref())
    }

    pub(crate) fn upstream_tip(&self) -> Option<Id> {
        self.awaited_parent().map_or(self.base_tip, |parent| parent.tip)
    }

    /// Returns the command that puts the task's own commits on top of [`Self::upstream`], in a clone that has fetched.
    pub fn command_to_catch_up(&self) -> Option<String> {
        let upstream = quote(&format!("origin/{}", self.upstream()?));
        let comparison = self.comparison.as_ref()?;
        if self.should_merge_upstream {
            return Some(format!("git merge --no-edit {upstream}"));
        }
        let has_others_commits = self.parent.is_some()
            || !comparison.inherited.is_empty()
            || comparison.squashed.is_some();
        let fork = match comparison.fork {
            Some(fork) if has_others_commits => fork,
            _ => return Some(format!("git rebase {upstream}")),
        };
        if !comparison.has_several_forks && comparison.shed.is_empty() {
            return Some(format!("git rebase --onto {upstream} {fork}"));
        }
        // A rebase leaves out the history of only one commit.
        let others = comparison
            .merge_bases
            .iter()
            .chain(comparison.inherited.iter())
            .chain(comparison.squashed);
        let others: Vec<String> = others.map(String::from).collect();
        Some(format!(
            "git reset --keep {upstream} && git cherry-pick --keep-redundant-commits --no-merges ORIG_HEAD --not {}",
            others.join(" ")
        ))
    }

    /// Says how any agent catches up with [`Self::upstream`]. It is empty if the task has no base or no branch.
    pub fn advice_to_catch_up(&self) -> String {
        let Some(command) = self.command_to_catch_up() else {
            return String::new();
        };
        format!(
            "To catch up, call merge_base_branch or, in a clone, run `git fetch origin && git merge --ff-only && {command} && git push --force-with-lease`."
        )
    }
}
