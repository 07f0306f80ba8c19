//! What an agent is given to get in, and whether its token would be of any use.

use postern_relay::{Address, Branch, Id, LfsUse, Owner, Pattern, Repository, Running, Share};
use postern_tasks::Task;
use postern_text::{escape, list, quote};
use serde_json::json;

use crate::error::{Error, Result};
use crate::settings::{Settings, saved};
use crate::terminal::{self, BOLD};

pub fn address(base_url: &str, name: &str) -> Address {
    Address { git_url: format!("{base_url}/{name}.git"), mcp_url: format!("{base_url}/mcp") }
}

/// With a place to fill in, since only the owner knows the sandbox.
pub fn connect_command(task: &Task, settings: &Settings) -> String {
    let unshared_base = task.base.as_ref().filter(|base| !settings.share.read.contains(base));
    let follow = unshared_base.map(|base| format!(" --read {}", quote(base.as_str())));
    format!("postern connect {}{} -- ssh HOST", quote(task.name()), follow.unwrap_or_default())
}

/// What to tell a task's agent. `curl` is the command that reads the task.
pub fn prompt(branch: &Branch, curl: &str) -> String {
    format!(
        "Your task is on the branch {branch}. Read it with the get_task tool, or with `{curl}`. \
         Follow what it says there until the task is merged or closed."
    )
}

/// The URL with a token in it, as Git and curl take it.
fn with_token(url: &str, token: &str) -> String {
    url.replacen("://", &format!("://agent:{token}@"), 1)
}

/// A clone command and an MCP entry. With no token, they read it from the environment.
pub fn ways_in(Address { git_url, mcp_url }: &Address, token: Option<&str>, lfs: LfsUse) -> String {
    let (clone, entry) = (clone_command(git_url, token, lfs), mcp_entry(mcp_url, token));
    format!("{BOLD}Clone{BOLD:#}\n  {clone}\n{BOLD}MCP entry{BOLD:#}\n  {entry}")
}

/// Without these settings, one LFS file that the owner lacks would fail the clone, as would another server in `.lfsconfig`.
pub fn clone_command(git_url: &str, token: Option<&str>, lfs: LfsUse) -> String {
    let url = with_token(git_url, token.unwrap_or("$POSTERN_TOKEN"));
    let mut settings =
        Vec::from_iter((lfs >= LfsUse::Plain).then(|| "lfs.skipdownloaderrors=true".to_owned()));
    if lfs == LfsUse::WithOwnSettings {
        settings.extend(["url", "pushurl"].map(|key| format!("lfs.{key}={url}/info/lfs")));
    }
    format!("git clone {}{url}", settings.iter().map(|it| format!("-c {it} ")).collect::<String>())
}

/// How a clone that starts at one of these commits uses LFS. If that can't be read, the plain command is given.
pub fn lfs_use(repository: &Repository, commits: impl IntoIterator<Item = Id>) -> LfsUse {
    commits
        .into_iter()
        .filter_map(|commit| repository.lfs_use(commit).ok())
        .max()
        .unwrap_or_default()
}

pub fn mcp_entry(mcp_url: &str, token: Option<&str>) -> String {
    let bearer = format!("Bearer {}", token.unwrap_or("${POSTERN_TOKEN}"));
    json!({"mcpServers": {"postern": {"type": "http", "url": mcp_url, "headers": {"Authorization": bearer}}}}).to_string()
}

/// The share that a new token will meet.
pub struct Expected {
    pub share: Share,
    pub address: Address,
    pub is_running: bool,
}

impl Expected {
    /// What the new branch lets agents read, and how to let them follow its base.
    pub fn exposure(&self, repository: &Repository, task: &Task) -> Result<String> {
        let Self { share, is_running, .. } = self;
        let branches = repository.branches()?;
        let is_private = !share.private_bases_of(&task.branch, &branches).is_empty();
        let can_read_it =
            |running: &Running| running.share.tips(&branches).contains_key(&task.branch);
        let is_served = Owner::of(repository).running_shares()?.iter().any(can_read_it);
        let (base, start) = (
            task.base.as_ref().map_or("", Branch::as_str),
            task.tip.map(|it| it.short()).unwrap_or_default(),
        );
        let (flag, base) = (format!("--read {}", quote(base)), escape(base));
        let is_followed = task.base.as_ref().is_some_and(|base| share.read.contains(base));
        let advice = match (is_running, is_followed) {
            (true, true) => format!("The agent can follow {base}, which is shared."),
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
        };
        let readers = if is_private && !is_served {
            format!("Only the tokens of tasks on {base}")
        } else {
            "Every token of the share".to_owned()
        };
        Ok(format!(
            "Made {} from {base}, and a token that writes only it.\n\
             {readers} can read it, with the whole history of {base} up to {start}.\n{advice}",
            task.branch
        ))
    }

    /// What to tell the task's agent.
    pub fn prompt(&self, task: &Task, token: &str) -> String {
        prompt(&task.branch, &format!("curl {}/task", with_token(&self.address.git_url, token)))
    }
}

/// The one that is running or, if none is, the one that `postern share` would start.
pub fn expected_share(repository: &Repository, settings: &Settings) -> Result<Expected> {
    let mut running = Owner::of(repository).running_shares()?.into_iter();
    if let Some((address, share)) = running.find_map(|it| Some((it.reach.address?, it.share))) {
        return Ok(Expected { share, address, is_running: true });
    }
    let base_url = settings.share.endpoint(repository).expected_url();
    Ok(Expected {
        share: settings.share.scope(),
        address: address(&base_url, &saved::name_of(repository)),
        is_running: false,
    })
}

/// Warns of each of a token's patterns that matches no branch which the share lets agents write.
pub fn warn_if_useless<'a>(
    repository: &Repository,
    share: &Share,
    tokens: impl IntoIterator<Item = (&'a str, &'a [Pattern])>,
) -> Result<()> {
    useless(repository, share, tokens)?.iter().for_each(terminal::report_as_warning);
    Ok(())
}

/// The warnings of [`warn_if_useless`].
pub fn useless<'a>(
    repository: &Repository,
    share: &Share,
    tokens: impl IntoIterator<Item = (&'a str, &'a [Pattern])>,
) -> Result<Vec<Error>> {
    let (branches, mut warnings) = (repository.branches()?, Vec::new());
    let patterns =
        tokens.into_iter().flat_map(|(name, write)| write.iter().map(move |it| (name, it)));
    for (name, pattern) in patterns.filter(|(_, pattern)| !share.has_room_for(pattern, &branches)) {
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
        let message = format!("token {name} can write nothing that matches {pattern}");
        warnings.push(Error::failed(message).hint(hint));
    }
    Ok(warnings)
}
