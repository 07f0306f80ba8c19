//! Reading code with no shell. A caller gives ids, paths and text to search for: never a revision or an option.

use std::io::{self, BufRead, Read};

use bstr::ByteSlice;
use gix_object::tree::EntryKind;

use super::page::{self, Cursor, Page, clip, cost};
use crate::Relay;
use crate::error::{Code, Result};
use crate::git::Entry;
use crate::mirror::View;
use crate::names::{Branch, Id};

/// More than a page of a log can hold.
const LOG_BATCH: usize = 100;

/// Where to look.
pub struct Place {
    pub branch: Branch,
    /// `None` for the branch's head.
    pub commit: Option<Id>,
    /// A file or folder; empty for the top.
    pub path: String,
    pub cursor: Option<Cursor>,
}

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
    pub first_line: usize,
    pub total_lines: usize,
}

pub struct Query {
    pub text: String,
    pub is_regex: bool,
    pub ignore_case: bool,
}

pub struct Match {
    pub path: String,
    pub line: u64,
    pub text: String,
}

#[derive(Clone)]
pub struct LogEntry {
    pub id: Id,
    pub short: String,
    pub author_name: String,
    pub author_email: String,
    /// As Git's `%cI`.
    pub committed_at: String,
    pub subject: String,
    pub body: String,
}

/// A place, checked and found in the mirror.
struct Spot<'a> {
    view: View,
    cursor: Cursor,
    path: Option<&'a str>,
}

impl Spot<'_> {
    fn entry(&self) -> Result<Entry> {
        let mut objects = self.view.store.git.objects()?;
        let tree = objects.commit(self.cursor.commit)?.tree;
        let Some(path) = self.path else { return Ok(Entry { kind: EntryKind::Tree, id: tree }) };
        let missing = || {
            Code::NotFound.error(
                format!("there is nothing at {path:.200}"),
                "find the path with list_files or search_code",
            )
        };
        objects.entry(tree, path.as_bytes())?.ok_or_else(missing)
    }
}

