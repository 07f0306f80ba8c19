//! Running the rules over each new commit. A change that a later commit takes back is still in the history.

use std::collections::HashSet;
use std::path::Path;

use bstr::ByteSlice;
use bytesize::ByteSize;
use postern_git::{Change, ConfiguredPaths, Entry, EntryKind, Id, Objects};

use super::authorship::NewCommit;
use super::paths::Guard;
use super::verdict::Findings;
use super::{content, deletions, secrets};
use crate::error::Result;
use crate::finding::Rule;
use crate::fold::fold;
use crate::repository::Repository;

pub fn inspect(
    findings: &mut Findings,
    repository: &Repository,
    configured: &ConfiguredPaths,
    objects: &Objects,
    commits: &[NewCommit],
) -> Result<()> {
    let (guard, policy) = (Guard::new(repository, configured)?, findings.policy);
    let lfs_storage =
        repository.common.join(configured.lfs_storage.as_deref().unwrap_or("lfs".as_ref()));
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
                found.extend(inspect_entry(
                    &lfs_storage,
                    objects,
                    change,
                    new,
                    policy.max_file_size,
                    &mut removed,
                )?);
            }
            for (rule, detail) in found {
                findings.add(rule, Some(change.path.as_ref()), node.id, &detail);
            }
        }
    }
    deletions::judge(findings, objects, commits)
}

fn inspect_entry(
    lfs_storage: &Path,
    objects: &Objects,
    change: &Change,
    new: Entry,
    max_size: ByteSize,
    removed: &mut Removed,
) -> Result<Vec<(Rule, String)>> {
    if new.kind == EntryKind::Commit {
        return Ok(vec![(
            Rule::Submodules,
            format!("it points a submodule at {}, which can't be checked here", new.id.short()),
        )]);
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
    if let Some(id) = content::lfs_pointer(&data)
        && !content::lfs_file(lfs_storage, id).exists()
    {
        found.push((
            Rule::Lfs,
            "it is an LFS pointer to content that the owner doesn't have".to_owned(),
        ));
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
    Ok(found)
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
