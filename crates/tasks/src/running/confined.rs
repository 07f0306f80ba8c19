//! A task's sandbox, with the task's code checked out in it.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use postern_git::checkout::{CheckoutUpdate, Untracked};
use postern_relay::{CheckoutRequest, CheckoutSource, Repository};
use postern_sandbox::{OwnersProject, Purpose, Sandbox, SandboxFolder, SandboxSettings, Streams};

use super::attached::run_attached;
use super::command::ConfinedCommand;
use super::supervising::Supervisor;
use super::{dependencies, ignored, missing};
use crate::check::CheckReport;
use crate::error::{Error, Result};

pub struct TaskSandbox<'a> {
    pub(super) sandbox: Sandbox,
    repository: &'a Repository,
    settings: &'a SandboxSettings,
    source: CheckoutSource,
    pub(super) copied_paths: Vec<String>,
    /// It has been stopped for the disk that it took.
    is_too_large: bool,
}

impl<'a> TaskSandbox<'a> {
    /// Gives `work` the sandbox with the code of `request` checked out. Then, whatever came of that, it is measured.
    pub fn with<T>(
        purpose: Purpose,
        folder: SandboxFolder,
        request: &CheckoutRequest<'a>,
        neighbours: &[PathBuf],
        settings: &'a SandboxSettings,
        supervisor: &mut Supervisor,
        work: impl FnOnce(&mut Self, &mut Supervisor) -> Result<T>,
    ) -> Result<T> {
        let sandbox = open_sandbox(request.repository, folder, settings, purpose)?;
        let source = request.gather(&sandbox.folder().source(), neighbours)?;
        let mut prepared = Self::new(sandbox, request.repository, settings, source);
        let outcome =
            prepared.check_out(request, supervisor).and_then(|()| work(&mut prepared, supervisor));

        let mut folder = prepared.sandbox.into_folder();
        let tidying = if prepared.is_too_large { folder.empty() } else { folder.measure() };
        if let Err(error) = tidying {
            tracing::warn!(%error, "cannot tidy a sandbox");
        }
        outcome
    }

    pub(super) fn new(
        sandbox: Sandbox,
        repository: &'a Repository,
        settings: &'a SandboxSettings,
        source: CheckoutSource,
    ) -> Self {
        Self {
            sandbox,
            repository,
            settings,
            source,
            copied_paths: Vec::new(),
            is_too_large: false,
        }
    }

    pub(super) fn update_copies(&mut self, request: &CheckoutRequest) -> Result<()> {
        let copies = ignored::wanted_copies(request, self.settings, &self.source.files)?;
        self.copied_paths = copies.iter().map(|copy| copy.path.clone()).collect();
        Ok(self.sandbox.update_copies(&copies)?)
    }

    pub(super) fn check_out(
        &mut self,
        request: &CheckoutRequest,
        supervisor: &mut Supervisor,
    ) -> Result<()> {
        self.update_copies(request)?;
        let Err(error) = self.fill(Untracked::Remove, supervisor) else {
            return Ok(());
        };
        supervisor.fail_if_stopped()?;
        // An earlier command may have left it in any state at all.
        tracing::info!(%error, "starting a checkout afresh");
        self.sandbox.discard_changes()?;
        self.update_copies(request)?;
        self.fill(Untracked::Remove, supervisor)
    }

    fn fill(&mut self, untracked: Untracked, supervisor: &Supervisor) -> Result<()> {
        let update = CheckoutUpdate {
            checkout: postern_sandbox::CHECKOUT_IN_JOBS.into(),
            source: postern_sandbox::SOURCE.into(),
            private: postern_sandbox::PRIVATE_IN_JOBS.into(),
            repositories: self.source.repositories.clone(),
            spared: self.copied_paths.clone(),
            spared_version: self.sandbox.version_of_copies(),
            missing_submodules: self.source.missing_submodules(),
            untracked,
        };
        let folder = self.sandbox.folder();
        if update.still_stands(&folder.checkout(), &folder.private()) {
            return Ok(());
        }
        let job = serde_json::to_string(&update)
            .map_err(|error| postern_sandbox::Error::Job(error.to_string()))?;
        Ok(self
            .sandbox
            .run_job(job, &["git", "git-lfs"], &|| supervisor.watcher.wants_to_stop())?)
    }

