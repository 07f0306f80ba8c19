//! What an agent is given to get in, and whether its token would be of any use.

use postern_relay::{Address, Depth, Owner, Pattern, Repository, Running, Share, list};
use serde_json::json;

use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::terminal::{self, BOLD, quote};

pub fn address(base_url: &str, repository: &Repository) -> Address {
    Address {
        git_url: format!("{base_url}/{}.git", repository.slug()),
        mcp_url: format!("{base_url}/mcp"),
    }
}

/// The URL with a token in it, as Git and curl take it.
pub fn with_token(url: &str, token: &str) -> String {
    url.replacen("://", &format!("://agent:{token}@"), 1)
}

/// A clone command and an MCP entry. With no token, they read it from the environment.
pub fn ways_in(git_url: &str, mcp_url: &str, token: Option<&str>) -> String {
    let bearer = format!("Bearer {}", token.unwrap_or("${POSTERN_TOKEN}"));
    let entry = json!({"mcpServers": {"postern": {"type": "http", "url": mcp_url, "headers": {"Authorization": bearer}}}});
    let url = with_token(git_url, token.unwrap_or("$POSTERN_TOKEN"));
    format!("{BOLD}Clone{BOLD:#}\n  git clone {url}\n{BOLD}MCP entry{BOLD:#}\n  {entry}")
}

/// The share that a new token will meet.
pub struct Expected {
    pub share: Share,
    pub address: Address,
    pub is_running: bool,
}

/// The one that is running or, if none is, the one that `postern share` would start.
pub fn expected_share(repository: &Repository, settings: &Settings) -> Result<Expected> {
    let mut running = Owner::of(repository).running_shares()?.into_iter();
    if let Some(Running { share, address: Some(address), .. }) =
        running.find(|it| it.address.is_some())
    {
        return Ok(Expected { share, address, is_running: true });
    }
    let saved = &settings.share;
    let own_url =
        format!("{}://{}", if saved.tls_cert.is_some() { "https" } else { "http" }, saved.listen);
    Ok(Expected {
        share: Share {
            write: saved.write.clone(),
            read: saved.read.clone(),
            depth: Depth::History,
        },
        address: address(
            &saved.public_url.as_ref().map_or(own_url, ToString::to_string),
            repository,
        ),
        is_running: false,
    })
}

/// Warns of each of a token's patterns that matches no branch which the share lets agents write.
pub fn warn_if_useless<'a>(
    repository: &Repository,
    share: &Share,
    tokens: impl IntoIterator<Item = (&'a str, &'a [Pattern])>,
) -> Result<()> {
    let branches = repository.branches()?;
    let patterns =
        tokens.into_iter().flat_map(|(name, write)| write.iter().map(move |it| (name, it)));
    for (name, pattern) in patterns.filter(|(_, pattern)| !share.has_room_for(pattern, &branches)) {
        let typed = quote(&pattern.to_string());
        let hint = match pattern.literal() {
            Some(branch) if branches.is_protected(&branch) => {
                format!("{branch} is protected; give agents a branch of their own")
            }
            _ if share.write.is_empty() => {
                format!("the share is read-only; start it with --write {typed}")
            }
            _ => format!(
                "the share lets agents write {}; choose a pattern within that, or share with --write {typed}",
                list(&share.write)
            ),
        };
        terminal::report_as_warning(
            &Error::failed(format!("token {name} can write nothing that matches {pattern}"))
                .hint(hint),
        );
    }
    Ok(())
}
