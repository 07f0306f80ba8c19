//! Finding a repository's folders, which every command starts with.
//!
//! The commonest layout is recognised in this process, since starting Git costs a short command a third of its time. On
//! any doubt, Git is asked.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::program::Git;

/// A work tree and its Git directories.
#[derive(Debug, PartialEq)]
pub struct Location {
    pub root: PathBuf,
    pub git_folder: PathBuf,
    /// The Git directory that all of the repository's worktrees share.
    pub common: PathBuf,
    pub hash: gix_hash::Kind,
}

impl Location {
    /// Finds the work tree at or above `folder`.
    pub fn of(folder: &Path) -> Result<Self> {
        Git::require_installed()?;
        match Self::of_plain_checkout(folder) {
            Some(location) => Ok(location),
            None => Git::owners(folder).locate(),
        }
    }

    /// Recognises the top of a checkout that is the user's own, and is laid out as `git init` leaves it.
    fn of_plain_checkout(folder: &Path) -> Option<Self> {
        let root = dunce::canonicalize(folder).ok()?;
        let git_folder = root.join(".git");
        for folder in [&root, &git_folder] {
            let metadata = folder.symlink_metadata().ok()?;
            if !metadata.is_dir() || !is_users_own(&metadata) {
                return None;
            }
        }
        let is_plain = git_folder.join("objects").is_dir()
            && git_folder.join("refs").is_dir()
            && git_folder.join("commondir").symlink_metadata().is_err()
            && fs::read(git_folder.join("HEAD")).ok()?.starts_with(b"ref: refs/")
            && is_plain_config(&fs::read_to_string(git_folder.join("config")).ok()?);
        if !is_plain {
            return None;
        }
        Some(Self { root, common: git_folder.clone(), git_folder, hash: gix_hash::Kind::Sha1 })
    }
}

/// Whether the configuration has Git's own lines for the first format and for a work tree, and no word anywhere that
/// could override them. Git follows no include while it looks for a repository.
fn is_plain_config(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    text.starts_with("[core]\n\trepositoryformatversion = 0\n")
        && text.matches("repositoryformatversion").count() == 1
        && text.contains("\n\tbare = false\n")
        && text.matches("bare").count() == 1
        && !text.contains("worktree")
        && !text.contains("extensions")
}

/// Git refuses another user's repository, unless `safe.directory` names it.
#[cfg(unix)]
fn is_users_own(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::uid(metadata) == rustix::process::geteuid().as_raw()
}

#[cfg(not(unix))]
fn is_users_own(_: &Metadata) -> bool {
    false
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use tempfile::TempDir;

    use super::*;
    use crate::program::minimal_config;

    fn checkout(more_config: &str) -> TempDir {
        let root = TempDir::new().unwrap();
        let git_folder = root.path().join(".git");
        Git::create_private(&git_folder, gix_hash::Kind::Sha1).unwrap();
        let config = minimal_config(gix_hash::Kind::Sha1, false) + more_config;
        fs::write(git_folder.join("config"), config).unwrap();
        root
    }

    #[test]
    fn plain_checkout_is_found_where_git_finds_it_even_through_a_link() {
        let root = checkout("[remote \"origin\"]\n\turl = ../elsewhere\n");
        let link = root.path().join("link");
        std::os::unix::fs::symlink(root.path(), &link).unwrap();
        let by_git = Git::owners(&link).locate().unwrap();
        assert_eq!(Location::of_plain_checkout(&link), Some(by_git));
    }

    #[test]
    fn configuration_that_changes_the_layout_is_left_to_git() {
        for config in [
            "\tBare = true\n",
            "\tworkTree = /elsewhere\n",
            "\trepositoryFormatVersion = 1\n",
            "[extensions]\n\tobjectFormat = sha256\n",
        ] {
            assert_eq!(Location::of_plain_checkout(checkout(config).path()), None, "{config}");
        }
    }

    #[test]
    fn git_directory_that_shares_another_is_left_to_git() {
        let root = checkout("");
        fs::write(root.path().join(".git/commondir"), "../../other/.git\n").unwrap();
        assert_eq!(Location::of_plain_checkout(root.path()), None);
    }
}
