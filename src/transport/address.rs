//! The address by which a share is reached: its own, or a public one in front of it.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::str::FromStr;

use axum::http::Uri;
use serde::Deserialize;

/// The address that agents use, which may have a path that a proxy strips.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct PublicUrl(Uri);

impl PublicUrl {
    pub fn host(&self) -> &str {
        self.0.host().unwrap_or_default()
    }
}

impl FromStr for PublicUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = text
            .parse::<Uri>()
            .ok()
            .filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
        url.filter(|_| !text.contains(['@', '?', '#']))
            .map(Self)
            .ok_or("give a plain URL, as in https://postern.example.com")
    }
}

impl TryFrom<String> for PublicUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for PublicUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0.to_string().trim_end_matches('/'))
    }
}

/// How this machine itself reaches `address`.
pub fn own_url(mut address: SocketAddr, is_tls: bool) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("{}://{address}", if is_tls { "https" } else { "http" })
}
