//! Which server to reach, and how.

use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName};

use crate::{Event, Feature, LogLevel, Protocol, Responder, Root};

/// The server to connect to.
pub enum Target {
    Program(Program),
    Endpoint(Endpoint),
}

/// A server to start as a child, and speak to on its stdin and stdout.
pub struct Program {
    pub path: OsString,
    pub args: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
    /// Whether `env` adds to this process's environment, or is all that the child gets.
    pub inherits_env: bool,
    pub folder: Option<PathBuf>,
}

impl Program {
    pub fn new(path: impl Into<OsString>, args: impl IntoIterator<Item: Into<OsString>>) -> Self {
        let args = args.into_iter().map(Into::into).collect();
        Self { path: path.into(), args, env: Vec::new(), inherits_env: true, folder: None }
    }
}

/// A Streamable HTTP server.
pub struct Endpoint {
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
}

impl Endpoint {
    pub fn new(url: &str) -> Result<Self, String> {
        match Url::parse(url) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => {
                Ok(Self { url, headers: HeaderMap::new() })
            }
            _ => Err("the server's address is not an http:// or https:// URL".to_owned()),
        }
    }

    /// Sets a header for every request. An error quotes neither part, since either may hold a token.
    pub fn set_header(&mut self, name: &str, value: &str) -> Result<(), String> {
        let name = HeaderName::from_str(name.trim())
            .map_err(|_| "a header's name has a character that HTTP forbids")?;
        let value = postern_net::secret_header(value.trim())
            .map_err(|_| format!("the {name} header has a character that HTTP forbids"))?;
        self.headers.insert(name, value);
        Ok(())
    }
}

#[derive(Clone)]
pub struct Options {
    pub protocol: Protocol,
    /// How long each answer may take. The first includes the server's start. Time spent in the `responder` isn't counted.
    pub time_limit: Duration,
    pub observer: Arc<dyn Fn(Event) + Send + Sync>,
    /// With a level, the server is asked for log messages, progress and other notifications.
    pub log_level: Option<LogLevel>,
    /// What the server is told that it may ask for. Some servers list a tool only for a client that can answer it.
    pub features: Vec<Feature>,
    /// If there are any, the server is told so, and gets these without the `responder` being asked.
    pub roots: Vec<Root>,
    pub responder: Responder,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            protocol: Protocol::Auto,
            time_limit: Duration::from_secs(30),
            observer: Arc::new(|_| ()),
            log_level: None,
            features: Vec::new(),
            roots: Vec::new(),
            responder: Arc::new(|_| Box::pin(async { None })),
        }
    }
}

/// Reads `500ms`, `30s`, `2m`, or a bare number of seconds.
pub fn parse_time_limit(text: &str) -> Result<Duration, String> {
    let limit = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => {
            text.parse::<jiff::SignedDuration>().ok().and_then(|signed| signed.try_into().ok())
        }
    };
    limit
        .filter(|limit| !limit.is_zero())
        .ok_or_else(|| format!("{text} is not a time limit such as 500ms, 30s or 2m"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_limit_has_a_unit_or_is_in_seconds() {
        for (text, millis) in [("500ms", 500), ("2m", 120_000), ("3", 3000), ("0.25", 250)] {
            assert_eq!(parse_time_limit(text), Ok(Duration::from_millis(millis)));
        }
    }

    #[test]
    fn time_limit_must_be_a_finite_time_above_zero() {
        for text in ["0", "-1", "-2s", "inf", "NaN", "soon", ""] {
            assert!(parse_time_limit(text).is_err(), "{text}");
        }
    }
}
