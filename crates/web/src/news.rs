//! Telling open pages that something has changed, whichever process changed it.
//!
//! One request waits for all repositories, since a browser opens only six connections to a server.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::site::{Site, blocking};
use crate::sites::Sites;
use crate::stamp;

const WAIT_TIMEOUT: Duration = Duration::from_secs(25);
const POLL_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Clone, Default, Serialize)]
struct SiteNews {
    stamp: String,
    /// How many things need the owner.
    waiting: usize,
}

#[derive(Clone, Default, Serialize)]
pub struct News {
    #[serde(flatten)]
    of_all: SiteNews,
    /// Each repository's own, by the path that its pages are under.
    sites: BTreeMap<String, SiteNews>,
}

pub struct Watcher {
    sites: Arc<Sites>,
    /// A change in one repository needs no new count of the others.
    last: Mutex<News>,
}

impl Watcher {
    pub fn new(sites: &Arc<Sites>) -> Self {
        Self { sites: Arc::clone(sites), last: Mutex::default() }
    }

    /// Waits until the stamp of all repositories is no longer `after`, or a while has passed.
    pub async fn wait(self: Arc<Self>, after: Option<String>) -> News {
        let started = Instant::now();
        while after.is_some()
            && started.elapsed() < WAIT_TIMEOUT
            && !self.sites.stopping.is_cancelled()
        {
            let asked = Instant::now();
            let sites = Arc::clone(&self.sites);
            let is_same = blocking(move || Ok(sites.stamp())).await.ok() == after;
            // With very many branches a look takes a while, so the looks are made rarer.
            tokio::time::sleep(if is_same {
                POLL_INTERVAL.max(asked.elapsed() * 20)
            } else {
                POLL_INTERVAL / 5
            })
            .await;
            if !is_same {
                break;
            }
        }
        blocking(move || Ok(self.read())).await.unwrap_or_default()
    }

    fn read(&self) -> News {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let news_of = |site: &Arc<Site>| {
            let stamp = site.stamp();
            let known = last
                .sites
                .get(&site.root)
                .filter(|news| news.stamp == stamp)
                .map(|news| news.waiting);
            let waiting = known
                .unwrap_or_else(|| site.workspace.inbox().map_or(0, |inbox| inbox.needs_you()));
            (site.root.clone(), SiteNews { stamp, waiting })
        };
        let sites: Vec<_> = self.sites.open().map(news_of).collect();
        let stamp = stamp::combined(sites.iter().map(|(_, news)| news.stamp.clone()));
        let waiting = sites.iter().map(|(_, news)| news.waiting).sum();
        *last = News { of_all: SiteNews { stamp, waiting }, sites: sites.into_iter().collect() };
        last.clone()
    }
}
