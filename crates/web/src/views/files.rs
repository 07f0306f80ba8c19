//! The files of a change, each with its findings and its viewed mark.

use std::collections::HashSet;
use std::ops::Range;
use std::time::{Duration, Instant};

use bstr::{BString, ByteSlice};
use postern_app::views::FindingsByPath;
use postern_git::{Entry, EntryKind, Id};
use postern_tasks::NetChange;
use serde::Serialize;

use super::submission::FindingRow;
use super::viewed::{self, ViewedFiles};
use crate::diff::{self, Body, ChangedFile, TreeStep, Versions};
use crate::failure::Result;

/// A page comes with this many files, and asks for the rest once it is on the screen.
pub const FIRST_FILES: usize = 30;
/// A browser is given no more files than this.
pub const MAX_FILES: usize = 10_000;
/// The first files come with their lines, until they fill a screen or two, or the time is up.
const FIRST_SCREEN_LINES: usize = 80;
const FIRST_SCREEN_TIMEOUT: Duration = Duration::from_millis(80);

/// Some of a change's files, as `files.html` shows them.
#[derive(Serialize)]
pub struct FilesView {
    files: Vec<FileView>,
    /// The index of the first.
    first: usize,
}

/// The tree of a change's first files, as `files.html` shows it.
#[derive(Serialize)]
pub struct TreeView {
    steps: Vec<TreeStep>,
    /// For each file, what has been done to it, and whether it has findings.
    statuses: Vec<&'static str>,
    flags: Vec<bool>,
}

#[derive(Serialize)]
struct FileView {
    versions: Versions,
    old_path: Option<String>,
    status: &'static str,
    mode: Option<String>,
    /// The submodule's commit before and after, if the file is one.
    submodule: [Option<Id>; 2],
    findings: Vec<FindingRow>,
    /// The commit that comments on its old side are on, if that isn't the change's own.
    old_commit: Option<Id>,
    /// The sides that no commit has a version of, since they were made for the comparison. No comment can be on them.
    made_up_sides: Vec<&'static str>,
    /// `None` if the page is to ask for it later.
    body: Option<Body>,
    /// What its tick is stored under, or would be.
    key: String,
    is_viewed: bool,
    /// Whether a finding is about its content, so that it is shown whole.
    is_flagged: bool,
}

pub struct FileList<'a> {
    change: &'a NetChange,
    /// Those with findings come first.
    files: Vec<ChangedFile>,
    findings: &'a FindingsByPath,
    viewed: ViewedFiles,
    /// Where a side's tree was made for the comparison, these hold the tree of the commit that comments would be on.
    old_commit_tree: Option<Id>,
    new_commit_tree: Option<Id>,
}

impl<'a> FileList<'a> {
    pub fn new(
        change: &'a NetChange,
        findings: &'a FindingsByPath,
        viewed: HashSet<String>,
    ) -> Result<Self> {
        let shown_whole = findings.keys().filter(|path| must_be_read(findings, path)).collect();
        let mut files = diff::changed_files(change, &shown_whole)?;
        files.sort_by_key(|file| !has_findings(findings, file));
        let tree_unless_shown = |commit: Option<Id>, shown: Id| -> Result<Option<Id>> {
            let tree = commit.map(|commit| change.objects().tree_of(commit)).transpose()?;
            Ok(tree.filter(|tree| *tree != shown))
        };
        let (old_tree, new_tree) = change.trees;
        Ok(Self {
            change,
            files,
            findings,
            viewed: ViewedFiles::new(viewed),
            old_commit_tree: tree_unless_shown(change.start, old_tree)?,
            new_commit_tree: tree_unless_shown(Some(change.tip), new_tree)?,
        })
    }

    pub fn count(&self) -> usize {
        self.files.len()
    }

    /// Returns the findings on paths that the commits change and then change back.
    pub fn findings_elsewhere(&self) -> Vec<FindingRow> {
        let shown: HashSet<&BString> =
            self.files.iter().flat_map(|file| [&file.path, file.path_before()]).collect();
        self.findings
            .iter()
            .filter(|(path, _)| !shown.contains(path))
            .flat_map(|(_, findings)| findings)
            .take(MAX_FILES)
            .map(FindingRow::of)
            .collect()
    }

