//! One sandbox: its folder, all that it sees of the owner's, and the commands that are run in it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use postern_system::folders;

use crate::bubblewrap::Bubblewrap;
use crate::copies::{self, WantedCopy};
use crate::disk_watch::DiskWatch;
use crate::error::{At, Error, Result};
use crate::folder::{Keeping, SandboxFolder};
use crate::hosts::AllowedHost;
use crate::instruction::{CommandInstruction, Instruction, Streams};
use crate::lacks::{Evidence, Lack};
use crate::layout::{Layout, Mount, Route};
use crate::process::{Door, Process};
use crate::settings::SandboxSettings;
use crate::surroundings::Surroundings;
use crate::toolchains::{ToolchainReport, Toolchains};
use crate::{files, system, variables};

/// Where commands and jobs see the folder's `source`.
pub const SOURCE: &str = "/run/postern/source";
/// A job sees the checkout here. At the owner's path, a folder of the `PATH` could be in it.
pub const CHECKOUT_IN_JOBS: &str = "/run/postern/checkout";
pub const PRIVATE_IN_JOBS: &str = "/run/postern/private";

/// The owner's folders that a sandbox stands in for. No path here has a link in it.
pub struct OwnersProject {
    /// The sandbox has its own checkout at this path.
    pub root: PathBuf,
    /// The folders of which a sandbox must see nothing, even if it sees one above them. `root` is among them.
    pub private: Vec<PathBuf>,
}

/// Where an agent's sandbox has a listener that the caller serves.
pub const GATE_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 17879);

/// An agent's command, and what it gets beyond a check.
pub struct AgentLaunch {
    /// What follows `/bin/sh -c`.
    pub words: Vec<OsString>,
    pub variables: Vec<(String, String)>,
    /// Each with its text. They are under `/run/postern`, and so go with the sandbox.
    pub files: Vec<(&'static str, String)>,
    pub shared_folder: Option<SharedFolder>,
    pub allowed_hosts: Vec<AllowedHost>,
}

/// A folder that several sandboxes can write.
pub struct SharedFolder {
    pub source: PathBuf,
    /// Its path from the top of the home folder.
    pub in_home: PathBuf,
}

pub struct Sandbox {
    /// Made ahead for the next command. It comes first, so that it ends before the folder is given up.
    next: Option<Process>,
    bubblewrap: Bubblewrap,
    folder: SandboxFolder,
    settings: SandboxSettings,
    surroundings: Surroundings,
    root: PathBuf,
    toolchains: Toolchains,
    /// The system and the owner's programs, which is all that a job needs of theirs.
    programs: Layout,
    /// All that a command sees.
    layout: Layout,
    has_overlays: bool,
}

impl Sandbox {
    /// Fails if this system can't make a sandbox.
    pub fn open(
        mut folder: SandboxFolder,
        project: &OwnersProject,
        settings: SandboxSettings,
    ) -> Result<Self> {
        let bubblewrap = Bubblewrap::find(&project.private)?;
        let surroundings = Surroundings::of_this_process()?;
        // Nothing else can tell what an earlier set-up has left.
        if folder.notes.setup_command.as_deref() != settings.setup() {
            if folder.keeping == Keeping::Cache {
                folder.discard_changes()?;
            }
            folder.notes.setup = None;
            folder.notes.setup_command = settings.setup().map(str::to_owned);
            folder.save_notes()?;
        }
        let mut private = project.private.clone();
        let posterns_folders = [
            folders::postern_cache(),
            folders::postern_state().ok(),
            folders::config().ok().map(|config| config.join("postern")),
        ];
        private.extend(
            posterns_folders.iter().flatten().filter_map(|path| dunce::canonicalize(path).ok()),
        );

        let mut programs = system::layout();
        let toolchains = Toolchains::add_to(&mut programs, &surroundings, &project.root, &private);
        let mut layout = programs.clone();
        for typed in settings.read_paths() {
            if let Some(route) = route_to_read(typed, &surroundings, &project.root)? {
                layout.mount_by(&route, Mount::Shown);
            }
        }
        layout.mount_by(
            &Route::to(&surroundings.home).ok_or(Error::NoHome)?,
            Mount::Writable(folder.home()),
        );
        layout.mount(&project.root, Mount::Writable(folder.checkout()));
        layout.mount(SOURCE, Mount::ReadOnly(folder.source()));
        for path in &private {
            layout.hide(path);
        }
        std::fs::create_dir_all(folder.source()).at(&folder.source())?;

        let root = project.root.clone();
        let mut sandbox = Self {
            next: None,
            bubblewrap,
            folder,
            settings,
            surroundings,
            root,
            toolchains,
            programs,
            layout,
            has_overlays: false,
        };
        sandbox.has_overlays = sandbox.overlays_work()?;
        sandbox.mount_package_caches();
        Ok(sandbox)
    }

