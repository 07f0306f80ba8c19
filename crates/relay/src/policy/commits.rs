//! Running the rules over each new commit. A change that a later commit takes back is still in the history.

use std::collections::HashSet;

use bstr::ByteSlice;
use gix_object::tree::EntryKind;

use super::paths::Guard;
use super::{Findings, Rule, content, deletions, secrets};
use crate::error::Result;
use crate::git::{Change, Commit, Entry, Git, Node, Objects};
use crate::names::{Id, fold};
use crate::repository::Repository;

pub fn inspect(
    findings: &mut Findings,
    repository: &Repository,
    git: &Git,
    objects: &mut Objects,
    nodes: &[Node],
    commits: &[Commit],
    changes: &[Vec<Change>],
) -> Result<()> {
    let (guard, policy) = (Guard::new(repository)?, findings.policy);
    let is_exempt =
        |change: &Change| policy.exempt_paths.matches(&fold(&change.path.to_str_lossy()));
    for ((node, commit), changes) in nodes.iter().zip(commits).zip(changes) {
        if let Some(secret) = secrets::find(&commit.message).next() {
            findings.add(
                Rule::Secrets,
                None,
                Some(node.id),
                format!("in the message, {}", secret.describe()),
            );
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
                    repository,
                    objects,
                    change,
                    new,
                    policy.max_file_size,
                    &mut removed,
                )?);
            }
            for (rule, detail) in found {
                findings.add(rule, Some(change.path.as_ref()), Some(node.id), detail);
            }
        }
    }
    deletions::judge(findings, git, nodes, changes)
}

fn inspect_entry(
    repository: &Repository,
    objects: &mut Objects,
    change: &Change,
    new: Entry,
    max_size: bytesize::ByteSize,
    removed: &mut Removed,
) -> Result<Vec<(Rule, String)>> {
    if new.kind == EntryKind::Commit {
        return Ok(vec![(
            Rule::Submodules,
            format!("it points a submodule at {}, which can't be checked here", new.id.short()),
        )]);
    }
    let (size, data) = objects.stream(new.id, |header, body| {
        Ok((bytesize::ByteSize(header.size), content::read_start(body)?))
    })?;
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
        && !content::lfs_file(repository, id)?.exists()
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
    fn secrets(&mut self, objects: &mut Objects) -> Result<&HashSet<Vec<u8>>> {
        let known = self
            .secrets
            .take()
            .map_or_else(|| secrets_in(objects, self.files.iter().copied()), Ok)?;
        Ok(self.secrets.insert(known))
    }
}

/// The secrets that `entries` hold.
fn secrets_in(
    objects: &mut Objects,
    entries: impl Iterator<Item = Entry>,
) -> Result<HashSet<Vec<u8>>> {
    let mut found = HashSet::new();
    for entry in entries.filter(|entry| entry.is_file()) {
        let data = objects.stream(entry.id, |_, body| content::read_start(body))?;
        found.extend(secrets::find(&data).map(|secret| secret.text.to_vec()));
    }
    Ok(found)
}
