//! Clearing away the tasks that are over, and only the branches that Postern or an agent made (invariant 14).

use std::collections::BTreeSet;

use postern_git::{Branch, Objects};
use postern_relay::{Pattern, Tips};

use super::Tasks;
use super::final_changes::final_change_of;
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
            task.kept = self.why_kept(task, &served)?;
        }
        Ok(())
    }

    pub(super) fn why_kept(
        &self,
        task: &Task,
        served: &BTreeSet<Branch>,
    ) -> Result<Option<KeptBecause>> {
        if !task.record.is_assigned && !self.was_made_by_an_agent(task)? {
            return Ok(Some(KeptBecause::OwnersBranch));
        }
        if served.contains(&task.branch) {
            return Ok(Some(KeptBecause::Served));
        }
        let has_unsent_work = task.run.as_ref().is_some_and(|run| run.status.has_unsent_work);
        Ok(has_unsent_work.then_some(KeptBecause::UnsentWork))
    }

    pub(super) fn branches_served_by_name(
        &self,
        snapshot: &RepoSnapshot,
    ) -> Result<BTreeSet<Branch>> {
        let mut served = self.owner().installed_relays()?;
        let write =
            snapshot.shares.iter().flat_map(|share| &share.write).chain(&self.settings.write);
        served.extend(write.filter_map(Pattern::literal));
        let read = snapshot.shares.iter().flat_map(|share| &share.read).chain(&self.settings.read);
        served.extend(read.cloned());
        Ok(served)
    }

    /// Whether the task's first landing made its branch. One that is there again after the task was pruned, with no
    /// new task, is one that the owner has made.
    fn was_made_by_an_agent(&self, task: &Task) -> Result<bool> {
        if task.record.is_pruned {
            return Ok(false);
        }
        let landings = self.landings(task, None)?;
        let Some(first_landing) = landings.last() else {
            return Ok(false);
        };
        let submission = self.owner().submission(Some(first_landing.submission));
        Ok(submission.is_ok_and(|submission| submission.old.is_none()))
    }

    /// Picks out the merged tasks whose branches needn't stay, and the closed ones whose branch is gone.
    pub fn prunable(&self, mut listed: Vec<Task>) -> Result<Vec<Task>> {
        let objects = &self.objects;
        let tips = self.repository.branches()?.tips;
        listed.retain(|task| {
            let is_over = match task.state() {
                TaskState::Merged => {
                    task.kept.is_none() && work_outlives_branch(objects, &tips, task)
                }
                TaskState::Closed => task.tip.is_none(),
                TaskState::Open | TaskState::Ready => false,
            };
            is_over && task.held.is_empty()
        });
        Ok(listed)
    }

    /// Returns the names of the tokens that go with a task, its first one first: all that write only its branch if the
    /// owner handed it out, and otherwise those that were made for a tunnel.
    pub fn tokens_of(&self, task: &Task) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for token in self.repository.tokens().list()? {
            if token.writes_only(&task.branch) && (task.record.is_assigned || token.is_for_tunnels)
            {
                names.push(token.name);
            }
        }
        Ok(names)
    }

    /// Deletes the branch, unless it has moved or is in use, and revokes its tokens. The conversation stays.
    pub fn prune(&self, task: &Task) -> Result<()> {
        let lock = self.lock_names()?;
        let stored = self.store.record(&task.branch)?.unwrap_or_default();
        // Another process has got there first.
        if stored.id != task.record.id || stored.is_pruned {
            return Ok(());
        }
        lock.prune_branch(&task.branch, task.tip)?;
        let tokens = self.tokens_of(task)?;
        let farewell = format!(
            "The task on {} was {}, and has been cleared away. Stop working on it.",
            task.branch,
            task.state()
        );
        self.repository.tokens().leave_farewell(&tokens, &farewell)?;
        self.repository.tokens().revoke_confined_to(&task.branch, &tokens)?;
        self.store.write(|| {
            self.repository.bases_table().remove(&task.branch)?;
            self.store.change(&task.branch, |id, record| {
                record.is_assigned = false;
                record.is_pruned = true;
                if let Some(comparison) = &task.comparison
                    && !task.is_branch_merged()
                {
                    record.final_change = Some(final_change_of(comparison, None));
                }
                self.store.remove_record_of_run(id)?;
                self.store.remove_runs_and_looks(id)
            })
        })
    }
}

/// Whether deleting a merged task's branch would lose nothing. Its base may have been deleted since, with or without
/// having been merged in its turn.
fn work_outlives_branch(objects: &Objects, tips: &Tips, task: &Task) -> bool {
    if task.tip.is_none() || task.comparison.is_some() {
        return true;
    }
    let merge_commit = task.record.merge.map(|merge| merge.commit);
    let other_tips = tips.iter().filter(|(branch, _)| **branch != task.branch).map(|(_, tip)| *tip);
    objects.commits(merge_commit, other_tips).is_ok_and(|unreached| unreached.is_empty())
}
