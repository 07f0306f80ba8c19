//! Finding what a task's agent should hear of and hasn't. Each thing is found once.

use postern_relay::{Branch, Id, PathPatterns, Tips, digest};
use postern_tasks::{
    Author, CheckResult, CheckState, ParentState, Task, TaskEntry, TaskEntryKind, Tasks,
};

use super::memory::{Feedback, Landing, Memory};
use crate::error::Result;
use crate::workspace::Workspace;

/// How much of the end of a check's output a prompt has.
const MAX_OUTPUT_SIZE: usize = 16 << 10;
const MAX_FAILURES_REMEMBERED: usize = 100;

pub struct FeedbackSearch<'a> {
    pub workspace: &'a Workspace,
    pub tasks: &'a Tasks<'a>,
    pub exempt_paths: &'a PathPatterns,
    /// The agent sees all that a sandboxed check does, so such a check's output can tell it nothing more.
    pub is_in_own_sandbox: bool,
}

impl FeedbackSearch<'_> {
    /// Adds all that is new to what is pending, and returns the task as it was found.
    pub fn collect(&self, branch: &Branch, memory: &mut Memory) -> Result<Task> {
        let task = self.collect_from_conversation(branch, memory)?;
        // Until the owner says what it is to build on, there is nothing to mend it against.
        if task.is_parent_dropped() {
            return Ok(task);
        }
        collect_conflict(&task, memory);
        collect_parents_move(&task, memory);
        for result in task.checks.iter().filter(|result| result.state == CheckState::Failed) {
            self.collect_failure(&task, result, memory)?;
        }
        Ok(task)
    }

    /// As [`Self::collect`], but it leaves out what depends on the task's code, which is about to change.
    pub fn collect_from_conversation(&self, branch: &Branch, memory: &mut Memory) -> Result<Task> {
        let mut tip_at_rest = None;
        loop {
            let conversation = self.tasks.read(branch, memory.collected_up_to, usize::MAX)?;
            let task = conversation.task;
            if memory.known_tip.is_none() {
                skip_what_was_answered(&conversation.entries, memory);
            }
            let is_first_search = memory.known_tip.is_none();
            drop_outdated_holds(&task, memory);
            for entry in &conversation.entries {
                collect_entry(&task, entry, memory);
                self.pass_over_revert(entry, memory);
            }
            memory.collected_up_to = conversation.cursor;
            if is_first_search {
                memory.known_tip = task.tip;
            }
            let (Some(from), Some(to)) = (memory.known_tip, task.tip) else {
                return Ok(task);
            };
            if from == to {
                return Ok(task);
            }
            if tip_at_rest == Some(to) {
                note_move(from, to, memory);
                return Ok(task);
            }
            // A landing moves the branch before the conversation has it.
            tip_at_rest = self.tasks.at_rest(branch)?.tip;
        }
    }

    /// An undo is told as such, so its commit isn't told again as a change by hand.
    fn pass_over_revert(&self, entry: &TaskEntry, memory: &mut Memory) {
        let objects = || self.workspace.repository().objects();
        if entry.kind == TaskEntryKind::Undone
            && let Ok(undone) = self.workspace.owner().submission(entry.submission)
            && let Some(revert) = undone.revert
            && objects()
                .commit(revert)
                .is_ok_and(|commit| commit.parents.first().copied() == memory.known_tip)
        {
            memory.known_tip = Some(revert);
        }
    }

    fn collect_failure(
        &self,
        task: &Task,
        result: &CheckResult,
        memory: &mut Memory,
    ) -> Result<()> {
        // It is the same failure for as long as only the base moves.
        let tip = task.tip.map(String::from).unwrap_or_default();
        let key = digest([&result.check.name, &result.check.run, &tip]);
        if !task.has_work() || memory.told_failures.contains(&key) {
            return Ok(());
        }
        let mut output = None;
        if self.may_show_output(task, result)
            && let Some(report) = self.tasks.report_of(result)?
        {
            let start =
                report.log.ceil_char_boundary(report.log.len().saturating_sub(MAX_OUTPUT_SIZE));
            let failure = report.failure.unwrap_or_default();
            output = Some(format!("{}\n[{failure}]", report.log[start..].trim_end()));
        }
        memory.pending.push(Feedback::FailedCheck { name: result.check.name.clone(), output });
        memory.told_failures.insert(0, key);
        memory.told_failures.truncate(MAX_FAILURES_REMEMBERED);
        Ok(())
    }

    fn may_show_output(&self, task: &Task, result: &CheckResult) -> bool {
        if result.check.show_output {
            return true;
        }
        // A check has all of the base and of the tasks below, while the gate stops at a likely secret (invariant 15).
        let is_all_shared =
            |tips: Tips| self.workspace.owner().check_for_secrets(tips, self.exempt_paths).is_ok();
        self.is_in_own_sandbox
            && result.check.is_sandboxed
            && self.tasks.tips_in_checks(task).is_ok_and(is_all_shared)
    }
}

