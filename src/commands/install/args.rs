//! The arguments of `postern install`, and the request that they make.

use clap::ValueEnum;
use postern_app::error::{Error, Result};
use postern_editors::{BuiltinServer, Host, HttpServer, InstallRequest, Server};
use postern_relay::Branch;
use postern_tracker::RepoName;

use crate::hosts;

/// Flags that are more likely to be meant for `install` than for a server. Missing one has effects that weren't wanted.
const OWN_FLAGS: [&str; 4] = ["--dry-run", "--no-check", "--replace", "--write-secret"];

/// Add an MCP server to an editor, and see that it answers
///
/// It can be one of Postern's, or any other by its URL or command. The rest of the editor's file stays as it is.
/// Tokens are forwarded by the name of an environment variable, so that no file holds them.
///
/// The editor starts a command in another folder than yours, so relative paths are rewritten: from the top of the
/// project in a project's file, and as absolute paths in your own. A word is a path if it starts with ./ or ../, or if
/// it names an existing file and has a slash or a dot. The arguments of docker, podman, nerdctl, ssh, kubectl and wsl
/// are left alone.
///
/// In a URL, a header or the value of -e, ${VAR} stands for a variable of the editor's environment. Put it in single
/// quotes. Codex can fill in only a whole header, a bearer token or a variable of the same name.
#[derive(clap::Args)]
#[command(
    override_usage = "postern install [OPTIONS] <CLIENT> <SERVER>\n       \
        postern install [OPTIONS] <CLIENT> --name <NAME> (--url <URL> | -- <COMMAND>...)",
    after_help = "Examples:\n  postern install vscode starter\n  \
        postern install claude-code relay --branch agent/docs --dry-run\n  \
        postern install cursor --name fix --url http://127.0.0.1:7878/mcp --token-env POSTERN_TOKEN\n  \
        postern install codex --name notes -e NOTES_KEY -- python server.py",
    group = clap::ArgGroup::new("target").required(true)
)]
pub struct Args {
    /// The editor or agent
    #[arg(value_parser = hosts::parser())]
    pub client: &'static Host,
    /// One of Postern's servers
    #[arg(group = "target")]
    server: Option<BuiltinName>,
    /// The entry's name [default: SERVER]
    #[arg(long, value_parser = parse_name)]
    name: Option<String>,
    /// Write the project's file; for Codex, the default is your own
    #[arg(long)]
    pub project: bool,
    /// Start the entry afresh, even if another server has its name. Its time limits and lists of tools stay
    #[arg(long)]
    replace: bool,
    /// Write the entry without trying the server
    #[arg(long)]
    pub no_check: bool,
    /// Show the change as a diff, and neither write nor start anything
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    builtin: BuiltinFlags,
    #[command(flatten)]
    custom: CustomFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum BuiltinName {
    /// Read a branch, and send commits to it
    Relay,
    /// Read issues and pull requests
    Tracker,
    /// Add and subtract, to see that the editor is wired up
    Starter,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Postern's servers")]
struct BuiltinFlags {
    /// For the relay: the existing branch that the agent may write [default: agent/work]
    #[arg(long, value_name = "NAME", conflicts_with_all = ["url", "command"])]
    branch: Option<Branch>,
    /// For the tracker: a repository that the agent may read; may be repeated
    #[arg(long, value_name = "OWNER/NAME", conflicts_with_all = ["url", "command"])]
    allow: Vec<RepoName>,
}

/// These have no parsers, since clap's errors would quote a token that was given by mistake.
#[derive(clap::Args)]
#[command(next_help_heading = "Any server")]
struct CustomFlags {
    /// The address of a Streamable HTTP server
    #[arg(long, group = "target")]
    url: Option<String>,
    /// Send the value of this environment variable as a bearer token
    #[arg(long, value_name = "VAR", conflicts_with_all = ["server", "command"])]
    token_env: Option<String>,
    /// Send a header, in which ${VAR} stands for an environment variable; may be repeated
    #[arg(long, short = 'H', value_name = "NAME: VALUE", conflicts_with_all = ["server", "command"])]
    header: Vec<String>,
    /// Set a variable for the server or, with no value, forward it by name; may be repeated
    #[arg(long, short, value_name = "KEY[=VALUE]", conflicts_with = "url")]
    env: Vec<String>,
    /// Write a value into the file even though it looks like a secret
    #[arg(long)]
    write_secret: bool,
    /// Write the command exactly as it is typed, with no path rewritten
    #[arg(long, conflicts_with_all = ["server", "url"])]
    verbatim: bool,
    /// After `--`: the command that starts the server on stdio
    #[arg(last = true, group = "target")]
    command: Vec<String>,
}

impl Args {
    pub fn request(&self) -> Result<InstallRequest> {
        let server = match self.server {
            Some(name) => Server::Builtin(self.builtin.server(name)?),
            None => self.custom.server()?,
        };
        let name = match (&self.name, &server) {
            (Some(name), _) => name.clone(),
            (None, Server::Builtin(builtin)) => builtin.name().to_owned(),
            (None, _) => {
                return Err(Error::usage("the server needs a name")
                    .hint("add --name NAME, before any `--`"));
            }
        };
        Ok(InstallRequest {
            name,
            server,
            variables: self.custom.env.clone(),
            replaces: self.replace,
            may_write_secret: self.custom.write_secret,
            is_verbatim: self.custom.verbatim,
        })
    }
}

impl BuiltinFlags {
    fn server(&self, name: BuiltinName) -> Result<BuiltinServer> {
        if self.branch.is_some() && name != BuiltinName::Relay {
            return Err(Error::usage("--branch is only for the relay").hint("leave it out"));
        }
        if !self.allow.is_empty() && name != BuiltinName::Tracker {
            return Err(Error::usage("--allow is only for the tracker").hint("leave it out"));
        }
        Ok(match name {
            BuiltinName::Relay => {
                BuiltinServer::Relay { branch: self.branch.as_ref().map(Branch::to_string) }
            }
            BuiltinName::Tracker => BuiltinServer::Tracker {
                allowed_repositories: self.allow.iter().map(RepoName::to_string).collect(),
            },
            BuiltinName::Starter => BuiltinServer::Starter,
        })
    }
}

impl CustomFlags {
    fn server(&self) -> Result<Server> {
        if let Some(url) = &self.url {
            return Ok(Server::Http(HttpServer {
                url: url.clone(),
                headers: self.header.clone(),
                token_variable: self.token_env.clone(),
            }));
        }
        if !self.verbatim
            && let Some(flag) = self.command.iter().find(|word| OWN_FLAGS.contains(&word.as_str()))
        {
            let message = format!("{flag} comes after the `--`, so it would go to the server");
            return Err(Error::usage(message)
                .hint("put it before the `--`, or add --verbatim there if it is the server's"));
        }
        Ok(Server::Command(self.command.clone()))
    }
}

/// Hosts make the name part of each tool's name.
fn parse_name(name: &str) -> std::result::Result<String, &'static str> {
    let is_allowed =
        |character: char| character.is_ascii_alphanumeric() || "_-".contains(character);
    if name.is_empty() || !name.chars().all(is_allowed) {
        return Err("use letters, digits, _ and -");
    }
    Ok(name.to_owned())
}
