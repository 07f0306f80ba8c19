//! Handing a task out.

use bytesize::ByteSize;
use postern_git::{Branch, CommitSet, Id};
use postern_relay::{Code, LockedBranches, OwnerHint, Problem, Tips, now};

use super::Tasks;
use crate::entry::tidy;
use crate::error::Result;
use crate::record::{Issue, TaskRecord};
use crate::repo_snapshot::RepoSnapshot;
use crate::run::{RunState, RunStatus};
use crate::task::{BRANCH_PREFIX, Task, TaskState, is_number};

pub const MAX_BODY_SIZE: ByteSize = ByteSize::kib(64);
const MAX_TITLE_CHARS: usize = 300;
const MAX_NAME_CHARS: usize = 40;

#[derive(Clone)]
pub struct NewTask {
    /// `fix` or `agent/fix`.
    pub name: String,
    pub title: String,
    pub body: String,
    pub issue: Option<Issue>,
    pub start: TaskStart,
}

/// What a task builds on.
#[derive(Clone)]
pub enum TaskStart {
    /// `None` for the default branch.
    Base(Option<Branch>),
    /// The task on this branch.
    After(Branch),
}

/// A [`TaskStart`], as it stands now.
pub(super) struct ChosenStart {
    pub base: Branch,
    /// The tip of the parent, or else of the base.
    pub commit: Id,
    /// A parent that is merged already only says which the base is.
    pub parent: Option<Task>,
}

impl ChosenStart {
    /// Lists the owner's branches whose history comes with it, its base first (invariant 15).
    pub fn bases(&self, snapshot: &RepoSnapshot) -> Vec<Branch> {
        let mut bases = vec![self.base.clone()];
        if let Some(parent) = &self.parent {
            let of_parent = snapshot.branches.bases.of(&parent.branch).iter();
            bases.extend(of_parent.filter(|base| **base != self.base).cloned());
        }
        bases
    }
}

