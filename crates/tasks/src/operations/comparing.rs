//! Keeping each task's comparison with its base up to date, and recording the merges that it shows.

use std::collections::HashMap;

use postern_git::{Branch, Id, Objects};
use postern_relay::now;

use super::Tasks;
use super::parents::{ParentsPasts, by_depth, footing_on, places_of_parents};
use crate::comparison::{
    Comparison, ComparisonQuery, Follower, Footing, MAX_LANDINGS, committed_at, compare_commits,
    compare_files,
};
use crate::entry::{Author, TaskEntry, TaskEntryKind};
use crate::error::Result;
use crate::record::{ByHand, Landing, RecordedMerge, TaskRecord};
use crate::task::Task;

/// A task whose comparison must be made anew.
struct StaleTask {
    /// Its place in the list of tasks.
    index: usize,
    base: Id,
    tip: Id,
    last: Option<Comparison>,
    landings: Vec<Landing>,
    remote_bases: Vec<(String, Id)>,
    footing: Footing,
    parents_tips: Vec<Id>,
    followers: Vec<Follower>,
}

/// What has been read for one task, and may serve the next.
struct Lookups {
    comparisons: HashMap<String, Comparison>,
    remotes_by_base: HashMap<Branch, Vec<(String, Id)>>,
    parents_pasts: ParentsPasts,
}

impl StaleTask {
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
            footing: &self.footing,
            parents_tips: &self.parents_tips,
            followers: &self.followers,
        }
    }
}

impl Tasks<'_> {
    /// Gives each task its comparison, and records any merge that this shows, or the end of one.
    pub(super) fn compare(&self, tasks: &mut [Task]) -> Result<()> {
        let refreshed = self.refresh_comparisons(tasks)?;
        if refreshed.is_empty() && !tasks.iter().any(has_unrecorded_merge_change) {
            return Ok(());
        }
        let objects = &self.objects;
        let is_only_cache =
            !tasks.iter().any(|task| has_unrecorded_merge_change(task) || has_new_starts(task));
        let keep = || {
            for &index in &refreshed {
                self.keep_comparison(&mut tasks[index])?;
            }
            for task in tasks.iter_mut() {
                if has_unrecorded_merge_change(task) {
                    let merge = merge_shown_by_comparison(objects, task)?;
                    task.record = self.note_merge(&task.branch, merge, "")?;
                }
            }
            Ok(())
        };
        if is_only_cache { self.store.write_unsynced(keep) } else { self.store.write(keep) }
    }

    /// Stores a task's new comparison, and the starts that it found. Call it within a write.
    fn keep_comparison(&self, task: &mut Task) -> Result<()> {
        let Some(comparison) = &task.comparison else {
            return Ok(());
        };
        self.store.keep_comparison(&task.branch, comparison)?;
        if let Some(id) = task.record.id
            && has_new_starts(task)
        {
            task.record.starts = comparison.starts.clone();
            self.store.set_starts(id, &task.record.starts)?;
        }
        Ok(())
    }

    /// Takes each comparison from the cache, unless something has moved. Returns the places of those that it made anew.
    fn refresh_comparisons(&self, tasks: &mut [Task]) -> Result<Vec<usize>> {
        let branches: Vec<&Branch> = tasks.iter().map(|task| &task.branch).collect();
        let mut lookups = Lookups {
            comparisons: self.store.comparisons(&branches)?,
            remotes_by_base: HashMap::new(),
            parents_pasts: ParentsPasts::new(),
        };
        let parents = places_of_parents(tasks);
        let mut last_comparisons = HashMap::new();
        // A task's footing comes from the comparison of its parent.
        for level in by_depth(&parents) {
            let mut stale_tasks = Vec::new();
            for index in level {
                let footing = parents[index].map(|parent| footing_on(&tasks[parent]));
                let task = &mut tasks[index];
                stale_tasks.extend(self.take_from_cache(index, task, footing, &mut lookups)?);
            }
            let queries: Vec<_> = stale_tasks.iter().map(|stale| stale.query(tasks)).collect();
            let comparisons = compare_commits(self.repository, &self.objects, &queries)?;
            for (stale, comparison) in stale_tasks.into_iter().zip(comparisons) {
                tasks[stale.index].comparison = Some(comparison);
                last_comparisons.insert(stale.index, stale.last);
            }
        }
        let mut refreshed = Vec::new();
        for (index, task) in tasks.iter_mut().enumerate() {
            if let Some(last) = last_comparisons.get(&index)
                && let Some(comparison) = &mut task.comparison
            {
                refreshed.push((comparison, last.as_ref()));
            }
        }
        compare_files(self.repository, &self.objects, refreshed)?;
        Ok(last_comparisons.into_keys().collect())
    }

    /// Gives the task its cached comparison. If that is outdated, it returns what a new one needs.
    fn take_from_cache(
        &self,
        index: usize,
        task: &mut Task,
        footing: Option<Footing>,
        lookups: &mut Lookups,
    ) -> Result<Option<StaleTask>> {
        let (Some(base_name), Some(base), Some(tip)) =
            (&task.base, task.base_tip, tip_to_compare(task))
        else {
            return Ok(None);
        };
        if !lookups.remotes_by_base.contains_key(base_name) {
            let mut copies = self.repository.remote_copies(base_name)?;
            copies.retain(|(_, copy)| *copy != base);
            lookups.remotes_by_base.insert(base_name.clone(), copies);
        }
        let remote_bases = lookups.remotes_by_base[base_name].clone();
        let footing = footing.unwrap_or_default();

        let last = lookups.comparisons.remove(task.branch.as_str());
        if let Some(cached) = &last
            && cached.base == base
            && cached.tip == tip
            && cached.remote_bases == remote_bases
            && cached.footing == footing
        {
            task.comparison = last;
            return Ok(None);
        }
        if task.tip.is_none() && !self.objects.has_commit(tip)? {
            return Ok(None);
        }
        self.follow_merge_by_hand(task, base)?;
        Ok(Some(StaleTask {
            index,
            base,
            tip,
            last,
            landings: self.landings(task, Some(MAX_LANDINGS))?,
            remote_bases,
            footing,
            parents_tips: self.parents_tips(&task.record, &mut lookups.parents_pasts)?,
            followers: self.followers_of(&task.record, &mut lookups.parents_pasts)?,
        }))
    }

    /// Lists the submissions that have been on the task's branch, newest first.
    pub(super) fn landings(&self, task: &Task, limit: Option<usize>) -> Result<Vec<Landing>> {
        let Some(id) = task.record.id else {
            return Ok(Vec::new());
        };
        self.store.landings(id, limit)
    }

    /// Records that a task is merged, or that it no longer is. Call it within a write.
    pub(super) fn note_merge(
        &self,
        branch: &Branch,
        merge: Option<RecordedMerge>,
        remark: &str,
    ) -> Result<TaskRecord> {
        self.store.change(branch, |id, record| {
            if let Some(mut merge) = merge {
                if record.is_merged
                    && let Some(earlier) = record.merge
                {
                    merge.at = earlier.at;
                } else {
                    let mut entry = TaskEntry::new(Author::Owner, TaskEntryKind::Merged, remark);
                    entry.at = merge.at;
                    entry.commit = Some(merge.tip);
                    self.store.add(id, &entry)?;
                    if record.active_at.is_some() {
                        record.active_at = Some(merge.at);
                    }
                }
                // Held work on top of the merged tip may still be ready.
                if record.ready == Some(merge.tip) {
                    record.ready = None;
                }
                if merge.by_hand != Some(ByHand::Resolved) {
                    record.resolution = None;
                }
                record.merge = Some(merge);
                record.failed_merge = None;
                record.last_tip = Some(merge.tip);
            }
            record.id = Some(id);
            record.is_merged = merge.is_some();
            Ok(record.clone())
        })
    }
}

