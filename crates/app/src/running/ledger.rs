//! All that a run stores, as it stands in memory: its status, its memory, and the record of what its agent does.

use jiff::Timestamp;
use postern_relay::Branch;
use postern_tasks::{
    Author, RunAction, RunActionKind, RunClaim, RunProblem, RunProgress, RunState, RunStatus, Task,
    TaskEntry, Update,
};

use super::memory::Memory;
use crate::error::{Error, Result};
use crate::news::News;
use crate::workspace::Workspace;

/// Longer text is recorded in parts.
const MAX_ACTION_SIZE: usize = 2000;
const MAX_ACTIONS_UNSAVED: usize = 200;

pub struct Ledger {
    pub status: RunStatus,
    pub memory: Memory,
    workspace: Workspace,
    claim: RunClaim,
    saved_status: RunStatus,
    saved_memory: Memory,
    unsaved_actions: Vec<RunAction>,
    last_action_number: u64,
}

impl Ledger {
    pub fn open(workspace: &Workspace, claim: RunClaim) -> Result<Self> {
        let tasks = workspace.tasks_for_records()?;
        let run = tasks.run_of(claim.task_serial())?;
        let memory: Memory = tasks.run_memory(&claim)?;
        let last_action = run.as_ref().and_then(|run| run.last_action.as_ref());
        let last_action_number = last_action.map_or(0, |action| action.number);
        let status = run.map(|run| run.status).unwrap_or_default();
        Ok(Self {
            saved_status: status.clone(),
            saved_memory: memory.clone(),
            status,
            memory,
            workspace: workspace.clone(),
            claim,
            unsaved_actions: Vec::new(),
            last_action_number,
        })
    }

    pub fn task_serial(&self) -> i64 {
        self.claim.task_serial()
    }

    /// `problem` is why the run needs its owner, if it does.
    pub fn set_state(&mut self, state: RunState, problem: Option<&Error>) {
        self.status.state = state;
        self.status.problem = problem
            .map(|error| RunProblem { message: error.to_string(), hint: error.hint.clone() });
    }

    pub fn record(&mut self, kind: RunActionKind, text: &str) {
        let mut rest = text.trim_end().trim_start_matches('\n');
        while !rest.is_empty() {
            let (part, after) = rest.split_at(end_of_part(rest));
            rest = after;
            self.last_action_number += 1;
            let action = RunAction {
                number: self.last_action_number,
                turn: self.status.turns,
                at: Timestamp::now(),
                kind,
                text: part.trim_end_matches('\n').to_owned(),
            };
            self.workspace.reporter().tell(News::RunAction(&action));
            self.unsaved_actions.push(action);
        }
    }

    pub fn note(&mut self, text: &str) {
        self.record(RunActionKind::Note, text);
    }

    pub fn warn(&mut self, error: &Error) {
        let hint = error.hint.as_ref().map(|hint| format!("\n{hint}")).unwrap_or_default();
        self.record(RunActionKind::Warning, &format!("{error}{hint}"));
    }

    pub fn has_much_to_save(&self) -> bool {
        self.unsaved_actions.len() >= MAX_ACTIONS_UNSAVED
    }

    /// Stores whatever has changed. A step of the run is synced, and what only the owner watches is not.
    pub fn save(&mut self) -> Result<()> {
        let is_step = self.memory != self.saved_memory
            || self.status.state != self.saved_status.state
            || self.status.has_unsent_work != self.saved_status.has_unsent_work
            || self.status.problem != self.saved_status.problem;
        if is_step {
            self.workspace.tasks_for_records()?.save_run(&self.claim, self.progress())?;
        } else if self.status != self.saved_status || !self.unsaved_actions.is_empty() {
            self.workspace.tasks_for_records()?.save_run_quietly(&self.claim, self.progress())?;
        } else {
            return Ok(());
        }
        self.note_saved();
        Ok(())
    }

    /// Writes to the task as its agent and forgets the ended turn, both or neither.
    pub fn conclude_turn(
        &mut self,
        branch: &Branch,
        author: &Author,
        update: &Update,
    ) -> Result<(Task, Vec<TaskEntry>)> {
        let memory = Memory { ended_turn: None, ..self.memory.clone() };
        let progress = RunProgress { memory: &memory, ..self.progress() };
        let updated = self.workspace.tasks()?.update_for_run(
            branch,
            author,
            update,
            &self.claim,
            progress,
        )?;
        self.memory = memory;
        self.note_saved();
        Ok(updated)
    }

    fn progress(&self) -> RunProgress<'_, Memory> {
        RunProgress {
            status: &self.status,
            memory: &self.memory,
            new_actions: &self.unsaved_actions,
        }
    }

    fn note_saved(&mut self) {
        self.saved_status.clone_from(&self.status);
        self.saved_memory.clone_from(&self.memory);
        self.unsaved_actions.clear();
    }
}

/// Returns where the first part of a text ends: after a line, if one ends soon enough.
fn end_of_part(text: &str) -> usize {
    if text.len() <= MAX_ACTION_SIZE {
        return text.len();
    }
    let limit = text.floor_char_boundary(MAX_ACTION_SIZE);
    text[..limit].rfind('\n').map_or(limit, |line_end| line_end + 1)
}
