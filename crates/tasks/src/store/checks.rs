//! The runs of checks.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use postern_git::Id;
use rusqlite::{Row, params};

use super::{TaskTables, required};
use crate::check::{Check, CheckReport};
use crate::error::Result;

/// How many runs of each check are kept for a task.
const MAX_KEPT: usize = 5;

/// What a check runs on: the merge of a tip into a base, or into a base and the tasks that it comes after.
#[derive(Clone, Copy)]
pub struct Tested {
    pub tree: Id,
    /// See [`crate::Comparison::ground`].
    pub base: Id,
    pub tip: Id,
}

pub struct CheckRun {
    pub id: i64,
    name: String,
    command: String,
    pub tested: Tested,
    /// `None` until it has ended.
    pub has_passed: Option<bool>,
    /// It is running for as long as a process has the lease of this folder.
    pub folder: Option<PathBuf>,
    /// `None` if an earlier release has run it.
    conditions: Option<String>,
}

impl CheckRun {
    pub fn is_of(&self, check: &Check, conditions: &str) -> bool {
        self.name == check.name
            && self.command == check.run
            && self.conditions.as_ref().is_none_or(|own| own == conditions)
    }
}

impl TaskTables<'_> {
    /// The runs of these tasks, each with its task, newest first.
    pub fn check_runs(&self, tasks: RangeInclusive<i64>) -> Result<Vec<(i64, CheckRun)>> {
        let read = |row: &Row| {
            let tested =
                Tested { tree: required(row, 4)?, base: required(row, 5)?, tip: required(row, 6)? };
            let run = CheckRun {
                id: row.get(1)?,
                name: row.get(2)?,
                command: row.get(3)?,
                tested,
                has_passed: row.get(7)?,
                folder: row.get::<_, Option<String>>(8)?.map(PathBuf::from),
                conditions: row.get(9)?,
            };
            Ok((row.get(0)?, run))
        };
        let query =
            "SELECT task, id, name, command, tree, base, tip, has_passed, folder, sandbox FROM check_runs
            WHERE task BETWEEN ? AND ? ORDER BY id DESC";
        self.rows(query, [tasks.start(), tasks.end()], read)
    }

    pub fn begin_check(
        &self,
        task: i64,
        check: &Check,
        conditions: &str,
        Tested { tree, base, tip }: Tested,
        folder: &Path,
    ) -> Result<i64> {
        self.value(
            "INSERT INTO check_runs (task, name, command, tree, base, tip, folder, sandbox)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            params![
                task,
                check.name,
                check.run,
                tree.to_string(),
                base.to_string(),
                tip.to_string(),
                folder.to_string_lossy(),
                conditions
            ],
        )
    }

    /// Older runs are dropped only now, so that one that is cut short never displaces a result. Returns false if the
    /// run is gone, because its task has been pruned meanwhile.
    pub fn end_check(&self, run: i64, report: &CheckReport) -> Result<bool> {
        let lacks = serde_json::to_string(&report.lacks).ok();
        let has_ended = self.changes_any(
            "UPDATE check_runs SET has_passed = ?, folder = NULL, log = ?, failure = ?, lacks = ? WHERE id = ?",
            params![report.failure.is_none(), report.log, report.failure, lacks, run],
        )?;
        self.run(
            "DELETE FROM check_runs WHERE id IN (SELECT id FROM check_runs WHERE id <= ?1
                AND (task, name) = (SELECT task, name FROM check_runs WHERE id = ?1) ORDER BY id DESC LIMIT -1 OFFSET ?2)",
            params![run, MAX_KEPT],
        )?;
        Ok(has_ended)
    }

    /// Returns `None` for a run that has not ended.
    pub fn check_report(&self, run: i64) -> Result<Option<CheckReport>> {
        let query = "SELECT iif(has_passed, NULL, coalesce(failure, '')), log, coalesce(lacks, '[]') FROM check_runs
            WHERE id = ? AND has_passed IS NOT NULL";
        self.first_row(query, [run], |row| {
            let lacks = serde_json::from_str(&row.get::<_, String>(2)?).unwrap_or_default();
            Ok(CheckReport { failure: row.get(0)?, log: row.get(1)?, lacks })
        })
    }

    /// Drops what only a living task needs.
    pub fn remove_runs_and_looks(&self, task: i64) -> Result<()> {
        self.run("DELETE FROM check_runs WHERE task = ?", [task])?;
        self.run("DELETE FROM viewed_files WHERE task = ?", [task])?;
        self.run("DELETE FROM looks WHERE task = ?", [task])
    }
}
