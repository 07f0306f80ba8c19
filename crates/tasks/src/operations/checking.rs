//! Running a task's checks. It is the one way in which an agent's code runs on the owner's machine (invariant 11).

use std::path::Path;

use postern_git::files::At;
use postern_relay::{Code, OwnerHint, Quarantine, Scratch};

use super::Tasks;
use super::looks::require_consent;
use super::replaying::merged_tree;
use crate::check::{Check, CheckResult, CheckState};
use crate::entry::{Author, TaskEntry, TaskEntryKind};
use crate::error::Result;
use crate::runner::{self, CheckWatcher, Run};
use crate::store::Tested;
use crate::task::Task;

impl Tasks<'_> {
    /// Runs each check on the task merged into its base, and returns whether each passed. Held work is never run, and
    /// nor is anything that came after the owner's last look. So the task must come from [`Self::at_rest`].
    pub fn run_checks(
        &self,
        task: &Task,
        checks: &[Check],
        folder: &Path,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<Vec<bool>> {
        let hint = OwnerHint::ReadBeforeChecking { task: task.name().to_owned() };
        require_consent(task, self.consent(task)?, hint)?;
        self.run_each(task, checks, folder, watcher)
    }

    /// Runs the checks that are marked `auto` and have no result, whether or not the owner has read the task.
    pub fn run_due_checks(
        &self,
        task: &Task,
        folder: &Path,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<()> {
        let is_due =
            |result: &&CheckResult| result.check.auto && result.state == CheckState::NotRun;
        let due: Vec<Check> =
            task.checks.iter().filter(is_due).map(|result| result.check.clone()).collect();
        if !due.is_empty() {
            self.run_each(task, &due, folder, watcher)?;
        }
        Ok(())
    }

    /// Each check gets a checkout of its own under `folder`, so that none can change what the next one tests.
    fn run_each(
        &self,
        task: &Task,
        checks: &[Check],
        folder: &Path,
        watcher: &mut dyn CheckWatcher,
    ) -> Result<Vec<bool>> {
        let (_, comparison) = task.against_base()?;
        let id = match task.record.id {
            Some(id) => id,
            None => self.store.write(|| self.store.change(&task.branch, |id, _| Ok(id)))?,
        };
        let quarantine = Quarantine::for_owner(self.repository)?;
        let tested = Tested {
            tree: merged_tree(&quarantine, task)?,
            base: comparison.base,
            tip: comparison.tip,
        };
        let run_one = |check: &Check| {
            let scratch = Scratch::new(folder)?;
            let run =
                self.store.write(|| self.store.begin_check(id, check, tested, scratch.path()))?;
            watcher.started(check);
            let (checkout, temporary) =
                (scratch.path().join("checkout"), scratch.path().join("tmp"));
            quarantine.check_out(tested.tree, &checkout)?;
            std::fs::create_dir(&temporary).at(&temporary)?;
            let stopped = || {
                Code::Conflict.problem(
                    format!("{} was interrupted", check.name),
                    "it has no result; run it again",
                )
            };
            let Run { failure, log } = runner::run(check, &checkout, &temporary, watcher)
                .at(&checkout)?
                .ok_or_else(stopped)?;

            let kind = if failure.is_none() {
                TaskEntryKind::CheckPassed
            } else {
                TaskEntryKind::CheckFailed
            };
            let entry = TaskEntry {
                commit: Some(tested.tip),
                ..TaskEntry::new(Author::Owner, kind, &check.name)
            };
            self.follow_journal()?;
            let log = self.without_paths(log, scratch.path());
            self.store.write(|| {
                if self.store.end_check(run, failure.is_none(), &log)? {
                    self.store.add(id, &entry)?;
                }
                Ok(())
            })?;
            watcher.ended(check, failure.as_deref());
            Ok(failure.is_none())
        };
        checks.iter().map(run_one).collect()
    }

    /// The end of what a check printed, once it has a result.
    pub fn log_of(&self, result: &CheckResult) -> Result<Option<String>> {
        result.run.map_or(Ok(None), |run| self.store.check_log(run))
    }

    /// Compilers print whole paths, and an agent may be shown the log (invariant 7).
    fn without_paths(&self, log: String, scratch: &Path) -> String {
        let home = postern_system::folders::home().ok().filter(|home| home.parent().is_some());
        let checkout = scratch.join("checkout");
        let places = [(&*checkout, "."), (scratch, ".."), (self.repository.root(), "REPOSITORY")];
        let places = places.into_iter().chain(home.as_deref().map(|home| (home, "~")));
        places.fold(log, |log, (path, name)| log.replace(&*path.to_string_lossy(), name))
    }
}
