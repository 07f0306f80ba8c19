//! Putting a worktree back after an advance that was cut short.
//!
//! Each path that was to change had been found clean, and is now old, new, missing, or a prefix of new. Anything else
//! is the owner's work since the crash, and is left alone.

use std::collections::HashSet;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use bstr::{BStr, BString};
use postern_git::files::{self, At};
use postern_git::{Change, Entry, EntryKind, RefName};

use super::advance::Advance;
use crate::error::Result;

/// How a file on disk compares with one version of it.
#[derive(Clone, Copy, PartialEq)]
enum Likeness {
    Whole,
    Start,
    Other,
}

/// The caller has locked the index. It is safe to run again if it is itself cut short.
pub fn roll_back(advance: &Advance) -> Result<()> {
    let git = &advance.git;
    let objects = advance.repository.objects();
    let head = git.resolve(&RefName::head())?.unwrap_or(advance.old);
    let committed_since: HashSet<BString> =
        objects.changes(advance.old, head)?.into_iter().map(|change| change.path).collect();
    let index = git.index_entries()?;
    let staged = |change: &Change| index.get(&change.path).and_then(|staged| staged.entry);
    let mut changes = objects.changes(advance.old, advance.new)?;
    changes.retain(|change| {
        !committed_since.contains(&change.path)
            && [change.old, change.new].contains(&staged(change))
    });

    // Only while this file exists can a file be part of the old one without the owner having made it so.
    let restoring = advance.repository.state_folder().join("restoring");
    clear_debris(advance, &changes, restoring.exists())?;

    // Removals go first, to make way for a file that had been replaced by a folder.
    let mut wrongly_staged: Vec<_> =
        changes.iter().filter(|change| staged(change) != change.old).collect();
    wrongly_staged.sort_by_key(|change| change.old.is_some());
    git.stage(
        wrongly_staged.iter().map(|change| (change.path.as_ref(), change.old)),
        objects.hash(),
    )?;

    let (skipped, mut missing): (Vec<&BStr>, Vec<&BStr>) = changes
        .iter()
        .filter(|change| change.old.is_some())
        .map(|change| BStr::new(&change.path))
        .partition(|path| index.get(*path).is_some_and(|staged| staged.is_skipped));
    missing.retain(|path| {
        let file = advance.worktree.on_disk(path);
        file.symlink_metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound)
    });
    git.skip_files(skipped.into_iter())?;
    fs::write(&restoring, "").at(&restoring)?;
    git.restore_files(missing.into_iter())?;
    files::remove(&restoring)?;
    advance.install_index()
}

/// Removes each file that is all or part of what Git was writing, and then any folders that this empties.
fn clear_debris(advance: &Advance, changes: &[Change], was_restoring: bool) -> Result<()> {
    let like_old = compare(advance, changes, |change| change.old)?;
    let like_new = compare(advance, changes, |change| change.new)?;
    for (index, change) in changes.iter().enumerate() {
        let file = advance.worktree.on_disk(&change.path);
        if is_behind_a_link(advance, &file) {
            continue;
        }
        let keeps_mode = change.old.zip(change.new).is_none_or(|(old, new)| old.kind == new.kind);
        let is_debris = match like_old[index] {
            Likeness::Whole => !keeps_mode,
            Likeness::Start if was_restoring => true,
            _ => like_new[index] != Likeness::Other,
        };
        if is_debris {
            files::remove(&file)?;
        }
        // Removing a folder fails, as it should, unless it is empty.
        let _ = fs::remove_dir(&file);
        let _ = folders_above(advance, &file)
            .try_for_each(|folder| files::if_exists(fs::remove_dir(folder), folder).map(drop));
    }
    Ok(())
}

/// How each change's file compares with one `version` of it, as that would be checked out.
fn compare(
    advance: &Advance,
    changes: &[Change],
    version: fn(&Change) -> Option<Entry>,
) -> Result<Vec<Likeness>> {
    let likeness = |change: &Change, whole: &[u8]| -> postern_git::Result<Likeness> {
        let on_disk = read_file_or_link(&advance.worktree.on_disk(&change.path))?;
        Ok(match whole.strip_prefix(&*on_disk) {
            Some([]) => Likeness::Whole,
            Some(_) => Likeness::Start,
            None => Likeness::Other,
        })
    };
    let objects = advance.repository.objects();
    let mut found = vec![Likeness::Other; changes.len()];
    let mut places = Vec::new();
    let mut blobs = Vec::new();
    let mut longest = 0;
    for (index, change) in changes.iter().enumerate() {
        let file = advance.worktree.on_disk(&change.path);
        let on_disk = file
            .symlink_metadata()
            .ok()
            .filter(|metadata| !metadata.is_dir() && !is_behind_a_link(advance, &file));
        let Some(on_disk) = on_disk else { continue };
        longest = longest.max(on_disk.len() as usize);
        match version(change) {
            Some(link) if link.kind == EntryKind::Link => {
                found[index] = likeness(change, &objects.read(link.id)?)?;
            }
            Some(entry) if entry.is_file() => {
                places.push(index);
                blobs.push((change.path.as_ref(), entry.id));
            }
            _ => {}
        }
    }
    advance.git.each_as_checked_out(&blobs, longest + 1, |place, whole| {
        let index = places[place];
        found[index] = likeness(&changes[index], whole)?;
        Ok(())
    })?;
    Ok(found)
}

fn read_file_or_link(file: &Path) -> postern_git::Result<Vec<u8>> {
    match file.is_symlink() {
        true => Ok(fs::read_link(file).at(file)?.into_os_string().into_encoded_bytes()),
        false => fs::read(file).at(file),
    }
}

fn folders_above<'a>(advance: &'a Advance, file: &'a Path) -> impl Iterator<Item = &'a Path> {
    file.ancestors().skip(1).take_while(|folder| *folder != advance.worktree.root)
}

fn is_behind_a_link(advance: &Advance, file: &Path) -> bool {
    folders_above(advance, file).any(Path::is_symlink)
}
