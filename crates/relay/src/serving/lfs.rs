//! LFS content for an agent: what the share points to, and what the agent itself has uploaded (invariant 13).

use std::fs::File;
use std::path::PathBuf;

use postern_git::files::At;
use postern_git::lfs::{Oid, Pointer};

use super::handle::Serving;
use crate::error::{Code, Problem, Result, lfs_is_off};
use crate::hint::Hint;
use crate::share::Agent;

pub struct Download {
    pub file: File,
    pub size: u64,
}

impl Serving<'_> {
    /// For each pointer, why its content can't be had, if it can't.
    pub fn check_lfs(
        &self,
        agent: &Agent,
        pointers: &[Pointer],
    ) -> Result<Vec<Result<(), Problem>>> {
        let wanted = pointers.iter().map(|pointer| (pointer.oid, Some(pointer.size)));
        Ok(self.find_lfs(agent, wanted)?.into_iter().map(|found| found.map(drop)).collect())
    }

    pub fn download_lfs(&self, agent: &Agent, oid: Oid) -> Result<Download> {
        let path = self.find_lfs(agent, [(oid, None)].into_iter())?.remove(0)?;
        let file = File::open(&path).at(&path)?;
        Ok(Download { size: file.metadata().at(&path)?.len(), file })
    }

    /// What isn't shared gets the same answer whether or not the owner has it.
    fn find_lfs(
        &self,
        agent: &Agent,
        wanted: impl Iterator<Item = (Oid, Option<u64>)>,
    ) -> Result<Vec<Result<PathBuf, Problem>>> {
        let uploads = self.uploads.ok_or_else(lfs_is_off)?;
        let repository = self.repository;
        let view = self.view()?;
        let storage = repository.lfs_storage()?;
        let given = view.store.given(repository)?;
        let find = |(oid, size): (Oid, Option<u64>)| {
            if let Some(own) = uploads.find(repository, agent, oid)? {
                return Ok(Ok(own));
            }
            let file = storage.file(oid);
            let size = size.or_else(|| Some(file.metadata().ok()?.len())).unwrap_or_default();
            let pointer = Pointer { oid, size };
            Ok(if !given.has(&pointer)? {
                Err(Code::NotFound.problem(
                    "this LFS content is not shared",
                    "only what the shared branches point to is served",
                ))
            } else if !storage.has(&pointer) {
                let hint = Hint::AskOwnerForLfsContent;
                Err(Code::NotFound
                    .problem("the owner's machine doesn't have this LFS content", hint))
            } else {
                Ok(file)
            })
        };
        wanted.map(find).collect()
    }
}
