//! Where objects are kept: a repository's object folder, perhaps with a throwaway one on top.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bstr::ByteSlice;

use super::folder::Folder;
use crate::error::{Error, Result};
use crate::files;
use crate::names::Id;
use crate::program::Git;

/// It is cheap to clone, and threads may share it. Each reads through an [`super::Objects`] of its own.
#[derive(Clone)]
pub struct ObjectStore {
    /// The program, seeing the same objects.
    pub git: Git,
    pub(super) hash: gix_hash::Kind,
    /// The repository's own folder comes first, then any that it borrows from, then the overlay.
    pub(super) folders: Vec<Arc<Folder>>,
    /// Whether other programs write to it, so that only Git can be sure that an object is missing.
    pub(super) is_owners: bool,
    git_folder: PathBuf,
}

impl ObjectStore {
    /// The owner's repository, whose worktrees share the Git directory `common`.
    pub fn owners(git: Git, common: &Path, hash: gix_hash::Kind) -> Self {
        let own = common.join("objects");
        // If these can't be read, Git finds their objects.
        let borrows = own.join("info/alternates").exists();
        let borrowed =
            borrows.then(|| gix_odb::alternate::resolve(own.clone(), common).ok()).flatten();
        let paths = [own].into_iter().chain(borrowed.into_iter().flatten());
        let folders = paths.map(|path| Folder::new(path, hash, true)).collect();
        Self { git, hash, folders, is_owners: true, git_folder: common.to_owned() }
    }

    /// A bare repository of Postern's, into which only packs are written.
    pub fn private(folder: &Path, hash: gix_hash::Kind) -> Self {
        let git = Git::private(folder);
        let folders = vec![Folder::new(folder.join("objects"), hash, false)];
        Self { git, hash, folders, is_owners: false, git_folder: folder.to_owned() }
    }

    /// The repository's objects and those in the object folder `new`, which is where Git then writes.
    pub fn with_overlay(&self, new: &Path) -> Self {
        Self {
            git: self.git.clone().writing_objects_to(new, &self.folders[0].path),
            folders: [&self.folders[..], &[Folder::new(new.to_owned(), self.hash, true)]].concat(),
            ..self.clone()
        }
    }

    pub fn git_folder(&self) -> &Path {
        &self.git_folder
    }

    /// The commits at which a shallow repository's history stops.
    pub fn shallow_commits(&self) -> Result<Vec<Id>> {
        let listing = files::read(&self.git_folder.join("shallow"))?.unwrap_or_default();
        Ok(listing.lines().filter_map(Id::from_hex).collect())
    }

    /// The objects whose ids start with these hex digits.
    pub fn ids_starting_with(&self, hex: &str) -> Result<HashSet<Id>> {
        let mut ids = HashSet::new();
        let prefix = gix_hash::Prefix::from_hex(hex).ok();
        let Some(prefix) = prefix.filter(|prefix| prefix.hex_len() <= self.hash.len_in_hex())
        else {
            return Ok(HashSet::new());
        };
        for folder in &self.folders {
            let added =
                folder.list_again().and_then(|()| folder.add_ids_starting_with(prefix, &mut ids));
            added.map_err(Error::unreadable)?;
        }
        Ok(ids.into_iter().map(Id).collect())
    }
}
