//! Telling a task's own commits from those that it got from a base.
//!
//! Git takes every commit that the base lacks for the task's. That goes wrong when the owner takes a commit off the
//! base, rewrites the base, or gives the task another: a merge would bring the old commits in. So Postern remembers
//! where each task started, and where its base was at each landing.

use std::collections::{BTreeSet, HashSet};

use postern_git::{AncestryOrder, CommitSet, Id, Objects, base_commits};
use postern_relay::{Owner, Repository, State, Submission};

use super::query::ComparisonQuery;
use crate::error::Result;

/// Where a task's commits came from, and which of them its base has.
#[derive(Default)]
pub struct Ancestry {
    pub merge_bases: CommitSet,
    /// The newest commits that the task got from a base, and that this base lacks.
    pub inherited: CommitSet,
    /// Those of them whose changes are no longer in the task's files.
    pub shed: CommitSet,
    /// The commits that its agents sent and that are in the base's history, oldest first.
    pub arrived: Vec<Id>,
    /// The commits that its agents sent and that the base lacks. It is left empty for a task that has never been merged,
    /// and that parts from its base where it started.
    pub sent_only: Vec<Id>,
}

impl Ancestry {
    pub fn of(repository: &Repository, objects: &Objects, query: &ComparisonQuery) -> Result<Self> {
        let &ComparisonQuery { base, tip, record, last, .. } = query;
        let merge_bases: CommitSet =
            objects.merge_bases(base, tip, &AncestryOrder::default())?.into_iter().collect();
        let unchanged = last.filter(|last| last.tip == tip && last.merge_bases == merge_bases);
        if let Some(last) = unchanged
            && record.merge.is_none()
            && last.settled_work.is_none()
            && !last.has_lost_work
            && merge_bases.iter().all(|fork| record.starts.contains(fork))
        {
            let inherited = last.inherited.clone();
            return Ok(Self { merge_bases, inherited, shed: last.shed.clone(), ..Self::default() });
        }
        let lacking = if unchanged.is_some_and(|last| last.inherited.is_empty()) {
            Vec::new()
        } else {
            starts_that_the_base_lacks(objects, query, &merge_bases)?
        };
        let parts_at_its_start = merge_bases.iter().all(|fork| record.starts.contains(fork));
        if lacking.is_empty() && parts_at_its_start && record.merge.is_none() {
            return Ok(Self { merge_bases, ..Self::default() });
        }

        let submissions = landed_submissions(repository, query)?;
        let mut sent = sent_commits(objects, &submissions)?;
        if !query.parents_tips.is_empty() {
            sent = sent_here_first(repository, query, sent)?;
        }
        let inherited = without_own_work(objects, query, &merge_bases, lacking, &sent)?;
        let shed = shed_commits(objects, tip, &inherited, &submissions)?;
        let outside = objects.commits(sent.iter().copied(), merge_bases.iter())?;
        let outside: HashSet<Id> = outside.iter().map(|node| node.id).collect();
        let (sent_only, arrived) = sent.into_iter().partition(|commit| outside.contains(commit));
        Ok(Self { merge_bases, inherited, shed, arrived, sent_only })
    }

    /// Lists the inherited commits whose changes are in the task's files.
    pub fn carried(&self) -> impl Iterator<Item = Id> {
        self.inherited.iter().filter(|commit| !self.shed.contains(*commit))
    }
}

/// Finds where the task meets each commit that its base or a parent has been at, and returns those places that the base lacks.
fn starts_that_the_base_lacks(
    objects: &Objects,
    query: &ComparisonQuery,
    merge_bases: &CommitSet,
) -> Result<Vec<Id>> {
    let at_landings = query.landings.iter().filter_map(|landing| landing.base_tip);
    let former_bases: BTreeSet<Id> = query.record.starts.iter().chain(at_landings).collect();
    let mut starts = BTreeSet::new();
    for former in former_bases {
        if former != query.base && !merge_bases.contains(former) && objects.has_commit(former)? {
            starts.extend(objects.merge_bases(former, query.tip, &AncestryOrder::default())?);
        }
    }
    if !query.parents_tips.is_empty() {
        let others = query.parents_tips.iter().copied().chain([query.base]);
        starts.extend(where_it_leaves(objects, query.tip, others)?);
    }
    let mut lacking = Vec::new();
    for start in starts {
        if !is_in_any(objects, merge_bases.iter(), start)? {
            lacking.push(start);
        }
    }
    Ok(lacking)
}

