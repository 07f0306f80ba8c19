//! The three APIs by which models are served: their variables, their paths, and the header that has the key.

use axum::http::{HeaderName, HeaderValue, Uri, header};
use postern_net::{BadAddress, address_in, secret_header};
use postern_system::environment::variable;
use reqwest::Url;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    Anthropic,
    Openai,
    Gemini,
}

/// What a request that may be passed on asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Call {
    Generate,
    /// It costs nothing.
    CountTokens,
}

/// The real server of an API, with the owner's key.
pub struct Upstream {
    pub api: Api,
    pub(super) address: Url,
    /// A local server may need none.
    pub(super) key: Option<Key>,
}

pub(super) struct Key {
    pub text: String,
    pub header_value: HeaderValue,
}

#[derive(Debug, thiserror::Error)]
pub enum UpstreamError {
    #[error(transparent)]
    BadAddress(#[from] BadAddress),
    #[error("{0} has a character that no key has")]
    BadKey(&'static str),
}

impl Api {
    pub fn key_variable(self) -> &'static str {
        match self {
            Self::Anthropic => "ANTHROPIC_API_KEY",
            Self::Openai => "OPENAI_API_KEY",
            Self::Gemini => "GEMINI_API_KEY",
        }
    }

    pub fn address_variable(self) -> &'static str {
        match self {
            Self::Anthropic => "ANTHROPIC_BASE_URL",
            Self::Openai => "OPENAI_BASE_URL",
            Self::Gemini => "GOOGLE_GEMINI_BASE_URL",
        }
    }

    fn usual_address(self) -> &'static str {
        match self {
            Self::Anthropic => "https://api.anthropic.com",
            Self::Openai => "https://api.openai.com/v1",
            Self::Gemini => "https://generativelanguage.googleapis.com",
        }
    }

    pub(super) fn key_header(self) -> HeaderName {
        match self {
            Self::Anthropic => HeaderName::from_static("x-api-key"),
            Self::Openai => header::AUTHORIZATION,
            Self::Gemini => HeaderName::from_static("x-goog-api-key"),
        }
    }

    /// Returns `None` for a path that an agent may not reach.
    pub(super) fn call_at(self, path: &str) -> Option<Call> {
        match (self, path.strip_prefix("/v1").unwrap_or(path)) {
            (Self::Anthropic, "/messages") => Some(Call::Generate),
            (Self::Anthropic, "/messages/count_tokens") => Some(Call::CountTokens),
            (Self::Openai, "/responses" | "/responses/compact" | "/chat/completions") => {
                Some(Call::Generate)
            }
            (Self::Gemini, _) => gemini_call_at(path),
            _ => None,
        }
    }
}

fn gemini_call_at(path: &str) -> Option<Call> {
    let rest = path.strip_prefix("/v1beta/models/").or(path.strip_prefix("/v1/models/"))?;
    let (model, method) = rest.split_once(':')?;
    if !model.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter)) {
        return None;
    }
    match method {
        "generateContent" | "streamGenerateContent" => Some(Call::Generate),
        "countTokens" => Some(Call::CountTokens),
        _ => None,
    }
}

impl Upstream {
    /// Reads the API's two variables. Returns `None` if neither is set.
    pub fn from_environment(api: Api) -> Result<Option<Self>, UpstreamError> {
        let address = address_in(api.address_variable())?;
        let key = variable(api.key_variable()).map(|text| Key::new(api, text)).transpose()?;
        if address.is_none() && key.is_none() {
            return Ok(None);
        }
        let usual = || api.usual_address().parse().expect("the address is valid");
        Ok(Some(Self { api, address: address.unwrap_or_else(usual), key }))
    }

    /// Returns the server's host and port, unless it is the provider's own.
    pub fn unusual_server(&self) -> Option<&str> {
        let is_usual =
            self.api.usual_address().parse().is_ok_and(|usual: Url| usual == self.address);
        if is_usual { None } else { Some(self.address.authority()) }
    }

    /// Says where requests go, and with what.
    pub fn describe(&self) -> String {
        let host = self.address.authority();
        match self.key {
            Some(_) => format!("{} at {host}", self.api.key_variable()),
            None => format!("the server at {host}"),
        }
    }

    /// Returns where a request goes. Programs differ in whether `/v1` is part of the address or of the path.
    pub(super) fn url_for(&self, asked: &Uri) -> Url {
        let mut base = self.address.path().trim_end_matches('/');
        if asked.path().starts_with("/v1/") {
            base = base.strip_suffix("/v1").unwrap_or(base);
        }
        let mut url = self.address.clone();
        url.set_path(&format!("{base}{}", asked.path()));
        let parameters = asked.query().unwrap_or_default().split('&');
        let passed: Vec<&str> =
            parameters.filter(|parameter| ["alt=sse", "beta=true"].contains(parameter)).collect();
        if !passed.is_empty() {
            url.set_query(Some(&passed.join("&")));
        }
        url
    }
}

impl Key {
    fn new(api: Api, text: String) -> Result<Self, UpstreamError> {
        let scheme = if api == Api::Openai { "Bearer " } else { "" };
        match secret_header(&format!("{scheme}{text}")) {
            Ok(header_value) => Ok(Self { text, header_value }),
            Err(_) => Err(UpstreamError::BadKey(api.key_variable())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_models_own_paths_are_calls() {
        for (api, path, expected) in [
            (Api::Anthropic, "/v1/messages", Some(Call::Generate)),
            (Api::Anthropic, "/v1/messages/count_tokens", Some(Call::CountTokens)),
            (Api::Anthropic, "/v1/messages/batches", None),
            (Api::Anthropic, "/v1/messages/../files", None),
            (Api::Anthropic, "/v1/responses", None),
            (Api::Openai, "/chat/completions", Some(Call::Generate)),
            (Api::Openai, "/v1/responses", Some(Call::Generate)),
            (Api::Openai, "/v1/files", None),
            (Api::Gemini, "/v1beta/models/gemini-3.1:streamGenerateContent", Some(Call::Generate)),
            (Api::Gemini, "/v1beta/models/m:countTokens", Some(Call::CountTokens)),
            (Api::Gemini, "/v1beta/models/../files/x:generateContent", None),
            (Api::Gemini, "/v1beta/models/%2e%2e:generateContent", None),
            (Api::Gemini, "/v1beta/models/m:batchGenerateContent", None),
        ] {
            assert_eq!(api.call_at(path), expected, "{path}");
        }
    }

    #[test]
    fn url_has_one_version_and_only_the_known_parameters() {
        for (address, asked, expected) in [
            ("http://host/v1", "/responses", "http://host/v1/responses"),
            ("http://host/v1/", "/v1/responses?key=x", "http://host/v1/responses"),
            (
                "http://host/gateway",
                "/v1/messages?beta=true",
                "http://host/gateway/v1/messages?beta=true",
            ),
        ] {
            let upstream =
                Upstream { api: Api::Openai, address: address.parse().unwrap(), key: None };
            assert_eq!(upstream.url_for(&asked.parse().unwrap()).as_str(), expected);
        }
    }
}
