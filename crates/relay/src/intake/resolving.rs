//! Finishing a merge with the files that an agent has resolved, for an agent that has no clone.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use postern_git::{Change, Entry, Id, ObjectKind};
use postern_text::count;
use serde::Serialize;

use super::draft::Draft;
use super::editing::{Edit, Reading};
use super::filters::Filters;
use super::hunks::{Stretch, stretches};
use super::storing::{FileChange, Storing};
use crate::error::{self, Code, Error, Result};
use crate::hint::Hint;

const SEND_CONTENT: &str = "send its whole content, or keep one side";

/// Its JSON is hashed into the key that the journal keeps, so its fields must not be renamed.
#[derive(Serialize)]
pub struct Resolution {
    /// Where the other branch was when the conflicts were found.
    pub their_commit: Id,
    pub files: Vec<ResolvedFile>,
}

#[derive(Serialize)]
pub struct ResolvedFile {
    pub path: String,
    pub resolved_as: ResolvedAs,
}

#[derive(Serialize)]
pub enum ResolvedAs {
    /// The lines that take the place of each conflict, in order. The rest of the file stays as Git has merged it.
    Hunks(Vec<String>),
    Content(String),
    Yours,
    Theirs,
    Deleted,
}

impl Resolution {
    /// Returns the tree that merges the two commits, if this resolves every conflict and changes nothing else.
    pub fn merge(&self, draft: &Draft, ours: Id, theirs: Id, filters: &Filters) -> Result<Id> {
        let objects = draft.objects();
        let merge = draft.try_merge(ours, theirs)?;
        let mut unresolved: BTreeSet<&String> = merge.conflicts.iter().collect();
        let mut storing = Storing::new(draft, filters, Some(merge.tree));
        let mut changes = Vec::new();
        for ResolvedFile { path, resolved_as } in &self.files {
            if !unresolved.remove(path) {
                let hint = "name each path in conflict once, and change other files afterwards";
                return Err(invalid(path, "it is not in conflict, or is named twice", hint));
            }
            if objects.entry(merge.tree, path.as_bytes())?.is_some_and(|entry| entry.is_folder()) {
                let hint = "move or delete yours with a commit, and then merge";
                return Err(invalid(
                    path,
                    "it is a file on one side and a folder on the other",
                    hint,
                ));
            }
            let old = objects.leaf(merge.tree, path.as_bytes())?;
            let new = match resolved_as {
                ResolvedAs::Hunks(hunks) => Some(with_hunks(draft, path, old, hunks)?),
                ResolvedAs::Content(text) => {
                    require_no_markers(path, text)?;
                    let change = FileChange {
                        path: path.clone(),
                        edit: Edit::Write(text.clone()),
                        executable: None,
                        line_ends: None,
                    };
                    storing.change(path, old, &[&change], Reading::AsModelsType)?
                }
                ResolvedAs::Yours => merge.our_files.get(path).copied(),
                ResolvedAs::Theirs => merge.their_files.get(path).copied(),
                ResolvedAs::Deleted => None,
            };
            if new != old {
                changes.push(Change { path: path.as_str().into(), old, new });
            }
        }
        if !unresolved.is_empty() {
            let hint = Hint::SendResolution { their_commit: self.their_commit.into() };
            let paths = unresolved.into_iter().cloned().collect();
            return Err(error::conflict("the merge still conflicts", paths, hint));
        }
        changes.sort_by(|one, other| one.path.cmp(&other.path));
        draft.edit(merge.tree, &changes)?.ok_or_else(|| {
            let hint = "move or delete what is in the way with a commit, and then merge";
            Code::InvalidInput.error("a path would be both a file and a folder", hint)
        })
    }
}

fn with_hunks(draft: &Draft, path: &str, marked: Option<Entry>, hunks: &[String]) -> Result<Entry> {
    let Some(marked) = marked.filter(|entry| entry.is_file()) else {
        return Err(invalid(path, "its conflict has no lines", SEND_CONTENT));
    };
    let content = draft.objects().read(marked.id)?;
    let Ok(text) = content.to_str() else {
        return Err(invalid(
            path,
            "it is not UTF-8 text",
            "keep one side, and change it afterwards",
        ));
    };
    let stretches = stretches(text);
    let conflicts =
        stretches.iter().filter(|part| matches!(part, Stretch::Conflict { .. })).count();
    if conflicts != hunks.len() {
        let why = format!("it has {}, and you sent {}", count(conflicts, "hunk"), hunks.len());
        return Err(invalid(path, &why, format!("send one text for each, or else {SEND_CONTENT}")));
    }

    let mut resolved = String::new();
    let mut hunks = hunks.iter();
    for stretch in stretches {
        match stretch {
            Stretch::Merged(line) => resolved += line,
            Stretch::Conflict { yours, theirs } => {
                // A model retypes no CR.
                let has_crlf = yours.ends_with("\r\n") || theirs.ends_with("\r\n");
                let line_end = if has_crlf { "\r\n" } else { "\n" };
                for line in hunks.next().into_iter().flat_map(|hunk| hunk.lines()) {
                    resolved += line;
                    resolved += line_end;
                }
            }
        }
    }
    require_no_markers(path, &resolved)?;
    Ok(Entry { kind: marked.kind, id: draft.write(ObjectKind::Blob, resolved.into_bytes())? })
}

fn require_no_markers(path: &str, text: &str) -> Result<()> {
    if stretches(text).iter().any(|stretch| matches!(stretch, Stretch::Conflict { .. })) {
        return Err(invalid(
            path,
            "it still has Git's markers",
            "send the text as it should end up",
        ));
    }
    Ok(())
}

fn invalid(path: &str, why: &str, hint: impl Into<Hint>) -> Error {
    Code::InvalidInput.error(format!("{path:.200}: {why}"), hint)
}
