//! What there is to read of a submission: its commits, those that it would drop, and the paths that met a rule.

use std::collections::HashSet;

use bstr::BString;
use postern_git::{AncestryOrder, Id, Node, Objects, Range};

use super::choice::require_waiting;
use crate::error::{Code, Result};
use crate::finding::Cause;
use crate::hint::OwnerHint;
use crate::policy::{self, Findings, NewCommit, Policy};
use crate::repository::Repository;
use crate::submission::Submission;

/// What is known of a submission from its task.
#[derive(Clone, Copy, Default)]
pub struct SubmissionContext {
    /// The tip of the task's base. Its commits are the owner's, so they aren't shown.
    pub base: Option<Id>,
    /// Earlier work that it builds on, and that the owner has read.
    pub read: Option<Id>,
    /// Each commit makes the same change as one that it replaces.
    pub is_only_rebased: bool,
}

/// For a reader who lays the change out for themselves.
pub struct Extent {
    pub tip: Id,
    /// Parents first. For a waiting submission, they are all that accepting it would bring.
    pub commits: Vec<Node>,
    /// The commits that it takes off the branch.
    pub dropped: Vec<Node>,
    /// Where the branch is now, if the submission is waiting and the branch has moved since it was sent.
    pub moved_head: Option<Id>,
    /// The commit of the base's that it was built on.
    pub fork: Option<Id>,
    /// Every path that has met a rule, of which its findings name only the first few.
    pub flagged: Vec<(Cause, BString)>,
}

pub fn extent(
    repository: &Repository,
    submission: &Submission,
    context: SubmissionContext,
    policy: &Policy,
) -> Result<Extent> {
    let objects = repository.objects();
    let bounds = Bounds::of(repository, &objects, submission, context)?;
    let flagged = match submission.findings.is_empty() {
        true => Vec::new(),
        false => {
            let commits = bounds.own_commits(&objects, submission)?;
            flagged_paths(repository, &objects, submission, policy, &commits)?
        }
    };
    let mut fork = None;
    for other in earlier_base(&objects, submission, context)? {
        if fork.map_or(Ok(true), |fork| objects.contains(other, fork))? {
            fork = Some(other);
        }
    }
    let Bounds { tip, known, replaced, moved_head } = bounds;
    let commits = objects.commits([tip], known)?;
    let dropped = objects.commits(replaced, [tip])?;
    Ok(Extent { tip, commits, dropped, moved_head, fork, flagged })
}

/// Where a submission's commits end and begin.
pub(super) struct Bounds {
    pub tip: Id,
    known: Vec<Id>,
    /// The branch's head, if the submission takes its place rather than being merged with it.
    pub replaced: Option<Id>,
    moved_head: Option<Id>,
}

impl Bounds {
    pub fn of(
        repository: &Repository,
        objects: &Objects,
        submission: &Submission,
        context: SubmissionContext,
    ) -> Result<Self> {
        let if_kept = |id: Option<Id>| id.filter(|id| objects.has_commit(*id).unwrap_or_default());
        let Some(tip) = if_kept(submission.offered()) else {
            return Err(Code::NotFound.error(
                format!("the commits of submission {} are not kept", submission.number),
                OwnerHint::LookUpSubmission,
            ));
        };
        let head = match require_waiting(submission) {
            Ok((branch, _)) => repository.git.resolve(&branch.reference())?,
            Err(_) => None,
        };
        let from = if_kept(head.or(submission.old).or(submission.base_commits.first().copied()));
        let known =
            from.into_iter().chain(context.read).chain(earlier_base(objects, submission, context)?);
        Ok(Self {
            tip,
            known: known.collect(),
            replaced: if from == submission.old { from } else { None },
            moved_head: if head == submission.old { None } else { head },
        })
    }

    pub fn range(&self) -> Range<'_> {
        Range { tip: self.tip, known: &self.known }
    }

    /// Those that the submission itself brought, with what each changes.
    pub fn own_commits(
        &self,
        objects: &Objects,
        submission: &Submission,
    ) -> Result<Vec<NewCommit>> {
        let own: HashSet<&Id> = submission.commits.iter().collect();
        let mut nodes = objects.commits([self.tip], self.known.iter().copied())?;
        nodes.retain(|node| own.contains(&node.id));
        policy::read_commits(objects, nodes)
    }
}

/// The base's commits that the submission was built on. The base itself may have the submission by now.
fn earlier_base(
    objects: &Objects,
    submission: &Submission,
    context: SubmissionContext,
) -> Result<Vec<Id>> {
    let Some(base) = context.base else { return Ok(Vec::new()) };
    let mut forks = Vec::new();
    for &commit in &submission.base_commits {
        if objects.has_commit(commit)? {
            forks.extend(objects.merge_bases(base, commit, &AncestryOrder::default())?);
        }
    }
    Ok(forks)
}

/// The journal names only the first few paths of each rule, so the rules are asked again.
pub(super) fn flagged_paths(
    repository: &Repository,
    objects: &Objects,
    submission: &Submission,
    policy: &Policy,
    commits: &[NewCommit],
) -> Result<Vec<(Cause, BString)>> {
    let mut findings = Findings::new(policy);
    let configured = repository.git.start_reading_paths()?.wait()?;
    policy::inspect(&mut findings, repository, &configured, objects, commits)?;
    let named = submission
        .findings
        .iter()
        .filter_map(|finding| Some((finding.cause, finding.path.clone()?.into())));
    let flagged = findings.into_paths().into_iter().map(|(rule, path)| (Cause::Rule(rule), path));
    Ok(named.chain(flagged).collect())
}
