//! Where an agent wants to look. It gives ids and paths: never a revision or an option.

use postern_git::{Branch, Entry, EntryKind, Id, Objects, TreeFile};

use super::page::Cursor;
use crate::error::{Code, Result};
use crate::hint::Hint;
use crate::mirror::View;

pub struct ReadTarget {
    pub branch: Branch,
    /// `None` for the branch's head.
    pub commit: Option<Id>,
    /// A file or folder; empty for the top.
    pub path: String,
    pub cursor: Option<Cursor>,
}

/// A place whose path is well formed, and whose commit is in the mirror.
pub struct FoundPlace {
    pub view: View,
    pub objects: Objects,
    pub cursor: Cursor,
    /// As the commit spells it. `None` for the top.
    pub path: Option<String>,
}

pub type Listing<'a> = Box<dyn Iterator<Item = postern_git::Result<TreeFile>> + 'a>;

impl ReadTarget {
    pub(super) fn find(&self, view: View) -> Result<FoundPlace> {
        let path = Some(self.path.trim_start_matches("./").trim_matches('/'))
            .filter(|path| !matches!(*path, "" | "."));
        if path.is_some_and(|path| {
            path.len() > 4096
                || path.contains('\0')
                || path.split('/').any(|part| matches!(part, "" | "." | ".."))
        }) {
            return Err(Code::InvalidInput.error(
                "that is not a path in the repository",
                "give it from the top, with no `.` or `..`",
            ));
        }
        let named = self.cursor.map(|cursor| cursor.commit).or(self.commit);
        let commit = view.commit_or_tip(named, &self.branch)?;
        let cursor = self.cursor.unwrap_or(Cursor { commit, offset: 0 });
        let objects = view.objects();
        let mut speller = objects.speller(objects.tree_of(commit)?);
        let path = path.map(|path| speller.spell(path)).transpose()?;
        Ok(FoundPlace { objects, view, cursor, path })
    }
}

impl FoundPlace {
    pub fn entry(&self) -> Result<Entry> {
        let tree = self.objects.commit(self.cursor.commit)?.tree;
        let Some(path) = &self.path else { return Ok(Entry { kind: EntryKind::Tree, id: tree }) };
        let missing =
            || Code::NotFound.error(format!("there is nothing at {path:.200}"), Hint::FindPath);
        self.objects.entry(tree, path.as_bytes())?.ok_or_else(missing)
    }

    /// What is in the folder, with paths from the top; or the file by itself.
    pub fn listing(&self, is_recursive: bool) -> Result<Listing<'_>> {
        let entry = self.entry()?;
        let prefix = self.path.as_ref().map(|path| format!("{path}/")).unwrap_or_default();
        let files = match entry.kind {
            EntryKind::Tree if is_recursive => {
                return Ok(Box::new(self.objects.files(entry.id, prefix.as_bytes())));
            }
            EntryKind::Tree => self.objects.children(entry.id, prefix.as_bytes())?,
            _ => vec![TreeFile { path: self.path.clone().unwrap_or_default().into(), entry }],
        };
        Ok(Box::new(files.into_iter().map(Ok)))
    }
}
