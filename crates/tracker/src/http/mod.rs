//! Every request to a tracker: where it may go, how it is retried, and how a list is read to its end.
//!
//! Redirects and next-page links are followed here rather than by `reqwest`, so that one check keeps the token
//! within the API that it was given for.

mod reply;

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use postern_net::{BodyError, ClientOptions, Redirects, read_body, retry, secret_header};
use reqwest::header::{self, HeaderMap, HeaderValue};
use reqwest::{Method, RequestBuilder, StatusCode, Url};
use serde::de::DeserializeOwned;

use crate::cache::{Disk, Page, Recent};
use crate::{Config, Error, Forge, Progress, Result};
use reply::Reply;

const BACKOFF: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
const MAX_REDIRECTS: usize = 5;
const MAX_PAGES: usize = 10_000;
const MAX_BODY: usize = 32 << 20;

/// Which earlier answer may stand in for a new one.
#[derive(Clone, Copy, PartialEq)]
pub enum Reuse {
    /// One that the tracker confirms.
    Unchanged,
    /// One from the last minute.
    Recent,
    Never,
}

pub struct Client {
    http: reqwest::Client,
    config: Config,
    disk: Option<Disk>,
    recent: Recent,
}

impl Client {
    pub fn new(config: Config) -> Result<Self> {
        let mut headers = HeaderMap::new();
        if config.forge == Forge::GitHub {
            headers.insert(header::ACCEPT, HeaderValue::from_static("application/vnd.github+json"));
            headers.insert("x-github-api-version", HeaderValue::from_static("2022-11-28"));
        }
        if let Some(token) = &config.token {
            let bearer = secret_header(&format!("Bearer {token}")).map_err(|_| Error::BadToken)?;
            headers.insert(header::AUTHORIZATION, bearer);
        }
        let options = ClientOptions {
            headers,
            redirects: Redirects::Never,
            time_limit: Some(config.time_limit),
        };
        let http = postern_net::client(&config.api, options).map_err(Error::Unreachable)?;
        let disk = config.cache.as_ref().map(|folder| Disk::new(folder, config.token.as_deref()));
        Ok(Self { http, config, disk, recent: Recent::default() })
    }

    pub fn has_token(&self) -> bool {
        self.config.token.is_some()
    }

    pub fn tell(&self, progress: Progress) {
        (self.config.on_progress)(progress);
    }

    fn root(&self) -> &str {
        self.config.api.path().trim_end_matches('/')
    }

    /// `path` must be made of checked parts. The query may hold anything.
    pub fn url(&self, path: &str, query: &[(&str, &str)]) -> Url {
        let mut url = self.config.api.clone();
        url.set_path(&format!("{}/{path}", self.root()));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url
    }

    /// The parameter that sets a page's size, and its largest value.
    fn page_size(&self) -> (&'static str, usize) {
        match self.config.forge {
            Forge::GitHub => ("per_page", 100),
            Forge::Gitea => ("limit", 50),
        }
    }

    /// As [`Self::url`], asking for the largest pages.
    pub fn list_url(&self, path: &str, query: &[(&str, &str)]) -> Url {
        let (name, size) = self.page_size();
        self.url(path, &[query, &[(name, &size.to_string())]].concat())
    }

    pub async fn get<T: DeserializeOwned>(&self, url: Url, reuse: Reuse) -> Result<T> {
        parse(&self.page(&url, reuse).await?.0.body)
    }

    /// Every row of a list.
    pub async fn all<T: DeserializeOwned>(&self, url: Url) -> Result<Vec<T>> {
        self.all_within(url, |rows: Vec<T>| rows).await
    }

    /// Every row of a list whose pages wrap their rows in an object.
    async fn all_within<P: DeserializeOwned, T>(
        &self,
        url: Url,
        rows: impl Fn(P) -> Vec<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        let keep = |page| {
            all.extend(page);
            ControlFlow::Continue(())
        };
        self.walk(url, Reuse::Unchanged, rows, keep).await?;
        Ok(all)
    }

