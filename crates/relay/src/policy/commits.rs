//! Running the rules over each new commit. A change that a later commit takes back is still in the history.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use gix_object::tree::EntryKind;

use super::paths::Guard;
use super::{Findings, Rule, content, secrets};
use crate::error::Result;
use crate::git::{Change, Commit, Entry, Git, Node, Objects};
use crate::names::{Id, fold};
use crate::repository::Repository;
use crate::wording::count;

/// Below this, deleting half of a small tree is ordinary work.
const FEWEST_FOR_HALF: usize = 10;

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
    let mut deletions = Deletions::default();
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
                )?);
            }
            for (rule, detail) in found {
                findings.add(rule, Some(change.path.as_ref()), Some(node.id), detail);
            }
        }
        deletions.note(node, changes);
    }
    deletions.judge(findings, git)
}

fn inspect_entry(
    repository: &Repository,
    objects: &mut Objects,
    change: &Change,
    new: Entry,
    max_size: bytesize::ByteSize,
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
        let old = change
            .old
            .filter(|old| old.is_file())
            .map(|old| objects.stream(old.id, |_, body| content::read_start(body)));
        let old = old.transpose()?.unwrap_or_default();
        let known: HashSet<&[u8]> = secrets::find(&old).map(|secret| secret.text).collect();
        found.extend(
            hits.find(|secret| !known.contains(secret.text))
                .map(|secret| (Rule::Secrets, secret.describe())),
        );
    }
    Ok(found)
}

/// Files deleted anywhere in a submission, other than by a plain move or after it had added them itself.
#[derive(Default)]
struct Deletions {
    added_paths: HashSet<bstr::BString>,
    total: usize,
    /// The first: its path, its commit, and that commit's parent.
    first: Option<(bstr::BString, Id, Option<Id>)>,
}

impl Deletions {
    fn note(&mut self, node: &Node, changes: &[Change]) {
        let added = || changes.iter().filter(|change| change.old.is_none());
        let mut arrivals: HashMap<Id, usize> = HashMap::new();
        added()
            .filter_map(|change| change.new)
            .for_each(|new| *arrivals.entry(new.id).or_default() += 1);
        for change in changes
            .iter()
            .filter(|change| change.new.is_none() && !self.added_paths.contains(&change.path))
        {
            match change.old.and_then(|old| arrivals.get_mut(&old.id)) {
                Some(left @ 1..) => *left -= 1,
                _ => {
                    self.total += 1;
                    self.first.get_or_insert_with(|| {
                        (change.path.clone(), node.id, node.parents.first().copied())
                    });
                }
            }
        }
        // A file that was moved here is not the submission's own to delete.
        let moved: HashSet<Id> = changes
            .iter()
            .filter(|it| it.new.is_none())
            .filter_map(|it| Some(it.old?.id))
            .collect();
        self.added_paths.extend(
            added()
                .filter(|it| it.new.is_some_and(|new| !moved.contains(&new.id)))
                .map(|it| it.path.clone()),
        );
    }

    fn judge(self, findings: &mut Findings, git: &Git) -> Result<()> {
        let Some((path, commit, Some(parent))) = self.first else { return Ok(()) };
        if self.total > findings.policy.max_deleted_files
            || (self.total >= FEWEST_FOR_HALF && self.total * 2 > git.files(parent)?.len())
        {
            findings.add(
                Rule::MassDeletion,
                Some(path.as_ref()),
                Some(commit),
                format!("it is the first of {} deleted", count(self.total, "file")),
            );
        }
        Ok(())
    }
}
