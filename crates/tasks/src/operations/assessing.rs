//! From stored records to tasks as they stand. While nothing moves, a fixed number of queries serves them all.

use std::collections::HashMap;

use postern_git::{Branch, Id};
use postern_relay::{Lease, State, now};

use super::Tasks;
use crate::check::{Check, CheckResult, CheckState};
use crate::comparison::Comparison;
use crate::comparison::{ComparisonQuery, MAX_LANDINGS, committed_at, compare_all};
use crate::entry::{Author, TaskEntry, TaskEntryKind};
use crate::error::Result;
use crate::record::{Landing, RecordedMerge, TaskRecord};
use crate::repo_snapshot::RepoSnapshot;
use crate::store::CheckRun;
use crate::task::Task;

/// A task whose comparison must be made anew.
struct Stale {
    /// Its place in the list of tasks.
    index: usize,
    base: Id,
    tip: Id,
    last: Option<Comparison>,
    landings: Vec<Landing>,
    remote_bases: Vec<(String, Id)>,
}

impl Stale {
    fn query<'a>(&'a self, tasks: &'a [Task]) -> ComparisonQuery<'a> {
        let task = &tasks[self.index];
        ComparisonQuery {
            branch: &task.branch,
            base: self.base,
            tip: self.tip,
            record: &task.record,
            last: self.last.as_ref(),
            landings: &self.landings,
            remote_bases: &self.remote_bases,
        }
    }
}

