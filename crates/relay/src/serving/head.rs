//! A branch's newest commit, and the history behind it.

use std::sync::PoisonError;

use postern_git::{Branch, LogEntry};

use super::handle::Serving;
use super::page::{Page, clip, cost};
use super::read_target::ReadTarget;
use crate::error::Result;
use crate::mirror::not_shared;

/// More than a page of a log can hold.
const LOG_BATCH: usize = 100;

impl Serving<'_> {
    /// A shared branch's newest commit. It gives away no objects, so it doesn't wait for the mirror.
    pub fn head(&self, branch: &Branch) -> Result<LogEntry> {
        let tips = self.mirror.tips(self.repository)?;
        let tip = *tips.get(branch).ok_or_else(|| not_shared(branch, &tips))?;
        let last = || self.memo.last_head.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = last().clone().filter(|known| known.id == tip) {
            return Ok(known);
        }
        let known_style = self.memo.log_style.get().copied();
        let style = known_style.map_or_else(|| self.repository.git.log_style(), Ok)?;
        let head =
            self.repository.objects().log_entry(tip, *self.memo.log_style.get_or_init(|| style))?;
        Ok(last().insert(clipped(head)).clone())
    }

    /// Newest first; only commits that touch the path, if there is one.
    pub fn history(&self, target: &ReadTarget) -> Result<Page<Vec<LogEntry>>> {
        let found = target.find(self.view()?)?;
        let git = found.objects.git();
        let cursor = found.cursor;
        let entries = git.log(
            cursor.commit,
            cursor.offset..cursor.offset + LOG_BATCH,
            found.path.as_deref(),
        )?;
        Ok(cursor.take_items(entries.into_iter().map(clipped), |entry| {
            150 + cost(&entry.author_name) + cost(&entry.subject) + cost(&entry.body)
        }))
    }
}

fn clipped(entry: LogEntry) -> LogEntry {
    LogEntry {
        author_name: clip(&entry.author_name, 200),
        author_email: clip(&entry.author_email, 200),
        subject: clip(&entry.subject, 500),
        body: clip(&entry.body, 1000),
        ..entry
    }
}
