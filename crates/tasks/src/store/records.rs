//! The tasks' own rows.

use std::collections::BTreeMap;

use postern_git::{Branch, CommitSet};
use postern_relay::{Position, Standing};
use rusqlite::{Row, params};

use super::json::{optional_json, to_json};
use super::{TaskTables, optional, required, text};
use crate::error::Result;
use crate::record::{FailedMerge, FinalChange, Issue, RecordedMerge, TaskRecord};

const SELECT: &str = "SELECT branch, id, title, body, issue_name, issue_text, base, is_assigned, is_closed, agent,
    active_at, ready, first_commit, work, last_tip, merged_tip, merged_in, merged_at, read_up_to, is_pruned,
    is_merged, starts, after_task, former_parents, told_of_parent, is_retitled, merged_onto, merged_by_hand,
    resolution, final_change, NOT is_current, owners_commit, failed_merge FROM tasks";

fn read_merge(row: &Row) -> rusqlite::Result<Option<RecordedMerge>> {
    let Some(tip) = optional(row, 15)? else {
        return Ok(None);
    };
    Ok(Some(RecordedMerge {
        tip,
        commit: required(row, 16)?,
        at: required(row, 17)?,
        old_base: optional(row, 26)?,
        by_hand: optional_json(row, 27)?,
    }))
}

fn read(row: &Row) -> rusqlite::Result<(Branch, TaskRecord)> {
    let issue = row.get::<_, Option<String>>(4)?.zip(row.get(5)?);
    let record = TaskRecord {
        id: row.get(1)?,
        title: row.get(2)?,
        body: row.get(3)?,
        issue: issue.map(|(name, text)| Issue { name, text }),
        base: optional(row, 6)?,
        owners_commit: optional(row, 31)?,
        is_assigned: row.get(7)?,
        is_closed: row.get(8)?,
        agent: row.get(9)?,
        active_at: optional(row, 10)?,
        ready: optional(row, 11)?,
        first_commit: optional(row, 12)?,
        work: optional(row, 13)?,
        last_tip: optional(row, 14)?,
        merge: read_merge(row)?,
        read_up_to: row.get(18)?,
        is_pruned: row.get(19)?,
        is_merged: row.get(20)?,
        starts: required(row, 21)?,
        after: row.get(22)?,
        former_parents: optional_json(row, 23)?.unwrap_or_default(),
        told_of_parent: row.get(24)?,
        is_retitled: row.get(25)?,
        resolution: optional_json(row, 28)?,
        final_change: optional_json(row, 29)?,
        is_former: row.get(30)?,
        failed_merge: optional_json(row, 32)?,
    };
    Ok((required(row, 0)?, record))
}

