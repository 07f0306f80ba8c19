//! Every request to a tracker: where it may go, and how long it may take.
//!
//! Redirects and next-page links are followed here rather than by `reqwest`, so that one check keeps the token
//! within the API that it was given for.

mod fetch;
mod lists;
mod reply;

use jiff::Timestamp;
use postern_net::{BodyError, ClientOptions, Redirects, read_body, secret_header};
use reqwest::header::{self, HeaderMap, HeaderValue};
use reqwest::{Method, RequestBuilder, Url};
use serde::de::DeserializeOwned;

pub use self::fetch::Caching;
use self::reply::Reply;
use crate::cache::{DiskCache, MemoryCache};
use crate::{Config, Error, Forge, Progress, Result};

const MAX_BODY_SIZE: usize = 32 << 20;

pub struct Client {
    http: reqwest::Client,
    config: Config,
    disk_cache: Option<DiskCache>,
    memory_cache: MemoryCache,
}

impl Client {
    pub fn new(config: Config) -> Result<Self> {
        let options = ClientOptions {
            headers: default_headers(&config)?,
            redirects: Redirects::Never,
            time_limit: Some(config.request_timeout),
        };
        let http = postern_net::client(&config.api, options).map_err(Error::Unreachable)?;
        let token = config.token.as_deref();
        let disk_cache = config.cache.as_ref().map(|folder| DiskCache::new(folder, token));
        Ok(Self { http, config, disk_cache, memory_cache: MemoryCache::default() })
    }

    pub fn has_token(&self) -> bool {
        self.config.token.is_some()
    }

    pub fn report_progress(&self, progress: Progress) {
        (self.config.on_progress)(progress);
    }

    /// Returns the path that every address of the API starts with.
    fn api_path(&self) -> &str {
        self.config.api.path().trim_end_matches('/')
    }

    /// Returns an address in the API. `path` must be made of checked parts. The query may hold anything.
    pub fn url(&self, path: &str, query: &[(&str, &str)]) -> Url {
        let mut url = self.config.api.clone();
        url.set_path(&format!("{}/{path}", self.api_path()));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url
    }

    /// Resolves a redirect or a next-page link in the reply from `base`. It is an error if that leads out of the API.
    fn resolve_link(&self, base: &Url, link: &str) -> Result<Url> {
        let url = base.join(link).map_err(|_| Error::Elsewhere)?;
        let is_same_origin = url.origin() == self.config.api.origin();
        let is_below_api = url.path().starts_with(&format!("{}/", self.api_path()));
        if is_same_origin && is_below_api { Ok(url) } else { Err(Error::Elsewhere) }
    }

    pub async fn get<T: DeserializeOwned>(&self, url: Url, caching: Caching) -> Result<T> {
        let fetched = self.fetch(&url, caching).await?;
        parse(&fetched.page.body)
    }

    /// Sends `fields` once. A write that failed may still have happened, so it is never retried.
    pub async fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        url: Url,
        fields: &serde_json::Value,
    ) -> Result<T> {
        let reply = self.send(self.http.request(method, url).json(fields)).await?;
        if reply.status.is_redirection() {
            return Err(Error::Rejected("the item has just moved".into()));
        }
        parse(&reply.body)
    }

    /// Sends one request and reads its whole reply. Anything but a success or a redirection is an error.
    async fn send(&self, request: RequestBuilder) -> Result<Reply> {
        let mut response = request.send().await.map_err(|error| self.network_error(error))?;
        let body = match read_body(&mut response, MAX_BODY_SIZE).await {
            Ok(body) => body,
            Err(BodyError::Transfer(error)) => return Err(self.network_error(error)),
            Err(BodyError::TooLarge) => {
                return Err(Error::Malformed(format!("it is over {} MiB", MAX_BODY_SIZE >> 20)));
            }
        };
        let reply = Reply { status: response.status(), headers: response.headers().clone(), body };
        if reply.status.is_success() || reply.status.is_redirection() {
            return Ok(reply);
        }
        let path = response.url().path();
        let path = path.strip_prefix(self.api_path()).unwrap_or(path);
        Err(reply.error(path, self.config.token.as_deref(), Timestamp::now()))
    }

    fn network_error(&self, error: reqwest::Error) -> Error {
        if error.is_timeout() {
            Error::TimedOut(self.config.request_timeout)
        } else {
            Error::Unreachable(error.without_url())
        }
    }
}

fn default_headers(config: &Config) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    if config.forge == Forge::GitHub {
        headers.insert(header::ACCEPT, HeaderValue::from_static("application/vnd.github+json"));
        headers.insert("x-github-api-version", HeaderValue::from_static("2022-11-28"));
    }
    if let Some(token) = &config.token {
        let bearer = secret_header(&format!("Bearer {token}")).map_err(|_| Error::BadToken)?;
        headers.insert(header::AUTHORIZATION, bearer);
    }
    Ok(headers)
}

/// Parses a reply's JSON. Serde's own message would quote the value, which is other people's text of any length.
fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|error| {
        if error.is_data() {
            Error::Malformed(format!("a field is missing or unusable near byte {}", error.column()))
        } else {
            Error::Malformed("it is not JSON".into())
        }
    })
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn client(api: &str) -> Client {
        Client::new(Config {
            forge: Forge::GitHub,
            api: api.parse().unwrap(),
            token: None,
            cache: None,
            request_timeout: Duration::from_millis(20),
            max_rate_limit_wait: Duration::ZERO,
            on_progress: Box::new(drop),
        })
        .unwrap()
    }

    #[test]
    fn a_link_is_followed_only_within_the_api() {
        let client = client("https://forge.example/api/v3/");
        let base = client.url("repos/a/b", &[]);
        let follow = |link| client.resolve_link(&base, link).map(String::from);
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
        let answer = client.get::<()>(client.url("user", &[]), Caching::Off).await;
        assert!(matches!(answer, Err(Error::TimedOut(_))), "{answer:?}");
    }
}
