//! Filling a folder with exactly one commit, quickly if it has been filled before.
//!
//! Hostile code may have run in that folder since, so nothing there is believed. Git works from an index and a
//! configuration that are kept elsewhere, and the folder's own `.git` is made again each time. Run this only in a sandbox,
//! or on a new folder.
//!
//! The only filter is that of Git LFS. A file that needs another, such as git-crypt's, stays as Git stores it.

mod times;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::files::{self, At};
use crate::names::{Branch, Id};
use crate::program::{Git, minimal_config};

/// The object folders of a repository's source. Git LFS looks for content in `lfs/objects`, beside the first.
pub const HISTORY_OBJECTS: &str = "objects";
pub const WORK_OBJECTS: &str = "work/objects";

/// The file that describes the last update, once that has been carried out.
const SEAL: &str = "seal";
const LFS_CONFIG: &str =
    "[filter \"lfs\"]\n\tprocess = git-lfs filter-process\n[lfs]\n\tskipDownloadErrors = true\n";

/// The top repository of a checkout, or one of its submodules.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlannedRepository {
    /// From the top of the checkout.
    pub path: String,
    /// The name of its folder in [`CheckoutUpdate::source`] and in [`CheckoutUpdate::private`].
    pub name: String,
    pub commit: Id,
    /// Without one, HEAD is detached.
    pub branch: Option<Branch>,
    /// By their full names.
    pub refs: BTreeMap<String, Id>,
    pub shallow: Vec<Id>,
    /// Every folder that has a tracked file, and every submodule, from the top of the checkout.
    pub folders: BTreeSet<String>,
    pub uses_lfs: bool,
    /// It changes with anything that turns the same blob into another file.
    pub conversions: String,
    /// A file of settings for its `.git` to include.
    pub included_settings: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CheckoutUpdate {
    pub checkout: PathBuf,
    /// It has the objects.
    pub source: PathBuf,
    /// The indexes are kept here.
    pub private: PathBuf,
    /// Each comes before its submodules.
    pub repositories: Vec<PlannedRepository>,
    /// Untracked paths that stay, although they may not be ignored.
    pub spared: Vec<String>,
    /// It changes when those are replaced. Every tracked file is then written again, so that no build tool takes one of
    /// them for newer than its source.
    pub spared_version: String,
    /// The submodules that are to be left empty.
    pub missing_submodules: Vec<String>,
    pub untracked: Untracked,
}

/// What becomes of files that are neither tracked nor ignored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Untracked {
    Remove,
    /// They count as ignored from now on.
    Keep,
}

impl CheckoutUpdate {
    /// Whether just this update was the last, and nothing that it decides has been touched since. This only looks, so it
    /// can be asked from outside a sandbox, where the two folders have other paths.
    pub fn still_stands(&self, checkout: &Path, private: &Path) -> bool {
        let seal = private.join(SEAL);
        if !fs::read_to_string(&seal).is_ok_and(|last| last == self.description()) {
            return false;
        }
        let tracked = self.repositories.iter().flat_map(|planned| &planned.folders);
        let folders =
            tracked.map(|folder| checkout.join(folder)).chain([checkout.to_owned()]).collect();
        let git_folders =
            self.repositories.iter().map(|planned| checkout.join(&planned.path).join(".git"));
        times::is_untouched_since(&seal, &folders, git_folders.collect())
    }

    fn description(&self) -> String {
        format!("{self:?}")
    }

    pub fn carry_out(&self) -> Result<()> {
        let seal = self.private.join(SEAL);
        files::remove(&seal)?;
        fs::create_dir_all(&self.checkout).at(&self.checkout)?;
        for planned in &self.repositories {
            self.fill(planned)?;
        }
        for path in &self.missing_submodules {
            let folder = self.checkout.join(path);
            remove_all(&folder)?;
            fs::create_dir(&folder).at(&folder)?;
        }
        times::write_seal(&seal, &self.description())
    }

    fn fill(&self, planned: &PlannedRepository) -> Result<()> {
        let work_tree = self.checkout.join(&planned.path);
        let private = self.private.join(&planned.name);
        let git = self.write_git_folder(&private, planned)?.in_work_tree(&private, &work_tree);
        // Whoever took it was killed.
        files::remove(&private.join("index.lock"))?;

        let last_folders = files::read(&private.join("folders"))?.unwrap_or_default();
        let last_folders: Vec<&str> =
            last_folders.split_str("\0").filter_map(|folder| folder.to_str().ok()).collect();
        self.reset_tracked_files(&git, &private, planned, &last_folders)?;
        // Git LFS has copied here what it checked out.
        remove_all(&private.join("lfs"))?;
        self.remove_dropped_folders(planned, &last_folders)?;
        fs::write(private.join("folders"), bstr::join("\0", &planned.folders)).at(&private)?;

        let excluded = self.excluded_patterns(&git, &private, planned)?;
        write_exclusions(&private, &excluded)?;
        git.remove_untracked()?;

        let own = work_tree.join(".git");
        remove_all(&own)?;
        self.write_git_folder(&own, planned)?;
        write_exclusions(&own, &excluded)?;
        if let Some(included) = &planned.included_settings {
            let config = own.join("config");
            let usual = fs::read_to_string(&config).at(&config)?;
            fs::write(&config, format!("{usual}[include]\n\tpath = {included}\n")).at(&config)?;
        }
        times::copy_index(&private.join("index"), &own.join("index"))
    }

