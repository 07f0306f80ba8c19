//! From all of the changes to one path to its new entry, stored as `git add` would store it.

use postern_git::{Attributes, Entry, EntryKind, Id, ObjectKind};
use serde::Serialize;

use super::draft::Draft;
use super::editing::{self, Edit, LineEnds, Reading};
use super::filters::Filters;
use crate::error::{Code, Result};
use crate::hint::Hint;

/// Its JSON is hashed into the key that the journal keeps, so its fields must not be renamed.
#[derive(Serialize)]
pub struct FileChange {
    pub path: String,
    pub edit: Edit,
    /// `None` keeps the mode.
    pub executable: Option<bool>,
    /// `None` keeps those that the file has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line_ends: Option<LineEnds>,
}

/// A file as the changes so far have left it.
struct Edited {
    content: Vec<u8>,
    kind: EntryKind,
    /// False if only its mode has been changed.
    is_rewritten: bool,
}

pub struct Storing<'a> {
    draft: &'a Draft<'a>,
    filters: &'a Filters<'a>,
    /// A tree. With none, files are stored as they are.
    attributes_in: Option<Id>,
    last_folder: Option<(String, Attributes)>,
}

impl<'a> Storing<'a> {
    pub fn new(draft: &'a Draft, filters: &'a Filters, attributes_in: Option<Id>) -> Self {
        Self { draft, filters, attributes_in, last_folder: None }
    }

    /// What `path` stands for once all of its `wishes` are met.
    pub fn change(
        &mut self,
        path: &str,
        old: Option<Entry>,
        wishes: &[&FileChange],
        reading: Reading,
    ) -> Result<Option<Entry>> {
        let invalid =
            |why: &str, hint: Hint| Code::InvalidInput.error(format!("{path:.200}: {why}"), hint);
        let absent = || invalid("there is no such file in the base commit", Hint::FindPath);
        // What is deleted first is never read, since it may be huge, or a submodule.
        let is_read = wishes.first().is_some_and(|wish| !matches!(wish.edit, Edit::Delete));
        let to_read = if is_read { old } else { None };
        let stored = match to_read {
            Some(entry) if entry.is_file() => self.draft.objects().read(entry.id)?,
            Some(_) => {
                return Err(invalid(
                    "it is a link or a submodule",
                    "edit what it points to, or delete it first".into(),
                ));
            }
            None => Vec::new(),
        };
        let mut file = old.map(|entry| Edited {
            content: stored.clone(),
            kind: entry.kind,
            is_rewritten: false,
        });
        for FileChange { edit, executable, line_ends, .. } in wishes {
            let (content, kind, was_rewritten) = match (edit, file.take()) {
                (Edit::Delete, Some(_)) => continue,
                (_, Some(Edited { content, kind, is_rewritten })) => (content, kind, is_rewritten),
                (Edit::Write(_), None) => (Vec::new(), EntryKind::Blob, true),
                (_, None) => return Err(absent()),
            };
            let changes_mode = executable
                .is_some_and(|is_executable| is_executable || kind == EntryKind::BlobExecutable);
            let empties =
                matches!(edit, Edit::Write(text) if text.is_empty()) && !content.is_empty();
            if empties && (changes_mode || line_ends.is_some()) {
                let hint = "to empty it, give only content; to change only its mode or line ends, leave content out";
                return Err(invalid(
                    "it is unclear whether the empty content is meant",
                    hint.into(),
                ));
            }
            let content = editing::apply(edit, content, *line_ends, reading)
                .map_err(|(why, hint)| invalid(why, hint.into()))?;
            let kind = match executable {
                Some(true) => EntryKind::BlobExecutable,
                Some(false) => EntryKind::Blob,
                None => kind,
            };
            let is_rewritten = was_rewritten || line_ends.is_some() || !matches!(edit, Edit::Keep);
            file = Some(Edited { content, kind, is_rewritten });
        }
        let Some(Edited { content, kind, is_rewritten }) = file else { return Ok(None) };
        let blob = if is_rewritten { self.convert(path, content, &stored)? } else { content };
        Ok(Some(Entry { kind, id: self.draft.write(ObjectKind::Blob, blob)? }))
    }

    fn convert(&mut self, path: &str, content: Vec<u8>, stored: &[u8]) -> Result<Vec<u8>> {
        let Some(tree) = self.attributes_in else { return Ok(content) };
        let folder = &path[..path.rfind('/').map_or(0, |at| at + 1)];
        let attributes = match self.last_folder.take().filter(|(last, _)| last == folder) {
            Some(known) => known,
            None => (folder.to_owned(), Attributes::in_folder(self.draft.objects(), tree, folder)?),
        };
        let conversion = self.last_folder.insert(attributes).1.conversion(path);
        let content = self.filters.clean(path, conversion.filter.as_deref(), content)?;
        if let Some(encoding) = conversion.encoding_that_may_lack(&content) {
            let message = format!(
                "{path:.200}: it is checked out as {encoding:.40}, which may lack a character of this text"
            );
            return Err(
                Code::InvalidInput.error(message, "keep to ASCII, or make this change in a clone")
            );
        }
        Ok(conversion.to_blob(content, stored))
    }
}
