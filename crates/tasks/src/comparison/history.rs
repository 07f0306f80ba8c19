//! Finds each task's fork, counts its commits and tells whether it is merged, without making the merge itself.

use jiff::Timestamp;
use postern_git::{CommitSet, DiffSize, Id, Node, Objects};
use postern_relay::{Owner, Repository, Squash, SquashQuery, redact, squashed_into};

use super::ancestry::{Ancestry, is_in_any};
use super::loss::{ArrivedWork, Loss, find_losses};
use super::outcome::Comparison;
use super::query::ComparisonQuery;
use super::squash::{SquashSearch, goes_on_from, newest_squashes};
use crate::copies::Originals;
use crate::error::Result;
use crate::record::{ByHand, RecordedMerge};
use crate::span::ChangeSpan;

/// Returns one comparison for each query. They lack their sizes, and most lack their trees and conflicts.
pub fn compare_histories(
    repository: &Repository,
    objects: &Objects,
    queries: &[ComparisonQuery],
) -> Result<Vec<Comparison>> {
    let mut ancestries = Vec::new();
    let mut searches = Vec::new();
    for query in queries {
        let ancestry = Ancestry::of(repository, objects, query)?;
        searches.push(SquashSearch::new(objects, query, &ancestry)?);
        ancestries.push(ancestry);
    }
    let squashes = newest_squashes(repository, objects, searches)?;

    let mut histories = Vec::new();
    for ((query, ancestry), squash) in queries.iter().zip(ancestries).zip(squashes) {
        histories.push(TaskHistory { repository, objects, query, ancestry, squash });
    }
    let arrived = histories.iter().map(TaskHistory::arrived_work).collect::<Result<Vec<_>>>()?;
    let losses = find_losses(repository, objects, &arrived)?;

    let mut comparisons = Vec::new();
    for ((history, work), loss) in histories.into_iter().zip(arrived).zip(losses) {
        comparisons.push(history.into_comparison(work, loss)?);
    }
    Ok(comparisons)
}

/// What the commits of one task and its base say.
struct TaskHistory<'a> {
    repository: &'a Repository,
    objects: &'a Objects,
    query: &'a ComparisonQuery<'a>,
    ancestry: Ancestry,
    squash: Option<Squash>,
}

