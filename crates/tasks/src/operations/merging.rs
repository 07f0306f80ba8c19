//! Merging a task into its base.
//!
//! The commits are made first, with no lock held, since a signer may wait for the owner. They then go through a
//! landing, which moves the base only if it is still where they were made.

use postern_git::{Branch, FastForward, Id, MergePreferences};
use postern_relay::{Code, Consent, Error, OwnerHint, Quarantine, now};
use postern_text::list;
use serde::{Deserialize, Serialize};

use super::Tasks;
use super::checking::EarlierResults;
use super::final_changes::final_change_of;
use super::looks::require_consent;
use super::remarks::describe_inherited_commits;
use super::replaying::{ReplayedCommit, merged_tree, replay_each};
use crate::check::{Check, CheckResult, CheckState};
use crate::comparison::Comparison;
use crate::error::Result;
use crate::parent::{Parent, ParentState};
use crate::record::RecordedMerge;
use crate::running::CheckWatcher;
use crate::task::{Task, TaskState};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MergeMethod {
    /// A fast-forward where it can be and `merge.ff` allows it, and else a merge commit.
    Merge,
    Squash,
    Rebase,
}

#[derive(Clone)]
pub struct MergeRequest {
    pub branch: Branch,
    pub method: MergeMethod,
    /// The message of a squash or a merge commit, in place of the one that is made from the task.
    pub message: Option<String>,
    /// The tip that the owner was shown. If the branch is elsewhere, nothing is merged.
    pub expected_tip: Option<Id>,
    /// Go on in spite of a check that has not passed.
    pub ignores_checks: bool,
    /// Go on in spite of what the owner has not read, and of a remote that has the work already.
    pub ignores_unread: bool,
}

/// Whether the checks that run as the owner are run for a merge too.
#[derive(Clone, Copy, PartialEq)]
pub enum UnsandboxedChecks {
    Leave,
    Run,
}

impl UnsandboxedChecks {
    pub fn allows(self, check: &Check) -> bool {
        check.is_sandboxed || self == Self::Run
    }
}

pub struct Merged {
    /// The task as it stood before the merge.
    pub task: Task,
    /// It may differ from the one that was asked for.
    method: MergeMethod,
    /// Where the base was.
    pub old: Id,
    /// Where the base is now.
    pub new: Id,
}

impl Merged {
    /// Says what was done, in a sentence.
    pub fn describe(&self) -> String {
        let name = self.task.name();
        let base = self.task.base.as_ref().map_or("", Branch::as_str);
        if self.old == self.new {
            return format!("{base} has all of {name} already.");
        }
        let range = format!("{}..{}", self.old.short(), self.new.short());
        if Some(self.new) == self.task.tip {
            return format!("Fast-forwarded {base} to {name}: {range}.");
        }
        match self.method {
            MergeMethod::Merge => format!("Merged {name} into {base}: {range}."),
            MergeMethod::Squash => format!("Squashed {name} into {base}: {range}."),
            MergeMethod::Rebase => format!("Rebased {name} onto {base}: {range}."),
        }
    }
}

