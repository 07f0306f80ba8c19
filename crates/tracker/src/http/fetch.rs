//! Gets one page: from a cache if it may, through redirects, and with up to three tries.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use postern_net::retry;
use reqwest::{StatusCode, Url, header};

use super::Client;
use super::reply::Reply;
use crate::cache::{DiskCache, Page};
use crate::{Error, Progress, Result};

const RETRY_PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
const MAX_REDIRECTS: usize = 5;

/// Which earlier answer may stand in for a new one.
#[derive(Clone, Copy)]
pub enum Caching {
    /// An answer on disk, if the tracker confirms that it is unchanged.
    Revalidate,
    /// An answer from the last minute, without asking the tracker.
    Recent,
    Off,
}

pub(super) struct Fetched {
    pub page: Page,
    pub is_from_disk: bool,
}

impl Client {
    pub(super) async fn fetch(&self, url: &Url, caching: Caching) -> Result<Fetched> {
        match caching {
            Caching::Revalidate => self.download(url, self.disk_cache.as_ref()).await,
            Caching::Recent => self.recall_or_download(url).await,
            Caching::Off => self.download(url, None).await,
        }
    }

    async fn recall_or_download(&self, url: &Url) -> Result<Fetched> {
        if let Some(page) = self.memory_cache.load(url.as_str(), Instant::now()) {
            return Ok(Fetched { page, is_from_disk: false });
        }
        let fetched = self.download(url, None).await?;
        self.memory_cache.store(url.as_str(), &fetched.page, Instant::now());
        Ok(fetched)
    }

    /// Asks the tracker for `url`, and follows its redirects. With a `cache`, each request is conditional.
    async fn download(&self, url: &Url, cache: Option<&DiskCache>) -> Result<Fetched> {
        let mut url = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let stored = cache.and_then(|cache| cache.load(url.as_str()));
            let stored_etag = stored.as_ref().map(|stored| stored.etag.as_str());
            let reply = self.get_with_retries(&url, stored_etag).await?;
            let next = reply.next_link();

            if reply.status == StatusCode::NOT_MODIFIED
                && let Some(stored) = stored
            {
                let page = Page { body: stored.page.body, next: next.or(stored.page.next) };
                return Ok(Fetched { page, is_from_disk: true });
            }
            if reply.status.is_redirection() {
                let location = reply.header("location").ok_or(Error::Elsewhere)?;
                url = self.resolve_link(&url, location)?;
                continue;
            }

            let etag = reply.header("etag").map(str::to_owned);
            let page = Page { body: reply.body, next };
            if let Some(cache) = cache
                && let Some(etag) = etag
            {
                // A full or read-only disk costs quota, and nothing else.
                let _ = cache.store(url.as_str(), &etag, &page);
            }
            return Ok(Fetched { page, is_from_disk: false });
        }
        Err(Error::Malformed("it redirects without end".into()))
    }

    /// Tries again after a failure that may pass, and after a rate limit that ends soon.
    async fn get_with_retries(&self, url: &Url, etag: Option<&str>) -> Result<Reply> {
        let attempt = || {
            let mut request = self.http.get(url.clone());
            if let Some(etag) = etag {
                request = request.header(header::IF_NONE_MATCH, etag);
            }
            self.send(request)
        };
        let mut wait_left = self.config.max_rate_limit_wait;
        let choose_pause = |error: &Error, usual_pause| match error {
            Error::Server(_) | Error::Unreachable(_) | Error::TimedOut(_) => Some(usual_pause),
            Error::RateLimited { until } => {
                let until_reset = Timestamp::now().duration_until(*until);
                let pause = Duration::try_from(until_reset).unwrap_or_default().max(usual_pause);
                if pause > wait_left {
                    return None;
                }
                wait_left -= pause;
                self.report_progress(Progress::Waiting(pause));
                Some(pause)
            }
            _ => None,
        };
        retry(&RETRY_PAUSES, attempt, choose_pause).await
    }
}