impl TaskHistory<'_> {
    /// Returns the last merge that was recorded, unless the owner has reset the base to before it.
    fn recorded_merge(&self) -> Option<RecordedMerge> {
        let ComparisonQuery { record, base, .. } = self.query;
        record.merge.filter(|merge| self.objects.contains(*base, merge.commit).unwrap_or(false))
    }

    fn own_commits_up_to(&self, tip: Id) -> Result<Vec<Id>> {
        let known = self.ancestry.inherited.iter().chain([self.query.base]);
        Ok(self.objects.commits([tip], known)?.iter().map(|node| node.id).collect())
    }

    /// Returns the task's work that has reached the base's history, if any has.
    fn arrived_work(&self) -> Result<Option<ArrivedWork>> {
        let &ComparisonQuery { base, last, record, landings, .. } = self.query;
        let objects = self.objects;
        let recorded = self.recorded_merge();
        let mut commits = self.ancestry.arrived.clone();
        let mut may_be_indirect = false;
        let mut resolved_from = None;
        let newest = commits.last().map(|&sent| self.with_owners_commits(sent, recorded));
        let (tip, brought_by) = match (self.squash, newest.transpose()?, recorded) {
            // What the owner has made of the work is the work now.
            (.., Some(merge)) if merge.by_hand.is_some() && !self.has_more_in_base(merge) => {
                let (Some(ByHand::Resolved), Some(resolution)) =
                    (merge.by_hand, &record.resolution)
                else {
                    return Ok(None);
                };
                commits = vec![merge.commit];
                resolved_from = Some(resolution.fork);
                (merge.tip, merge.commit)
            }
            (Some(squash), ..) => {
                commits.extend(self.own_commits_up_to(squash.tip)?);
                (squash.tip, squash.commit)
            }
            (None, Some(tip), Some(merge)) if merge.tip == tip => (tip, merge.commit),
            (None, Some(tip), _) => {
                may_be_indirect = true;
                (tip, merge_commit_of(objects, tip, base)?)
            }
            // The agent has rebased onto the squash, or onto the copies of its commits, so those are its work now.
            (None, None, Some(merge))
                if !self.ancestry.sent_only.is_empty()
                    && objects.contains(self.query.tip, merge.commit)? =>
            {
                commits = self.copies_up_to(merge.commit)?;
                (merge.commit, merge.commit)
            }
            // The agent has dropped its squashed commits, or the owner made all of the commits.
            (None, None, Some(merge)) if objects.has_commit(merge.tip)? => {
                commits = self.own_commits_up_to(merge.tip)?;
                if commits.is_empty() && landings.is_empty() && !record.starts.is_empty() {
                    let nodes = objects.commits([merge.tip], record.starts.iter());
                    commits = nodes.unwrap_or_default().iter().map(|node| node.id).collect();
                }
                (merge.tip, merge.commit)
            }
            (None, None, _) => return Ok(None),
        };
        let whole_at = last
            .filter(|last| last.settled_work == Some(tip))
            .map(|last| last.base)
            .filter(|earlier| objects.contains(base, *earlier).unwrap_or(false));
        let came_through_another_task =
            may_be_indirect && whole_at.is_none() && self.came_through_another_task(tip)?;
        let mut followers_changes = Vec::new();
        for follower in self.query.followers {
            followers_changes.extend(follower.changes(objects)?);
        }
        Ok(Some(ArrivedWork {
            base,
            commits,
            tip,
            brought_by,
            whole_at,
            came_through_another_task,
            resolved_from,
            followers_changes,
        }))
    }

    /// Returns the tip at which the task was merged, if the owner had put commits of their own on the last that was
    /// `sent`. One of those may undo it, and that is no loss.
    fn with_owners_commits(&self, sent: Id, recorded: Option<RecordedMerge>) -> Result<Id> {
        let &ComparisonQuery { base, tip, landings, .. } = self.query;
        let merged_tip = match recorded {
            Some(merge) if self.objects.contains(merge.tip, sent)? => merge.tip,
            _ => tip,
        };
        let is_owners = landings.iter().all(|landing| landing.tip != merged_tip);
        if is_owners
            && self.objects.contains(base, merged_tip)?
            && self.objects.contains(merged_tip, sent)?
        {
            return Ok(merged_tip);
        }
        Ok(sent)
    }

    /// Whether any work has reached the base that came after what this merge had.
    fn has_more_in_base(&self, merge: RecordedMerge) -> bool {
        let squashed = self.squash.map(|squash| squash.tip);
        let mut newest = squashed.into_iter().chain(self.ancestry.arrived.last().copied());
        newest.any(|commit| !self.objects.contains(merge.tip, commit).unwrap_or(false))
    }

    /// Lists the base's copies of the task's commits, oldest first: `last`, and the copies just before it.
    fn copies_up_to(&self, last: Id) -> Result<Vec<Id>> {
        let sent = Originals::new(self.objects, self.ancestry.sent_only.iter().copied())?;
        let mut copies = vec![last];
        let mut parents = self.objects.commit(last)?.parents;
        while let [parent] = parents[..]
            && copies.len() < self.ancestry.sent_only.len()
            && !self.query.record.starts.contains(parent)
            && sent.include(parent)?
        {
            copies.push(parent);
            parents = self.objects.commit(parent)?.parents;
        }
        copies.reverse();
        Ok(copies)
    }

    /// Whether the base reaches `work` only by commits that were sent to unrelated tasks before the base had it.
    fn came_through_another_task(&self, work: Id) -> Result<bool> {
        let mut children = self.objects.commits([self.query.base], [work])?;
        children.retain(|node| node.parents.contains(&work));
        for child in &children {
            let Some(sent) = Owner::of(self.repository).submission_of(child.id)? else {
                return Ok(false);
            };
            let base_had_it =
                sent.base_tip.is_none_or(|then| self.objects.contains(then, work).unwrap_or(false));
            let mut own_stack = self
                .query
                .followers
                .iter()
                .map(|follower| &follower.branch)
                .chain([self.query.branch]);
            if base_had_it || own_stack.any(|branch| sent.target.branch() == Some(branch)) {
                return Ok(false);
            }
        }
        Ok(!children.is_empty())
    }

    fn into_comparison(self, work: Option<ArrivedWork>, loss: Option<Loss>) -> Result<Comparison> {
        let &ComparisonQuery { base, tip, remote_bases, footing, .. } = self.query;
        let objects = self.objects;
        let mut squashed = match self.squash {
            Some(squash) if squash.tip != tip && goes_on_from(objects, tip, squash)? => {
                Some(squash.tip)
            }
            _ => None,
        };
        let mut open_loss = None;
        if let Some(work) = &work
            && let Some(loss) = loss
            && !self.has_caught_up_with(loss)?
        {
            open_loss = Some((work, loss));
        }
        let mut redo_from = None;
        if let Some((work, loss)) = open_loss
            && self.would_stay_lost(work, loss, squashed)?
        {
            squashed = None;
            redo_from = Some(loss.before);
        }
        let left_out = self.ancestry.carried().chain(squashed).collect();
        let shed = self.ancestry.shed.clone();
        let mut span = ChangeSpan { left_out, shed, ..ChangeSpan::new(tip, Some(base)) };
        let mut forks = span.forks_among(objects, tip, self.ancestry.merge_bases.iter())?;
        // After the whole of a squash is reverted, Git's own fork brings the work back.
        if redo_from.is_none()
            && let Some((work, _)) = open_loss
            && let [fork] = forks[..]
            && fork != tip
            && objects.contains(tip, work.tip)?
        {
            redo_from = Some(fork);
        }
        if let Some(from) = redo_from {
            span.redo_from = Some(from);
            forks = vec![from];
        }

        let fork = forks.last().copied();
        let nodes = if fork == Some(tip) { Vec::new() } else { span.commits(objects)? };
        let merged_in = if loss.is_none() { self.merged_in(fork)? } else { None };
        let first_subject = self.first_subject(&nodes, merged_in.is_some())?;
        let tree = match forks[..] {
            _ if !footing.below.is_empty() => None,
            [only] if only == tip => Some(objects.tree_of(base)?),
            [only] if only == base => Some(objects.tree_of(tip)?),
            _ => None,
        };
        Ok(Comparison {
            base,
            tip,
            fork,
            has_several_forks: forks.len() > 1,
            starts: self.starts(merged_in.is_some() || loss.is_some()),
            merge_bases: self.ancestry.merge_bases,
            inherited: self.ancestry.inherited,
            shed: self.ancestry.shed,
            footing: footing.clone(),
            last_squash: self.squash,
            squashed,
            settled_work: if loss.is_none() { work.map(|work| work.tip) } else { None },
            has_lost_work: loss.is_some(),
            redo_from: span.redo_from,
            commits: nodes.len(),
            size: DiffSize::default(),
            conflicts: None,
            has_conflict_below: false,
            tree,
            merged_in,
            remote_bases: remote_bases.to_vec(),
            merged_on: None,
            first_subject,
            committed_at: committed_at(objects, tip)?,
        })
    }

    /// Whether the task has merged the base since the loss. If so, it has either dropped the work too, or kept it as a
    /// change of its own.
    fn has_caught_up_with(&self, loss: Loss) -> Result<bool> {
        is_in_any(self.objects, self.ancestry.merge_bases.iter(), loss.since)
    }

    /// Whether Git's merge would take the lost work for done.
    fn would_stay_lost(
        &self,
        work: &ArrivedWork,
        loss: Loss,
        squashed: Option<Id>,
    ) -> Result<bool> {
        let is_shared = |commit| is_in_any(self.objects, self.ancestry.merge_bases.iter(), commit);
        let is_behind_the_fork =
            squashed.is_some() || is_shared(work.tip)? || is_shared(work.brought_by)?;
        Ok(is_behind_the_fork && self.objects.contains(self.query.tip, loss.before)?)
    }

    /// Returns the subject of the task's first commit. A merged task, which has no commits of its own, keeps its last.
    fn first_subject(&self, commits: &[Node], is_merged: bool) -> Result<Option<String>> {
        let first_sent =
            commits.iter().find(|node| Some(node.id) == self.query.record.first_commit);
        let first_own = commits.iter().find(|node| node.parents.len() < 2);
        if let Some(first) = first_sent.or(first_own) {
            return Ok(Some(subject_of(self.objects, first.id)?));
        }
        if is_merged && let Some(last) = self.query.last {
            return Ok(last.first_subject.clone());
        }
        Ok(None)
    }

    /// Returns the commits of a base that the task builds on. They stop advancing once the base has work of its own.
    fn starts(&self, has_been_merged: bool) -> CommitSet {
        let Ancestry { merge_bases, inherited, arrived, .. } = &self.ancestry;
        let has_own_work_in_base = has_been_merged || !arrived.is_empty();
        let in_base = if has_own_work_in_base { &self.query.record.starts } else { merge_bases };
        in_base.iter().chain(inherited.iter()).collect()
    }

    /// Returns a commit of the base's that got all of the task's work, if it has any.
    fn merged_in(&self, fork: Option<Id>) -> Result<Option<Id>> {
        let &ComparisonQuery { base, tip, record, last, .. } = self.query;
        let objects = self.objects;
        let changes_nothing = match fork {
            Some(fork) => objects.tree_of(fork)? == objects.tree_of(tip)?,
            None => false,
        };
        // An agent that only catches up with the base does not reopen its task.
        if let Some(merge) = self.recorded_merge()
            && (merge.tip == tip || (changes_nothing && record.is_merged))
        {
            return Ok(Some(merge.commit));
        }
        if self.ancestry.merge_bases.contains(tip) {
            let had_work = last.is_some_and(|last| last.tip == tip && last.size.files > 0);
            let has_work = match record.work {
                Some(work) => objects.contains(tip, work)?,
                None => false,
            };
            if !had_work && !has_work {
                return Ok(None);
            }
            return Ok(Some(merge_commit_of(objects, tip, base)?));
        }
        if let Some(squash) = self.squash
            && squash.tip == tip
            && !self.takes_back_merged_work()?
        {
            return Ok(Some(squash.commit));
        }
        Ok(None)
    }

    /// Whether the agent has rewritten merged work so as to leave some of it out. The base has all that is left, but
    /// not what the agent now means.
    fn takes_back_merged_work(&self) -> Result<bool> {
        let Some(merge) = self.recorded_merge() else { return Ok(false) };
        let tip = self.query.tip;
        if self.objects.contains(tip, merge.tip)?
            || self.objects.tree_of(merge.tip).ok() == Some(self.objects.tree_of(tip)?)
        {
            return Ok(false);
        }
        let in_that_merge = SquashQuery {
            searched: Some(merge.commit),
            ..SquashQuery::anywhere(merge.commit, tip)
        };
        Ok(squashed_into(self.repository, self.objects, &[in_that_merge])?
            .iter()
            .any(Option::is_some))
    }
}

/// Returns the commit that merged `tip` into the base, or `tip` itself after a fast-forward.
fn merge_commit_of(objects: &Objects, tip: Id, base: Id) -> Result<Id> {
    let since = objects.commits([base], [tip])?;
    let merge = since.iter().find(|node| node.parents.iter().skip(1).any(|parent| *parent == tip));
    Ok(merge.map_or(tip, |node| node.id))
}

/// Returns a commit's subject, made fit to be a title: short, and with any likely secret masked.
pub fn subject_of(objects: &Objects, commit: Id) -> Result<String> {
    Ok(format!("{:.200}", redact(objects.commit(commit)?.subject().trim())))
}

pub fn committed_at(objects: &Objects, commit: Id) -> Result<Timestamp> {
    Ok(Timestamp::from_second(objects.commit(commit)?.committed_at).unwrap_or_default())
}
