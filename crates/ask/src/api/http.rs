//! One request to a model's server, retried while that may help. No error holds the address or a key.
//!
//! A network failure, a 408, a 409, a 429 and a 5xx are retried up to five times. The pause is what `retry-after` asks
//! for, up to a minute, or else grows from half a second to eight. No redirect is followed, since it would take the key.

use std::time::Duration;

use postern_net::{BodyError, ClientOptions, Redirects, read_body, retry, secret_header};
use postern_text::excerpt;
use reqwest::header::{HeaderMap, HeaderValue};
use reqwest::{Response, Url};
use serde_json::Value;

use super::anthropic;
use super::endpoint::{Api, Credential, Format};
use crate::error::{Error, Result};
use crate::ledger::{Event, Ledger};
use crate::limits::{MAX_QUOTED_MESSAGE_CHARS, MAX_REPLY_SIZE, SILENCE_TIMEOUT};

const USUAL_PAUSES_IN_MILLISECONDS: [u64; 5] = [500, 1000, 2000, 4000, 8000];
/// A server that asks for a longer pause is out of quota, not busy.
const MAX_PAUSE: Duration = Duration::from_secs(60);
/// A shorter key is a local server's placeholder, and may be any word.
const MIN_SECRET_LENGTH: usize = 8;

pub struct Client<'a> {
    http: reqwest::Client,
    url: Url,
    credentials: &'a [Credential],
}

impl<'a> Client<'a> {
    pub fn new(api: &'a Api) -> Result<Self> {
        let url = request_url(api);
        let options = ClientOptions {
            headers: request_headers(api)?,
            redirects: Redirects::Never,
            time_limit: Some(SILENCE_TIMEOUT),
        };
        let http = postern_net::client(&url, options).map_err(transport_error)?;
        Ok(Self { http, url, credentials: &api.credentials })
    }

    /// Posts `body`, and returns the JSON object that comes back. Each retry is announced through `ledger`.
    pub async fn post(&self, body: &Value, ledger: &Ledger) -> Result<Value> {
        let choose_pause = |failure: &FailedAttempt, usual_pause| {
            let pause = failure.pause_before_retry(usual_pause)?;
            ledger.announce(Event::Retrying { cause: &failure.cause, pause });
            Some(pause)
        };
        let usual_pauses = USUAL_PAUSES_IN_MILLISECONDS.map(Duration::from_millis);
        let outcome = retry(&usual_pauses, || self.post_once(body), choose_pause).await;
        outcome.map_err(|failure| failure.cause)
    }

    async fn post_once(&self, body: &Value) -> std::result::Result<Value, FailedAttempt> {
        let mut response = match self.http.post(self.url.clone()).json(body).send().await {
            Ok(response) => response,
            Err(error) => {
                return Err(FailedAttempt {
                    cause: transport_error(error),
                    headers: HeaderMap::new(),
                });
            }
        };
        let reply = self.read_reply(&mut response).await;
        reply.map_err(|cause| FailedAttempt { cause, headers: response.headers().clone() })
    }

    async fn read_reply(&self, response: &mut Response) -> Result<Value> {
        let status = response.status();
        let body = match read_body(response, MAX_REPLY_SIZE).await {
            Ok(body) => body,
            Err(BodyError::TooLarge) => return Err(Error::TooLarge),
            Err(BodyError::Transfer(error)) => return Err(transport_error(error)),
        };
        let reply: Value = serde_json::from_slice(&body).unwrap_or_default();
        if !status.is_success() || !reply["error"].is_null() {
            let message = self.without_secrets(error_message(&reply, &body));
            return Err(Error::Status {
                status: status.as_u16(),
                message: excerpt(&message, MAX_QUOTED_MESSAGE_CHARS),
            });
        }
        if !reply.is_object() {
            return Err(Error::Malformed("it is not JSON"));
        }
        Ok(reply)
    }

    /// Hides our keys in a server's `message`. Proxies quote the key that they refuse.
    fn without_secrets(&self, mut message: String) -> String {
        for Credential::Key(secret) | Credential::Bearer(secret) in self.credentials {
            if secret.len() >= MIN_SECRET_LENGTH {
                message = message.replace(secret, "[key]");
            }
        }
        message
    }
}

fn request_url(api: &Api) -> Url {
    let base_path = api.base.path().trim_end_matches('/');
    let path = match api.format {
        Format::Anthropic => format!("{}/v1/messages", base_path.trim_end_matches("/v1")),
        Format::Completions => format!("{base_path}/chat/completions"),
        Format::Responses => format!("{base_path}/responses"),
    };
    let mut url = api.base.clone();
    url.set_path(&path);
    url
}

fn request_headers(api: &Api) -> Result<HeaderMap> {
    let secret = |text: &str| secret_header(text).map_err(|_| Error::BadCredential);
    let mut headers = HeaderMap::new();
    for credential in &api.credentials {
        match credential {
            Credential::Key(key) => headers.insert("x-api-key", secret(key)?),
            Credential::Bearer(token) => {
                headers.insert("authorization", secret(&format!("Bearer {token}"))?)
            }
        };
    }
    if api.format == Format::Anthropic {
        headers.insert("anthropic-version", HeaderValue::from_static(anthropic::API_VERSION));
    }
    Ok(headers)
}

/// Returns the reason in a failed reply, wherever this server puts it, or else its whole `body`.
fn error_message(reply: &Value, body: &[u8]) -> String {
    for field in [&reply["error"]["message"], &reply["error"], &reply["message"]] {
        if let Some(message) = field.as_str() {
            return message.to_owned();
        }
    }
    if body.is_empty() {
        return "no reason given".to_owned();
    }
    String::from_utf8_lossy(body).into_owned()
}

fn transport_error(error: reqwest::Error) -> Error {
    if error.is_timeout() && !error.is_connect() {
        return Error::Silent;
    }
    Error::Unreachable(error.without_url())
}

struct FailedAttempt {
    cause: Error,
    /// The reply's headers, in which the server may say whether and when to try again.
    headers: HeaderMap,
}

impl FailedAttempt {
    /// Returns how long to wait before another try, if one is worth making.
    fn pause_before_retry(&self, usual_pause: Duration) -> Option<Duration> {
        if !self.may_be_temporary() {
            return None;
        }
        let pause = self.requested_pause().unwrap_or(usual_pause);
        (pause <= MAX_PAUSE).then_some(pause)
    }

    fn may_be_temporary(&self) -> bool {
        let advice = self.header("x-should-retry");
        if advice == Some("false") {
            return false;
        }
        match self.cause {
            Error::Status { status, .. } => {
                advice == Some("true") || matches!(status, 408 | 409 | 429 | 500..)
            }
            Error::Unreachable(_) => true,
            _ => false,
        }
    }

    fn requested_pause(&self) -> Option<Duration> {
        let seconds = self.header("retry-after")?.parse().ok()?;
        Duration::try_from_secs_f64(seconds).ok()
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}
