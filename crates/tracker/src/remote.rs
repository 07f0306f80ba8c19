//! Reads a Git remote or a web address, to find which repository it means and on which host.

use reqwest::Url;

use crate::RepoName;

/// Where a repository is hosted. Credentials in its address are left behind.
#[derive(Clone, Debug)]
pub struct Remote {
    pub host: String,
    pub name: RepoName,
    /// For an address that goes through SSH, the host as it is written. It may be an alias, in which case matters.
    pub ssh_host: Option<String>,
}

impl Remote {
    /// Reads a URL, or Git's `user@host:path`. Returns `None` for a local path.
    pub fn parse(remote: &str) -> Option<Self> {
        let url = remote_as_url(remote)?;
        let host = url.host_str()?;
        let path = url.path().trim_end_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        let is_ssh = url.scheme().contains("ssh");
        Some(Self {
            host: host.to_ascii_lowercase(),
            name: RepoName::at_end_of(path)?,
            ssh_host: is_ssh.then(|| host.to_owned()),
        })
    }

    /// Reads the address of any of a repository's pages, with its `https://` or without. The tracker may be under a path
    /// of its own, of `base_depth` segments.
    pub fn of_page(address: &str, base_depth: usize) -> Option<Self> {
        // The host, the tracker's own path, the owner and the name.
        let segment_count = 1 + base_depth + 2;
        let segments: Vec<&str> = without_scheme(address).split('/').take(segment_count).collect();
        Self::parse(&format!("https://{}", segments.join("/")))
    }
}

fn remote_as_url(remote: &str) -> Option<Url> {
    let (before_colon, after_colon) = remote.split_once(':')?;
    if after_colon.starts_with("//") {
        return Url::parse(remote).ok();
    }
    let is_drive_letter = before_colon.len() == 1;
    if is_drive_letter || before_colon.contains('/') {
        return None;
    }
    Url::parse(&format!("ssh://{before_colon}/{after_colon}")).ok()
}

pub(crate) fn without_scheme(address: &str) -> &str {
    address.split_once("://").map_or(address, |(_scheme, rest)| rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_remote_gives_its_host_and_name() {
        for url in [
            "https://forge.example/acme/shop.js",
            "https://me:secret@Forge.example:8443/git/Acme/shop.js.git/",
            "git@forge.example:acme/shop.js.git",
            "forge.example:/acme/shop.js",
            "ssh://git@forge.example:2222/acme/shop.js.git",
        ] {
            let remote = Remote::parse(url).unwrap();
            assert_eq!(remote.host, "forge.example", "{url}");
            assert_eq!(remote.name, "acme/shop.js".parse().unwrap(), "{url}");
            assert_eq!(remote.ssh_host.is_none(), url.starts_with("https"), "{url}");
        }
    }

    #[test]
    fn a_local_remote_is_hosted_nowhere() {
        for path in ["/srv/acme/shop", "../a:b/c", "file:///srv/acme/shop", "C:/acme/shop"] {
            assert!(Remote::parse(path).is_none(), "{path}");
        }
    }
}
