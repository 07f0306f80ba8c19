//! What `postern share` says at the start: what is exposed, and how an agent gets in.

use std::net::SocketAddr;

use postern_relay::{Relay, Survey, count, list, some_of};
use postern_text::{escape, quote};
use serde::Serialize;

use crate::error::Result;
use crate::invitation;
use crate::terminal::{self, BOLD};

const MOST_NAMED: usize = 10;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entrance {
    pub git_url: String,
    pub mcp_url: String,
    /// Known only when it has just been made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    pub listen: SocketAddr,
}

pub fn print(relay: &Relay, entrance: &Entrance, is_reviewed: bool) -> Result<()> {
    let (share, tips, branches) = (relay.scope(), relay.tips()?, relay.repository().branches()?);
    let mut lines = vec![format!(
        "{BOLD}Sharing {}{BOLD:#} on {}",
        escape(&relay.repository().name()),
        entrance.listen
    )];
    if !share.write.is_empty() {
        let writable = tips.keys().filter(|branch| share.is_writable(branch, &branches));
        lines.push(format!("  write  {} (now {})", list(&share.write), escape(&some_of(writable))));
    }
    if !share.read.is_empty() {
        lines.push(format!("  read   {}", list(&share.read)));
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
    if is_reviewed {
        lines.push("Every submission is held for your review.".to_owned());
    }

    lines.extend([
        format!("\n{}\n", invitation::ways_in(&entrance.git_url, &entrance.mcp_url, entrance.token.as_deref())),
        match entrance.token {
            Some(_) => "The token is shown only this once. `postern token add NAME` makes another.".to_owned(),
            None => "Set POSTERN_TOKEN to a token that you have, or make one with `postern token add NAME`.".to_owned(),
        },
        "`postern task add NAME TITLE` hands out a task, with a branch and a token of its own.".to_owned(),
        "Waiting for submissions. Ctrl-C stops.".to_owned(),
    ]);
    terminal::print(lines.join("\n"))
}

pub fn warn_of(Survey { secrets, env_files, lfs_files, submodules }: &Survey) {
    if !secrets.is_empty() {
        let places: String = secrets
            .iter()
            .take(MOST_NAMED)
            .map(|(path, what)| format!("\n  {}: {what}", escape(path)))
            .collect();
        terminal::warn(format_args!(
            "agents will be able to read likely secrets in {}{places}",
            count(secrets.len(), "file")
        ));
    }
    if !env_files.is_empty() {
        terminal::warn(format_args!(
            "agents will be able to read {} that may hold passwords: {}",
            count(env_files.len(), "environment file"),
            escape(&some_of(env_files))
        ));
    }
    for (paths, noun, instead) in
        [(lfs_files, "LFS file", "a pointer"), (submodules, "submodule", "an empty folder")]
    {
        if !paths.is_empty() {
            let paths = format!("{}: {}", count(paths.len(), noun), escape(&some_of(paths)));
            terminal::warn(format_args!("agents will get {instead}, not the content, of {paths}"));
        }
    }
}