/// Returns the commits at which `tip` parts from the history of the `others`. One walk serves for any number of those.
pub fn where_it_leaves(
    objects: &Objects,
    tip: Id,
    others: impl Iterator<Item = Id>,
) -> Result<Vec<Id>> {
    let known = objects.existing_commits(others)?;
    if known.is_empty() {
        return Ok(Vec::new());
    }
    let own = objects.commits([tip], known)?;
    Ok(if own.is_empty() { vec![tip] } else { base_commits(&own) })
}

/// Returns the newest of those `starts` that bring none of the task's own work. One that does is from a merge of the
/// task which the owner has taken back, and leaving it out would lose the work.
fn without_own_work(
    objects: &Objects,
    query: &ComparisonQuery,
    merge_bases: &CommitSet,
    starts: Vec<Id>,
    sent: &[Id],
) -> Result<CommitSet> {
    let mut own: HashSet<Id> = sent.iter().copied().collect();
    own.extend(query.record.merge.map(|merge| merge.commit));
    own.extend(query.last.and_then(|last| last.last_squash).map(|squash| squash.commit));
    let mut foreign = Vec::new();
    for start in starts {
        let brought = objects.commits([start], merge_bases.iter())?;
        if brought.iter().all(|node| !own.contains(&node.id)) {
            foreign.push(start);
        }
    }
    let mut newest = Vec::new();
    for &start in &foreign {
        let others = foreign.iter().copied().filter(|other| *other != start);
        if !is_in_any(objects, others, start)? {
            newest.push(start);
        }
    }
    Ok(newest.into_iter().collect())
}

/// Returns the inherited commits that only the agent's side had in a merge which Postern has made for it. Such a merge
/// leaves out their changes.
fn shed_commits(
    objects: &Objects,
    tip: Id,
    inherited: &CommitSet,
    submissions: &[Submission],
) -> Result<CommitSet> {
    let mut shed = Vec::new();
    for merge in submissions.iter().filter_map(Submission::catch_up_merge) {
        if inherited.is_empty() || !objects.contains(tip, merge)? {
            continue;
        }
        let [own, theirs] = objects.commit(merge)?.parents[..] else { continue };
        for commit in inherited.iter() {
            if objects.contains(own, commit)? && !objects.contains(theirs, commit)? {
                shed.push(commit);
            }
        }
    }
    Ok(shed.into_iter().collect())
}

/// Lists the submissions that have landed in the task, oldest first.
fn landed_submissions(repository: &Repository, query: &ComparisonQuery) -> Result<Vec<Submission>> {
    if query.landings.is_empty() {
        return Ok(Vec::new());
    }
    // An earlier task may have had the same branch.
    let own: HashSet<u64> = query.landings.iter().map(|landing| landing.submission).collect();
    let mut submissions = Owner::of(repository).landed_on(query.branch)?;
    submissions.retain(|submission| own.contains(&submission.number));
    Ok(submissions)
}

/// Lists the commits of these submissions that Git still has, oldest first.
fn sent_commits(objects: &Objects, submissions: &[Submission]) -> Result<Vec<Id>> {
    let sent = submissions.iter().flat_map(|submission| &submission.commits);
    Ok(objects.existing_commits(sent.copied())?)
}

/// Leaves out the commits that another task has had first. Once a parent is dropped, its commits can be sent afresh.
fn sent_here_first(
    repository: &Repository,
    query: &ComparisonQuery,
    sent: Vec<Id>,
) -> Result<Vec<Id>> {
    let mut own = Vec::new();
    for commit in sent {
        let first = Owner::of(repository).submission_of(commit)?;
        let has_landed_elsewhere = first.is_some_and(|first| {
            matches!(first.state, State::Landed | State::Undone)
                && first.target.branch() != Some(query.branch)
        });
        if !has_landed_elsewhere {
            own.push(commit);
        }
    }
    Ok(own)
}

/// Whether any of `tips` is `commit` or descends from it.
pub fn is_in_any(objects: &Objects, tips: impl Iterator<Item = Id>, commit: Id) -> Result<bool> {
    for tip in tips {
        if objects.contains(tip, commit)? {
            return Ok(true);
        }
    }
    Ok(false)
}
