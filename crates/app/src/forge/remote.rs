//! From a repository's address to its tracker.

use std::process::{Command, Stdio};

use postern_relay::Repository;
use postern_tracker::{Forge, Remote, RepoName};

use super::site::TrackerSite;
use crate::error::{Error, Result};

pub const HOW_TO_NAME_A_HOST: &str = "set GITEA_URL to a Gitea's address, or GITHUB_API_URL to https://HOST/api/v3 for Enterprise Server";

/// A repository's name, and the tracker that has it.
pub struct HostedRepository {
    pub site: TrackerSite,
    pub name: RepoName,
}

/// Returns where the repository's `origin` is hosted, if it has one that isn't a local path.
pub fn origin(repository: &Repository) -> Result<Option<Remote>> {
    Ok(repository.origin_url()?.as_deref().and_then(Remote::parse).map(resolve_ssh_alias))
}

/// Finds `origin` on its tracker, for a `feature` that can't do without one.
pub fn of_origin(repository: &Repository, feature: &str) -> Result<HostedRepository> {
    let origin = origin(repository)?;
    if let Some(origin) = &origin
        && let Some(site) = TrackerSite::hosting(origin)?
    {
        return Ok(HostedRepository { site, name: origin.name.clone() });
    }
    Err(Error::usage(not_hosted(origin.as_ref())).hint(format!(
        "{feature} needs an origin on github.com, or on the host of GITHUB_API_URL or GITEA_URL"
    )))
}

impl HostedRepository {
    /// Returns `origin` on the tracker that was `chosen`, or else on the one at its own host, if there is one.
    pub(crate) fn of_remote(origin: &Remote, chosen: Option<Forge>) -> Result<Option<Self>> {
        let site = match chosen {
            Some(_) => Some(TrackerSite::configured(chosen)?),
            None => TrackerSite::hosting(origin)?,
        };
        Ok(site.map(|site| Self { site, name: origin.name.clone() }))
    }
}

/// Finds the repository that a user has named, as `owner/name` or by any of its addresses.
pub fn named(text: &str, chosen: Option<Forge>) -> Result<HostedRepository> {
    let text = text.trim().trim_end_matches('/');
    if is_address(text) {
        return at_address(text, chosen);
    }
    let name = text.trim_end_matches(".git").parse().map_err(|error| {
        Error::usage(error).hint("name one as in `postern report acme/shop`, or paste its address")
    })?;
    Ok(HostedRepository { site: TrackerSite::configured(chosen)?, name })
}

fn is_address(text: &str) -> bool {
    let starts_with_host =
        text.split_once('/').is_some_and(|(first, rest)| first.contains('.') && rest.contains('/'));
    starts_with_host || text.contains(':')
}

/// No error quotes the address, since it may hold a password.
fn at_address(address: &str, chosen: Option<Forge>) -> Result<HostedRepository> {
    let through_ssh =
        Remote::parse(address).filter(|remote| remote.ssh_host.is_some()).map(resolve_ssh_alias);
    let remote_at =
        |base_depth| through_ssh.clone().or_else(|| Remote::of_page(address, base_depth));
    let sites = match chosen {
        Some(_) => vec![TrackerSite::configured(chosen)?],
        None => TrackerSite::all()?,
    };
    for site in sites {
        if let Some(remote) = remote_at(site.base_depth())
            && site.hosts(&remote)
        {
            return Ok(HostedRepository { site, name: remote.name });
        }
    }
    Err(match remote_at(0) {
        Some(remote) => {
            Error::usage(unknown_host("that address", &remote.host)).hint(HOW_TO_NAME_A_HOST)
        }
        None => Error::usage("that address names no repository")
            .hint("paste one such as https://github.com/acme/shop, or write acme/shop"),
    })
}

/// Moves a remote to the host that SSH would connect to, if its own host is no tracker's.
fn resolve_ssh_alias(remote: Remote) -> Remote {
    if let Some(alias) = &remote.ssh_host
        && let Ok(None) = TrackerSite::hosting(&remote)
        && let Some(host) = ssh_host_name(alias)
    {
        return Remote { host, ..remote };
    }
    remote
}

/// `ssh -G` prints the configuration for a host, and connects to nothing.
fn ssh_host_name(alias: &str) -> Option<String> {
    #[expect(clippy::disallowed_methods, reason = "only ssh can read its own configuration")]
    let mut ssh = Command::new("ssh");
    ssh.args(["-G", "--", alias]).stdin(Stdio::null());
    let output = postern_system::process::output_of(&mut ssh).ok()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    printed.lines().find_map(|line| line.strip_prefix("hostname ")).map(str::to_ascii_lowercase)
}

/// Says why `origin` leads to no tracker.
pub fn not_hosted(origin: Option<&Remote>) -> String {
    match origin {
        Some(remote) => unknown_host("origin", &remote.host),
        None => "this repository has no origin on GitHub or Gitea".to_owned(),
    }
}

fn unknown_host(what: &str, host: &str) -> String {
    format!("{what} is on {host}, which neither GITHUB_API_URL nor GITEA_URL names")
}