impl Tasks<'_> {
    /// `records` are in the order of their branches.
    pub(super) fn assess(
        &self,
        records: Vec<(Branch, TaskRecord)>,
        snapshot: &RepoSnapshot,
    ) -> Result<Vec<Task>> {
        let (default, mut held) = (snapshot.default_branch(), HashMap::<_, Vec<_>>::new());
        for submission in snapshot.waiting.iter().filter(|it| it.state == State::Held) {
            held.entry(submission.target.as_str()).or_default().push(submission.clone());
        }
        let mut tasks = Vec::new();
        for (branch, record) in records {
            let mut task = Task::from_record(branch, record);
            if task.base.is_none() {
                task.lost_base = snapshot.branches.bases.of(&task.branch).first().cloned();
                task.base = if task.lost_base.is_some() { None } else { default.clone() };
            }
            task.tip = snapshot.branches.tips.get(&task.branch).copied();
            task.base_tip =
                task.base.as_ref().and_then(|base| snapshot.branches.tips.get(base).copied());
            task.held = held.remove(task.branch.as_str()).unwrap_or_default();
            tasks.push(task);
        }
        self.compare(&mut tasks)?;
        self.note_kept_branches(&mut tasks, snapshot)?;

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
    fn compare(&self, tasks: &mut [Task]) -> Result<()> {
        let refreshed = self.refresh_comparisons(tasks)?;
        let merge_of =
            |comparison: &Comparison| comparison.merged_in.map(|commit| (comparison.tip, commit));
        let has_changed = |task: &Task| {
            let recorded =
                task.record.merge.filter(|_| task.record.is_merged).map(|it| (it.tip, it.commit));
            task.comparison.as_ref().is_some_and(|it| merge_of(it) != recorded)
        };
        if refreshed.is_empty() && !tasks.iter().any(has_changed) {
            return Ok(());
        }
        let objects = self.repository.objects();
        let has_new_starts = |task: &Task| {
            let comparison = task.comparison.as_ref();
            task.record.id.is_some()
                && comparison.is_some_and(|now| now.starts != task.record.starts)
        };
        let is_only_cache = !tasks.iter().any(|task| has_changed(task) || has_new_starts(task));
        let keep = || {
            for &index in &refreshed {
                let Task { branch, comparison: Some(comparison), record, .. } = &mut tasks[index]
                else {
                    continue;
                };
                self.store.keep_comparison(branch, comparison)?;
                if let Some(id) = record.id
                    && record.starts != comparison.starts
                {
                    record.starts = comparison.starts.clone();
                    self.store.set_starts(id, &record.starts)?;
                }
            }
            for task in tasks.iter_mut().filter(|task| has_changed(task)) {
                let merge =
                    task.comparison.as_ref().and_then(merge_of).map(|(tip, commit)| -> Result<_> {
                        // A commit's date is anyone's to choose, and a fast-forward has none of its own.
                        let at = committed_at(&objects, commit)?
                            .max(task.record.active_at.unwrap_or_default());
                        Ok(RecordedMerge { tip, commit, at: at.min(now()) })
                    });
                task.record = self.note_merge(&task.branch, merge.transpose()?)?;
            }
            Ok(())
        };
        if is_only_cache { self.store.write_unsynced(keep) } else { self.store.write(keep) }
    }

    /// Takes each comparison from the cache, unless something has moved. Returns the places of those that it made anew.
    fn refresh_comparisons(&self, tasks: &mut [Task]) -> Result<Vec<usize>> {
        let (Some(first), Some(last)) = (tasks.first(), tasks.last()) else {
            return Ok(Vec::new());
        };
        let mut cache = self.store.comparisons(&first.branch, &last.branch)?;
        let objects = self.repository.objects();
        let mut remotes: HashMap<Branch, Vec<(String, Id)>> = HashMap::new();
        let mut stale = Vec::new();
        for (index, task) in tasks.iter_mut().enumerate() {
            let (Some(base_name), Some(base)) = (&task.base, task.base_tip) else { continue };
            let tip = match (task.tip, task.record.last_tip) {
                (Some(tip), _) => tip,
                // What is known of a deleted branch's merge stands, whatever Git collects.
                (None, Some(last_tip)) if !task.is_branch_merged() => last_tip,
                (None, _) => continue,
            };
            if !remotes.contains_key(base_name) {
                let mut copies = self.repository.remote_copies(base_name)?;
                copies.retain(|(_, copy)| *copy != base);
                remotes.insert(base_name.clone(), copies);
            }
            let remote_bases = &remotes[base_name];
            match cache.remove(task.branch.as_str()) {
                Some(last)
                    if last.base == base
                        && last.tip == tip
                        && last.remote_bases == *remote_bases =>
                {
                    task.comparison = Some(last);
                }
                _ if task.tip.is_none() && !objects.has_commit(tip)? => {}
                last => {
                    let landings = self.landings(task, Some(MAX_LANDINGS))?;
                    stale.push(Stale {
                        index,
                        base,
                        tip,
                        last,
                        landings,
                        remote_bases: remote_bases.clone(),
                    });
                }
            }
        }
        let queries: Vec<ComparisonQuery> = stale.iter().map(|stale| stale.query(tasks)).collect();
        let fresh = compare_all(self.repository, &queries)?;
        for (stale, comparison) in stale.iter().zip(fresh) {
            tasks[stale.index].comparison = Some(comparison);
        }
        Ok(stale.iter().map(|stale| stale.index).collect())
    }

    /// The submissions that have been on the task's branch, newest first.
    pub(super) fn landings(&self, task: &Task, limit: Option<usize>) -> Result<Vec<Landing>> {
        task.record.id.map_or(Ok(Vec::new()), |id| self.store.landings(id, limit))
    }

    /// Records that a task is merged, or that it no longer is. Call it within a write.
    pub(super) fn note_merge(
        &self,
        branch: &Branch,
        merge: Option<RecordedMerge>,
    ) -> Result<TaskRecord> {
        self.store.change(branch, |id, record| {
            if let Some(RecordedMerge { tip, commit, mut at }) = merge {
                match record.merge.filter(|_| record.is_merged) {
                    Some(earlier) => at = earlier.at,
                    None => {
                        let entry = TaskEntry::new(Author::Owner, TaskEntryKind::Merged, "");
                        self.store.add(id, &TaskEntry { at, commit: Some(tip), ..entry })?;
                        record.active_at = record.active_at.map(|_| at);
                    }
                }
                // Held work on top of it may still be ready.
                record.ready.take_if(|ready| *ready == tip);
                (record.merge, record.last_tip) =
                    (Some(RecordedMerge { tip, commit, at }), Some(tip));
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
        Some(true) => Some((run, CheckState::Passed)),
        Some(false) => Some((run, CheckState::Failed)),
        None => {
            run.folder.as_deref().is_some_and(Lease::is_taken).then_some((run, CheckState::Running))
        }
    });
    let state = found.map_or(CheckState::NotRun, |(_, state)| state);
    let last_result =
        || runs().filter(|run| Some(run.tested.tip) == task.tip).find_map(|run| run.has_passed);
    let failed_on_older_base = found.is_none() && last_result() == Some(false);
    CheckResult {
        check: check.clone(),
        state,
        failed_on_older_base,
        run: found.map(|(run, _)| run.id),
        tree: found.map(|(run, _)| run.tested.tree),
    }
}
