//! A submission's commits and changes, for the owner to read. Nothing that it is held for may stay out of sight.
//!
//! Git's diff can hide a file in three ways: one NUL or an attribute makes it "binary", a rename shows only what
//! changed on the way, and a merge is compared with its first parent alone. Such files are shown again, in full.

use std::collections::{BTreeSet, HashSet};
use std::io::{self, Read, Write};

use bstr::{BString, ByteSlice};
use postern_git::{Change, DiffStyle, Id, Objects, Order, Range, TreeDiff};

use super::choice::require_waiting;
use crate::error::{Code, Result};
use crate::finding::{Cause, Finding, Rule};
use crate::policy::{self, Findings, NewCommit, Policy};
use crate::repository::Repository;
use crate::submission::Submission;

/// What is known of a submission from its task.
#[derive(Clone, Copy, Default)]
pub struct Context {
    /// The tip of the task's base. Its commits are the owner's, so they aren't shown.
    pub base: Option<Id>,
    /// Earlier work that it builds on, and that the owner has read.
    pub read: Option<Id>,
    /// Each commit makes the same change as one that it replaces.
    pub is_only_rebased: bool,
}

pub fn write_diff(
    repository: &Repository,
    submission: &Submission,
    context: Context,
    policy: &Policy,
    output: &mut dyn Write,
) -> Result<()> {
    let (git, objects) = (&repository.git, repository.objects());
    let if_kept = |id: Option<Id>| id.filter(|id| objects.has_commit(*id).unwrap_or_default());
    let Some(tip) = if_kept(submission.offered()) else {
        return Err(Code::NotFound.error(
            format!("the commits of submission {} are not kept", submission.number),
            "`postern log` says what became of it",
        ));
    };
    let mut from = submission.old.or(submission.base_commits.first().copied());
    if let Ok((branch, _)) = require_waiting(submission) {
        from = git.resolve(&branch.reference())?.or(from);
    }
    let known: Vec<Id> = if_kept(from)
        .into_iter()
        .chain(context.read)
        .chain(earlier_base(&objects, submission, context)?)
        .collect();
    let range = Range { tip, known: &known };
    let is_about_order =
        |it: &Finding| matches!(it.cause, Cause::Review | Cause::Rule(Rule::Rewrites));
    if context.is_only_rebased
        && submission.findings.iter().all(is_about_order)
        && from == submission.old
    {
        git.write_log(range, DiffStyle::Messages, output)?;
    } else {
        git.write_log(range, DiffStyle::Usual, output)?;
        let hidden = out_of_sight(repository, &objects, submission, policy, range)?;
        git.write_log(range, DiffStyle::InFull(&hidden), output)?;
    }
    if let Some(old) = if_kept(from).filter(|from| submission.old == Some(*from)) {
        git.write_log(Range { tip: old, known: &[tip] }, DiffStyle::Dropped, output)?;
    }
    Ok(())
}

/// The base's commits that the submission was built on. The base itself may have the submission by now.
fn earlier_base(objects: &Objects, submission: &Submission, context: Context) -> Result<Vec<Id>> {
    let (Some(base), mut forks) = (context.base, Vec::new()) else { return Ok(Vec::new()) };
    for &commit in &submission.base_commits {
        if objects.has_commit(commit)? {
            forks.extend(objects.merge_bases(base, commit, &Order::default())?);
        }
    }
    Ok(forks)
}

/// The change from one tree to another. A "binary" file that is mostly text is shown again, in full.
pub fn write_net_diff(objects: &Objects, trees: (Id, Id), output: &mut dyn Write) -> Result<()> {
    let (git, mut hidden) = (objects.git(), Vec::new());
    git.write_diff(trees, TreeDiff::Usual, output)?;
    let binary = git.shown_as_binary(trees)?;
    for Change { path, new, .. } in objects.differ().changes(trees.0, trees.1)? {
        if let Some(new) = new.filter(|new| new.is_file() && binary.contains(&path))
            && objects.stream(new.id, |_, body| Ok(is_mostly_text(body)?))?
        {
            hidden.push(path);
        }
    }
    if !hidden.is_empty() {
        writeln!(output, "\nin full:")?;
    }
    Ok(git.write_diff(trees, TreeDiff::InFull(&hidden), output)?)
}

/// The paths that the usual diff doesn't show whole, and that the submission is held for or that may be code.
fn out_of_sight(
    repository: &Repository,
    objects: &Objects,
    submission: &Submission,
    policy: &Policy,
    range: Range,
) -> Result<Vec<BString>> {
    if submission.findings.is_empty() {
        return Ok(Vec::new());
    }
    // The journal names only the first few paths of each rule, so the rules are asked again.
    let own: HashSet<&Id> = submission.commits.iter().collect();
    let mut nodes = objects.commits([range.tip], range.known.iter().copied())?;
    nodes.retain(|node| own.contains(&node.id));
    let (commits, mut findings) = (policy::read_commits(objects, nodes)?, Findings::new(policy));
    let configured = repository.git.start_reading_paths()?.wait()?;
    policy::inspect(&mut findings, repository, &configured, objects, &commits)?;

    let named =
        submission.findings.iter().filter_map(|it| Some((it.cause, it.path.clone()?.into())));
    let flagged = findings.into_paths().into_iter().map(|(rule, path)| (Cause::Rule(rule), path));
    let is_about_content = |(cause, _): &(Cause, BString)| {
        !matches!(cause, Cause::WorkTree | Cause::Rule(Rule::LargeFiles | Rule::MassDeletion))
    };
    let held_for: HashSet<BString> =
        named.chain(flagged).filter(is_about_content).map(|(_, path)| path).collect();
    let is_all_reviewed = submission.findings.iter().any(|it| it.cause == Cause::Review);

    let (shown, mut hidden) = (repository.git.shown_as_text(range)?, BTreeSet::new());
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
    ENDINGS.split(' ').any(|it| ending.eq_ignore_ascii_case(it.as_bytes()))
}

/// A script with a NUL in it is, and an image isn't.
fn is_mostly_text(body: impl Read) -> io::Result<bool> {
    let mut start = Vec::new();
    body.take(8000).read_to_end(&mut start)?;
    let is_odd =
        |c: &char| *c == char::REPLACEMENT_CHARACTER || (c.is_control() && !c.is_whitespace());
    Ok(start.starts_with(b"#!") || start.chars().filter(is_odd).count() * 10 <= start.len().max(10))
}
