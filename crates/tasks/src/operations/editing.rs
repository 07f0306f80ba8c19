//! Changing a task's title or description.

use postern_git::Branch;

use super::Tasks;
use super::assigning::{check_body, check_title};
use crate::entry::{Author, TaskEntry, TaskEntryKind};
use crate::error::Result;
use crate::task::Task;

/// What is `None` stays as it is.
pub struct TaskEdit {
    pub title: Option<String>,
    pub body: Option<String>,
}

impl Tasks<'_> {
    /// As with a comment, a task that was ready goes back to its agent. Returns whether anything has changed, too.
    pub fn edit(&self, branch: &Branch, edit: &TaskEdit) -> Result<(Task, bool)> {
        let new_title = edit.title.as_deref().map(check_title).transpose()?;
        let new_body = edit.body.as_deref().map(check_body).transpose()?;
        let task = self.on(branch)?;
        task.require_unpruned()?;
        let has_changed = self.store.write(|| {
            self.store.change(branch, |id, record| {
                let mut changes = Vec::new();
                if let Some(title) = new_title.filter(|title| *title != task.title()) {
                    changes.push(format!("The title is now: {title}"));
                    record.title = Some(title.to_owned());
                    record.is_retitled = true;
                }
                if let Some(body) = new_body.filter(|body| *body != record.body) {
                    changes.push(match body.as_str() {
                        "" => "The description has been removed.".to_owned(),
                        body => format!("The description is now:\n{body}"),
                    });
                    record.body = body;
                }
                if changes.is_empty() {
                    return Ok(false);
                }
                let entry =
                    TaskEntry::new(Author::Owner, TaskEntryKind::Edited, changes.join("\n"));
                self.add_entries(id, record, vec![entry])?;
                Ok(true)
            })
        })?;
        Ok((self.on(branch)?, has_changed))
    }
}