    /// Whether overlays work depends on bubblewrap (0.11 or later), the kernel and both file systems, so only trying tells.
    fn overlays_work(&mut self) -> Result<bool> {
        let mut trial = system::core_layout();
        let caches = self.toolchains.caches.iter().map(|cache| cache.route.real.clone());
        let copies = self.settings.copied_paths().map(|path| self.root.join(path));
        let mut originals: Vec<PathBuf> = caches.chain(copies).collect();
        originals.retain(|original| original.symlink_metadata().is_ok_and(|found| found.is_dir()));
        originals.push(self.folder.source());
        for original in &originals {
            trial.mount(original, self.folder.overlay_on(original));
        }
        let subject = files::name_for(format!("{} {originals:?}", self.bubblewrap.fingerprint()));
        if let Some((tried, has_worked)) = &self.folder.notes.overlay_trial
            && *tried == subject
        {
            return Ok(*has_worked);
        }

        let has_worked = match self.try_layout(&trial) {
            Ok(()) => true,
            Err(error) => {
                tracing::info!(%error, "overlays don't work here");
                self.try_layout(&system::core_layout())?;
                false
            }
        };
        self.folder.notes.overlay_trial = Some((subject, has_worked));
        self.folder.save_notes()?;
        Ok(has_worked)
    }

    fn try_layout(&self, layout: &Layout) -> Result<()> {
        let mut instruction = self.instruction(vec![":".into()], Streams::Logged);
        instruction.folder = "/".into();
        self.make(layout)?.begin(Instruction::Run(instruction), &[], None)?.finish_job(&|| false)
    }

    fn make(&self, layout: &Layout) -> Result<Process> {
        Process::make(&self.bubblewrap, layout, self.folder.lock())
    }

    /// Without overlays, a cache can be either the owner's or writable. Downloads need it to be writable.
    fn mount_package_caches(&mut self) {
        let may_download = !self.settings.allowed_hosts().is_empty();
        for cache in &self.toolchains.caches {
            if self.has_overlays {
                self.layout.mount_by(&cache.route, self.folder.overlay_on(&cache.route.real));
            } else if cache.works_read_only && !may_download {
                self.layout.mount_by(&cache.route, Mount::Shown);
            }
        }
    }

    pub fn has_overlays(&self) -> bool {
        self.has_overlays
    }

    pub fn folder(&self) -> &SandboxFolder {
        &self.folder
    }

    /// Finds and remembers its size. No command may be running in it.
    pub fn measure(&mut self) -> Result<()> {
        self.next = None;
        self.folder.measure()
    }

    pub fn into_folder(self) -> SandboxFolder {
        drop(self.next);
        self.folder
    }

    pub fn toolchains(&self) -> &ToolchainReport {
        &self.toolchains.report
    }

    /// Gives the checkout its copies of the owner's files, and takes away those that are no longer wanted.
    pub fn update_copies(&mut self, wanted: &[WantedCopy]) -> Result<()> {
        self.next = None;
        copies::update(&mut self.folder, &mut self.layout, &self.root, wanted, self.has_overlays)
    }

    /// Returns a text that changes whenever a copy is made afresh.
    pub fn version_of_copies(&self) -> String {
        files::name_for(format!("{:?}", self.folder.notes.copies))
    }

    pub fn discard_changes(&mut self) -> Result<()> {
        self.next = None;
        self.folder.discard_changes()
    }

    /// Whether the checkout has anything at `path`.
    pub fn has_in_checkout(&self, path: &str) -> bool {
        files::metadata_within(&self.folder.checkout(), Path::new(path)).is_some()
    }

    pub fn is_set_up(&self, fingerprint: &str) -> bool {
        self.folder.notes.setup.as_deref() == Some(fingerprint)
    }

    /// Remembers the set-up that has succeeded, or that none has.
    pub fn note_setup(&mut self, fingerprint: Option<String>) -> Result<()> {
        self.folder.notes.setup = fingerprint;
        self.folder.save_notes()
    }

    /// Has Postern do `work` on the checkout with the help of `programs`, in a sandbox in which nothing of an agent's runs.
    /// The work must leave the copies where they are, since the next command's sandbox is made meanwhile.
    pub fn run_job(
        &mut self,
        work: String,
        programs: &[&str],
        must_stop: &dyn Fn() -> bool,
    ) -> Result<()> {
        let mut layout = system::core_layout();
        if !programs.iter().all(|name| self.has_same_program(&layout, name)) {
            layout = self.programs.clone();
        }
        layout.mount(SOURCE, Mount::ReadOnly(self.folder.source()));
        layout.mount(CHECKOUT_IN_JOBS, Mount::Writable(self.folder.checkout()));
        layout.mount(PRIVATE_IN_JOBS, Mount::Writable(self.folder.private()));
        let job = self.make(&layout)?;
        // A checkout that is also the home has mount points anywhere, which the work could turn into links.
        if self.next.is_none() && !self.surroundings.real_home.starts_with(&self.root) {
            self.next = Some(self.make(&self.layout)?);
        }
        job.begin(Instruction::Job(work), &[], None)?.finish_job(must_stop)
    }

