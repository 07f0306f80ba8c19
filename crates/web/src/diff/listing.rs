//! The files that a change touches. No file is read, unless Git must look for renames.

use std::collections::{HashMap, HashSet};

use bstr::BString;
use postern_git::{Change, Entry, EntryKind};
use postern_tasks::NetChange;

use crate::failure::Result;

pub struct ChangedFile {
    pub path: BString,
    /// Where it was, if it has been renamed.
    pub old_path: Option<BString>,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

/// Returns the change's files, sorted by path. The paths in `shown_whole` are never taken for renames, which would show
/// only what changed on the way.
pub fn changed_files(
    change: &NetChange,
    shown_whole: &HashSet<&BString>,
) -> Result<Vec<ChangedFile>> {
    let (old_tree, new_tree) = change.trees;
    let changes = change.objects().differ().changes(old_tree, new_tree)?;
    let mut sources = rename_sources(change, &changes)?;
    sources.retain(|new_path, _| !shown_whole.contains(new_path));
    let moved: HashSet<BString> = sources.values().map(|(old_path, _)| old_path.clone()).collect();

    let mut files = Vec::new();
    for Change { path, old, new } in changes {
        if moved.contains(&path) {
            continue;
        }
        let (old_path, source) = sources.remove(&path).unzip();
        files.push(ChangedFile { path, old_path, old: old.or(source), new });
    }
    Ok(files)
}

/// Returns the old path and entry of each renamed file, by its new path.
fn rename_sources(
    change: &NetChange,
    changes: &[Change],
) -> Result<HashMap<BString, (BString, Entry)>> {
    let mut deleted = HashMap::new();
    for file in changes {
        if let (Some(entry), None) = (file.old, file.new) {
            deleted.insert(&file.path, entry);
        }
    }
    let mut sources = HashMap::new();
    if deleted.is_empty() || changes.iter().all(|file| file.old.is_some()) {
        return Ok(sources);
    }
    for (old_path, new_path) in change.objects().git().renames_between(change.trees)? {
        if let Some(&entry) = deleted.get(&old_path) {
            sources.insert(new_path, (old_path, entry));
        }
    }
    Ok(sources)
}

impl ChangedFile {
    pub fn status(&self) -> &'static str {
        match (self.old, self.new) {
            (None, _) => "added",
            (_, None) => "deleted",
            _ if self.old_path.is_some() => "renamed",
            _ => "modified",
        }
    }

    /// Describes the file's mode, if that has changed or is unusual.
    pub fn mode_note(&self) -> Option<String> {
        let name = |entry: Entry| match entry.kind {
            EntryKind::BlobExecutable => "executable",
            EntryKind::Link => "symbolic link",
            EntryKind::Commit => "submodule",
            EntryKind::Blob | EntryKind::Tree => "plain file",
        };
        match (self.old, self.new) {
            (Some(old), Some(new)) if old.kind != new.kind => {
                Some(format!("{} → {}", name(old), name(new)))
            }
            _ => {
                let entry = self.new.or(self.old)?;
                let is_worth_saying = match entry.kind {
                    EntryKind::Blob => false,
                    _ => self.old.is_none() || !entry.is_file(),
                };
                if is_worth_saying { Some(name(entry).to_owned()) } else { None }
            }
        }
    }

    pub fn path_before(&self) -> &BString {
        self.old_path.as_ref().unwrap_or(&self.path)
    }
}
