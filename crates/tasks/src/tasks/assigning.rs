//! The start and the end of a task: handing it out, closing it, and clearing it away.

use bytesize::ByteSize;
use postern_git::{Branch, Id};
use postern_relay::{Code, Problem, Token, now};

use super::Tasks;
use crate::entry::{Author, Entry, Kind, tidy};
use crate::error::Result;
use crate::moment::Moment;
use crate::record::{Issue, Record};
use crate::task::{PREFIX, State, Task, is_number};

pub const LARGEST_BODY: ByteSize = ByteSize::kib(64);
const LONGEST_TITLE: usize = 300;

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
        let (branch, title, body) =
            (branch_for(name)?, check_title(&new.title)?, check_body(&new.body)?);
        let moment = self.moment(self.repository.branches()?)?;
        let is_held = moment.waiting.iter().any(|it| it.target.branch() == Some(&branch));
        if moment.branches.tips.contains_key(&branch) || is_held {
            let hint =
                format!("choose another name; `postern task show {name}` shows what is there");
            return Err(Code::Conflict.problem(format!("{branch} exists already"), hint).into());
        } else if self.store.record(&branch)?.is_some_and(|record| record.is_assigned) {
            let hint = format!(
                "run `postern prune`, after `postern task close {name}` if it wasn't merged"
            );
            return Err(Code::Conflict
                .problem(format!("there is still a task named {name}"), hint)
                .into());
        }
        let (base, start) = choose_base(new.base, &moment)?;
        // What happened on an earlier branch of this name stays with the earlier task, once any merge is noticed.
        self.follow_journal()?;
        self.store.record(&branch)?.map(|_| self.on(&branch)).transpose()?;

        let tokens = self.repository.tokens();
        let secret = tokens.add(name, Some(vec![branch.clone().into()]), None)?;
        let record = Record {
            title: Some(title.to_owned()),
            body,
            issue: new.issue,
            base: Some(base),
            is_assigned: true,
            agent: Some(name.to_owned()),
            active_at: Some(now()),
            last_tip: Some(start),
            ..Record::default()
        };
        let make = || {
            self.owner().create_branch(&branch, start)?;
            let stored = self.store.write(|| {
                self.store.retire(&branch)?;
                self.store.change(&branch, |_, blank| {
                    *blank = record;
                    Ok(())
                })
            });
            stored.inspect_err(|_| drop(self.owner().prune_branch(&branch, Some(start))))
        };
        make().inspect_err(|_| drop(tokens.revoke(name)))?;
        Ok((self.on(&branch)?, secret))
    }

    /// The branches that a task may have as its base, with the default one first.
    pub fn bases(&self) -> Result<Vec<Branch>> {
        let moment = self.moment(self.repository.branches()?)?;
        let (default, all) = (moment.default_branch(), moment.branches.tips.keys());
        let mut bases: Vec<_> = all.filter(|it| !moment.is_writable(it)).cloned().collect();
        bases.sort_by_key(|it| Some(it) != default.as_ref());
        Ok(bases)
    }

    /// Pushes to a closed task are refused. Its branch stays, and its token can still read why.
    pub fn close(&self, branch: &Branch, reason: &str) -> Result<Task> {
        let task = self.on(branch)?;
        if task.state() == State::Merged {
            let message = format!("{} is merged, so there is nothing to drop", task.name());
            return Err(Code::Conflict.problem(message, "`postern prune` clears it away").into());
        }
        self.set_closed(branch, true, Entry::new(Author::Owner, Kind::Closed, check_body(reason)?))
    }

    /// Gives the task another base. Its branch stays as it is.
    pub fn retarget(&self, branch: &Branch, base: Branch) -> Result<Task> {
        let (base, _) = choose_base(Some(base), &self.moment(self.repository.branches()?)?)?;
        self.store.write(|| {
            self.store.forget_comparison(branch)?;
            self.store.change(branch, |_, record| {
                record.base = Some(base);
                Ok(())
            })
        })?;
        self.on(branch)
    }

    pub fn reopen(&self, branch: &Branch) -> Result<Task> {
        let task = self.on(branch)?;
        if task.state() == State::Merged && !task.record.is_closed {
            let message = format!("{} is merged, not closed", task.name());
            return Err(Code::Conflict
                .problem(message, "a new commit reopens it, or hand out a new task")
                .into());
        }
        self.set_closed(branch, false, Entry::new(Author::Owner, Kind::Reopened, ""))
    }

    fn set_closed(&self, branch: &Branch, is_closed: bool, entry: Entry) -> Result<Task> {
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

    /// The merged tasks, and the closed ones whose branch is gone. A branch that no agent has had is the owner's own.
    pub fn prunable(&self) -> Result<Vec<Task>> {
        let (mut tasks, objects, tips) =
            (self.list()?, self.repository.objects(), self.repository.branches()?.tips);
        // The base may have been deleted since, with or without having been merged in its turn.
        let is_kept = |task: &Task| {
            let others =
                tips.iter().filter(|(branch, _)| **branch != task.branch).map(|(_, tip)| *tip);
            let lost = || objects.commits(task.record.merge.map(|merge| merge.commit), others);
            task.tip.is_none()
                || task.comparison.is_some()
                || lost().is_ok_and(|lost| lost.is_empty())
        };
        tasks.retain(|task| {
            let is_over = match task.state() {
                State::Merged => is_kept(task),
                State::Closed => task.tip.is_none(),
                State::Open | State::Ready => false,
            };
            is_over && task.agent().is_some() && task.held.is_empty()
        });
        Ok(tasks)
    }

    /// The name of the token that was made for a task, by `task add` or by `connect`, if that still exists.
    pub fn token_of(&self, task: &Task) -> Result<Option<String>> {
        let is_its_own =
            |it: &Token| it.is_for_tunnels || (it.name == task.name() && task.record.is_assigned);
        let mut tokens = self.repository.tokens().list()?.into_iter();
        Ok(tokens.find(|it| is_its_own(it) && it.writes_only(&task.branch)).map(|token| token.name))
    }

    /// Deletes the branch, unless it has moved or is in use, and revokes the token. The conversation stays.
    pub fn prune(&self, task: &Task) -> Result<()> {
        self.owner().prune_branch(&task.branch, task.tip)?;
        self.token_of(task)?.map(|name| self.repository.tokens().revoke(&name)).transpose()?;
        self.store.write(|| {
            self.store.change(&task.branch, |id, record| {
                (record.is_assigned, record.is_pruned) = (false, true);
                self.store.remove_runs_and_looks(id)
            })
        })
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
    if title.is_empty() || title.contains(['\n', '\r']) || title.chars().count() > LONGEST_TITLE {
        let message = format!("a title is one line, of 1 to {LONGEST_TITLE} characters");
        return Err(Code::InvalidInput.problem(message, "give the rest with --body-file"));
    }
    Ok(title)
}

fn check_body(body: &str) -> std::result::Result<String, Problem> {
    if body.len() as u64 > LARGEST_BODY.0 {
        let message = format!("the text is over the limit of {LARGEST_BODY}");
        return Err(Code::TooLarge.problem(message, "commit it as a file, and name that"));
    }
    Ok(tidy(body))
}

fn choose_base(
    named: Option<Branch>,
    moment: &Moment,
) -> std::result::Result<(Branch, Id), Problem> {
    let base = named.or_else(|| moment.default_branch()).ok_or_else(|| {
        match moment.branches.tips.is_empty() {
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
    let Some(&start) = moment.branches.tips.get(&base) else {
        let hint = "`git branch` lists them; a remote's branch needs a local one that follows it";
        return Err(Code::NotFound.problem(format!("there is no local branch named {base}"), hint));
    };
    if moment.is_writable(&base) {
        let message = format!("agents may write {base}, and only you may move a base");
        return Err(Code::InvalidInput
            .problem(message, format!("give it a branch of your own: git branch NAME {base}")));
    }
    Ok((base, start))
}
