//! A submission's commits and changes, for the owner to read. Nothing that it is held for may stay out of sight.
//!
//! Git's diff can hide a file in three ways: one NUL or an attribute makes it "binary", a rename shows only what
//! changed on the way, and a merge is compared with its first parent alone. Such files are shown again, in full.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, Read, Write};

use bstr::{BString, ByteSlice};
use postern_git::{Change, DiffStyle, Id, Objects, Range, RunningDiff};

use super::extent::{Bounds, SubmissionContext, flagged_paths};
use crate::error::Result;
use crate::finding::{Cause, Finding, Rule};
use crate::policy::{NewCommit, Policy};
use crate::repository::Repository;
use crate::submission::Submission;

pub fn write_diff(
    repository: &Repository,
    submission: &Submission,
    context: SubmissionContext,
    policy: &Policy,
    output: &mut dyn Write,
) -> Result<()> {
    let git = &repository.git;
    let objects = repository.objects();
    let bounds = Bounds::of(repository, &objects, submission, context)?;
    let range = bounds.range();
    let is_about_order =
        |finding: &Finding| matches!(finding.cause, Cause::Review | Cause::Rule(Rule::Rewrites));
    if context.is_only_rebased
        && submission.findings.iter().all(is_about_order)
        && bounds.replaced.is_some()
    {
        git.write_log(range, DiffStyle::Messages, output)?;
    } else {
        git.write_log(range, DiffStyle::Usual, output)?;
        let hidden = out_of_sight(repository, &objects, submission, policy, &bounds)?;
        git.write_log(range, DiffStyle::InFull(&hidden), output)?;
    }
    if let Some(old) = bounds.replaced {
        git.write_log(Range { tip: old, known: &[bounds.tip] }, DiffStyle::Dropped, output)?;
    }
    Ok(())
}

/// Writes the running diff of two trees, which is narrowed to any `paths`. A "binary" file that is mostly text is shown again, in full.
pub fn write_net_diff(
    objects: &Objects,
    trees: (Id, Id),
    paths: &[BString],
    diff: RunningDiff,
    output: &mut dyn Write,
) -> Result<()> {
    let has_file_without_lines = diff.write(output)?;
    if !has_file_without_lines {
        return Ok(());
    }
    let binary = objects.git().shown_as_binary(trees, paths)?;
    let mut hidden = Vec::new();
    for Change { path, new, .. } in objects.differ().changes(trees.0, trees.1)? {
        if let Some(new) = new
            && new.is_file()
            && binary.contains(&path)
            && objects.stream(new.id, |_, body| Ok(is_mostly_text(body)?))?
        {
            hidden.push(path);
        }
    }
    if !hidden.is_empty() {
        writeln!(output, "\nin full:")?;
    }
    Ok(objects.git().write_diff_in_full(trees, &hidden, output)?)
}

/// The paths that the usual diff doesn't show whole, and that the submission is held for or that may be code.
fn out_of_sight(
    repository: &Repository,
    objects: &Objects,
    submission: &Submission,
    policy: &Policy,
    bounds: &Bounds,
) -> Result<Vec<BString>> {
    if submission.findings.is_empty() {
        return Ok(Vec::new());
    }
    let commits = bounds.own_commits(objects, submission)?;
    let flagged = flagged_paths(repository, objects, submission, policy, &commits)?;
    let held_for: HashSet<BString> = flagged
        .into_iter()
        .filter(|(cause, _)| cause.is_about_content())
        .map(|(_, path)| path)
        .collect();
    let is_all_reviewed = submission.findings.iter().any(|finding| finding.cause == Cause::Review);

    let shown = repository.git.shown_as_text(bounds.range())?;
    let mut hidden = BTreeSet::new();
    for NewCommit { node, changes, .. } in &commits {
        for Change { path, new, .. } in changes {
            let key = (node.id, path.clone());
            let is_hidden = match new.filter(|new| new.is_file()) {
                _ if held_for.contains(path) => {
                    !shown.whole.contains(&key) || node.parents.len() > 1
                }
                Some(new) if !shown.whole.contains(&key) && !shown.moved.contains(&key) => {
                    objects.stream(new.id, |size, body| {
                        // A file that is over the limit has a finding of its own.
                        let may_be_code = size <= policy.max_file_size.0 && !is_named_as_data(path);
                        Ok((is_all_reviewed && may_be_code) || is_mostly_text(body)?)
                    })?
                }
                _ => false,
            };
            if is_hidden {
                hidden.insert(path.clone());
            }
        }
    }
    Ok(hidden.into_iter().collect())
}

/// Pictures, fonts, sound, film, documents and archives, which nothing runs for their name.
fn is_named_as_data(path: &[u8]) -> bool {
    const ENDINGS: &str = "avif bmp gif ico icns jpeg jpg png tiff webp eot otf ttf woff woff2 flac mp3 ogg wav mov mp4 \
        webm docx pdf pptx xlsx 7z bz2 gz tar xz zip zst";
    let ending = path.rsplit_once_str(".").map_or(&[][..], |(_, ending)| ending);
    ENDINGS.split(' ').any(|known| ending.eq_ignore_ascii_case(known.as_bytes()))
}

/// A script with a NUL in it is, and an image isn't.
pub fn is_mostly_text(body: impl Read) -> io::Result<bool> {
    let mut start = Vec::new();
    body.take(8000).read_to_end(&mut start)?;
    let is_odd =
        |c: &char| *c == char::REPLACEMENT_CHARACTER || (c.is_control() && !c.is_whitespace());
    Ok(start.starts_with(b"#!") || start.chars().filter(is_odd).count() * 10 <= start.len().max(10))
}
