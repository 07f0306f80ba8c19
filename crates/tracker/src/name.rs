//! Repository names, checked once so that they are safe in a path and in a query.

use std::fmt;
use std::str::FromStr;

use postern_text::excerpt;
use reqwest::Url;

/// `owner/name`. Case doesn't tell two names apart, on either tracker.
#[derive(Clone, Debug, Eq)]
pub struct RepoName(String);

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a repository's name, which has the form owner/name")]
pub struct BadName(String);

impl FromStr for RepoName {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        let is_part = |part: &str| {
            !matches!(part, "" | "." | "..")
                && part.len() <= 100
                && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
        };
        match text.split_once('/') {
            Some((owner, name)) if is_part(owner) && is_part(name) => Ok(Self(text.to_owned())),
            _ => Err(BadName(excerpt(text, 80))),
        }
    }
}

impl RepoName {
    /// The name that a path ends with.
    pub(crate) fn ending(path: &str) -> Option<Self> {
        let mut parts = path.rsplit('/');
        let (name, owner) = (parts.next()?, parts.next()?);
        format!("{owner}/{name}").parse().ok()
    }
}

impl PartialEq for RepoName {
    fn eq(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }
}

impl fmt::Display for RepoName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// Where a repository is hosted. Credentials in its address are left behind.
#[derive(Clone, Debug)]
pub struct Remote {
    pub host: String,
    pub name: RepoName,
    /// For an address that goes through SSH, the host as it is written. It may be an alias, in which case matters.
    pub ssh_host: Option<String>,
}

impl Remote {
    /// Reads a URL, or Git's `user@host:path`. A local path is hosted nowhere.
    pub fn parse(remote: &str) -> Option<Self> {
        let url = match remote.split_once(':')? {
            (_, rest) if rest.starts_with("//") => Url::parse(remote),
            (host, _) if host.contains('/') || host.len() == 1 => return None,
            (host, path) => Url::parse(&format!("ssh://{host}/{path}")),
        }
        .ok()?;
        let (host, path) = (url.host_str()?, url.path().trim_end_matches('/'));
        Some(Self {
            host: host.to_ascii_lowercase(),
            name: RepoName::ending(path.strip_suffix(".git").unwrap_or(path))?,
            ssh_host: url.scheme().contains("ssh").then(|| host.to_owned()),
        })
    }

    /// Reads the address of any of a repository's pages, with its `https://` or without. The tracker may be under a path
    /// of its own, of `base_depth` segments.
    pub fn of_page(address: &str, base_depth: usize) -> Option<Self> {
        let address = address.split_once("://").map_or(address, |(_, rest)| rest);
        let parts: Vec<_> = address.split('/').take(3 + base_depth).collect();
        Self::parse(&format!("https://{}", parts.join("/")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_reach_another_path_or_add_a_qualifier() {
        for text in ["a", "a/", "a/b/c", "a/..", "../b", "a/b?x", "a/b#x", "a/%2e", "a/b org:c"] {
            assert!(text.parse::<RepoName>().is_err(), "{text}");
        }
    }

    #[test]
    fn every_form_of_remote_gives_its_host_and_name() {
        for url in [
            "https://forge.example/acme/shop.js",
            "https://me:secret@Forge.example:8443/git/Acme/shop.js.git/",
            "git@forge.example:acme/shop.js.git",
            "forge.example:/acme/shop.js",
            "ssh://git@forge.example:2222/acme/shop.js.git",
        ] {
            let Remote { host, name, ssh_host } = Remote::parse(url).unwrap();
            assert_eq!((&*host, name), ("forge.example", "acme/shop.js".parse().unwrap()));
            assert_eq!(ssh_host.is_none(), url.starts_with("https"), "{url}");
        }
    }

    #[test]
    fn a_local_remote_is_hosted_nowhere() {
        for path in ["/srv/acme/shop", "../a:b/c", "file:///srv/acme/shop", "C:/acme/shop"] {
            assert!(Remote::parse(path).is_none(), "{path}");
        }
    }
}
