//! Handing a task out, giving it another base, and closing it.

use bytesize::ByteSize;
use postern_git::{Branch, CommitSet, Id, Order};
use postern_relay::{Code, Lock, Problem, Tips, Token, now};

use super::Tasks;
use crate::entry::{Author, TaskEntry, TaskEntryKind, tidy};
use crate::error::Result;
use crate::record::{Issue, TaskRecord};
use crate::repo_snapshot::RepoSnapshot;
use crate::task::{PREFIX, Task, TaskState, is_number};

pub const MAX_BODY_SIZE: ByteSize = ByteSize::kib(64);
const MAX_TITLE_CHARS: usize = 300;

#[derive(Clone)]
pub struct NewTask {
    /// `fix` or `agent/fix`.
    pub name: String,
    pub title: String,
    pub body: String,
    pub issue: Option<Issue>,
    /// `None` for the default branch.
    pub base: Option<Branch>,
}

impl Tasks<'_> {
    /// Makes the branch, and a token of the same name that writes only it. Returns the token's secret too.
    pub fn add(&self, new: NewTask) -> Result<(Task, String)> {
        let name = new.name.strip_prefix(PREFIX).unwrap_or(&new.name);
        let branch = branch_for(name)?;
        let title = check_title(&new.title)?;
        let body = check_body(&new.body)?;
        // What happened on an earlier branch of this name stays with the earlier task, once any merge is noticed.
        self.follow_journal()?;
        self.store.record(&branch)?.map(|_| self.on(&branch)).transpose()?;

        let lock = self.lock_names()?;
        let snapshot = self.snapshot(self.repository.branches()?)?;
        self.check_name_is_free(name, &branch, &snapshot)?;
        let (base, start) = choose_base(new.base, &snapshot)?;
        let shared = Tips::from([(base.clone(), start)]);
        self.owner().check_for_secrets(shared, &self.settings.exempt_paths)?;
        let record = TaskRecord {
            title: Some(title.to_owned()),
            body,
            issue: new.issue,
            base: Some(base.clone()),
            starts: CommitSet::from_iter([start]),
            is_assigned: true,
            agent: Some(name.to_owned()),
            active_at: Some(now()),
            last_tip: Some(start),
            ..TaskRecord::default()
        };

        // The branch comes last. Whenever this stops, the task is whole if that exists, and is taken back if it doesn't.
        self.store.write(|| self.store.add_pending_task(&branch, &record))?;
        let make = || -> Result<String> {
            let secret =
                self.repository.tokens().add(name, Some(vec![branch.clone().into()]), None)?;
            self.repository.bases_file().set(&branch, vec![base])?;
            self.owner().create_branch(&branch, start)?;
            self.store.write(|| self.store.confirm_pending(&branch))?;
            Ok(secret)
        };
        // If it can't be taken back now, the next command does that.
        let secret = make().inspect_err(|_| drop(self.settle_pending_tasks(&lock)))?;
        drop(lock);
        Ok((self.on(&branch)?, secret))
    }

    fn check_name_is_free(
        &self,
        name: &str,
        branch: &Branch,
        snapshot: &RepoSnapshot,
    ) -> Result<()> {
        let is_held = snapshot.waiting.iter().any(|held| held.target.branch() == Some(branch));
        let is_token = |token: &Token| token.name == name && !token.is_expired();
        let (message, hint) = if snapshot.branches.tips.contains_key(branch) || is_held {
            let hint =
                format!("choose another name; `postern task show {name}` shows what is there");
            (format!("{branch} exists already"), hint)
        } else if self.store.record(branch)?.is_some_and(|record| record.is_assigned) {
            let hint = format!(
                "run `postern prune`, after `postern task close {name}` if it wasn't merged"
            );
            (format!("there is still a task named {name}"), hint)
        } else if self.repository.tokens().list()?.iter().any(is_token) {
            let hint = format!("choose another name, or run `postern token revoke {name}` first");
            (format!("there is already a token named {name}"), hint)
        } else {
            return Ok(());
        };
        Err(Code::Conflict.problem(message, hint).into())
    }

    /// Keeps other processes from adding or pruning a task, and settles any add that was cut short.
    pub(super) fn lock_names(&self) -> Result<Lock> {
        let lock = Lock::acquire(&self.repository.state_folder().join("tasks-lock"))?;
        self.settle_pending_tasks(&lock)?;
        Ok(lock)
    }

    /// Finishes or takes back each `task add` that was cut short. With none, it costs one query.
    pub(super) fn settle_interrupted_adds(&self) -> Result<()> {
        if !self.store.pending_tasks()?.is_empty() {
            self.lock_names()?;
        }
        Ok(())
    }

    fn settle_pending_tasks(&self, _names: &Lock) -> Result<()> {
        for (branch, record) in self.store.pending_tasks()? {
            let is_made =
                match (self.owner().branches_at_rest()?.tips.get(&branch), record.last_tip) {
                    (Some(&tip), Some(start)) => self.repository.objects().contains(tip, start)?,
                    _ => false,
                };
            if is_made {
                self.store.write(|| self.store.confirm_pending(&branch))?;
                continue;
            }
            self.repository.tokens().revoke_confined_to(&branch, record.agent.as_slice())?;
            self.repository.bases_file().remove(&branch)?;
            self.store.discard_pending(&branch)?;
        }
        Ok(())
    }

    /// The branches that a task may have as its base, with the default one first.
    pub fn bases(&self) -> Result<Vec<Branch>> {
        let snapshot = self.snapshot(self.repository.branches()?)?;
        let (default, all) = (snapshot.default_branch(), snapshot.branches.tips.keys());
        let mut bases: Vec<_> =
            all.filter(|branch| !snapshot.is_given_to_agents(branch)).cloned().collect();
        bases.sort_by_key(|it| Some(it) != default.as_ref());
        Ok(bases)
    }

    /// Pushes to a closed task are refused. Its branch stays, and its token can still read why.
    pub fn close(&self, branch: &Branch, reason: &str) -> Result<Task> {
        let task = self.on(branch)?;
        if task.state() == TaskState::Merged {
            let message = format!("{} is merged, so there is nothing to drop", task.name());
            let hint = match task.kept {
                Some(kept) => format!("it stays listed, because {}", kept.reason()),
                None => "`postern prune` clears it away".to_owned(),
            };
            return Err(Code::Conflict.problem(message, hint).into());
        }
        self.set_closed(
            branch,
            true,
            TaskEntry::new(Author::Owner, TaskEntryKind::Closed, check_body(reason)?),
        )
    }

    /// Gives the task another base. Its branch stays as it is, and what that has from the old base is left out of merges.
    pub fn retarget(&self, branch: &Branch, base: Branch) -> Result<Task> {
        let task = self.on(branch)?;
        let snapshot = self.snapshot(self.repository.branches()?)?;
        let (base, base_tip) = choose_base(Some(base), &snapshot)?;
        let objects = self.repository.objects();
        let mut earlier_bases = snapshot.branches.bases.of(branch).to_vec();

        let mut starts = task.record.starts.clone();
        let old_base_tip = earlier_bases.first().and_then(|old| snapshot.branches.tips.get(old));
        if let (true, Some(tip), Some(&old)) = (starts.is_empty(), task.tip, old_base_tip) {
            starts = objects.merge_bases(old, tip, &Order::default())?.into_iter().collect();
        }
        // The branch stays as private as its history is (invariant 15).
        let is_in_new_base = |start: Id| objects.contains(base_tip, start).unwrap_or(false);
        if !starts.is_empty() && starts.iter().all(is_in_new_base) {
            earlier_bases.clear();
        }
        let default = snapshot.default_branch();
        earlier_bases.retain(|earlier| *earlier != base && Some(earlier) != default.as_ref());
        self.repository.bases_file().set(branch, [vec![base.clone()], earlier_bases].concat())?;

        self.store.write(|| {
            self.store.forget_comparison(branch)?;
            self.store.change(branch, |_, record| {
                record.base = Some(base);
                record.starts = starts;
                Ok(())
            })
        })?;
        self.on(branch)
    }

    pub fn reopen(&self, branch: &Branch) -> Result<Task> {
        let task = self.on(branch)?;
        if task.state() == TaskState::Merged && !task.record.is_closed {
            let message = format!("{} is merged, not closed", task.name());
            return Err(Code::Conflict
                .problem(message, "a new commit reopens it, or hand out a new task")
                .into());
        }
        self.set_closed(branch, false, TaskEntry::new(Author::Owner, TaskEntryKind::Reopened, ""))
    }

    fn set_closed(&self, branch: &Branch, is_closed: bool, entry: TaskEntry) -> Result<Task> {
        self.store.write(|| {
            self.store.change(branch, |id, record| {
                if record.is_closed != is_closed {
                    (record.is_closed, record.ready, record.active_at) =
                        (is_closed, None, Some(entry.at));
                    self.store.add(id, &entry)?;
                }
                Ok(())
            })
        })?;
        self.on(branch)
    }
}

