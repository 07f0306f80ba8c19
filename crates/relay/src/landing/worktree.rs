//! Which worktree has a branch, and whether the owner is in the middle of something with it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bstr::{BStr, BString, ByteSlice};
use postern_git::files::{self, At};
use postern_git::{Branch, Change, Entry, EntryKind, Git, Id};

use super::request::Obstacle;
use crate::error::Result;
use crate::repository::Repository;

/// What Postern writes into an `index.lock`, which proves the lock to be its own.
pub const LOCK_MARK: &str =
    "Postern is landing a submission. If it has crashed, `postern status` tidies up.\n";

/// Where Git notes a branch that it will come back to. `git worktree list` shows none of these.
const BRANCH_NOTES: [&str; 4] = [
    "rebase-merge/head-name",
    "rebase-merge/update-refs",
    "rebase-apply/head-name",
    "BISECT_START",
];
/// The refs that show an operation to be under way. Not every repository keeps them as files.
const OPERATION_REFS: [&str; 2] = ["CHERRY_PICK_HEAD", "REVERT_HEAD"];
const OPERATION_FILES: [&str; 5] =
    ["MERGE_HEAD", "BISECT_LOG", "rebase-apply", "rebase-merge", "sequencer"];

pub struct Worktree {
    pub root: PathBuf,
    pub git_folder: PathBuf,
    is_main: bool,
}

/// What the index has, at each path where it differs from HEAD.
pub struct Staged(HashMap<BString, Option<Entry>>);

impl Staged {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether some file is staged as it was before `changes`.
    pub fn takes_back_any(&self, changes: &[Change]) -> bool {
        changes.iter().any(|change| self.0.get(&change.path) == Some(&change.old))
    }
}

/// The Git directory of every worktree.
pub fn git_folders(repository: &Repository) -> Result<Vec<PathBuf>> {
    let mut folders = files::children(&repository.common.join("worktrees"))?;
    folders.push(repository.common.clone());
    Ok(folders)
}

/// The Git directories whose HEAD names `branch`. Where refs are plain files, this starts no process.
pub fn holders(repository: &Repository, branch: &Branch) -> Result<BTreeSet<PathBuf>> {
    let mut holders = BTreeSet::new();
    for folder in git_folders(repository)? {
        if repository.refs.checked_out(&folder)?.as_ref() == Some(branch) {
            holders.insert(folder);
        }
    }
    Ok(holders)
}

/// The worktree that has `branch` checked out, if any, or why the branch must stay put.
pub fn with_branch(
    repository: &Repository,
    branch: &Branch,
) -> Result<Result<Option<Worktree>, Obstacle>> {
    let obstacle = |detail| Ok(Err(Obstacle { path: None, detail }));
    let reference = branch.reference();
    for folder in git_folders(repository)? {
        for note in BRANCH_NOTES {
            let text = files::read(&folder.join(note))?.unwrap_or_default();
            if text.lines().any(|line| {
                line == reference.as_str().as_bytes() || line == branch.as_str().as_bytes()
            }) {
                return obstacle("the owner is rebasing or bisecting the branch");
            }
        }
    }
    match Vec::from_iter(holders(repository, branch)?).as_slice() {
        [] => return Ok(Ok(None)),
        [only] if *only == repository.git_folder => {
            return Worktree::open(repository, repository.root(), *only == repository.common)
                .map(Ok);
        }
        _ => {}
    }
    let listed = repository.git.worktrees()?;
    let mut holders = listed
        .iter()
        .enumerate()
        .filter(|(_, (_, checked_out))| checked_out.as_ref() == Some(branch));
    match (holders.next(), holders.next()) {
        (None, _) => Ok(Ok(None)),
        (Some((index, (root, _))), None) => match Worktree::open(repository, root, index == 0)? {
            Some(worktree) => Ok(Ok(Some(worktree))),
            None => obstacle("the branch is checked out in a worktree that can't be reached"),
        },
        _ => obstacle("the branch is checked out in more than one worktree"),
    }
}

/// True too where no worktree has the branch.
pub fn is_worktree_clean(repository: &Repository, branch: &Branch) -> Result<bool> {
    match with_branch(repository, branch)? {
        Ok(Some(worktree)) => Ok(worktree.git_without_filters()?.is_clean()?),
        other => Ok(other.is_ok()),
    }
}

