//! Which branches are tasks, and which one the owner means.

use std::collections::BTreeSet;

use postern_git::Branch;
use postern_relay::{Branches, Code, Depth, Share};
use postern_text::nearest;

use super::Tasks;
use crate::error::Result;
use crate::record::TaskRecord;
use crate::repo_snapshot::RepoSnapshot;
use crate::task::{PREFIX, Task};

impl Tasks<'_> {
    pub(super) fn snapshot(&self, branches: Branches) -> Result<RepoSnapshot> {
        let running: Vec<Share> =
            self.owner().running_shares()?.into_iter().map(|running| running.share).collect();
        let mut shares = running.clone();
        shares.extend(self.owner().last_started_shares()?.into_iter().map(|last| last.share));
        if !shares.iter().any(|share| share.depth == Depth::History) {
            shares.push(Share::of(self.settings.write.clone(), self.settings.read.clone()));
        }
        Ok(RepoSnapshot { branches, waiting: self.owner().waiting()?, shares, running })
    }

    /// Every task that has a branch, has held work, or is the owner's own and not yet pruned, by branch.
    pub fn list(&self) -> Result<Vec<Task>> {
        self.list_where(|_, _| true)
    }

    pub fn list_where(&self, is_wanted: impl Fn(&Branch, &Branches) -> bool) -> Result<Vec<Task>> {
        self.follow_journal()?;
        let mut records = self.store.records()?;
        let snapshot = self.snapshot(self.repository.branches()?)?;
        let held: BTreeSet<&Branch> =
            snapshot.waiting.iter().filter_map(|it| it.target.branch()).collect();
        records.retain(|branch, record| {
            record.is_assigned
                || snapshot.branches.tips.contains_key(branch)
                || held.contains(branch)
        });
        for branch in snapshot.branches.tips.keys().filter(|branch| snapshot.is_writable(branch)) {
            records.entry(branch.clone()).or_default();
        }
        records.retain(|branch, _| is_wanted(branch, &snapshot.branches));
        self.assess(records.into_iter().collect(), &snapshot)
    }

    /// The tasks that were merged and are no longer listed.
    pub fn merged_and_gone(&self, listed: &[Task]) -> Result<Vec<Task>> {
        let listed: BTreeSet<&Branch> = listed.iter().map(|task| &task.branch).collect();
        let mut unlisted: Vec<_> = self.store.records()?.into_iter().collect();
        unlisted.retain(|(branch, _)| !listed.contains(branch));
        let mut gone = self.assess(unlisted, &self.snapshot(self.repository.branches()?)?)?;
        gone.extend(
            self.store
                .former_records()?
                .into_iter()
                .map(|(branch, record)| Task::stored(branch, record)),
        );
        gone.retain(|task| task.merged_at().is_some());
        Ok(gone)
    }

    /// The branch of the task that the owner calls `fix` or `agent/fix`.
    pub fn branch_named(&self, name: &str) -> Result<Branch> {
        self.follow_journal()?;
        let snapshot = self.snapshot(self.repository.branches()?)?;
        let (exact, mut found) = (name.trim_start_matches("refs/heads/"), Vec::<Branch>::new());
        let short_for =
            (exact == name && !name.starts_with(PREFIX)).then(|| format!("{PREFIX}{name}"));
        for branch in
            [exact].into_iter().chain(short_for.as_deref()).filter_map(|it| it.parse().ok())
        {
            let is_task = snapshot.is_task(&branch) || self.store.record(&branch)?.is_some();
            found.extend(is_task.then_some(branch));
        }
        if let [one, other] = &found[..] {
            let (message, hint) = (
                format!("both {one} and {other} are tasks"),
                format!("write refs/heads/{one} or {other}"),
            );
            return Err(Code::InvalidInput.problem(message, hint).into());
        } else if let Some(branch) = found.pop() {
            return Ok(branch);
        }
        let tasks = self.list()?;
        let hint = match nearest(name.trim_start_matches(PREFIX), tasks.iter().map(Task::name)) {
            Some(known) => format!("did you mean {known}? `postern task list` shows them all"),
            None => "`postern task list` shows them, and `postern task add` makes one".to_owned(),
        };
        Err(Code::NotFound.problem(format!("there is no task named {name:.80}"), hint).into())
    }

    /// The task on a branch, even if it has been pruned.
    pub fn on(&self, branch: &Branch) -> Result<Task> {
        self.follow_journal()?;
        let record = self.store.record(branch)?;
        self.one(branch, record, self.repository.branches()?)
    }

    /// As [`Self::on`], at a moment when no landing is half done, so that every commit on the branch is accounted for.
    pub fn at_rest(&self, branch: &Branch) -> Result<Task> {
        let branches = self.owner().branches_at_rest()?;
        self.follow_journal()?;
        self.one(branch, self.store.record(branch)?, branches)
    }

    fn one(&self, branch: &Branch, record: Option<TaskRecord>, branches: Branches) -> Result<Task> {
        let snapshot = self.snapshot(branches)?;
        let record = record.or_else(|| snapshot.is_task(branch).then(TaskRecord::default));
        let task =
            self.assess(Vec::from_iter(record.map(|it| (branch.clone(), it))), &snapshot)?.pop();
        let hint = "the first commit that is sent to a branch makes it a task";
        Ok(task
            .ok_or_else(|| Code::NotFound.problem(format!("there is no task on {branch}"), hint))?)
    }
}
