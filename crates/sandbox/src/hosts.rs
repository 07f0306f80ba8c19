//! Which hosts a sandbox may reach. All of it is pure: the proxy does the resolving and the dialling.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use hyper::http::uri::Authority;
use serde::Deserialize;

/// Where the proxy listens inside a sandbox. It never changes, so that no build takes it for a reason to start again.
pub const PROXY_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 17878);
/// The ports of a host that is allowed with none.
const WEB_PORTS: [u16; 2] = [80, 443];
const MAX_NAME_LENGTH: usize = 253;

#[derive(Clone, Debug, PartialEq)]
pub enum Host {
    /// In lower case, with no dot at the end.
    Name(String),
    Address(IpAddr),
}

/// Where a sandbox asks to go.
#[derive(Clone, Debug, PartialEq)]
pub struct Destination {
    pub host: Host,
    pub port: u16,
}

/// One entry of `allow`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct AllowedHost {
    host: Host,
    /// It stands for every name under `host`, and not for `host` itself.
    is_wildcard: bool,
    port: Option<u16>,
}

impl Host {
    fn parse(text: &str) -> Option<Self> {
        if let Ok(address) = text.trim_matches(['[', ']']).parse::<IpAddr>() {
            return Some(Self::Address(address.to_canonical()));
        }
        let name = text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase();
        let is_label = |label: &str| {
            !label.is_empty()
                && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        if name.len() > MAX_NAME_LENGTH || !name.split('.').all(is_label) {
            return None;
        }
        Some(Self::Name(name))
    }

    fn is_localhost(&self) -> bool {
        matches!(self, Self::Name(name) if name == "localhost")
    }
}

impl Destination {
    pub fn of(authority: &Authority, usual_port: u16) -> Option<Self> {
        Some(Self {
            host: Host::parse(authority.host())?,
            port: authority.port_u16().unwrap_or(usual_port),
        })
    }

    /// Whether the owner has allowed it. Nothing else is even looked up, since a name can carry data to its server.
    pub fn is_allowed(&self, allowed: &[AllowedHost]) -> bool {
        allowed.iter().any(|entry| entry.has_port(self.port) && entry.has_host(&self.host))
    }

    /// Returns the entry of `allow` that would permit it.
    pub fn as_entry(&self) -> AllowedHost {
        let port = if WEB_PORTS.contains(&self.port) { None } else { Some(self.port) };
        AllowedHost { host: self.host.clone(), is_wildcard: false, port }
    }
}

impl From<SocketAddr> for Destination {
    fn from(address: SocketAddr) -> Self {
        Self { host: Host::Address(address.ip().to_canonical()), port: address.port() }
    }
}

impl AllowedHost {
    /// Whether it allows the host and the port of `other`, which is no wildcard.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.has_host(&other.host)
            && other.port.map_or(self.port.is_none(), |port| self.has_port(port))
    }

    /// Whether it allows this port of `localhost`, by that name.
    pub fn has_localhost_at(&self, port: u16) -> bool {
        !self.is_wildcard && self.host.is_localhost() && self.has_port(port)
    }

    fn has_port(&self, port: u16) -> bool {
        match self.port {
            Some(own) => own == port,
            None => WEB_PORTS.contains(&port),
        }
    }

    fn has_host(&self, host: &Host) -> bool {
        match (&self.host, host) {
            (Host::Name(parent), Host::Name(name)) if self.is_wildcard => {
                name.strip_suffix(parent).is_some_and(|start| start.ends_with('.'))
            }
            (own, other) => own == other,
        }
    }

    /// If it names a port of the owner's loopback, returns the address that stands for it inside, and where that leads.
    /// Programs ask no proxy for such an address.
    pub fn as_loopback_port(&self) -> Option<(SocketAddr, Destination)> {
        let port = self.port?;
        let inside = match self.host {
            Host::Address(address) if address.is_loopback() => address,
            Host::Name(_) if self.host.is_localhost() && !self.is_wildcard => {
                Ipv4Addr::LOCALHOST.into()
            }
            _ => return None,
        };
        Some((SocketAddr::new(inside, port), Destination { host: self.host.clone(), port }))
    }

    fn parse(text: &str) -> Option<Self> {
        let is_wildcard = text.starts_with("*.");
        let text = text.strip_prefix("*.").unwrap_or(text);
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !host.contains(':') || host.ends_with(']') => {
                (host, Some(port.parse().ok()?))
            }
            _ => (text, None),
        };
        let host = Host::parse(host)?;
        if port == Some(0) || (is_wildcard && matches!(host, Host::Address(_))) {
            return None;
        }
        Some(Self { host, is_wildcard, port })
    }
}

impl TryFrom<String> for AllowedHost {
    type Error = &'static str;

    fn try_from(typed: String) -> Result<Self, Self::Error> {
        Self::parse(typed.trim()).ok_or(
            "`allow` takes hosts with no scheme or path, as in \"example.com\", \"*.example.com\" or \"localhost:5432\"",
        )
    }
}

impl fmt::Display for AllowedHost {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_wildcard {
            formatter.write_str("*.")?;
        }
        match &self.host {
            Host::Name(name) => formatter.write_str(name)?,
            Host::Address(IpAddr::V4(address)) => write!(formatter, "{address}")?,
            Host::Address(IpAddr::V6(address)) => write!(formatter, "[{address}]")?,
        }
        match self.port {
            Some(port) => write!(formatter, ":{port}"),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entries(typed: &[&str]) -> Vec<AllowedHost> {
        typed.iter().map(|entry| AllowedHost::parse(entry).unwrap()).collect()
    }

    fn destination(text: &str) -> Destination {
        Destination::of(&text.parse().unwrap(), 80).unwrap()
    }

    #[test]
    fn entry_allows_only_its_own_names_and_ports() {
        let allowed = entries(&["*.example.com", "db.example.org:5000", "[2001:db8::1]"]);
        for asked in
            ["a.example.com", "A.B.Example.com.:443", "db.example.org:5000", "[2001:db8:0::1]:443"]
        {
            assert!(destination(asked).is_allowed(&allowed), "{asked}");
        }
        for asked in [
            "example.com",
            "badexample.com",
            "a.example.com.example.net",
            "a.example.com:22",
            "a.example.com@example.net",
            "db.example.org",
            "x.db.example.org:5000",
        ] {
            assert!(!destination(asked).is_allowed(&allowed), "{asked}");
        }
    }

    #[test]
    fn entry_that_is_offered_for_a_refused_host_allows_it() {
        for asked in
            ["example.com:443", "example.com:8080", "[::1]:80", "[::1]:5000", "10.0.0.1:5000"]
        {
            let offered = destination(asked).as_entry().to_string();
            assert!(destination(asked).is_allowed(&entries(&[&offered])), "{offered}");
        }
    }

    #[test]
    fn unclear_entry_is_refused() {
        for typed in [
            "",
            "*",
            "*.",
            "a*.com",
            "https://a.com",
            "a.com/",
            "a.com:",
            "a.com:0",
            "a.com:70000",
            "a b",
            "*.10.0.0.1",
        ] {
            assert_eq!(AllowedHost::parse(typed), None, "{typed}");
        }
    }
}
