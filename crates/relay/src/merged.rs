//! Recognising work that was squashed or rebased into another branch, where it has other ids.
//!
//! A commit has all of a branch's work if merging the branch into it would change nothing. A base may have gone on to
//! change the same lines since, so its earlier commits are tried too.

use std::cmp::Reverse;
use std::collections::HashSet;

use postern_git::{AncestryOrder, Change, Commit, CommitSet, Entry, Id, Objects};
use serde::{Deserialize, Serialize};

use crate::branches::Branches;
use crate::error::Result;
use crate::loss::unless_unreadable;
use crate::quarantine::Quarantine;
use crate::repository::Repository;
use crate::running;

/// How many of a base's earlier commits are tried with a real merge: the newest that might have the work.
const MAX_TRIED: usize = 8;
/// How many branches, beside the protected ones, are searched for the work of a deleted branch.
const MAX_OTHER_BASES: usize = 4;

/// Work that a base has under other ids.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Squash {
    /// The tip of the work.
    pub tip: Id,
    /// The commit of the base that has it.
    pub commit: Id,
}

/// Where to look for a branch's work.
#[derive(Clone, Copy)]
pub struct SquashQuery {
    pub base: Id,
    pub tip: Id,
    /// An earlier tip of the base that has been searched already, with its history.
    pub searched: Option<Id>,
    /// Where the base was when the work came. Having had the same content before that is no merge.
    pub base_on_arrival: Option<Id>,
    /// A commit that the tip has gone on from, such as a squashed one. Only what has changed since is looked for.
    pub after: Option<Squash>,
}

impl SquashQuery {
    /// Looks for all of the work, in all of the base.
    pub fn anywhere(base: Id, tip: Id) -> Self {
        Self { base, tip, searched: None, base_on_arrival: None, after: None }
    }
}

/// Returns, for each query, a commit of the base's that has all that the tip changes, although not its commits.
pub fn squashed_into(
    repository: &Repository,
    objects: &Objects,
    queries: &[SquashQuery],
) -> Result<Vec<Option<Id>>> {
    let mut found = vec![None; queries.len()];
    let mut trials = Vec::new();
    for (index, query) in queries.iter().enumerate() {
        match search(objects, query)? {
            SearchOutcome::Found(commit) => found[index] = Some(commit),
            SearchOutcome::Candidates(commits) => {
                trials.extend(commits.into_iter().map(|commit| (index, commit)));
            }
        }
    }
    if trials.is_empty() {
        return Ok(found);
    }
    let quarantine = Quarantine::for_previews(repository)?;
    let mut pairs = Vec::new();
    for &(index, commit) in &trials {
        let query = &queries[index];
        let left_out: CommitSet = query.after.iter().map(|after| after.tip).collect();
        pairs.push((quarantine.as_if_merged(commit, &left_out)?, query.tip));
    }
    let answers = quarantine.change_nothing(&pairs)?;
    for ((index, commit), has_all) in trials.into_iter().zip(answers) {
        if has_all {
            found[index].get_or_insert(commit);
        }
    }
    Ok(found)
}

/// What can be told of a query without a merge.
enum SearchOutcome {
    /// This commit has each file just as the tip has.
    Found(Id),
    /// Only a merge can tell whether one of these has the work. The likeliest is first.
    Candidates(Vec<Id>),
}

/// The files that some work changes.
struct ChangedFiles<'a> {
    objects: &'a Objects,
    changes: Vec<Change>,
}

