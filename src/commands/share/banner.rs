//! What `postern share` says at the start: what is exposed, and how an agent gets in.

use std::net::SocketAddr;

use postern_relay::{Address, Relay};
use postern_text::{escape, list, quote, some_of};
use serde::Serialize;

use crate::error::Result;
use crate::invitation;
use crate::terminal::{self, BOLD};

/// Branches seldom differ in whether they use LFS.
const MOST_TIPS_READ: usize = 5;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entrance {
    pub git_url: String,
    pub mcp_url: String,
    /// Known only when it has just been made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    /// `None` if another process is serving it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listen: Option<SocketAddr>,
}

/// `name` is the one in the repository's address.
pub fn print(relay: &Relay, name: &str, entrance: &Entrance) -> Result<()> {
    let (share, tips, branches) = (relay.scope(), relay.tips()?, relay.repository().branches()?);
    let (place, last_line) = match entrance.listen {
        Some(address) => (format!("on {address}"), "Waiting for submissions. Ctrl-C stops."),
        None => (
            "through `postern share --all`".to_owned(),
            "That is running already, and prints the submissions.",
        ),
    };
    // Unless it was saved under another name, it is called as its folder is, even where a URL can't be.
    let is_folders = name == relay.repository().slug();
    let name = if is_folders { escape(&relay.repository().name()) } else { name.to_owned() };
    let mut lines = vec![format!("{BOLD}Sharing {name}{BOLD:#} {place}")];
    if !share.write.is_empty() {
        let writable = tips.keys().filter(|branch| share.is_writable(branch, &branches));
        let now = escape(&some_of(writable));
        let now = if now.is_empty() { "none that every token can read" } else { &now };
        lines.push(format!("  write  {} (now {now})", list(&share.write)));
    }
    if !share.read.is_empty() {
        lines.push(format!("  read   {}", list(&share.read)));
    }
    if share.tags {
        lines.push("  tags   those that point into their history".to_owned());
    }
    lines.push(
        "Agents can read these branches and their whole history, and nothing else.".to_owned(),
    );
    let own_branch = relay.repository().current_branch()?.into_iter();
    let mut unshared =
        branches.tips.keys().filter(|it| branches.is_protected(it)).cloned().chain(own_branch);
    if let Some(branch) =
        unshared.find(|branch| !tips.contains_key(branch)).filter(|_| share.read.is_empty())
    {
        lines
            .push(format!("To let them follow {0} too, add `--read {0}`.", quote(branch.as_str())));
    }
    if relay.holds_everything() {
        lines.push("Every submission is held for your review.".to_owned());
    }

    let urls = Address { git_url: entrance.git_url.clone(), mcp_url: entrance.mcp_url.clone() };
    let lfs = invitation::lfs_use(relay.repository(), tips.values().copied().take(MOST_TIPS_READ));
    lines.extend([
        format!("\n{}\n", invitation::ways_in(&urls, entrance.token.as_deref(), lfs)),
        match entrance.token {
            Some(_) => "The token is shown only this once. `postern token add NAME` makes another.".to_owned(),
            None => "Set POSTERN_TOKEN to a token that you have, or make one with `postern token add NAME`.".to_owned(),
        },
        "`postern task add NAME TITLE` hands out a task, with a branch and a token of its own.".to_owned(),
        last_line.to_owned(),
    ]);
    terminal::print(lines.join("\n"))
}
