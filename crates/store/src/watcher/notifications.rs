//! The system's notifications. A user may have only so many listeners, so all of a process's watches share one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::{OnChange, Watched};

static LISTENER: LazyLock<Option<Mutex<Listener>>> = LazyLock::new(Listener::start);
/// It has its own lock, since adding a folder waits for the thread that delivers events.
static SUBSCRIBERS: Mutex<Vec<Arc<Subscriber>>> = Mutex::new(Vec::new());

struct Listener {
    watcher: RecommendedWatcher,
    /// How many subscriptions need each folder.
    users: HashMap<PathBuf, usize>,
}

struct Subscriber {
    /// With links resolved, as events name them.
    paths: Vec<PathBuf>,
    on_change: OnChange,
}

/// One watch's share of the notifications.
pub struct Subscription {
    subscriber: Arc<Subscriber>,
    folders: Vec<PathBuf>,
    is_complete: bool,
}

impl Subscription {
    /// Returns `None` if the system gives no notifications.
    pub fn start(watched: &[Watched], on_change: OnChange) -> Option<Self> {
        let listener = LISTENER.as_ref()?;
        let mut paths = Vec::new();
        let mut folders = Vec::new();
        for target in watched.iter().filter_map(Target::of) {
            match lock(listener).add(&target.folder, target.mode) {
                Ok(()) => {
                    paths.push(target.path);
                    folders.push(target.folder);
                }
                Err(error) => tracing::debug!(%error, "a folder will be polled for changes"),
            }
        }
        let is_complete = paths.len() == watched.len();
        let subscriber = Arc::new(Subscriber { paths, on_change });
        lock(&SUBSCRIBERS).push(Arc::clone(&subscriber));
        Some(Self { subscriber, folders, is_complete })
    }

    /// Whether the system has agreed to tell of all that is watched.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        lock(&SUBSCRIBERS).retain(|other| !Arc::ptr_eq(other, &self.subscriber));
        if let Some(listener) = LISTENER.as_ref() {
            for folder in &self.folders {
                lock(listener).release(folder);
            }
        }
    }
}

/// What to ask the system for, to hear of changes at or under `path`.
struct Target {
    path: PathBuf,
    folder: PathBuf,
    mode: RecursiveMode,
}

impl Target {
    /// A file is watched through its folder, since it may be replaced. Returns `None` if the folder doesn't exist.
    fn of(watched: &Watched) -> Option<Self> {
        match watched {
            Watched::File(file) => {
                let folder = dunce::canonicalize(file.parent()?).ok()?;
                let path = folder.join(file.file_name()?);
                Some(Self { path, folder, mode: RecursiveMode::NonRecursive })
            }
            Watched::Folder(folder) => {
                let folder = dunce::canonicalize(folder).ok()?;
                Some(Self { path: folder.clone(), folder, mode: RecursiveMode::Recursive })
            }
        }
    }
}

impl Listener {
    fn start() -> Option<Mutex<Self>> {
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        match RecommendedWatcher::new(deliver, config) {
            Ok(watcher) => Some(Mutex::new(Self { watcher, users: HashMap::new() })),
            Err(error) => {
                tracing::info!(%error, "there are no notifications, so changes are polled for");
                None
            }
        }
    }

    /// It asks the system even for a folder that is in use, since another folder may have taken that one's place.
    fn add(&mut self, folder: &Path, mode: RecursiveMode) -> notify::Result<()> {
        self.watcher.watch(folder, mode)?;
        *self.users.entry(folder.to_owned()).or_default() += 1;
        Ok(())
    }

    fn release(&mut self, folder: &Path) {
        let Some(users) = self.users.get_mut(folder) else {
            return;
        };
        *users -= 1;
        if *users == 0 {
            self.users.remove(folder);
            // This fails if the folder has been deleted, which has ended its notifications already.
            let _ = self.watcher.unwatch(folder);
        }
    }
}

fn deliver(event: notify::Result<Event>) {
    let subscribers = lock(&SUBSCRIBERS).clone();
    for subscriber in subscribers {
        let is_concerned = match &event {
            Ok(event) if !event.need_rescan() => {
                event.paths.iter().any(|path| subscriber.is_concerned_by(path))
            }
            // Events have been lost, so anything may have changed.
            _ => true,
        };
        if is_concerned {
            (subscriber.on_change)();
        }
    }
}

impl Subscriber {
    /// Git writes a ref's next value to a lock file, which is no change until it is renamed.
    fn is_concerned_by(&self, changed: &Path) -> bool {
        let is_lock = changed.extension().is_some_and(|extension| extension == "lock");
        !is_lock && self.paths.iter().any(|path| changed.starts_with(path))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
