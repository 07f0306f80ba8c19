//! What an agent is given to get in, and whether its token would be of any use.

use postern_relay::{Address, Branch, Branches, Id, LfsUse, Owner, Pattern, Repository, Share};
use postern_tasks::Task;
use postern_text::{escape, list, quote};
use serde::Serialize;
use serde_json::json;

use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::settings::saved::{self, SavedList};
use crate::views::TaskView;

/// A new task, with all that its agent needs to be given.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Invitation {
    #[serde(flatten)]
    pub task: TaskView,
    /// It is not stored, so this is the only time that it can be shown.
    pub token: String,
    /// What to tell the agent.
    pub prompt: String,
    pub git_url: String,
    pub mcp_url: String,
    /// What was made, and what that lets agents read.
    #[serde(skip)]
    pub exposure: String,
    /// Whether a share is running, and how to let the agent follow the task's base there.
    #[serde(skip)]
    pub share_advice: String,
    /// It has a place to fill in, since only the owner knows the sandbox.
    #[serde(skip)]
    pub connect_command: String,
    #[serde(skip)]
    pub ways_in: WaysIn,
    /// Why the token would be of no use, if it wouldn't.
    #[serde(skip)]
    pub warnings: Vec<Error>,
}

/// How an agent comes to a share.
pub struct WaysIn {
    pub clone_command: String,
    pub mcp_entry: String,
}

/// The share that a new token will meet.
pub(crate) struct ExpectedShare {
    pub share: Share,
    address: Address,
    is_running: bool,
    /// It would be started with all the saved repositories.
    is_one_of_saved: bool,
}

impl Invitation {
    pub(crate) fn new(
        repository: &Repository,
        settings: &Settings,
        expected: &ExpectedShare,
        task: &Task,
        token: String,
        lfs: LfsUse,
    ) -> Result<Self> {
        let branches = repository.branches()?;
        let running = Owner::of(repository).running_shares()?;
        let is_served =
            running.iter().any(|running| running.share.tips(&branches).contains_key(&task.branch));
        let address = &expected.address;
        let bypass = if is_on_loopback(&address.git_url) { " --noproxy '*'" } else { "" };
        let curl = format!("curl {}/task{bypass}", with_token(&address.git_url, &token));
        Ok(Self {
            task: TaskView::of(task),
            prompt: prompt(&task.branch, &curl),
            git_url: address.git_url.clone(),
            mcp_url: address.mcp_url.clone(),
            exposure: expected.exposure(&branches, task, is_served),
            share_advice: expected.advice(task, is_served),
            connect_command: connect_command(task, settings),
            ways_in: WaysIn::new(address, Some(&token), lfs),
            warnings: useless_patterns(
                &expected.share,
                &branches,
                task.name(),
                &[task.branch.clone().into()],
            ),
            token,
        })
    }
}

impl WaysIn {
    /// With no token, they read it from the environment.
    pub(crate) fn new(address: &Address, token: Option<&str>, lfs: LfsUse) -> Self {
        Self {
            clone_command: clone_command(&address.git_url, token, lfs),
            mcp_entry: mcp_entry(&address.mcp_url, token),
        }
    }
}

impl ExpectedShare {
    /// Returns the share that is running or, if none is, the one that `postern share` would start.
    pub fn find(
        repository: &Repository,
        settings: &Settings,
        is_one_of_saved: bool,
    ) -> Result<Self> {
        for running in Owner::of(repository).running_shares()? {
            if let Some(address) = running.reach.address {
                return Ok(Self {
                    share: running.share,
                    address,
                    is_running: true,
                    is_one_of_saved,
                });
            }
        }
        let endpoint = if is_one_of_saved {
            SavedList::load()?.endpoint()?
        } else {
            settings.share.endpoint(repository)
        };
        let base_url = endpoint.expected_url();
        Ok(Self {
            share: settings.share.scope(),
            address: address(&base_url, &saved::name_of(repository)),
            is_running: false,
            is_one_of_saved,
        })
    }

    /// `is_served` says whether any running share or connection serves the task to all of its tokens.
    fn advice(&self, task: &Task, is_served: bool) -> String {
        let is_followed = task.base.as_ref().is_some_and(|base| self.share.read.contains(base));

        let base = task.base.as_ref().map_or("", Branch::as_str);
        let flag = format!("--read {}", quote(base));
        let base = escape(base);
        match (self.is_running, is_followed) {
            (true, true) => format!("The agent can follow {base}, which is shared."),
            (false, true) if self.is_one_of_saved => {
                format!("`postern share --all` isn't running yet. It lets the agent follow {base}.")
            }
            (false, false) if self.is_one_of_saved => format!(
                "`postern share --all` isn't running yet. To let the agent follow {base}, add it to `read` under [share] in the settings."
            ),
            (true, false) => format!(
                "To let the agent follow {base} from here on, start the share again with `{flag}`."
            ),
            (false, _) if is_served => format!(
                "The sandboxes that are connected can read it already. With `{flag}`, the agent can follow {base}."
            ),
            (false, true) => format!(
                "Nothing is being shared yet. `postern share` starts, and lets the agent follow {base}."
            ),
            (false, false) => format!(
                "Nothing is being shared yet. `postern share {flag}` starts, and lets the agent follow {base}."
            ),
        }
    }

