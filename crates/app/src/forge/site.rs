//! Which tracker to talk to, and as whom. Each tracker's token is read beside its address, so they never mix.

use std::process::Stdio;
use std::time::Duration;

use postern_tracker::{Config, Forge, Progress, Remote, RepoName, Tracker, Url};

use super::advice::{advice, failure};
use crate::environment::{address, cache_folder, filled, variable};
use crate::error::{Error, Result};

const GH_TIME_LIMIT: Duration = Duration::from_secs(10);

/// It is told how a long fetch is going.
pub type OnProgress = Box<dyn Fn(Progress) + Send + Sync>;

/// A tracker's address.
pub struct Site {
    forge: Forge,
    api: Url,
}

impl Site {
    /// The tracker for a repository that was named: Gitea if there is one, else GitHub.
    pub fn configured(choice: Option<Forge>) -> Result<Self> {
        let unset =
            || Error::usage("GITEA_URL is not set").hint("set it to the address of your Gitea");
        match choice {
            Some(Forge::GitHub) => Self::github(),
            Some(Forge::Gitea) => Self::gitea()?.ok_or_else(unset),
            None => Self::gitea()?.map_or_else(Self::github, Ok),
        }
    }

    /// The tracker on origin's host. A remote alone is never enough to send a token somewhere new.
    pub fn hosting(origin: &Remote) -> Result<Option<Self>> {
        Ok(Self::all()?.find(|site| site.hosts(origin)))
    }

    /// The tracker that was chosen, or else the one on origin's host.
    pub fn chosen_or_hosting(choice: Option<Forge>, origin: &Remote) -> Result<Option<Self>> {
        match choice {
            Some(_) => Self::configured(choice).map(Some),
            None => Self::hosting(origin),
        }
    }

    pub fn all() -> Result<impl Iterator<Item = Self>> {
        Ok(Self::gitea()?.into_iter().chain([Self::github()?]))
    }

    pub fn hosts(&self, remote: &Remote) -> bool {
        // GITHUB_API_URL may be a proxy for github.com. On an enterprise's own GitHub, the same name is another repository.
        let is_enterprise = self.is_enterprise_server() || self.host().ends_with(".ghe.com");
        let github = ["github.com", "www.github.com", "ssh.github.com"].contains(&&*remote.host);
        remote.host == self.host() || (github && self.forge == Forge::GitHub && !is_enterprise)
    }

    fn is_enterprise_server(&self) -> bool {
        self.api.path().trim_end_matches('/').ends_with("/api/v3")
    }

    /// How many segments of a page's path come before the owner's name.
    pub fn base_depth(&self) -> usize {
        let base = self.api.path().trim_end_matches('/').strip_suffix("/api/v1");
        base.filter(|_| self.forge == Forge::Gitea).map_or(0, |base| base.matches('/').count())
    }

    fn github() -> Result<Self> {
        let api = match address("GITHUB_API_URL")? {
            Some(api) => api,
            None => Url::parse("https://api.github.com").expect("this is a URL"),
        };
        Ok(Self { forge: Forge::GitHub, api })
    }

    fn gitea() -> Result<Option<Self>> {
        Ok(address("GITEA_URL")?.map(|mut api| {
            let root = api.path().trim_end_matches('/').trim_end_matches("/api/v1");
            api.set_path(&format!("{root}/api/v1"));
            Self { forge: Forge::Gitea, api }
        }))
    }

    /// The host that people and `gh` know it by.
    pub fn host(&self) -> &str {
        let host = self.api.host_str().unwrap_or_default();
        host.strip_prefix("api.").filter(|_| self.forge == Forge::GitHub).unwrap_or(host)
    }

    /// The error for a failure to read `name` here.
    pub fn unreadable(
        &self,
        tracker: &Tracker,
        name: &RepoName,
    ) -> impl FnOnce(postern_tracker::Error) -> Error {
        failure(tracker, format!("cannot read {name} on {}", self.host()))
    }

    /// With `on_progress`, someone is waiting and can be told of a short rate limit. Without, any limit is an error.
    pub async fn connect(&self, on_progress: Option<OnProgress>) -> Result<Tracker> {
        let token = match self.forge {
            Forge::Gitea => variable("GITEA_TOKEN"),
            Forge::GitHub => match self.github_variables().into_iter().find_map(variable) {
                None => self.token_from_gh().await,
                token => token,
            },
        };
        let config = Config {
            forge: self.forge,
            api: self.api.clone(),
            token,
            cache: cache_folder(),
            time_limit: Duration::from_secs(30),
            patience: Duration::from_secs(if on_progress.is_some() { 65 } else { 0 }),
            on_progress: on_progress.unwrap_or_else(|| Box::new(drop)),
        };
        Tracker::new(config).map_err(|error| {
            Error::usage("cannot set up the tracker")
                .because(&error)
                .hint(advice(&error, self.forge, true))
        })
    }

    /// In their order. An Enterprise Server is never sent github.com's token, but its own jobs get theirs in the same
    /// variables.
    fn github_variables(&self) -> Vec<&'static str> {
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

    /// Nothing, if `gh` is missing, signed out or stuck: public repositories need no token.
    async fn token_from_gh(&self) -> Option<String> {
        let host = match self.api.port() {
            Some(port) => format!("{}:{port}", self.host()),
            None => self.host().to_owned(),
        };
        let mut gh = tokio::process::Command::new("gh");
        gh.args(["auth", "token", "--hostname", &host]).stdin(Stdio::null()).kill_on_drop(true);
        let output = tokio::time::timeout(GH_TIME_LIMIT, gh.output()).await.ok()?.ok()?;
        filled(String::from_utf8(output.stdout).ok()?).filter(|_| output.status.success())
    }
}
