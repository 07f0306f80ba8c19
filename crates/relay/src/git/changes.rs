//! What trees hold, and how they differ.

use bstr::{BString, ByteSlice};
use gix_object::tree::{EntryKind, EntryMode};

use super::Git;
use crate::error::{Error, Result};
use crate::names::Id;

/// What a path in a tree stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub kind: EntryKind,
    pub id: Id,
}

impl Entry {
    /// From the two fields that Git prints. The inner `None` is Git's way to say "no entry".
    pub fn parse(mode: &[u8], id: &[u8]) -> Option<Option<Self>> {
        let Some(id) = Id::from_hex(id)?.unless_null() else { return Some(None) };
        let mode = EntryMode::try_from(u32::from_str_radix(mode.to_str().ok()?, 8).ok()?).ok()?;
        Some(Some(Self { kind: mode.kind(), id }))
    }

    pub fn is_file(self) -> bool {
        matches!(self.kind, EntryKind::Blob | EntryKind::BlobExecutable)
    }
}

/// One path's difference. A rename is two changes, so that both of its ends are seen.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub path: BString,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

pub struct Listed {
    pub path: BString,
    pub entry: Entry,
}

impl Git {
    /// The changes from one commit to another.
    pub fn changes(&self, old: Id, new: Id) -> Result<Vec<Change>> {
        Ok(self.changes_of(&[(Some(old), new)])?.concat())
    }

    /// The changes of each `(parent, commit)`, from one process. No parent is given only for a root commit.
    pub fn changes_of(&self, pairs: &[(Option<Id>, Id)]) -> Result<Vec<Vec<Change>>> {
        let line = |(parent, commit): &(Option<Id>, Id)| match parent {
            Some(parent) => format!("{commit} {parent}\n"),
            None => format!("{commit}\n"),
        };
        let flags = [
            "--stdin",
            "-r",
            "-z",
            "--raw",
            "--root",
            "--always",
            "--no-renames",
            "--ignore-submodules=none",
        ];
        let output = self
            .command("diff-tree")
            .args(flags)
            .input(pairs.iter().map(line).collect::<String>())
            .run()?;
        parse_changes(&output)
            .filter(|lists| lists.len() == pairs.len())
            .ok_or(Error::unexpected("diff-tree"))
    }

    /// For each `(parent, commit)`, the files that were renamed and kept at least 30% of their content, as `(from, to)`.
    pub fn renames_of(&self, pairs: &[(Id, Id)]) -> Result<Vec<Vec<(BString, BString)>>> {
        let flags = [
            "--stdin",
            "-r",
            "-z",
            "--always",
            "--name-status",
            "--diff-filter=R",
            "-M30%",
            "-l1000",
        ];
        let input: String =
            pairs.iter().map(|(parent, commit)| format!("{commit} {parent}\n")).collect();
        let output = self.command("diff-tree").args(flags).input(input).run()?;
        parse_renames(&output)
            .filter(|lists| lists.len() == pairs.len())
            .ok_or(Error::unexpected("diff-tree"))
    }

    /// The changes from a commit to the index.
    pub fn staged_changes(&self, commit: Id) -> Result<Vec<Change>> {
        let flags = ["--cached", "-z", "--raw", "--no-renames", "--ignore-submodules=none"];
        let output = self.command("diff-index").args(flags).ids([commit]).arg("--").run()?;
        let lists = parse_changes(&[b"index\0", &output[..]].concat());
        lists.map(|lists| lists.concat()).ok_or(Error::unexpected("diff-index"))
    }

    /// Everything in a commit but the folders, in Git's order.
    pub fn files(&self, commit: Id) -> Result<Vec<Listed>> {
        let listed = |record: &[u8]| {
            let (fields, path) = record.split_once_str("\t")?;
            let mut fields = fields.fields();
            Some(Listed {
                path: path.into(),
                entry: Entry::parse(fields.next()?, fields.nth(1)?)??,
            })
        };
        let output =
            self.command("ls-tree").args(["-r", "-z", "--full-tree"]).ids([commit]).run()?;
        let files: Option<_> =
            output.split_str("\0").filter(|record| !record.is_empty()).map(listed).collect();
        files.ok_or(Error::unexpected("ls-tree"))
    }
}

/// Each list is a commit's id, then `:MODE MODE ID ID STATUS` and a path for each change.
fn parse_changes(output: &[u8]) -> Option<Vec<Vec<Change>>> {
    let mut lists: Vec<Vec<Change>> = Vec::new();
    let mut records = output.split_str("\0");
    while let Some(record) = records.next().filter(|record| !record.is_empty()) {
        let Some(fields) = record.strip_prefix(b":") else {
            lists.push(Vec::new());
            continue;
        };
        let [old_mode, new_mode, old, new, _] = fields.fields().collect::<Vec<_>>()[..] else {
            return None;
        };
        let (old, new) = (Entry::parse(old_mode, old)?, Entry::parse(new_mode, new)?);
        lists.last_mut()?.push(Change { path: records.next()?.into(), old, new });
    }
    Some(lists)
}

/// Each list is a commit's id, then `RSCORE` and two paths for each rename.
fn parse_renames(output: &[u8]) -> Option<Vec<Vec<(BString, BString)>>> {
    let mut lists: Vec<Vec<_>> = Vec::new();
    let mut records = output.split_str("\0");
    while let Some(record) = records.next().filter(|record| !record.is_empty()) {
        match record.starts_with(b"R") {
            true => lists.last_mut()?.push((records.next()?.into(), records.next()?.into())),
            false => lists.push(Vec::new()),
        }
    }
    Some(lists)
}
