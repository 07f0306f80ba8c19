//! A submission's commits and changes, for the owner to read. Nothing that it is held for may stay out of sight.
//!
//! Git's diff can hide a file in three ways: one NUL or an attribute makes it "binary", a rename shows only what
//! changed on the way, and a merge is compared with its first parent alone. Such files are shown again, in full.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::io::{self, Read, Write};

use bstr::{BString, ByteSlice};

use super::waiting;
use crate::error::{Code, Result};
use crate::git::{Change, Node, revisions};
use crate::names::Id;
use crate::policy::{self, Findings, Policy};
use crate::repository::Repository;
use crate::submission::Submission;

/// Whatever the owner's configuration says, nothing is run and nothing is left out.
const PLAIN: [&str; 10] = [
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-show-signature",
    "--no-decorate",
    "--no-notes",
    "--no-follow",
    "--ignore-submodules=none",
    "--root",
    "--stdin",
];
const OLDEST_FIRST: [&str; 2] = ["--reverse", "--topo-order"];
/// Few enough for any system's command line.
const PATHS_AT_ONCE: usize = 100;

/// The commits that `tip` has and `known` hasn't.
#[derive(Clone, Copy)]
struct Range {
    tip: Id,
    known: Option<Id>,
}

impl Repository {
    /// Writes each commit with its diff, oldest first: for a waiting submission, all that accepting it would bring.
    /// A rewrite ends with the commits that it would drop.
    pub fn write_diff(
        &self,
        submission: &Submission,
        policy: &Policy,
        output: &mut dyn Write,
    ) -> Result<()> {
        let mut objects = self.git.objects()?;
        let mut if_kept =
            |id: Option<Id>| id.filter(|id| objects.has_commit(*id).unwrap_or_default());
        let Some(tip) = if_kept(submission.offered()) else {
            return Err(Code::NotFound.error(
                format!("the commits of submission {} are not kept", submission.number),
                "`postern log` says what became of it",
            ));
        };
        let mut from = submission.old.or(submission.foundations.first().copied());
        if submission.is_waiting() {
            from = self.resolve(&waiting(submission)?.0.reference())?.or(from);
        }
        let range = Range { tip, known: if_kept(from) };
        let whole = ["--pretty=medium", "--stat", "--patch", "--diff-merges=first-parent"];
        self.log(range, &[&OLDEST_FIRST[..], &whole].concat(), &[], output)?;

        let in_full = [
            "--format=%nin full, in %h:",
            "--patch",
            "--text",
            "--no-renames",
            "--full-history",
            "--diff-merges=separate",
        ];
        for paths in self.out_of_sight(submission, policy, range)?.chunks(PATHS_AT_ONCE) {
            self.log(range, &[&OLDEST_FIRST[..], &in_full].concat(), paths, output)?;
        }
        match range.known.filter(|known| submission.old == Some(*known)) {
            Some(old) => self.log(
                Range { tip: old, known: Some(tip) },
                &["--format=drops %h %s"],
                &[],
                output,
            ),
            None => Ok(()),
        }
    }

    fn log(
        &self,
        range: Range,
        flags: &[&str],
        paths: &[OsString],
        output: &mut dyn Write,
    ) -> Result<()> {
        let command = self.git.command("log").args(PLAIN).args(flags).arg("--").args(paths);
        let mut process =
            command.input(revisions([range.tip], range.known)).long_running().spawn()?;
        io::copy(&mut process.stdout, output)?;
        process.finish()?.success().map(drop)
    }