impl ChangedFiles<'_> {
    /// Whether `holds` is true of each change and what `tree` has at its path.
    fn all_in(&self, tree: Id, holds: impl Fn(&Change, Option<Entry>) -> bool) -> Result<bool> {
        for change in &self.changes {
            if !holds(change, self.objects.leaf(tree, &change.path)?) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn differ_between(&self, one_tree: Id, other_tree: Id) -> Result<bool> {
        for Change { path, .. } in &self.changes {
            if self.objects.leaf(one_tree, path)? != self.objects.leaf(other_tree, path)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn search(objects: &Objects, query: &SquashQuery) -> Result<SearchOutcome> {
    let &SquashQuery { base, tip, after, .. } = query;
    let merge_bases = objects.merge_bases(base, tip, &AncestryOrder::default())?;
    let fork = match merge_bases.first() {
        Some(&fork) if fork != base && fork != tip => after.map_or(fork, |after| after.tip),
        _ => return Ok(SearchOutcome::Candidates(Vec::new())),
    };
    let files = ChangedFiles { objects, changes: objects.changes(fork, tip)? };
    if files.all_in(objects.tree_of(base)?, |change, entry| entry == change.old)? {
        return Ok(SearchOutcome::Candidates(Vec::new()));
    }

    // A file that the work deletes is also missing from a base that has renamed it.
    let deletes_a_file = files.changes.iter().any(|change| change.new.is_none());
    let mut first_alike = None;
    let mut likely = Vec::new();
    for commit in commits_to_search(objects, query)? {
        let Commit { tree, parents, .. } = objects.commit(commit)?;
        if !files.all_in(tree, |change, entry| entry != change.old)? {
            continue;
        }
        if first_alike.is_none() && files.all_in(tree, |change, entry| entry == change.new)? {
            if !deletes_a_file {
                return Ok(SearchOutcome::Found(commit));
            }
            first_alike = Some(commit);
            continue;
        }
        let parent = parents.first().copied().unwrap_or(fork);
        if commit == base || files.differ_between(objects.tree_of(parent)?, tree)? {
            likely.push(commit);
        }
    }
    let newest = likely.split_off(likely.len().saturating_sub(MAX_TRIED));
    Ok(SearchOutcome::Candidates(first_alike.into_iter().chain(newest).collect()))
}

/// Lists the base's commits that could have brought the work, oldest first. The last is always the base itself.
fn commits_to_search(objects: &Objects, query: &SquashQuery) -> Result<Vec<Id>> {
    let earlier_squash = query.after.map(|after| after.commit);
    let ruled_out = [query.searched, query.base_on_arrival, earlier_squash, Some(query.tip)];
    let later = objects.commits([query.base], ruled_out.into_iter().flatten())?;
    let mut commits = Vec::from_iter(earlier_squash);
    commits.extend(later.iter().map(|node| node.id));
    if commits.last() != Some(&query.base) {
        commits.push(query.base);
    }
    Ok(commits)
}

/// Those of `tips`, from branches that have been deleted, whose work the owner had squashed or rebased into another.
/// Where that can't be told, as when Git has collected the commits, it is taken not to be so.
pub fn squashed_anywhere(repository: &Repository, branches: &Branches, tips: &[Id]) -> HashSet<Id> {
    let find = || -> Result<HashSet<Id>> {
        let objects = repository.objects();
        let kept = tips.iter().filter(|tip| objects.has_commit(**tip).unwrap_or(false));
        let kept: Vec<Id> = kept.copied().collect();
        if kept.is_empty() {
            return Ok(HashSet::new());
        }
        let bases = likely_bases(repository, &objects, branches)?;
        let pairs =
            kept.iter().flat_map(|tip| bases.iter().map(|&base| SquashQuery::anywhere(base, *tip)));
        let pairs: Vec<_> = pairs.collect();
        let found = pairs.iter().zip(squashed_into(repository, &objects, &pairs)?);
        Ok(found.filter_map(|(query, commit)| commit.and(Some(query.tip))).collect())
    };
    find().unwrap_or_default()
}

/// The tips of the protected branches, and the newest of the others that aren't for agents.
fn likely_bases(
    repository: &Repository,
    objects: &Objects,
    branches: &Branches,
) -> Result<HashSet<Id>> {
    let written = repository.journal.written_branches()?;
    let shares = unless_unreadable(running::last_started(repository.database()))?;
    let is_agents = |branch| {
        written.contains(branch)
            || shares.iter().any(|started| started.share.is_writable(branch, branches))
    };
    let mut bases = HashSet::new();
    let mut others = Vec::new();
    for (branch, &tip) in &branches.tips {
        if branches.is_protected(branch) {
            bases.insert(tip);
        } else if !is_agents(branch) {
            others.push((Reverse(objects.commit(tip)?.committed_at), tip));
        }
    }
    others.sort();
    bases.extend(others.into_iter().take(MAX_OTHER_BASES).map(|(_, tip)| tip));
    Ok(bases)
}
