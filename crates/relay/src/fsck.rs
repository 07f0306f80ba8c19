//! The strict check of a pack, which judges only what is new.
//!
//! Old histories have objects that fail today's fsck, and a client that knows none of the tips sends them again.
//! `git index-pack` can't be told to pass over all that is known. So if it refuses an object that the share has already,
//! the pack is opened to one side, and what is new in it is checked as a pack of its own.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use bytesize::ByteSize;
use postern_git::files::{self, At, link_or_copy};
use postern_git::{Id, ObjectStore, Objects, PackRefusal, ids_in_pack};

use crate::error::Result;

/// What a quarantine lends for the check.
pub struct Check<'a> {
    /// The quarantine's own, and those underneath.
    pub objects: &'a Objects,
    pub underneath: &'a ObjectStore,
    pub shared_tips: &'a [Id],
    /// The quarantine's object folder.
    pub folder: &'a Path,
    pub limit: ByteSize,
}

type Verdict = Result<(), PackRefusal>;

impl Check<'_> {
    /// Stores the pack, or as much of it as is new, unless it is refused.
    pub fn receive(&self, pack: &mut dyn Read) -> Result<Verdict> {
        let mut copy = tempfile::tempfile_in(self.folder).at(self.folder)?;
        match self.store(pack, &mut copy, &[])? {
            Err(PackRefusal::Unsafe(fault)) if self.old_object_in(&fault)?.is_some() => {
                self.store_only_new(copy)
            }
            verdict => Ok(verdict),
        }
    }

    /// Git checks `.gitmodules` after it has stored the pack, so whatever a refused one has left is removed.
    fn store(&self, pack: &mut dyn Read, copy: &mut dyn Write, excused: &[Id]) -> Result<Verdict> {
        let packs = self.folder.join("pack");
        let before = files::children(&packs)?;
        let verdict = self.objects.git().receive_pack(
            pack,
            copy,
            self.objects.hash(),
            self.limit.0,
            excused,
        )?;
        if verdict.is_err() {
            files::children(&packs)?
                .iter()
                .filter(|file| !before.contains(file))
                .try_for_each(|file| files::remove(file))?;
        }
        Ok(verdict)
    }

    /// `fault` is as in `ID: gitmodulesUrl: …`.
    fn old_object_in(&self, fault: &str) -> Result<Option<Id>> {
        let Some(id) = fault.split(':').next().and_then(|hex| hex.parse().ok()) else {
            return Ok(None);
        };
        Ok(Objects::new(self.underneath.clone()).header(id)?.map(|_| id))
    }

    fn store_only_new(&self, mut pack: File) -> Result<Verdict> {
        let aside = tempfile::tempdir_in(self.folder).at(self.folder)?;
        let packs = aside.path().join("pack");
        fs::create_dir(&packs).and_then(|()| pack.rewind()).at(&packs)?;
        // Its deltas may be made from the agent's held work.
        for file in files::children(&self.folder.join("pack"))? {
            link_or_copy(&file, &packs.join(file.file_name().unwrap_or_default()))?;
        }
        let git = self.underneath.with_overlay(aside.path()).git;
        if let refused @ Err(_) = git.store_unchecked(&mut pack)? {
            return Ok(refused);
        }
        let mut new = Vec::new();
        let mut excused = Vec::new();
        for pack in files::packs(&packs)? {
            for id in ids_in_pack(&pack, self.objects.hash())? {
                if self.objects.header(id)?.is_none() {
                    new.push(id);
                }
            }
        }
        loop {
            let verdict = self.store(&mut git.pack_of(&new)?, &mut io::sink(), &excused)?;
            let Err(PackRefusal::Unsafe(fault)) = &verdict else { return Ok(verdict) };
            match self.owners_own_file_in(fault)?.filter(|id| !excused.contains(id)) {
                Some(id) => excused.push(id),
                None => return Ok(verdict),
            }
        }
    }

    /// A new tree has its `.gitmodules` and `.gitattributes` checked, however old they are. A fault there is not the
    /// agent's if a shared tip has the same file under the same name.
    fn owners_own_file_in(&self, fault: &str) -> Result<Option<Id>> {
        let rule = fault.split(": ").nth(1).unwrap_or_default();
        let name = ["gitmodules", "gitattributes"].into_iter().find(|name| rule.starts_with(name));
        let Some((id, name)) = self.old_object_in(fault)?.zip(name) else { return Ok(None) };
        for &tip in self.shared_tips {
            let entry =
                self.objects.leaf(self.objects.tree_of(tip)?, format!(".{name}").as_bytes())?;
            if entry.is_some_and(|entry| entry.id == id) {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }
}
