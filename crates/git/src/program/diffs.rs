//! How two commits or trees differ, where that takes comparing the content of files.

use std::collections::HashSet;
use std::io::{self, BufRead, Read, Write};

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use super::Git;
use super::log::{PATHS_AT_ONCE, PLAIN_DIFF};
use super::process::{Command, Process};
use crate::error::{Error, Result};
use crate::names::Id;

/// How much of a long line of a diff is held at once.
const MAX_PIECE_SIZE: u64 = 64 << 10;

type Renames = Vec<(BString, BString)>;

/// The size of a change, in files and lines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DiffSize {
    pub files: u64,
    pub additions: u64,
    pub deletions: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TreeDiff {
    /// A line for each file.
    Summary,
    /// The summary, and then the patch.
    Usual,
}

/// A diff that Git is making. Other work can go on until it is wanted.
pub struct RunningDiff(Process);

impl RunningDiff {
    /// Writes the diff, and returns whether any file in its patch has no lines, as one that Git calls binary doesn't.
    pub fn write(mut self, output: &mut dyn Write) -> Result<bool> {
        const FILE_HEADER: &[u8] = b"diff --git ";
        let diff = &mut self.0.stdout;
        let mut has_file_without_lines = false;
        let mut awaits_hunk = false;
        let mut piece = Vec::new();
        let mut starts_line = true;
        // No file's content can pass for a header, since each line of it starts with a mark.
        while diff.take(MAX_PIECE_SIZE).read_until(b'\n', &mut piece)? > 0 {
            if starts_line && piece.starts_with(FILE_HEADER) {
                has_file_without_lines |= awaits_hunk;
                awaits_hunk = true;
            } else if starts_line && piece.starts_with(b"@@ ") {
                awaits_hunk = false;
            }
            starts_line = piece.ends_with(b"\n");
            output.write_all(&piece)?;
            piece.clear();
        }
        self.0.wait()?;
        Ok(has_file_without_lines || awaits_hunk)
    }
}

impl Git {
    /// For each `(parent, commit)`, the files that were renamed and kept at least 30% of their content, as `(from, to)`.
    pub fn renames_of(&self, pairs: &[(Id, Id)]) -> Result<Vec<Renames>> {
        let flags = ["-z", "--name-status", "--diff-filter=R", "-M30%", "-l1000"];
        parse_renames(&self.compare_each(pairs).args(flags).run()?, Vec::new())
            .filter(|lists| lists.len() == pairs.len())
            .ok_or(Error::unexpected("diff-tree"))
    }

    /// The files that a diff of two trees calls renamed, as `(from, to)`.
    pub fn renames_between(&self, (old, new): (Id, Id)) -> Result<Renames> {
        let flags = ["-r", "-z", "--name-status", "--diff-filter=R", "-M", "-l1000"];
        let output = self.command("diff-tree").args(flags).ids([old, new]).run()?;
        parse_renames(&output, vec![Vec::new()])
            .and_then(|mut lists| lists.pop())
            .ok_or(Error::unexpected("diff-tree"))
    }

    /// For each `(parent, commit)`, the size of the change.
    pub fn sizes_of(&self, pairs: &[(Id, Id)]) -> Result<Vec<DiffSize>> {
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let output = self.compare_each(pairs).args(["--shortstat", "-M"]).long_running().run()?;
        parse_sizes(&output.to_str_lossy())
            .filter(|sizes| sizes.len() == pairs.len())
            .ok_or(Error::unexpected("diff-tree"))
    }

    /// Splits what [`Self::sizes_of`] counts between two trees by the path that each file ends at. Binary files are left out.
    pub fn sizes_by_path(&self, (old, new): (Id, Id)) -> Result<Vec<(BString, DiffSize)>> {
        let command = self.command("diff-tree").args(["-r", "-z", "--numstat", "-M"]);
        let output = command.ids([old, new]).long_running().run()?;
        parse_sizes_by_path(&output).ok_or(Error::unexpected("diff-tree"))
    }

    /// It prints each commit's id, and then how it differs.
    fn compare_each(&self, pairs: &[(Id, Id)]) -> Command {
        let input: String =
            pairs.iter().map(|(parent, commit)| format!("{commit} {parent}\n")).collect();
        self.command("diff-tree").args(["--stdin", "-r", "--always"]).input(input)
    }

