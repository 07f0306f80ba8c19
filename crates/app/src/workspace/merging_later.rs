//! A merge that waits for its checks, while the owner goes on with other things.

use postern_relay::Code;
use postern_tasks::{CheckWatcher, ConversationMark, FailedMerge, MergeRequest, UnsandboxedChecks};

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
    mark: ConversationMark,
}

impl Workspace {
    /// Returns `None` if there is no check to wait for. It fails if anything else would stop the merge.
    pub fn plan_waiting_merge(
        &self,
        request: &MergeRequest,
        task_serial: i64,
    ) -> Result<Option<WaitingMerge>> {
        let mark = self.tasks_for_records()?.mark_conversation(task_serial)?;
        if request.ignores_checks || !self.has_checks_to_run(request)? {
            return Ok(None);
        }
        Ok(Some(WaitingMerge { request: request.clone(), task_serial, mark }))
    }

    /// Runs every check that has no result, and then merges, unless the merge has been called off meanwhile.
    pub fn check_and_merge(
        &self,
        merge: &WaitingMerge,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<MergeOutcome> {
        self.require_still_wanted(merge)?;
        let mut rounds = 0;
        while self.has_checks_to_run(&merge.request)? {
            if rounds == MAX_ROUNDS_OF_CHECKS {
                let message = "its base kept moving while the checks ran";
                return Err(Code::Conflict
                    .error(message, "merge it again once that has settled")
                    .into());
            }
            rounds += 1;
            let ran = self.run_checks_for_merge(&merge.request, UnsandboxedChecks::Run, watcher);
            // If that is why the checks were ended, it is the better thing to say.
            self.require_still_wanted(merge)?;
            ran?;
        }
        if watcher.wants_to_stop() {
            self.require_still_wanted(merge)?;
            return Err(Code::Conflict
                .error("it was called off", "merge it again when you want to")
                .into());
        }
        self.merge(&merge.request)
    }

    /// Fails once anyone has commented on the task, sent work for it or changed it.
    pub fn require_still_wanted(&self, merge: &WaitingMerge) -> Result<()> {
        let tasks = self.tasks_for_records()?;
        tasks.require_current(&merge.request.branch, merge.task_serial)?;
        Ok(tasks.require_no_second_thoughts(&merge.mark)?)
    }

    /// Makes the task need its owner, who may think that it is merged. `None` ends that.
    pub fn set_failed_merge(&self, task_serial: i64, failed: Option<&FailedMerge>) -> Result<()> {
        Ok(self.tasks_for_records()?.set_failed_merge(task_serial, failed)?)
    }

    fn has_checks_to_run(&self, request: &MergeRequest) -> Result<bool> {
        let tasks = self.tasks_under(&self.settings()?.with_whole_sandbox()?)?;
        let (_, due) = tasks.checks_due_for_merge(request, UnsandboxedChecks::Run)?;
        Ok(!due.is_empty())
    }
}
