//! Listing and reading files, and showing a commit's changes, for an agent with no shell.

use std::io::{self, Read};

use bstr::ByteSlice;
use postern_git::lfs::Pointer;
use postern_git::{EntryKind, Id, TreeFile};

use super::handle::Serving;
use super::page::{self, Cursor, MAX_ITEMS, Page, cost};
use super::read_target::ReadTarget;
use crate::error::{Code, Result};
use crate::hint::Hint;

#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    File,
    Executable,
    Link,
    Submodule,
    Folder,
}

impl From<EntryKind> for FileKind {
    fn from(kind: EntryKind) -> Self {
        match kind {
            EntryKind::Blob => Self::File,
            EntryKind::BlobExecutable => Self::Executable,
            EntryKind::Link => Self::Link,
            EntryKind::Commit => Self::Submodule,
            EntryKind::Tree => Self::Folder,
        }
    }
}

pub struct FileListing {
    pub path: String,
    pub kind: FileKind,
}

pub struct FileText {
    pub kind: FileKind,
    pub size: usize,
    /// `None` for a binary file.
    pub text: Option<String>,
    pub is_utf8: bool,
    /// The size of its content, if the file is only an LFS pointer.
    pub lfs_size: Option<u64>,
    pub first_line: usize,
    pub total_lines: usize,
}

impl Serving<'_> {
    pub fn list_files(
        &self,
        target: &ReadTarget,
        recursive: bool,
    ) -> Result<Page<Vec<FileListing>>> {
        let found = target.find(self.view()?)?;
        let mut listed = Vec::new();
        for (index, file) in
            found.listing(recursive)?.enumerate().take(found.cursor.offset + MAX_ITEMS + 1)
        {
            let TreeFile { path, entry } = file?;
            if index >= found.cursor.offset {
                listed.push(FileListing { path: path.to_string(), kind: entry.kind.into() });
            }
        }
        Ok(found.cursor.take_items(listed.into_iter(), |file| cost(&file.path)))
    }

    /// Lines count from 1, and both ends are included.
    pub fn read_file(
        &self,
        target: &ReadTarget,
        (first, last): (Option<usize>, Option<usize>),
    ) -> Result<Page<FileText>> {
        let found = target.find(self.view()?)?;
        let entry = found.entry()?;
        if matches!(entry.kind, EntryKind::Tree | EntryKind::Commit) {
            let message = format!("`{:.200}` is a folder or a submodule", target.path);
            return Err(Code::InvalidInput.error(message, Hint::ListFolder));
        }
        let data = found.objects.read(entry.id)?;
        let total_lines = data.lines_with_terminator().count();
        let first = first.unwrap_or(1);
        let mut file = FileText {
            kind: entry.kind.into(),
            size: data.len(),
            text: None,
            is_utf8: data.is_utf8(),
            lfs_size: Pointer::parse(&data).map(|pointer| pointer.size),
            first_line: 1,
            total_lines,
        };
        if data.iter().take(8000).any(|byte| *byte == 0) {
            return Ok(Page { commit: found.cursor.commit, content: file, next: None });
        } else if first == 0 || first > total_lines.max(1) || last.is_some_and(|last| last < first)
        {
            return Err(Code::InvalidInput.error(
                "that range of lines is not in the file",
                format!("its lines are 1 to {total_lines}"),
            ));
        }
        let after_line =
            |line: usize| data.lines_with_terminator().take(line).map(<[u8]>::len).sum::<usize>();
        let end = last.map_or(data.len(), after_line);
        let offset =
            target.cursor.map_or_else(|| after_line(first - 1), |cursor| cursor.offset).min(end);
        let Page { commit, content, next } =
            Cursor { offset, ..found.cursor }.take_text(&data[offset..end]);
        (file.text, file.first_line) = (Some(content), data[..offset].find_iter("\n").count() + 1);
        Ok(Page { commit, content: file, next })
    }

    /// The diff from `base`, or else from the commit's first parent.
    pub fn diff(&self, target: &ReadTarget, base: Option<Id>) -> Result<Page<String>> {
        let found = target.find(self.view()?)?;
        let base =
            base.map(|base| found.view.commit_or_tip(Some(base), &target.branch)).transpose()?;
        let mut diff =
            found.objects.git().diff(base, found.cursor.commit, found.path.as_deref())?;
        io::copy(&mut diff.by_ref().take(found.cursor.offset as u64), &mut io::sink())?;
        let mut text = Vec::new();
        diff.by_ref().take(page::BUDGET as u64 + 8).read_to_end(&mut text)?;
        let page = found.cursor.take_text(&text);
        if page.next.is_none() {
            diff.wait()?;
        }
        Ok(page)
    }
}
