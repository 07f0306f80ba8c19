//! A second name for the content that came with each submission, since `git lfs prune` deletes whatever no branch points to.
//!
//! It lasts while the submission waits for the owner, and for as long as its landing is watched. The caller holds the lock.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use postern_git::files::{self, At, link_or_copy};
use postern_git::lfs::{Oid, Pointer};

use super::withheld;
use crate::error::Result;
use crate::repository::Repository;
use crate::state;
use crate::submission::{LANDED_REFS, State};

const TO_WITHHOLD: &str = "withhold-";

fn parent_folder(repository: &Repository) -> PathBuf {
    repository.state_folder().join("lfs/kept")
}

fn folder(repository: &Repository, number: u64) -> PathBuf {
    parent_folder(repository).join(number.to_string())
}

pub fn file(repository: &Repository, number: u64, oid: Oid) -> PathBuf {
    folder(repository, number).join(oid.to_string())
}

/// Keeps the content that is in these files for a new submission, and an empty file for each id that is to be withheld
/// if it lands.
pub fn keep<'a>(
    repository: &Repository,
    number: u64,
    sources: impl Iterator<Item = (Oid, &'a Path)>,
    to_withhold: &[Oid],
) -> Result<()> {
    // A submission that a crash undid may have had this number.
    remove(&folder(repository, number))?;
    let mut last = None;
    for (oid, source) in sources {
        link_or_copy(source, last.insert(file(repository, number, oid)))?;
    }
    for oid in to_withhold {
        let marker = last.insert(folder(repository, number).join(format!("{TO_WITHHOLD}{oid}")));
        state::create_folder(&folder(repository, number))?;
        fs::write(&marker, "").at(marker)?;
    }
    last.map_or(Ok(()), |file| state::sync_folder_of(&file))
}

/// Puts into the owner's store whatever it lacks of a submission's content.
pub fn install(repository: &Repository, number: u64) -> Result<()> {
    let kept = files::children(&folder(repository, number))?;
    if kept.is_empty() {
        return Ok(());
    }
    let storage = repository.lfs_storage()?;
    for file in kept {
        let Some(oid) = file.file_name().and_then(|name| name.to_str()?.parse().ok()) else {
            continue;
        };
        storage.add(&Pointer { oid, size: file.metadata().at(&file)?.len() }, &file)?;
    }
    Ok(())
}

/// Brings the list of withheld content up to date, for a submission that is about to land.
pub fn update_withheld(repository: &Repository, number: u64) -> Result<()> {
    let files = files::children(&folder(repository, number))?;
    let named = |prefix: &str| -> Vec<Oid> {
        files
            .iter()
            .filter_map(|file| file.file_name()?.to_str()?.strip_prefix(prefix)?.parse().ok())
            .collect()
    };
    withheld::update(repository, &named(TO_WITHHOLD), &named(""))
}

/// Lets go of what needs keeping no longer. A landing's content is first put back, in case a prune has raced with it.
pub fn release(repository: &Repository) -> Result<()> {
    let folders = files::children(&parent_folder(repository))?;
    if folders.is_empty() {
        return Ok(());
    }
    let watched: HashSet<u64> =
        repository.numbered_refs(LANDED_REFS)?.iter().map(|(number, _)| *number).collect();
    for folder in folders {
        let Some(number) = folder.file_name().and_then(|name| name.to_str()?.parse().ok()) else {
            continue;
        };
        let found = repository
            .journal
            .read()?
            .submissions
            .get(&number)
            .map(|submission| (submission.is_waiting(), submission.state));
        // With no record, the journal may have been lost, and a held ref may still need it.
        let Some((is_waiting, state)) = found else { continue };
        if is_waiting || watched.contains(&number) {
            continue;
        }
        if matches!(state, State::Landed | State::Undone) {
            install(repository, number)?;
        }
        remove(&folder)?;
    }
    Ok(())
}

fn remove(folder: &Path) -> Result<()> {
    Ok(files::if_exists(fs::remove_dir_all(folder), folder).map(drop)?)
}
