//! The sandbox's own copies of files in the owner's checkout, such as `node_modules`.
//!
//! A folder is an overlay where it can be, which costs nothing to make, and is otherwise really copied. Either way the
//! sandbox's changes are kept until the original changes. A hard link would be no copy, since it can be written through.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use walkdir::WalkDir;

use crate::error::Result;
use crate::files;
use crate::folder::{Keeping, SandboxFolder};
use crate::layout::Layout;

pub struct WantedCopy {
    /// From the top of the checkout.
    pub path: String,
    /// The caller has files of its own to write there, which an overlay would cover.
    pub is_contested: bool,
}

/// Brings the copies up to date, and mounts those that are overlays. `root` is the owner's checkout.
pub fn update(
    folder: &mut SandboxFolder,
    layout: &mut Layout,
    root: &Path,
    wanted: &[WantedCopy],
    has_overlays: bool,
) -> Result<()> {
    let checkout = folder.checkout();
    let mut fingerprints = BTreeMap::new();
    let mut to_copy = Vec::new();
    for copy in wanted {
        let original = root.join(&copy.path);
        // An agent's commit may have put a link on the way, and the owner may have it checked out.
        let Some(found) = files::metadata_within(root, Path::new(&copy.path)) else {
            continue;
        };
        let is_finished = folder.notes.copies.get(&copy.path) != Some(&None);
        if is_finished && may_have_work_at(folder, &copy.path) {
            continue;
        }
        let is_overlay = has_overlays && found.is_dir() && !copy.is_contested;
        if is_overlay {
            layout.mount(&original, folder.overlay_on(&original));
        } else {
            to_copy.push(&copy.path);
        }
        fingerprints
            .insert(copy.path.clone(), Some(fingerprint(&original, is_overlay, copy.is_contested)));
    }

    let mut to_clear = Vec::new();
    for (path, stored) in &folder.notes.copies {
        if stored.is_some() && may_have_work_at(folder, path) {
            continue;
        }
        let is_lost =
            to_copy.contains(&path) && files::metadata_within(&checkout, Path::new(path)).is_none();
        if is_lost || fingerprints.get(path) != Some(stored) {
            to_clear.push(path.clone());
        }
    }
    to_clear.extend(
        fingerprints.keys().filter(|path| !folder.notes.copies.contains_key(*path)).cloned(),
    );
    if to_clear.is_empty() {
        return Ok(());
    }

    // A copy that is cut short must not pass for whole. What the set-up has added to these goes with them.
    folder.notes.copies.extend(to_clear.iter().map(|path| (path.clone(), None)));
    folder.notes.setup = None;
    folder.save_notes()?;
    for path in &to_clear {
        let original = root.join(path);
        let target = files::make_real_parents(&checkout, Path::new(path))?;
        files::remove(&target)?;
        files::remove(&folder.changes_to(&original))?;
        if to_copy.contains(&path) {
            files::copy(&original, &target, folder.lock())?;
            if folder.keeping == Keeping::Lasting {
                folder
                    .notes
                    .copies_as_made
                    .insert(path.clone(), fingerprint(&target, false, false));
            }
        }
    }
    folder.notes.copies = fingerprints;
    folder.save_notes()
}

/// In a lasting sandbox, a real copy is the agent's once the agent has changed it.
fn may_have_work_at(folder: &SandboxFolder, path: &str) -> bool {
    if folder.keeping == Keeping::Cache {
        return false;
    }
    let checkout = folder.checkout();
    let copy = checkout.join(path);
    let has_content = match files::metadata_within(&checkout, Path::new(path)) {
        Some(found) if found.is_dir() => files::children(&copy).next().is_some(),
        found => found.is_some(),
    };
    has_content && folder.notes.copies_as_made.get(path) != Some(&fingerprint(&copy, false, false))
}

/// Returns a text that changes when anything under `original` does, or the way in which it is copied.
fn fingerprint(original: &Path, is_overlay: bool, is_contested: bool) -> String {
    let mut hasher = DefaultHasher::new();
    (is_overlay, is_contested).hash(&mut hasher);
    // Python rewrites these whenever the owner runs it.
    let is_source = |entry: &walkdir::DirEntry| entry.file_name() != "__pycache__";
    for entry in WalkDir::new(original)
        .follow_root_links(false)
        .into_iter()
        .filter_entry(is_source)
        .flatten()
    {
        entry.path().hash(&mut hasher);
        if !entry.file_type().is_dir()
            && let Ok(found) = entry.metadata()
        {
            (found.len(), found.modified().ok(), files::is_program(&found)).hash(&mut hasher);
            // Package managers give files a fixed time of modification.
            #[cfg(unix)]
            std::os::unix::fs::MetadataExt::ino(&found).hash(&mut hasher);
        }
    }
    format!("{:016x}", hasher.finish())
}
