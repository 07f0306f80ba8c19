//! Bringing what the journal says into the conversations, so that a task has one history and one cursor.
//!
//! The gate writes only its journal. Whoever next reads or changes a task copies the news in first.

use postern_git::{Branch, Objects};
use postern_relay::{State, Submission, redact};

use super::Tasks;
use crate::comparison::subject_of;
use crate::entry::{Author, TaskEntry, TaskEntryKind};
use crate::error::Result;
use crate::record::TaskRecord;

impl Tasks<'_> {
    /// Copies the journal's news into the conversations. That isn't synced, since it can be done again.
    pub(super) fn follow_journal(&self) -> Result<()> {
        self.settle_interrupted_adds()?;
        let position = self.store.journal_position()?;
        let (mut news, mut end) = self.owner().news_since(&position)?;
        if news.is_empty() {
            return Ok(());
        }
        self.store.write_unsynced(|| {
            // Another process may have got there first.
            let now = self.store.journal_position()?;
            if now != position {
                (news, end) = self.owner().news_since(&now)?;
            }
            for submission in &news {
                if let Some(branch) = submission.target.branch() {
                    self.take_in(&self.objects, branch, submission)?;
                }
            }
            self.store.set_journal_position(&end)
        })
    }

    fn take_in(&self, objects: &Objects, branch: &Branch, submission: &Submission) -> Result<()> {
        // An agent can be refused any name at all, or a branch that is another's.
        if submission.state == State::Refused
            && (submission.new.is_none() || self.store.record(branch)?.is_none())
        {
            return Ok(());
        }
        let entry = entry_of(submission);
        let is_over = |record: TaskRecord| record.is_pruned && record.active_at <= Some(entry.at);
        if submission.old.is_none() && self.store.record(branch)?.is_some_and(is_over) {
            self.store.retire(branch)?;
        }
        self.store.change(branch, |task, record| {
            if let Some(added) = self.store.add(task, &entry)? {
                self.store.set_base_tip(added, submission.base_tip)?;
                record.active_at = record.active_at.max(Some(entry.at));
                apply(objects, record, entry.kind, submission);
            }
            Ok(())
        })
    }
}

fn entry_of(submission: &Submission) -> TaskEntry {
    let agent = Author::Agent(submission.agent.clone());
    let subject = submission.subject.clone();
    let mut findings = subject.clone();
    for finding in &submission.findings {
        findings += &format!("\n{finding}");
    }
    let reason = submission.reason.clone().unwrap_or_default();
    let entry = match submission.state {
        State::Landed if submission.changed_at.is_some() => {
            TaskEntry::new(Author::Owner, TaskEntryKind::Accepted, "")
        }
        State::Landed => TaskEntry::new(agent, TaskEntryKind::Landed, subject),
        State::Held => TaskEntry::new(agent, TaskEntryKind::Held, findings),
        State::Refused => TaskEntry::new(agent, TaskEntryKind::Refused, findings),
        State::Superseded => TaskEntry::new(agent, TaskEntryKind::Superseded, ""),
        State::Rejected => TaskEntry::new(Author::Owner, TaskEntryKind::Rejected, reason),
        State::Undone => TaskEntry::new(Author::Owner, TaskEntryKind::Undone, reason),
    };
    let at = submission.changed_at.unwrap_or(submission.received_at);
    TaskEntry { at, submission: Some(submission.number), commit: submission.offered(), ..entry }
}

fn apply(objects: &Objects, record: &mut TaskRecord, kind: TaskEntryKind, submission: &Submission) {
    let first = submission.commits.first().copied();
    if matches!(kind, TaskEntryKind::Landed | TaskEntryKind::Held) {
        record.agent = Some(submission.agent.clone());
    }
    if matches!(kind, TaskEntryKind::Landed | TaskEntryKind::Held | TaskEntryKind::Accepted)
        && !record.is_assigned
        && !record.is_retitled
        && record.first_commit.is_none()
        && let Some(first) = first
    {
        // Git may have collected the commit.
        record.title =
            Some(subject_of(objects, first).unwrap_or_else(|_| redact(&submission.subject)));
    }
    if matches!(kind, TaskEntryKind::Landed | TaskEntryKind::Accepted) {
        record.first_commit = record.first_commit.or(first);
        record.work = first.or(record.work);
        record.last_tip = submission.new;
    }
    if kind == TaskEntryKind::Undone {
        record.last_tip = submission.revert.or(record.last_tip);
    }
    record.ready = match kind {
        TaskEntryKind::Refused | TaskEntryKind::Superseded => record.ready,
        // Accepting may have taken a merge, which is no new work.
        TaskEntryKind::Landed | TaskEntryKind::Held | TaskEntryKind::Accepted
            if record.ready == submission.offered() =>
        {
            submission.new
        }
        _ => None,
    };
}
