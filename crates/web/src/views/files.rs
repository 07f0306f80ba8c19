//! The files of a change, each with its findings and its viewed mark.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::time::{Duration, Instant};

use bstr::{BString, ByteSlice};
use minijinja::value::Serde;
use minijinja::{Value, context};
use postern_git::{Entry, EntryKind, Id};
use postern_relay::Finding;
use postern_tasks::NetChange;

use super::submission;
use crate::diff::{self, Body, File, Versions};
use crate::failure::Result;

/// A page comes with this many files, and asks for the rest once it is on the screen.
pub const FIRST_FILES: usize = 30;
/// A browser is given no more.
pub const MOST_FILES: usize = 10_000;
/// The first files come with their lines, until they fill a screen or two.
const FIRST_LINES: usize = 80;
const FIRST_TIME: Duration = Duration::from_millis(80);

pub type Findings = BTreeMap<BString, Vec<Finding>>;

pub struct Files<'a> {
    change: &'a NetChange,
    /// Those with findings come first.
    files: Vec<File>,
    findings: &'a Findings,
    viewed: HashSet<String>,
    /// For each side whose tree was made for the comparison, the tree of the commit that comments would be on.
    other_trees: [Option<Id>; 2],
}

impl<'a> Files<'a> {
    pub fn new(
        change: &'a NetChange,
        findings: &'a Findings,
        viewed: HashSet<String>,
    ) -> Result<Self> {
        let shown_whole = findings.keys().filter(|path| must_be_read(findings, path)).collect();
        let mut files = diff::list(change, &shown_whole)?;
        files.sort_by_key(|it| {
            !findings.contains_key(&it.path) && !findings.contains_key(it.path_before())
        });
        let other = |commit: Option<Id>, shown: Id| -> Result<Option<Id>> {
            let tree = commit.map(|commit| change.objects().tree_of(commit)).transpose()?;
            Ok(tree.filter(|tree| *tree != shown))
        };
        let other_trees =
            [other(change.start, change.trees.0)?, other(Some(change.tip), change.trees.1)?];
        Ok(Self { change, files, findings, viewed, other_trees })
    }

    pub fn count(&self) -> usize {
        self.files.len()
    }

    /// The findings on paths that the commits change and then change back.
    pub fn findings_elsewhere(&self) -> Value {
        let shown: HashSet<_> =
            self.files.iter().flat_map(|it| [&it.path, it.path_before()]).collect();
        let elsewhere = self.findings.iter().filter(|(path, _)| !shown.contains(path));
        elsewhere
            .flat_map(|(_, findings)| findings)
            .take(MOST_FILES)
            .map(submission::finding)
            .collect()
    }

    /// The files in `range`, and the tree of all up to its end.
    pub fn view(&self, range: Range<usize>) -> Result<Value> {
        let listed = &self.files[..range.end.min(self.count())];
        let paths: Vec<_> = listed.iter().map(|file| file.path.to_str_lossy()).collect();
        let (deadline, mut lines) = (Instant::now() + FIRST_TIME, 0);
        let mut files = Vec::new();
        for (index, file) in listed.iter().enumerate() {
            let is_due = range.start == 0
                && lines < FIRST_LINES
                && (index == 0 || Instant::now() < deadline);
            files.push(self.file(file, is_due.then_some((deadline, &mut lines)))?);
        }
        let tree = Serde(diff::tree(paths.iter().map(|path| &**path)));
        Ok(context! { files, tree, first => range.start })
    }

    /// `first_screen` has the time by which to draw its lines, and the count of those drawn so far.
    fn file(&self, file: &File, first_screen: Option<(Instant, &mut usize)>) -> Result<Value> {
        let of_kind = |entry: Option<Entry>, is_submodule: bool| {
            entry.filter(|it| (it.kind == EntryKind::Commit) == is_submodule).map(|it| it.id)
        };
        let path = file.path.to_string();
        let versions =
            Versions { path, old: of_kind(file.old, false), new: of_kind(file.new, false) };
        let (key, is_flagged) = (viewed_key(file), must_be_read(self.findings, &file.path));
        let is_viewed = self.viewed.contains(&key);
        let mut body = None;
        if let Some((deadline, lines)) = first_screen.filter(|_| !is_viewed) {
            let drawn: &Body =
                body.insert(versions.body(self.change.objects(), is_flagged, deadline)?);
            *lines += drawn.height();
        }
        let paths = [Some(&file.path), file.old_path.as_ref()].into_iter().flatten();
        let findings = paths.filter_map(|path| self.findings.get(path)).flatten();
        Ok(context! {
            old_path => file.old_path.as_ref().map(ToString::to_string),
            status => file.status(),
            mode => file.mode_note(),
            submodule => Serde([of_kind(file.old, true), of_kind(file.new, true)]),
            findings => Value::from_iter(findings.map(submission::finding)),
            made_up_sides => self.made_up_sides(file)?,
            versions => Serde(versions),
            body => Serde(body),
            key,
            is_viewed,
            is_flagged,
        })
    }

    /// The sides whose lines no commit has, since they were made for the comparison. No comment can be on them.
    fn made_up_sides(&self, file: &File) -> Result<String> {
        let (sides, mut made_up) =
            ([("old", file.path_before(), file.old), ("new", &file.path, file.new)], Vec::new());
        for ((side, path, entry), tree) in sides.into_iter().zip(self.other_trees) {
            let in_commit = tree.map(|tree| self.change.objects().leaf(tree, path)).transpose()?;
            made_up.extend(in_commit.is_some_and(|it| it != entry).then_some(side));
        }
        Ok(made_up.join(" "))
    }
}

fn must_be_read(findings: &Findings, path: &BString) -> bool {
    findings.get(path).is_some_and(|all| all.iter().any(|it| it.cause.is_about_content()))
}

/// It is stored, and differs whenever either side of the file does.
fn viewed_key(file: &File) -> String {
    let side = |entry: Option<Entry>| {
        entry.map_or("-".into(), |it| format!("{}:{}", it.kind.as_octal_str(), it.id))
    };
    format!("{} {} {}", side(file.old), side(file.new), file.path)
}
