//! A thread that keeps one saved repository served, so that whatever holds that repository up holds up no other.
//!
//! It opens the repository, tries again while that fails, and opens it afresh when its settings change.

use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use postern_relay::{Owner, Reach};
use postern_server::tasks::TaskService;
use postern_server::transport::http::{Roster, SharedRepository};
use postern_text::quote;
use tokio::runtime::Handle;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::watch;

use crate::error::{Error, Result};
use crate::label::Label;
use crate::settings::Settings;
use crate::settings::saved::Saved;
use crate::sharing::{self, UPKEEP_INTERVAL};
use crate::{invitation, secrets};

/// What all keepers serve on.
#[derive(Clone)]
pub struct Site {
    pub roster: Roster,
    pub base_url: String,
    pub has_public_url: bool,
    /// Each repository that is open has a receiver, until it has finished its work.
    pub in_use: watch::Sender<()>,
}

/// It is told a repository's name, and why that isn't being served if it isn't.
type FirstOutcome = UnboundedSender<(String, Option<String>)>;
/// `None` once the repository has been withdrawn, so that an opening that was under way can't put it back.
type Place = Arc<Mutex<Option<Roster>>>;

/// Dropping it ends the thread.
pub struct Keeper {
    pub saved: Saved,
    place: Place,
    wake: Sender<()>,
}

impl Keeper {
    pub fn start(site: Site, saved: Saved, first_outcome: Option<FirstOutcome>) -> Self {
        let (place, (wake, woken)) =
            (Arc::new(Mutex::new(Some(site.roster.clone()))), mpsc::channel());
        let keeping = Keeping {
            label: Label::of(&saved.name),
            runtime: Handle::current(),
            saved: saved.clone(),
            place: Arc::clone(&place),
            site,
            served: None,
            replaced: Vec::new(),
            problem: None,
        };
        std::thread::spawn(move || keeping.run(&woken, first_outcome));
        Self { saved, place, wake }
    }

    /// Has it look at the repository now.
    pub fn wake(&self) {
        let _ = self.wake.send(());
    }

    pub fn withdraw(self) {
        let roster = self.place.lock().unwrap_or_else(PoisonError::into_inner).take();
        roster.inspect(|roster| roster.remove(&self.saved.name));
    }
}

pub fn changed_at(file: &Path) -> Option<SystemTime> {
    file.metadata().and_then(|it| it.modified()).ok()
}

struct Keeping {
    saved: Saved,
    site: Site,
    place: Place,
    label: Label,
    runtime: Handle,
    served: Option<Served>,
    /// Those that requests may still be using. Dropping one waits for any check that it is running, so that gets a thread.
    replaced: Vec<Served>,
    /// The last one that was reported.
    problem: Option<String>,
}

struct Served {
    tasks: Arc<TaskService>,
    settings_changed_at: Option<SystemTime>,
    _in_use: watch::Receiver<()>,
}

impl Keeping {
    fn run(mut self, woken: &Receiver<()>, mut first_outcome: Option<FirstOutcome>) {
        loop {
            self.keep_served(first_outcome.is_some());
            first_outcome.take().map(|it| it.send((self.saved.name.clone(), self.problem.clone())));
            for unused in self.replaced.extract_if(.., |it| Arc::strong_count(&it.tasks) == 1) {
                std::thread::spawn(|| drop(unused));
            }
            let is_over =
                woken.recv_timeout(UPKEEP_INTERVAL) == Err(RecvTimeoutError::Disconnected);
            self.served.iter().for_each(|it| it.tasks.relay.look_after());
            if is_over {
                return self.with_roster(|roster| roster.remove(&self.saved.name));
            }
        }
    }

    fn keep_served(&mut self, is_in_banner: bool) {
        let repository = self.served.as_ref().map(|it| it.tasks.relay.repository());
        let is_in_place = repository.is_some_and(|it| it.check_in_place().is_ok());
        let settings_changed_at = repository.map(|it| changed_at(&Settings::path(it)));
        if is_in_place
            && settings_changed_at == self.served.as_ref().map(|it| it.settings_changed_at)
        {
            return;
        }
        match self.open() {
            Ok((shared, served)) => {
                if !is_in_banner {
                    let url = invitation::address(&self.site.base_url, &shared.name).git_url;
                    self.label
                        .note(format_args!("sharing at {url}, under its settings as they are now"));
                }
                self.with_roster(|roster| roster.add(shared));
                self.replaced.extend(self.served.replace(served));
                self.problem = None;
            }
            Err(error) => {
                // One that has moved keeps its routes, which tell agents so. Broken settings might be meant to guard more.
                if is_in_place {
                    self.with_roster(|roster| roster.remove(&self.saved.name));
                    self.replaced.extend(self.served.take());
                }
                if self.problem.replace(error.to_string()) != self.problem {
                    let message = format!("it is not being shared: {}", error.message);
                    self.label.report_as_warning(Error { message, ..error });
                }
            }
        }
    }

    fn with_roster(&self, change: impl FnOnce(&Roster)) {
        self.place.lock().unwrap_or_else(PoisonError::into_inner).as_ref().map(change);
    }

    /// The mirror is left for the first request to fill, so that an idle repository costs next to nothing.
    fn open(&self) -> Result<(SharedRepository, Served)> {
        let (repository, name) = (self.saved.open()?, self.saved.name.clone());
        let settings_changed_at = changed_at(&Settings::path(&repository));
        // Saving always writes them, so this may be another repository, which nobody has chosen to share.
        if settings_changed_at.is_none() {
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
        let settings = Settings::load(&repository)?;
        let own_url = settings.share.endpoint(&repository).public_url;
        let exempt_paths = settings.policy.exempt_paths.clone();
        let reach = Reach {
            address: Some(invitation::address(&self.site.base_url, &name)),
            tunnel_for: None,
        };
        let shared =
            self.runtime.block_on(sharing::open(repository, settings, name, reach, &self.label))?;

        let repository = shared.tasks.relay.repository();
        repository.tokens().list()?;
        let paused = Owner::of(repository).paused_in(shared.tasks.relay.scope(), &exempt_paths)?;
        if !paused.is_empty() {
            self.label.report_as_warning(secrets::as_warning(&paused));
        }
        if Owner::of(repository).is_busy() {
            self.label
                .warn("it is busy: another Postern has its lock, so its agents may have to wait");
        }
        if let Some(url) = own_url.filter(|_| !self.site.has_public_url) {
            self.label.warn(format_args!(
                "its public_url is not used here; `postern share --all --save --public-url {url}` gives all of them one"
            ));
        }
        let tasks = Arc::clone(&shared.tasks);
        Ok((shared, Served { tasks, settings_changed_at, _in_use: self.site.in_use.subscribe() }))
    }
}
