//! The way in for an agent with no shell: one commit, from edits to files.

use std::collections::BTreeMap;

use postern_git::{Attributes, Branch, Change, Entry, EntryKind, Id, ObjectKind};
use serde::Serialize;

use super::draft::{Draft, Step};
use super::editing::{self, Edit, LineEnds, Reading};
use super::filters::Filters;
use super::offer::Offer;
use crate::error::{Code, Hint, Result};

/// Its JSON is hashed into the key that the journal keeps, so its fields must not be renamed.
#[derive(Serialize)]
pub struct FileCommit {
    pub branch: Branch,
    /// The commit at which the agent read the files.
    pub base: Id,
    pub message: String,
    pub changes: Vec<FileChange>,
    #[serde(skip)]
    pub dry_run: bool,
}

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

pub fn offer(draft: Draft, commit: &FileCommit, filters: &Filters) -> Result<Offer> {
    let FileCommit { branch, base, message, .. } = commit;
    if !draft.objects().has_commit(*base)? {
        let message = format!("commit {base} is not in what is shared");
        return Err(Code::StaleHead.error(message, Hint::ReadFilesAgain));
    }
    let nothing = || {
        Code::InvalidInput
            .error("the changes leave every file as it is", "there is nothing to commit")
    };
    // Changes that differ from the files only in their line ends can mean nothing but to change those.
    let step = match make_step(&draft, commit, filters, Reading::AsModelsType)? {
        Some(step) => step,
        None => make_step(&draft, commit, filters, Reading::Literal)?.ok_or_else(nothing)?,
    };
    let (tip, merged) = match draft.situation.head.filter(|head| head != base) {
        None => (draft.commit(step.after, &[*base], message)?, false),
        Some(_) if draft.held_tip() == Some(*base) => {
            let on_held = draft.commit(step.after, &[*base], message)?;
            let tip = draft.join_head(on_held, Hint::ReadFilesAgain)?;
            (tip, tip != on_held)
        }
        Some(head) => {
            let onto = draft.objects().commit(head)?.tree;
            let subject = format!("the changes conflict with {branch}");
            let tree = draft.replay(&step, onto, &subject, Hint::ReadFilesAgain)?;
            (if tree == onto { head } else { draft.commit(tree, &[head], message)? }, true)
        }
    };
    Ok(Offer { merged, ..draft.into_offer(tip)? })
}

/// A file as the changes so far have left it.
struct Edited {
    content: Vec<u8>,
    kind: EntryKind,
    /// False if only its mode has been changed.
    is_rewritten: bool,
}

/// `None` if every file stays as it is. Later changes to a path see the earlier ones.
fn make_step(
    draft: &Draft,
    commit: &FileCommit,
    filters: &Filters,
    reading: Reading,
) -> Result<Option<Step>> {
    let (objects, mut by_path) = (draft.objects(), BTreeMap::<String, Vec<_>>::new());
    let before = objects.commit(commit.base)?.tree;
    let mut speller = objects.speller(before);
    for wish in &commit.changes {
        by_path.entry(speller.spell(wish.path.trim_start_matches("./"))?).or_default().push(wish);
    }
    // The attributes go first, since they hold for the other files of the same commit.
    let groups: (Vec<_>, Vec<_>) = by_path
        .into_iter()
        .partition(|(path, _)| path.rsplit('/').next() == Some(".gitattributes"));
    let (mut changes, mut with_attributes) = (Vec::new(), before);
    for (group, is_of_attributes) in [(groups.0, true), (groups.1, false)] {
        let mut storing = Storing { draft, filters, tree: with_attributes, last_folder: None };
        for (path, wishes) in group {
            let old = objects.leaf(before, path.as_bytes())?;
            let new = storing.change(&path, old, &wishes, reading)?;
            changes.extend((old != new).then(|| Change { path: path.into(), old, new }));
        }
        if is_of_attributes && !changes.is_empty() {
            with_attributes = draft.edit(before, &changes)?.unwrap_or(before);
        }
    }
    if changes.is_empty() {
        return Ok(None);
    }
    changes.sort_by(|one, other| one.path.cmp(&other.path));
    let clash = || {
        Code::InvalidInput.error(
            "a path would be both a file and a folder",
            "delete what is in the way in the same call",
        )
    };
    Ok(Some(Step { before, after: draft.edit(before, &changes)?.ok_or_else(clash)?, changes }))
}

/// Stores files as `git add` would, under the attributes in `tree`.
struct Storing<'a> {
    draft: &'a Draft<'a>,
    filters: &'a Filters<'a>,
    tree: Id,
    last_folder: Option<(String, Attributes)>,
}

impl Storing<'_> {
    /// What `path` stands for once all of its `wishes` are met.
    fn change(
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
        let is_read = wishes.first().is_some_and(|it| !matches!(it.edit, Edit::Delete));
        let stored = match old.filter(|_| is_read) {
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
            let content = editing::apply(edit, content, *line_ends, reading)
                .map_err(|(why, hint)| invalid(why, hint.into()))?;
            let kind = executable
                .map_or(kind, |it| if it { EntryKind::BlobExecutable } else { EntryKind::Blob });
            let is_rewritten = was_rewritten || line_ends.is_some() || !matches!(edit, Edit::Keep);
            file = Some(Edited { content, kind, is_rewritten });
        }
        let Some(Edited { content, kind, is_rewritten }) = file else { return Ok(None) };
        let blob = if is_rewritten { self.convert(path, content, &stored)? } else { content };
        Ok(Some(Entry { kind, id: self.draft.write(ObjectKind::Blob, blob)? }))
    }

    fn convert(&mut self, path: &str, content: Vec<u8>, stored: &[u8]) -> Result<Vec<u8>> {
        let folder = &path[..path.rfind('/').map_or(0, |at| at + 1)];
        let attributes = match self.last_folder.take().filter(|(last, _)| last == folder) {
            Some(known) => known,
            None => {
                (folder.to_owned(), Attributes::in_folder(self.draft.objects(), self.tree, folder)?)
            }
        };
        let conversion = self.last_folder.insert(attributes).1.conversion(path);
        let content = self.filters.clean(path, conversion.filter.as_deref(), content)?;
        if let Some(encoding) = conversion.encoding_that_lacks(&content) {
            let message = format!(
                "{path:.200}: it is checked out as {encoding}, which lacks a character of this text"
            );
            return Err(Code::InvalidInput
                .error(message, "leave that character out, or write it as an escape"));
        }
        Ok(conversion.to_blob(content, stored))
    }
}
