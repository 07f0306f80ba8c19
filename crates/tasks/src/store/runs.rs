//! Runs, their records, and saved connections.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use postern_git::Branch;
use rusqlite::types::Type;
use rusqlite::{Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::json::{from_json, to_json};
use super::{TaskTables, required};
use crate::error::Result;
use crate::run::{Run, RunAction, RunActionKind, RunPlan, RunStatus};

const MAX_ACTIONS_KEPT: u64 = 10_000;
const SELECT_ACTIONS: &str = "SELECT number, turn, at, kind, text FROM run_actions WHERE task = ?1";

/// Reads the first five columns.
fn read_action(row: &Row) -> rusqlite::Result<RunAction> {
    let kind = serde_json::from_value(Value::String(row.get(3)?))
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(3, Type::Text, error.into()))?;
    Ok(RunAction {
        number: row.get(0)?,
        turn: row.get(1)?,
        at: required(row, 2)?,
        kind,
        text: row.get(4)?,
    })
}

impl TaskTables<'_> {
    /// The runs of these tasks, as they were stored. None is marked live.
    pub fn runs(&self, tasks: RangeInclusive<i64>) -> Result<HashMap<i64, Run>> {
        let query =
            "SELECT number, turn, at, kind, text, runs.task, is_stopped, plan, status FROM runs
            LEFT JOIN run_actions ON run_actions.task = runs.task
                AND number = (SELECT max(number) FROM run_actions WHERE task = runs.task)
            WHERE runs.task BETWEEN ? AND ?";
        self.rows(query, [tasks.start(), tasks.end()], |row| {
            let mut last_action = None;
            if row.get::<_, Option<u64>>(0)?.is_some() {
                last_action = Some(read_action(row)?);
            }
            let run = Run {
                is_stopped: row.get(6)?,
                plan: from_json(row, 7)?,
                status: from_json(row, 8)?,
                is_live: false,
                last_action,
            };
            Ok((row.get(5)?, run))
        })
    }

    /// Stores a run that is wanted. What an earlier one has stored of its progress stays.
    pub fn plan_run(&self, task: i64, plan: &RunPlan) -> Result<()> {
        self.run(
            "INSERT INTO runs VALUES (?1, 0, ?2, '{}', '{}') ON CONFLICT DO UPDATE SET is_stopped = 0, plan = ?2",
            params![task, to_json(plan)],
        )
    }

    pub fn run_memory<T: DeserializeOwned>(&self, task: i64) -> Result<Option<T>> {
        self.first_row("SELECT memory FROM runs WHERE task = ?", [task], |row| from_json(row, 0))
    }

    /// Call it within a write.
    pub fn save_run(
        &self,
        task: i64,
        status: &RunStatus,
        memory: &impl Serialize,
        new_actions: &[RunAction],
    ) -> Result<()> {
        let statement = "UPDATE runs SET status = ?, memory = ? WHERE task = ?";
        self.run(statement, params![to_json(status), to_json(memory), task])?;
        for action in new_actions {
            let kind = json!(action.kind);
            self.run(
                "REPLACE INTO run_actions VALUES (?, ?, ?, ?, ?, ?)",
                params![
                    task,
                    action.number,
                    action.turn,
                    action.at.to_string(),
                    kind.as_str(),
                    action.text
                ],
            )?;
        }
        let Some(newest) = new_actions.last() else {
            return Ok(());
        };
        let statement = "DELETE FROM run_actions WHERE task = ? AND number <= ?";
        self.run(statement, params![task, newest.number.saturating_sub(MAX_ACTIONS_KEPT)])
    }

    /// The first `limit` of the actions with these numbers.
    pub fn run_actions(
        &self,
        task: i64,
        numbers: RangeInclusive<u64>,
        limit: usize,
    ) -> Result<Vec<RunAction>> {
        let query =
            format!("{SELECT_ACTIONS} AND number BETWEEN ?2 AND ?3 ORDER BY number LIMIT ?4");
        self.rows(&query, params![task, numbers.start(), numbers.end(), limit], read_action)
    }

    /// The last `limit` actions of one kind up to a number, newest first.
    pub fn newest_run_actions(
        &self,
        task: i64,
        kind: RunActionKind,
        up_to: u64,
        limit: usize,
    ) -> Result<Vec<RunAction>> {
        let query = format!(
            "{SELECT_ACTIONS} AND kind = ?2 AND number <= ?3 ORDER BY number DESC LIMIT ?4"
        );
        self.rows(&query, params![task, json!(kind).as_str(), up_to, limit], read_action)
    }

    pub fn mark_run_stopped(&self, task: i64) -> Result<()> {
        self.run("UPDATE runs SET is_stopped = 1 WHERE task = ? AND NOT is_stopped", [task])
    }

    /// Returns the task's last connection, and whether it has been stopped.
    pub fn connection<T: DeserializeOwned>(&self, branch: &Branch) -> Result<Option<(T, bool)>> {
        let query = "SELECT plan, is_stopped FROM connections JOIN tasks ON id = task WHERE is_current AND branch = ?";
        self.first_row(query, [branch.as_str()], |row| Ok((from_json(row, 0)?, row.get(1)?)))
    }

    pub fn save_connection(&self, task: i64, plan: &impl Serialize) -> Result<()> {
        self.run("REPLACE INTO connections VALUES (?, 0, ?)", params![task, to_json(plan)])
    }

    pub fn mark_connection_stopped(&self, branch: &Branch) -> Result<()> {
        let statement = "UPDATE connections SET is_stopped = 1
            WHERE NOT is_stopped AND task = (SELECT id FROM tasks WHERE is_current AND branch = ?)";
        self.run(statement, [branch.as_str()])
    }

    /// Drops all but a run's totals.
    pub fn remove_record_of_run(&self, task: i64) -> Result<()> {
        self.run("UPDATE runs SET is_stopped = 1, memory = '{}' WHERE task = ?", [task])?;
        self.run("DELETE FROM run_actions WHERE task = ?", [task])?;
        self.run("DELETE FROM connections WHERE task = ?", [task])
    }
}
