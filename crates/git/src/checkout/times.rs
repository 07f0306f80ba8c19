//! The times of a checkout's files. Git and many build tools compare only whole seconds, and a check may take less.

use std::collections::BTreeSet;
use std::fs::{self, File, Metadata};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use bstr::ByteSlice;

use crate::error::Result;
use crate::files::At;
use crate::names::Id;
use crate::objects::{ObjectStore, Objects};
use crate::program::Git;

/// The clock that dates files can be this far behind the system's.
const FILE_CLOCK_LAG: Duration = Duration::from_millis(20);
/// Some file systems keep only even seconds.
const MAX_MILLISECONDS_PER_TICK: usize = 2100;

/// Python, for one, takes a file for unchanged if its size is the same and its time is in the same second. It would go on
/// running the old code, so such a change waits for the next second.
pub fn outwait_same_second(git: &Git, private: &Path, work_tree: &Path, commit: Id) -> Result<()> {
    let since_epoch =
        |time: SystemTime| time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let now = since_epoch(SystemTime::now()).saturating_sub(FILE_CLOCK_LAG);
    let size_if_recent = |path: &Path| {
        let found = path.symlink_metadata().ok()?;
        let is_recent = since_epoch(found.modified().ok()?).as_secs() >= now.as_secs();
        if is_recent { Some(found.len()) } else { None }
    };
    if size_if_recent(&private.join("index")).is_none() {
        return Ok(());
    }
    let objects = Objects::new(ObjectStore::owners(git.clone(), private, commit.hash()));
    for path in git.staged(commit)?.into_keys() {
        if let Some(size) = size_if_recent(&work_tree.join(path.to_path_lossy()))
            && let Some(entry) = objects.leaf(objects.tree_of(commit)?, &path)?
            && entry.is_file()
            && objects.header(entry.id)?.is_some_and(|header| header.size == size)
        {
            thread::sleep(Duration::from_secs(now.as_secs() + 1) - now + FILE_CLOCK_LAG);
            break;
        }
    }
    Ok(())
}

/// Git reads every file again, twice, that is from the same second as its index, since a change in that second wouldn't
/// show. Just after `all_written`, that is all of them. The kernel's own time of change is finer, and can't be forged, so
/// if that shows no such change in `folders`, the index is dated a second later.
pub fn vouch_for_untouched_files(
    index: &Path,
    all_written: &Path,
    folders: BTreeSet<PathBuf>,
) -> Result<()> {
    let time_of = |path: &Path| changed_at(&path.metadata().ok()?);
    let (Some(indexed_at), Some(written_at)) = (time_of(index), time_of(all_written)) else {
        return Ok(());
    };
    if written_at.as_secs() < indexed_at.as_secs() {
        return Ok(());
    }
    for folder in folders {
        let Ok(entries) = fs::read_dir(folder) else {
            return Ok(());
        };
        for entry in entries {
            let Ok(found) = entry.and_then(|entry| entry.metadata()) else {
                return Ok(());
            };
            let is_hidden_from_git =
                |time: Duration| time > indexed_at && time.as_secs() == indexed_at.as_secs();
            if !found.is_dir() && changed_at(&found).is_none_or(is_hidden_from_git) {
                return Ok(());
            }
        }
    }
    let later = SystemTime::UNIX_EPOCH + Duration::from_secs(indexed_at.as_secs() + 1);
    File::options().write(true).open(index).and_then(|file| file.set_modified(later)).at(index)
}

/// Copies an index with its time, by which Git knows what to read again.
pub fn copy_index(source: &Path, target: &Path) -> Result<()> {
    let time = source.metadata().and_then(|found| found.modified()).at(source)?;
    fs::copy(source, target).at(target)?;
    File::options().write(true).open(target).and_then(|file| file.set_modified(time)).at(target)
}

/// Writes a file, and returns only once the files' clock has moved on. So whatever changes from now on is dated after it.
pub fn write_seal(seal: &Path, text: &str) -> Result<()> {
    let write = || {
        fs::write(seal, text)?;
        let sealed_at = changed_at(&seal.metadata()?);
        for _ in 0..MAX_MILLISECONDS_PER_TICK {
            let now = changed_at(&tempfile::tempfile_in(seal.with_file_name(""))?.metadata()?);
            if now.is_none() || now > sealed_at {
                break;
            }
            thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    };
    write().at(seal)
}

/// Whether nothing has changed since `seal` was written, either directly in `folders` or anywhere under `trees`.
///
/// It follows no link: each folder comes after its parent, which would have changed if a link had been put in it.
pub fn is_untouched_since(
    seal: &Path,
    folders: &BTreeSet<PathBuf>,
    mut trees: Vec<PathBuf>,
) -> bool {
    let Some(sealed_at) = seal.metadata().ok().as_ref().and_then(changed_at) else {
        return false;
    };
    if folders.iter().any(|folder| subfolders_if_untouched(folder, sealed_at).is_none()) {
        return false;
    }
    while let Some(folder) = trees.pop() {
        match subfolders_if_untouched(&folder, sealed_at) {
            Some(subfolders) => trees.extend(subfolders),
            None => return false,
        }
    }
    true
}

/// Returns `None` if a folder, or any file in it, has changed after `time`.
fn subfolders_if_untouched(folder: &Path, time: Duration) -> Option<Vec<PathBuf>> {
    let own = folder.symlink_metadata().ok()?;
    if !own.is_dir() || changed_at(&own)? > time {
        return None;
    }
    let mut subfolders = Vec::new();
    for entry in fs::read_dir(folder).ok()? {
        let entry = entry.ok()?;
        let found = entry.metadata().ok()?;
        if found.is_dir() {
            subfolders.push(entry.path());
        } else if changed_at(&found)? > time {
            return None;
        }
    }
    Some(subfolders)
}

#[cfg(unix)]
fn changed_at(found: &Metadata) -> Option<Duration> {
    use std::os::unix::fs::MetadataExt;

    Some(Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec().try_into().ok()?))
}

#[cfg(not(unix))]
fn changed_at(_: &Metadata) -> Option<Duration> {
    None
}