    fn reset_tracked_files(
        &self,
        git: &Git,
        private: &Path,
        planned: &PlannedRepository,
        last_folders: &[&str],
    ) -> Result<()> {
        let index = private.join("index");
        // Its time is that at which every file was last written.
        let conversions_note = private.join("conversions");
        let conversions = format!("{} {}", planned.conversions, self.spared_version);
        let commit_note = private.join("commit");
        let commit = planned.commit.to_string();
        if files::read(&commit_note)?.is_some_and(|last| last != commit.as_bytes()) {
            times::outwait_same_second(
                git,
                private,
                &self.checkout.join(&planned.path),
                planned.commit,
            )?;
        }
        fs::write(&commit_note, commit).at(private)?;

        if files::read(&conversions_note)?.is_some_and(|last| last == conversions.as_bytes()) {
            let folders = last_folders
                .iter()
                .chain([&planned.path.as_str()])
                .map(|folder| self.checkout.join(folder))
                .collect();
            times::vouch_for_untouched_files(&index, &conversions_note, folders)?;
            return git.reset_files(planned.commit);
        }
        if index.exists() {
            git.reset_files(Id::empty_tree(planned.commit.hash()))?;
        }
        git.reset_files(planned.commit)?;
        fs::write(&conversions_note, conversions).at(private)
    }

    /// Git leaves a folder that still has ignored files, and to Python even an empty one is a package.
    fn remove_dropped_folders(
        &self,
        planned: &PlannedRepository,
        last_folders: &[&str],
    ) -> Result<()> {
        for &folder in last_folders {
            let parent = folder.rsplit_once('/').map_or("", |(parent, _)| parent);
            let is_topmost = parent == planned.path || planned.folders.contains(parent);
            let is_spared = self.spared.iter().any(|path| Path::new(path).starts_with(folder));
            if folder.is_empty() || planned.folders.contains(folder) || !is_topmost || is_spared {
                continue;
            }
            let path = self.checkout.join(folder);
            // A tracked file may have taken its place.
            if path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
                remove_all(&path)?;
            }
        }
        Ok(())
    }

    fn write_git_folder(&self, folder: &Path, planned: &PlannedRepository) -> Result<Git> {
        let hash = planned.commit.hash();
        let git = Git::create_private(folder, hash)?;
        let source = self.source.join(&planned.name);
        let head = match &planned.branch {
            Some(branch) => format!("ref: {}\n", branch.reference()),
            None => format!("{}\n", planned.commit),
        };
        let config = minimal_config(hash, false) + if planned.uses_lfs { LFS_CONFIG } else { "" };
        let alternates = [HISTORY_OBJECTS, WORK_OBJECTS]
            .map(|name| format!("{}\n", source.join(name).display()));
        let refs = planned.refs.iter().map(|(name, id)| format!("{id} {name}\n")).collect();
        fs::create_dir_all(folder.join("objects/info")).at(folder)?;
        for (name, text) in [
            ("HEAD", head),
            ("config", config),
            ("objects/info/alternates", alternates.concat()),
            ("packed-refs", refs),
        ] {
            fs::write(folder.join(name), text).at(folder)?;
        }
        if !planned.shallow.is_empty() {
            let commits: String =
                planned.shallow.iter().map(|commit| format!("{commit}\n")).collect();
            fs::write(folder.join("shallow"), commits).at(folder)?;
        }
        Ok(git)
    }

    /// Returns the lines for `info/exclude`: what is spared now, and what has ever been kept.
    fn excluded_patterns(
        &self,
        git: &Git,
        private: &Path,
        planned: &PlannedRepository,
    ) -> Result<Vec<u8>> {
        let file = private.join("kept");
        let stored = files::read(&file)?.unwrap_or_default();
        let mut patterns: BTreeSet<BString> =
            stored.lines_with_terminator().map(BString::from).collect();
        if self.untracked == Untracked::Keep {
            patterns.extend(git.untracked_paths()?.iter().map(|path| pattern_for(path)));
            fs::write(&file, bstr::concat(&patterns)).at(&file)?;
        }
        for path in &self.spared {
            if let Ok(within) = Path::new(path).strip_prefix(&planned.path) {
                patterns.insert(pattern_for(within.as_os_str().as_encoded_bytes()));
            }
        }
        Ok(bstr::concat(patterns))
    }
}

/// Returns the line of an ignore file that matches this path.
pub fn pattern_for(path: &[u8]) -> BString {
    let mut pattern = BString::from("/");
    for &byte in path {
        match byte {
            b'\n' | b'\r' => pattern.push(b'?'),
            b'\\' | b'*' | b'?' | b'[' | b' ' => pattern.extend([b'\\', byte]),
            _ => pattern.push(byte),
        }
    }
    pattern.push(b'\n');
    pattern
}

fn write_exclusions(git_folder: &Path, patterns: &[u8]) -> Result<()> {
    let info = git_folder.join("info");
    fs::create_dir_all(&info).and_then(|()| fs::write(info.join("exclude"), patterns)).at(&info)
}

fn remove_all(path: &Path) -> Result<()> {
    if path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        return fs::remove_dir_all(path).at(path);
    }
    files::remove(path)
}
