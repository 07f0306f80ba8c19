//! Advancing a checked-out branch's files and index, around whatever the owner has not committed.
//!
//! Postern holds `index.lock` itself from the first check to the end, and has Git work on a copy of the index.
//! So no Git command of the owner's gets in between, and the lock is provably Postern's after a crash.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use bstr::{BStr, ByteSlice};
use postern_git::files::{self, At};
use postern_git::{Change, Git, Id};
use tempfile::TempPath;

use super::request::Obstacle;
use super::transaction;
use super::worktree::{LOCK_MARK, Worktree};
use crate::error::Result;
use crate::lock::Lock;
use crate::repository::Repository;

const LOCK_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_NAME_LENGTH: usize = 255;
const MAX_PATH_LENGTH: usize = if cfg!(target_os = "linux") { 4095 } else { 1023 };

pub struct Advance<'a> {
    pub repository: &'a Repository,
    pub worktree: Worktree,
    /// Git in the worktree, on the copy of its index.
    pub git: Git,
    pub old: Id,
    pub new: Id,
    may_run_filters: bool,
    /// The names of the owner's filters.
    filters: BTreeSet<String>,
}

impl<'a> Advance<'a> {
    pub fn new(
        repository: &'a Repository,
        lock: &Lock,
        worktree: Worktree,
        (old, new): (Id, Id),
        may_run_filters: bool,
    ) -> Result<Self> {
        let git = Git::owners(&worktree.root);
        let filters = git.filter_names()?;
        let git = if may_run_filters {
            git.with_owners_environment()
        } else {
            git.without_filters(&filters)
        };
        let git = git.holding(lock.file()).with_index(&draft_index(repository));
        Ok(Self { repository, worktree, git, old, new, may_run_filters, filters })
    }

    /// Takes the index's lock, and makes the copy that Git works on.
    pub fn lock_index(&self) -> Result<()> {
        let lock = self.worktree.index_lock();
        let mark = self.repository.state_folder().join("index-mark");
        fs::write(&mark, LOCK_MARK).at(&mark)?;
        let mut mark = TempPath::try_from_path(&mark).at(&mark)?;
        let started = Instant::now();
        while let Err(refusal) = mark.persist_noclobber(&lock) {
            if refusal.error.kind() != ErrorKind::AlreadyExists {
                return Ok(Err(refusal.error).at(&lock)?);
            } else if started.elapsed() > LOCK_TIMEOUT {
                return Err(transaction::locked(self.repository, &lock));
            }
            std::thread::sleep(Duration::from_millis(5));
            mark = refusal.path;
        }
        let index = self.worktree.git_folder.join("index");
        let draft = draft_index(self.repository);
        files::remove(&draft.with_extension("lock"))?;
        files::remove(&draft)?;
        if let Some(metadata) = files::if_exists(index.metadata(), &index)? {
            // Git goes by the index's own time to tell which files may have changed unnoticed.
            fs::copy(&index, &draft)
                .and_then(|_| {
                    File::options().write(true).open(&draft)?.set_modified(metadata.modified()?)
                })
                .at(&draft)?;
        }
        Ok(())
    }

    pub fn find_obstacle(&self) -> Result<Option<Obstacle>> {
        if self.worktree.is_mid_operation(self.repository)? {
            return Ok(Some(Obstacle {
                path: None,
                detail: "the owner is in the middle of a Git operation on the branch",
            }));
        }
        let changes = self.repository.objects().changes(self.old, self.new)?;
        let paths: Vec<&BStr> = changes.iter().map(|change| change.path.as_ref()).collect();
        let at = |path: &BStr, detail| Ok(Some(Obstacle { path: Some(path.to_string()), detail }));
        let filtered = self.filtered(&changes, &paths)?;
        if !self.may_run_filters
            && let Some(change) = filtered.first()
        {
            return at(
                change.path.as_ref(),
                "checking it out would run one of the owner's filters",
            );
        }
        // A filter that failed part-way would fail again in putting the old file back, so each is tried first.
        let versions = filtered
            .iter()
            .flat_map(|change| [change.old, change.new].map(|entry| (change.path.as_ref(), entry)));
        let blobs = versions
            .filter_map(|(path, entry)| Some((path, entry.filter(|entry| entry.is_file())?.id)));
        self.git.each_as_checked_out(&blobs.collect::<Vec<_>>(), 0, |_, _| Ok(()))?;

        let edited = self.git.edited_files(&paths)?;
        for change in &changes {
            if edited.contains(&change.path) {
                return at(change.path.as_ref(), "the owner has uncommitted changes to it");
            }
            if change.path.split_str("/").any(|name| name.len() > MAX_NAME_LENGTH)
                || self.worktree.on_disk(&change.path).as_os_str().len() > MAX_PATH_LENGTH
            {
                return at(change.path.as_ref(), "the path is too long to be checked out");
            }
        }
        self.worktree.find_untracked_in_way(&changes)
    }

    pub fn write(&self) -> Result<()> {
        self.git.switch_files(self.old, self.new)?;
        self.install_index()
    }

    pub fn install_index(&self) -> Result<()> {
        let index = self.worktree.git_folder.join("index");
        Ok(fs::rename(draft_index(self.repository), &index).at(&index)?)
    }

    /// The changes that one of the owner's filters has a say in.
    fn filtered<'c>(&self, changes: &'c [Change], paths: &[&BStr]) -> Result<Vec<&'c Change>> {
        if self.filters.is_empty() {
            return Ok(Vec::new());
        }
        let filters = self.git.filters_of(paths)?;
        // New attributes could ask for a filter, and Git 2.39 can't be asked about them before they are checked out.
        let needs_one = |(change, filter): &(&Change, String)| {
            self.filters.contains(filter) || change.path.to_lowercase().ends_with(b".gitattributes")
        };
        Ok(changes.iter().zip(filters).filter(needs_one).map(|(change, _)| change).collect())
    }
}

fn draft_index(repository: &Repository) -> PathBuf {
    repository.state_folder().join("index")
}
