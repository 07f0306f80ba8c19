//! Other people's text and addresses, made safe as they are parsed.

use postern_text::excerpt;
use reqwest::Url;
use serde::{Deserialize, Deserializer, de};

/// This is longer than any title that either tracker accepts.
const MAX_LINE_LENGTH: usize = 1024;

/// A title or a name, with no line break and no invisible character.
#[derive(Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(from = "Option<String>")]
pub struct OneLine(String);

impl From<Option<String>> for OneLine {
    fn from(text: Option<String>) -> Self {
        Self(excerpt(&text.unwrap_or_default(), MAX_LINE_LENGTH))
    }
}

impl From<OneLine> for String {
    fn from(line: OneLine) -> Self {
        line.0
    }
}

/// An address that is safe to link to.
pub struct WebUrl(String);

impl WebUrl {
    pub fn parse(text: &str) -> Option<Self> {
        let url = Url::parse(text).ok()?;
        match url.scheme() {
            "http" | "https" => Some(Self(url.into())),
            _ => None,
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<WebUrl> for String {
    fn from(url: WebUrl) -> Self {
        url.0
    }
}

impl<'de> Deserialize<'de> for WebUrl {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        Self::parse(&text).ok_or_else(|| de::Error::custom("a link is not a web address"))
    }
}