    /// As [`Self::all_within`], for a list that Gitea cuts into pages without a link to the next.
    pub async fn all_unlinked<P: DeserializeOwned, T>(
        &self,
        path: &str,
        query: &[(&str, &str)],
        rows: impl Fn(P) -> Vec<T>,
    ) -> Result<Vec<T>> {
        if self.config.forge == Forge::GitHub {
            return self.all_within(self.list_url(path, query), rows).await;
        }
        let mut all = Vec::new();
        // A short page isn't the last, since a site may lower the page size.
        for number in 1..=MAX_PAGES {
            let url = self.list_url(path, &[query, &[("page", &number.to_string())]].concat());
            let found = rows(self.get(url, Reuse::Unchanged).await?);
            if found.is_empty() {
                return Ok(all);
            }
            all.extend(found);
        }
        Err(Error::Malformed("its pages never end".into()))
    }

    /// Hands each page's rows to `take` until it breaks. Returns whether the list was read to its end.
    pub async fn walk<P: DeserializeOwned, T>(
        &self,
        mut url: Url,
        reuse: Reuse,
        rows: impl Fn(P) -> Vec<T>,
        mut take: impl FnMut(Vec<T>) -> ControlFlow<()>,
    ) -> Result<bool> {
        let mut seen = HashSet::new();
        while seen.insert(url.clone()) && seen.len() <= MAX_PAGES {
            let (mut page, confirmed) = self.page(&url, reuse).await?;
            let mut found = rows(parse(&page.body)?);
            // An ETag covers only the body, so a full last page stays "unchanged" when another follows it.
            if confirmed && page.next.is_none() && found.len() == self.page_size().1 {
                (page, _) = self.page(&url, Reuse::Never).await?;
                found = rows(parse(&page.body)?);
            }
            let flow = take(found);
            match page.next {
                None => return Ok(true),
                Some(_) if flow.is_break() => return Ok(false),
                Some(next) => url = self.follow(&url, &next)?,
            }
        }
        Err(Error::Malformed("its pages never end".into()))
    }

