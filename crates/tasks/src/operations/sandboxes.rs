//! Each task's sandbox: where it is kept, whose turn it is there, and clearing it away.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use postern_git::Branch;
use postern_relay::{CheckoutRequest, Code, Quarantine, digest};
use postern_sandbox::{SandboxFolder, Shelf, Streams};
use postern_system::folders;

use super::Tasks;
use super::replaying::merged_tree;
use crate::check::CheckReport;
use crate::error::Result;
use crate::running::{CheckWatcher, Oversight, TaskSandbox};
use crate::task::{Task, TaskState};

const LOCK_INTERVAL: Duration = Duration::from_millis(20);
/// How long a check of a task that is over gets to notice that.
const REMOVAL_TIMEOUT: Duration = Duration::from_secs(5);
/// The owner is watching a shell's set-up, and can stop it.
const SHELL_SETUP_TIMEOUT: Duration = Duration::from_secs(24 * 3600);

impl Tasks<'_> {
    /// It is outside the repository, since build tools look for settings in the folders above them.
    pub(super) fn cache_folder(&self) -> PathBuf {
        folders::postern_cache().unwrap_or_else(|| self.repository.state_folder())
    }

    /// Returns where the sandboxes of this repository's tasks are kept.
    pub fn shelf(&self) -> Shelf {
        let name = digest([self.repository.state_folder().as_os_str().as_encoded_bytes()]);
        Shelf::at(self.cache_folder().join("sandboxes").join(&name[..16]))
    }

    /// No other task has this name, even in a later repository at the same path.
    fn sandbox_name(&self, id: i64, branch: &Branch) -> Result<String> {
        let name = digest([self.repository.lasting_id()?, branch.to_string()]);
        Ok(format!("{id}-{}", &name[..12]))
    }

    /// Returns the disk space that a task's sandbox took after its last command.
    pub fn sandbox_size(&self, task: &Task) -> Result<ByteSize> {
        let shelf = self.shelf();
        match task.record.id {
            Some(id) if shelf.path().exists() => {
                Ok(shelf.size_of(&self.sandbox_name(id, &task.branch)?))
            }
            _ => Ok(ByteSize(0)),
        }
    }

    /// Returns the task's id, which it gets now if nothing has been stored of it yet.
    pub(super) fn lasting_id_of(&self, task: &Task) -> Result<i64> {
        match task.record.id {
            Some(id) => Ok(id),
            None => self.store.write(|| self.store.change(&task.branch, |id, _| Ok(id))),
        }
    }

    /// Fails if the task has been merged, closed or removed since it was as `before`.
    pub(super) fn require_still_there(&self, id: i64, before: &Task) -> Result<()> {
        let now = self.on(&before.branch)?;
        let has_ended = matches!(now.state(), TaskState::Merged | TaskState::Closed)
            && now.state() != before.state();
        if now.record.id == Some(id) && now.tip.is_some() && !has_ended {
            return Ok(());
        }
        let message = format!("{} has been merged, closed or removed meanwhile", before.name());
        Err(Code::Conflict.problem(message, "its sandbox has been stopped, with no result").into())
    }

    /// Waits until no other check or shell has the task's sandbox.
    pub(super) fn take_turn(
        &self,
        id: i64,
        task: &Task,
        oversight: &mut Oversight,
    ) -> Result<SandboxFolder> {
        let shelf = self.shelf();
        let name = self.sandbox_name(id, &task.branch)?;
        if let Some(folder) = shelf.try_lock(&name)? {
            return Ok(folder);
        }
        oversight.watcher.waiting();
        loop {
            oversight.require_leave_to_go_on()?;
            thread::sleep(LOCK_INTERVAL);
            let Some(folder) = shelf.try_lock(&name)? else {
                continue;
            };
            oversight.require_task()?;
            return Ok(folder);
        }
    }

    /// Keeps the sandboxes within their share of the disk. Failing to is no reason to withhold a result.
    pub(super) fn trim_sandboxes(&self) {
        if let Err(error) = self.shelf().trim(self.settings.sandbox.max_disk()) {
            tracing::warn!(%error, "cannot remove an old sandbox");
        }
    }

    /// Runs `/bin/sh -c` with `words` in what a check of the task sees, joined to Postern's own streams. It opens even
    /// if the sandbox's set-up fails, since that may be what the owner has come to look into.
    pub fn run_shell(
        &self,
        task: &Task,
        words: Vec<OsString>,
        streams: Streams,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<CheckReport> {
        let quarantine = Quarantine::for_owner(self.repository)?;
        let request = self.checkout_request(task, &quarantine)?;
        let id = self.lasting_id_of(task)?;
        let require_task = || self.require_still_there(id, task);
        let mut oversight = Oversight::new(watcher, &require_task);
        let folder = self.take_turn(id, task, &mut oversight)?;
        let outcome = TaskSandbox::with(folder, &request, &self.settings.sandbox, |sandbox| {
            sandbox.set_up(SHELL_SETUP_TIMEOUT, &mut oversight)?;
            sandbox.run_attached(words, streams, &mut oversight)
        });
        self.trim_sandboxes();
        outcome
    }

    /// Describes a checkout of the task merged into its base.
    pub(super) fn checkout_request<'r>(
        &'r self,
        task: &'r Task,
        quarantine: &'r Quarantine,
    ) -> Result<CheckoutRequest<'r>> {
        let (base_branch, comparison) = task.against_base()?;
        Ok(CheckoutRequest {
            repository: self.repository,
            quarantine,
            tree: merged_tree(quarantine, task)?,
            base_branch,
            base: comparison.base,
            branch: &task.branch,
            tip: if comparison.inherited.is_empty() { Some(comparison.tip) } else { None },
        })
    }

    /// Removes the sandboxes of the tasks that are merged, closed or gone. Returns the disk space that they took.
    pub fn remove_ended_sandboxes(&self) -> Result<ByteSize> {
        let shelf = self.shelf();
        let names = shelf.names();
        if names.is_empty() {
            return Ok(ByteSize(0));
        }
        let mut in_use = HashSet::new();
        for task in self.list()? {
            if let Some(id) = task.record.id
                && matches!(task.state(), TaskState::Open | TaskState::Ready)
            {
                in_use.insert(self.sandbox_name(id, &task.branch)?);
            }
        }
        let mut freed = ByteSize(0);
        let deadline = Instant::now() + REMOVAL_TIMEOUT;
        for name in names.iter().filter(|name| !in_use.contains(*name)) {
            let size = shelf.size_of(name);
            let mut is_removed = shelf.try_removing(name)?;
            while !is_removed && Instant::now() < deadline {
                thread::sleep(LOCK_INTERVAL);
                is_removed = shelf.try_removing(name)?;
            }
            if is_removed {
                freed += size;
            }
        }
        Ok(freed)
    }
}
