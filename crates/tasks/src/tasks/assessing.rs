//! From stored records to tasks as they stand. While nothing moves, a fixed number of queries serves them all.

use std::collections::HashMap;

use postern_git::Branch;
use postern_relay::{Lease, State, now};

use super::Tasks;
use crate::check::{Check, CheckResult, CheckState};
use crate::compare::{Question, committed_at, compare_all};
use crate::comparison::Comparison;
use crate::entry::{Author, Entry, Kind};
use crate::error::Result;
use crate::moment::Moment;
use crate::record::{Merge, Record};
use crate::squash::MOST_TIPS_SOUGHT;
use crate::store::CheckRun;
use crate::task::Task;

impl Tasks<'_> {
    /// `records` are in the order of their branches.
    pub(super) fn assess(
        &self,
        records: Vec<(Branch, Record)>,
        moment: &Moment,
    ) -> Result<Vec<Task>> {
        let (default, mut held) = (moment.default_branch(), HashMap::<_, Vec<_>>::new());
        for submission in moment.waiting.iter().filter(|it| it.state == State::Held) {
            held.entry(submission.target.as_str()).or_default().push(submission.clone());
        }
        let task = |(branch, record): (Branch, Record)| Task {
            tip: moment.branches.tips.get(&branch).copied(),
            base: record.base.clone().or_else(|| default.clone()),
            held: held.remove(branch.as_str()).unwrap_or_default(),
            ..Task::stored(branch, record)
        };
        let mut tasks: Vec<Task> = records.into_iter().map(task).collect();
        self.compare(&mut tasks, moment)?;

        let ids = || tasks.iter().filter_map(|task| task.record.id);
        let ids = ids().min().unwrap_or_default()..=ids().max().unwrap_or_default();
        let (unread, mut runs) =
            (self.store.count_unread(ids.clone())?, HashMap::<_, Vec<_>>::new());
        for (task, run) in self.store.check_runs(ids)? {
            runs.entry(Some(task)).or_default().push(run);
        }
        for task in &mut tasks {
            task.unread =
                task.record.id.and_then(|id| unread.get(&id).copied()).unwrap_or_default();
            let runs = runs.remove(&task.record.id).unwrap_or_default();
            task.checks =
                self.settings.checks.iter().map(|check| result_of(check, &runs, task)).collect();
        }
        Ok(tasks)
    }

    /// Gives each task its comparison, and records any merge that this shows, or the end of one.
    fn compare(&self, tasks: &mut [Task], moment: &Moment) -> Result<()> {
        let (Some(first), Some(last)) = (tasks.first(), tasks.last()) else { return Ok(()) };
        let mut cache = self.store.comparisons(&first.branch, &last.branch)?;
        let (objects, mut stale) = (self.repository.objects(), Vec::new());
        for (index, task) in tasks.iter_mut().enumerate() {
            let last = cache.remove(task.branch.as_str());
            let base = task.base.as_ref().and_then(|base| moment.branches.tips.get(base).copied());
            // What is known of a deleted branch's merge stands, whatever Git collects.
            let before_deletion = task.record.last_tip.filter(|_| !task.is_branch_merged());
            let Some((base, tip)) = base.zip(task.tip.or(before_deletion)) else { continue };
            match last {
                Some(last) if (last.base, last.tip) == (base, tip) => task.comparison = Some(last),
                _ if task.tip.is_none() && !objects.has_commit(tip)? => {}
                last => stale.push((index, base, tip, last)),
            }
        }
        let mut questions = Vec::new();
        for &(index, base, tip, ref last) in &stale {
            let (record, last) = (&tasks[index].record, last.as_ref());
            let landed = record
                .id
                .map_or(Ok(Vec::new()), |id| self.store.last_landed_tips(id, MOST_TIPS_SOUGHT))?;
            questions.push(Question { base, tip, record, last, landed });
        }
        let fresh = compare_all(self.repository, &questions)?;
        for ((index, ..), comparison) in stale.iter().zip(fresh) {
            tasks[*index].comparison = Some(comparison);
        }
        let merge_of =
            |comparison: &Comparison| comparison.merged_in.map(|commit| (comparison.tip, commit));
        let has_changed = |task: &Task| {
            let recorded =
                task.record.merge.filter(|_| task.record.is_merged).map(|it| (it.tip, it.commit));
            task.comparison.as_ref().is_some_and(|it| merge_of(it) != recorded)
        };
        if stale.is_empty() && !tasks.iter().any(has_changed) {
            return Ok(());
        }
        self.store.write(|| {
            for Task { branch, comparison, .. } in stale.iter().map(|(index, ..)| &tasks[*index]) {
                comparison
                    .iter()
                    .try_for_each(|comparison| self.store.keep_comparison(branch, comparison))?;
            }
            for task in tasks.iter_mut().filter(|task| has_changed(task)) {
                let merge =
                    task.comparison.as_ref().and_then(merge_of).map(|(tip, commit)| -> Result<_> {
                        // A commit's date is anyone's to choose, and a fast-forward has none of its own.
                        let at = committed_at(&objects, commit)?
                            .max(task.record.active_at.unwrap_or_default());
                        Ok(Merge { tip, commit, at: at.min(now()) })
                    });
                task.record = self.note_merge(&task.branch, merge.transpose()?)?;
            }
            Ok(())
        })
    }

    /// Records that a task is merged, or that it no longer is. Call it within a write.
    pub(super) fn note_merge(&self, branch: &Branch, merge: Option<Merge>) -> Result<Record> {
        self.store.change(branch, |id, record| {
            if let Some(Merge { tip, commit, mut at }) = merge {
                match record.merge.filter(|_| record.is_merged) {
                    Some(earlier) => at = earlier.at,
                    None => {
                        let entry = Entry::new(Author::Owner, Kind::Merged, "");
                        self.store.add(id, &Entry { at, commit: Some(tip), ..entry })?;
                        record.active_at = record.active_at.map(|_| at);
                    }
                }
                // Held work on top of it may still be ready.
                record.ready.take_if(|ready| *ready == tip);
                (record.merge, record.last_tip) = (Some(Merge { tip, commit, at }), Some(tip));
            }
            (record.id, record.is_merged) = (Some(id), merge.is_some());
            Ok(record.clone())
        })
    }
}

/// A result belongs to the tree that was tested. The two commits stand for it too, since only a check's own merge
/// may run the owner's drivers.
fn result_of(check: &Check, runs: &[CheckRun], task: &Task) -> CheckResult {
    let runs = || runs.iter().filter(|run| (&run.name, &run.command) == (&check.name, &check.run));
    let is_current = |CheckRun { tested, .. }: &&CheckRun| {
        let is_same = |it: &Comparison| {
            it.tree == Some(tested.tree) || (it.base, it.tip) == (tested.base, tested.tip)
        };
        task.comparison.as_ref().is_some_and(is_same)
    };
    let found = runs().filter(is_current).find_map(|run| match run.has_passed {
        Some(true) => Some((run.id, CheckState::Passed)),
        Some(false) => Some((run.id, CheckState::Failed)),
        None => run
            .folder
            .as_deref()
            .is_some_and(Lease::is_taken)
            .then_some((run.id, CheckState::Running)),
    });
    let state = found.map_or(CheckState::NotRun, |(_, state)| state);
    let last_result =
        || runs().filter(|run| Some(run.tested.tip) == task.tip).find_map(|run| run.has_passed);
    let failed_on_older_base = found.is_none() && last_result() == Some(false);
    CheckResult {
        check: check.clone(),
        state,
        failed_on_older_base,
        run: found.map(|(run, _)| run),
    }
}
