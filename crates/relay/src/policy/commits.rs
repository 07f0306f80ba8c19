//! Running the rules over each new commit. A change that a later commit takes back is still in the history.

use std::collections::{BTreeSet, HashSet};

use bstr::{BString, ByteSlice};
use bytesize::ByteSize;
use postern_git::lfs::{self, Oid, Pointer};
use postern_git::{Change, ConfiguredPaths, Entry, EntryKind, Id, Objects};

use super::authorship::NewCommit;
use super::content::secrets_in;
use super::paths::Guard;
use super::verdict::Findings;
use super::{content, deletions, secrets};
use crate::error::Result;
use crate::finding::Rule;
use crate::fold::fold;
use crate::repository::Repository;

/// What the new commits' files say of LFS content. Judging that takes more than the commits.
#[derive(Default)]
pub struct LfsMentions {
    pub pointers: Vec<NewPointer>,
    /// Each id that is in an exempt file, or on a line like a pointer's in a file that isn't one.
    pub others: BTreeSet<Oid>,
    /// The pointers among the exempt files.
    pub exempt: Vec<Pointer>,
}

pub struct NewPointer {
    pub pointer: Pointer,
    pub path: BString,
    pub commit: Id,
}

pub fn inspect(
    findings: &mut Findings,
    repository: &Repository,
    configured: &ConfiguredPaths,
    objects: &Objects,
    commits: &[NewCommit],
) -> Result<LfsMentions> {
    let guard = Guard::new(repository, configured)?;
    let policy = findings.policy;
    let mut mentions = LfsMentions::default();
    let is_exempt =
        |change: &Change| policy.exempt_paths.matches(&fold(&change.path.to_str_lossy()));
    for NewCommit { node, commit, changes } in commits {
        if let Some(secret) = secrets::find(&commit.message).next() {
            let detail = format!("in the message, {}", secret.describe());
            findings.add(Rule::Secrets, None, node.id, &detail);
        }
        let inspected = || changes.iter().filter(|change| !is_exempt(change));
        // Content that the commit only moves has been seen before.
        let moved: HashSet<Id> = inspected()
            .filter_map(|change| Some(change.old.filter(|old| old.is_file())?.id))
            .collect();
        let files = inspected()
            .filter(|change| change.new.is_none())
            .filter_map(|change| change.old)
            .collect();
        let mut removed = Removed { files, secrets: None };
        let exempt =
            changes.iter().filter(|change| is_exempt(change)).filter_map(|change| change.new);
        for new in exempt.filter(|entry| entry.kind != EntryKind::Commit) {
            let data = objects.stream(new.id, |_, body| Ok(content::read_start(body)?))?;
            mentions.exempt.extend(Pointer::parse(&data));
            mentions.others.extend(lfs::oids_in(&data));
        }
        for change in inspected() {
            let folded = fold(&change.path.to_str_lossy());
            let mut found =
                Vec::from_iter(guard.rule_for(&folded).map(|(rule, why)| (rule, why.to_owned())));
            found.extend(
                policy
                    .hold_paths
                    .matches(&folded)
                    .then(|| (Rule::HoldPaths, "the owner guards this path".to_owned())),
            );
            if let Some(new) = change.new.filter(|new| !(new.is_file() && moved.contains(&new.id)))
            {
                let (more, data) =
                    inspect_entry(objects, change, new, policy.max_file_size, &mut removed)?;
                found.extend(more);
                let pointer = Pointer::parse(&data);
                mentions.others.extend(
                    lfs::oids_in(&data)
                        .filter(|oid| pointer.is_none_or(|pointer| pointer.oid != *oid)),
                );
                mentions.pointers.extend(pointer.map(|pointer| NewPointer {
                    pointer,
                    path: change.path.clone(),
                    commit: node.id,
                }));
            }
            for (rule, detail) in found {
                findings.add(rule, Some(change.path.as_ref()), node.id, &detail);
            }
        }
    }
    deletions::judge(findings, objects, commits).map(|()| mentions)
}

/// The rules that an entry meets, each with why.
type Met = Vec<(Rule, String)>;

/// With them comes the start of its content.
fn inspect_entry(
    objects: &Objects,
    change: &Change,
    new: Entry,
    max_size: ByteSize,
    removed: &mut Removed,
) -> Result<(Met, Vec<u8>)> {
    if new.kind == EntryKind::Commit {
        let detail =
            format!("it points a submodule at {}, which can't be checked here", new.id.short());
        return Ok((vec![(Rule::Submodules, detail)], Vec::new()));
    }
    let (size, data) =
        objects.stream(new.id, |size, body| Ok((ByteSize(size), content::read_start(body)?)))?;
    let mut found = Vec::new();
    if new.kind == EntryKind::Link && content::leaves_the_tree(&change.path, &data) {
        found.push((
            Rule::Links,
            format!("it links to {:.200}, which may be outside the work tree", data.to_str_lossy()),
        ));
    }
    if size > max_size {
        found.push((Rule::LargeFiles, format!("it is {size}, and the limit is {max_size}")));
    }
    found
        .extend(new_secret(objects, change, &data, removed)?.map(|detail| (Rule::Secrets, detail)));
    Ok((found, data))
}

/// Describes the first secret in `data` that was neither in the file before nor in a file that the commit removes.
fn new_secret(
    objects: &Objects,
    change: &Change,
    data: &[u8],
    removed: &mut Removed,
) -> Result<Option<String>> {
    let mut hits = secrets::find(data).peekable();
    if hits.peek().is_none() {
        return Ok(None);
    }
    let before = secrets_in(objects, change.old.into_iter())?;
    let removed = removed.secrets(objects)?;
    let new = hits.find(|secret| !before.contains(secret.text) && !removed.contains(secret.text));
    Ok(new.map(|secret| secret.describe()))
}

/// The files that one commit removes. A secret that moves with one of them isn't new, even if the file is edited too.
struct Removed {
    files: Vec<Entry>,
    secrets: Option<HashSet<Vec<u8>>>,
}

impl Removed {
    fn secrets(&mut self, objects: &Objects) -> Result<&HashSet<Vec<u8>>> {
        let known = self
            .secrets
            .take()
            .map_or_else(|| secrets_in(objects, self.files.iter().copied()), Ok)?;
        Ok(self.secrets.insert(known))
    }
}
