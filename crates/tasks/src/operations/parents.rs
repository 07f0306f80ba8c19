//! Judging a task together with those that it comes after, and keeping its conversation up to date with them.

use std::collections::{HashMap, HashSet};

use postern_git::{Branch, Id};

use super::Tasks;
use crate::comparison::{Follower, Footing, MAX_LANDINGS};
use crate::entry::{Author, TaskEntry, TaskEntryKind};
use crate::error::Result;
use crate::parent::{Parent, ParentState};
use crate::record::TaskRecord;
use crate::run::RunState;
use crate::task::{Task, TaskState};

/// What has been read of a task that others come after.
pub struct ParentsPast {
    tips: Vec<Id>,
    parents: Vec<i64>,
}

/// By each task's id.
pub type ParentsPasts = HashMap<i64, ParentsPast>;

/// Returns, for each task, the place of its parent in the same list.
pub fn places_of_parents(tasks: &[Task]) -> Vec<Option<usize>> {
    let mut places = HashMap::new();
    for (index, task) in tasks.iter().enumerate() {
        places.extend(task.record.id.map(|id| (id, index)));
    }
    tasks.iter().map(|task| places.get(&task.record.after?).copied()).collect()
}

/// Groups the places by how many tasks each comes after, the lowest first.
pub fn by_depth(parents: &[Option<usize>]) -> Vec<Vec<usize>> {
    let mut levels: Vec<Vec<usize>> = Vec::new();
    for (index, parent) in parents.iter().enumerate() {
        let depth = std::iter::successors(*parent, |above| parents[*above]).count();
        levels.resize(levels.len().max(depth + 1), Vec::new());
        levels[depth].push(index);
    }
    levels
}

/// Returns the footing of a task that comes after `parent`.
pub fn footing_on(parent: &Task) -> Footing {
    let merged_in = match &parent.comparison {
        Some(comparison) => comparison.merged_in,
        None => parent.standing_merge().map(|merge| merge.commit),
    };
    let mut below = Vec::new();
    if merged_in.is_none()
        && let Some(comparison) = &parent.comparison
    {
        below.clone_from(&comparison.footing.below);
        if comparison.commits > 0 && !is_dropped(parent) {
            below.push(comparison.span());
        }
    }
    Footing { below, is_waiting: merged_in.is_none(), parent_merged_in: merged_in }
}

fn is_dropped(task: &Task) -> bool {
    task.record.is_closed || task.tip.is_none()
}

fn as_parent(task: &Task) -> Parent {
    let state = if task.is_branch_merged() {
        ParentState::Merged
    } else if is_dropped(task) {
        ParentState::Dropped
    } else if task.run.as_ref().is_some_and(|run| run.status.state == RunState::Working) {
        ParentState::Changing
    } else if task.state() == TaskState::Ready && task.held.is_empty() {
        ParentState::Ready
    } else {
        ParentState::Open
    };
    Parent { name: task.name().to_owned(), branch: task.branch.clone(), tip: task.tip, state }
}

