//! Each task's sandbox: where it is kept, whose turn it is there, and clearing it away.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use postern_git::Branch;
use postern_relay::{CheckoutPurpose, CheckoutRequest, Code, Quarantine, digest};
use postern_sandbox::{Purpose, SandboxFolder, SandboxStore, Streams};
use postern_system::folders;

use super::Tasks;
use super::replaying::merged_tree;
use crate::check::CheckReport;
use crate::error::Result;
use crate::running::{CheckWatcher, Supervisor, TaskSandbox};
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
    pub fn sandbox_store(&self) -> SandboxStore {
        let name = self.repository.name_in_user_folders();
        SandboxStore::of_caches(self.cache_folder().join("sandboxes").join(name))
    }

    /// Returns the `source` of every sandbox, from which a new one may take its history.
    pub(super) fn sources(&self) -> Vec<PathBuf> {
        [self.sandbox_store().sources(), self.clone_store().sources()].concat()
    }

    /// No other task has this name, even in a later repository at the same path.
    pub(super) fn sandbox_name(&self, id: i64, branch: &Branch) -> Result<String> {
        let name = digest([self.repository.lasting_id()?, branch.to_string()]);
        Ok(format!("{id}-{}", &name[..12]))
    }

    /// Returns the disk space that a task's sandboxes took when they were last used.
    pub fn sandbox_size(&self, task: &Task) -> Result<ByteSize> {
        let mut size = ByteSize(0);
        for store in [self.sandbox_store(), self.clone_store()] {
            if let Some(id) = task.record.id
                && store.path().exists()
            {
                size += store.size_of(&self.sandbox_name(id, &task.branch)?);
            }
        }
        Ok(size)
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
        let has_changed = now.state() != before.state();
        let fate = match now.state() {
            _ if now.record.id != Some(id) => "removed",
            TaskState::Merged if has_changed => "merged",
            TaskState::Closed if has_changed => "closed",
            _ if now.tip.is_none() => "removed",
            _ => return Ok(()),
        };
        let message = format!("{} has been {fate} meanwhile", before.name());
        Err(Code::Conflict
            .problem(message, "nothing more is needed: what was running for it has been stopped")
            .into())
    }

    /// Waits until no other check or shell has the task's sandbox.
    pub(super) fn take_turn(
        &self,
        id: i64,
        task: &Task,
        supervisor: &mut Supervisor,
    ) -> Result<SandboxFolder> {
        self.take_turn_in(&self.sandbox_store(), id, task, supervisor)
    }

    pub(super) fn take_turn_in(
        &self,
        sandboxes: &SandboxStore,
        id: i64,
        task: &Task,
        supervisor: &mut Supervisor,
    ) -> Result<SandboxFolder> {
        let name = self.sandbox_name(id, &task.branch)?;
        if let Some(folder) = sandboxes.try_lock(&name)? {
            return Ok(folder);
        }
        supervisor.watcher.waiting();
        loop {
            supervisor.fail_if_stopped()?;
            thread::sleep(LOCK_INTERVAL);
            let Some(folder) = sandboxes.try_lock(&name)? else {
                continue;
            };
            supervisor.require_task()?;
            return Ok(folder);
        }
    }

    /// Keeps the sandboxes within their share of the disk. Failing to is no reason to withhold a result.
    pub(super) fn trim_sandboxes(&self) {
        if let Err(error) = self.sandbox_store().trim(self.settings.sandbox.max_disk()) {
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
        let mut supervisor = Supervisor::new(watcher, &require_task);
        let folder = self.take_turn(id, task, &mut supervisor)?;
        let outcome = TaskSandbox::with(
            Purpose::Shell,
            folder,
            &request,
            &self.sources(),
            &self.settings.sandbox,
            &mut supervisor,
            |sandbox, supervisor| {
                sandbox.set_up(SHELL_SETUP_TIMEOUT, supervisor)?;
                sandbox.run_attached(words, streams, supervisor)
            },
        );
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
            purpose: CheckoutPurpose::Check,
        })
    }

    /// Removes all that the task's checks have built or left, once its sandbox is free.
    pub fn discard_sandbox(&self, task: &Task, watcher: &mut dyn CheckWatcher) -> Result<()> {
        let id = self.lasting_id_of(task)?;
        let require_task = || self.require_still_there(id, task);
        let mut supervisor = Supervisor::new(watcher, &require_task);
        Ok(self.take_turn(id, task, &mut supervisor)?.discard_changes()?)
    }

    /// Returns the sandboxes of the tasks that are over, each with its store. A closed task may be opened again, so its
    /// agent's clone stays until it is pruned.
    fn ended_sandboxes(&self) -> Result<Vec<(SandboxStore, String)>> {
        let of_checks = self.sandbox_store().names();
        let of_agents = self.clone_store().names();
        if of_checks.is_empty() && of_agents.is_empty() {
            return Ok(Vec::new());
        }
        let mut states = HashMap::new();
        for task in self.list()? {
            if let Some(id) = task.record.id {
                states.insert(self.sandbox_name(id, &task.branch)?, task.state());
            }
        }
        let mut ended = Vec::new();
        for name in of_checks {
            if !matches!(states.get(&name), Some(TaskState::Open | TaskState::Ready)) {
                ended.push((self.sandbox_store(), name));
            }
        }
        for name in of_agents {
            if !states.contains_key(&name) {
                ended.push((self.clone_store(), name));
            }
        }
        Ok(ended)
    }

    pub fn size_of_ended_sandboxes(&self) -> Result<ByteSize> {
        let ended = self.ended_sandboxes()?;
        Ok(ByteSize(ended.iter().map(|(store, name)| store.size_of(name).0).sum()))
    }

    /// Returns the disk space that they took.
    pub fn remove_ended_sandboxes(&self) -> Result<ByteSize> {
        let mut freed = ByteSize(0);
        let deadline = Instant::now() + REMOVAL_TIMEOUT;
        for (store, name) in &self.ended_sandboxes()? {
            let size = store.size_of(name);
            let mut is_removed = store.try_removing(name)?;
            while !is_removed && Instant::now() < deadline {
                thread::sleep(LOCK_INTERVAL);
                is_removed = store.try_removing(name)?;
            }
            if is_removed {
                freed += size;
            }
        }
        Ok(freed)
    }
}
