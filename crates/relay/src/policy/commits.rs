//! Running the rules over each new commit. A change that a later commit takes back is still in the history.

use std::collections::HashSet;

use bstr::{BString, ByteSlice};
use bytesize::ByteSize;
use postern_git::lfs::{LONGEST_POINTER, Pointer};
use postern_git::{Change, ConfiguredPaths, Entry, EntryKind, Id, Objects};

use super::authorship::NewCommit;
use super::paths::Guard;
use super::verdict::Findings;
use super::{content, deletions, secrets};
use crate::error::Result;
use crate::finding::Rule;
use crate::fold::fold;
use crate::repository::Repository;

/// An LFS pointer that a commit adds.
pub struct NewPointer {
    pub pointer: Pointer,
    pub path: BString,
    pub commit: Id,
    pub is_exempt: bool,
}

/// Returns the new LFS pointers, since judging those takes more than their commits.
pub fn inspect(
    findings: &mut Findings,
    repository: &Repository,
    configured: &ConfiguredPaths,
    objects: &Objects,
    commits: &[NewCommit],
) -> Result<Vec<NewPointer>> {
    let (guard, policy) = (Guard::new(repository, configured)?, findings.policy);
    let mut pointers = Vec::new();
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
        let files = inspected().filter(|it| it.new.is_none()).filter_map(|it| it.old).collect();
        let mut removed = Removed { files, secrets: None };
        let mut note = |change: &Change, pointer: Option<Pointer>, is_exempt| {
            let found = |pointer| NewPointer {
                pointer,
                path: change.path.clone(),
                commit: node.id,
                is_exempt,
            };
            pointers.extend(pointer.map(found));
        };
        for change in changes.iter().filter(|change| is_exempt(change)) {
            note(
                change,
                change.new.map(|new| pointer_in(objects, new)).transpose()?.flatten(),
                true,
            );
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
                let (more, pointer) =
                    inspect_entry(objects, change, new, policy.max_file_size, &mut removed)?;
                found.extend(more);
                note(change, pointer, false);
            }
            for (rule, detail) in found {
                findings.add(rule, Some(change.path.as_ref()), node.id, &detail);
            }
        }
    }
    deletions::judge(findings, objects, commits).map(|()| pointers)
}

fn pointer_in(objects: &Objects, entry: Entry) -> Result<Option<Pointer>> {
    let is_blob = entry.kind != EntryKind::Commit;
    let is_small =
        is_blob && objects.header(entry.id)?.is_some_and(|it| it.size <= LONGEST_POINTER as u64);
    Ok(if is_small { Pointer::parse(&objects.read(entry.id)?) } else { None })
}

/// The rules that an entry meets, each with why.
type Met = Vec<(Rule, String)>;

fn inspect_entry(
    objects: &Objects,
    change: &Change,
    new: Entry,
    max_size: ByteSize,
    removed: &mut Removed,
) -> Result<(Met, Option<Pointer>)> {
    if new.kind == EntryKind::Commit {
        let detail =
            format!("it points a submodule at {}, which can't be checked here", new.id.short());
        return Ok((vec![(Rule::Submodules, detail)], None));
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
    let mut hits = secrets::find(&data).peekable();
    if hits.peek().is_some() {
        let (before, removed) =
            (secrets_in(objects, change.old.into_iter())?, removed.secrets(objects)?);
        found.extend(
            hits.find(|secret| !before.contains(secret.text) && !removed.contains(secret.text))
                .map(|secret| (Rule::Secrets, secret.describe())),
        );
    }
    Ok((found, Pointer::parse(&data)))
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

/// The secrets that `entries` hold.
fn secrets_in(objects: &Objects, entries: impl Iterator<Item = Entry>) -> Result<HashSet<Vec<u8>>> {
    let mut found = HashSet::new();
    for entry in entries.filter(|entry| entry.is_file()) {
        let data = objects.stream(entry.id, |_, body| Ok(content::read_start(body)?))?;
        found.extend(secrets::find(&data).map(|secret| secret.text.to_vec()));
    }
    Ok(found)
}
