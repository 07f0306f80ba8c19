//! `postern share`: Git and MCP over HTTP, on one port.

mod banner;

use std::thread;

use postern_app::error::{Error, Result};
use postern_app::running::take_up_all;
use postern_app::settings::saved;
use postern_app::sharing::{SavedShares, ShareRequest, StartedShare};
use postern_app::signals;
use postern_text::escape;

use super::RepoArg;
use crate::flags::{AccessFlags, EndpointFlags};
use crate::{front_end, terminal};

/// Serve branches to agents over HTTP, as Git and as MCP
///
/// An agent needs a token, which `postern task invite` and `postern token add` make.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  postern share\n  postern share --read main --review --save\n  \
    postern share --all\n  postern share --public-url https://postern.example.com"
)]
pub struct Args {
    #[command(flatten)]
    access: AccessFlags,
    #[command(flatten)]
    endpoint: EndpointFlags,
    /// Also store these flags in the settings, and add the repository to those that --all shares
    #[arg(long)]
    save: bool,
    /// Share every saved repository, each under its own settings
    #[arg(long, conflicts_with = "AccessFlags")]
    all: bool,
    /// With --all: also do what `postern run --all` does, even if no repository is saved
    #[arg(long, requires = "all")]
    with_runs: bool,
    /// Take a repository off the saved list, by its name or its path, and share nothing [default: this one]
    #[arg(long, value_name = "NAME", conflicts_with_all = ["AccessFlags", "EndpointFlags", "save", "all", "json"])]
    forget: Option<Option<String>>,
    /// Print gitUrl, mcpUrl and any new token as one line of JSON; with --all, mcpUrl, listen, repositories and unavailable
    #[arg(long)]
    json: bool,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    if let Some(name) = args.forget {
        return take_off_the_list(repo, name);
    }
    if args.all {
        repo.refuse_with_all()?;
        return super::block_on(share_all(args));
    }
    super::block_on(share_one(repo, args))
}

async fn share_one(repo: &RepoArg, args: Args) -> Result<()> {
    let request = ShareRequest {
        access: args.access.into(),
        endpoint: args.endpoint.into(),
        is_saving: args.save,
    };
    let share = StartedShare::start(repo.open()?, request).await.map_err(Error::at_start_up)?;
    if args.json {
        terminal::print_json(&share.entrance)?;
    } else {
        let summary = share.summary().map_err(Error::at_start_up)?;
        terminal::print(banner::of_one(&share.entrance, &summary))?;
    }
    share.serve().await
}

async fn share_all(args: Args) -> Result<()> {
    if args.with_runs && !saved::has_any()? {
        take_up_runs();
        // A service's processes end with it.
        signals::listen()?;
        signals::interrupted().await;
        return Ok(());
    }
    let started = SavedShares::start(args.endpoint.into(), args.save, front_end::reporter()).await;
    let shares = started.map_err(Error::at_start_up)?;
    if args.json {
        terminal::print_json(&shares.listing)?;
    } else {
        terminal::print(banner::of_all(&shares.listing))?;
    }
    // Only now, since a service that fails to start is started again, and would cut the runs off each time.
    if args.with_runs {
        take_up_runs();
    }
    shares.serve().await
}

fn take_up_runs() {
    thread::spawn(|| {
        let taken_up = take_up_all(None, true, &front_end::reporter());
        if let Err(error) = taken_up.and_then(|taken_up| super::run::report_taken_up(&taken_up)) {
            terminal::report_as_warning(&error);
        }
    });
}

fn take_off_the_list(repo: &RepoArg, name: Option<String>) -> Result<()> {
    let removed = match name {
        Some(path) if path.contains('/') || path == "." => {
            let workspace = RepoArg { path: Some(path.into()) }.open_at_once()?;
            saved::remove_repository(workspace.repository())?
        }
        Some(name) => saved::remove_named(&name)?,
        None => saved::remove_repository(repo.open_at_once()?.repository())?,
    };
    terminal::note(format_args!(
        "Took {} off the list. Its settings, tokens and tasks stay in {}.",
        removed.name,
        escape(&removed.path.to_string_lossy())
    ));
    Ok(())
}
