//! From a repository's address to its tracker.

use std::process::{Command, Stdio};

use postern_relay::Repository;
use postern_tracker::{Forge, Remote, RepoName};

use super::site::Site;
use crate::error::{Error, Result};

pub const HOW_TO_NAME_A_HOST: &str = "set GITEA_URL to a Gitea's address, or GITHUB_API_URL to https://HOST/api/v3 for Enterprise Server";

/// Where the repository's `origin` is hosted, if it has one that isn't a local path.
pub fn origin(repository: &Repository) -> Result<Option<Remote>> {
    Ok(repository.origin_url()?.as_deref().and_then(Remote::parse).map(past_alias))
}

/// The tracker and the repository that a user has named, as `owner/name` or by any of its addresses.
pub fn named(text: &str, choice: Option<Forge>) -> Result<(Site, RepoName)> {
    let text = text.trim().trim_end_matches('/');
    let has_host =
        text.split('/').next().is_some_and(|it| it.contains('.')) && text.matches('/').count() > 1;
    if !has_host && !text.contains(':') {
        let name = text.trim_end_matches(".git").parse().map_err(|error| {
            Error::usage(error)
                .hint("name one as in `postern report acme/shop`, or paste its address")
        })?;
        return Ok((Site::configured(choice)?, name));
    }
    let through_ssh = Remote::parse(text).filter(|it| it.ssh_host.is_some()).map(past_alias);
    let read = |depth| through_ssh.clone().or_else(|| Remote::of_page(text, depth));
    let sites = match choice {
        Some(_) => vec![Site::configured(choice)?],
        None => Site::all()?.collect(),
    };
    let hosted =
        |site: Site| read(site.base_depth()).filter(|it| site.hosts(it)).map(|it| (site, it.name));
    // The address is never quoted, since it may hold a password.
    sites.into_iter().find_map(hosted).ok_or_else(|| match read(0) {
        Some(Remote { host, .. }) => {
            Error::usage(unknown_host("that address", &host)).hint(HOW_TO_NAME_A_HOST)
        }
        None => Error::usage("that address names no repository")
            .hint("paste one such as https://github.com/acme/shop, or write acme/shop"),
    })
}

/// The remote on the host that SSH would connect to, if its own is no tracker's.
fn past_alias(remote: Remote) -> Remote {
    let alias = remote.ssh_host.as_ref().filter(|_| matches!(Site::hosting(&remote), Ok(None)));
    match alias.and_then(|alias| host_of(alias)) {
        Some(host) => Remote { host, ..remote },
        None => remote,
    }
}

/// `ssh -G` prints the configuration for a host, and connects to nothing.
fn host_of(alias: &str) -> Option<String> {
    #[expect(clippy::disallowed_methods, reason = "only ssh can read its own configuration")]
    let output =
        Command::new("ssh").args(["-G", "--", alias]).stdin(Stdio::null()).output().ok()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    printed.lines().find_map(|line| line.strip_prefix("hostname ")).map(str::to_ascii_lowercase)
}

/// The tracker that hosts `origin`, for a `flag` that needs one.
pub fn of_origin(repository: &Repository, flag: &str) -> Result<(Site, Remote)> {
    let origin = origin(repository)?;
    let unhosted = Error::usage(not_hosted(origin.as_ref())).hint(format!(
        "{flag} needs an origin on github.com, or on the host of GITHUB_API_URL or GITEA_URL"
    ));
    origin.as_ref().map(Site::hosting).transpose()?.flatten().zip(origin).ok_or(unhosted)
}

/// Why `origin` leads to no tracker.
pub fn not_hosted(origin: Option<&Remote>) -> String {
    match origin {
        Some(Remote { host, .. }) => unknown_host("origin", host),
        None => "this repository has no origin on GitHub or Gitea".to_owned(),
    }
}

fn unknown_host(what: &str, host: &str) -> String {
    format!("{what} is on {host}, which neither GITHUB_API_URL nor GITEA_URL names")
}