    /// Runs the settings' `setup`, if that is due. Returns its report if it fails.
    ///
    /// Before a check, its edits to tracked files are undone. Whatever depends on the project's code belongs in the check.
    pub fn set_up(
        &mut self,
        timeout: Duration,
        supervisor: &mut Supervisor,
    ) -> Result<Option<CheckReport>> {
        let Some(command) = self.settings.setup() else {
            return Ok(None);
        };
        let fingerprint = dependencies::fingerprint(self.repository.root(), &self.source.files);
        if self.sandbox.is_set_up(&fingerprint) {
            return Ok(None);
        }
        self.sandbox.note_setup(None)?;
        supervisor.watcher.setting_up(command);
        let mut report = self.run(command, timeout, supervisor)?;
        supervisor.watcher.setup_ended(&report);
        if let Some(failure) = &report.failure {
            report.failure = Some(format!("in the sandbox's setup, {failure}"));
            return Ok(Some(report));
        }
        // It may have changed tracked files too, such as the lock file itself. Those of an agent's clone are the agent's.
        if !self.source.repositories.is_empty() {
            self.fill(Untracked::Keep, supervisor)?;
        }
        self.sandbox.note_setup(Some(fingerprint))?;
        Ok(None)
    }

    pub fn run(
        &mut self,
        command: &str,
        timeout: Duration,
        supervisor: &mut Supervisor,
    ) -> Result<CheckReport> {
        let mut process = self.sandbox.start(vec![command.into()], Streams::Logged)?;
        let output = process
            .take_output()
            .ok_or(io::ErrorKind::BrokenPipe.into())
            .map_err(postern_sandbox::Error::Link)?;
        let mut running = ConfinedCommand {
            process,
            disk: self.sandbox.watch_disk(),
            is_too_large: &mut self.is_too_large,
        };
        let mut report = supervisor.supervise(&mut running, output, timeout)?;
        if report.failure.is_some() {
            let refused_hosts = running.process.refused_hosts();
            let mentions = format!("{command}\n{}", report.log);
            report.lacks.extend(ignored::lack(
                self.repository,
                &self.sandbox,
                self.settings,
                &self.copied_paths,
                &mentions,
            ));
            report.lacks.extend(self.sandbox.lacks(command, &report.log, &refused_hosts));
        }
        report.lacks.extend(missing::lacks(&self.source));
        report.log = report.log.replace(&*self.repository.root().to_string_lossy(), ".");
        Ok(report)
    }

    /// Runs `/bin/sh -c` with `words`, joined to Postern's own streams. The report has no log.
    pub fn run_attached(
        &mut self,
        words: Vec<OsString>,
        streams: Streams,
        supervisor: &mut Supervisor,
    ) -> Result<CheckReport> {
        let process = self.sandbox.start(words, streams)?;
        run_attached(&self.sandbox, process, supervisor, &mut self.is_too_large)
    }
}

/// Fails if this system can't make a sandbox, and then says how else to serve `purpose`.
pub fn open_sandbox(
    repository: &Repository,
    folder: SandboxFolder,
    settings: &SandboxSettings,
    purpose: Purpose,
) -> Result<Sandbox> {
    let project =
        OwnersProject { root: repository.root().to_owned(), private: repository.private_folders() };
    Sandbox::open(folder, &project, settings.clone())
        .map_err(|error| Error::of_sandbox(&error, purpose))
}

/// Does, inside a sandbox, the job that fills its checkout.
pub fn fill_checkout(job: &str) -> Result<(), String> {
    let update: CheckoutUpdate = serde_json::from_str(job).map_err(|error| error.to_string())?;
    update.carry_out().map_err(|error| match std::error::Error::source(&error) {
        Some(cause) => format!("{error}: {cause}"),
        None => error.to_string(),
    })
}
