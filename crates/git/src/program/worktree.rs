//! A work tree and its index.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead, Read};
use std::path::PathBuf;

use bstr::{BStr, BString, ByteSlice};

use super::Git;
use super::process::{Command, Process};
use crate::entry::Entry;
use crate::error::{Error, Result};
use crate::names::{Branch, Id};

/// Git compares every path that it is given with every file, so past this many it is quicker to look at them all.
const MAX_NAMED_PATHS: usize = 100;
/// That many paths of this length fit on any system's command line.
const MAX_NAMED_PATH_LENGTH: usize = 300;

pub struct IndexEntry {
    pub entry: Option<Entry>,
    /// It is outside a sparse checkout, so it has no file.
    pub is_skipped: bool,
}

fn nul_separated<'a>(paths: impl IntoIterator<Item = &'a BStr>) -> Vec<u8> {
    bstr::join("\0", paths)
}

impl Git {
    /// Each worktree's folder and branch, the main one first.
    pub fn worktrees(&self) -> Result<Vec<(PathBuf, Option<Branch>)>> {
        let listing = self.command("worktree").args(["list", "--porcelain", "-z"]).run()?;
        let mut listed = Vec::new();
        for field in listing.split_str("\0") {
            if let Some(root) = field.strip_prefix(b"worktree ") {
                listed.push((root.to_path_lossy().into_owned(), None));
            } else if let Some(reference) = field.strip_prefix(b"branch ")
                && let Some(last) = listed.last_mut()
            {
                last.1 = Branch::from_reference(reference);
            }
        }
        Ok(listed)
    }

    /// Whether nothing is edited, staged or untracked. It takes no lock, and writes nothing.
    pub fn is_clean(&self) -> Result<bool> {
        Ok(self.status()?.env("GIT_OPTIONAL_LOCKS", "0").run()?.is_empty())
    }

    /// Tracked files with uncommitted changes: at least those among `paths`. It refreshes their part of the index,
    /// without syncing it.
    pub fn edited_files(&self, paths: &[&BStr]) -> Result<HashSet<BString>> {
        let can_be_named = paths.len() <= MAX_NAMED_PATHS
            && paths.iter().all(|path| path.len() <= MAX_NAMED_PATH_LENGTH && path.is_ascii());
        let named = if can_be_named { paths } else { &[] };
        let flags = ["-z", "--untracked-files=no", "--no-renames", "--"];
        let status = self
            .clone()
            .with_setting("core.fsync", "none")
            .status()?
            .args(flags)
            .args(named.iter().map(|path| path.to_os_str_lossy()))
            .run()?;
        Ok(status.split_str("\0").filter_map(|record| Some(record.get(3..)?.into())).collect())
    }

    fn status(&self) -> Result<Command> {
        Ok(self.command_without_hooks("status")?.args(["--porcelain", "--ignore-submodules=dirty"]))
    }

    /// What the index has, at each path where it differs from `commit`.
    pub fn staged(&self, commit: Id) -> Result<HashMap<BString, Option<Entry>>> {
        let flags = ["--cached", "-z", "--raw", "--no-renames", "--ignore-submodules=none"];
        let output = self.command("diff-index").args(flags).ids([commit]).arg("--").run()?;
        // Each change is `:MODE MODE ID ID STATUS`, then its path.
        let staged = |[fields, path]: &[&[u8]; 2]| {
            let [_, mode, _, id, _] = fields.fields().collect::<Vec<_>>()[..] else { return None };
            Some((BString::from(*path), Entry::parse(mode, id)?))
        };
        let records: Vec<_> = output.split_str("\0").collect();
        let staged: Option<_> = records.as_chunks().0.iter().map(staged).collect();
        staged.ok_or(Error::unexpected("diff-index"))
    }