impl Relay {
    fn find<'a>(&self, place: &'a Place) -> Result<Spot<'a>> {
        let path = Some(place.path.trim_start_matches("./").trim_matches('/'))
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
        let view = self.mirror.view(&self.repository)?;
        let commit = view.commit_or_tip(
            place.cursor.map(|cursor| cursor.commit).or(place.commit),
            &place.branch,
        )?;
        Ok(Spot { view, cursor: place.cursor.unwrap_or(Cursor { commit, offset: 0 }), path })
    }

    pub fn list_files(&self, place: &Place, recursive: bool) -> Result<Page<Vec<FileListing>>> {
        let spot = self.find(place)?;
        let (entry, git) = (spot.entry()?, &spot.view.store.git);
        let prefix = spot.path.map(|path| format!("{path}/")).unwrap_or_default();
        let listing = |name: &[u8], kind: EntryKind| FileListing {
            path: format!("{prefix}{}", name.as_bstr()),
            kind: kind.into(),
        };
        let all: Vec<_> = match entry.kind {
            EntryKind::Tree if recursive => {
                git.files(entry.id)?.iter().map(|it| listing(&it.path, it.entry.kind)).collect()
            }
            EntryKind::Tree => git
                .objects()?
                .tree(entry.id)?
                .entries
                .iter()
                .map(|it| listing(&it.filename, it.mode.kind()))
                .collect(),
            kind => vec![FileListing {
                path: spot.path.unwrap_or_default().to_owned(),
                kind: kind.into(),
            }],
        };
        Ok(spot
            .cursor
            .take_items(all.into_iter().skip(spot.cursor.offset), |file| cost(&file.path)))
    }

    /// Lines count from 1, and both ends are included.
    pub fn read_file(
        &self,
        place: &Place,
        (first, last): (Option<usize>, Option<usize>),
    ) -> Result<Page<FileText>> {
        let spot = self.find(place)?;
        let entry = spot.entry()?;
        if matches!(entry.kind, EntryKind::Tree | EntryKind::Commit) {
            let message = format!("`{:.200}` is a folder or a submodule", place.path);
            return Err(Code::InvalidInput.error(
                message,
                "list a folder with list_files; a submodule's content isn't shared",
            ));
        }
        let data = spot.view.store.git.objects()?.read(entry.id)?;
        let (total_lines, first) = (data.lines_with_terminator().count(), first.unwrap_or(1));
        let mut file = FileText {
            kind: entry.kind.into(),
            size: data.len(),
            text: None,
            is_utf8: data.is_utf8(),
            first_line: 1,
            total_lines,
        };
        if data.iter().take(8000).any(|byte| *byte == 0) {
            return Ok(Page { commit: spot.cursor.commit, content: file, next: None });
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
            place.cursor.map_or_else(|| after_line(first - 1), |cursor| cursor.offset).min(end);
        let Page { commit, content, next } =
            Cursor { offset, ..spot.cursor }.take_text(&data[offset..end]);
        (file.text, file.first_line) = (Some(content), data[..offset].find_iter("\n").count() + 1);
        Ok(Page { commit, content: file, next })
    }

    pub fn search(&self, place: &Place, query: &Query) -> Result<Page<Vec<Match>>> {
        if !(1..=1000).contains(&query.text.len()) || query.text.contains(['\0', '\n']) {
            return Err(Code::InvalidInput
                .error("the query must be one line of up to 1,000 bytes", "search for less"));
        }
        let spot = self.find(place)?;
        spot.entry()?;
        let command = spot.view.store.git.command("grep").args([
            "-I",
            "-n",
            "-z",
            if query.is_regex { "-E" } else { "-F" },
        ]);
        let command = command
            .args(query.ignore_case.then_some("-i"))
            .arg("-e")
            .arg(&query.text)
            .env("LC_ALL", "C.UTF-8");
        let mut process = command.ids([spot.cursor.commit]).arg("--").args(spot.path).spawn()?;
        let mut field = |end: u8| {
            (&mut process.stdout)
                .split(end)
                .next()?
                .ok()
                .map(|field| field.to_str_lossy().into_owned())
        };
        let matches = std::iter::from_fn(|| {
            let path = field(0)?.split_once(':')?.1.to_owned();
            Some(Match {
                path,
                line: field(0)?.parse().ok()?,
                text: clip(field(b'\n')?.trim_end(), 300),
            })
        });
        let page = spot.cursor.take_items(matches.skip(spot.cursor.offset), |found| {
            cost(&found.path) + cost(&found.text)
        });
        if page.next.is_none() {
            let output = process.finish()?;
            if query.is_regex && output.status == Some(128) {
                let message = format!(
                    "the query is not a regular expression: {}",
                    output.stderr.rsplit(": ").next().unwrap_or_default()
                );
                return Err(Code::InvalidInput
                    .error(message, "use POSIX extended syntax, or leave `regex` out"));
            }
            output.answer()?;
        }
        Ok(page)
    }

    /// Newest first; only commits that touch the path, if there is one.
    pub fn history(&self, place: &Place) -> Result<Page<Vec<LogEntry>>> {
        let spot = self.find(place)?;
        let limits = [format!("--skip={}", spot.cursor.offset), format!("--max-count={LOG_BATCH}")];
        let entries =
            super::log(&spot.view.store.git, spot.cursor.commit, &limits, spot.path)?.into_iter();
        Ok(spot.cursor.take_items(entries, |it| {
            150 + cost(&it.author_name) + cost(&it.subject) + cost(&it.body)
        }))
    }

    /// The diff from `base`, or else from the commit's first parent.
    pub fn diff(&self, place: &Place, base: Option<Id>) -> Result<Page<String>> {
        let spot = self.find(place)?;
        let base =
            base.map(|base| spot.view.commit_or_tip(Some(base), &place.branch)).transpose()?;
        let git = spot.view.store.git.clone().with_setting("core.quotePath", "false");
        let command = git.command("diff-tree").args([
            "-p",
            "-M",
            "--root",
            "--no-commit-id",
            "--diff-merges=first-parent",
        ]);
        let mut process =
            command.ids(base).ids([spot.cursor.commit]).arg("--").args(spot.path).spawn()?;
        io::copy(&mut process.stdout.by_ref().take(spot.cursor.offset as u64), &mut io::sink())?;
        let mut text = Vec::new();
        process.stdout.by_ref().take(page::BUDGET as u64 + 8).read_to_end(&mut text)?;
        let page = spot.cursor.take_text(&text);
        if page.next.is_none() {
            process.finish()?.success()?;
        }
        Ok(page)
    }
}
