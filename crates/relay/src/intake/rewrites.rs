//! The rule about rewrites: which commits an agent may take off its branch without the owner's word.
//!
//! On a task that the owner has handed out, those are the agent's own. A task that builds on another task, or that has
//! been given another base, may also leave the commits that it got from there or from its base. It may not keep copies of
//! them, since those would pass for its own work.

use std::collections::{BTreeSet, HashMap, HashSet};

use bstr::BString;
use postern_git::{CommitIdentity, CommitSet, Id, Objects};
use postern_text::count;

use super::analyse::Candidate;
use super::request::Situation;
use crate::error::Result;
use crate::finding::Rule;
use crate::policy::{Action, Policy};
use crate::repository::Repository;
use crate::standing::Standing;
use crate::submission::State;

/// Says why the candidate meets the rule, if it does.
pub fn objection(
    candidate: &Candidate,
    repository: &Repository,
    policy: &Policy,
    situation: &Situation,
) -> Result<Option<String>> {
    if candidate.dropped.is_empty() {
        return Ok(None);
    }
    let commits = count(candidate.dropped.len(), "commit");
    let takes_commits_off = Some(format!("it would take {commits} off the branch"));
    let Standing::Assigned { footholds } = &situation.standing else {
        return Ok(takes_commits_off);
    };
    if policy.rules.get(&Rule::Rewrites) == Some(&Action::Refuse) {
        return Ok(takes_commits_off);
    }

    let sent = sent_by_same_agent(candidate, repository)?;
    let (own, foreign): (Vec<Id>, Vec<Id>) =
        candidate.dropped.iter().partition(|commit| sent.contains(commit));
    if foreign.is_empty() {
        return Ok(None);
    }
    if !are_inherited(&repository.objects(), &foreign, footholds, situation.base_tip)? {
        return Ok(takes_commits_off);
    }
    let Some(original) = find_copied(candidate, &own, &foreign)? else {
        return Ok(None);
    };
    Ok(Some(format!(
        "it has a copy of {}, which is not this task's work; rebase with --onto, as the task says",
        original.short()
    )))
}

/// Returns the commits of those landings by the same agent on the same branch which have any that would be dropped.
fn sent_by_same_agent(candidate: &Candidate, repository: &Repository) -> Result<HashSet<Id>> {
    let submission = &candidate.submission;
    let mut sent = HashSet::new();
    for earlier in repository.journal.read()?.naming(candidate.dropped.iter().copied()) {
        if earlier.state == State::Landed
            && earlier.agent == submission.agent
            && earlier.target == submission.target
        {
            sent.extend(&earlier.commits);
        }
    }
    Ok(sent)
}

/// Whether the task has footholds, and got all of these commits from there or from its base.
fn are_inherited(
    objects: &Objects,
    commits: &[Id],
    footholds: &CommitSet,
    base_tip: Option<Id>,
) -> Result<bool> {
    if footholds.is_empty() {
        return Ok(false);
    }
    let mut sources = objects.existing_commits(footholds.iter())?;
    sources.extend(base_tip);
    Ok(objects.commits(commits.iter().copied(), sources)?.is_empty())
}

/// Returns one of the `foreign` commits of which the candidate has a copy: a new commit with the same author, date and
/// message, which changes no other files. It may change fewer, since a rebase leaves out what is there already.
fn find_copied(candidate: &Candidate, own: &[Id], foreign: &[Id]) -> Result<Option<Id>> {
    let objects = &candidate.offer.quarantine.objects;
    let own = by_identity(objects, own)?;
    let foreign = by_identity(objects, foreign)?;
    for new in &candidate.commits {
        let identity = objects.identity(new.node.id)?;
        let paths: BTreeSet<BString> =
            new.changes.iter().map(|change| change.path.clone()).collect();
        let original_among = |commits: &HashMap<CommitIdentity, Vec<Id>>| -> Result<Option<Id>> {
            for &commit in commits.get(&identity).into_iter().flatten() {
                if !paths.is_empty() && paths.is_subset(&paths_changed_by(objects, commit)?) {
                    return Ok(Some(commit));
                }
            }
            Ok(None)
        };
        if let Some(original) = original_among(&foreign)?
            && original_among(&own)?.is_none()
        {
            return Ok(Some(original));
        }
    }
    Ok(None)
}

fn by_identity(objects: &Objects, commits: &[Id]) -> Result<HashMap<CommitIdentity, Vec<Id>>> {
    let mut grouped: HashMap<CommitIdentity, Vec<Id>> = HashMap::new();
    for &commit in commits {
        grouped.entry(objects.identity(commit)?).or_default().push(commit);
    }
    Ok(grouped)
}

fn paths_changed_by(objects: &Objects, commit: Id) -> Result<BTreeSet<BString>> {
    let Some(&parent) = objects.commit(commit)?.parents.first() else {
        return Ok(BTreeSet::new());
    };
    Ok(objects.changes(parent, commit)?.into_iter().map(|change| change.path).collect())
}
