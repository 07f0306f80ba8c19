//! Merging a task into its base.
//!
//! The commits are made first, with no lock held, since a signer may wait for the owner. They then go through a
//! landing, which moves the base only if it is still where they were made.

use postern_git::{Branch, FastForward, Id, MergePreferences};
use postern_relay::{Code, Consent, Error, Problem, Quarantine, now};
use postern_text::list;
use serde::Deserialize;

use super::Tasks;
use super::looks::require_consent;
use super::remarks::inherited_commits;
use super::replaying::{merged_tree, rebase};
use crate::check::{CheckResult, CheckState};
use crate::error::Result;
use crate::record::Merge;
use crate::task::{Task, TaskState};

const ANYWAY: &str = "give --force to merge it anyway";

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MergeMethod {
    /// A fast-forward where it can be and `merge.ff` allows it, and else a merge commit.
    Merge,
    Squash,
    Rebase,
}

pub struct MergeRequest {
    pub branch: Branch,
    pub method: MergeMethod,
    /// For a squash or a merge commit, in place of the one that is made from the task.
    pub message: Option<String>,
    /// The tip that the owner was shown. If the branch is elsewhere, nothing is merged.
    pub expected_tip: Option<Id>,
    /// Go on in spite of a check that has not passed.
    pub ignores_checks: bool,
    /// Go on in spite of what the owner has not read, and of a remote that has the work already.
    pub ignores_unread: bool,
}

pub struct Merged {
    /// As it stood before.
    pub task: Task,
    /// Where the base was, and where it is.
    pub old: Id,
    pub new: Id,
}

impl Merged {
    /// What was done, as a sentence.
    pub fn describe(&self, method: MergeMethod) -> String {
        let Self { task, old, new } = self;
        let (name, base) = (task.name(), task.base.as_ref().map_or("", Branch::as_str));
        let range = format!("{}..{}", old.short(), new.short());
        match method {
            _ if old == new => format!("{base} has all of {name} already."),
            _ if Some(*new) == task.tip => format!("Fast-forwarded {base} to {name}: {range}."),
            MergeMethod::Merge => format!("Merged {name} into {base}: {range}."),
            MergeMethod::Squash => format!("Squashed {name} into {base}: {range}."),
            MergeMethod::Rebase => format!("Rebased {name} onto {base}: {range}."),
        }
    }
}

impl Tasks<'_> {
    /// The task, if the request can go ahead or it is merged already.
    pub fn mergeable(&self, request: &MergeRequest) -> Result<Task> {
        let task = self.at_rest(&request.branch)?;
        let name = task.name();
        let (base, comparison) = task.against_base()?;
        if task.is_branch_merged() {
            return Ok(task);
        }
        if task.state() == TaskState::Closed {
            return stop(
                format!("{name} is closed"),
                format!("reopen it with `postern task reopen {name}`"),
            );
        }
        if comparison.commits == 0 {
            return Err(nothing_to_merge(&task, base).into());
        }
        if request.expected_tip.is_some_and(|tip| tip != comparison.tip) {
            require_consent(&task, Consent::OtherTip, "nothing was changed", "merge")?;
        }
        if !request.ignores_unread {
            self.require_meant(&task)?;
        }
        if request.method == MergeMethod::Merge
            && let Some(inherited) = inherited_commits(&self.repository.objects(), comparison)?
        {
            return stop(
                format!(
                    "{name} is built on {inherited}, which {base} doesn't have and a merge would bring in"
                ),
                "nothing was changed; --squash or --rebase takes only the task's own changes"
                    .to_owned(),
            );
        }
        // A conflict is the first thing to hear of, and only the merge itself can confirm one.
        if !request.ignores_checks && !task.would_conflict() {
            require_passes(&task, None)?;
        }
        Ok(task)
    }

    /// Fails if the merge may not be what the owner thinks it is.
    fn require_meant(&self, task: &Task) -> Result<()> {
        let name = task.name();
        let (base, comparison) = task.against_base()?;
        if let Some(remote) = task.merged_on() {
            return stop(
                format!("{remote} has all of {name} already, and {base} is behind it"),
                format!(
                    "nothing was changed; bring {base} up to date with `git pull`, or {ANYWAY}"
                ),
            );
        }
        let given = self.consent(task)?;
        if comparison.redo_from.is_some() && given == Consent::NeverLooked {
            return stop(
                format!(
                    "merging {name} would bring back changes that were merged before, and that {base} doesn't have now"
                ),
                format!("nothing was changed; read them with `postern diff {name}`, or {ANYWAY}"),
            );
        }
        require_consent(task, given, "nothing was changed", "merge")
    }

    pub fn merge(&self, request: &MergeRequest) -> Result<Merged> {
        let task = self.mergeable(request)?;
        let (base, comparison) = task.against_base()?;
        let old = comparison.base;
        if task.is_branch_merged() {
            return Ok(Merged { task, old, new: old });
        }
        let quarantine = Quarantine::for_owner(self.repository)?;
        let tree = merged_tree(&quarantine, &task)?;
        if !request.ignores_checks {
            require_passes(&task, Some(tree))?;
        }
        let new = self.commit_merge(&quarantine, &task, request, tree)?;
        self.owner().move_branch(&quarantine, base, (old, new))?;
        // The merge stands whatever happens here, and the next look at the task would recognise it.
        let merge = Merge { tip: comparison.tip, commit: new, at: now() };
        let _ = self.store.write(|| self.note_merge(&task.branch, Some(merge)));
        Ok(Merged { task, old, new })
    }

    /// Makes the commit that the base is to move to, which has `tree`.
    fn commit_merge(
        &self,
        quarantine: &Quarantine,
        task: &Task,
        request: &MergeRequest,
        tree: Id,
    ) -> Result<Id> {
        let (base, comparison) = task.against_base()?;
        let objects = &quarantine.objects;
        let commits = comparison.span().commits(objects)?;
        let committer = || quarantine.git().committer().signing_as_configured();
        let changes_nothing = tree == objects.tree_of(comparison.base)?;
        match request.method {
            MergeMethod::Merge => {
                let preferences = preferences_for(quarantine, task)?;
                match (preferences.fast_forward, comparison.can_fast_forward()) {
                    (FastForward::IfPossible | FastForward::Only, true) => Ok(comparison.tip),
                    (FastForward::Only, false) => stop(
                        format!(
                            "{base} can't be fast-forwarded to {}, and your Git allows no other merge",
                            task.name()
                        ),
                        "nothing was changed; give --rebase or --squash, or change merge.ff"
                            .to_owned(),
                    ),
                    _ => {
                        let message =
                            request.message.clone().unwrap_or_else(|| self.merge_message(task));
                        Ok(committer()?.commit(
                            tree,
                            &[comparison.base, comparison.tip],
                            &message,
                        )?)
                    }
                }
            }
            MergeMethod::Rebase
                if comparison.can_fast_forward()
                    && commits.iter().all(|node| node.parents.len() == 1) =>
            {
                Ok(comparison.tip)
            }
            _ if changes_nothing => Err(nothing_to_merge(task, base).into()),
            MergeMethod::Rebase => {
                rebase(quarantine, &committer()?, &commits, comparison.base, tree)
            }
            MergeMethod::Squash => {
                preferences_for(quarantine, task)?;
                let message =
                    request.message.clone().map_or_else(|| self.squash_message(task), Ok)?;
                let committer = match self.authors(objects, task, &commits)?.first() {
                    Some(author) => committer()?.on_behalf_of(author),
                    None => committer()?,
                };
                Ok(committer.commit(tree, &[comparison.base], &message)?)
            }
        }
    }
}

