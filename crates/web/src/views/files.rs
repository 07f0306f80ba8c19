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
    /// Every file up to the last that is asked for, since the tree shows all of those.
    files: Vec<FileView>,
    tree: Vec<TreeStep>,
    /// The index of the first file that is asked for.
    first: usize,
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
    /// See [`FileList::made_up_sides`].
    made_up_sides: String,
    /// `None` if the page is to ask for it later.
    body: Option<Body>,
    /// See [`viewed_key`].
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
    viewed: HashSet<String>,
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
        files.sort_by_key(|file| {
            !findings.contains_key(&file.path) && !findings.contains_key(file.path_before())
        });
        let tree_unless_shown = |commit: Option<Id>, shown: Id| -> Result<Option<Id>> {
            let tree = commit.map(|commit| change.objects().tree_of(commit)).transpose()?;
            Ok(tree.filter(|tree| *tree != shown))
        };
        let (old_tree, new_tree) = change.trees;
        Ok(Self {
            change,
            files,
            findings,
            viewed,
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

    /// Returns the files in `range`, and the tree of all up to its end.
    pub fn view(&self, range: Range<usize>) -> Result<FilesView> {
        let listed = &self.files[..range.end.min(self.count())];
        let mut files: Vec<FileView> =
            listed.iter().map(|file| self.file_view(file)).collect::<Result<_>>()?;
        if range.start == 0 {
            self.fill_first_screen(&mut files)?;
        }
        let paths: Vec<_> = listed.iter().map(|file| file.path.to_str_lossy()).collect();
        let tree = diff::tree(paths.iter().map(|path| &**path));
        Ok(FilesView { files, tree, first: range.start })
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
        let key = viewed_key(file);
        let paths = [Some(&file.path), file.old_path.as_ref()].into_iter().flatten();
        let findings = paths.filter_map(|path| self.findings.get(path)).flatten();
        Ok(FileView {
            versions: Versions {
                path: file.path.to_string(),
                old: file.old.and_then(blob_of),
                new: file.new.and_then(blob_of),
            },
            old_path: file.old_path.as_ref().map(ToString::to_string),
            status: file.status(),
            mode: file.mode_note(),
            submodule: [file.old.and_then(submodule_commit), file.new.and_then(submodule_commit)],
            findings: findings.map(FindingRow::of).collect(),
            made_up_sides: self.made_up_sides(file)?,
            body: None,
            is_viewed: self.viewed.contains(&key),
            is_flagged: must_be_read(self.findings, &file.path),
            key,
        })
    }

    /// Names the sides whose lines no commit has, since they were made for the comparison. No comment can be on them.
    fn made_up_sides(&self, file: &ChangedFile) -> Result<String> {
        let objects = self.change.objects();
        let mut sides = Vec::new();
        if let Some(tree) = self.old_commit_tree
            && objects.leaf(tree, file.path_before())? != file.old
        {
            sides.push("old");
        }
        if let Some(tree) = self.new_commit_tree
            && objects.leaf(tree, &file.path)? != file.new
        {
            sides.push("new");
        }
        Ok(sides.join(" "))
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

fn must_be_read(findings: &FindingsByPath, path: &BString) -> bool {
    findings.get(path).into_iter().flatten().any(|finding| finding.cause.is_about_content())
}

/// Returns the name under which a file is stored as viewed. It differs whenever either side of the file does.
fn viewed_key(file: &ChangedFile) -> String {
    let side = |entry: Option<Entry>| match entry {
        Some(entry) => format!("{}:{}", entry.kind.as_octal_str(), entry.id),
        None => "-".to_owned(),
    };
    format!("{} {} {}", side(file.old), side(file.new), file.path)
}
