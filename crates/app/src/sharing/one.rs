//! Sharing one repository over HTTP, and saving it to be shared with the others.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use postern_relay::{Address, Agent, Branch, Depth, Reach, Relay, Share};
use postern_server::transport::http::{HttpServer, SharedRepository};
use serde::Serialize;
use tokio::net::TcpListener;

use super::access::Access;
use super::assembly::{self, SharePlan, ToolSet};
use super::{serving, survey};
use crate::endpoint::{BoundServer, Endpoint};
use crate::error::{Error, Result};
use crate::invitation::{self, WaysIn};
use crate::news::News;
use crate::settings::{Settings, saved};
use crate::signals;
use crate::workspace::Workspace;

const FIRST_TOKEN_NAME: &str = "default";
/// How long the process that shares the saved repositories gets to take up one that has just been saved.
const HAND_OVER_TIMEOUT: Duration = Duration::from_secs(20);
const HAND_OVER_INTERVAL: Duration = Duration::from_millis(50);
/// Branches seldom differ in whether they use LFS.
const MAX_TIPS_READ_FOR_LFS: usize = 5;

pub struct ShareRequest {
    pub access: Access,
    pub endpoint: Endpoint,
    /// Also store both in the settings, and put the repository on the saved list.
    pub is_saving: bool,
}

/// A share that is ready for agents.
pub struct StartedShare {
    pub entrance: Entrance,
    workspace: Workspace,
    relay: Arc<Relay>,
    /// The one in the repository's address.
    name: String,
    /// `None` if another process is serving it.
    server: Option<(HttpServer, TcpListener)>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entrance {
    pub git_url: String,
    pub mcp_url: String,
    /// It is known only when it has just been made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
    /// `None` if another process is serving it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listen: Option<SocketAddr>,
}

/// What a share exposes, and how an agent gets in.
pub struct ShareSummary {
    pub repository_name: String,
    pub scope: Share,
    /// The branches that agents may write, and that every token can read.
    pub writable_branches: Vec<Branch>,
    /// A branch that the owner may want agents to follow, if they follow none.
    pub branch_to_suggest: Option<Branch>,
    pub holds_everything: bool,
    pub ways_in: WaysIn,
}

impl StartedShare {
    /// A repository that is being saved is left to the process that shares the saved ones, if one is running.
    pub async fn start(workspace: Workspace, request: ShareRequest) -> Result<Self> {
        let mut settings = request.access.applied_to(workspace.settings()?);
        if request.is_saving
            && let Some(review) = request.access.review
        {
            settings.policy.review = review;
        }
        if request.is_saving && !request.endpoint.is_given() && saved::is_being_served() {
            Self::hand_over(workspace, &request.access, settings).await
        } else {
            Self::listen(workspace, &request, settings).await
        }
    }

    async fn listen(
        workspace: Workspace,
        request: &ShareRequest,
        settings: Settings,
    ) -> Result<Self> {
        let repository = workspace.repository();
        let endpoint = request.endpoint.clone().or(settings.share.endpoint(repository));
        let BoundServer { server, listener, address, base_url } = endpoint.bind()?;
        let name = if request.is_saving {
            saved::name_for(repository)?
        } else {
            saved::name_of(repository)
        };
        let reach =
            Reach { address: Some(invitation::address(&base_url, &name)), tunnel_for: None };
        let mut shared = open(
            &workspace,
            SharePlan {
                name,
                settings,
                review_flag: request.access.review,
                reach,
                tools: ToolSet::All,
            },
        )
        .await?;
        let relay = Arc::clone(&shared.tasks.relay);
        // Only now, so that flags which can't start a share are never saved.
        if request.is_saving {
            shared.name = save(&workspace, &request.access, &request.endpoint)?;
            tell_of_shares_with_old_flags(&workspace, &relay, None)?;
        }
        let name = shared.name.clone();
        server.roster().add(shared);
        signals::listen()?;
        let entrance = prepare_entrance(
            &workspace,
            &relay,
            invitation::address(&base_url, &name),
            Some(address),
        )?;
        Ok(Self { entrance, workspace, relay, name, server: Some((server, listener)) })
    }

    async fn hand_over(workspace: Workspace, access: &Access, settings: Settings) -> Result<Self> {
        let name = saved::name_for(workspace.repository())?;
        let plan = SharePlan {
            name,
            settings,
            review_flag: access.review,
            reach: Reach::default(),
            tools: ToolSet::All,
        };
        let relay = Arc::clone(&open(&workspace, plan).await?.tasks.relay);
        let name = save(&workspace, access, &Endpoint::default())?;
        let Some(address) = wait_until_served(&workspace, &relay).await? else {
            return Err(Error::failed(format!(
                "{name} is saved, but the running `postern share --all` isn't serving it"
            ))
            .hint("its terminal, or the service's log, says why"));
        };
        tell_of_shares_with_old_flags(&workspace, &relay, Some(&address))?;
        let entrance = prepare_entrance(&workspace, &relay, address, None)?;
        Ok(Self { entrance, workspace, relay, name, server: None })
    }

