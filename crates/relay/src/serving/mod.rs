//! The ways out. Whatever holds file content is read from the mirror, and from nothing else (invariant 1).

mod browse;
mod fetch;
mod page;
mod snapshot;

use std::io::{BufRead, Read};
use std::sync::PoisonError;

use bstr::ByteSlice;

pub use browse::{FileKind, FileListing, FileText, LogEntry, Match, Place, Query};
use page::clip;
pub use page::{Cursor, Page};
pub use snapshot::{Compression, Snapshot};

use crate::Relay;
use crate::error::{Error, Result};
use crate::git::Git;
use crate::mirror::not_shared;
use crate::names::{Branch, Id};

/// More bytes than any field of a [`LogEntry`] keeps.
const LONGEST_FIELD: u64 = 8 * 1024;

impl Relay {
    /// A shared branch's newest commit. It gives away no objects, so it doesn't wait for the mirror.
    pub fn head(&self, branch: &Branch) -> Result<LogEntry> {
        let tips = self.tips()?;
        let tip = *tips.get(branch).ok_or_else(|| not_shared(branch, &tips))?;
        let last = || self.last_head.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = last().clone().filter(|known| known.id == tip) {
            return Ok(known);
        }
        let head = log(&self.repository.git, tip, &["--max-count=1".to_owned()], None)?.pop();
        Ok(last().insert(head.ok_or(Error::unexpected("rev-list"))?).clone())
    }
}

/// Long texts are clipped.
fn log(git: &Git, tip: Id, limits: &[String], path: Option<&str>) -> Result<Vec<LogEntry>> {
    let format = [
        "--no-commit-header",
        "--encoding=UTF-8",
        "--format=%H%x00%h%x00%an%x00%ae%x00%cI%x00%s%x00%b%x00",
    ];
    let mut process = git
        .command("rev-list")
        .args(format)
        .args(limits)
        .ids([tip])
        .arg("--")
        .args(path)
        .spawn()?;
    // The owner's own commits can have a message of any size.
    let (mut fields, mut field) = (Vec::new(), Vec::new());
    while process.stdout.by_ref().take(LONGEST_FIELD).read_until(0, &mut field)? > 0 {
        if field.pop_if(|last| *last == 0).is_none() {
            process.stdout.skip_until(0)?;
        }
        fields.push(std::mem::take(&mut field).to_str_lossy().into_owned());
    }
    process.finish()?.success()?;
    let entry = |[id, short, author_name, author_email, committed_at, subject, body]: [String;
                     7]| {
        Some(LogEntry {
            id: id.parse().ok()?,
            short,
            author_name: clip(&author_name, 200),
            author_email: clip(&author_email, 200),
            committed_at,
            subject: clip(&subject, 500),
            body: clip(body.trim_end(), 1000),
        })
    };
    fields
        .as_chunks()
        .0
        .iter()
        .cloned()
        .map(entry)
        .collect::<Option<_>>()
        .ok_or(Error::unexpected("rev-list"))
}