fn stop<T>(message: String, hint: String) -> Result<T> {
    Err(Code::Conflict.problem(message, hint).into())
}

/// How `git merge` is configured for the base. It fails where that would refuse the task's tip for its signature.
fn preferences_for(quarantine: &Quarantine, task: &Task) -> Result<MergePreferences> {
    let (base, comparison) = task.against_base()?;
    let preferences = quarantine.git().merge_preferences(base)?;
    if preferences.verifies_signatures && !quarantine.git().has_trusted_signature(comparison.tip)? {
        let message = format!("commit {} has no signature that you trust", comparison.tip.short());
        let hint = "nothing was changed; merge.verifySignatures asks for one. --rebase makes the commits again as yours";
        return Err(Error::setup(message, hint).into());
    }
    Ok(preferences)
}

/// Fails unless every check has passed on what would be merged: on `tree`, once that is known.
fn require_passes(task: &Task, tree: Option<Id>) -> Result<()> {
    let fault_of = |result: &CheckResult| match result.state {
        CheckState::Failed => Some("has failed"),
        CheckState::Running => Some("is still running"),
        CheckState::NotRun if result.failed_on_older_base => Some("failed before its base moved"),
        CheckState::Passed if tree.is_none() || result.tree == tree => None,
        CheckState::Passed | CheckState::NotRun => Some("has not been run on what would be merged"),
    };
    let failed_first = task.checks.iter().find(|result| result.state == CheckState::Failed);
    let Some(fault) = failed_first.into_iter().chain(&task.checks).find_map(fault_of) else {
        return Ok(());
    };
    let with_fault = task.checks.iter().filter(|result| fault_of(result) == Some(fault));
    let name = task.name();
    stop(
        format!("a check of {name} {fault}: {}", list(with_fault.map(|result| &result.check.name))),
        format!("nothing was changed; run the checks with `postern check {name}`, or {ANYWAY}"),
    )
}

fn nothing_to_merge(task: &Task, base: &Branch) -> Problem {
    let hint = match task.held.last() {
        Some(held) => format!(
            "its work is held: read it with `postern diff {0}`, then `postern accept {0}`",
            held.number
        ),
        None => format!("wait for the agent, or drop it with `postern task close {}`", task.name()),
    };
    Code::Conflict.problem(format!("{} has nothing that {base} lacks", task.name()), hint)
}
