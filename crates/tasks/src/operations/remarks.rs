//! What a task's net change doesn't show: what a merge would leave out or bring back, and what its history carries.

use std::collections::{BTreeSet, HashSet};

use postern_git::{Branch, Id, Node, Objects};
use postern_relay::{NewCommit, WorkVersion, read_commits, readable_tips};
use postern_text::{count, some_of};

use super::Tasks;
use crate::comparison::{Comparison, is_in_any, subject_of};
use crate::error::Result;
use crate::task::Task;

/// How many commits a remark names.
const MAX_COMMITS_NAMED: usize = 3;

impl Tasks<'_> {
    /// Returns the sentences to go above the change. They quote the agent's words, so they must be escaped.
    pub fn remarks_on(&self, task: &Task, last_read: Option<&WorkVersion>) -> Result<Vec<String>> {
        let Ok((base, comparison)) = task.against_base() else { return Ok(Vec::new()) };
        if task.is_branch_merged() {
            return Ok(Vec::new());
        }
        let objects = &self.objects;
        let mut remarks = Vec::new();
        if let Some(earlier) = last_read.and_then(|read| read.base.as_ref())
            && earlier != base
        {
            remarks.push(format!(
                "When you last read it, it was for {earlier}. It is now for {base}."
            ));
        }
        if let Some(parent) = task.awaited_parent() {
            remarks
                .push(format!("It comes after {}, whose work this diff leaves out.", parent.name));
        } else if task.was_stacked() && !comparison.inherited.is_empty() {
            remarks.push(format!(
                "It is built on commits that {base} doesn't have, from the task before it. This diff leaves them out, and so does a merge."
            ));
        } else if let Some(inherited) = describe_inherited_commits(objects, comparison)? {
            remarks.push(format!(
                "It is built on {inherited}, which {base} doesn't have. This diff leaves that out, and so does a squash or a rebase."
            ));
        }
        if comparison.has_lost_work && comparison.commits > 0 {
            remarks.push(format!(
                "Some of it was merged before, but {base} doesn't have those changes now. Merging brings back any that are shown here."
            ));
        }
        let span = comparison.span();
        let commits = span.commits(objects)?;
        remarks.extend(self.remark_on_other_branches(objects, task, &commits)?);
        let forks = span.forks(objects, span.tip)?;
        let hidden = hidden_paths(objects, read_commits(objects, commits)?, &forks, span.tip)?;
        if !hidden.is_empty() {
            remarks.push(format!(
                "Its commits change {} that the net change doesn't show: {}. Only a squash keeps that out of the history of {base}.",
                count(hidden.len(), "file"),
                some_of(&hidden)
            ));
        }
        Ok(remarks)
    }

    /// Returns a sentence on any commits that the task has taken from other branches.
    fn remark_on_other_branches(
        &self,
        objects: &Objects,
        task: &Task,
        commits: &[Node],
    ) -> Result<Option<String>> {
        let Some(tip) = commits.last() else { return Ok(None) };
        let mut others = readable_tips(objects, self.repository.branches()?.tips);
        others.remove(&task.branch);
        if let Some(id) = task.record.id {
            for (follower, _) in self.store.descendants(id)? {
                others.remove(&follower);
            }
        }
        let only_here = objects.commits([tip.id], others.values().copied())?;
        let only_here: HashSet<Id> = only_here.iter().map(|node| node.id).collect();
        others.retain(|branch, _| Some(branch) != task.base.as_ref());

        let mut taken = Vec::new();

        for node in commits.iter().filter(|node| !only_here.contains(&node.id)) {
            let sent = self.owner().submission_of(node.id)?;
            let was_sent_to_task =
                sent.is_some_and(|sent| sent.target.branch() == Some(&task.branch));
            if !was_sent_to_task && !is_in_any(objects, task.base_tip.into_iter(), node.id)? {
                taken.push(node.id);
            }
        }
        let Some(&oldest) = taken.first() else { return Ok(None) };
        let mut sources: BTreeSet<&Branch> = BTreeSet::new();
        for (branch, &other) in &others {
            if objects.contains(other, oldest)? {
                sources.insert(branch);
            }
        }
        Ok(Some(format!(
            "Its history has {} from {}.",
            describe_commits(objects, &taken)?,
            some_of(sources)
        )))
    }
}

/// Describes the commits that the task got from a base, and that its base lacks, if there are any.
pub fn describe_inherited_commits(
    objects: &Objects,
    comparison: &Comparison,
) -> Result<Option<String>> {
    if comparison.inherited.is_empty() {
        return Ok(None);
    }
    let nodes = objects.commits(comparison.inherited.iter(), [comparison.base])?;
    let commits: Vec<Id> = nodes.iter().map(|node| node.id).collect();
    Ok(Some(describe_commits(objects, &commits)?))
}

/// Says how many commits there are, and names the newest.
fn describe_commits(objects: &Objects, commits: &[Id]) -> Result<String> {
    let mut named = Vec::new();
    for &commit in commits.iter().rev().take(MAX_COMMITS_NAMED) {
        named.push(format!("{} {:.60}", commit.short(), subject_of(objects, commit)?));
    }
    if commits.len() > MAX_COMMITS_NAMED {
        named.push("...".to_owned());
    }
    Ok(format!("{} ({})", count(commits.len(), "commit"), named.join("; ")))
}

/// Lists the files that some commit changes, and that end as they are at the forks.
fn hidden_paths(
    objects: &Objects,
    commits: Vec<NewCommit>,
    forks: &[Id],
    tip: Id,
) -> Result<Vec<String>> {
    let changes = commits.into_iter().flat_map(|commit| commit.changes);
    let paths: BTreeSet<_> = changes.map(|change| change.path).collect();
    let mut hidden = Vec::new();
    for path in paths {
        let at_tip = objects.leaf(objects.tree_of(tip)?, &path)?;
        let mut is_unchanged = !forks.is_empty() || at_tip.is_none();
        for &fork in forks {
            is_unchanged &= objects.leaf(objects.tree_of(fork)?, &path)? == at_tip;
        }
        if is_unchanged {
            hidden.push(path.to_string());
        }
    }
    Ok(hidden)
}