impl Tasks<'_> {
    /// Makes the task's branch, and a token of the same name that writes only it. Returns the token's secret too.
    pub fn add(&self, new: NewTask) -> Result<(Task, String)> {
        let name = new.name.strip_prefix(BRANCH_PREFIX).unwrap_or(&new.name);
        let branch = branch_for(name)?;
        let title = check_title(&new.title)?;
        let body = check_body(&new.body)?;
        self.repository.prepare_for_landing();
        // What happened on an earlier branch of this name stays with the earlier task, once any merge is noticed.
        self.follow_journal()?;
        if self.store.record(&branch)?.is_some() {
            self.on(&branch)?;
        }

        let snapshot = self.snapshot()?;
        self.check_name_is_free(name, &branch, &snapshot)?;
        let chosen = self.choose_start(&new.start, &snapshot)?;
        let start = chosen.commit;
        let source = chosen.parent.as_ref().map_or(&chosen.base, |parent| &parent.branch);
        let shared = Tips::from([(source.clone(), start)]);
        self.owner().check_for_secrets(shared, &self.settings.exempt_paths)?;
        let record = TaskRecord {
            title: Some(title.to_owned()),
            body,
            issue: new.issue,
            base: Some(chosen.base.clone()),
            after: chosen.parent.as_ref().map(|parent| self.lasting_id_of(parent)).transpose()?,
            starts: CommitSet::from_iter([start]),
            is_assigned: true,
            agent: Some(name.to_owned()),
            active_at: Some(now()),
            last_tip: Some(start),
            ..TaskRecord::default()
        };

        // The search for secrets can take long, so the lock is taken only now, and the name checked again.
        let lock = self.lock_names()?;
        self.check_name_is_free(name, &branch, &self.snapshot()?)?;
        let default = snapshot.branches.protected_default();
        // The branch comes last. Whenever this stops, the task is whole if that exists, and is taken back if it doesn't.
        let secret = self.store.write(|| {
            self.store.add_pending_task(&branch, &record)?;
            self.repository.bases_table().set(
                &branch,
                &chosen.bases(&snapshot),
                default.as_ref(),
            )?;
            Ok(self.repository.tokens().add(name, Some(vec![branch.clone().into()]), None)?)
        })?;
        if let Err(error) = lock.create_branch(&branch, start) {
            // If it can't be taken back now, the next command does that.
            if let Err(error) = self.settle_pending_tasks(&lock) {
                tracing::warn!(%error, "cannot take back a task that has no branch");
            }
            return Err(error.into());
        }
        self.store.write_unsynced(|| self.store.confirm_pending(&branch))?;
        drop(lock);
        Ok((self.on(&branch)?, secret))
    }

    /// Returns the task that is just what `new` describes, if its run has ended before its first turn or failed in it.
    pub fn failed_start_like(&self, new: &NewTask) -> Result<Option<Task>> {
        let branch = branch_for(new.name.strip_prefix(BRANCH_PREFIX).unwrap_or(&new.name))?;
        if !self.store.record(&branch)?.is_some_and(|record| record.is_assigned) {
            return Ok(None);
        }
        let task = self.on(&branch)?;
        // A key or a sign-in is first tried in a turn.
        let has_only_tried = |status: &RunStatus| {
            status.turns == 0 || (status.turns == 1 && status.state == RunState::Failed)
        };
        let has_failed_to_start = task.state() == TaskState::Open
            && task.run.as_ref().is_some_and(|run| !run.is_live && has_only_tried(&run.status));
        if !has_failed_to_start {
            return Ok(None);
        }
        let start = self.choose_start(&new.start, &self.snapshot()?)?;
        let record = &task.record;
        let is_the_same = record.title.as_deref() == Some(new.title.trim())
            && record.body == tidy(&new.body)
            && record.issue == new.issue
            && record.base == Some(start.base)
            && record.after == start.parent.and_then(|parent| parent.record.id)
            && task.tip == Some(start.commit);
        Ok(if is_the_same { Some(task) } else { None })
    }

    /// Returns the commit that a new task would start from just now, unless [`Self::add`] would refuse its base.
    pub fn start_of(&self, new: &NewTask) -> Option<Id> {
        let snapshot = self.snapshot().ok()?;
        Some(self.choose_start(&new.start, &snapshot).ok()?.commit)
    }

    pub(super) fn choose_start(
        &self,
        start: &TaskStart,
        snapshot: &RepoSnapshot,
    ) -> Result<ChosenStart> {
        let (named, mut parent) = match start {
            TaskStart::Base(named) => (named.clone(), None),
            TaskStart::After(branch) => {
                let parent = self.possible_parent(branch)?;
                (parent.base.clone(), Some(parent))
            }
        };
        parent.take_if(|parent| parent.is_branch_merged());
        let (base, base_tip) = choose_base(named, snapshot)?;
        let commit = parent.as_ref().and_then(|parent| parent.tip).unwrap_or(base_tip);
        Ok(ChosenStart { base, commit, parent })
    }

    fn check_name_is_free(
        &self,
        name: &str,
        branch: &Branch,
        snapshot: &RepoSnapshot,
    ) -> Result<()> {
        let has_held_work =
            snapshot.waiting.iter().any(|held| held.target.branch() == Some(branch));
        if snapshot.branches.tips.contains_key(branch) || has_held_work {
            let hint = OwnerHint::ChooseOtherTaskName { task: name.to_owned() };
            return Err(Code::Conflict.problem(format!("{branch} exists already"), hint).into());
        }
        if self.store.record(branch)?.is_some_and(|record| record.is_assigned) {
            let message = format!("there is still a task named {name}");
            let hint = OwnerHint::ClearEarlierTask { task: name.to_owned() };
            return Err(Code::Conflict.problem(message, hint).into());
        }
        let tokens = self.repository.tokens().list()?;
        if tokens.iter().any(|token| token.name == name && !token.is_expired()) {
            let message = format!("there is already a token named {name}");
            let hint = OwnerHint::RenameOrRevokeToken { token: name.to_owned() };
            return Err(Code::Conflict.problem(message, hint).into());
        }
        Ok(())
    }

    /// Keeps other processes from adding or pruning a task, and settles any add that was cut short.
    pub(super) fn lock_names(&self) -> Result<LockedBranches<'_>> {
        let lock = self.owner().lock_branches()?;
        self.settle_pending_tasks(&lock)?;
        Ok(lock)
    }

    /// Finishes or takes back each add that was cut short. With none, it costs one query.
    pub(super) fn settle_interrupted_adds(&self) -> Result<()> {
        if !self.store.pending_tasks()?.is_empty() {
            self.lock_names()?;
        }
        Ok(())
    }

    fn settle_pending_tasks(&self, _lock: &LockedBranches) -> Result<()> {
        for (branch, record) in self.store.pending_tasks()? {
            if self.has_made_branch(&branch, &record)? {
                self.store.write(|| self.store.confirm_pending(&branch))?;
                continue;
            }
            self.store.write(|| {
                self.repository.tokens().revoke_confined_to(&branch, record.agent.as_slice())?;
                self.repository.bases_table().remove(&branch)?;
                self.store.discard_pending(&branch)
            })?;
        }
        Ok(())
    }

    /// Whether the add that left this pending record got as far as making its branch.
    fn has_made_branch(&self, branch: &Branch, pending: &TaskRecord) -> Result<bool> {
        let branches = self.repository.branches()?;
        let Some(&tip) = branches.tips.get(branch) else {
            return Ok(false);
        };
        let Some(start) = pending.last_tip else {
            return Ok(false);
        };
        Ok(self.objects.contains(tip, start)?)
    }

    /// Lists the branches that a task may have as its base, with the default one first.
    pub fn bases(&self) -> Result<Vec<Branch>> {
        let snapshot = self.snapshot()?;
        let default = snapshot.default_branch();
        let mut bases: Vec<Branch> = snapshot.branches.tips.keys().cloned().collect();
        bases.retain(|branch| !snapshot.is_given_to_agents(branch));
        bases.sort_by_key(|branch| Some(branch) != default.as_ref());
        Ok(bases)
    }
}