    pub fn index_entries(&self) -> Result<HashMap<BString, IndexEntry>> {
        let parse = |record: &[u8]| {
            let (fields, path) = record.split_once_str("\t")?;
            let [tag, mode, id, _] = fields.fields().collect::<Vec<_>>()[..] else { return None };
            Some((
                path.into(),
                IndexEntry { entry: Entry::parse(mode, id)?, is_skipped: tag == b"S" },
            ))
        };
        let listing = self.command("ls-files").args(["-z", "-t", "--stage"]).run()?;
        Ok(listing.split_str("\0").filter_map(parse).collect())
    }

    /// The value of the `filter` attribute for each of `paths`.
    pub fn filters_of(&self, paths: &[&BStr]) -> Result<Vec<String>> {
        let command = self.command("check-attr").args(["-z", "--stdin", "filter"]);
        let answers = command.input(nul_separated(paths.iter().copied())).run()?;
        Ok(answers
            .split_str("\0")
            .skip(2)
            .step_by(3)
            .map(|answer| answer.to_str_lossy().into())
            .collect())
    }

    /// Starts a dry run of [`Self::switch_files`], which fails if that would refuse to begin.
    pub fn start_rehearsing_switch(&self, old: Id, new: Id) -> Result<Process> {
        self.read_tree(old, new)?.arg("--dry-run").spawn()
    }

    /// Takes the files and the index from one commit to another. It keeps other edits, but overwrites ignored files.
    pub fn switch_files(&self, old: Id, new: Id) -> Result<()> {
        let output = self.read_tree(old, new)?.long_running().attempt()?;
        // Git only warns of a file that it could not remove.
        if output.stderr.contains("unable to unlink") {
            return Err(output.failure());
        }
        output.success().map(drop)
    }

    fn read_tree(&self, old: Id, new: Id) -> Result<Command> {
        let command = self.command_without_hooks("read-tree")?;
        Ok(command.args(["-u", "-m", "--no-recurse-submodules"]).ids([old, new]))
    }

    /// Makes the index and every tracked file exactly as `tree` has them, whatever is in the way.
    pub(crate) fn reset_files(&self, tree: Id) -> Result<()> {
        let git = self.clone().with_setting("checkout.workers", "0");
        git.command("read-tree").args(["-u", "--reset"]).ids([tree]).long_running().run().map(drop)
    }

    /// Removes whatever is neither tracked nor ignored, even another repository. It has the short time limit, since a
    /// pipe that is named `.gitignore` would make it wait for ever.
    pub(crate) fn remove_untracked(&self) -> Result<()> {
        self.command("clean").args(["-d", "--force", "--force", "--quiet"]).run().map(drop)
    }

    /// Lists what is neither tracked nor ignored. A folder stands for all that is in it, and ends in a slash.
    pub(crate) fn untracked_paths(&self) -> Result<Vec<BString>> {
        self.list_others(&[])
    }

    /// Lists what is ignored, in the same way.
    pub fn ignored_paths(&self) -> Result<Vec<BString>> {
        self.list_others(&["--ignored"])
    }

    fn list_others(&self, flags: &[&str]) -> Result<Vec<BString>> {
        let command =
            self.command("ls-files").args(["-z", "--others", "--directory", "--exclude-standard"]);
        let listing = command.args(flags).run()?;
        let mut paths: Vec<BString> =
            listing.split_str("\0").filter(|path| !path.is_empty()).map(BString::from).collect();
        // Git lists both a folder and its files, where all of those are ignored and the folder isn't.
        paths.sort();
        paths.dedup_by(|path, folder| folder.ends_with(b"/") && path.starts_with(folder));
        Ok(paths)
    }

    /// Starts filling the index from `commit`. That fails for a tree with a path such as `.git/config`.
    pub fn start_filling_index(&self, commit: Id) -> Result<Process> {
        self.command_without_hooks("read-tree")?.ids([commit]).spawn()
    }

