//! One request to a model's server, retried while that may help. No error holds the address or a key.

use std::time::Duration;

use postern_net::{BodyError, ClientOptions, Redirects, read_body, retry, secret_header};
use postern_text::excerpt;
use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Response, Url};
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
            headers.insert(name, secret_header(&value).map_err(|_| Error::BadCredential)?);
        }
        let (mut url, root) = (api.base.clone(), api.base.path().trim_end_matches('/'));
        match api.format {
            Format::Anthropic => {
                headers.insert("anthropic-version", HeaderValue::from_static(anthropic::VERSION));
                url.set_path(&format!("{}/v1/messages", root.trim_end_matches("/v1")));
            }
            Format::Completions => url.set_path(&format!("{root}/chat/completions")),
            Format::Responses => url.set_path(&format!("{root}/responses")),
        }
        let options =
            ClientOptions { headers, redirects: Redirects::Never, time_limit: Some(SILENCE_LIMIT) };
        let http = postern_net::client(&url, options).map_err(lost)?;
        Ok(Self { http, url, credentials: &api.credentials })
    }

    pub async fn post(&self, body: &Value, ledger: &Ledger) -> Result<Value> {
        // A failure carries the reply's headers, in which the server may say whether and when to try again.
        let attempt = || async {
            let sent = self.http.post(self.url.clone()).json(body).send().await;
            let mut response = sent.map_err(|error| (lost(error), HeaderMap::new()))?;
            self.read(&mut response).await.map_err(|cause| (cause, response.headers().clone()))
        };
        let choose_pause = |(cause, advice): &(Error, HeaderMap), usual| {
            pause(cause, advice, usual)
                .inspect(|&pause| ledger.tell(Event::Retrying { cause, pause }))
        };
        let pauses = BACKOFF_MILLIS.map(Duration::from_millis);
        retry(&pauses, attempt, choose_pause).await.map_err(|(cause, _)| cause)
    }

    async fn read(&self, response: &mut Response) -> Result<Value> {
        let status = response.status();
        let body = read_body(response, REPLY_LIMIT).await.map_err(|error| match error {
            BodyError::TooLarge => Error::TooLarge,
            BodyError::Transfer(error) => lost(error),
        })?;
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
