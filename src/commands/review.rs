//! `postern review`: the owner's page, on a loopback port of its own.

use postern_app::error::{Context, Error, Result};
use postern_app::settings::saved::SavedList;
use postern_app::{Workspace, listener, signals};
use postern_text::escape;
use postern_web::{ReviewServer, Subject};
use serde_json::json;
use tokio::net::TcpListener;

use super::RepoArg;
use crate::front_end;
use crate::terminal::{self, BOLD};

/// Read, comment on, check and merge tasks in your browser
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  postern review\n  postern review --all\n  postern review --listen 127.0.0.1:7879 --no-open"
)]
pub struct Args {
    /// Cover every repository that `postern share --save` has saved
    #[arg(long)]
    all: bool,
    /// Where to listen, on loopback only; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: String,
    /// Only print the address, and open no browser
    #[arg(long)]
    no_open: bool,
    /// Print url, which signs a browser in, as one line of JSON
    #[arg(long)]
    json: bool,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    super::block_on(async {
        let (server, listener) = start(repo, &args).map_err(Error::at_start_up)?;
        server.serve(listener, signals::interrupted()).await;
        Ok(())
    })
}

/// Does everything up to printing the address.
fn start(repo: &RepoArg, args: &Args) -> Result<(ReviewServer, TcpListener)> {
    let address = listener::resolve(&args.listen)?;
    if !address.ip().is_loopback() {
        return Err(Error::usage(format!("the review page acts as you, so it won't listen on {address}"))
            .hint("give an address on 127.0.0.1; from another machine, reach it with `ssh -L PORT:127.0.0.1:PORT`"));
    }
    let subject = if args.all { every_saved_repository(repo)? } else { Subject::One(repo.open()?) };
    let name = match &subject {
        Subject::One(workspace) => escape(&workspace.repository().name()),
        Subject::Several(_) => "every saved repository".to_owned(),
    };
    let listener = listener::bind(address, "review")?;
    let address = listener.local_addr().context("cannot tell which port was bound")?;
    let server = ReviewServer::new(subject, address)?;
    signals::listen()?;
    if args.json {
        terminal::print_json(&json!({"url": server.url()}))?;
    } else {
        terminal::print(format_args!(
            "Reviewing {BOLD}{name}{BOLD:#} at\n  {}\nWhoever has this address can act as you. It works until Ctrl-C.",
            server.url()
        ))?;
    }
    if !args.no_open {
        open_browser(server.url_for_one_use()?);
    }
    Ok((server, listener))
}

fn every_saved_repository(repo: &RepoArg) -> Result<Subject> {
    repo.refuse_with_all()?;
    let reporter = front_end::reporter();
    let mut workspaces = Vec::new();
    for saved in SavedList::load()?.at_least_one()? {
        let opened = Workspace::open_saved(&saved, &reporter);
        if let Err(error) = &opened {
            reporter.about(&saved.name).warn(error.clone());
        }
        workspaces.push((saved.name, opened));
    }
    Ok(Subject::Several(workspaces))
}

/// It gets a thread, since some openers wait until the browser is closed.
fn open_browser(url: String) {
    std::thread::spawn(|| {
        if open::that(url).is_err() {
            terminal::warn("no browser could be opened; open that address yourself");
        }
    });
}
