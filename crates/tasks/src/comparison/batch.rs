//! Working out comparisons, which is done again only when a task or its base has moved.
//!
//! However many tasks there are, Git is started a fixed number of times for each base, and a few more for each task
//! that can't be merged just as Git would.

use std::collections::{BTreeMap, HashMap};

use postern_git::{Id, Objects, RenamedFolders};
use postern_relay::{Quarantine, Repository};

use super::history::{committed_at, compare_histories};
use super::outcome::Comparison;
use super::query::ComparisonQuery;
use crate::error::Result;

pub fn compare_all(
    repository: &Repository,
    queries: &[ComparisonQuery],
) -> Result<Vec<Comparison>> {
    let objects = repository.objects();
    let mut grown_ones = Vec::new();
    let mut others = Vec::new();
    for query in queries {
        let comparison = grown(&objects, query);
        if comparison.is_none() {
            others.push(*query);
        }
        grown_ones.push(comparison);
    }
    let mut compared = compare_histories(repository, &others)?;
    look_on_remotes(repository, &objects, &others, &mut compared)?;
    let mut compared = compared.into_iter();
    let mut all: Vec<Comparison> =
        grown_ones.into_iter().filter_map(|grown| grown.or_else(|| compared.next())).collect();

    measure(&objects, queries, &mut all)?;
    let mut undecided = Vec::new();
    for comparison in &mut all {
        if comparison.tree.is_none() && comparison.merged_in.is_none() {
            comparison.tree = merge_without_git(&objects, comparison);
            if comparison.tree.is_none() {
                undecided.push(comparison);
            }
        }
    }
    if !undecided.is_empty() {
        try_merges(repository, undecided)?;
    }
    Ok(all)
}

/// The comparison, where the base is as it was and the unmerged task has only had commits added. It reads just those.
fn grown(objects: &Objects, query: &ComparisonQuery) -> Option<Comparison> {
    let &ComparisonQuery { base, tip, last, remote_bases, .. } = query;
    let last = last.filter(|last| last.base == base && last.remote_bases == remote_bases)?;
    if last.commits == 0 || last.merged_in.is_some() || last.has_lost_work {
        return None;
    }
    // This fails if Git has collected the old tip.
    let added = objects.added_on(last.tip, tip).ok()??;
    let tree = added.last()?.tree;
    Some(Comparison {
        tip,
        commits: last.commits + added.len(),
        conflicts: None,
        tree: last.can_fast_forward().then_some(tree),
        merged_on: None,
        committed_at: committed_at(objects, tip).ok()?,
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
    let mut has_more = HashMap::new();
    let mut remote_queries = Vec::new();
    let mut asked = Vec::new();
    for (index, query) in queries.iter().enumerate() {
        if comparisons[index].commits == 0 || comparisons[index].merged_in.is_some() {
            continue;
        }
        for (name, remote) in query.remote_bases {
            let is_ahead = || !objects.contains(query.base, *remote).unwrap_or(true);
            if *has_more.entry((query.base, *remote)).or_insert_with(is_ahead) {
                remote_queries.push(ComparisonQuery { base: *remote, last: None, ..*query });
                asked.push((index, name));
            }
        }
    }
    for ((index, name), answer) in
        asked.into_iter().zip(compare_histories(repository, &remote_queries)?)
    {
        if answer.merged_in.is_some() {
            comparisons[index].merged_on = Some(name.clone());
        }
    }
    Ok(())
}

fn measure(objects: &Objects, queries: &[ComparisonQuery], all: &mut [Comparison]) -> Result<()> {
    let mut pairs = Vec::new();
    let mut unmeasured = Vec::new();
    for (comparison, query) in all.iter_mut().zip(queries) {
        let Some(fork) = comparison.fork else { continue };
        match query.last {
            _ if comparison.commits == 0 => {}
            Some(last) if last.fork == Some(fork) && last.tip == comparison.tip => {
                comparison.size = last.size;
            }
            _ => {
                pairs.push((fork, comparison.tip));
                unmeasured.push(comparison);
            }
        }
    }
    for (comparison, size) in unmeasured.into_iter().zip(objects.git().sizes_of(&pairs)?) {
        comparison.size = size;
    }
    Ok(())
}

/// Most tasks change no file that their base has changed, and so are merged without Git.
fn merge_without_git(objects: &Objects, comparison: &Comparison) -> Option<Id> {
    if !comparison.is_plain_merge() || comparison.merge_bases.iter().count() != 1 {
        return None;
    }
    objects.merge_without_git(comparison.fork?, comparison.base, comparison.tip).ok()?
}

fn try_merges(repository: &Repository, all: Vec<&mut Comparison>) -> Result<()> {
    let quarantine = Quarantine::for_previews(repository)?;
    let mut by_base: BTreeMap<Id, Vec<&mut Comparison>> = BTreeMap::new();
    for comparison in all {
        if comparison.is_plain_merge() {
            by_base.entry(comparison.base).or_default().push(comparison);
        } else {
            comparison.note_merge(comparison.span().merge_into(&quarantine, comparison.base)?);
        }
    }
    for (base, comparisons) in by_base {
        let pairs: Vec<_> = comparisons.iter().map(|comparison| (base, comparison.tip)).collect();
        let merges =
            quarantine.objects.merge_all(&pairs, Some(base), RenamedFolders::AsConfigured)?;
        for (comparison, merge) in comparisons.into_iter().zip(merges) {
            comparison.note_merge(merge);
        }
    }
    Ok(())
}
