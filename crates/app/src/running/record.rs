//! Reading a run's record a part at a time, as a page does.

use std::ops::RangeInclusive;

use postern_tasks::{RunAction, RunActionKind};

use crate::error::Result;
use crate::views::{RunRecord, RunView, TurnView};
use crate::workspace::Workspace;

/// How many turns one outline has.
const MAX_TURNS: usize = 30;

impl Workspace {
    /// Returns the outline of the newest turns, or of those up to the action with the number `up_to`.
    pub fn run_record(
        &self,
        task_serial: i64,
        run: &RunView,
        up_to: Option<u64>,
    ) -> Result<RunRecord> {
        let tasks = self.tasks_for_records()?;
        let newest = run.last_action.as_ref().map_or(0, |action| action.number);
        let mut last = up_to.map_or(newest, |number| number.min(newest));
        let mut turns = Vec::new();
        for start in tasks.newest_run_actions(task_serial, RunActionKind::Turn, last, MAX_TURNS)? {
            let actions = start.number + 1..=last;
            last = start.number.saturating_sub(1);
            turns.push(TurnView { start: Some(start), actions });
        }
        let mut earlier = None;
        if let Some(oldest) = tasks.run_actions(task_serial, 0..=last, 1)?.pop() {
            if turns.len() < MAX_TURNS {
                turns.push(TurnView { start: None, actions: oldest.number..=last });
            } else {
                earlier = Some(last);
            }
        }

        let settings = self.settings_or_defaults();
        let mut refused_hosts = run.blocked.clone();
        refused_hosts.retain(|host| !settings.sandbox.allows_entry(host));
        Ok(RunRecord {
            turns,
            earlier,
            plan: tasks.newest_run_actions(task_serial, RunActionKind::Plan, newest, 1)?.pop(),
            max_tokens: settings.run.max_tokens(),
            line_to_allow: settings.sandbox.line_to_allow(&refused_hosts),
            refused_hosts,
        })
    }

    /// Returns those of the actions with these numbers that the record still has.
    pub fn run_actions(
        &self,
        task_serial: i64,
        numbers: RangeInclusive<u64>,
    ) -> Result<Vec<RunAction>> {
        let count = numbers.clone().count();
        Ok(self.tasks_for_records()?.run_actions(task_serial, numbers, count)?)
    }
}