/// Returns the branch's tip or, if it has been deleted unmerged, where it last was. What is known of a deleted branch's
/// merge stands, whatever Git collects, so that is not compared again. Nor is a pruned task.
fn tip_to_compare(task: &Task) -> Option<Id> {
    if task.is_pruned() || (task.tip.is_none() && task.is_branch_merged()) {
        return None;
    }
    task.tip.or(task.record.last_tip)
}

/// Whether the task's comparison and its record disagree on whether it is merged, or by which commit.
fn has_unrecorded_merge_change(task: &Task) -> bool {
    let Some(comparison) = &task.comparison else {
        return false;
    };
    match task.standing_merge() {
        Some(merge) => comparison.merged_in != Some(merge.commit) || comparison.tip != merge.tip,
        None => comparison.merged_in.is_some(),
    }
}

/// Whether a stored task's comparison has found other starts than its record has.
fn has_new_starts(task: &Task) -> bool {
    let Some(comparison) = &task.comparison else {
        return false;
    };
    task.record.id.is_some() && comparison.starts != task.record.starts
}

fn merge_shown_by_comparison(objects: &Objects, task: &Task) -> Result<Option<RecordedMerge>> {
    let Some(Comparison { tip, merged_in: Some(commit), .. }) = task.comparison else {
        return Ok(None);
    };
    // A commit's date is anyone's to choose, and a fast-forward has none of its own.
    let last_active_at = task.record.active_at.unwrap_or_default();
    let at = committed_at(objects, commit)?.max(last_active_at).min(now());
    match task.record.merge {
        Some(known) if known.commit == commit => Ok(Some(RecordedMerge { tip, at, ..known })),
        _ => Ok(Some(RecordedMerge { tip, commit, at, old_base: None, by_hand: None })),
    }
}