    /// Gives each path its entry in the index, in order, or removes it.
    pub fn stage<'a>(
        &self,
        entries: impl Iterator<Item = (&'a BStr, Option<Entry>)>,
        hash: gix_hash::Kind,
    ) -> Result<()> {
        let orders = entries.map(|(path, entry)| {
            let fields = match entry {
                Some(entry) => format!("{} {}\t", entry.kind.as_octal_str(), entry.id),
                None => format!("0 {}\t", hash.null()),
            };
            [fields.as_bytes(), path, b"\0"].concat()
        });
        let command = self.command_without_hooks("update-index")?.args(["-z", "--index-info"]);
        command.input(bstr::concat(orders)).run().map(drop)
    }

    /// Marks paths as outside the sparse checkout.
    pub fn skip_files<'a>(&self, paths: impl Iterator<Item = &'a BStr>) -> Result<()> {
        let command =
            self.command_without_hooks("update-index")?.args(["-z", "--skip-worktree", "--stdin"]);
        command.input(nul_separated(paths)).run().map(drop)
    }

    /// Writes missing files from the index.
    pub fn restore_files<'a>(&self, paths: impl Iterator<Item = &'a BStr>) -> Result<()> {
        let command = self.command_without_hooks("checkout-index")?.args(["-u", "-z", "--stdin"]);
        command.input(nul_separated(paths)).long_running().run().map(drop)
    }

    /// Gives `visit` each blob's place in `files`, and its content as it would be checked out at its path: all of it,
    /// or the first `most` bytes.
    pub fn each_as_checked_out(
        &self,
        files: &[(&BStr, Id)],
        most: usize,
        mut visit: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        // Git would give each blob's size before filtering, so a line that no content can hold parts them instead.
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| io::Error::other(error.to_string()))?;
        let separator = hex::encode(random);
        let order = |(path, id): &(&BStr, Id)| [format!("{id} ").as_bytes(), path, b"\0"].concat();
        let command = self.command("cat-file").arg(format!("--batch={separator}"));
        let command = command.args(["--filters", "-z"]).long_running();
        let mut process = command.input(bstr::concat(files.iter().map(order))).spawn()?;
        // The last blob has no separator after it, so one is added.
        let ending = format!("\n{separator}\n");
        let mut output = process.stdout.by_ref().chain(&ending.as_bytes()[1..]);
        output.skip_until(b'\n')?;
        let mut visited = 0;
        while let Some(start) = read_start(&mut output, ending.as_bytes(), most)? {
            visit(visited, &start)?;
            visited += 1;
        }
        process.wait()?;
        if visited == files.len() { Ok(()) } else { Err(Error::unexpected("cat-file")) }
    }
}

/// Reads past `ending`, which ends in a newline, and returns the first `most` bytes of what came before it. `None` if
/// it never comes.
fn read_start(input: &mut impl BufRead, ending: &[u8], most: usize) -> io::Result<Option<Vec<u8>>> {
    let mut kept = Vec::new();
    while !kept.ends_with(ending) {
        // Beyond the start, only enough is kept to recognise the ending.
        if kept.len().saturating_sub(ending.len()) > most {
            kept.drain(most..kept.len() - ending.len());
        }
        if input.take(64 << 10).read_until(b'\n', &mut kept)? == 0 {
            return Ok(None);
        }
    }
    kept.truncate(most.min(kept.len() - ending.len()));
    Ok(Some(kept))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_start_is_read_whatever_the_length_of_the_rest() {
        let long = "x".repeat((64 << 10) - 2);
        let text = format!("\nEND\nab\nEND\nabc\n\nEND\n{long}\nEND\n{long}{long}\nEND\ncut");
        let mut input = text.as_bytes();
        let starts: Vec<_> =
            std::iter::from_fn(|| read_start(&mut input, b"\nEND\n", 3).unwrap()).collect();
        assert_eq!(starts, ["", "ab", "abc", "xxx", "xxx"].map(str::as_bytes));
    }
}
