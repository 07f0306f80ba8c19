//! The way in for an agent with no shell: one commit, from edits to files.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use postern_git::{Branch, Change, Entry, EntryKind, Id, ObjectKind};
use serde::Serialize;

use super::draft::{Draft, Step};
use super::offer::Offer;
use crate::error::{Code, Error, Hint, Result};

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
}

#[derive(Serialize)]
pub enum Edit {
    Write(String),
    Replace { old: String, new: String },
    Delete,
}

pub fn offer(draft: Draft, commit: &FileCommit) -> Result<Offer> {
    let FileCommit { branch, base, message, .. } = commit;
    if !draft.objects().has_commit(*base)? {
        let message = format!("commit {base} is not in what is shared");
        return Err(Code::StaleHead.error(message, Hint::ReadFilesAgain));
    }
    let step = make_step(&draft, commit)?;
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

/// Later changes to a path see the earlier ones.
fn make_step(draft: &Draft, commit: &FileCommit) -> Result<Step> {
    let before = draft.objects().commit(commit.base)?.tree;
    let mut changes: BTreeMap<&str, Change> = BTreeMap::new();
    for wish in &commit.changes {
        let path = wish.path.trim_start_matches("./");
        let old = draft.objects().leaf(before, path.as_bytes())?;
        let change =
            changes.entry(path).or_insert(Change { path: BString::from(path), old, new: old });
        change.new = edit(draft, change.new, wish)?;
    }
    let changes: Vec<_> = changes.into_values().filter(|change| change.old != change.new).collect();
    if changes.is_empty() {
        return Err(Code::InvalidInput
            .error("the changes leave every file as it is", "there is nothing to commit"));
    }
    let clash = || {
        Code::InvalidInput.error(
            "a path would be both a file and a folder",
            "delete what is in the way in the same call",
        )
    };
    Ok(Step { before, after: draft.edit(before, &changes)?.ok_or_else(clash)?, changes })
}

fn edit(draft: &Draft, current: Option<Entry>, wish: &FileChange) -> Result<Option<Entry>> {
    let invalid = |why: &str, hint: Hint| -> Error {
        Code::InvalidInput.error(format!("{:.200}: {why}", wish.path), hint)
    };
    let absent = || invalid("there is no such file in the base commit", Hint::FindPath);
    let content = match (&wish.edit, current) {
        (Edit::Delete, current) => return current.map(|_| None).ok_or_else(absent),
        (_, Some(entry)) if !entry.is_file() => {
            return Err(invalid(
                "it is a link or a submodule",
                "edit what it points to, or delete it first".into(),
            ));
        }
        (Edit::Write(text), None) => text.clone().into_bytes(),
        (Edit::Write(text), Some(entry)) => {
            with_line_ends_of(&draft.objects().read(entry.id)?, text)
        }
        (Edit::Replace { .. }, None) => return Err(absent()),
        (Edit::Replace { old, new }, Some(entry)) => {
            replace(&draft.objects().read(entry.id)?, old, new)
                .map_err(|(why, hint)| invalid(why, hint.into()))?
        }
    };
    let is_executable = wish
        .executable
        .unwrap_or(current.is_some_and(|entry| entry.kind == EntryKind::BlobExecutable));
    let kind = if is_executable { EntryKind::BlobExecutable } else { EntryKind::Blob };
    Ok(Some(Entry { kind, id: draft.write(ObjectKind::Blob, content)? }))
}

/// Models write LF. Where most of `model`'s lines end in CRLF, so does the result.
fn with_line_ends_of(model: &[u8], text: &str) -> Vec<u8> {
    let is_crlf = model.find_iter("\r\n").count() * 2 > model.find_iter("\n").count();
    if is_crlf {
        text.replace("\r\n", "\n").replace('\n', "\r\n").into_bytes()
    } else {
        text.into()
    }
}

fn replace(content: &[u8], old: &str, new: &str) -> Result<Vec<u8>, (&'static str, &'static str)> {
    let adapted = with_line_ends_of(content, old);
    let crlf = with_line_ends_of(b"\r\n", old);
    let found = [&adapted, old.as_bytes(), &crlf]
        .into_iter()
        .find_map(|old| Some((content.find(old)?, old)));
    let Some((at, old)) = found.filter(|_| !old.is_empty()) else {
        return Err((
            "the old text is not in the file",
            "copy it exactly as it was read, white space included",
        ));
    };
    if content[at + 1..].contains_str(old) {
        return Err((
            "the old text is in the file more than once",
            "add lines around it until it is unique",
        ));
    }
    let model = if old.contains(&b'\n') { old } else { content };
    Ok([&content[..at], &with_line_ends_of(model, new), &content[at + old.len()..]].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replacement_takes_the_line_ends_around_it() {
        assert_eq!(
            replace(b"a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz").unwrap(),
            b"x\r\ny\r\nz\r\nc\r\n"
        );
        assert_eq!(replace(b"a\r\nb\r\n", "a", "x\ny").unwrap(), b"x\r\ny\r\nb\r\n");
        assert_eq!(replace(b"a\nb\nc\r\nd\n", "c\nd", "x\ny").unwrap(), b"a\nb\nx\r\ny\n");
    }

    #[test]
    fn overlapping_absent_and_empty_matches_are_errors() {
        for old in ["aa", "b", ""] {
            assert!(replace(b"aaa", old, "x").is_err(), "{old:?}");
        }
    }
}
