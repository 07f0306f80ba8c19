//! What each task's conversation adds up to. Conversations outlive pruning, so this is known of every task there has been.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use postern_git::Id;

use super::Tasks;
use crate::entry::{Author, TaskEntry, TaskEntryKind};
use crate::error::Result;
use crate::task::Task;

#[derive(Default)]
pub struct Tally {
    /// Each time that an agent sent or said something, or the owner decided on a submission.
    pub worked_at: Vec<Timestamp>,
    /// How often the owner answered an agent's work with comments, a rejection or an undo. All that the owner says
    /// before the agent sends more work, or asks for review again, is one round.
    pub review_rounds: usize,
    /// The entry of the last time that the task was closed, even if it has been reopened since.
    pub last_closing: Option<TaskEntry>,
    /// The entries of the submissions that the owner rejected or undid, oldest first.
    pub turned_down: Vec<TaskEntry>,
    /// For each commit that was checked, whether each check passed the last time that it ran.
    checks_by_commit: HashMap<Id, BTreeMap<String, bool>>,
    has_had_work: bool,
    has_unanswered_work: bool,
}

impl Tasks<'_> {
    /// Returns the tally of each task that has a conversation, by [`Task::serial`].
    pub fn tallies(&self) -> Result<HashMap<i64, Tally>> {
        self.follow_journal()?;
        let mut tallies: HashMap<i64, Tally> = HashMap::new();
        self.store.visit_all_entries(|task, entry| tallies.entry(task).or_default().add(entry))?;
        Ok(tallies)
    }
}

impl Tally {
    /// Returns whether each check passed on the commit with which `task` was merged, or else on its last one.
    pub fn final_checks(&self, task: &Task) -> BTreeMap<String, bool> {
        let last_commit = match task.standing_merge() {
            Some(merge) => Some(merge.tip),
            None => task.tip.or(task.record.last_tip),
        };
        let checks = last_commit.and_then(|commit| self.checks_by_commit.get(&commit));
        checks.cloned().unwrap_or_default()
    }

    fn add(&mut self, entry: TaskEntry) {
        match entry.kind {
            TaskEntryKind::Landed | TaskEntryKind::Held => {
                self.worked_at.push(entry.at);
                self.has_had_work = true;
                self.has_unanswered_work = true;
            }
            TaskEntryKind::Ready => {
                self.worked_at.push(entry.at);
                self.has_unanswered_work = self.has_had_work;
            }
            TaskEntryKind::Comment if entry.author == Author::Owner => self.note_answer(),
            TaskEntryKind::Comment | TaskEntryKind::Accepted => self.worked_at.push(entry.at),
            TaskEntryKind::Rejected | TaskEntryKind::Undone => {
                self.worked_at.push(entry.at);
                self.note_answer();
                self.turned_down.push(entry);
            }
            TaskEntryKind::CheckPassed | TaskEntryKind::CheckFailed => {
                if let Some(commit) = entry.commit {
                    let has_passed = entry.kind == TaskEntryKind::CheckPassed;
                    self.checks_by_commit.entry(commit).or_default().insert(entry.text, has_passed);
                }
            }
            // Thanks after a merge are no review.
            TaskEntryKind::Merged => self.has_unanswered_work = false,
            TaskEntryKind::Closed => self.last_closing = Some(entry),
            _ => {}
        }
    }

    fn note_answer(&mut self) {
        if self.has_unanswered_work {
            self.review_rounds += 1;
            self.has_unanswered_work = false;
        }
    }
}
