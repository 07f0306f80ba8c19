//! A task's sandbox, with the task's code checked out in it.

use std::ffi::OsString;
use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use postern_git::checkout::{CheckoutUpdate, Untracked};
use postern_relay::{CheckoutRequest, CheckoutSource, Repository};
use postern_sandbox::{
    Attachment, DiskWatch, OwnersProject, Process, Sandbox, SandboxFolder, SandboxSettings, Streams,
};

use super::supervising::{Supervised, Supervisor};
use super::{dependencies, ignored, missing};
use crate::check::CheckReport;
use crate::error::Result;

const SHELL_TICK: Duration = Duration::from_millis(50);

pub struct TaskSandbox<'a> {
    sandbox: Sandbox,
    repository: &'a Repository,
    settings: &'a SandboxSettings,
    source: CheckoutSource,
    copied_paths: Vec<String>,
    /// It has been stopped for the disk that it took.
    is_too_large: bool,
}

struct ConfinedCommand<'a> {
    process: Process,
    disk: DiskWatch<'a>,
    is_too_large: &'a mut bool,
}

impl<'a> TaskSandbox<'a> {
    /// Gives `work` the sandbox with the code of `request` checked out. Then, whatever came of that, it is measured.
    pub fn with<T>(
        folder: SandboxFolder,
        request: &CheckoutRequest<'a>,
        settings: &'a SandboxSettings,
        supervisor: &mut Supervisor,
        work: impl FnOnce(&mut Self, &mut Supervisor) -> Result<T>,
    ) -> Result<T> {
        let repository = request.repository;
        let sandbox = open_sandbox(repository, folder, settings)?;
        let source =
            request.gather(&sandbox.folder().source(), &sandbox.folder().neighbouring_sources())?;
        let mut prepared = Self {
            sandbox,
            repository,
            settings,
            source,
            copied_paths: Vec::new(),
            is_too_large: false,
        };
        let outcome =
            prepared.check_out(request, supervisor).and_then(|()| work(&mut prepared, supervisor));

        let mut folder = prepared.sandbox.into_folder();
        let tidying = if prepared.is_too_large { folder.empty() } else { folder.measure() };
        if let Err(error) = tidying {
            tracing::warn!(%error, "cannot tidy a sandbox");
        }
        outcome
    }

    fn check_out(&mut self, request: &CheckoutRequest, supervisor: &mut Supervisor) -> Result<()> {
        let copies = ignored::wanted_copies(request, self.settings, &self.source.files)?;
        self.copied_paths = copies.iter().map(|copy| copy.path.clone()).collect();
        self.sandbox.update_copies(&copies)?;
        let Err(error) = self.fill(Untracked::Remove, supervisor) else {
            return Ok(());
        };
        supervisor.fail_if_stopped()?;
        // An earlier command may have left it in any state at all.
        tracing::info!(%error, "starting a checkout afresh");
        self.sandbox.discard_changes()?;
        self.sandbox.update_copies(&copies)?;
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
        // It may have changed tracked files too, such as the lock file itself.
        self.fill(Untracked::Keep, supervisor)?;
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
        let mut process = self.sandbox.start(words, streams)?;
        let attachment = Attachment::to(&mut process).map_err(postern_sandbox::Error::Link)?;
        let mut running = ConfinedCommand {
            process,
            disk: self.sandbox.watch_disk(),
            is_too_large: &mut self.is_too_large,
        };
        let status = wait_while_attached(&mut running, &attachment, supervisor);
        running.end();
        drop(attachment);
        let status = status?;
        let refused_hosts = running.process.refused_hosts();
        Ok(CheckReport {
            failure: if status.success() { None } else { Some(status.to_string()) },
            log: String::new(),
            lacks: self.sandbox.lacks("", "", &refused_hosts),
        })
    }
}

fn wait_while_attached(
    running: &mut ConfinedCommand,
    attachment: &Attachment,
    supervisor: &mut Supervisor,
) -> Result<ExitStatus> {
    loop {
        if let Some(status) =
            running.process.wait_at_most(SHELL_TICK).map_err(postern_sandbox::Error::Link)?
        {
            return Ok(status);
        }
        supervisor.fail_if_stopped()?;
        running.require_within_limits()?;
        attachment.follow_size();
    }
}

impl Supervised for ConfinedCommand<'_> {
    fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.process.try_wait()
    }

    fn end(&mut self) {
        self.process.end();
    }

    fn require_within_limits(&mut self) -> Result<()> {
        let outcome = self.disk.look();
        *self.is_too_large = outcome.is_err();
        Ok(outcome?)
    }
}

/// Fails if this system can't make a sandbox.
pub fn open_sandbox(
    repository: &Repository,
    folder: SandboxFolder,
    settings: &SandboxSettings,
) -> Result<Sandbox> {
    let project =
        OwnersProject { root: repository.root().to_owned(), private: repository.private_folders() };
    Ok(Sandbox::open(folder, &project, settings.clone())?)
}

/// Does, inside a sandbox, the job that fills its checkout.
pub fn fill_checkout(job: &str) -> Result<(), String> {
    let update: CheckoutUpdate = serde_json::from_str(job).map_err(|error| error.to_string())?;
    update.carry_out().map_err(|error| match std::error::Error::source(&error) {
        Some(cause) => format!("{error}: {cause}"),
        None => error.to_string(),
    })
}