impl Tasks<'_> {
    /// Returns the task, if the request can go ahead or the task is merged already.
    pub fn mergeable(&self, request: &MergeRequest) -> Result<Task> {
        let task = self.mergeable_but_for_checks(request)?;
        // A conflict is the first thing to hear of, and only the merge itself can confirm one.
        if !request.ignores_checks && !task.is_branch_merged() && !task.would_conflict() {
            require_passed_checks(&task, None)?;
        }
        Ok(task)
    }

    /// Returns the checks that have no result, if they are all that stands in the way of the request.
    pub fn checks_due_for_merge(
        &self,
        request: &MergeRequest,
        unsandboxed: UnsandboxedChecks,
    ) -> Result<(Task, Vec<Check>)> {
        let task = self.mergeable_but_for_checks(request)?;
        if task.is_branch_merged() {
            return Ok((task, Vec::new()));
        }
        let mut due = Vec::new();
        for result in task.checks.iter().filter(|result| result.state != CheckState::Passed) {
            if result.state == CheckState::Failed || !unsandboxed.allows(&result.check) {
                return Ok((task, Vec::new()));
            }
            due.push(result.check.clone());
        }
        if due.iter().any(|check| !check.is_sandboxed) {
            self.require_consent_to_check(&task, None)?;
        }
        Ok((task, due))
    }

    /// Runs [`Self::checks_due_for_merge`], and stops at the first that fails.
    pub fn run_checks_for_merge(
        &self,
        request: &MergeRequest,
        unsandboxed: UnsandboxedChecks,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<()> {
        let (task, due) = self.checks_due_for_merge(request, unsandboxed)?;
        for check in due {
            if self.run_each(&task, &[check], EarlierResults::Stand, watcher)?.contains(&false) {
                break;
            }
        }
        Ok(())
    }

    pub fn count_merges(&self, task: &Task) -> Result<usize> {
        task.record.id.map_or(Ok(0), |id| self.store.count_merges(id))
    }

    /// Rehearses the methods, and returns those that would be refused for a reason of their own, each with that reason.
    pub fn refused_methods(&self, task: &Task) -> Result<Vec<(MergeMethod, String)>> {
        let (base, comparison) = task.against_base()?;
        let quarantine = Quarantine::for_owner(self.repository)?;
        let preferences = quarantine.git().start_reading_merge_preferences(base)?.wait()?;
        let tree = merged_tree(&quarantine, task)?;
        let mut refused = Vec::new();
        if preferences.fast_forward == FastForward::Only && !comparison.can_fast_forward() {
            refused.push((
                MergeMethod::Merge,
                "merge.ff in Git's configuration allows no merge commit".to_owned(),
            ));
        }
        match plan_rebase(&quarantine, task, tree) {
            Err(error) if error.is_conflict() => {
                refused.push((MergeMethod::Rebase, error.to_string()))
            }
            outcome => drop(outcome?),
        }
        Ok(refused)
    }

    pub(super) fn mergeable_but_for_checks(&self, request: &MergeRequest) -> Result<Task> {
        let task = self.at_rest(&request.branch)?;
        let name = task.name();
        task.require_unpruned()?;
        let (base, comparison) = task.against_base()?;
        if task.is_branch_merged() {
            return Ok(task);
        }
        if task.state() == TaskState::Closed {
            let hint = OwnerHint::ReopenTask { task: name.to_owned() };
            return refuse(format!("{name} is closed"), hint);
        }
        require_parent_merged(&task, base)?;
        if comparison.commits == 0 {
            return refuse_as_empty(&task, base);
        }
        if request.expected_tip.is_some_and(|tip| tip != comparison.tip) {
            require_consent_to_merge(&task, Consent::OtherTip)?;
        }
        if !request.ignores_unread {
            self.require_no_surprise(&task)?;
        }
        if method_for(&task, request.method) == MergeMethod::Merge
            && let Some(inherited) = describe_inherited_commits(&self.objects, comparison)?
        {
            let message = format!(
                "{name} is built on {inherited}, which {base} doesn't have and a merge would bring in"
            );
            return refuse(message, OwnerHint::LeaveOutInheritedCommits);
        }
        Ok(task)
    }

    /// Fails if the merge may not be what the owner thinks it is.
    fn require_no_surprise(&self, task: &Task) -> Result<()> {
        let name = task.name();
        let (base, comparison) = task.against_base()?;
        if let Some(remote) = task.merged_on() {
            let message = format!("{remote} has all of {name} already, and {base} is behind it");
            return refuse(message, OwnerHint::PullBase { base: base.clone() });
        }
        let consent = self.consent(task)?;
        if comparison.redo_from.is_some() && consent == Consent::NeverLooked {
            let message = format!(
                "merging {name} would bring back changes that were merged before, and that {base} doesn't have now"
            );
            return refuse(message, OwnerHint::ReadLostWork { task: name.to_owned() });
        }
        require_consent_to_merge(task, consent)
    }

    pub fn merge(&self, request: &MergeRequest) -> Result<Merged> {
        self.repository.prepare_for_landing();
        let task = self.mergeable(request)?;
        let (base, comparison) = task.against_base()?;
        let old = comparison.base;
        let mut method = method_for(&task, request.method);
        if task.is_branch_merged() {
            return Ok(Merged { task, method, old, new: old });
        }
        let quarantine = Quarantine::for_owner(self.repository)?;
        let preferences = quarantine.git().start_reading_merge_preferences(base)?;
        let tree = merged_tree(&quarantine, &task)?;
        if !request.ignores_checks {
            require_passed_checks(&task, Some(tree))?;
        }
        let preferences = preferences.wait()?;
        let message = request.message.clone();
        let new = match method {
            MergeMethod::Merge => {
                self.commit_merge(&quarantine, &task, &preferences, tree, message)?
            }
            MergeMethod::Squash => {
                self.commit_squash(&quarantine, &task, &preferences, tree, message)?
            }
            MergeMethod::Rebase => match commit_rebase(&quarantine, &task, &preferences, tree) {
                // Its agent has resolved a conflict in a merge, and the owner never asked for a rebase.
                Err(error) if request.method == MergeMethod::Merge && error.is_conflict() => {
                    method = MergeMethod::Squash;
                    self.commit_squash(&quarantine, &task, &preferences, tree, message)?
                }
                rebased => rebased?,
            },
        };
        self.owner().move_branch(&quarantine, base, (old, new))?;
        // The merge stands whatever happens here, and the next look at the task would recognise it.
        if let Err(error) = self.record_merge(&task.branch, comparison, new) {
            tracing::warn!(%error, "cannot record a merge");
        }
        Ok(Merged { task, method, old, new })
    }

    fn record_merge(&self, branch: &Branch, before: &Comparison, commit: Id) -> Result<()> {
        let old_base = Some(before.base);
        let merge = RecordedMerge { tip: before.tip, commit, at: now(), old_base, by_hand: None };
        self.store.write(|| {
            self.note_merge(branch, Some(merge), "")?;
            self.store.change(branch, |_, record| {
                record.final_change = Some(final_change_of(before, Some(commit)));
                Ok(())
            })
        })
    }

    /// Returns the task's tip if the base is to be fast-forwarded, and otherwise makes a merge commit with `tree`.
    fn commit_merge(
        &self,
        quarantine: &Quarantine,
        task: &Task,
        preferences: &MergePreferences,
        tree: Id,
        message: Option<String>,
    ) -> Result<Id> {
        let (base, comparison) = task.against_base()?;
        require_signature(quarantine, preferences, comparison.tip)?;
        if comparison.can_fast_forward() && preferences.fast_forward != FastForward::Never {
            return Ok(comparison.tip);
        }
        if preferences.fast_forward == FastForward::Only {
            return refuse_merge_commit(task, base);
        }
        let message = message.unwrap_or_else(|| self.merge_message(task));
        let parents = [comparison.base, comparison.tip];
        Ok(quarantine.git().committer_for_merge(preferences).commit(tree, &parents, &message)?)
    }

    /// Makes one commit with `tree` on top of the base, with the agent as its author.
    fn commit_squash(
        &self,
        quarantine: &Quarantine,
        task: &Task,
        preferences: &MergePreferences,
        tree: Id,
        message: Option<String>,
    ) -> Result<Id> {
        let (base, comparison) = task.against_base()?;
        let objects = &quarantine.objects;
        if tree == objects.tree_of(comparison.base)? {
            return refuse_as_empty(task, base);
        }
        require_signature(quarantine, preferences, comparison.tip)?;
        let message = match message {
            Some(message) => message,
            None => self.squash_message(task)?,
        };
        let commits = comparison.span().commits(objects)?;
        let mut committer = quarantine.git().committer_for_merge(preferences);
        if let Some(author) = self.authors(objects, task, &commits)?.first() {
            committer = committer.on_behalf_of(author);
        }
        Ok(committer.commit(tree, &[comparison.base], &message)?)
    }
}