    /// Returns the files in `range`, as far as there are any.
    pub fn view(&self, range: Range<usize>) -> Result<FilesView> {
        let listed = self.files.iter().take(range.end).skip(range.start);
        let mut files: Vec<FileView> =
            listed.map(|file| self.file_view(file)).collect::<Result<_>>()?;
        if range.start == 0 {
            self.fill_first_screen(&mut files)?;
        }
        Ok(FilesView { files, first: range.start })
    }

    /// Returns the tree of the first `count` files.
    pub fn tree(&self, count: usize) -> TreeView {
        let listed = &self.files[..count.min(self.count())];
        let paths: Vec<_> = listed.iter().map(|file| file.path.to_str_lossy()).collect();
        TreeView {
            steps: diff::tree(paths.iter().map(|path| &**path)),
            statuses: listed.iter().map(ChangedFile::status).collect(),
            flags: listed.iter().map(|file| has_findings(self.findings, file)).collect(),
        }
    }

    /// Gives the first files their lines. The very first gets them however long that takes.
    fn fill_first_screen(&self, files: &mut [FileView]) -> Result<()> {
        let deadline = Instant::now() + FIRST_SCREEN_TIMEOUT;
        let mut lines = 0;
        for file in files {
            if !file.is_viewed {
                let body = file.versions.body(self.change.objects(), file.is_flagged, deadline)?;
                lines += body.height();
                file.body = Some(body);
            }
            if lines >= FIRST_SCREEN_LINES || Instant::now() >= deadline {
                break;
            }
        }
        Ok(())
    }

    fn file_view(&self, file: &ChangedFile) -> Result<FileView> {
        let versions = Versions {
            path: file.path.to_string(),
            old: file.old.and_then(blob_of),
            new: file.new.and_then(blob_of),
            old_counted_in: None,
            new_counted_in: None,
        };
        let tick = self.viewed.find(file, &versions, self.change.objects());
        let paths = [Some(&file.path), file.old_path.as_ref()].into_iter().flatten();
        let findings = paths.filter_map(|path| self.findings.get(path)).flatten();
        let mut view = FileView {
            versions,
            old_path: file.old_path.as_ref().map(ToString::to_string),
            status: file.status(),
            mode: file.mode_note(),
            submodule: [file.old.and_then(submodule_commit), file.new.and_then(submodule_commit)],
            findings: findings.map(FindingRow::of).collect(),
            old_commit: None,
            made_up_sides: Vec::new(),
            body: None,
            is_viewed: tick.is_some(),
            is_flagged: must_be_read(self.findings, &file.path),
            key: tick.unwrap_or_else(|| viewed::key_of(file)),
        };
        self.count_lines_in_commits(file, &mut view)?;
        Ok(view)
    }

    /// A side that was made for the comparison gets the line numbers of a real commit, which is what a comment needs.
    fn count_lines_in_commits(&self, file: &ChangedFile, view: &mut FileView) -> Result<()> {
        let objects = self.change.objects();
        if let Some(tree) = self.old_commit_tree
            && let in_commit = objects.leaf(tree, file.path_before())?
            && in_commit != file.old
        {
            if let Some(fork) = self.change.moved_onto
                && objects.leaf(objects.tree_of(fork)?, file.path_before())? == file.old
            {
                view.old_commit = Some(fork);
            } else if let Some(blob) = in_commit.and_then(blob_of) {
                view.versions.old_counted_in = Some(blob);
            } else {
                view.made_up_sides.push("old");
            }
        }
        if let Some(tree) = self.new_commit_tree
            && let in_commit = objects.leaf(tree, &file.path)?
            && in_commit != file.new
        {
            match in_commit.and_then(blob_of) {
                Some(blob) => view.versions.new_counted_in = Some(blob),
                None => view.made_up_sides.push("new"),
            }
        }
        Ok(())
    }
}

fn blob_of(entry: Entry) -> Option<Id> {
    match entry.kind {
        EntryKind::Commit => None,
        _ => Some(entry.id),
    }
}

fn submodule_commit(entry: Entry) -> Option<Id> {
    match entry.kind {
        EntryKind::Commit => Some(entry.id),
        _ => None,
    }
}

fn has_findings(findings: &FindingsByPath, file: &ChangedFile) -> bool {
    findings.contains_key(&file.path) || findings.contains_key(file.path_before())
}

fn must_be_read(findings: &FindingsByPath, path: &BString) -> bool {
    findings.get(path).into_iter().flatten().any(|finding| finding.cause.is_about_content())
}