impl Worktree {
    /// The worktree whose [`Self::name`] this is, if it can still be reached.
    pub fn named(repository: &Repository, name: &Option<String>) -> Result<Option<Self>> {
        for (index, (root, _)) in repository.git.worktrees()?.iter().enumerate() {
            if let Some(worktree) = Self::open(repository, root, index == 0)?
                .filter(|worktree| worktree.name() == *name)
            {
                return Ok(Some(worktree));
            }
        }
        Ok(None)
    }

    fn open(repository: &Repository, root: &Path, is_main: bool) -> Result<Option<Self>> {
        // Git can't list the folder of a main worktree whose Git directory is elsewhere.
        if root == repository.root() || (is_main && repository.git_folder == repository.common) {
            return Ok(Some(Self {
                root: repository.root().to_owned(),
                git_folder: repository.git_folder.clone(),
                is_main,
            }));
        }
        let Ok(found) = Git::owners(root).locate() else { return Ok(None) };
        // From what is left of a removed worktree, Git would find the one around it.
        let real = |folder: &Path| dunce::canonicalize(folder).at(folder);
        let is_it = real(&repository.common)? == real(&found.common)?
            && (is_main || root.join(".git").exists());
        Ok(is_it.then_some(Self { root: found.root, git_folder: found.git_folder, is_main }))
    }

    /// A name that still holds after the repository has been moved.
    pub fn name(&self) -> Option<String> {
        if self.is_main {
            return None;
        }
        Some(self.git_folder.file_name()?.to_string_lossy().into_owned())
    }

    /// Merely refreshing an index runs the filter of any file that has been touched.
    fn git_without_filters(&self) -> Result<Git> {
        let git = Git::owners(&self.root);
        let names = git.filter_names()?;
        Ok(git.without_filters(&names))
    }

    pub fn staged(&self, head: Id) -> Result<Staged> {
        Ok(Staged(self.git_without_filters()?.staged(head)?))
    }

    pub fn is_mid_operation(&self, repository: &Repository) -> Result<bool> {
        for name in OPERATION_REFS {
            if repository.refs.has_worktree_ref(&self.git_folder, name)? {
                return Ok(true);
            }
        }
        Ok(OPERATION_FILES.iter().any(|name| self.git_folder.join(name).exists()))
    }

    pub fn on_disk(&self, path: &[u8]) -> PathBuf {
        self.root.join(path.to_path_lossy())
    }

    /// Finds a file of the owner's that these changes would write over. Git itself doesn't spare an ignored one.
    pub fn find_untracked_in_way(&self, changes: &[Change]) -> Result<Option<Obstacle>> {
        let removed = changes.iter().filter(|change| change.new.is_none());
        let removed: HashSet<&BStr> = removed.map(|change| change.path.as_ref()).collect();
        for change in changes {
            let is_fresh = change.old.is_none_or(|old| {
                old.kind == EntryKind::Commit && change.new.is_some_and(|new| new.kind != old.kind)
            });
            if is_fresh && self.is_occupied(change.path.as_ref(), &removed)? {
                let detail = "the owner has an untracked or ignored file in its place";
                return Ok(Some(Obstacle { path: Some(change.path.to_string()), detail }));
            }
        }
        Ok(None)
    }

    /// Whether something that isn't about to be `removed` stands at `path`, under it, or in place of a folder above it.
    fn is_occupied(&self, path: &BStr, removed: &HashSet<&BStr>) -> Result<bool> {
        for prefix in path.find_iter("/").map(|slash| &path[..slash]).chain([path]) {
            let file = self.on_disk(prefix);
            match file.symlink_metadata() {
                Err(error) => return Ok(error.kind() != ErrorKind::NotFound),
                Ok(metadata) if !metadata.is_dir() => return Ok(!removed.contains(prefix)),
                Ok(_) => {}
            }
        }
        for child in files::children(&self.on_disk(path))? {
            let name = child.file_name().unwrap_or_default().as_encoded_bytes();
            if self.is_occupied(bstr::join("/", [path.as_bytes(), name]).as_bstr(), removed)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn index_lock(&self) -> PathBuf {
        self.git_folder.join("index.lock")
    }

    /// Removes the index's lock if it is Postern's.
    pub fn unlock_index(&self) -> Result<()> {
        let lock = self.index_lock();
        if files::read(&lock)?.is_some_and(|content| content == LOCK_MARK.as_bytes()) {
            files::remove(&lock)?;
        }
        Ok(())
    }
}