/// Returns the commits to make again on top of the base, or `None` if they are there already.
fn plan_rebase(
    quarantine: &Quarantine,
    task: &Task,
    tree: Id,
) -> Result<Option<Vec<ReplayedCommit>>> {
    let (base, comparison) = task.against_base()?;
    let objects = &quarantine.objects;
    let commits = comparison.span().commits(objects)?;
    let is_linear = commits.iter().all(|node| node.parents.len() == 1);
    if comparison.can_fast_forward() && is_linear {
        return Ok(None);
    }
    if tree == objects.tree_of(comparison.base)? {
        return refuse_as_empty(task, base);
    }
    replay_each(quarantine, &commits, comparison.base, tree).map(Some)
}

/// Makes the task's commits again, each with its author and message. Returns the last, which has `tree`.
fn commit_rebase(
    quarantine: &Quarantine,
    task: &Task,
    preferences: &MergePreferences,
    tree: Id,
) -> Result<Id> {
    let (_, comparison) = task.against_base()?;
    let Some(replayed) = plan_rebase(quarantine, task, tree)? else {
        return Ok(comparison.tip);
    };
    let objects = &quarantine.objects;
    let owner = quarantine.git().committer_for_merge(preferences);
    let mut tip = comparison.base;
    for ReplayedCommit { original, tree } in replayed {
        let committer = owner.on_behalf_of(&objects.author(original)?);
        tip = committer.commit(tree, &[tip], &objects.commit(original)?.text())?;
    }
    Ok(tip)
}

