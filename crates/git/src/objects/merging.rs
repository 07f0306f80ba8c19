//! Merging commits under the attributes of one of them, whatever is checked out.
//!
//! `git merge-tree` reads `.gitattributes` from the work tree, and before Git 2.43 it can't be told otherwise. So where
//! the work tree's differ from the wanted ones, it runs in a scratch folder that holds just those. It stays in the work
//! tree where it can, because a merge driver may be a script that is named from there.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use bstr::{BStr, BString, ByteSlice};

use super::Objects;
use crate::entry::Change;
use crate::error::{Error, Result};
use crate::files::At;
use crate::names::ATTRIBUTES_FILE;
use crate::names::{Id, is_safe_path};
use crate::program::{Merge, RenamedFolders};

/// A place where a file of attributes could bear on a merge.
struct AttributesFile {
    path: BString,
    /// `None` if there is to be no file there.
    content: Option<Vec<u8>>,
}

impl AttributesFile {
    fn is_in(&self, work_tree: &Path) -> bool {
        fs::read(work_tree.join(self.path.to_path_lossy())).ok() == self.content
    }

    fn write_in(&self, work_tree: &Path) -> Result<()> {
        let Some(content) = &self.content else { return Ok(()) };
        let file = work_tree.join(self.path.to_path_lossy());
        fs::create_dir_all(file.parent().unwrap_or(work_tree)).at(&file)?;
        fs::write(&file, content).at(&file)
    }
}

/// The folders that a path is in, each with its last slash. The top is left out.
fn folders_of(path: &BStr) -> impl Iterator<Item = &BStr> {
    path.find_iter("/").map(|slash| &path[..=slash])
}

impl Objects {
    /// Merges two commits as `git merge` would with `ours` checked out.
    pub fn merge(&self, ours: Id, theirs: Id, renamed_folders: RenamedFolders) -> Result<Merge> {
        let mut merges = self.merge_all(&[(ours, theirs)], Some(ours), renamed_folders)?;
        merges.pop().ok_or(Error::unexpected("merge-tree"))
    }

    /// Merges each pair of commits, in one process, under the attributes of one commit or under none.
    pub fn merge_all(
        &self,
        pairs: &[(Id, Id)],
        attributes_of: Option<Id>,
        renamed_folders: RenamedFolders,
    ) -> Result<Vec<Merge>> {
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let files = self.attributes_files(pairs, attributes_of)?;
        if files.iter().all(|file| file.is_in(self.git().folder())) {
            return self.git().merge_all(pairs, renamed_folders);
        }
        let scratch = tempfile::tempdir().at(&std::env::temp_dir())?;
        for file in &files {
            file.write_in(scratch.path())?;
        }
        let git = self.git().clone().in_work_tree(self.store.git_folder(), scratch.path());
        git.merge_all(pairs, renamed_folders)
    }

    /// A file is merged only in a folder where the two sides differ, so no other folder is looked at.
    fn attributes_files(
        &self,
        pairs: &[(Id, Id)],
        source: Option<Id>,
    ) -> Result<Vec<AttributesFile>> {
        let mut folders = BTreeSet::from([BString::default()]);
        for &(ours, theirs) in pairs {
            for change in self.changes(ours, theirs)? {
                folders.extend(folders_of(change.path.as_ref()).map(BStr::to_owned));
            }
        }
        let tree = source.map_or(Ok(Id::empty_tree(self.hash())), |commit| self.tree_of(commit))?;
        let mut files = Vec::new();
        for mut path in folders {
            path.extend_from_slice(ATTRIBUTES_FILE.as_bytes());
            let content = match self.leaf(tree, &path)? {
                Some(entry) if entry.is_file() && is_safe_path(&path) => Some(self.read(entry.id)?),
                _ => None,
            };
            files.push(AttributesFile { path, content });
        }
        Ok(files)
    }

    /// The tree that merges two commits which part at `fork`, if it can be told without Git: no file is changed on both
    /// sides, and neither side can have renamed a folder in which `theirs` has changed something. The tree is only in memory.
    pub fn merge_without_git(&self, fork: Id, ours: Id, theirs: Id) -> Result<Option<Id>> {
        let changes = self.changes(fork, theirs)?;
        let our_tree = self.tree_of(ours)?;
        if !self.is_undisturbed(our_tree, &changes)?
            || self.has_lost_a_folder(fork, ours, &changes)?
            || self.has_lost_a_folder(fork, theirs, &changes)?
        {
            return Ok(None);
        }
        self.edit(our_tree, &changes)
    }

    /// Whether `side` lacks a folder that `fork` has, and in which one of the changes is.
    fn has_lost_a_folder(&self, fork: Id, side: Id, changes: &[Change]) -> Result<bool> {
        let has_folder = |commit: Id, folder: &BStr| -> Result<bool> {
            let entry = self.entry(self.tree_of(commit)?, &folder[..folder.len() - 1])?;
            Ok(entry.is_some_and(|entry| entry.is_folder()))
        };
        let folders: BTreeSet<&BStr> =
            changes.iter().flat_map(|change| folders_of(change.path.as_ref())).collect();
        for folder in folders {
            if has_folder(fork, folder)? && !has_folder(side, folder)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