impl Tasks<'_> {
    /// Adds the records that are missing of the tasks which these come after.
    pub(super) fn add_ancestors(&self, records: &mut Vec<(Branch, TaskRecord)>) -> Result<()> {
        let mut known: HashSet<i64> = records.iter().filter_map(|(_, record)| record.id).collect();
        let mut next = 0;
        while let Some((_, record)) = records.get(next) {
            if let Some(parent) = record.after
                && !record.is_pruned
                && known.insert(parent)
            {
                records.extend(self.store.record_with_id(parent)?);
            }
            next += 1;
        }
        Ok(())
    }

    /// Lists the tips of every task that this one has ever come after, directly or not.
    pub(super) fn parents_tips(
        &self,
        record: &TaskRecord,
        read: &mut ParentsPasts,
    ) -> Result<Vec<Id>> {
        let mut tips = Vec::new();
        let mut seen: HashSet<i64> = record.id.into_iter().collect();
        let mut ahead: Vec<i64> = record.parents().collect();
        while let Some(id) = ahead.pop() {
            if !seen.insert(id) {
                continue;
            }
            if !read.contains_key(&id)
                && let Some((_, parent)) = self.store.record_with_id(id)?
            {
                let landings = self.store.landings(id, Some(MAX_LANDINGS))?;
                let sent = landings.iter().map(|landing| landing.tip);
                let tips = sent.chain(parent.last_tip).collect();
                read.insert(id, ParentsPast { tips, parents: parent.parents().collect() });
            }
            if let Some(past) = read.get(&id) {
                tips.extend(&past.tips);
                ahead.extend(&past.parents);
            }
        }
        Ok(tips)
    }

    /// Lists the tasks that come after this one, have any work, and have not been dropped.
    pub(super) fn followers_of(
        &self,
        record: &TaskRecord,
        read: &mut ParentsPasts,
    ) -> Result<Vec<Follower>> {
        let Some(id) = record.id else {
            return Ok(Vec::new());
        };
        let mut followers = Vec::new();
        for (branch, record) in self.store.descendants(id)? {
            if record.is_closed {
                continue;
            }
            let (Some(id), Some(tip)) = (record.id, record.last_tip) else { continue };
            let Some(landing) = self.store.landings(id, Some(1))?.pop() else { continue };
            let mut before = self.parents_tips(&record, read)?;
            before.extend(landing.base_tip);
            let merge = if record.is_merged { record.merge } else { None };
            followers.push(Follower { branch, tip, before, merge });
        }
        Ok(followers)
    }

    /// Gives each task its parent, and adds to its conversation what has become of that.
    pub(super) fn link_parents(&self, tasks: &mut [Task]) -> Result<()> {
        for (index, place) in places_of_parents(tasks).into_iter().enumerate() {
            tasks[index].parent = place.map(|place| as_parent(&tasks[place]));
            tasks[index].should_merge_upstream = self.should_merge_upstream(&tasks[index])?;
            let Some(place) = place else { continue };
            if tasks[index].is_over() || tasks[index].tip.is_none() {
                continue;
            }
            // An agent that rebased now would change the task under the merge that is about to take it.
            if tasks[place].is_branch_merged() && self.is_queued_for_merging(&tasks[index]) {
                continue;
            }
            tasks[index].is_behind_parent = self.is_behind(&tasks[index], &tasks[place])?;
            self.pass_on_news(&tasks[index], &tasks[place])?;
        }
        Ok(())
    }

    fn is_behind(&self, task: &Task, parent: &Task) -> Result<bool> {
        let Some(comparison) = &task.comparison else {
            return Ok(false);
        };
        let left_out = comparison.left_out();
        if let Some(merge) = parent.standing_merge() {
            // It can be merged as it is, which is better than a rebase that would be held.
            if !task.would_conflict() && self.has_owners_commit(task)? {
                return Ok(false);
            }
            let has = |commit| self.objects.contains(comparison.tip, commit);
            return Ok(!left_out.is_empty() || !(has(merge.tip)? || has(merge.commit)?));
        }
        let parent_tip = match parent.tip {
            Some(tip) if !is_dropped(parent) => tip,
            _ => return Ok(false),
        };
        let has_other_commits = left_out.iter().any(|commit| commit != parent_tip);
        if has_other_commits || comparison.shed.contains(parent_tip) {
            return Ok(true);
        }
        if left_out.contains(parent_tip) || comparison.footing.below.is_empty() {
            return Ok(false);
        }
        // The base's history has the parent's tip too, if its merge has been undone.
        Ok(!self.objects.contains(comparison.tip, parent_tip)?)
    }

    /// Each piece of news is added once, by whoever first notices it.
    fn pass_on_news(&self, task: &Task, parent: &Task) -> Result<()> {
        let Some(kind) = kind_of_news(task) else {
            return Ok(());
        };
        let commit = parent.standing_merge().map(|merge| merge.commit).or(parent.record.last_tip);
        let key = Some(key_of_news(kind, commit));
        if task.record.told_of_parent == key {
            return Ok(());
        }
        let mut entry =
            TaskEntry::new(Author::Owner, kind, describe_news(task, parent.name(), kind));
        entry.commit = commit;
        if kind == TaskEntryKind::ParentRevised
            && let Some(agent) = parent.agent()
            && self.landings(parent, Some(1))?.iter().any(|landing| Some(landing.tip) == commit)
        {
            entry.author = Author::Agent(agent.to_owned());
        }
        self.store.write(|| {
            self.store.change(&task.branch, |id, record| {
                // Another process may have passed on this news, or later news, since the task was read.
                if Some(id) == task.record.id && record.told_of_parent == task.record.told_of_parent
                {
                    record.told_of_parent = key;
                    self.store.add(id, &entry)?;
                }
                Ok(())
            })
        })
    }
}

/// Returns a value for [`TaskRecord::told_of_parent`].
pub fn key_of_news(kind: TaskEntryKind, commit: Option<Id>) -> String {
    format!("{kind} {}", commit.map(String::from).unwrap_or_default())
}

fn kind_of_news(task: &Task) -> Option<TaskEntryKind> {
    // A run that has yet to begin will start from wherever the parent is by then.
    let is_unstarted = task.run.as_ref().is_some_and(|run| run.is_live && run.status.turns == 0);
    match task.parent.as_ref()?.state {
        ParentState::Dropped => Some(TaskEntryKind::ParentDropped),
        _ if is_unstarted => None,
        ParentState::Merged => Some(TaskEntryKind::ParentMerged),
        _ if task.is_behind_parent => Some(TaskEntryKind::ParentRevised),
        _ => None,
    }
}

fn describe_news(task: &Task, parent: &str, kind: TaskEntryKind) -> String {
    let base = task.base.as_ref().map_or("the base", Branch::as_str);
    match kind {
        TaskEntryKind::ParentDropped => {
            format!(
                "{parent} will not be merged. This task waits until the owner says what it is to build on."
            )
        }
        TaskEntryKind::ParentMerged if task.is_behind_parent => {
            format!(
                "{parent} is now in {base}. {} If {base} isn't shared with you, leave it: only your own commits will be merged.",
                task.advice_to_catch_up()
            )
        }
        TaskEntryKind::ParentMerged => format!("{parent} is now in {base}."),
        _ => format!("{parent} has changed. {}", task.advice_to_catch_up()),
    }
}