    fn exposure(&self, branches: &Branches, task: &Task, is_served: bool) -> String {
        let is_private = !self.share.private_bases_of(&task.branch, branches).is_empty();
        let readers = if is_private && !is_served {
            let base = escape(task.base.as_ref().map_or("", Branch::as_str));
            format!("Only the tokens of tasks on {base}")
        } else {
            "Every agent that you let in".to_owned()
        };
        let start = task.tip.map(|tip| tip.short()).unwrap_or_default();
        let source = escape(task.upstream().map_or("", Branch::as_str));
        format!(
            "Made {} from {source}, and a token that writes only it.\n\
             {readers} can read it, with the whole history of {source} up to {start}.",
            task.branch
        )
    }
}

/// Returns a warning for each of a token's patterns that matches no branch which the share lets agents write.
pub(crate) fn useless_patterns(
    share: &Share,
    branches: &Branches,
    token_name: &str,
    patterns: &[Pattern],
) -> Vec<Error> {
    let mut warnings = Vec::new();
    for pattern in patterns {
        if share.has_room_for(pattern, branches) {
            continue;
        }
        let typed = quote(&pattern.to_string());
        let hint = match pattern.literal() {
            Some(branch) if branches.is_protected(&branch) => {
                format!("{branch} is protected; give agents a branch of their own")
            }
            _ if share.write.is_empty() => {
                format!("the share is read-only; start it with --write {typed}")
            }
            _ => format!(
                "the share lets agents write {}; choose a pattern within that, or share with --write {typed}",
                list(&share.write)
            ),
        };
        let message = format!("token {token_name} can write nothing that matches {pattern}");
        warnings.push(Error::failed(message).hint(hint));
    }
    warnings
}

pub(crate) fn address(base_url: &str, name: &str) -> Address {
    Address { git_url: format!("{base_url}/{name}.git"), mcp_url: format!("{base_url}/mcp") }
}

/// Returns what to tell a task's agent. `curl` is the command that reads the task. The push is spelt out, since some
/// agents refuse a flag that they have seen only in a tool's output.
pub(crate) fn prompt(branch: &Branch, curl: &str) -> String {
    format!(
        "Your task is on the branch {branch}. Read it with the get_task tool, or with `{curl}`. \
         Follow what it says there until the task is merged or closed. Send your commits and ask for review with \
         `git push -o ready -o comment='What I did'`."
    )
}

pub(crate) fn mcp_entry(mcp_url: &str, token: Option<&str>) -> String {
    let bearer = format!("Bearer {}", token.unwrap_or("${POSTERN_TOKEN}"));
    let server = json!({"type": "http", "url": mcp_url, "headers": {"Authorization": bearer}});
    json!({"mcpServers": {"postern": server}}).to_string()
}

/// Returns how a clone that starts at one of these commits uses LFS. A commit that can't be read counts as using none.
pub(crate) fn lfs_use(repository: &Repository, commits: impl IntoIterator<Item = Id>) -> LfsUse {
    let uses = commits.into_iter().filter_map(|commit| repository.lfs_use(commit).ok());
    uses.max().unwrap_or_default()
}

fn connect_command(task: &Task, settings: &Settings) -> String {
    let mut command = format!("postern connect {}", quote(task.name()));
    if let Some(base) = &task.base
        && !settings.share.read.contains(base)
    {
        command += &format!(" --read {}", quote(base.as_str()));
    }
    command + " -- ssh HOST"
}

/// Without these settings, one LFS file that the owner lacks would fail the clone, as would another server in `.lfsconfig`.
fn clone_command(git_url: &str, token: Option<&str>, lfs: LfsUse) -> String {
    let url = with_token(git_url, token.unwrap_or("$POSTERN_TOKEN"));
    let mut command = "git clone".to_owned();
    if lfs >= LfsUse::Plain {
        command += " -c lfs.skipdownloaderrors=true";
    }
    if lfs == LfsUse::WithOwnSettings {
        command += &format!(" -c lfs.url={url}/info/lfs -c lfs.pushurl={url}/info/lfs");
    }
    command += &format!(" {url}");
    if is_on_loopback(git_url) {
        command += " -c remote.origin.proxy=";
    }
    command
}

/// A client that has `http_proxy` set would send the token to the proxy even for such an address.
fn is_on_loopback(url: &str) -> bool {
    url.parse().is_ok_and(|url| postern_net::is_loopback(&url))
}

/// Returns the URL with a token in it, as Git and curl take it.
fn with_token(url: &str, token: &str) -> String {
    url.replacen("://", &format!("://agent:{token}@"), 1)
}
