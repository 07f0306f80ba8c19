//! `postern share`: Git and MCP over HTTP, on one port.

mod all;
mod banner;
mod keeper;
mod one;
mod serving;

use postern_text::escape;

use super::RepoArg;
use crate::endpoint::Endpoint;
use crate::error::{Error, Result};
use crate::settings::saved;
use crate::sharing::Access;
use crate::terminal;

/// Share branches with agents: Git and MCP over HTTP, behind a token
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  postern share\n  postern share --read main --review --save\n  \
    postern share --all\n  postern share --public-url https://postern.example.com"
)]
pub struct Args {
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    endpoint: Endpoint,
    /// Also store these flags in the settings, and add the repository to those that --all shares
    #[arg(long)]
    save: bool,
    /// Share every saved repository, each under its own settings
    #[arg(long, conflicts_with = "Access")]
    all: bool,
    /// Take a repository off the saved list, by its name or its path, and share nothing [default: this one]
    #[arg(long, value_name = "NAME", conflicts_with_all = ["Access", "Endpoint", "save", "all", "json"])]
    forget: Option<Option<String>>,
    /// Print gitUrl, mcpUrl and any new token as one line of JSON; with --all, mcpUrl and repositories
    #[arg(long)]
    json: bool,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let Args { access, endpoint, save, all, forget, json } = args;
    if let Some(name) = forget {
        return take_off_the_list(repo, name);
    }
    super::block_on(async {
        if all {
            repo.refuse_with_all()?;
            all::start(endpoint, save, json).await.map_err(Error::at_start_up)?.await
        } else if save && !endpoint.is_given() && saved::is_being_served() {
            one::hand_over(repo.open()?, &access, json).await.map_err(Error::at_start_up)
        } else {
            let started = one::start(repo.open()?, &access, endpoint, save, json).await;
            started.map_err(Error::at_start_up)?.await
        }
    })
}

fn take_off_the_list(repo: &RepoArg, name: Option<String>) -> Result<()> {
    let entry = match name {
        Some(path) if path.contains('/') || path == "." => {
            saved::remove_repository(&RepoArg { path: Some(path.into()) }.open_at_once()?)
        }
        Some(name) => saved::remove_named(&name),
        None => saved::remove_repository(&repo.open_at_once()?),
    }?;
    terminal::note(format_args!(
        "Took {} off the list. Its settings, tokens and tasks stay in {}.",
        entry.name,
        escape(&entry.path.to_string_lossy())
    ));
    Ok(())
}
