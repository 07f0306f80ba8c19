//! Sharing one repository, and saving it for `share --all`.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use postern_relay::{Address, Agent, Depth, Owner, Reach, Relay, Repository, Running};
use postern_server::transport::http::SharedRepository;

use super::{banner, serving};
use crate::endpoint::{Bound, Endpoint};
use crate::error::{Error, Result};
use crate::label::Label;
use crate::settings::{Settings, saved};
use crate::sharing::{self, Access, survey};
use crate::{invitation, secrets, signals, terminal};

const FIRST_TOKEN: &str = "default";
/// How long a running `share --all` gets to take up a repository that has just been saved.
const HAND_OVER_PATIENCE: Duration = Duration::from_secs(20);

/// Everything up to the banner. What it returns serves until it is interrupted.
pub async fn start(
    repository: Repository,
    access: &Access,
    endpoint: Endpoint,
    is_saving: bool,
    json: bool,
) -> Result<impl Future<Output = Result<()>> + use<>> {
    let settings = if is_saving {
        access.settings_once_saved(&repository)?
    } else {
        access.settings(&repository)?
    };
    let Bound { server, listener, address, base_url } =
        endpoint.clone().or(settings.share.endpoint(&repository)).bind()?;
    let name = if is_saving { saved::name_for(&repository)? } else { saved::name_of(&repository) };
    let urls = invitation::address(&base_url, &name);
    let reach = Reach { address: Some(urls), tunnel_for: None };
    let mut shared = open(repository, settings, name, reach).await?;
    let relay = Arc::clone(&shared.tasks.relay);
    // Only now, so that flags which can't start a share are never saved.
    if is_saving {
        shared.name = save(relay.repository(), access, &endpoint)?;
        warn_of_stragglers(&relay, |_| false)?;
    }
    let urls = invitation::address(&base_url, &shared.name);
    let name = shared.name.clone();
    server.roster().add(shared);
    signals::listen()?;
    invite(&relay, &name, urls, Some(address), json)?;
    Ok(sharing::looking_after(relay, serving::until_stopped(server, listener)))
}

/// Saves the repository, and leaves the serving to the `share --all` that is running.
pub async fn hand_over(repository: Repository, access: &Access, json: bool) -> Result<()> {
    let settings = access.settings_once_saved(&repository)?;
    let name = saved::name_for(&repository)?;
    let shared = open(repository, settings, name, Reach::default()).await?;
    let relay = &shared.tasks.relay;
    let name = save(relay.repository(), access, &Endpoint::default())?;
    let is_as_saved =
        |it: &Running| it.share == *relay.scope() && it.review == relay.holds_everything();
    let started = Instant::now();
    while started.elapsed() < HAND_OVER_PATIENCE {
        let running = Owner::of(relay.repository()).running_shares()?;
        if let Some(urls) = running.into_iter().filter(is_as_saved).find_map(|it| it.reach.address)
        {
            warn_of_stragglers(relay, |other| other.git_url == urls.git_url)?;
            return invite(relay, &name, urls, None, json);
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    Err(Error::failed(format!(
        "{name} is saved, but the running `postern share --all` isn't serving it"
    ))
    .hint("its terminal, or the service's log, says why"))
}

async fn open(
    repository: Repository,
    settings: Settings,
    name: String,
    reach: Reach,
) -> Result<SharedRepository> {
    secrets::asking_if_needed(&repository, || {
        Relay::check_new_branch(&repository, &settings.share.scope(), &settings.policy.exempt_paths)
    })?;
    let shared = sharing::open(repository, settings, name, reach, &Label::default()).await?;
    survey::run(&shared.tasks.relay, &Agent::ordinary())?;
    Ok(shared)
}

/// Returns its name on the list.
fn save(repository: &Repository, access: &Access, endpoint: &Endpoint) -> Result<String> {
    let tables = [&access.as_settings()[..], &[("share", endpoint.as_settings()?)]].concat();
    Settings::save(repository, &tables)?;
    let name = saved::add(repository)?;
    terminal::note(format_args!("Saved as {name}, for `postern share --all`."));
    if name != repository.slug() {
        terminal::note(format_args!(
            "That is not its folder's name, so a clone from /{}.git needs the new address.",
            repository.slug()
        ));
    }
    Ok(name)
}

/// Only `share --all` follows the settings, so the owner is told of whatever else is running without the saved flags.
fn warn_of_stragglers(relay: &Relay, is_followed: impl Fn(&Address) -> bool) -> Result<()> {
    for Running { share, review, reach, .. } in Owner::of(relay.repository()).running_shares()? {
        let is_stale = review != relay.holds_everything()
            || (share.depth == Depth::History && share != *relay.scope());
        let what = match reach {
            _ if !is_stale => continue,
            Reach { tunnel_for: Some(branch), .. } => format!("`postern connect` for {branch}"),
            Reach { address: Some(address), .. } if is_followed(&address) => continue,
            Reach { address: Some(address), .. } => format!("the share at {}", address.git_url),
            Reach { .. } => "a relay on stdio".to_owned(),
        };
        terminal::warn(format_args!(
            "{what} is running without the saved flags; start it again to give it them"
        ));
    }
    Ok(())
}

/// Makes a token if there is none, and says how agents get in.
fn invite(
    relay: &Relay,
    name: &str,
    urls: Address,
    listen: Option<SocketAddr>,
    json: bool,
) -> Result<()> {
    let tokens = relay.repository().tokens();
    let mut live = tokens.list()?;
    live.retain(|token| !token.is_expired());
    let narrowed = live.iter().filter_map(|token| Some((&*token.name, token.write.as_deref()?)));
    invitation::warn_if_useless(relay.repository(), relay.scope(), narrowed)?;
    let token = live.is_empty().then(|| tokens.add(FIRST_TOKEN, None, None)).transpose()?;
    let entrance = banner::Entrance { git_url: urls.git_url, mcp_url: urls.mcp_url, token, listen };
    if json { terminal::print_json(&entrance) } else { banner::print(relay, name, &entrance) }
}