    /// Whether a sandbox with this layout would run the same program of that name as the owner does, or none as they do.
    fn has_same_program(&self, layout: &Layout, name: &str) -> bool {
        let Some(path) = self.surroundings.find_program(Path::new(name)) else {
            return true;
        };
        let is_shown = |path: &Path| Route::to(path).is_some_and(|route| layout.shows(&route.real));
        is_shown(&path) && path.parent().is_some_and(is_shown)
    }

    /// Starts `/bin/sh -c` in the checkout, with `words` after that.
    pub fn start(&mut self, words: Vec<OsString>, streams: Streams) -> Result<Process> {
        let instruction = Instruction::Run(self.instruction(words, streams));
        self.next_process()?.begin(instruction, self.settings.allowed_hosts(), None)
    }

    /// As [`Self::start`], for an agent. Its sandbox has a [`Door`], and a listener at [`GATE_ADDRESS`].
    pub fn start_agent(&mut self, launch: AgentLaunch, streams: Streams) -> Result<Process> {
        let mut instruction = self.instruction(launch.words, streams);
        let variables = launch.variables.into_iter();
        instruction.variables.extend(variables.map(|(name, value)| (name.into(), value.into())));
        instruction.files.extend(launch.files.into_iter().map(|(path, text)| (path.into(), text)));
        instruction.addresses.push(GATE_ADDRESS);
        if let Some(shared) = launch.shared_folder {
            self.next = None;
            self.layout
                .mount_shared(self.surroundings.real_home.join(shared.in_home), shared.source);
        }
        let allowed = [self.settings.allowed_hosts(), &launch.allowed_hosts].concat();
        let door = self.door();
        self.next_process()?.begin(Instruction::Run(instruction), &allowed, Some(&door))
    }

    fn next_process(&mut self) -> Result<Process> {
        match self.next.take() {
            Some(made_ahead) => Ok(made_ahead),
            None => self.make(&self.layout),
        }
    }

    pub fn door(&self) -> Door {
        Door::of(self.folder.path())
    }

    /// The path of the home folder inside.
    pub fn home(&self) -> &Path {
        &self.surroundings.home
    }

    pub fn watch_disk(&self) -> DiskWatch {
        DiskWatch::new(&self.folder, self.settings.max_disk())
    }

    /// Returns what the sandbox lacks that could be why a command failed, as far as its output shows.
    pub fn lacks(&self, command: &str, output: &str, refused_hosts: &[String]) -> Vec<Lack> {
        let evidence = Evidence {
            command,
            output,
            refused_hosts,
            settings: &self.settings,
            surroundings: &self.surroundings,
            layout: &self.layout,
            variables: &self.variables(Streams::Logged),
            root: &self.root,
        };
        evidence.lacks()
    }

    fn variables(&self, streams: Streams) -> BTreeMap<OsString, OsString> {
        let mut variables = self.toolchains.variables.clone();
        variables.extend(variables::for_command(&self.surroundings, &self.settings, streams));
        variables
    }

    fn instruction(&self, words: Vec<OsString>, streams: Streams) -> CommandInstruction {
        let own_files = system::own_files().into_iter().chain(self.toolchains.own_files.clone());
        let user_name = self.surroundings.variable("USER").and_then(|name| name.to_str());
        CommandInstruction {
            words,
            folder: self.root.clone().into(),
            variables: self.variables(streams).into_iter().collect(),
            files: own_files.map(|(path, text)| (path.into(), text)).collect(),
            user_name: user_name.unwrap_or("user").to_owned(),
            home: self.surroundings.home.clone().into(),
            addresses: Vec::new(),
            streams,
        }
    }
}

/// Returns the way to a path that `read` names, unless there is nothing there.
fn route_to_read(typed: &str, surroundings: &Surroundings, root: &Path) -> Result<Option<Route>> {
    let path = surroundings.expand(typed).unwrap_or_else(|| root.join(typed));
    let Some(route) = Route::to(&path) else {
        return Ok(None);
    };
    let reason = if surroundings.real_home.starts_with(&route.real) {
        "that is all of your home folder"
    } else if route.enters(root) && !surroundings.real_home.starts_with(root) {
        "it has a checkout of its own there; `copy` brings ignored files"
    } else if ["/proc", "/dev", "/run/postern"].iter().any(|own| route.enters(Path::new(own)))
        || ["/run", "/tmp"].iter().any(|own| route.real == Path::new(own))
    {
        "it has one of its own"
    } else {
        return Ok(Some(route));
    };
    Err(Error::Unreadable { path: typed.to_owned(), reason })
}
