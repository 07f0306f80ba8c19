//! Reading refs, which every request starts with.
//!
//! Where refs are plain files they are read in this process. For any other storage, and whenever the files can't be read
//! plainly, Git is asked.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use gix_ref::file::{Store, loose};

use crate::error::Result;
use crate::files;
use crate::names::{Branch, Id};
use crate::program::Git;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RefTarget {
    Object(Id),
    /// It stands for another ref.
    Symbolic,
}

/// What one ref's file says of it.
#[derive(PartialEq)]
enum RefFile {
    /// It is symbolic, and stands for the ref of this name.
    Names(BString),
    /// It holds an id, or there is no such file.
    NotSymbolic,
    AskGit,
}

pub struct Refs {
    git: Git,
    /// The Git directory that all of the repository's worktrees share.
    common: PathBuf,
    hash: gix_hash::Kind,
}

impl Refs {
    pub fn new(git: Git, common: PathBuf, hash: gix_hash::Kind) -> Self {
        Self { git, common, hash }
    }

    /// The refs under `folder`, such as `refs/heads`, by their full names.
    pub fn list(&self, folder: &'static str) -> Result<BTreeMap<BString, RefTarget>> {
        if let Some(refs) = self.list_files(&format!("{folder}/")) {
            return Ok(refs);
        }
        let listed = self.git.list_refs(folder)?.into_iter();
        Ok(listed
            .map(|(name, id)| (name, id.map_or(RefTarget::Symbolic, RefTarget::Object)))
            .collect())
    }

    /// `None` on anything unusual: a file that went as it was read, or a name that the file system may have respelt.
    ///
    /// Loose refs are read first, as Git does, because packing a ref writes the packed one before it removes the
    /// loose one. gitoxide's combined listing reads them the other way round, and so could see neither.
    fn list_files(&self, prefix: &str) -> Option<BTreeMap<BString, RefTarget>> {
        let store = self.are_files().then(|| Store::at(self.common.clone(), self.hash))?;
        let mut refs = BTreeMap::new();
        for found in store.loose_iter_prefixed(prefix.try_into().ok()?).ok()? {
            let found = found.ok().filter(|reference| reference.name.as_bstr().is_ascii())?;
            let target = match found.target {
                gix_ref::Target::Object(id) => RefTarget::Object(Id(id).unless_null()?),
                gix_ref::Target::Symbolic(_) => RefTarget::Symbolic,
            };
            refs.insert(found.name.into_inner(), target);
        }
        if let Some(packed) = store.open_packed_buffer().ok()? {
            for found in packed.iter_prefixed(prefix.into()).ok()? {
                let found = found.ok()?;
                let target = RefTarget::Object(Id(found.target()));
                refs.entry(found.name.as_bstr().to_owned()).or_insert(target);
            }
        }
        Some(refs)
    }

    /// Returns where a branch is. Git is asked about one that is missing or symbolic.
    pub fn tip_of(&self, branch: &Branch) -> Result<Option<Id>> {
        let reference = branch.reference();
        if self.are_files()
            && reference.as_str().is_ascii()
            && let Ok(Some(found)) =
                Store::at(self.common.clone(), self.hash).try_find(reference.as_str())
            && found.name.as_bstr() == reference.as_str()
            && let gix_ref::Target::Object(id) = found.target
        {
            return Ok(Id(id).unless_null());
        }
        self.git.resolve(&reference)
    }

    /// The branch that the HEAD in a worktree's `git_folder` names, directly or through other symbolic refs.
    pub fn checked_out(&self, git_folder: &Path) -> Result<Option<Branch>> {
        match self.read_file(&git_folder.join("HEAD"))? {
            RefFile::NotSymbolic => Ok(None),
            RefFile::Names(name)
                if self.read_file(&self.common.join(name.to_path_lossy())).ok()
                    == Some(RefFile::NotSymbolic) =>
            {
                Ok(Branch::from_reference(&name))
            }
            _ => self.git.branch_of_worktree(git_folder),
        }
    }

    /// The branch that `origin/HEAD` names. It need not exist.
    pub fn upstream_default(&self) -> Result<Option<Branch>> {
        const NAME: &str = "refs/remotes/origin/HEAD";
        let target = match self.read_file(&self.common.join(NAME))? {
            RefFile::Names(target) => target,
            RefFile::NotSymbolic => return Ok(None),
            RefFile::AskGit => self.git.symbolic_target(NAME)?,
        };
        let remote = target
            .strip_prefix(b"refs/remotes/origin/")
            .and_then(|name| name.to_str().ok()?.parse().ok());
        Ok(remote.or_else(|| Branch::from_reference(&target)))
    }

    /// Whether the worktree with this Git directory has a ref such as `REVERT_HEAD`, which reftable keeps in no file.
    pub fn has_worktree_ref(&self, git_folder: &Path, name: &'static str) -> Result<bool> {
        if self.are_files() {
            return Ok(git_folder.join(name).exists());
        }
        self.git.has_worktree_ref(git_folder, name)
    }

    /// The remotes' copies of a branch, each with a name such as `origin/main`. They are those that have the branch's
    /// name or, if there are none, the one that it is configured to follow.
    pub fn remote_copies(&self, branch: &Branch) -> Result<Vec<(String, Id)>> {
        const FOLDER: &str = "refs/remotes";
        let mut all = Vec::new();
        for (name, target) in self.list(FOLDER)? {
            if let RefTarget::Object(id) = target {
                all.push((name[FOLDER.len() + 1..].to_str_lossy().into_owned(), id));
            }
        }
        let has_same_name =
            |name: &str| name.split_once('/').is_some_and(|(_, rest)| rest == branch.as_str());
        if all.is_empty() || all.iter().any(|(name, _)| has_same_name(name)) {
            all.retain(|(name, _)| has_same_name(name));
            return Ok(all);
        }
        let upstream = self.git.upstream_of(branch)?;
        all.retain(|(name, _)| upstream == format!("{FOLDER}/{name}"));
        Ok(all)
    }

    /// Where refs are kept in any other form or folder, Git puts a file in the place of `refs/heads`.
    fn are_files(&self) -> bool {
        !self.common.join("refs/heads").is_file()
    }

    fn read_file(&self, file: &Path) -> Result<RefFile> {
        if !self.are_files() || file.is_symlink() {
            return Ok(RefFile::AskGit);
        }
        let Some(content) = files::read(file)? else { return Ok(RefFile::NotSymbolic) };
        // Decoding needs a name, and makes no use of it.
        let found = "HEAD"
            .try_into()
            .ok()
            .and_then(|name| loose::Reference::try_from_path(name, &content, self.hash).ok());
        Ok(match found.map(|reference| reference.target) {
            Some(gix_ref::Target::Symbolic(name)) => RefFile::Names(name.into_inner()),
            Some(gix_ref::Target::Object(_)) => RefFile::NotSymbolic,
            None => RefFile::AskGit,
        })
    }
}
