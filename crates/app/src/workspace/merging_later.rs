//! A merge that waits for its checks, while the owner goes on with other things.

use postern_relay::{Code, Id};
use postern_tasks::{CheckWatcher, MergeRequest, UnsandboxedChecks};

use super::Workspace;
use super::merging::MergeOutcome;
use crate::error::Result;

/// The checks are run again if the base moves meanwhile, but not for ever.
const MAX_ROUNDS_OF_CHECKS: usize = 5;

/// The owner's word to merge a task as it stood when they gave it.
#[derive(Clone)]
pub struct WaitingMerge {
    request: MergeRequest,
    task_serial: i64,
    last_word: u64,
}

impl WaitingMerge {
    /// Returns the commit that is to be merged, if the owner was shown one.
    pub fn tip(&self) -> Option<Id> {
        self.request.expected_tip
    }
}

impl Workspace {
    /// Returns `None` if there is no check to wait for. It fails if anything else would stop the merge.
    pub fn plan_waiting_merge(
        &self,
        request: &MergeRequest,
        task_serial: i64,
    ) -> Result<Option<WaitingMerge>> {
        let last_word = self.tasks_for_records()?.last_word_on(task_serial)?;
        if request.ignores_checks || !self.has_checks_to_run(request)? {
            return Ok(None);
        }
        Ok(Some(WaitingMerge { request: request.clone(), task_serial, last_word }))
    }

    /// Runs every check that has no result, and then merges, unless anyone has commented on the task or changed it meanwhile.
    pub fn check_and_merge(
        &self,
        merge: &WaitingMerge,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<MergeOutcome> {
        for _ in 0..MAX_ROUNDS_OF_CHECKS {
            let has_checks_to_run = self.has_checks_to_run(&merge.request)?;
            self.require_still_wanted(merge, watcher)?;
            if !has_checks_to_run {
                return self.merge(&merge.request);
            }
            self.run_checks_for_merge(&merge.request, UnsandboxedChecks::Run, watcher)?;
        }
        let message = "its base kept moving while the checks ran";
        Err(Code::Conflict.error(message, "merge it again once that has settled").into())
    }

    fn has_checks_to_run(&self, request: &MergeRequest) -> Result<bool> {
        let tasks = self.tasks_under(&self.settings()?.with_whole_sandbox()?)?;
        let (_, due) = tasks.checks_due_for_merge(request, UnsandboxedChecks::Run)?;
        Ok(!due.is_empty())
    }

    fn require_still_wanted(&self, merge: &WaitingMerge, watcher: &dyn CheckWatcher) -> Result<()> {
        let tasks = self.tasks_for_records()?;
        tasks.require_current(&merge.request.branch, merge.task_serial)?;
        if watcher.wants_to_stop() {
            return Err(Code::Conflict
                .error("the merge was called off", "merge it again when you want to")
                .into());
        }
        if tasks.last_word_on(merge.task_serial)? != merge.last_word {
            let message = "the task had a comment or was changed while the checks ran";
            return Err(Code::Conflict
                .error(message, "read that, and merge it again if you still want to")
                .into());
        }
        Ok(())
    }
}