fn branch_for(name: &str) -> Result<Branch, Problem> {
    let is_plain = name.len() <= MAX_NAME_CHARS
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter));
    if is_plain && is_number(name) {
        let message = format!("`{name}` would be taken for a submission's number");
        return Err(Code::InvalidInput.problem(message, format!("add a word, as in issue-{name}")));
    }
    if is_plain && let Ok(branch) = format!("{BRANCH_PREFIX}{name}").parse() {
        return Ok(branch);
    }
    let hint = format!(
        "use up to {MAX_NAME_CHARS} letters, digits, dots, dashes and underscores, as in fix-rounding"
    );
    Err(Code::InvalidInput.problem(format!("`{name:.80}` can't name a task"), hint))
}

pub(super) fn check_title(title: &str) -> Result<&str, Problem> {
    let title = title.trim();
    if title.is_empty() || title.contains(['\n', '\r']) || title.chars().count() > MAX_TITLE_CHARS {
        let message = format!("a title is one line, of 1 to {MAX_TITLE_CHARS} characters");
        return Err(Code::InvalidInput.problem(message, OwnerHint::MoveTitleIntoBody));
    }
    Ok(title)
}

pub(super) fn check_body(body: &str) -> Result<String, Problem> {
    if body.len() as u64 > MAX_BODY_SIZE.0 {
        let message = format!("the text is over the limit of {MAX_BODY_SIZE}");
        return Err(Code::TooLarge.problem(message, "commit it as a file, and name that"));
    }
    Ok(tidy(body))
}

/// Returns the base that the owner has named, or else the default branch, with its tip.
fn choose_base(named: Option<Branch>, snapshot: &RepoSnapshot) -> Result<(Branch, Id), Problem> {
    let tips = &snapshot.branches.tips;
    let Some(base) = named.or_else(|| snapshot.default_branch()) else {
        if tips.is_empty() {
            let message = "there is no commit to start from yet";
            return Err(Code::NotFound.problem(message, OwnerHint::MakeFirstCommit));
        }
        let message = "this repository has no default branch";
        return Err(Code::InvalidInput.problem(message, OwnerHint::NameBase));
    };
    let Some(&tip) = tips.get(&base) else {
        let message = format!("there is no local branch named {base}");
        return Err(Code::NotFound.problem(message, OwnerHint::ChooseLocalBranch));
    };
    if snapshot.is_given_to_agents(&base) {
        let message = format!("agents may write {base}, and only you may move a base");
        let hint = OwnerHint::BranchOffAgentsBranch { branch: base };
        return Err(Code::InvalidInput.problem(message, hint));
    }
    Ok((base, tip))
}
