//! One request to a model's server, retried while that may help. No error holds the address or a key.

use std::time::Duration;

use postern_tracker::{excerpt, is_loopback};
use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Response, Url, redirect};
use serde_json::Value;

use super::{Api, Credential, Format, anthropic};
use crate::{Error, Event, Ledger, REPLY_LIMIT, Result, SILENCE_LIMIT};

const BACKOFF_MILLIS: [u64; 5] = [500, 1000, 2000, 4000, 8000];
/// A server that asks for a longer wait is out of quota, not busy.
const MAX_PAUSE: Duration = Duration::from_secs(60);

pub struct Client<'a> {
    http: reqwest::Client,
    url: Url,
    credentials: &'a [Credential],
}

impl<'a> Client<'a> {
    pub fn new(api: &'a Api) -> Result<Self> {
        let mut headers = HeaderMap::new();
        for credential in &api.credentials {
            let (name, value) = match credential {
                Credential::Key(key) => ("x-api-key", key.clone()),
                Credential::Bearer(token) => ("authorization", format!("Bearer {token}")),
            };
            let mut value = HeaderValue::try_from(value).map_err(|_| Error::BadCredential)?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        let (mut url, root) = (api.base.clone(), api.base.path().trim_end_matches('/'));
        match api.format {
            Format::Anthropic => {
                headers.insert("anthropic-version", HeaderValue::from_static(anthropic::VERSION));
                url.set_path(&format!("{}/v1/messages", root.trim_end_matches("/v1")));
            }
            Format::OpenAi => url.set_path(&format!("{root}/chat/completions")),
        }
        // A redirect would carry `x-api-key` to wherever it points.
        let http = reqwest::Client::builder().redirect(redirect::Policy::none());
        let http = if is_loopback(&url) { http.no_proxy() } else { http };
        let http = http.default_headers(headers).timeout(SILENCE_LIMIT).build().map_err(lost)?;
        Ok(Self { http, url, credentials: &api.credentials })
    }

    pub async fn post(&self, body: &Value, ledger: &Ledger) -> Result<Value> {
        let mut backoff = BACKOFF_MILLIS.map(Duration::from_millis).into_iter();
        loop {
            let (outcome, advice) = match self.http.post(self.url.clone()).json(body).send().await {
                Ok(response) => {
                    let advice = response.headers().clone();
                    (self.read(response).await, advice)
                }
                Err(error) => (Err(lost(error)), HeaderMap::new()),
            };
            let Err(cause) = outcome else { return outcome };
            let Some(pause) = backoff.next().and_then(|usual| pause(&cause, &advice, usual)) else {
                return Err(cause);
            };
            ledger.tell(Event::Retrying { cause: &cause, pause });
            tokio::time::sleep(pause).await;
        }
    }

    async fn read(&self, mut response: Response) -> Result<Value> {
        let (status, mut body) = (response.status(), Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(lost)? {
            body.extend(chunk);
            if body.len() > REPLY_LIMIT {
                return Err(Error::TooLarge);
            }
        }
        let reply = serde_json::from_slice::<Value>(&body).unwrap_or_default();
        if status.is_success() && reply["error"].is_null() {
            return Some(reply).filter(Value::is_object).ok_or(Error::Malformed("it is not JSON"));
        }
        let places = [&reply["error"]["message"], &reply["error"], &reply["message"]];
        let mut message = match places.into_iter().find_map(Value::as_str) {
            Some(message) => message.to_owned(),
            None if body.is_empty() => "no reason given".to_owned(),
            None => String::from_utf8_lossy(&body).into_owned(),
        };
        // Proxies quote the key that they refuse. A short one is a local server's placeholder, and may be any word.
        for Credential::Key(secret) | Credential::Bearer(secret) in self.credentials {
            if secret.len() >= 8 {
                message = message.replace(secret, "[key]");
            }
        }
        Err(Error::Status { status: status.as_u16(), message: excerpt(&message, 300) })
    }
}

fn lost(error: reqwest::Error) -> Error {
    if error.is_timeout() && !error.is_connect() {
        return Error::Silent;
    }
    Error::Unreachable(error.without_url())
}

/// How long to wait before another try, if one is worth making.
fn pause(cause: &Error, advice: &HeaderMap, usual: Duration) -> Option<Duration> {
    let header = |name| advice.get(name)?.to_str().ok();
    let may_pass = match (cause, header("x-should-retry")) {
        (Error::Status { .. }, Some("true")) => true,
        (_, Some("false")) => false,
        (Error::Status { status, .. }, _) => matches!(status, 408 | 409 | 429 | 500..),
        (cause, _) => matches!(cause, Error::Unreachable(_)),
    };
    let asked =
        header("retry-after").and_then(|it| Duration::try_from_secs_f64(it.parse().ok()?).ok());
    Some(asked.unwrap_or(usual)).filter(|pause| may_pass && *pause <= MAX_PAUSE)
}
