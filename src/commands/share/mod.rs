//! `postern share`: Git and MCP over HTTP, on one port.

mod banner;
mod tracker;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use postern_relay::{Branch, Options, Pattern, Relay, Survey};
use postern_server::tools;
use postern_server::transport::http::{Hosts, HttpServer, PublicUrl, SharedRepository, own_url};
use tokio::net::TcpListener;

use super::RepoArg;
use crate::error::{Context, Error, Result};
use crate::settings::Settings;
use crate::{invitation, listener, signals, terminal};

const FIRST_TOKEN: &str = "default";

/// Share branches with agents: Git and MCP over HTTP, behind a token
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  postern share\n  postern share --read main --review\n  \
    postern share --public-url https://postern.example.com")]
pub struct Args {
    /// Branches that agents may write and create; * stands for any text [default: agent/*]
    #[arg(long, value_name = "PATTERN")]
    write: Vec<Pattern>,
    /// A branch that agents may only read, with its history
    #[arg(long, value_name = "BRANCH")]
    read: Vec<Branch>,
    /// Hold every submission for review
    #[arg(long)]
    review: bool,
    /// Also let agents read the issues and pull requests of origin, without a token of their own
    #[arg(long)]
    tracker: bool,
    /// Where to listen; port 0 picks a free one [default: 127.0.0.1:7878]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
    /// The address by which agents reach it, through a tunnel or a proxy
    #[arg(long, value_name = "URL")]
    public_url: Option<PublicUrl>,
    /// Serve HTTPS with this certificate chain, in PEM
    #[arg(long, value_name = "FILE")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE")]
    tls_key: Option<PathBuf>,
    /// Serve plain HTTP off loopback, where anyone on the path can read the token and the code
    #[arg(long)]
    allow_plain_http: bool,
    /// Print gitUrl, mcpUrl and any new token as one line of JSON
    #[arg(long)]
    json: bool,
}

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    super::block_on(async { start(repo, args).await.map_err(Error::at_start_up)?.await })
}

/// Everything up to the banner. What it returns serves until it is interrupted.
async fn start(repo: &RepoArg, args: Args) -> Result<impl Future<Output = Result<()>>> {
    let repository = repo.open()?;
    let settings = Settings::load(&repository)?;
    let options = settings.relay_options(&repository, args.review);
    let (saved, limits, is_reviewed) = (settings.share, settings.limits, options.policy.review);

    let in_settings = |file: Option<PathBuf>| file.map(|file| repository.state_folder().join(file));
    let tls = match (
        args.tls_cert.or(in_settings(saved.tls_cert)),
        args.tls_key.or(in_settings(saved.tls_key)),
    ) {
        (Some(certificate), Some(key)) => Some(listener::load_tls(&certificate, &key)?),
        (None, None) => None,
        _ => {
            return Err(Error::usage("HTTPS needs both a certificate and its key")
                .hint("give --tls-cert and --tls-key"));
        }
    };
    let is_exposure_meant = tls.is_some() || args.allow_plain_http || saved.allow_plain_http;
    let address = listener::resolve(&args.listen.unwrap_or(saved.listen))?;
    if !address.ip().is_loopback() && !is_exposure_meant {
        return Err(Error::usage(format!(
            "on {address}, plain HTTP would show the token and the code to the network"
        ))
        .hint(
            "give --tls-cert and --tls-key, or stay on loopback behind `ssh -R` or a proxy;\n\
             on a network that you trust, give --allow-plain-http",
        ));
    }
    let listener = listener::bind(address, "share")?;
    let address = listener.local_addr().context("cannot tell which port was bound")?;
    let public_url = args.public_url.or(saved.public_url);
    let base_url =
        public_url.as_ref().map_or_else(|| own_url(address, tls.is_some()), ToString::to_string);

    let tracker_tools = if args.tracker { tracker::tools(&repository).await? } else { Vec::new() };
    let write = if args.write.is_empty() { saved.write } else { args.write };
    let read = if args.read.is_empty() { saved.read } else { args.read };
    let urls = invitation::address(&base_url, &repository);
    let options = Options { address: Some(urls.clone()), ..options };
    let relay = Arc::new(Relay::share(repository, write, read, options)?);
    banner::warn_of(&prepare(&relay)?);

    let tokens = relay.repository().tokens();
    let mut live = tokens.list()?;
    live.retain(|token| !token.is_expired());
    let narrowed = live.iter().filter_map(|token| Some((&*token.name, token.write.as_deref()?)));
    invitation::warn_if_useless(relay.repository(), relay.scope(), narrowed)?;
    let token = live.is_empty().then(|| tokens.add(FIRST_TOKEN, None, None)).transpose()?;
    let tasks = super::task_service(&relay, settings.on_task);
    let mut tools = tools::relay::tools(&tasks, None, limits.reply);
    tools.extend(tracker_tools);
    let shared =
        SharedRepository { tasks, mcp: tools::relay::server(tools), message_limit: limits.message };
    let hosts = Hosts { bound: Some(address.ip()), public_url };
    let server = HttpServer::new(vec![shared], hosts, tls).context("cannot start the server")?;
    signals::listen()?;

    let entrance =
        banner::Entrance { git_url: urls.git_url, mcp_url: urls.mcp_url, token, listen: address };
    if args.json {
        terminal::print_json(&entrance)
    } else {
        banner::print(&relay, &entrance, is_reviewed)
    }?;
    Ok(super::looking_after(relay, serve(server, listener)))
}

/// Serves until the first Ctrl-C, and then lets the replies go out unless there is a second.
async fn serve(server: HttpServer, listener: TcpListener) -> Result<()> {
    tokio::select! {
        () = server.serve_listener(listener) => {}
        () = signals::interrupted() => {}
    }
    terminal::note("Stopping, once anything that is landing has landed.");
    tokio::select! {
        () = server.stop() => Ok(()),
        () = signals::insisted() => Err(Error::failed("interrupted before every reply was sent")),
    }
}

/// Fills the mirror and looks over the shared tips, with a progress bar on a terminal.
fn prepare(relay: &Relay) -> Result<Survey> {
    let style = ProgressStyle::with_template("{spinner} {msg} {bar:30} {pos}/{len}")
        .context("cannot draw progress")?;
    let bar = ProgressBar::new_spinner()
        .with_message("Filling the mirror")
        .with_finish(indicatif::ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(100));
    let shown = bar.clone();
    relay.fill(Arc::new(move |phase, done, total| {
        shown.set_style(style.clone());
        shown.set_message(format!("Filling the mirror: {}", phase.to_lowercase()));
        shown.set_length(total);
        shown.set_position(done);
    }))?;
    bar.set_style(ProgressStyle::default_spinner());
    bar.set_message("Looking for secrets");
    Ok(relay.survey()?)
}
