//! The packs that Postern puts in the owner's repository.
//!
//! Objects always go in as a pack with a `.keep` file, since nothing else is safe from upkeep before a ref names it:
//! `git repack -ad` deletes a pack that isn't kept, and `git prune` deletes loose objects. Each pack gets a random name.
//! Under Git's name, its checksum, a pack that is sent twice could be one that a repack has already listed for deletion.
//!
//! The names share a prefix, so that Postern can merge its own packs and never touch the owner's.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bstr::ByteSlice;
use postern_git::Git;
use postern_git::files::{self, At};
use postern_system::disk;

use crate::error::Result;
use crate::lock::Scratch;
use crate::repository::Repository;
use crate::state;

/// "postern" in hex. Some Git tools read only packs that are named like Git's own.
const PREFIX: &str = "pack-706f737465726e";
/// Merging fewer isn't worth a process.
const MIN_PACKS_TO_MERGE: usize = 8;
/// After this long, Git too takes the lock of a `git gc` to be left over from a crash.
const MAX_UPKEEP_TIME: Duration = Duration::from_secs(12 * 3600);

/// A pack that upkeep leaves alone until this is dropped. The pack itself stays, since a repack may have left its
/// objects out of the pack that replaces all others.
pub struct Kept(PathBuf);

impl Drop for Kept {
    fn drop(&mut self) {
        // The next landing removes one that stays.
        let _ = fs::remove_file(&self.0);
    }
}

fn pack_folder(repository: &Repository) -> PathBuf {
    repository.common.join("objects/pack")
}

fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|found| found == extension)
}

/// Copies packs, with their indexes, into the owner's repository, durably.
pub fn install(repository: &Repository, packs: &[PathBuf]) -> Result<Vec<Kept>> {
    let folder = pack_folder(repository);
    let mut installed = Vec::new();
    fs::create_dir_all(&folder).at(&folder)?;
    for pack in packs {
        let length = "pack-".len() + repository.hash.len_in_hex() - PREFIX.len();
        let name = folder.join(PREFIX.to_owned() + &state::random_hex(length / 2)?);
        let keep = name.with_extension("keep");
        let index = name.with_extension("idx");
        fs::write(&keep, "Postern is landing a submission.\n").at(&keep)?;
        installed.push(Kept(keep));
        // Git finds a pack by its index, so that must appear last, and whole.
        let draft = name.with_extension("new");
        copy(pack, &name.with_extension("pack"))?;
        copy(&pack.with_extension("idx"), &draft)?;
        fs::rename(&draft, &index).at(&index)?;
        state::sync_folder_of(&index)?;
    }
    Ok(installed)
}

/// The copy can be read by whoever can read its folder, as `core.sharedRepository` may require.
fn copy(from: &Path, to: &Path) -> Result<()> {
    let copy = || {
        let mut file = File::create_new(to)?;
        std::io::copy(&mut File::open(from)?, &mut file)?;
        #[cfg(unix)]
        if let Some(folder) = to.parent() {
            use std::os::unix::fs::PermissionsExt;
            let mode = folder.metadata()?.permissions().mode() & 0o444;
            file.set_permissions(fs::Permissions::from_mode(mode))?;
        }
        disk::sync_all(&file)
    };
    Ok(copy().inspect_err(|_| drop(fs::remove_file(to))).at(to)?)
}

/// Clears away what a crash left of an [`install`], and merges small packs. The caller holds the lock, and no [`Kept`].
pub fn tidy(repository: &Repository) -> Result<()> {
    let folder = pack_folder(repository);
    let indexed = multi_pack_indexes(&folder)?;
    let mut packs = Vec::new();
    for file in files::children(&folder)? {
        let name = file.file_stem().unwrap_or_default().as_encoded_bytes();
        if !name.starts_with(PREFIX.as_bytes()) {
            continue;
        }
        if has_extension(&file, "keep") || !file.with_extension("idx").try_exists().at(&file)? {
            files::remove(&file)?;
        } else if has_extension(&file, "pack") && !is_listed(&file, &indexed) {
            packs.push((file.metadata().at(&file)?.len(), file));
        }
    }
    packs.sort();
    let (sizes, mut packs): (Vec<_>, Vec<_>) = packs.into_iter().unzip();
    packs.truncate(worth_merging(&sizes));
    if packs.len() < MIN_PACKS_TO_MERGE || is_upkeep_running(repository) {
        return Ok(());
    }
    merge(repository, &packs)
}

/// How many of the smallest packs to merge. One that is over twice the size of all smaller ones together can stay, so
/// that an object is rewritten only a few times in its life.
fn worth_merging(ascending_sizes: &[u64]) -> usize {
    let mut count = 0;
    let mut total = 0;
    for (index, &size) in ascending_sizes.iter().enumerate() {
        if size <= 2 * total {
            count = index + 1;
        }
        total += size;
    }
    count
}

fn merge(repository: &Repository, packs: &[PathBuf]) -> Result<()> {
    let scratch = Scratch::new(&repository.state_folder().join("quarantine"))?;
    let git = Git::create_private(scratch.path(), repository.hash)?;
    for file in packs.iter().flat_map(|pack| [pack.clone(), pack.with_extension("idx")]) {
        let name = file.file_name().unwrap_or_default();
        fs::copy(&file, scratch.path().join("objects/pack").join(name)).at(&file)?;
    }
    if install(repository, &git.merge_packs(packs, scratch.path())?)?.is_empty() {
        return Ok(());
    }
    let indexed = multi_pack_indexes(&pack_folder(repository))?;
    if is_upkeep_running(repository) || packs.iter().any(|pack| is_listed(pack, &indexed)) {
        return Ok(());
    }
    let mut merged = packs.iter().flat_map(|pack| [pack.with_extension("idx"), pack.clone()]);
    Ok(merged.try_for_each(|file| files::remove(&file))?)
}

/// The start of each multi-pack index, which is where it lists its packs. Deleting one of those would damage it.
fn multi_pack_indexes(folder: &Path) -> Result<Vec<u8>> {
    let layers = files::children(&folder.join("multi-pack-index.d"))?;
    let mut starts = Vec::new();
    for index in layers.into_iter().chain([folder.join("multi-pack-index")]) {
        if let Some(file) = files::if_exists(File::open(&index), &index)? {
            file.take(1 << 20).read_to_end(&mut starts).at(&index)?;
        }
    }
    Ok(starts)
}

fn is_listed(pack: &Path, indexes: &[u8]) -> bool {
    indexes.contains_str(pack.file_stem().unwrap_or_default().as_encoded_bytes())
}

/// Packs that vanish could make the owner's `git gc` or `git maintenance` fail.
fn is_upkeep_running(repository: &Repository) -> bool {
    let ages = ["gc.pid", "objects/maintenance.lock"]
        .map(|lock| files::age(&repository.common.join(lock)));
    ages.into_iter().flatten().any(|age| age < MAX_UPKEEP_TIME)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packs_that_dwarf_all_smaller_ones_are_left_alone() {
        assert_eq!(worth_merging(&[10, 10, 12, 100, 1000]), 3);
        assert_eq!(worth_merging(&[1, 10, 100]), 0);
        assert_eq!(worth_merging(&[1, 100, 100]), 3);
    }
}