    pub fn summary(&self) -> Result<ShareSummary> {
        let repository = self.workspace.repository();
        let scope = self.relay.scope();
        let tips = self.relay.tips()?;
        let branches = repository.branches()?;

        let mut branch_to_suggest = None;
        if scope.read.is_empty() {
            let protected = branches.tips.keys().filter(|branch| branches.is_protected(branch));
            let mut candidates = protected.cloned().chain(repository.current_branch()?);
            branch_to_suggest = candidates.find(|branch| !tips.contains_key(branch));
        }
        let address = Address {
            git_url: self.entrance.git_url.clone(),
            mcp_url: self.entrance.mcp_url.clone(),
        };
        let lfs =
            invitation::lfs_use(repository, tips.values().copied().take(MAX_TIPS_READ_FOR_LFS));
        // Unless it was saved under another name, it is called as its folder is, even where a URL can't be.
        let is_named_after_folder = self.name == repository.slug();
        Ok(ShareSummary {
            repository_name: if is_named_after_folder {
                repository.name()
            } else {
                self.name.clone()
            },
            scope: scope.clone(),
            writable_branches: tips
                .into_keys()
                .filter(|branch| scope.is_writable(branch, &branches))
                .collect(),
            branch_to_suggest,
            holds_everything: self.relay.holds_everything(),
            ways_in: WaysIn::new(&address, self.entrance.token.as_deref(), lfs),
        })
    }

    /// Serves until it is interrupted. It returns at once if another process is serving it.
    pub async fn serve(self) -> Result<()> {
        let Some((server, listener)) = self.server else {
            return Ok(());
        };
        let serving = serving::until_stopped(server, listener, self.workspace.reporter());
        serving::with_upkeep(self.relay, serving).await
    }
}

async fn open(workspace: &Workspace, plan: SharePlan) -> Result<SharedRepository> {
    let scope = plan.settings.share.scope();
    let exempt_paths = &plan.settings.policy.exempt_paths;
    workspace.asking_about_secrets(|| {
        Ok(Relay::check_new_branch(workspace.repository(), &scope, exempt_paths)?)
    })?;
    let shared = assembly::open(workspace, plan).await?;
    survey::run(workspace, &shared.tasks.relay, &Agent::ordinary())?;
    Ok(shared)
}

/// Returns its name on the list.
fn save(workspace: &Workspace, access: &Access, endpoint: &Endpoint) -> Result<String> {
    let repository = workspace.repository();
    let mut tables = access.as_settings();
    tables.push(("share", endpoint.as_settings()?));
    Settings::save(repository, &tables)?;
    let name = saved::add(repository)?;
    workspace.reporter().tell(News::Saved { name: &name, folder_name: &repository.slug() });
    Ok(name)
}

/// Returns the address at which another process serves just what `relay` would, or `None` if none comes to in time.
async fn wait_until_served(workspace: &Workspace, relay: &Relay) -> Result<Option<Address>> {
    let started = Instant::now();
    while started.elapsed() < HAND_OVER_TIMEOUT {
        for running in workspace.owner().running_shares()? {
            let is_as_saved =
                running.share == *relay.scope() && running.review == relay.holds_everything();
            if is_as_saved && running.reach.address.is_some() {
                return Ok(running.reach.address);
            }
        }
        tokio::time::sleep(HAND_OVER_INTERVAL).await;
    }
    Ok(None)
}

/// Only the share of all saved repositories follows the settings. `following` is its address, if it is running.
fn tell_of_shares_with_old_flags(
    workspace: &Workspace,
    relay: &Relay,
    following: Option<&Address>,
) -> Result<()> {
    for running in workspace.owner().running_shares()? {
        let has_other_scope =
            running.share.depth == Depth::History && running.share != *relay.scope();
        let has_old_flags = has_other_scope || running.review != relay.holds_everything();
        let is_following = match (&running.reach.address, following) {
            (Some(address), Some(following)) => address.git_url == following.git_url,
            _ => false,
        };
        if has_old_flags && !is_following {
            workspace.reporter().tell(News::RunningWithOldFlags(&running));
        }
    }
    Ok(())
}

/// Warns of the tokens that are of no use here, and makes one if there is none.
fn prepare_entrance(
    workspace: &Workspace,
    relay: &Relay,
    address: Address,
    listen: Option<SocketAddr>,
) -> Result<Entrance> {
    let tokens = workspace.repository().tokens();
    let branches = workspace.repository().branches()?;
    let mut live = tokens.list()?;
    live.retain(|token| !token.is_expired());
    for token in &live {
        let patterns = token.write.as_deref().unwrap_or_default();
        for warning in invitation::useless_patterns(relay.scope(), &branches, &token.name, patterns)
        {
            workspace.reporter().warn(warning);
        }
    }
    let mut token = None;
    if live.is_empty() {
        token = Some(tokens.add(FIRST_TOKEN_NAME, None, None)?);
    }
    Ok(Entrance { git_url: address.git_url, mcp_url: address.mcp_url, token, listen })
}
