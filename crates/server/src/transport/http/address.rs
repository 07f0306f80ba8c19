//! The addresses by which a server is reached: its own, or a public one in front of it.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::str::FromStr;

use axum::http::Uri;
use serde::Deserialize;

/// The hosts that a server answers to besides loopback, to which it always answers.
#[derive(Default)]
pub struct Hosts {
    /// The address that the listener is bound to, if there is a listener.
    pub bound: Option<IpAddr>,
    pub public_url: Option<PublicUrl>,
}

/// What the URLs in a reply start with. It is attached to each request.
#[derive(Clone)]
pub(super) struct BaseUrl(pub String);

impl Hosts {
    /// With no public address, the request's own `host` is the way that works, through any forwarded port.
    pub(super) fn base_url(&self, host: &str, is_tls: bool) -> BaseUrl {
        match &self.public_url {
            Some(url) => BaseUrl(url.to_string()),
            None => BaseUrl(format!("{}://{host}", scheme(is_tls))),
        }
    }

    /// Whether a web page from `host` may send requests.
    pub(super) fn allows_origin(&self, host: &str) -> bool {
        let public_host = self.public_url.as_ref().and_then(|url| url.0.host());
        public_host.is_some_and(|public| public.eq_ignore_ascii_case(host))
            || host.eq_ignore_ascii_case("localhost")
            || ip_address(host).is_some_and(|address| address.is_loopback())
    }

    /// Whether a request may name `host` in its Host header.
    ///
    /// A hostile page can reach a local port by pointing its own domain name at it (DNS rebinding). That attack needs
    /// a name, so the IP address that the listener is bound to is safe to allow.
    pub(super) fn allows_host(&self, host: &str) -> bool {
        if self.allows_origin(host) {
            return true;
        }
        let (Some(address), Some(bound)) = (ip_address(host), self.bound) else { return false };
        address == bound || bound.is_unspecified()
    }
}

fn scheme(is_tls: bool) -> &'static str {
    if is_tls { "https" } else { "http" }
}

fn ip_address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}

/// The address that agents use, which may have a path that a proxy strips.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct PublicUrl(Uri);

impl FromStr for PublicUrl {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let advice = "give a plain URL, as in https://postern.example.com";
        let url: Uri = text.parse().map_err(|_| advice)?;
        if !matches!(url.scheme_str(), Some("http" | "https")) || text.contains(['@', '?', '#']) {
            return Err(advice);
        }
        Ok(Self(url))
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

/// Returns the URL by which this machine itself reaches `address`.
pub fn own_url(mut address: SocketAddr, is_tls: bool) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("{}://{address}", scheme(is_tls))
}