/// A merge commit would bring back the commits of a parent that was squashed, rewritten or dropped. The nearest thing to it
/// that doesn't is a rebase, which keeps each of the task's own.
fn method_for(task: &Task, asked: MergeMethod) -> MergeMethod {
    let has_inherited =
        task.comparison.as_ref().is_some_and(|comparison| !comparison.inherited.is_empty());
    if asked == MergeMethod::Merge && has_inherited && task.was_stacked() {
        return MergeMethod::Rebase;
    }
    asked
}

fn require_parent_merged(task: &Task, base: &Branch) -> Result<()> {
    let Some(Parent { name: parent, state, .. }) = task.awaited_parent() else {
        return Ok(());
    };
    let name = task.name().to_owned();
    if *state == ParentState::Dropped {
        let message = format!("{name} comes after {parent}, which has been dropped");
        return refuse(message, OwnerHint::LeaveDroppedParent { task: name, base: base.clone() });
    }
    let message = format!("{name} comes after {parent}, which is not merged");
    refuse(message, OwnerHint::MergeParentFirst { task: name, parent: parent.clone() })
}

pub(super) fn refuse_merge_commit<T>(task: &Task, base: &Branch) -> Result<T> {
    let name = task.name();
    let message =
        format!("{base} can't be fast-forwarded to {name}, and your Git allows no other merge");
    refuse(message, OwnerHint::AvoidMergeCommit)
}

fn refuse<T>(message: String, hint: OwnerHint) -> Result<T> {
    Err(Code::Conflict.problem(message, hint).into())
}

fn refuse_as_empty<T>(task: &Task, base: &Branch) -> Result<T> {
    let name = task.name();
    let hint = match task.held.last() {
        Some(held) => OwnerHint::AcceptHeldWork { number: held.number },
        None => OwnerHint::WaitOrClose { task: name.to_owned() },
    };
    refuse(format!("{name} has nothing that {base} lacks"), hint)
}

fn require_consent_to_merge(task: &Task, consent: Consent) -> Result<()> {
    require_consent(task, consent, OwnerHint::ReadBeforeMerging { task: task.name().to_owned() })
}

/// Fails where `git merge` would refuse `tip` for its signature.
pub(super) fn require_signature(
    quarantine: &Quarantine,
    preferences: &MergePreferences,
    tip: Id,
) -> Result<()> {
    if !preferences.verifies_signatures || quarantine.git().has_trusted_signature(tip)? {
        return Ok(());
    }
    let message = format!("commit {} has no signature that you trust", tip.short());
    Err(Error::setup(message, OwnerHint::RebaseToSign).into())
}

/// Fails unless every check has passed on what would be merged: on `tree`, once that is known.
fn require_passed_checks(task: &Task, tree: Option<Id>) -> Result<()> {
    // A failure matters more than any check that comes before it in the settings.
    let failed = task.checks.iter().filter(|result| result.state == CheckState::Failed);
    let Some(fault) = failed.chain(&task.checks).find_map(|result| fault_of(result, tree)) else {
        return Ok(());
    };
    let with_same_fault = task.checks.iter().filter(|result| fault_of(result, tree) == Some(fault));
    let checks = list(with_same_fault.map(|result| &result.check.name));
    let name = task.name();
    let hint = OwnerHint::RunChecks { task: name.to_owned() };
    refuse(format!("a check of {name} {fault}: {checks}"), hint)
}

/// Says why a result doesn't vouch for `tree`, in words that follow "a check". Returns `None` if it does.
fn fault_of(result: &CheckResult, tree: Option<Id>) -> Option<&'static str> {
    match result.state {
        CheckState::Failed => Some("has failed"),
        CheckState::Running => Some("is still running"),
        CheckState::NotRun if result.failed_on_older_base() => Some("failed before its base moved"),
        CheckState::Passed if tree.is_none() || result.tree == tree => None,
        CheckState::Passed | CheckState::NotRun => Some("has not been run on what would be merged"),
    }
}