/// Another agent may have worked on the task before. What came before it last asked for review is only history.
fn skip_what_was_answered(entries: &[TaskEntry], memory: &mut Memory) {
    if let Some(request) = entries.iter().rfind(|entry| entry.kind == TaskEntryKind::Ready) {
        memory.answered_up_to = request.id;
    }
}

fn collect_entry(task: &Task, entry: &TaskEntry, memory: &mut Memory) {
    use TaskEntryKind::*;

    if let (Landed | Accepted, Some(commit)) = (entry.kind, entry.commit) {
        memory.note_landing(Landing { entry: entry.id, commit });
    }
    let is_owners_word = match entry.kind {
        Comment => entry.author == Author::Owner && !entry.is_resolved,
        Rejected | Undone | Reopened | Edited | Retargeted => true,
        _ => false,
    };
    if is_owners_word || entry.kind == Accepted {
        memory.unattended_turns = 0;
        memory.told_push_failure = None;
    }
    if entry.kind == Rejected {
        memory.told_hold = None;
    }
    if entry.id <= memory.answered_up_to {
        return;
    }
    if is_owners_word {
        memory.pending.push(Feedback::Entry(entry.id));
    } else if entry.kind == Held {
        collect_hold(task, entry, memory);
    }
}

/// Later work is held for the same reasons as what it builds on, and under review all work is. That is no news.
fn collect_hold(task: &Task, entry: &TaskEntry, memory: &mut Memory) {
    let Some(held) = task.held.iter().find(|held| Some(held.number) == entry.submission) else {
        return;
    };
    let reasons = digest(held.findings.iter().map(|finding| {
        format!("{} {}", finding.cause, finding.path.as_deref().unwrap_or_default())
    }));
    if memory.told_hold.replace(reasons.clone()) != Some(reasons) {
        memory.pending.push(Feedback::Hold { entry: entry.id, submission: held.number });
    }
}

/// A turn that was cut off keeps all that began it.
fn drop_outdated_holds(task: &Task, memory: &mut Memory) {
    let is_outdated = |feedback: &Feedback| match feedback {
        Feedback::Hold { submission, .. } => {
            !task.held.iter().any(|held| held.number == *submission)
        }
        _ => false,
    };
    if !memory.is_in_turn && memory.pending.iter().any(is_outdated) {
        memory.pending.retain(|feedback| !is_outdated(feedback));
        memory.told_hold = None;
    }
}

fn note_move(from: Id, to: Id, memory: &mut Memory) {
    memory.pending.push(Feedback::BranchMoved { from, to });
    memory.known_tip = Some(to);
    memory.unattended_turns = 0;
}

/// A conflict is the same one for as long as it has the same paths and the task has not caught up with its base.
fn collect_conflict(task: &Task, memory: &mut Memory) {
    let Some(comparison) = &task.comparison else {
        return;
    };
    // A task that waits for another can only keep up with that.
    let (Some(paths), None) = (&comparison.conflicts, task.awaited_parent()) else {
        memory.told_conflict = None;
        return;
    };
    let key = digest(paths.iter().cloned().chain(comparison.fork.map(String::from)));
    if memory.told_conflict.as_ref() != Some(&key) {
        memory.told_conflict = Some(key);
        memory.pending.push(Feedback::Conflict { paths: paths.clone() });
    }
}

/// The agent is told once its parent's own agent has come to rest, and not at each of that one's pushes.
fn collect_parents_move(task: &Task, memory: &mut Memory) {
    let is_pending = |feedback: &Feedback| *feedback == Feedback::ParentMoved;
    if !task.is_behind_parent {
        memory.told_parent = None;
        memory.pending.retain(|feedback| !is_pending(feedback));
        return;
    }
    let Some(parent) = &task.parent else {
        return;
    };
    let key = match parent.state {
        ParentState::Changing => return,
        ParentState::Merged => "merged".to_owned(),
        _ => parent.tip.map(String::from).unwrap_or_default(),
    };
    let is_news = memory.told_parent.replace(key.clone()) != Some(key);
    // What it is told of a conflict has the same command.
    if is_news && memory.told_conflict.is_none() && !memory.pending.iter().any(is_pending) {
        memory.pending.push(Feedback::ParentMoved);
    }
}
