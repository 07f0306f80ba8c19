//! Which branches are tasks, and which one the owner means.

use std::collections::BTreeSet;

use postern_git::Branch;
use postern_relay::{Branches, Code, Depth, OwnerHint, Share};
use postern_text::nearest;

use super::Tasks;
use crate::error::Result;
use crate::record::TaskRecord;
use crate::repo_snapshot::RepoSnapshot;
use crate::task::{BRANCH_PREFIX, Task};

impl Tasks<'_> {
    pub(super) fn snapshot(&self) -> Result<RepoSnapshot> {
        self.snapshot_with(self.repository.branches()?)
    }

    fn snapshot_with(&self, branches: Branches) -> Result<RepoSnapshot> {
        let owner = self.owner();
        let running: Vec<Share> =
            owner.running_shares()?.into_iter().map(|running| running.share).collect();
        let mut shares = running.clone();
        shares.extend(owner.last_started_shares()?.into_iter().map(|started| started.share));
        if !shares.iter().any(|share| share.depth == Depth::History) {
            shares.push(Share::of(self.settings.write.clone(), self.settings.read.clone()));
        }
        Ok(RepoSnapshot { branches, waiting: owner.waiting()?, shares, running })
    }

    /// Lists every task that has a branch, has held work, or is the owner's own and not yet pruned, by branch.
    pub fn list(&self) -> Result<Vec<Task>> {
        self.list_where(|_, _| true)
    }

    pub fn list_where(&self, is_wanted: impl Fn(&Branch, &Branches) -> bool) -> Result<Vec<Task>> {
        self.follow_journal()?;
        let mut records = self.store.records()?;
        let snapshot = self.snapshot()?;
        let tips = &snapshot.branches.tips;
        let with_held_work: BTreeSet<&Branch> =
            snapshot.waiting.iter().filter_map(|submission| submission.target.branch()).collect();
        records.retain(|branch, record| {
            record.is_assigned || tips.contains_key(branch) || with_held_work.contains(branch)
        });
        for branch in tips.keys() {
            if snapshot.is_writable(branch) {
                records.entry(branch.clone()).or_default();
            }
        }
        records.retain(|branch, _| is_wanted(branch, &snapshot.branches));
        self.assess(records.into_iter().collect(), &snapshot)
    }

    /// Lists the tasks that [`Self::list`] leaves out, oldest first: those that were pruned, and those whose branch is gone.
    pub fn list_gone(&self, listed: &[Task]) -> Result<Vec<Task>> {
        let listed: BTreeSet<&Branch> = listed.iter().map(|task| &task.branch).collect();
        let mut unlisted = self.store.records()?;
        unlisted.retain(|branch, _| !listed.contains(branch));
        let mut gone = self.store.former_records()?;
        gone.extend(unlisted);
        gone.sort_by_key(|(_, record)| record.id);
        self.assess(gone, &self.snapshot()?)
    }

    pub fn submission_numbers(&self, task: &Task) -> Result<BTreeSet<u64>> {
        task.record.id.map_or(Ok(BTreeSet::new()), |id| self.store.submissions(id))
    }

    /// Returns the branch of the task that the owner calls `fix` or `agent/fix`.
    pub fn branch_named(&self, name: &str) -> Result<Branch> {
        self.follow_journal()?;
        let snapshot = self.snapshot()?;
        let mut found = Vec::new();
        for branch in branches_meant_by(name) {
            if snapshot.is_task(&branch) || self.store.record(&branch)?.is_some() {
                found.push(branch);
            }
        }
        if let [one, other] = &found[..] {
            let message = format!("both {one} and {other} are tasks");
            let hint = format!("write refs/heads/{one} or {other}");
            return Err(Code::InvalidInput.problem(message, hint).into());
        }
        if let Some(branch) = found.pop() {
            return Ok(branch);
        }
        let tasks = self.list()?;
        let nearest = nearest(name.trim_start_matches(BRANCH_PREFIX), tasks.iter().map(Task::name));
        let hint = OwnerHint::ListTasks { nearest: nearest.map(str::to_owned) };
        Err(Code::NotFound.problem(format!("there is no task named {name:.80}"), hint).into())
    }

    /// Returns the task on a branch, even if it has been pruned.
    pub fn on(&self, branch: &Branch) -> Result<Task> {
        self.follow_journal()?;
        let record = self.store.record(branch)?;
        self.assess_one(branch, record, &self.snapshot()?)
    }

    /// As [`Self::on`], at a moment when no landing is half done, so that every commit on the branch is accounted for.
    pub fn at_rest(&self, branch: &Branch) -> Result<Task> {
        let branches = self.owner().branches_at_rest()?;
        self.follow_journal()?;
        let record = self.store.record(branch)?;
        self.assess_one(branch, record, &self.snapshot_with(branches)?)
    }

    fn assess_one(
        &self,
        branch: &Branch,
        record: Option<TaskRecord>,
        snapshot: &RepoSnapshot,
    ) -> Result<Task> {
        if record.is_some() || snapshot.is_task(branch) {
            let records = vec![(branch.clone(), record.unwrap_or_default())];
            if let Some(task) = self.assess(records, snapshot)?.pop() {
                return Ok(task);
            }
        }
        let hint = "the first commit that is sent to a branch makes it a task";
        Err(Code::NotFound.problem(format!("there is no task on {branch}"), hint).into())
    }
}

/// Returns the branch of exactly that name and, if the name could be short for one under `agent/`, that one too.
fn branches_meant_by(name: &str) -> Vec<Branch> {
    let exact = name.trim_start_matches("refs/heads/");
    let mut spellings = vec![exact.to_owned()];
    if exact == name && !name.starts_with(BRANCH_PREFIX) {
        spellings.push(format!("{BRANCH_PREFIX}{name}"));
    }
    spellings.iter().filter_map(|spelling| spelling.parse().ok()).collect()
}