    /// The paths that the usual diff doesn't show whole, and that the submission is held for or that may be code.
    fn out_of_sight(
        &self,
        submission: &Submission,
        policy: &Policy,
        range: Range,
    ) -> Result<Vec<OsString>> {
        if submission.findings.is_empty() {
            return Ok(Vec::new());
        }
        // The journal names only the first few paths of each rule, so the rules are asked again.
        let own: HashSet<&Id> = submission.commits.iter().collect();
        let mut nodes = self.git.commits(range.tip, range.known)?;
        nodes.retain(|node| own.contains(&node.id));
        let (mut objects, changes) = (self.git.objects()?, policy::own_changes(&self.git, &nodes)?);
        let commits: Vec<_> =
            nodes.iter().map(|node| objects.commit(node.id)).collect::<Result<_>>()?;
        let mut findings = Findings::new(policy);
        policy::inspect(&mut findings, self, &self.git, &mut objects, &nodes, &commits, &changes)?;

        let is_about_content =
            |rule: &str| !matches!(rule, "large_files" | "work_tree" | "mass_deletion");
        let named = submission.findings.iter().filter(|it| is_about_content(&it.rule));
        let mut held_for: HashSet<BString> =
            named.filter_map(|it| Some(it.path.clone()?.into())).collect();
        let flagged = findings.into_paths().into_iter();
        held_for.extend(
            flagged.filter(|(rule, _)| is_about_content(&rule.to_string())).map(|(_, path)| path),
        );
        let is_all_reviewed = submission.findings.iter().any(|it| it.rule == "review");

        let (shown, mut hidden) = (self.shown_as_text(range)?, BTreeSet::new());
        for (Node { id, parents }, changes) in nodes.iter().zip(&changes) {
            for Change { path, new, .. } in changes {
                let key = (*id, path.clone());
                let is_hidden = match new.filter(|new| new.is_file()) {
                    _ if held_for.contains(path) => !shown.text.contains(&key) || parents.len() > 1,
                    Some(new) if !shown.text.contains(&key) && !shown.moved.contains(&key) => {
                        objects.stream(new.id, |header, body| {
                            // A file that is over the limit has a finding of its own.
                            let may_be_code =
                                header.size <= policy.max_file_size.0 && !is_named_as_data(path);
                            Ok((is_all_reviewed && may_be_code) || is_mostly_text(body)?)
                        })?
                    }
                    _ => false,
                };
                if is_hidden {
                    hidden.insert(path.to_os_str_lossy().into_owned());
                }
            }
        }
        Ok(hidden.into_iter().collect())
    }

    fn shown_as_text(&self, range: Range) -> Result<Shown> {
        let mut listing = Vec::new();
        let flags = ["--format=%H", "--numstat", "-z", "--diff-merges=first-parent"];
        self.log(range, &flags, &[], &mut listing)?;
        Ok(Shown::parse(&listing))
    }
}

/// The files that the usual diff shows, each with its commit.
#[derive(Default)]
struct Shown {
    text: HashSet<(Id, BString)>,
    /// Text that is renamed or copied, of which it shows only the changes.
    moved: HashSet<(Id, BString)>,
}

impl Shown {
    /// A record is a commit's id, or `ADDED TAB DELETED TAB PATH`. With no path, the next two are a rename's ends.
    fn parse(listing: &[u8]) -> Self {
        let (mut shown, mut commit, mut records) = (Self::default(), None, listing.split_str("\0"));
        while let Some(record) = records.next() {
            let fields: Vec<_> = record.trim_ascii_start().splitn_str(3, "\t").collect();
            let (&[added, _, path], Some(commit)) = (&fields[..], commit) else {
                commit = Id::from_hex(record.trim_ascii());
                continue;
            };
            let (paths, set) = match path {
                [] => (records.by_ref().take(2).collect(), &mut shown.moved),
                path => (vec![path], &mut shown.text),
            };
            set.extend(
                paths.into_iter().filter(|_| added != b"-").map(|path| (commit, path.into())),
            );
        }
        shown
    }
}

/// Pictures, fonts, sound, film, documents and archives, which nothing runs for their name.
fn is_named_as_data(path: &[u8]) -> bool {
    const ENDINGS: &str = "avif bmp gif ico icns jpeg jpg png tiff webp eot otf ttf woff woff2 flac mp3 ogg wav mov mp4 \
        webm docx pdf pptx xlsx 7z bz2 gz tar xz zip zst";
    let ending = path.rsplit_once_str(".").map_or(&[][..], |(_, ending)| ending);
    ENDINGS.split(' ').any(|it| ending.eq_ignore_ascii_case(it.as_bytes()))
}

/// A script with a NUL in it is, and an image isn't.
fn is_mostly_text(body: &mut dyn Read) -> Result<bool> {
    let mut start = Vec::new();
    body.take(8000).read_to_end(&mut start)?;
    let is_odd =
        |c: &char| *c == char::REPLACEMENT_CHARACTER || (c.is_control() && !c.is_whitespace());
    Ok(start.starts_with(b"#!") || start.chars().filter(is_odd).count() * 10 <= start.len().max(10))
}
