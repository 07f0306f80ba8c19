//! How a task's branch compares with its base. The result depends only on the two tips, so it is cached.
//!
//! However many tasks there are, Git is started a fixed number of times.

use jiff::Timestamp;
use postern_git::{DiffSize, Id, Objects, Order};
use postern_relay::{Quarantine, Repository, redact, squashed_into};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::record::Record;

const MOST_CONFLICTS_NAMED: usize = 100;

#[derive(Clone, Serialize, Deserialize)]
pub struct Comparison {
    pub base: Id,
    pub tip: Id,
    /// Where the two part. `None` if they have no history in common.
    pub fork: Option<Id>,
    /// How many commits the base lacks.
    pub commits: usize,
    /// The size of the net change, from the fork to the tip.
    pub size: DiffSize,
    /// The paths in conflict, if a merge would conflict.
    pub conflicts: Option<Vec<String>>,
    /// What a merge would give, if it would be clean.
    pub(crate) tree: Option<Id>,
    /// A commit of the base's that has all of the work, if there is any work.
    pub(crate) merged_in: Option<Id>,
    pub(crate) first_subject: Option<String>,
    pub(crate) committed_at: Timestamp,
}

/// Two tips to compare, with what was known of the task before.
pub struct Question<'a> {
    pub base: Id,
    pub tip: Id,
    pub record: &'a Record,
    pub last: Option<&'a Comparison>,
}

pub fn compare_all(repository: &Repository, questions: &[Question]) -> Result<Vec<Comparison>> {
    let objects = repository.objects();
    let mut all: Vec<_> = questions.iter().map(|it| walk(&objects, it)).collect::<Result<_>>()?;

    let mut unmeasured = Vec::new();
    for (comparison, question) in all.iter_mut().zip(questions).filter(|(it, _)| it.commits > 0) {
        match question
            .last
            .filter(|last| (last.fork, last.tip) == (comparison.fork, comparison.tip))
        {
            Some(last) => comparison.size = last.size,
            None => {
                unmeasured.extend(comparison.fork.map(|fork| ((fork, comparison.tip), comparison)))
            }
        }
    }
    let pairs: Vec<_> = unmeasured.iter().map(|(pair, _)| *pair).collect();
    for ((_, comparison), size) in unmeasured.into_iter().zip(objects.git().sizes_of(&pairs)?) {
        comparison.size = size;
    }

    let tips =
        |list: &[&mut Comparison]| -> Vec<_> { list.iter().map(|it| (it.base, it.tip)).collect() };
    let mut diverged: Vec<_> =
        all.iter_mut().filter(|it| it.tree.is_none() && it.merged_in.is_none()).collect();
    for (index, commit) in squashed_into(repository, &tips(&diverged))?.into_iter().enumerate() {
        diverged[index].merged_in = commit;
    }
    diverged.retain(|it| it.merged_in.is_none());
    if !diverged.is_empty() {
        let merges = Quarantine::for_previews(repository)?.git().merge_all(&tips(&diverged))?;
        for (comparison, mut merge) in diverged.into_iter().zip(merges) {
            merge.conflicts.truncate(MOST_CONFLICTS_NAMED);
            comparison.tree = merge.is_clean.then_some(merge.tree);
            comparison.conflicts = (!merge.is_clean).then_some(merge.conflicts);
        }
    }
    Ok(all)
}

/// All that the history alone can say.
fn walk(objects: &Objects, &Question { base, tip, record, last }: &Question) -> Result<Comparison> {
    let fork = objects.merge_bases(base, tip, &Order::default())?.first().copied();
    let (is_in_base, tip_tree) = (fork == Some(tip), objects.tree_of(tip)?);
    let nodes = if is_in_base { Vec::new() } else { objects.commits([tip], [base])? };
    let changes_nothing = fork.map(|fork| objects.tree_of(fork)).transpose()? == Some(tip_tree);

    let had_work = last.is_some_and(|last| last.tip == tip && last.size.files > 0);
    let merged_in = match record.merge {
        // An agent that only catches up with the base does not reopen its task.
        Some(merge)
            if (merge.tip == tip || changes_nothing) && objects.contains(base, merge.commit)? =>
        {
            Some(merge.commit)
        }
        _ if is_in_base
            && (had_work || record.work.map_or(Ok(false), |it| objects.contains(tip, it))?) =>
        {
            Some(merge_commit_of(objects, tip, base)?)
        }
        _ => None,
    };
    let first = nodes.iter().find(|node| Some(node.id) == record.first_commit);
    let first_subject = match first.or(nodes.iter().find(|node| node.parents.len() < 2)) {
        Some(node) => Some(subject_of(objects, node.id)?),
        None => merged_in.and(last).and_then(|last| last.first_subject.clone()),
    };
    let tree = match fork {
        _ if is_in_base => Some(objects.tree_of(base)?),
        Some(fork) if fork == base => Some(tip_tree),
        _ => None,
    };
    Ok(Comparison {
        base,
        tip,
        fork,
        commits: nodes.len(),
        size: DiffSize::default(),
        conflicts: None,
        tree,
        merged_in,
        first_subject,
        committed_at: committed_at(objects, tip)?,
    })
}

/// The commit that merged `tip` into the base, or `tip` itself after a fast-forward.
fn merge_commit_of(objects: &Objects, tip: Id, base: Id) -> Result<Id> {
    let since = objects.commits([base], [tip])?;
    Ok(since
        .iter()
        .find(|node| node.parents.iter().skip(1).any(|it| *it == tip))
        .map_or(tip, |node| node.id))
}

/// It is fit to be a title: short, and with any likely secret masked.
pub fn subject_of(objects: &Objects, commit: Id) -> Result<String> {
    Ok(format!("{:.200}", redact(objects.commit(commit)?.subject().trim())))
}

pub fn committed_at(objects: &Objects, commit: Id) -> Result<Timestamp> {
    Ok(Timestamp::from_second(objects.commit(commit)?.committed_at).unwrap_or_default())
}
