//! Recognising work that was squashed or rebased into another branch, where it has other ids.
//!
//! A commit has all of a branch's work if merging the branch into it would change nothing. A base may have gone on to
//! change the same lines since, so its earlier commits are tried too.

use std::cmp::Reverse;
use std::collections::HashSet;

use postern_git::{Change, Commit, CommitSet, Id, Objects, Order};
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
    /// An earlier tip of the base, which has been searched already, and so has its history.
    pub searched: Option<Id>,
    /// Where the base was when the work came. Having had the same content before that is no merge.
    pub base_on_arrival: Option<Id>,
    /// A commit that the tip has gone on from, such as a squashed one. Only what has changed since is looked for.
    pub after: Option<Squash>,
}

impl SquashQuery {
    /// All of the work, in all of the base.
    pub fn anywhere(base: Id, tip: Id) -> Self {
        Self { base, tip, searched: None, base_on_arrival: None, after: None }
    }
}

/// For each, a commit of the base's that has all that the tip changes, although not its commits.
pub fn squashed_into(repository: &Repository, all: &[SquashQuery]) -> Result<Vec<Option<Id>>> {
    let (objects, mut found) = (repository.objects(), vec![None; all.len()]);
    let (mut places, mut trials) = (Vec::new(), Vec::new());
    for (index, &sought) in all.iter().enumerate() {
        match search(&objects, sought)? {
            Search::Found(commit) => found[index] = Some(commit),
            Search::Try(commits) => {
                places.extend(commits.iter().map(|_| index));
                trials.extend(commits.into_iter().map(|commit| (commit, sought)));
            }
        }
    }
    if trials.is_empty() {
        return Ok(found);
    }
    let (quarantine, mut pairs) = (Quarantine::for_previews(repository)?, Vec::new());
    for &(commit, SquashQuery { tip, after, .. }) in &trials {
        let left_out: CommitSet = after.iter().map(|after| after.tip).collect();
        pairs.push((quarantine.as_if_merged(commit, &left_out)?, tip));
    }
    let answers = quarantine.change_nothing(&pairs)?;
    for ((index, (commit, _)), has_all) in places.into_iter().zip(trials).zip(answers) {
        if has_all {
            found[index].get_or_insert(commit);
        }
    }
    Ok(found)
}

enum Search {
    /// It has each file just as the tip has.
    Found(Id),
    /// Only a merge can tell whether one of these has the work. The likeliest is first.
    Try(Vec<Id>),
}

fn search(objects: &Objects, sought: SquashQuery) -> Result<Search> {
    let SquashQuery { base, tip, searched, base_on_arrival, after } = sought;
    let forks = objects.merge_bases(base, tip, &Order::default())?;
    let Some(&fork) = forks.first().filter(|fork| ![base, tip].contains(fork)) else {
        return Ok(Search::Try(Vec::new()));
    };
    let fork = after.map_or(fork, |after| after.tip);
    let changes = objects.changes(fork, tip)?;
    let has_all = |tree: Id, wanted: &dyn Fn(&Change, _) -> Result<bool>| -> Result<bool> {
        for change in &changes {
            if !wanted(change, objects.leaf(tree, &change.path)?)? {
                return Ok(false);
            }
        }
        Ok(true)
    };
    if has_all(objects.tree_of(base)?, &|change, entry| Ok(entry == change.old))? {
        return Ok(Search::Try(Vec::new()));
    }
    let (squash, mut likely) = (after.map(|after| after.commit), Vec::new());
    let earlier = [searched, base_on_arrival, squash, Some(tip)].into_iter().flatten();
    let later = objects.commits([base], earlier)?;
    let mut commits: Vec<Id> = squash.into_iter().chain(later.iter().map(|node| node.id)).collect();
    commits.extend((commits.last() != Some(&base)).then_some(base));
    // A file that the work deletes is also missing from a base that has renamed it.
    let deletes_a_file = changes.iter().any(|change| change.new.is_none());
    let mut first_alike = None;
    for id in commits {
        let Commit { tree, parents, .. } = objects.commit(id)?;
        if !has_all(tree, &|change, entry| Ok(entry != change.old))? {
            continue;
        }
        if first_alike.is_none() && has_all(tree, &|change, entry| Ok(entry == change.new))? {
            if !deletes_a_file {
                return Ok(Search::Found(id));
            }
            first_alike = Some(id);
            continue;
        }
        let before = || objects.tree_of(parents.first().copied().unwrap_or(fork));
        if id == base
            || !has_all(tree, &|change, entry| Ok(entry == objects.leaf(before()?, &change.path)?))?
        {
            likely.push(id);
        }
    }
    let newest = likely.split_off(likely.len().saturating_sub(MAX_TRIED));
    Ok(Search::Try(first_alike.into_iter().chain(newest).collect()))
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
        let found = pairs.iter().zip(squashed_into(repository, &pairs)?);
        Ok(found.filter_map(|(sought, commit)| commit.map(|_| sought.tip)).collect())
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
        written.contains(branch) || shares.iter().any(|it| it.share.is_writable(branch, branches))
    };
    let (mut bases, mut others) = (HashSet::new(), Vec::new());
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
