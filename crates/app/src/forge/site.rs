//! Which tracker to talk to, and as whom. Each tracker's token is read beside its address, so they never mix.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use postern_net::address_in;
use postern_system::environment::variable;
use postern_system::folders;
use postern_tracker::{Config, Forge, Progress, Remote, RepoName, Tracker, Url};

use super::advice::{advice, failure};
use crate::error::{Error, Result};

const GH_TIMEOUT: Duration = Duration::from_secs(10);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// Long enough for a limit that is counted by the minute.
const MAX_RATE_LIMIT_WAIT: Duration = Duration::from_secs(65);
const GITHUB_HOSTS: [&str; 3] = ["github.com", "www.github.com", "ssh.github.com"];

/// Tells someone who is waiting how far a tracker has been read.
pub type OnProgress = Arc<dyn Fn(Progress) + Send + Sync>;

/// A tracker's address.
pub struct TrackerSite {
    forge: Forge,
    api: Url,
}

impl TrackerSite {
    /// Returns the tracker that was `chosen`. With no choice, it is Gitea if there is one, and else GitHub.
    pub fn configured(chosen: Option<Forge>) -> Result<Self> {
        if chosen == Some(Forge::GitHub) {
            return Self::github();
        }
        match Self::gitea()? {
            Some(gitea) => Ok(gitea),
            None if chosen.is_none() => Self::github(),
            None => {
                Err(Error::usage("GITEA_URL is not set")
                    .hint("set it to the address of your Gitea"))
            }
        }
    }

    /// Finds the tracker on a remote's host. A remote alone is never enough to send a token somewhere new.
    pub(super) fn hosting(remote: &Remote) -> Result<Option<Self>> {
        Ok(Self::all()?.into_iter().find(|site| site.hosts(remote)))
    }

    pub(super) fn all() -> Result<Vec<Self>> {
        let mut sites = Vec::from_iter(Self::gitea()?);
        sites.push(Self::github()?);
        Ok(sites)
    }

    fn github() -> Result<Self> {
        let api = match address_in("GITHUB_API_URL")? {
            Some(api) => api,
            None => Url::parse("https://api.github.com").expect("this is a URL"),
        };
        Ok(Self { forge: Forge::GitHub, api })
    }

    fn gitea() -> Result<Option<Self>> {
        let Some(mut api) = address_in("GITEA_URL")? else { return Ok(None) };
        let root = api.path().trim_end_matches('/').trim_end_matches("/api/v1");
        api.set_path(&format!("{root}/api/v1"));
        Ok(Some(Self { forge: Forge::Gitea, api }))
    }

    pub fn hosts(&self, remote: &Remote) -> bool {
        if remote.host == self.host() {
            return true;
        }
        // GITHUB_API_URL may be a proxy for github.com. On an enterprise's own GitHub, the same name is another repository.
        let is_enterprise = self.is_enterprise_server() || self.host().ends_with(".ghe.com");
        self.forge == Forge::GitHub
            && !is_enterprise
            && GITHUB_HOSTS.contains(&remote.host.as_str())
    }

    fn is_enterprise_server(&self) -> bool {
        self.api.path().trim_end_matches('/').ends_with("/api/v3")
    }

    /// Returns how many segments of a page's path come before the owner's name.
    pub(crate) fn base_depth(&self) -> usize {
        match self.forge {
            Forge::GitHub => 0,
            Forge::Gitea => self.api.path().trim_end_matches("/api/v1").matches('/').count(),
        }
    }

    /// Returns the host that people and `gh` know this tracker by.
    fn host(&self) -> &str {
        let host = self.api.host_str().unwrap_or_default();
        match self.forge {
            Forge::GitHub => host.strip_prefix("api.").unwrap_or(host),
            Forge::Gitea => host,
        }
    }

    /// Returns the error for a failure to read the repository `name` here.
    pub(crate) fn unreadable(
        &self,
        tracker: &Tracker,
        name: &RepoName,
        cause: &postern_tracker::Error,
    ) -> Error {
        failure(tracker, format!("cannot read {name} on {}", self.host()), cause)
    }

    /// With `on_progress`, someone is waiting and can be told of a short rate limit. Without, any limit is an error.
    pub async fn connect(&self, on_progress: Option<OnProgress>) -> Result<Tracker> {
        let config = Config {
            forge: self.forge,
            api: self.api.clone(),
            token: self.token().await,
            cache: folders::postern_cache(),
            request_timeout: REQUEST_TIMEOUT,
            max_rate_limit_wait: if on_progress.is_some() {
                MAX_RATE_LIMIT_WAIT
            } else {
                Duration::ZERO
            },
            on_progress: Box::new(move |progress| {
                if let Some(on_progress) = &on_progress {
                    on_progress(progress);
                }
            }),
        };
        Tracker::new(config).map_err(|error| {
            Error::usage("cannot set up the tracker")
                .because(&error)
                .hint(advice(&error, self.forge, true))
        })
    }

    async fn token(&self) -> Option<String> {
        if self.forge == Forge::Gitea {
            return variable("GITEA_TOKEN");
        }
        match self.github_token_variables().into_iter().find_map(variable) {
            Some(token) => Some(token),
            None => self.token_from_gh().await,
        }
    }

    /// Lists the variables that may hold the token, in their order. An Enterprise Server is never sent github.com's token,
    /// but its own jobs get theirs in the same variables.
    fn github_token_variables(&self) -> Vec<&'static str> {
        let mut names = Vec::new();
        if self.is_enterprise_server() {
            names.extend(["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]);
        }
        if !self.is_enterprise_server() || self.is_running_this_job() {
            names.extend(["GH_TOKEN", "GITHUB_TOKEN"]);
        }
        names
    }

    /// Whether this is a job of the site's own Actions.
    fn is_running_this_job(&self) -> bool {
        let server = variable("GITHUB_SERVER_URL").and_then(|url| Url::parse(&url).ok());
        variable("GITHUB_ACTIONS").as_deref() == Some("true")
            && server.is_none_or(|server| server.host_str() == self.api.host_str())
    }

    /// Returns nothing if `gh` is missing, signed out or stuck: public repositories need no token.
    async fn token_from_gh(&self) -> Option<String> {
        let host = match self.api.port() {
            Some(port) => format!("{}:{port}", self.host()),
            None => self.host().to_owned(),
        };
        let mut gh = tokio::process::Command::new("gh");
        gh.args(["auth", "token", "--hostname", &host]).stdin(Stdio::null()).kill_on_drop(true);
        gh.stdout(Stdio::piped()).stderr(Stdio::null());
        let child = postern_system::process::start_in_turn(|| gh.spawn()).ok()?;
        let output = tokio::time::timeout(GH_TIMEOUT, child.wait_with_output()).await.ok()?.ok()?;
        let token = str::from_utf8(&output.stdout).ok()?.trim();
        if !output.status.success() || token.is_empty() {
            return None;
        }
        Some(token.to_owned())
    }
}
