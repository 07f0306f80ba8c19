//! A task's sandbox, with the task's code checked out in it.

use std::ffi::OsString;
use std::io;
use std::process::ExitStatus;
use std::thread;
use std::time::Duration;

use bstr::ByteSlice;
use postern_git::checkout::{Filling, Untracked};
use postern_relay::{CheckoutRequest, CheckoutSource, MissingContent, Repository, digest};
use postern_sandbox::{
    Attachment, DiskWatch, Lack, OwnersProject, Process, Sandbox, SandboxFolder, SandboxSettings,
    Streams,
};
use postern_text::some_of;

use super::ignored;
use super::supervising::{Oversight, Supervised};
use crate::check::CheckReport;
use crate::error::Result;

/// The names of files that pin dependencies, and how the names of others end.
const LOCK_FILES: [&str; 4] = ["go.sum", "npm-shrinkwrap.json", "Package.resolved", "pylock.toml"];
const LOCK_FILE_ENDINGS: [&str; 6] =
    [".lock", ".lockb", ".lockfile", "-lock.json", ".lock.json", "-lock.yaml"];
const SHELL_TICK: Duration = Duration::from_millis(20);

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
        work: impl FnOnce(&mut Self) -> Result<T>,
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
        let outcome = prepared.check_out(request).and_then(|()| work(&mut prepared));

        let (mut folder, _) = prepared.sandbox.into_parts();
        let tidying =
            if prepared.is_too_large { folder.empty() } else { folder.measure().map(drop) };
        if let Err(error) = tidying {
            tracing::warn!(%error, "cannot tidy a sandbox");
        }
        outcome
    }

    fn check_out(&mut self, request: &CheckoutRequest) -> Result<()> {
        let copies = ignored::wanted_copies(request, self.settings, &self.source.files)?;
        self.copied_paths = copies.iter().map(|copy| copy.path.clone()).collect();
        self.sandbox.update_copies(&copies)?;
        let Err(error) = self.fill(Untracked::Remove) else {
            return Ok(());
        };
        // An earlier command may have left it in any state at all.
        tracing::info!(%error, "starting a checkout afresh");
        self.sandbox.discard_checkout()?;
        self.sandbox.update_copies(&copies)?;
        self.fill(Untracked::Remove)
    }

    fn fill(&self, untracked: Untracked) -> Result<()> {
        let filling = Filling {
            checkout: postern_sandbox::CHECKOUT_IN_JOBS.into(),
            source: postern_sandbox::SOURCE.into(),
            private: postern_sandbox::PRIVATE_IN_JOBS.into(),
            repositories: self.source.repositories.clone(),
            spared: self.copied_paths.clone(),
            untracked,
        };
        let job = serde_json::to_string(&filling)
            .map_err(|error| postern_sandbox::Error::Job(error.to_string()))?;
        Ok(self.sandbox.run_job(job)?)
    }

    /// Runs the settings' `setup`, if that is due. Returns its report if it fails.
    pub fn set_up(
        &mut self,
        timeout: Duration,
        oversight: &mut Oversight,
    ) -> Result<Option<CheckReport>> {
        let Some(command) = self.settings.setup() else {
            return Ok(None);
        };
        let lock_files =
            self.source.files.iter().filter(|file| is_lock_file(&file.path.to_str_lossy()));
        let pinned = lock_files.map(|file| format!("{} {}", file.entry.id, file.path));
        let fingerprint = digest(
            [command.to_owned(), self.repository.root().display().to_string()]
                .into_iter()
                .chain(pinned),
        );
        if self.sandbox.is_set_up(&fingerprint) {
            return Ok(None);
        }
        self.sandbox.note_setup(None)?;
        oversight.watcher.setting_up(command);
        let mut report = self.run(command, timeout, oversight)?;
        oversight.watcher.setup_ended(&report);
        if let Some(failure) = &report.failure {
            report.failure = Some(format!("in the sandbox's setup, {failure}"));
            return Ok(Some(report));
        }
        // It may have changed tracked files too, such as the lock file itself.
        self.fill(Untracked::Keep)?;
        self.sandbox.note_setup(Some(fingerprint))?;
        Ok(None)
    }

    pub fn run(
        &mut self,
        command: &str,
        timeout: Duration,
        oversight: &mut Oversight,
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
        let mut report = oversight.supervise(&mut running, output, timeout)?;
        if report.failure.is_some() {
            let refused_hosts = running.process.refused_hosts();
            report.lacks = self.sandbox.lacks(command, &report.log, &refused_hosts);
            let mentions = format!("{command}\n{}", report.log);
            report.lacks.extend(ignored::lack(
                self.repository,
                &self.sandbox,
                self.settings,
                &self.copied_paths,
                &mentions,
            ));
            report.lacks.extend(self.source.missing.iter().map(lack_of_content));
        }
        report.log = report.log.replace(&*self.repository.root().to_string_lossy(), ".");
        Ok(report)
    }

    /// Runs `/bin/sh -c` with `words`, joined to Postern's own streams. The report has no log.
    pub fn run_attached(
        &mut self,
        words: Vec<OsString>,
        streams: Streams,
        oversight: &mut Oversight,
    ) -> Result<CheckReport> {
        let mut process = self.sandbox.start(words, streams)?;
        let attachment = Attachment::to(&mut process).map_err(postern_sandbox::Error::Link)?;
        let mut running = ConfinedCommand {
            process,
            disk: self.sandbox.watch_disk(),
            is_too_large: &mut self.is_too_large,
        };
        let status = wait_while_attached(&mut running, &attachment, oversight);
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
    oversight: &mut Oversight,
) -> Result<ExitStatus> {
    let mut pause = Duration::from_micros(500);
    loop {
        if let Some(status) = running.try_wait().map_err(postern_sandbox::Error::Link)? {
            return Ok(status);
        }
        oversight.require_leave_to_go_on()?;
        running.require_within_limits()?;
        attachment.follow_size();
        thread::sleep(pause);
        pause = SHELL_TICK.min(pause + pause / 4);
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
    let filling: Filling = serde_json::from_str(job).map_err(|error| error.to_string())?;
    filling.carry_out().map_err(|error| match std::error::Error::source(&error) {
        Some(cause) => format!("{error}: {cause}"),
        None => error.to_string(),
    })
}

fn is_lock_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_pips = name.ends_with(".txt")
        && (path.contains("requirements") || name.starts_with("constraints"));
    is_pips
        || LOCK_FILES.contains(&name)
        || LOCK_FILE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn lack_of_content(missing: &MissingContent) -> Lack {
    let what = match missing {
        MissingContent::Submodule { path } => {
            format!(
                "the submodule {path}, whose commit you don't have: `git submodule update --init` or a fetch there gets it"
            )
        }
        MissingContent::LfsContent { paths } => {
            format!(
                "the LFS content of {}, which is withheld or which `git lfs fetch` has yet to get",
                some_of(paths)
            )
        }
        MissingContent::LfsProgram => "LFS content, since git-lfs is not installed".to_owned(),
    };
    Lack { what, setting: None }
}
