//! The way in for LFS content, which Git LFS sends before it pushes the commits.

use std::io::Read;
use std::sync::Arc;

use postern_git::lfs::Pointer;

use crate::error::{Code, Result, lfs_is_off};
use crate::lfs::Uploads;
use crate::mirror::Mirror;
use crate::repository::Repository;
use crate::share::Agent;

/// Leave for one agent to upload.
pub struct Receiving<'a> {
    repository: &'a Repository,
    mirror: Arc<Mirror>,
    uploads: &'a Uploads,
    agent: &'a Agent,
}

impl<'a> Receiving<'a> {
    pub(crate) fn new(
        repository: &'a Repository,
        mirror: Arc<Mirror>,
        uploads: Option<&'a Uploads>,
        agent: &'a Agent,
    ) -> Result<Self> {
        let uploads = uploads.ok_or_else(lfs_is_off)?;
        if mirror.share.write.is_empty() || agent.write.as_ref().is_some_and(Vec::is_empty) {
            return Err(Code::Refused
                .error("this token may only read", "ask the owner for one that may write"));
        }
        Ok(Self { repository, mirror, uploads, agent })
    }

    /// For each pointer, whether its content must be sent. That of the owner's which isn't shared must be, or the answer
    /// would give away that they have it. It fails if there isn't room for all of it.
    pub fn wanted(&self, pointers: &[Pointer]) -> Result<Vec<bool>> {
        let view = self.mirror.view(self.repository)?;
        let storage = self.repository.lfs_storage()?;
        let given = view.store.given(self.repository)?;
        let mut size = 0_u64;
        let is_wanted = |pointer: &Pointer| {
            let own = self.uploads.find(self.repository, self.agent, pointer.oid)?;
            let is_here = own.is_some_and(|file| pointer.fits(&file))
                || (given.has_as_usually_written(pointer)? && storage.has(pointer));
            size = size.saturating_add(if is_here { 0 } else { pointer.size });
            Ok(!is_here)
        };
        let wanted: Vec<bool> = pointers.iter().map(is_wanted).collect::<Result<_>>()?;
        if wanted.contains(&true) {
            self.uploads.check_room(self.agent, size)?;
        }
        Ok(wanted)
    }

    pub fn receive(&self, pointer: &Pointer, body: &mut dyn Read) -> Result<()> {
        self.uploads.receive(self.agent, pointer, body)
    }
}
