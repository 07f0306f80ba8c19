//! Commits and diffs, as Git prints them.

use std::collections::HashSet;
use std::io::{self, BufRead, Read, Write};

use bstr::{BString, ByteSlice};

use super::Git;
use super::packs::Revisions;
use super::process::Process;
use crate::error::{Error, Result};
use crate::names::Id;

/// No field of a [`LogEntry`] has more bytes than this. A commit can have a message of any size.
const MAX_FIELD_LENGTH: u64 = 8 * 1024;
/// Whatever the owner's configuration says, nothing is run and nothing is left out.
pub(super) const PLAIN_DIFF: [&str; 4] =
    ["--no-color", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"];
const PLAIN_LOG: [&str; 6] =
    ["--no-show-signature", "--no-decorate", "--no-notes", "--no-follow", "--root", "--stdin"];
/// Few enough for any system's command line.
pub(super) const PATHS_AT_ONCE: usize = 100;

#[derive(Clone, Debug, PartialEq)]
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

/// What a [`LogEntry`] depends on, other than its commit.
#[derive(Clone, Copy)]
pub struct LogStyle {
    pub(crate) is_abbreviation_configured: bool,
    /// Before 2.45, Git wrote `+00:00`.
    pub(crate) writes_utc_as_z: bool,
}

/// The commits that `tip` has and `known` haven't.
#[derive(Clone, Copy)]
pub struct Range<'a> {
    pub tip: Id,
    pub known: &'a [Id],
}

#[derive(Clone, Copy)]
pub enum DiffStyle<'a> {
    /// Each commit with its message and its diff against its first parent, oldest first.
    Usual,
    /// Only these paths, as text whatever they hold, with no renames, and against every parent.
    InFull(&'a [BString]),
    /// Each commit with its message alone, oldest first.
    Messages,
    /// A line for each commit, which says that it is dropped.
    Dropped,
}

/// The files that [`DiffStyle::Usual`] shows as text, each with its commit.
#[derive(Default)]
pub struct ShownAsText {
    pub whole: HashSet<(Id, BString)>,
    /// Files that are renamed or copied, of which it shows only the changes.
    pub moved: HashSet<(Id, BString)>,
}

impl Git {
    pub fn log_style(&self) -> Result<LogStyle> {
        Ok(LogStyle {
            is_abbreviation_configured: self.config("core.abbrev")?.is_some(),
            writes_utc_as_z: self.version()?.is_none_or(|version| version >= (2, 45)),
        })
    }

    /// The entries at `places` in the history of `tip`, newest first. With a path, only commits that touch it count.
    pub fn log(
        &self,
        tip: Id,
        places: std::ops::Range<usize>,
        path: Option<&str>,
    ) -> Result<Vec<LogEntry>> {
        let format = "--format=%H%x00%h%x00%an%x00%ae%x00%cI%x00%s%x00%b%x00";
        let limits = [format!("--skip={}", places.start), format!("--max-count={}", places.len())];
        let command =
            self.command("rev-list").args(["--no-commit-header", "--encoding=UTF-8", format]);
        let mut process = command.args(limits).ids([tip]).arg("--").args(path).spawn()?;
        let mut fields = Vec::new();
        let mut field = Vec::new();
        while process.stdout.by_ref().take(MAX_FIELD_LENGTH).read_until(0, &mut field)? > 0 {
            if field.pop_if(|last| *last == 0).is_none() {
                process.stdout.skip_until(0)?;
            }
            fields.push(std::mem::take(&mut field).to_str_lossy().into_owned());
        }
        process.wait()?;
        let entry = |fields: &[String; 7]| {
            let [id, short, author_name, author_email, committed_at, subject, body] =
                fields.clone();
            let id = id.parse().ok()?;
            let body = body.trim_end().to_owned();
            Some(LogEntry { id, short, author_name, author_email, committed_at, subject, body })
        };
        let entries: Option<_> = fields.as_chunks().0.iter().map(entry).collect();
        entries.ok_or(Error::unexpected("rev-list"))
    }

    /// Streams the unified diff of `commit`: from `base`, or else from its first parent.
    pub fn diff(&self, base: Option<Id>, commit: Id, path: Option<&str>) -> Result<Process> {
        let flags = ["-p", "-M", "--root", "--no-commit-id", "--diff-merges=first-parent"];
        let git = self.clone().with_setting("core.quotePath", "false");
        git.command("diff-tree").args(flags).ids(base).ids([commit]).arg("--").args(path).spawn()
    }

    pub fn write_log(&self, range: Range, style: DiffStyle, output: &mut dyn Write) -> Result<()> {
        const WITH_DIFFS: [&str; 3] = ["--reverse", "--topo-order", "--patch"];
        match style {
            DiffStyle::Usual => {
                let flags = ["--pretty=medium", "--stat", "--diff-merges=first-parent"];
                self.run_log(range, &[WITH_DIFFS, flags].concat(), &[], output)
            }
            DiffStyle::InFull(paths) => {
                let flags = [
                    "--format=%nin full, in %h:",
                    "--text",
                    "--no-renames",
                    "--full-history",
                    "--diff-merges=separate",
                ];
                let flags = [&WITH_DIFFS[..], &flags].concat();
                let mut batches = paths.chunks(PATHS_AT_ONCE);
                batches.try_for_each(|paths| self.run_log(range, &flags, paths, output))
            }
            DiffStyle::Messages => {
                self.run_log(range, &["--reverse", "--topo-order", "--pretty=medium"], &[], output)
            }
            DiffStyle::Dropped => self.run_log(range, &["--format=drops %h %s"], &[], output),
        }
    }

    pub fn shown_as_text(&self, range: Range) -> Result<ShownAsText> {
        let mut listing = Vec::new();
        let flags = ["--format=%H", "--numstat", "-z", "--diff-merges=first-parent"];
        self.run_log(range, &flags, &[], &mut listing)?;
        Ok(ShownAsText::parse(&listing))
    }

    fn run_log(
        &self,
        Range { tip, known }: Range,
        flags: &[&str],
        paths: &[BString],
        output: &mut dyn Write,
    ) -> Result<()> {
        let revisions = Revisions { wanted: &[tip], known, boundaries: &[] };
        let paths = paths.iter().map(|path| path.to_os_str_lossy());
        let command = self.command("log").args(PLAIN_DIFF).args(PLAIN_LOG);
        let command = command.args(flags).arg("--").args(paths);
        let mut process = command.input(revisions.input()).long_running().spawn()?;
        io::copy(&mut process.stdout, output)?;
        process.wait().map(drop)
    }
}

impl ShownAsText {
    /// A record is a commit's id, or `ADDED TAB DELETED TAB PATH`. With no path, the next two are a rename's ends.
    fn parse(listing: &[u8]) -> Self {
        let mut shown = Self::default();
        let mut commit = None;
        let mut records = listing.split_str("\0");
        while let Some(record) = records.next() {
            let fields: Vec<_> = record.trim_ascii_start().splitn_str(3, "\t").collect();
            let (&[added, _, path], Some(commit)) = (&fields[..], commit) else {
                commit = Id::from_hex(record.trim_ascii());
                continue;
            };
            let (paths, set) = match path {
                [] => (records.by_ref().take(2).collect(), &mut shown.moved),
                path => (vec![path], &mut shown.whole),
            };
            let is_binary = added == b"-";
            if !is_binary {
                set.extend(paths.into_iter().map(|path| (commit, path.into())));
            }
        }
        shown
    }
}
