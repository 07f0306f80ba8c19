//! Giving a task another base, or another task to come after.

use std::collections::HashSet;

use postern_git::{AncestryOrder, Branch, CommitSet, Id};
use postern_relay::Code;

use super::Tasks;
use super::assigning::TaskStart;
use super::parents::key_of_news;
use crate::entry::{Author, TaskEntry, TaskEntryKind};
use crate::error::Result;
use crate::record::{ByHand, TaskRecord};
use crate::repo_snapshot::RepoSnapshot;
use crate::task::Task;

impl Tasks<'_> {
    /// The task's branch stays as it is, and what that has from where it was before is left out of merges. The unmerged
    /// tasks that come after it move with it.
    pub fn retarget(&self, branch: &Branch, start: &TaskStart) -> Result<Task> {
        let task = self.on(branch)?;
        task.require_unpruned()?;
        let id = self.lasting_id_of(&task)?;
        let snapshot = self.snapshot()?;
        let chosen = self.choose_start(start, &snapshot)?;
        let after = chosen.parent.as_ref().map(|parent| self.lasting_id_of(parent)).transpose()?;
        let mut followers = self.assess(self.store.descendants(id)?, &snapshot)?;
        followers.retain(|follower| !follower.is_pruned() && !follower.is_branch_merged());

        // A run must not see the task in its new place before it can read why.
        self.store.write(|| {
            self.require_no_circle(&task, id, after)?;
            if let Some(parent) = &chosen.parent {
                self.require_apart(&task, parent)?;
            }
            let bases = self.give_base(&task, &chosen.bases(&snapshot), &snapshot)?;
            let base = &chosen.base;
            for follower in &followers {
                self.give_base(follower, &bases, &snapshot)?;
                if follower.base.as_ref() != Some(base) {
                    let news = format!("It is now for {base}, as the task before it is.");
                    self.tell_of_retargeting(follower, news)?;
                }
            }
            let record = self.store.change(branch, |_, record| {
                if record.after != after {
                    record.former_parents.extend(record.after);
                    record.after = after;
                    // The entry below says where the new parent is.
                    record.told_of_parent =
                        Some(key_of_news(TaskEntryKind::ParentRevised, Some(chosen.commit)));
                }
                Ok(TaskRecord { id: Some(id), ..record.clone() })
            })?;
            for moved in self.assess(vec![(branch.clone(), record)], &snapshot)? {
                if moved.base != task.base || after != task.record.after {
                    self.tell_of_retargeting(&moved, describe_new_place(&moved, base))?;
                }
            }
            Ok(())
        })?;
        self.on(branch)
    }

    /// A task can't come after one that still has its commits, since neither could tell whose work they are.
    fn require_apart(&self, task: &Task, parent: &Task) -> Result<()> {
        let (Ok(span), Some(tip)) = (task.span(), parent.tip) else {
            return Ok(());
        };
        let own: HashSet<Id> = span.commits(&self.objects)?.iter().map(|node| node.id).collect();
        let theirs = self.objects.commits([tip], parent.base_tip)?;
        if !theirs.iter().any(|node| own.contains(&node.id)) {
            return Ok(());
        }
        let message = format!("{} still has commits of {}", parent.name(), task.name());
        let hint =
            format!("nothing was changed; wait until the agent of {} has rebased", parent.name());
        Err(Code::Conflict.problem(message, hint).into())
    }

    /// Call it within the write that links the two.
    fn require_no_circle(&self, task: &Task, id: i64, after: Option<i64>) -> Result<()> {
        let Some(parent) = after else {
            return Ok(());
        };
        let descendants = self.store.descendants(id)?;
        if parent != id && descendants.iter().all(|(_, record)| record.id != Some(parent)) {
            return Ok(());
        }
        let message = format!("{} would then come after itself", task.name());
        Err(Code::InvalidInput.problem(message, "first give the later task a base").into())
    }

    /// `wanted` has the new base, and then any branches whose history comes with it. Returns those, with the earlier
    /// ones whose history the task still has. Call it within a write.
    fn give_base(
        &self,
        task: &Task,
        wanted: &[Branch],
        snapshot: &RepoSnapshot,
    ) -> Result<Vec<Branch>> {
        let branches = &snapshot.branches;
        let base = &wanted[0];
        let mut earlier_bases = branches.bases.of(&task.branch).to_vec();
        // The branch itself stands for a base that was lost, which the owner is now naming.
        earlier_bases.retain(|earlier| *earlier != task.branch);
        let starts = self.starts_of(task, earlier_bases.first(), snapshot)?;

        // The branch stays as private as its history is, or as held work may make it (invariant 15).
        let is_in_new_base = |start: Id| {
            let tip = branches.tips.get(base);
            tip.is_some_and(|tip| self.objects.contains(*tip, start).unwrap_or(false))
        };
        if task.held.is_empty() && !starts.is_empty() && starts.iter().all(is_in_new_base) {
            earlier_bases.clear();
        }
        let default = snapshot.default_branch();
        earlier_bases
            .retain(|earlier| !wanted.contains(earlier) && Some(earlier) != default.as_ref());
        let bases = [wanted, &earlier_bases].concat();

        self.repository.bases_table().set(
            &task.branch,
            &bases,
            branches.protected_default().as_ref(),
        )?;
        self.store.forget_comparison(&task.branch)?;
        self.store.change(&task.branch, |_, record| {
            if task.base.as_ref() != Some(base) {
                record.merge.take_if(|merge| merge.by_hand == Some(ByHand::Declared));
            }
            record.base = Some(base.clone());
            record.starts = starts;
            Ok(())
        })?;
        Ok(bases)
    }

    fn starts_of(
        &self,
        task: &Task,
        old_base: Option<&Branch>,
        snapshot: &RepoSnapshot,
    ) -> Result<CommitSet> {
        if task.record.starts.is_empty()
            && let Some(tip) = task.tip
            && let Some(&old_base_tip) = old_base.and_then(|base| snapshot.branches.tips.get(base))
        {
            let merge_bases =
                self.objects.merge_bases(old_base_tip, tip, &AncestryOrder::default())?;
            return Ok(merge_bases.into_iter().collect());
        }
        Ok(task.record.starts.clone())
    }

    fn tell_of_retargeting(&self, task: &Task, news: String) -> Result<()> {
        let entry = TaskEntry::new(Author::Owner, TaskEntryKind::Retargeted, news.trim_end());
        self.store.change(&task.branch, |id, _| self.store.add(id, &entry))?;
        Ok(())
    }
}

fn describe_new_place(task: &Task, base: &Branch) -> String {
    let advice = task.advice_to_catch_up();
    match &task.parent {
        Some(parent) if task.is_behind_parent => {
            format!("It now comes after {}, and is for {base}. {advice}", parent.name)
        }
        Some(parent) => format!("It now comes after {}, and is for {base}.", parent.name),
        None => format!("It now builds on {base}. {advice}"),
    }
}
