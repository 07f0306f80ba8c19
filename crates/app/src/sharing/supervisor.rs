//! A thread that keeps one saved repository served, so that whatever holds that repository up holds up no other.
//!
//! It opens the repository, tries again while that fails, and opens it afresh when its settings change.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use postern_relay::{Event, Fingerprint, Reach, Watch, Watched};
use postern_server::tasks::TaskService;
use postern_server::transport::http::{Roster, SharedRepository};
use postern_text::quote;
use tokio::runtime::Handle;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::watch;

use super::assembly::{self, SharePlan, ToolSet};
use super::serving::UPKEEP_INTERVAL;
use crate::error::{Error, Result};
use crate::invitation;
use crate::news::{News, Reporter};
use crate::settings::Settings;
use crate::settings::saved::SavedRepository;
use crate::worker::send_if_open;
use crate::workspace::Workspace;

/// An editor may empty a file before it writes it, so a file that has changed is read only after this long.
pub const SETTLING_TIME: Duration = Duration::from_millis(250);

/// The port that all saved repositories are served on.
#[derive(Clone)]
pub struct SharedPort {
    pub roster: Roster,
    pub base_url: String,
    pub has_public_url: bool,
    pub reporter: Reporter,
    /// Each repository that is open has a receiver, until it has finished its work.
    pub in_use: watch::Sender<()>,
}

/// How the first attempt to open a repository went.
pub struct FirstOutcome {
    pub name: String,
    /// Why it isn't being served, if it isn't.
    pub problem: Option<String>,
}

/// `None` once the repository has been withdrawn, so that an opening that was under way can't put it back.
type RosterAccess = Arc<Mutex<Option<Roster>>>;

/// Dropping it ends the thread.
pub struct Supervisor {
    pub saved: SavedRepository,
    roster: RosterAccess,
    wake: Arc<Sender<()>>,
}

impl Supervisor {
    pub fn start(
        port: SharedPort,
        saved: SavedRepository,
        first_outcome: Option<UnboundedSender<FirstOutcome>>,
    ) -> Self {
        let roster = Arc::new(Mutex::new(Some(port.roster.clone())));
        let (wake, woken) = mpsc::channel();
        let wake = Arc::new(wake);
        let thread = SupervisorThread {
            reporter: port.reporter.about(&saved.name),
            runtime: Handle::current(),
            saved: saved.clone(),
            roster: Arc::clone(&roster),
            port,
            wake: Arc::downgrade(&wake),
            settings_watch: None,
            current: None,
            replaced: Vec::new(),
            problem: None,
        };
        std::thread::spawn(move || thread.run(&woken, first_outcome));
        Self { saved, roster, wake }
    }

    /// Has it look at the repository now.
    pub fn wake(&self) {
        if self.wake.send(()).is_err() {
            tracing::warn!(repository = self.saved.name, "its supervisor has ended");
        }
    }

    pub fn withdraw(self) {
        if let Some(roster) = self.roster.lock().unwrap_or_else(PoisonError::into_inner).take() {
            roster.remove(&self.saved.name);
        }
    }
}

struct SupervisorThread {
    saved: SavedRepository,
    port: SharedPort,
    roster: RosterAccess,
    reporter: Reporter,
    runtime: Handle,
    /// Weak, since the thread ends when the supervisor drops it.
    wake: Weak<Sender<()>>,
    /// It outlasts broken settings, so that mending them is noticed too.
    settings_watch: Option<Watch>,
    current: Option<OpenShare>,
    /// Those that requests may still be using.
    replaced: Vec<OpenShare>,
    /// The last one that was reported.
    problem: Option<String>,
}

/// The repository, as it was opened under one version of its settings.
struct OpenShare {
    tasks: Arc<TaskService>,
    settings_as_read: Fingerprint,
    _in_use: watch::Receiver<()>,
}

impl OpenShare {
    fn is_in_place(&self) -> bool {
        self.tasks.relay.repository().check_in_place().is_ok()
    }

    fn has_current_settings(&self) -> bool {
        Fingerprint::of_file(&Settings::path(self.tasks.relay.repository()))
            == self.settings_as_read
    }
}