impl TaskTables<'_> {
    /// The current task of each branch that has had one.
    pub fn records(&self) -> Result<BTreeMap<Branch, TaskRecord>> {
        self.rows(&format!("{SELECT} WHERE is_current"), [], read)
    }

    /// The branches that [`Self::records`] has, read so that a damaged row does no harm.
    pub fn branches_and_whether_assigned(&self) -> Result<BTreeMap<Branch, bool>> {
        let query = "SELECT branch, is_assigned FROM tasks WHERE is_current";
        self.rows(query, [], |row| Ok((required(row, 0)?, row.get(1)?)))
    }

    pub fn record(&self, branch: &Branch) -> Result<Option<TaskRecord>> {
        let query = format!("{SELECT} WHERE is_current AND branch = ?");
        let found = self.first_row(&query, [branch.as_str()], read)?;
        Ok(found.map(|(_, record)| record))
    }

    pub fn record_with_id(&self, task: i64) -> Result<Option<(Branch, TaskRecord)>> {
        self.first_row(&format!("{SELECT} WHERE id = ?"), [task], read)
    }

    /// The tasks that come after this one, directly or not. Each follows its own parent.
    pub fn descendants(&self, task: i64) -> Result<Vec<(Branch, TaskRecord)>> {
        let query = format!("{SELECT} WHERE after_task = ? AND NOT is_pending");
        let mut descendants: Vec<(Branch, TaskRecord)> = self.rows(&query, [task], read)?;
        let mut next = 0;
        while let Some((_, record)) = descendants.get(next) {
            let children: Vec<_> = self.rows(&query, [record.id], read)?;
            descendants.extend(children);
            next += 1;
        }
        Ok(descendants)
    }

    /// The tasks whose names have since been used again.
    pub fn former_records(&self) -> Result<Vec<(Branch, TaskRecord)>> {
        self.rows(&format!("{SELECT} WHERE NOT is_current AND NOT is_pending"), [], read)
    }

    /// Changes a branch's task, which is given a row if it has none. Call it within [`Self::write`].
    pub fn change<T>(
        &self,
        branch: &Branch,
        change: impl FnOnce(i64, &mut TaskRecord) -> Result<T>,
    ) -> Result<T> {
        let mut record = self.record(branch)?.unwrap_or_default();
        let insert = "INSERT INTO tasks (branch) VALUES (?) RETURNING id";
        let id = match record.id {
            Some(id) => id,
            None => self.value(insert, [branch.as_str()])?,
        };
        let answer = change(id, &mut record)?;
        self.save(id, &record)?;
        Ok(answer)
    }

    fn save(&self, id: i64, record: &TaskRecord) -> Result<()> {
        let issue = record.issue.as_ref();
        let merge = record.merge;
        self.run(
            "UPDATE tasks SET title = ?, body = ?, issue_name = ?, issue_text = ?, base = ?, is_assigned = ?,
                is_closed = ?, agent = ?, active_at = ?, ready = ?, first_commit = ?, work = ?, last_tip = ?,
                merged_tip = ?, merged_in = ?, merged_at = ?, read_up_to = ?, is_pruned = ?, is_merged = ?,
                starts = ?, after_task = ?, former_parents = ?, told_of_parent = ?, is_retitled = ?, merged_onto = ?,
                merged_by_hand = ?, resolution = ?, final_change = ?, owners_commit = ?, failed_merge = ?
                WHERE id = ?",
            params![
                record.title,
                record.body,
                issue.map(|issue| &issue.name),
                issue.map(|issue| &issue.text),
                text(record.base.as_ref()),
                record.is_assigned,
                record.is_closed,
                record.agent,
                text(record.active_at),
                text(record.ready),
                text(record.first_commit),
                text(record.work),
                text(record.last_tip),
                text(merge.map(|merge| merge.tip)),
                text(merge.map(|merge| merge.commit)),
                text(merge.map(|merge| merge.at)),
                record.read_up_to,
                record.is_pruned,
                record.is_merged,
                record.starts.to_string(),
                record.after,
                to_json(&record.former_parents),
                record.told_of_parent,
                record.is_retitled,
                text(merge.and_then(|merge| merge.old_base)),
                merge.and_then(|merge| merge.by_hand).as_ref().map(to_json),
                record.resolution.as_ref().map(to_json),
                record.final_change.as_ref().map(to_json),
                text(record.owners_commit),
                record.failed_merge.as_ref().map(to_json),
                id,
            ],
        )
    }

    pub fn set_starts(&self, task: i64, starts: &CommitSet) -> Result<()> {
        self.run("UPDATE tasks SET starts = ? WHERE id = ?", params![starts.to_string(), task])
    }

    pub fn set_final_change(&self, task: i64, change: &FinalChange) -> Result<()> {
        self.run("UPDATE tasks SET final_change = ? WHERE id = ?", params![to_json(change), task])
    }

    pub fn set_failed_merge(&self, task: i64, failed: Option<&FailedMerge>) -> Result<()> {
        self.run(
            "UPDATE tasks SET failed_merge = ? WHERE id = ?",
            params![failed.map(to_json), task],
        )
    }

    /// Stores a task that isn't current until [`Self::confirm_pending`]. Call it within [`Self::write`].
    pub fn add_pending_task(&self, branch: &Branch, record: &TaskRecord) -> Result<()> {
        let insert =
            "INSERT INTO tasks (branch, is_current, is_pending) VALUES (?, 0, 1) RETURNING id";
        self.save(self.value(insert, [branch.as_str()])?, record)
    }

    pub fn pending_tasks(&self) -> Result<Vec<(Branch, TaskRecord)>> {
        self.rows(&format!("{SELECT} WHERE is_pending"), [], read)
    }

    /// Puts the branch's pending task in the place of any earlier one. Call it within [`Self::write`].
    pub fn confirm_pending(&self, branch: &Branch) -> Result<()> {
        self.retire(branch)?;
        let confirm =
            "UPDATE tasks SET is_current = 1, is_pending = 0 WHERE is_pending AND branch = ?";
        self.run(confirm, [branch.as_str()])
    }

    pub fn discard_pending(&self, branch: &Branch) -> Result<()> {
        self.run("DELETE FROM tasks WHERE is_pending AND branch = ?", [branch.as_str()])
    }

    /// Makes way for a new task on the branch.
    pub fn retire(&self, branch: &Branch) -> Result<()> {
        self.forget_comparison(branch)?;
        self.run(
            "UPDATE tasks SET is_current = 0, is_assigned = 0 WHERE is_current AND branch = ?",
            [branch.as_str()],
        )
    }

    pub(super) fn standing(&self, branch: &Branch) -> Result<Standing> {
        let query =
            "SELECT 1 FROM tasks WHERE is_current AND NOT is_pruned AND NOT is_closed AND base = ?";
        if self.first_row(query, [branch.as_str()], |_| Ok(()))?.is_some() {
            return Ok(Standing::Base);
        }
        Ok(match self.record(branch)? {
            Some(TaskRecord { is_closed: true, is_pruned: false, .. }) => Standing::Closed,
            Some(record) if record.is_assigned => {
                Standing::Assigned { footholds: self.footholds_of(record)? }
            }
            _ => Standing::Usual,
        })
    }

    /// Returns a task's starts, if the owner has put it on other work than it may end up on.
    fn footholds_of(&self, record: TaskRecord) -> Result<CommitSet> {
        let query = "SELECT count(*) > 0 FROM entries WHERE task = ? AND kind = 'retargeted'";
        if record.parents().next().is_some() || self.value(query, [record.id])? {
            return Ok(record.starts);
        }
        Ok(CommitSet::default())
    }

    pub fn journal_position(&self) -> Result<Position> {
        let read = |row: &Row| Ok(Position { length: row.get(0)?, ending: row.get(1)? });
        Ok(self
            .first_row("SELECT length, ending FROM journal_position", [], read)?
            .unwrap_or_default())
    }

    pub fn set_journal_position(&self, Position { length, ending }: &Position) -> Result<()> {
        self.run("UPDATE journal_position SET length = ?, ending = ?", params![length, ending])
    }
}
