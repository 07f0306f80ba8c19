//! Clearing away the tasks that are over, and only the branches that `task add` or an agent made (invariant 14).

use std::collections::BTreeSet;

use postern_git::Branch;
use postern_relay::{Pattern, Token};

use super::Tasks;
use crate::error::Result;
use crate::repo_snapshot::RepoSnapshot;
use crate::task::{KeptBecause, Task, TaskState};

impl Tasks<'_> {
    /// Says of each merged task whether its branch must stay.
    pub(super) fn note_kept_branches(
        &self,
        tasks: &mut [Task],
        snapshot: &RepoSnapshot,
    ) -> Result<()> {
        let has_merged_branch =
            |task: &Task| task.tip.is_some() && task.state() == TaskState::Merged;
        if !tasks.iter().any(has_merged_branch) {
            return Ok(());
        }
        let served = self.branches_served_by_name(snapshot)?;
        for task in tasks.iter_mut().filter(|task| has_merged_branch(task)) {
            if !task.record.is_assigned && !self.was_made_by_an_agent(task)? {
                task.kept = Some(KeptBecause::OwnersBranch);
            } else if served.contains(&task.branch) {
                task.kept = Some(KeptBecause::Served);
            }
        }
        Ok(())
    }

    fn branches_served_by_name(&self, snapshot: &RepoSnapshot) -> Result<BTreeSet<Branch>> {
        let mut served = self.owner().installed_relays()?;
        let write =
            snapshot.shares.iter().flat_map(|share| &share.write).chain(&self.settings.write);
        served.extend(write.filter_map(Pattern::literal));
        let read = snapshot.shares.iter().flat_map(|share| &share.read).chain(&self.settings.read);
        served.extend(read.cloned());
        Ok(served)
    }

    /// A branch that is there again after its task was pruned, with no new task, is one that the owner has made.
    fn was_made_by_an_agent(&self, task: &Task) -> Result<bool> {
        let landings = self.landings(task, None)?;
        let Some(first) = landings.last() else { return Ok(false) };
        let first = self.owner().submission(Some(first.submission));
        Ok(!task.record.is_pruned && first.is_ok_and(|first| first.old.is_none()))
    }

    /// The merged tasks whose branches needn't stay, and the closed ones whose branch is gone.
    pub fn prunable(&self, listed: Vec<Task>) -> Result<Vec<Task>> {
        let objects = self.repository.objects();
        let tips = self.repository.branches()?.tips;
        // The base may have been deleted since, with or without having been merged in its turn.
        let is_work_kept = |task: &Task| {
            let others =
                tips.iter().filter(|(branch, _)| **branch != task.branch).map(|(_, tip)| *tip);
            let lost = || objects.commits(task.record.merge.map(|merge| merge.commit), others);
            task.tip.is_none()
                || task.comparison.is_some()
                || lost().is_ok_and(|lost| lost.is_empty())
        };
        let is_prunable = |task: &Task| {
            let is_over = match task.state() {
                TaskState::Merged => task.kept.is_none() && is_work_kept(task),
                TaskState::Closed => task.tip.is_none(),
                TaskState::Open | TaskState::Ready => false,
            };
            is_over && task.held.is_empty()
        };
        Ok(listed.into_iter().filter(is_prunable).collect())
    }

    /// The names of the tokens that go with a task, its first one first: all that write only its branch if the owner
    /// handed it out, and otherwise those that `connect` made.
    pub fn tokens_of(&self, task: &Task) -> Result<Vec<String>> {
        let goes_with_it = |token: &Token| {
            token.writes_only(&task.branch) && (task.record.is_assigned || token.is_for_tunnels)
        };
        let tokens = self.repository.tokens().list()?.into_iter();
        Ok(tokens.filter(goes_with_it).map(|token| token.name).collect())
    }

    /// Deletes the branch, unless it has moved or is in use, and revokes its tokens. The conversation stays.
    pub fn prune(&self, task: &Task) -> Result<()> {
        let lock = self.lock_names()?;
        let now = self.store.record(&task.branch)?.unwrap_or_default();
        // Another process has got there first.
        if now.id != task.record.id || now.is_pruned {
            return Ok(());
        }
        lock.prune_branch(&task.branch, task.tip)?;
        self.repository.tokens().revoke_confined_to(&task.branch, &self.tokens_of(task)?)?;
        self.store.write(|| {
            self.repository.bases_table().remove(&task.branch)?;
            self.store.change(&task.branch, |id, record| {
                record.is_assigned = false;
                record.is_pruned = true;
                self.store.remove_runs_and_looks(id)
            })
        })
    }
}
