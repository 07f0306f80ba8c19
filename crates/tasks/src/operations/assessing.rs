//! From stored records to tasks as they stand. While nothing moves, a fixed number of queries serves them all.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use postern_git::Branch;
use postern_relay::{Agent, Lease, State, Submission};

use super::Tasks;
use crate::check::{Check, CheckResult, CheckState};
use crate::error::Result;
use crate::record::TaskRecord;
use crate::repo_snapshot::RepoSnapshot;
use crate::store::CheckRun;
use crate::task::Task;

impl Tasks<'_> {
    /// Makes a task of each record, in the same order.
    pub(super) fn assess(
        &self,
        mut records: Vec<(Branch, TaskRecord)>,
        snapshot: &RepoSnapshot,
    ) -> Result<Vec<Task>> {
        let wanted = records.len();
        self.add_ancestors(&mut records)?;
        let mut tasks = with_tips_and_held_work(records, snapshot);
        self.note_owners_commits(&mut tasks)?;
        self.compare(&mut tasks)?;
        self.keep_final_changes(&mut tasks)?;

        let ids = || tasks.iter().filter_map(|task| task.record.id);
        let id_range = ids().min().unwrap_or_default()..=ids().max().unwrap_or_default();
        self.note_conversations(&mut tasks, id_range.clone())?;
        self.note_revoked_tokens(&mut tasks)?;
        let mut agents_runs = self.store.runs(id_range.clone())?;
        let mut runs_by_task: HashMap<i64, Vec<CheckRun>> = HashMap::new();
        for (id, run) in self.store.check_runs(id_range)? {
            runs_by_task.entry(id).or_default().push(run);
        }
        let conditions: Vec<String> = self
            .settings
            .checks
            .iter()
            .map(|check| check.conditions(&self.settings.sandbox))
            .collect();
        for task in &mut tasks {
            let mut runs = Vec::new();
            if let Some(id) = task.record.id {
                runs = runs_by_task.remove(&id).unwrap_or_default();
                task.run = agents_runs.remove(&id);
                if let Some(run) = &mut task.run {
                    self.note_liveness(id, run);
                }
            }
            let checks = self.settings.checks.iter().zip(&conditions);
            task.checks = checks
                .map(|(check, conditions)| result_of(check, conditions, &runs, task))
                .collect();
        }
        self.link_parents(&mut tasks)?;
        tasks.truncate(wanted);
        self.note_kept_branches(&mut tasks, snapshot)?;
        Ok(tasks)
    }

    /// Says what each task's conversation leaves for the owner to do.
    fn note_conversations(&self, tasks: &mut [Task], id_range: RangeInclusive<i64>) -> Result<()> {
        let unread_by_task = self.store.count_unread(id_range.clone())?;
        let with_open_questions = self.store.with_open_questions(id_range)?;
        let pending_by_task = self.store.count_pending()?;
        for task in tasks {
            let Some(id) = task.record.id else { continue };
            let unread = unread_by_task.get(&id).copied().unwrap_or_default();
            task.unread = unread.count;
            task.has_unread_question = unread.has_question;
            task.has_open_question = with_open_questions.contains(&id);
            task.pending_comments = pending_by_task.get(&id).copied().unwrap_or_default();
            if let Some(held) = task.held.last() {
                task.is_asked_to_change = self.store.has_owner_commented_since(id, held.number)?;
            }
        }
        Ok(())
    }

    /// A task that the owner handed out is cut off once neither its agent's token is left, nor any that was made for it.
    fn note_revoked_tokens(&self, tasks: &mut [Task]) -> Result<()> {
        let needs_token = |task: &Task| task.record.is_assigned && !task.is_over();
        if !tasks.iter().any(needs_token) {
            return Ok(());
        }
        let mut tokens = self.repository.tokens().list()?;
        tokens.retain(|token| !token.is_expired());
        let names: HashSet<&str> = tokens.iter().map(|token| token.name.as_str()).collect();
        for task in tasks.iter_mut().filter(|task| needs_token(task)) {
            let has_agents_token =
                task.agent().is_some_and(|agent| agent == Agent::STDIO || names.contains(agent));
            task.is_cut_off =
                !has_agents_token && !tokens.iter().any(|token| token.writes_only(&task.branch));
        }
        Ok(())
    }
}

fn with_tips_and_held_work(
    records: Vec<(Branch, TaskRecord)>,
    snapshot: &RepoSnapshot,
) -> Vec<Task> {
    let branches = &snapshot.branches;
    let default_branch = snapshot.default_branch();
    let mut held_by_branch: HashMap<&str, Vec<Submission>> = HashMap::new();
    for submission in &snapshot.waiting {
        if submission.state == State::Held {
            held_by_branch.entry(submission.target.as_str()).or_default().push(submission.clone());
        }
    }
    let mut tasks = Vec::new();
    for (branch, record) in records {
        let mut task = Task::from_record(branch, record);
        if task.record.is_former {
            tasks.push(task);
            continue;
        }
        if task.base.is_none() {
            match branches.bases.of(&task.branch).first() {
                Some(lost_base) => task.lost_base = Some(lost_base.clone()),
                None => task.base = default_branch.clone(),
            }
        }
        task.tip = branches.tips.get(&task.branch).copied();
        task.base_tip = task.base.as_ref().and_then(|base| branches.tips.get(base).copied());
        task.held = held_by_branch.remove(task.branch.as_str()).unwrap_or_default();
        tasks.push(task);
    }
    tasks
}

/// Says how a check stands, from the task's runs of all checks.
fn result_of(check: &Check, conditions: &str, runs: &[CheckRun], task: &Task) -> CheckResult {
    let mut result = CheckResult {
        check: check.clone(),
        state: CheckState::NotRun,
        older_failure: None,
        run: None,
        tree: None,
    };
    let own_runs = runs.iter().filter(|run| run.is_of(check, conditions));
    for run in own_runs.clone() {
        if tested_what_would_be_merged(run, task)
            && let Some(state) = state_of(run)
        {
            result.state = state;
            result.run = Some(run.id);
            result.tree = Some(run.tested.tree);
            return result;
        }
    }
    let mut runs_on_same_work = own_runs.filter(|run| Some(run.tested.tip) == task.tip);
    if let Some(last) = runs_on_same_work.find(|run| run.has_passed.is_some())
        && last.has_passed == Some(false)
    {
        result.older_failure = Some(last.id);
    }
    result
}

/// A result belongs to the tree that was tested. The two commits stand for it too, since only a check's own merge
/// may run the owner's drivers.
fn tested_what_would_be_merged(run: &CheckRun, task: &Task) -> bool {
    let Some(comparison) = &task.comparison else {
        return false;
    };
    let tested = &run.tested;
    comparison.tree == Some(tested.tree)
        || (comparison.ground() == tested.base && comparison.tip == tested.tip)
}

/// Returns `None` for a run whose process ended without a result.
fn state_of(run: &CheckRun) -> Option<CheckState> {
    match run.has_passed {
        Some(true) => Some(CheckState::Passed),
        Some(false) => Some(CheckState::Failed),
        None if run.folder.as_deref().is_some_and(Lease::is_taken) => Some(CheckState::Running),
        None => None,
    }
}
