//! The LFS content that a checkout may have: what its files point to, unless that is withheld (invariant 13).

use std::collections::HashSet;
use std::path::Path;

use postern_git::lfs::{Pointer, Storage};
use postern_git::{Objects, TreeFile, files};

use crate::error::Result;
use crate::lfs::withheld;
use crate::repository::Repository;

/// Gives the bare repository in `folder` just the content of `listed`. Returns the paths of the files that lack theirs.
pub fn update(
    repository: &Repository,
    objects: &Objects,
    listed: &[TreeFile],
    folder: &Path,
) -> Result<Vec<String>> {
    let owners = repository.lfs_storage()?;
    let withheld = withheld::load(repository)?;
    let own = Storage::new(folder, None);
    let mut wanted = HashSet::new();
    let mut lacking = Vec::new();
    for file in listed.iter().filter(|file| file.entry.is_file()) {
        let Some(pointer) = Pointer::in_blob(objects, file.entry.id)? else {
            continue;
        };
        if withheld.contains(&pointer.oid) || !owners.has(&pointer) {
            lacking.push(file.path.to_string());
            continue;
        }
        if !own.has(&pointer) {
            files::link_or_copy(&owners.file(pointer.oid), &own.file(pointer.oid))?;
        }
        wanted.insert(own.file(pointer.oid));
    }
    for file in own.files()? {
        if !wanted.contains(&file) {
            files::remove(&file)?;
        }
    }
    Ok(lacking)
}
