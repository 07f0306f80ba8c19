//! Which branches are tasks, and which one the owner means.

use std::collections::{BTreeMap, BTreeSet};

use postern_git::Branch;
use postern_relay::{Branches, Code, Depth, OwnerHint, Share};
use postern_text::nearest;

use super::Tasks;
use crate::error::Result;
use crate::record::TaskRecord;
use crate::repo_snapshot::RepoSnapshot;
use crate::task::{BRANCH_PREFIX, Task, name_of};

/// The task that a submission was sent to.
pub struct SubmissionsTask {
    pub serial: i64,
    pub is_cleared_away: bool,
}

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
        let records = self.store.records()?;
        let snapshot = self.snapshot()?;
        let mut listed = listed_among(records, &snapshot, |record| record.is_assigned);
        listed.retain(|branch, _| is_wanted(branch, &snapshot.branches));
        self.assess(listed.into_iter().collect(), &snapshot)
    }

    /// As [`Self::list`], but one task at a time. That is slower, and a task that can't be read spoils no other.
    pub fn list_singly(&self) -> Result<Vec<(Branch, Result<Task>)>> {
        self.follow_journal()?;
        let (branches, snapshot) = self.listed_branches()?;
        let mut tasks = Vec::new();
        for branch in branches {
            let task = self
                .store
                .record(&branch)
                .and_then(|record| self.assess_one(&branch, record, &snapshot));
            tasks.push((branch, task));
        }
        Ok(tasks)
    }

    /// Returns the names of the tasks in [`Self::list`]. It reads no commit, so it is quick, and no broken task can stop it.
    pub fn names(&self) -> Result<Vec<String>> {
        let (branches, _) = self.listed_branches()?;
        Ok(branches.iter().map(|branch| name_of(branch).to_owned()).collect())
    }

    /// Returns the branches of the tasks in [`Self::list`], and the snapshot in which they were found.
    fn listed_branches(&self) -> Result<(Vec<Branch>, RepoSnapshot)> {
        let stored = self.store.branches_and_whether_assigned()?;
        let snapshot = self.snapshot()?;
        let listed = listed_among(stored, &snapshot, |is_assigned| *is_assigned);
        Ok((listed.into_keys().collect(), snapshot))
    }

    /// Lists the tasks that [`Self::list`] leaves out, oldest first: those that were pruned, and those whose branch is gone.
    pub fn list_gone<'b>(&self, listed: impl IntoIterator<Item = &'b Branch>) -> Result<Vec<Task>> {
        let listed: BTreeSet<&Branch> = listed.into_iter().collect();
        let mut unlisted = self.store.records()?;
        unlisted.retain(|branch, _| !listed.contains(branch));
        let mut gone = self.store.former_records()?;
        gone.extend(unlisted);
        gone.sort_by_key(|(_, record)| record.id);
        self.assess(gone, &self.snapshot()?)
    }

    /// Lists the branches of the unfinished tasks that come after this one, directly or not.
    pub fn unfinished_followers(&self, task: &Task) -> Result<Vec<Branch>> {
        let Some(id) = task.record.id else {
            return Ok(Vec::new());
        };
        let mut followers = self.store.descendants(id)?;
        followers
            .retain(|(_, record)| record.is_assigned && !record.is_closed && !record.is_merged);
        Ok(followers.into_iter().map(|(branch, _)| branch).collect())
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
        let names = self.names()?;
        let nearest =
            nearest(name.trim_start_matches(BRANCH_PREFIX), names.iter().map(String::as_str));
        let hint = OwnerHint::ListTasks { nearest: nearest.map(str::to_owned) };
        Err(Code::NotFound.problem(format!("there is no task named {name:.80}"), hint).into())
    }

    /// Returns the task on a branch, even if it has been pruned.
    pub fn on(&self, branch: &Branch) -> Result<Task> {
        self.follow_journal()?;
        let record = self.store.record(branch)?;
        self.assess_one(branch, record, &self.snapshot()?)
    }

    /// As [`Self::on`], and gives the task a serial if it has none yet.
    pub fn with_serial_on(&self, branch: &Branch) -> Result<Task> {
        let mut task = self.on(branch)?;
        task.record.id = Some(self.lasting_id_of(&task)?);
        Ok(task)
    }

    /// Returns the task that has this serial and this branch, even if a later task has its name.
    pub fn with_serial(&self, branch: &Branch, serial: i64) -> Result<Task> {
        self.follow_journal()?;
        match self.store.record_with_id(serial)? {
            Some((own_branch, record)) if own_branch == *branch => {
                self.assess_one(branch, Some(record), &self.snapshot()?)
            }
            _ => {
                let message = format!("there is no such task on {branch}");
                Err(Code::NotFound.problem(message, OwnerHint::ListTasks { nearest: None }).into())
            }
        }
    }

    /// Fails unless the task with this serial is still the one on the branch.
    pub fn require_current(&self, branch: &Branch, serial: i64) -> Result<()> {
        self.follow_journal()?;
        if self.store.record(branch)?.is_some_and(|record| record.id == Some(serial)) {
            return Ok(());
        }
        let message = format!("that task is gone, and {branch} is now another's");
        Err(Code::Conflict.problem(message, OwnerHint::ListTasks { nearest: None }).into())
    }

    pub fn task_of_submission(&self, number: u64) -> Result<Option<SubmissionsTask>> {
        self.follow_journal()?;
        let Some(serial) = self.store.task_of_submission(number)? else {
            return Ok(None);
        };
        let record = self.store.record_with_id(serial)?;
        Ok(record.map(|(_, record)| SubmissionsTask {
            serial,
            is_cleared_away: record.is_pruned || record.is_former,
        }))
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

/// Returns what is stored of each branch that is listed as a task.
fn listed_among<Stored: Default>(
    mut stored: BTreeMap<Branch, Stored>,
    snapshot: &RepoSnapshot,
    is_assigned: impl Fn(&Stored) -> bool,
) -> BTreeMap<Branch, Stored> {
    let tips = &snapshot.branches.tips;
    let with_held_work: BTreeSet<&Branch> =
        snapshot.waiting.iter().filter_map(|submission| submission.target.branch()).collect();
    stored.retain(|branch, record| {
        is_assigned(record) || tips.contains_key(branch) || with_held_work.contains(branch)
    });
    for branch in tips.keys() {
        if snapshot.is_writable(branch) {
            stored.entry(branch.clone()).or_default();
        }
    }
    stored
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
