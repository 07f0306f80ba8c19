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

/// Sorted by path. The paths in `shown_whole` are never taken for renames, which would show only what changed on the way.
pub fn changed_files(
    change: &NetChange,
    shown_whole: &HashSet<&BString>,
) -> Result<Vec<ChangedFile>> {
    let (objects, (old, new)) = (change.objects(), change.trees);
    let mut changes = objects.differ().changes(old, new)?;
    let deleted: HashMap<&BString, Entry> = changes
        .iter()
        .filter(|it| it.new.is_none())
        .filter_map(|it| Some((&it.path, it.old?)))
        .collect();
    let mut sources = HashMap::new();
    if !deleted.is_empty() && changes.iter().any(|it| it.old.is_none()) {
        for (from, to) in objects.git().renames_between(change.trees)? {
            if let Some(&entry) = deleted.get(&from).filter(|_| !shown_whole.contains(&to)) {
                sources.insert(to, (from, entry));
            }
        }
    }
    let moved: HashSet<BString> = sources.values().map(|(from, _)| from.clone()).collect();
    let file = |Change { path, old, new }| {
        let (old_path, source) = sources.remove(&path).unzip();
        ChangedFile { path, old_path, old: old.or(source), new }
    };
    changes.retain(|it| !moved.contains(&it.path));
    Ok(changes.into_iter().map(file).collect())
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

    /// What there is to say of its mode.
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
                let entry = self.new.or(self.old).filter(|it| it.kind != EntryKind::Blob)?;
                (self.old.is_none() || !entry.is_file()).then(|| name(entry).to_owned())
            }
        }
    }

    pub fn path_before(&self) -> &BString {
        self.old_path.as_ref().unwrap_or(&self.path)
    }
}