    /// Sends `body` once. A write that failed may still have happened, so it is never retried.
    pub async fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        url: Url,
        body: &str,
    ) -> Result<T> {
        let request = self.http.request(method, url).json(&serde_json::json!({ "body": body }));
        let reply = self.exchange(request).await?;
        if reply.status.is_redirection() {
            return Err(Error::Rejected("the item has just moved".into()));
        }
        parse(&reply.body)
    }

    /// A page, and whether it came from the disk.
    async fn page(&self, url: &Url, reuse: Reuse) -> Result<(Page, bool)> {
        if reuse != Reuse::Recent {
            return self.fetch(url.clone(), reuse).await;
        }
        if let Some(page) = self.recent.load(url.as_str(), Instant::now()) {
            return Ok((page, false));
        }
        let fetched = self.fetch(url.clone(), reuse).await?;
        self.recent.store(url.as_str(), &fetched.0, Instant::now());
        Ok(fetched)
    }

    async fn fetch(&self, mut url: Url, reuse: Reuse) -> Result<(Page, bool)> {
        for _ in 0..=MAX_REDIRECTS {
            let disk = self.disk.as_ref().filter(|_| reuse == Reuse::Unchanged);
            let cached = disk.and_then(|disk| disk.load(url.as_str()));
            let reply = self.get_patiently(&url, cached.as_ref().map(|(etag, _)| &**etag)).await?;
            let next = reply.next_link();
            if let (StatusCode::NOT_MODIFIED, Some((_, page))) = (reply.status, cached) {
                return Ok((Page { next: next.or(page.next), body: page.body }, true));
            }
            if reply.status.is_redirection() {
                url = self.follow(&url, reply.header("location").ok_or(Error::Elsewhere)?)?;
                continue;
            }
            let etag = reply.header("etag").map(str::to_owned);
            let page = Page { body: reply.body, next };
            if let (Some(disk), Some(etag)) = (disk, etag) {
                // A full or read-only disk costs quota, and nothing else.
                let _ = disk.store(url.as_str(), &etag, &page);
            }
            return Ok((page, false));
        }
        Err(Error::Malformed("it redirects without end".into()))
    }

    fn follow(&self, from: &Url, link: &str) -> Result<Url> {
        let within = |url: &Url| {
            url.origin() == self.config.api.origin()
                && url.path().strip_prefix(self.root()).is_some_and(|rest| rest.starts_with('/'))
        };
        from.join(link).ok().filter(within).ok_or(Error::Elsewhere)
    }

    /// Tries again after a failure that may pass, and after a rate limit that ends soon.
    async fn get_patiently(&self, url: &Url, etag: Option<&str>) -> Result<Reply> {
        let attempt = || {
            let mut request = self.http.get(url.clone());
            if let Some(etag) = etag {
                request = request.header(header::IF_NONE_MATCH, etag);
            }
            self.exchange(request)
        };
        let mut patience = self.config.patience;
        let choose_pause = |error: &Error, usual| match error {
            Error::Server(_) | Error::Unreachable(_) | Error::TimedOut(_) => Some(usual),
            Error::RateLimited { until } => {
                let left = Timestamp::now().duration_until(*until);
                let pause = Duration::try_from(left).unwrap_or_default().max(usual);
                patience = patience.checked_sub(pause)?;
                self.tell(Progress::Waiting(pause));
                Some(pause)
            }
            _ => None,
        };
        retry(&BACKOFF, attempt, choose_pause).await
    }

    /// One request and its whole answer, which is a success or a redirection.
    async fn exchange(&self, request: RequestBuilder) -> Result<Reply> {
        let failed = |error: reqwest::Error| match error.is_timeout() {
            true => Error::TimedOut(self.config.time_limit),
            false => Error::Unreachable(error.without_url()),
        };
        let mut response = request.send().await.map_err(failed)?;
        let body = read_body(&mut response, MAX_BODY).await.map_err(|error| match error {
            BodyError::TooLarge => Error::Malformed(format!("it is over {} MiB", MAX_BODY >> 20)),
            BodyError::Transfer(error) => failed(error),
        })?;
        let reply = Reply { status: response.status(), headers: response.headers().clone(), body };
        if reply.status.is_success() || reply.status.is_redirection() {
            return Ok(reply);
        }
        let path = response.url().path();
        let what = path.strip_prefix(self.root()).unwrap_or(path);
        Err(reply.error(what, self.config.token.as_deref(), Timestamp::now()))
    }
}

/// Serde's own message would quote the value, which is other people's text of any length.
fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|error| {
        Error::Malformed(match error.is_data() {
            true => format!("a field is missing or unusable near byte {}", error.column()),
            false => "it is not JSON".to_owned(),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn client(api: &str) -> Client {
        Client::new(Config {
            forge: Forge::GitHub,
            api: api.parse().unwrap(),
            token: None,
            cache: None,
            time_limit: Duration::from_millis(20),
            patience: Duration::ZERO,
            on_progress: Box::new(drop),
        })
        .unwrap()
    }

    #[test]
    fn a_link_is_followed_only_within_the_api() {
        let client = client("https://forge.example/api/v3/");
        let follow = |link| client.follow(&client.url("repos/a/b", &[]), link).map(String::from);
        assert_eq!(follow("/api/v3/x?y").unwrap(), "https://forge.example/api/v3/x?y");
        for link in [
            "http://forge.example/api/v3/x",
            "https://forge.example:444/api/v3/x",
            "//other.example/api/v3/x",
            "/api/v30/x",
            "/api/v3/../../login",
        ] {
            assert!(matches!(follow(link), Err(Error::Elsewhere)), "{link}");
        }
    }

    #[tokio::test]
    async fn a_tracker_that_never_answers_is_given_up_on() {
        let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let client = client(&format!("http://{}", silent.local_addr().unwrap()));
        let answer = client.get::<()>(client.url("user", &[]), Reuse::Never).await;
        assert!(matches!(answer, Err(Error::TimedOut(_))), "{answer:?}");
    }
}
