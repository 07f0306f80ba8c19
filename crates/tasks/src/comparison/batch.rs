//! Comparing many tasks with their bases at once.
//!
//! However many tasks there are, Git is started a fixed number of times for each base and each level of a stack.

use std::collections::{BTreeMap, HashMap};

use postern_git::{Id, Objects};
use postern_relay::{Quarantine, Repository};

use super::history::{committed_at, compare_histories};
use super::outcome::Comparison;
use super::query::ComparisonQuery;
use super::stack::{StackedMerge, merge_stacks};
use crate::error::Result;

/// Returns one comparison for each query, in the same order. They still need [`compare_files`].
pub fn compare_commits(
    repository: &Repository,
    objects: &Objects,
    queries: &[ComparisonQuery],
) -> Result<Vec<Comparison>> {
    let extended: Vec<Option<Comparison>> =
        queries.iter().map(|query| extend_last_comparison(objects, query)).collect();
    let mut other_queries = Vec::new();
    for (query, comparison) in queries.iter().zip(&extended) {
        if comparison.is_none() {
            other_queries.push(*query);
        }
    }
    let mut others = compare_histories(repository, objects, &other_queries)?;
    look_on_remotes(repository, objects, &other_queries, &mut others)?;

    let mut others = others.into_iter();
    let mut comparisons = Vec::new();
    for comparison in extended {
        comparisons.extend(comparison.or_else(|| others.next()));
    }
    Ok(comparisons)
}

/// Gives each new comparison its size, and its tree or conflicts. Each comes with the last one of its task.
pub fn compare_files(
    repository: &Repository,
    objects: &Objects,
    mut comparisons: Vec<(&mut Comparison, Option<&Comparison>)>,
) -> Result<()> {
    measure_sizes(objects, &mut comparisons)?;
    try_merges(repository, objects, comparisons.into_iter().map(|(new, _)| new))
}

/// Makes the comparison from the last one, if the base is as it was and the unmerged task has only had commits added.
/// It reads just those commits.
fn extend_last_comparison(objects: &Objects, query: &ComparisonQuery) -> Option<Comparison> {
    let last = query.last?;
    if last.base != query.base || last.remote_bases != query.remote_bases {
        return None;
    }
    if last.footing != *query.footing {
        return None;
    }
    if last.commits == 0 || last.merged_in.is_some() || last.has_lost_work {
        return None;
    }
    // This fails if Git has collected the old tip.
    let added = objects.added_on(last.tip, query.tip).ok()??;
    let tip_tree = added.last()?.tree;
    Some(Comparison {
        tip: query.tip,
        commits: last.commits + added.len(),
        conflicts: None,
        tree: if last.can_fast_forward() { Some(tip_tree) } else { None },
        merged_on: None,
        committed_at: committed_at(objects, query.tip).ok()?,
        ..last.clone()
    })
}

/// Notes the unmerged tasks that a remote's copy of their base has, as after a merge on a forge and a fetch.
fn look_on_remotes(
    repository: &Repository,
    objects: &Objects,
    queries: &[ComparisonQuery],
    comparisons: &mut [Comparison],
) -> Result<()> {
    let mut is_remote_ahead: HashMap<(Id, Id), bool> = HashMap::new();
    let mut remote_queries = Vec::new();
    let mut asked = Vec::new();
    for (index, query) in queries.iter().enumerate() {
        if comparisons[index].commits == 0 || comparisons[index].merged_in.is_some() {
            continue;
        }
        for (name, remote) in query.remote_bases {
            let is_ahead = *is_remote_ahead
                .entry((query.base, *remote))
                .or_insert_with(|| !objects.contains(query.base, *remote).unwrap_or(true));
            if is_ahead {
                remote_queries.push(ComparisonQuery { base: *remote, last: None, ..*query });
                asked.push((index, name));
            }
        }
    }
    let answers = compare_histories(repository, objects, &remote_queries)?;
    for ((index, name), answer) in asked.into_iter().zip(answers) {
        if answer.merged_in.is_some() {
            comparisons[index].merged_on = Some(name.clone());
        }
    }
    Ok(())
}

/// Gives each comparison its size. One whose fork and tip haven't moved keeps the size that it had.
fn measure_sizes(
    objects: &Objects,
    comparisons: &mut [(&mut Comparison, Option<&Comparison>)],
) -> Result<()> {
    let mut pairs = Vec::new();
    let mut unmeasured = Vec::new();
    for (comparison, last) in comparisons {
        let Some(fork) = comparison.fork else { continue };
        if comparison.commits == 0 {
            continue;
        }
        if let Some(last) = last
            && last.fork == Some(fork)
            && last.tip == comparison.tip
        {
            comparison.size = last.size;
            continue;
        }
        pairs.push((fork, comparison.tip));
        unmeasured.push(comparison);
    }
    for (comparison, size) in unmeasured.into_iter().zip(objects.git().sizes_of(&pairs)?) {
        comparison.size = size;
    }
    Ok(())
}

/// Gives each unmerged task the tree that merging it would make, or the paths that would conflict.
fn try_merges<'a>(
    repository: &Repository,
    objects: &Objects,
    comparisons: impl Iterator<Item = &'a mut Comparison>,
) -> Result<()> {
    let mut left_for_git = Vec::new();
    for comparison in comparisons {
        let has_nothing_to_add = comparison.commits == 0 && !comparison.footing.below.is_empty();
        if comparison.tree.is_some() || comparison.merged_in.is_some() || has_nothing_to_add {
            continue;
        }
        comparison.tree = merge_without_git(objects, comparison);
        if comparison.tree.is_none() {
            left_for_git.push(comparison);
        }
    }
    if left_for_git.is_empty() {
        return Ok(());
    }
    merge_with_git(repository, left_for_git)
}

/// Returns the merged tree of a task that changes no file which its base has changed, as most don't.
fn merge_without_git(objects: &Objects, comparison: &Comparison) -> Option<Id> {
    if !comparison.is_plain_merge() || comparison.merge_bases.iter().count() != 1 {
        return None;
    }
    let tree = objects.merge_without_git(comparison.fork?, comparison.base, comparison.tip);
    objects.discard_added();
    tree.ok()?
}

fn merge_with_git(repository: &Repository, comparisons: Vec<&mut Comparison>) -> Result<()> {
    let quarantine = Quarantine::for_previews(repository)?;
    let mut by_base: BTreeMap<Id, Vec<&mut Comparison>> = BTreeMap::new();
    for comparison in comparisons {
        by_base.entry(comparison.base).or_default().push(comparison);
    }
    // With several forks, no one of them gives the size of the change. The merge does.
    let mut to_measure = Vec::new();
    let mut pairs = Vec::new();
    for (base, comparisons) in by_base {
        let stacks: Vec<_> = comparisons.iter().map(|comparison| comparison.stack()).collect();
        let merges = merge_stacks(&quarantine, base, &stacks)?;
        for (comparison, stacked) in comparisons.into_iter().zip(merges) {
            comparison.has_conflict_below = stacked.is_none();
            let Some(StackedMerge { onto, merge, result }) = stacked else { continue };
            comparison.note_merge(merge);
            if let Some(result) = result
                && comparison.has_several_forks
            {
                pairs.push((onto, result));
                to_measure.push(comparison);
            }
        }
    }
    if pairs.is_empty() {
        return Ok(());
    }
    quarantine.store_placeholders()?;
    for (comparison, size) in to_measure.into_iter().zip(quarantine.git().sizes_of(&pairs)?) {
        comparison.size = size;
    }
    Ok(())
}
