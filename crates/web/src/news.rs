//! Telling open pages that something has changed, whichever process changed it.
//!
//! One request waits for all repositories, since a browser opens only six connections to a server.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use postern_relay::Watch;
use serde::Serialize;

use crate::failure::Failure;
use crate::site::{Site, blocking};
use crate::sites::Sites;
use crate::stamp;
use crate::views::calls::Call;

const WAIT_TIMEOUT: Duration = Duration::from_secs(25);
/// A command often makes several changes, which this lets a page show together.
const SETTLING_TIME: Duration = Duration::from_millis(50);
/// How often the stamps are taken although no file has changed.
const LOOK_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Default, Serialize)]
struct SiteNews {
    stamp: String,
    /// How many things need the owner.
    waiting: usize,
    /// Only a repository's own news lists them.
    calls: Vec<Call>,
}

#[derive(Clone, Default, Serialize)]
pub struct News {
    #[serde(flatten)]
    of_all: SiteNews,
    /// Each repository's own, by the path that its pages are under.
    sites: BTreeMap<String, SiteNews>,
}

pub struct NewsWatcher {
    sites: Arc<Sites>,
    /// A change in one repository needs no new count of the others.
    last: Mutex<News>,
    _watch: Watch,
}

impl NewsWatcher {
    pub fn new(sites: &Arc<Sites>) -> Self {
        let watched =
            sites.open().flat_map(|site| stamp::watched(site.workspace.repository())).collect();
        let changes = sites.changes.clone();
        let watch = Watch::start(watched, move || changes.send_replace(()));
        Self { sites: Arc::clone(sites), last: Mutex::default(), _watch: watch }
    }

    /// Waits until the stamp of all repositories is no longer `after`, or a while has passed.
    pub async fn wait(self: Arc<Self>, after: Option<String>) -> News {
        if let Some(after) = after {
            let change = tokio::time::timeout(WAIT_TIMEOUT, self.until_stamp_leaves(&after));
            self.sites.stopping.run_until_cancelled(change).await;
        }
        blocking(move || Ok(self.read())).await.unwrap_or_default()
    }

    async fn until_stamp_leaves(&self, known: &str) {
        let mut changes = self.sites.changes.subscribe();
        loop {
            let asked = Instant::now();
            let sites = Arc::clone(&self.sites);
            if !blocking(move || Ok(sites.stamp())).await.is_ok_and(|stamp| stamp == known) {
                break;
            }
            // With very many branches a look takes a while, so the looks are made rarer.
            tokio::time::sleep(asked.elapsed() * 20).await;
            if let Ok(Err(_)) = tokio::time::timeout(LOOK_INTERVAL, changes.changed()).await {
                break;
            }
        }
        tokio::time::sleep(SETTLING_TIME).await;
    }

    fn read(&self) -> News {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let news_of = |site: &Arc<Site>| {
            let stamp = site.stamp();
            let known = last.sites.get(&site.root).filter(|news| news.stamp == stamp).cloned();
            (site.root.clone(), known.unwrap_or_else(|| read_site(site, stamp)))
        };
        let sites: Vec<_> = self.sites.open().map(news_of).collect();
        let stamp = stamp::combined(sites.iter().map(|(_, news)| news.stamp.clone()));
        let waiting = sites.iter().map(|(_, news)| news.waiting).sum();
        *last = News {
            of_all: SiteNews { stamp, waiting, calls: Vec::new() },
            sites: sites.into_iter().collect(),
        };
        last.clone()
    }
}

fn read_site(site: &Site, stamp: String) -> SiteNews {
    let repository = site.workspace.repository().name();
    match site.workspace.inbox() {
        Ok(inbox) => {
            SiteNews { stamp, waiting: inbox.needs_you(), calls: Call::all_in(&inbox, &repository) }
        }
        Err(error) => {
            let failure = Failure::from(error);
            tracing::warn!(%repository, error = %failure.headline(), "cannot count what needs the owner");
            SiteNews { stamp, ..SiteNews::default() }
        }
    }
}
