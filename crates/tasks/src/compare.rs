//! Working out comparisons, which is done again only when a task or its base has moved.
//!
//! However many tasks there are, Git is started a fixed number of times, and a few more for each that has gone on
//! from a squash.

use jiff::Timestamp;
use postern_git::{DiffSize, Id, Objects, Order};
use postern_relay::{Quarantine, Repository, Sought, Squash, redact, squashed_into};

use crate::comparison::Comparison;
use crate::error::Result;
use crate::record::Record;
use crate::squash::{Trail, newest_squashes};

/// Two tips to compare, with what was known of the task before.
pub struct Question<'a> {
    pub base: Id,
    pub tip: Id,
    pub record: &'a Record,
    pub last: Option<&'a Comparison>,
    /// The last few tips that agents have landed.
    pub landed: Vec<Id>,
}

impl Question<'_> {
    fn trail(&self, objects: &Objects) -> Result<Trail> {
        let since = self
            .last
            .map(|last| last.base)
            .filter(|it| objects.contains(self.base, *it).unwrap_or(false));
        let merged = self.record.merge.map(|merge| Squash { tip: merge.tip, commit: merge.commit });
        let known: Vec<_> =
            merged.into_iter().chain(self.last.and_then(|last| last.squash)).collect();
        Trail::new(
            objects,
            Sought { base: self.base, tip: self.tip, since, after: None },
            &known,
            &self.landed,
        )
    }
}

pub fn compare_all(repository: &Repository, questions: &[Question]) -> Result<Vec<Comparison>> {
    let objects = repository.objects();
    let grown: Vec<_> = questions.iter().map(|question| grown(&objects, question)).collect();
    let others = || {
        questions
            .iter()
            .zip(&grown)
            .filter(|(_, grown)| grown.is_none())
            .map(|(question, _)| question)
    };
    let trails = others().map(|question| question.trail(&objects)).collect::<Result<_>>()?;
    let walked = others().zip(newest_squashes(repository, &objects, trails)?).map(
        |(question, mut squash)| {
            let whole = squash.take_if(|it| it.tip == question.tip);
            let mut comparison = walk(&objects, question, squash)?;
            if let Some(whole) = whole
                && comparison.merged_in.is_none()
                && !takes_back_merged_work(repository, &objects, question)?
            {
                comparison.merged_in = Some(whole.commit);
            }
            Ok(comparison)
        },
    );
    let mut walked = walked.collect::<Result<Vec<_>>>()?.into_iter();
    let mut all: Vec<_> =
        grown.into_iter().filter_map(|grown| grown.or_else(|| walked.next())).collect();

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

    let is_undecided = |it: &Comparison| it.tree.is_none() && it.merged_in.is_none();
    for comparison in all.iter_mut().filter(|it| is_undecided(it)) {
        comparison.tree = plain_merge(&objects, comparison);
    }
    if all.iter().any(is_undecided) {
        try_merges(repository, all.iter_mut().filter(|it| is_undecided(it)))?;
    }
    Ok(all)
}

/// Whether the agent has rewritten merged work so as to leave some of it out. The base has all that is left, but
/// not what the agent now means.
fn takes_back_merged_work(
    repository: &Repository,
    objects: &Objects,
    &Question { base, tip, record, .. }: &Question,
) -> Result<bool> {
    let Some(merge) = record.merge else { return Ok(false) };
    if objects.contains(tip, merge.tip)?
        || !objects.contains(base, merge.commit)?
        || objects.tree_of(merge.tip).ok() == Some(objects.tree_of(tip)?)
    {
        return Ok(false);
    }
    let in_that_merge = Sought { base: merge.commit, tip, since: Some(merge.commit), after: None };
    Ok(squashed_into(repository, &[in_that_merge])?.iter().any(Option::is_some))
}

/// Most tasks change no file that their base has changed, and so are merged without Git.
fn plain_merge(objects: &Objects, it: &Comparison) -> Option<Id> {
    let changes = objects.changes(it.fork.filter(|_| it.is_only_fork)?, it.tip).ok()?;
    let tree = objects.edit_undisturbed(objects.tree_of(it.base).ok()?, &changes);
    objects.discard_added();
    tree.ok()?
}

fn try_merges<'a>(
    repository: &Repository,
    all: impl Iterator<Item = &'a mut Comparison>,
) -> Result<()> {
    let quarantine = Quarantine::for_previews(repository)?;
    let (continued, usual): (Vec<_>, Vec<_>) = all.partition(|it| it.squash.is_some());
    let pairs: Vec<_> = usual.iter().map(|it| (it.base, it.tip)).collect();
    usual
        .into_iter()
        .zip(quarantine.git().merge_all(&pairs)?)
        .for_each(|(it, merge)| it.note_merge(merge));
    for comparison in continued {
        comparison.note_merge(comparison.merge_in(&quarantine)?);
    }
    Ok(())
}

/// As [`walk`], where the base is as it was and the unmerged task has only had commits added. It reads just those.
fn grown(objects: &Objects, &Question { base, tip, last, .. }: &Question) -> Option<Comparison> {
    let last =
        last.filter(|last| last.base == base && last.commits > 0 && last.merged_in.is_none())?;
    // This fails if Git has collected the old tip.
    let added = objects.added_on(last.tip, tip).ok()??;
    let tree = added.last()?.tree;
    Some(Comparison {
        tip,
        commits: last.commits + added.len(),
        conflicts: None,
        tree: (last.fork == Some(base)).then_some(tree),
        committed_at: committed_at(objects, tip).ok()?,
        ..last.clone()
    })
}

/// All that the history alone can say.
fn walk(
    objects: &Objects,
    &Question { base, tip, record, last, .. }: &Question,
    squash: Option<Squash>,
) -> Result<Comparison> {
    let squashed = squash.map(|squash| squash.tip);
    let forks = objects.merge_bases(base, tip, &Order::default())?;
    let fork = squashed.or(forks.first().copied());
    // The owner may have taken a merge back.
    let merge = record.merge.filter(|merge| objects.contains(base, merge.commit).unwrap_or(false));
    let (is_in_base, tip_tree) = (fork == Some(tip), objects.tree_of(tip)?);
    let known = squashed.into_iter().chain([base]);
    let nodes = if is_in_base { Vec::new() } else { objects.commits([tip], known)? };
    let changes_nothing = fork.map(|fork| objects.tree_of(fork)).transpose()? == Some(tip_tree);

    let had_work = last.is_some_and(|last| last.tip == tip && last.size.files > 0);
    let merged_in = match merge {
        // An agent that only catches up with the base does not reopen its task.
        Some(merge) if merge.tip == tip || (changes_nothing && record.is_merged) => {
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
        is_only_fork: forks.len() == 1 && squash.is_none(),
        squash,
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