impl SupervisorThread {
    fn run(mut self, woken: &Receiver<()>, first_outcome: Option<UnboundedSender<FirstOutcome>>) {
        let _span = tracing::info_span!("repository", name = %self.saved.name).entered();
        self.keep_served(first_outcome.is_some());
        if let Some(sender) = first_outcome {
            // Nobody is listening any more if this repository was too slow for the start.
            let _ = sender.send(FirstOutcome {
                name: self.saved.name.clone(),
                problem: self.problem.clone(),
            });
        }
        loop {
            let mut outcome = woken.recv_timeout(UPKEEP_INTERVAL);
            while outcome.is_ok() {
                outcome = woken.recv_timeout(SETTLING_TIME);
            }
            let is_over = outcome == Err(RecvTimeoutError::Disconnected);
            if let Some(current) = &self.current {
                current.tasks.relay.look_after();
            }
            if is_over {
                return self.with_roster(|roster| roster.remove(&self.saved.name));
            }
            self.keep_served(false);
            // Dropping one waits for any check that it is running, so that gets a thread.
            for unused in self.replaced.extract_if(.., |share| Arc::strong_count(&share.tasks) == 1)
            {
                std::thread::spawn(|| drop(unused));
            }
        }
    }

    /// `is_in_listing` says that the owner will hear of a success anyway.
    fn keep_served(&mut self, is_in_listing: bool) {
        let is_in_place = self.current.as_ref().is_some_and(OpenShare::is_in_place);
        if is_in_place && self.current.as_ref().is_some_and(OpenShare::has_current_settings) {
            return;
        }
        match self.open() {
            Ok((shared, opened)) => {
                if !is_in_listing {
                    let address = invitation::address(&self.port.base_url, &shared.name);
                    self.reporter.tell(News::NowShared { git_url: &address.git_url });
                }
                self.with_roster(|roster| roster.add(shared));
                self.replaced.extend(self.current.replace(opened));
                self.problem = None;
            }
            Err(error) => {
                // One that has moved keeps its routes, which tell agents so. Broken settings might be meant to guard more.
                if is_in_place {
                    self.with_roster(|roster| roster.remove(&self.saved.name));
                    self.replaced.extend(self.current.take());
                }
                let problem = Some(error.to_string());
                if self.problem != problem {
                    self.problem = problem;
                    self.reporter.warn(error.prefixed("it is not being shared"));
                }
            }
        }
    }

    fn with_roster(&self, change: impl FnOnce(&Roster)) {
        if let Some(roster) = &*self.roster.lock().unwrap_or_else(PoisonError::into_inner) {
            change(roster);
        }
    }

    /// The mirror is left for the first request to fill, so that an idle repository costs next to nothing.
    fn open(&mut self) -> Result<(SharedRepository, OpenShare)> {
        let workspace = Workspace::open_saved(&self.saved, &self.port.reporter)?;
        let repository = workspace.repository();
        let name = self.saved.name.clone();
        let settings_file = Settings::path(repository);
        let wake = Weak::clone(&self.wake);
        let watched = vec![Watched::File(settings_file.clone())];
        self.settings_watch = Some(Watch::start(watched, move || send_if_open(&wake, ())));
        let settings_as_read = Fingerprint::of_file(&settings_file);
        // Saving always writes them, so this may be another repository, which nobody has chosen to share.
        if settings_as_read.is_missing() {
            let hint = format!(
                "run `postern share --save` there, or `postern share --forget {}`",
                quote(&name)
            );
            return Err(Error::failed(format!(
                "{} has no saved settings",
                self.saved.path.display()
            ))
            .hint(hint));
        }
        let settings = workspace.settings()?;
        let own_public_url = settings.share.endpoint(repository).public_url;
        let exempt_paths = settings.policy.exempt_paths.clone();
        let reach = Reach {
            address: Some(invitation::address(&self.port.base_url, &name)),
            tunnel_for: None,
        };
        let plan = SharePlan { name, settings, review_flag: None, reach, tools: ToolSet::All };
        let shared = self.runtime.block_on(assembly::open(&workspace, plan))?;

        // With tokens that can't be read, it could let nobody in.
        repository.tokens().list()?;
        let paused = workspace.owner().paused_in(shared.tasks.relay.scope(), &exempt_paths)?;
        if !paused.is_empty() {
            self.reporter.tell(News::Relay(Event::Paused(&paused)));
        }
        if workspace.owner().is_busy() {
            self.reporter.warn(Error::failed(
                "it is busy: another Postern has its lock, so its agents may have to wait",
            ));
        }
        if !self.port.has_public_url
            && let Some(url) = own_public_url
        {
            self.reporter.warn(Error::failed(format!(
                "its public_url is not used here; `postern share --all --save --public-url {url}` gives all of them one"
            )));
        }
        let opened = OpenShare {
            tasks: Arc::clone(&shared.tasks),
            settings_as_read,
            _in_use: self.port.in_use.subscribe(),
        };
        Ok((shared, opened))
    }
}
