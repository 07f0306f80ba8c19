//! What the ways out work with.

use std::sync::{Arc, Mutex, OnceLock};

use postern_git::{LogEntry, LogStyle};

use crate::error::Result;
use crate::lfs::Uploads;
use crate::mirror::{Mirror, View};
use crate::repository::Repository;

/// Reads a share for one agent. Its methods are all in this folder.
pub struct Serving<'a> {
    pub(crate) repository: &'a Repository,
    pub(crate) mirror: Arc<Mirror>,
    pub(crate) memo: &'a Memo,
    /// `None` if LFS isn't served.
    pub(crate) uploads: Option<&'a Uploads>,
}

/// Answers that are asked for again and again.
#[derive(Default)]
pub struct Memo {
    /// Agents poll the head, and it is usually the same.
    pub(super) last_head: Mutex<Option<LogEntry>>,
    pub(super) log_style: OnceLock<LogStyle>,
    /// What `upload-pack` can do, which is all that it advertises in version 2 of Git's protocol.
    pub(super) capabilities: OnceLock<Vec<u8>>,
}

impl Serving<'_> {
    pub(super) fn view(&self) -> Result<View> {
        self.mirror.view(self.repository)
    }
}