    /// With any `paths`, the diff has only what is at them or under them.
    pub fn start_diff(
        &self,
        trees: (Id, Id),
        style: TreeDiff,
        paths: &[BString],
    ) -> Result<RunningDiff> {
        let flags = match style {
            TreeDiff::Summary => ["--stat", "--summary"],
            TreeDiff::Usual => ["--stat", "--patch"],
        };
        Ok(RunningDiff(self.spawn_diff(trees, &flags, paths)?))
    }

    /// Writes the patch of only these paths, as text whatever they hold.
    pub fn write_diff_in_full(
        &self,
        trees: (Id, Id),
        paths: &[BString],
        output: &mut dyn Write,
    ) -> Result<()> {
        for paths in paths.chunks(PATHS_AT_ONCE) {
            self.run_diff(trees, &["--text"], paths, output)?;
        }
        Ok(())
    }

    /// The paths that [`TreeDiff::Usual`] calls binary, in a diff that is narrowed to `paths` if there are any.
    pub fn shown_as_binary(&self, trees: (Id, Id), paths: &[BString]) -> Result<HashSet<BString>> {
        let mut listing = Vec::new();
        self.run_diff(trees, &["--numstat", "--no-renames", "-z"], paths, &mut listing)?;
        let paths = listing.split_str("\0").filter_map(|record| record.strip_prefix(b"-\t-\t"));
        Ok(paths.map(BString::from).collect())
    }

    fn run_diff(
        &self,
        trees: (Id, Id),
        flags: &[&str],
        paths: &[BString],
        output: &mut dyn Write,
    ) -> Result<()> {
        let mut process = self.spawn_diff(trees, flags, paths)?;
        io::copy(&mut process.stdout, output)?;
        process.wait().map(drop)
    }

    fn spawn_diff(
        &self,
        (old, new): (Id, Id),
        flags: &[&str],
        paths: &[BString],
    ) -> Result<Process> {
        let command = self.command("diff").args(PLAIN_DIFF).arg("-M").args(flags).ids([old, new]);
        let paths = paths.iter().map(|path| path.to_os_str_lossy());
        command.arg("--").args(paths).long_running().spawn()
    }
}

/// A record has two counts and a path, between tabs. For a rename the path is empty, and the next two records are paths.
fn parse_sizes_by_path(output: &[u8]) -> Option<Vec<(BString, DiffSize)>> {
    let mut sizes = Vec::new();
    let mut records = output.split_str("\0");
    while let Some(record) = records.next().filter(|record| !record.is_empty()) {
        let mut fields = record.splitn_str(3, "\t");
        let additions = fields.next()?.to_str_lossy().parse();
        let deletions = fields.next()?.to_str_lossy().parse();
        let path = match fields.next()? {
            b"" => records.nth(1)?,
            path => path,
        };
        if let (Ok(additions), Ok(deletions)) = (additions, deletions) {
            sizes.push((path.into(), DiffSize { files: 1, additions, deletions }));
        }
    }
    Some(sizes)
}

/// A commit's id starts a list. `RSCORE` and two paths add a rename to the last one.
fn parse_renames(output: &[u8], mut lists: Vec<Renames>) -> Option<Vec<Renames>> {
    let mut records = output.split_str("\0");
    while let Some(record) = records.next().filter(|record| !record.is_empty()) {
        match record.starts_with(b"R") {
            true => lists.last_mut()?.push((records.next()?.into(), records.next()?.into())),
            false => lists.push(Vec::new()),
        }
    }
    Some(lists)
}

/// Each is a commit's id and, unless nothing changed, a line such as ` 2 files changed, 1 deletion(-)`.
fn parse_sizes(output: &str) -> Option<Vec<DiffSize>> {
    let mut sizes: Vec<DiffSize> = Vec::new();
    for line in output.lines().filter(|line| !line.is_empty()) {
        if !line.starts_with(' ') {
            sizes.push(DiffSize::default());
            continue;
        }
        for part in line.split(',') {
            let size = sizes.last_mut()?;
            let (number, noun) = part.trim().split_once(' ')?;
            *match noun {
                _ if noun.starts_with("file") => &mut size.files,
                _ if noun.starts_with("insertion") => &mut size.additions,
                _ => &mut size.deletions,
            } = number.parse().ok()?;
        }
    }
    Some(sizes)
}