fn branch_for(name: &str) -> std::result::Result<Branch, Problem> {
    let is_plain = name.len() <= 40
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    let (fault, hint) = match format!("{PREFIX}{name}").parse() {
        _ if is_plain && is_number(name) => {
            ("would be taken for a submission's number", format!("add a word, as in issue-{name}"))
        }
        Ok(branch) if is_plain => return Ok(branch),
        _ => (
            "can't name a task",
            "use up to 40 letters, digits, dots, dashes and underscores, as in fix-rounding"
                .to_owned(),
        ),
    };
    Err(Code::InvalidInput.problem(format!("`{name:.80}` {fault}"), hint))
}

fn check_title(title: &str) -> std::result::Result<&str, Problem> {
    let title = title.trim();
    if title.is_empty() || title.contains(['\n', '\r']) || title.chars().count() > MAX_TITLE_CHARS {
        let message = format!("a title is one line, of 1 to {MAX_TITLE_CHARS} characters");
        return Err(Code::InvalidInput.problem(message, "give the rest with --body-file"));
    }
    Ok(title)
}

fn check_body(body: &str) -> std::result::Result<String, Problem> {
    if body.len() as u64 > MAX_BODY_SIZE.0 {
        let message = format!("the text is over the limit of {MAX_BODY_SIZE}");
        return Err(Code::TooLarge.problem(message, "commit it as a file, and name that"));
    }
    Ok(tidy(body))
}

fn choose_base(
    named: Option<Branch>,
    snapshot: &RepoSnapshot,
) -> std::result::Result<(Branch, Id), Problem> {
    let base = named.or_else(|| snapshot.default_branch()).ok_or_else(|| {
        match snapshot.branches.tips.is_empty() {
            true => Code::NotFound.problem(
                "there is no commit to start from yet",
                "make the first one with `git commit`",
            ),
            false => Code::InvalidInput.problem(
                "this repository has no default branch",
                "name the task's base with --base",
            ),
        }
    })?;
    let Some(&start) = snapshot.branches.tips.get(&base) else {
        let hint = "`git branch` lists them; a remote's branch needs a local one that follows it";
        return Err(Code::NotFound.problem(format!("there is no local branch named {base}"), hint));
    };
    if snapshot.is_given_to_agents(&base) {
        let message = format!("agents may write {base}, and only you may move a base");
        return Err(Code::InvalidInput
            .problem(message, format!("give it a branch of your own: git branch NAME {base}")));
    }
    Ok((base, start))
}
