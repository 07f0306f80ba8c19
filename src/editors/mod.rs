//! The editors and agents that host MCP servers, and the files in which they list them.

mod config;
mod edit;
mod entry;
mod list;
mod variables;

use std::env;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

pub use self::config::Config;
use crate::error::{Context, Error, Result};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Client {
    Vscode,
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    Codex,
    Gemini,
}

impl Client {
    pub fn title(self) -> &'static str {
        match self {
            Self::Vscode => "VS Code",
            Self::ClaudeCode => "Claude Code",
            Self::ClaudeDesktop => "Claude Desktop",
            Self::Cursor => "Cursor",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
        }
    }

    /// Whether it knows no projects, and starts servers in a bare environment.
    pub fn is_global(self) -> bool {
        self.project_file().is_none()
    }

    /// The file that applies to one project.
    fn project_file(self) -> Option<&'static str> {
        match self {
            Self::Vscode => Some(".vscode/mcp.json"),
            Self::ClaudeCode => Some(".mcp.json"),
            Self::Cursor => Some(".cursor/mcp.json"),
            Self::Gemini => Some(".gemini/settings.json"),
            Self::ClaudeDesktop | Self::Codex => None,
        }
    }

    /// The file that applies to all of the user's projects.
    fn user_file(self) -> Result<PathBuf> {
        let settings = || match env::consts::OS {
            "macos" => Ok(home()?.join("Library/Application Support")),
            "windows" => folder("APPDATA", "AppData/Roaming"),
            _ => folder("XDG_CONFIG_HOME", ".config"),
        };
        Ok(match self {
            Self::Vscode => settings()?.join("Code/User/mcp.json"),
            Self::ClaudeCode => home()?.join(".claude.json"),
            Self::ClaudeDesktop => settings()?.join("Claude/claude_desktop_config.json"),
            Self::Cursor => home()?.join(".cursor/mcp.json"),
            Self::Codex => folder("CODEX_HOME", ".codex")?.join("config.toml"),
            Self::Gemini => home()?.join(".gemini/settings.json"),
        })
    }

    /// The top-level key that holds the servers.
    fn section(self) -> &'static str {
        match self {
            Self::Vscode => "servers",
            Self::Codex => "mcp_servers",
            _ => "mcpServers",
        }
    }
}

fn home() -> Result<PathBuf> {
    env::home_dir().ok_or_else(|| Error::failed("cannot find the home folder").hint("set HOME"))
}

fn folder(variable: &str, under_home: &str) -> Result<PathBuf> {
    match env::var_os(variable).filter(|path| !path.is_empty()) {
        Some(path) => Ok(path.into()),
        None => Ok(home()?.join(under_home)),
    }
}

/// A configuration file, which need not exist.
#[derive(Clone)]
pub struct Place {
    pub client: Client,
    pub path: PathBuf,
    /// The folder that the editor has open.
    pub workspace: PathBuf,
}

impl Place {
    /// Where a new server goes: in the project around `folder`, if the host knows of projects.
    pub fn for_install(client: Client, folder: Option<&Path>) -> Result<Self> {
        let (_, workspace) = folders(folder)?;
        let path = client
            .project_file()
            .map_or_else(|| client.user_file(), |it| Ok(workspace.join(it)))?;
        Ok(Self { client, path, workspace })
    }

    /// Where a server may be, nearest first: `folder`, those above it in the work tree, then the user's files.
    pub fn all(folder: Option<&Path>) -> Result<Vec<Self>> {
        let (here, top) = folders(folder)?;
        let clients = || Client::value_variants().iter().copied();
        let project =
            here.ancestors().take_while(|folder| folder.starts_with(&top)).flat_map(|folder| {
                clients().filter_map(|client| {
                    Some(Self {
                        client,
                        path: folder.join(client.project_file()?),
                        workspace: folder.to_owned(),
                    })
                })
            });
        let user = clients().filter_map(|client| {
            Some(Self { client, path: client.user_file().ok()?, workspace: top.clone() })
        });
        Ok(project.chain(user).collect())
    }
}

/// The given folder or the current one, and the top of its work tree. Outside one, they are the same.
fn folders(given: Option<&Path>) -> Result<(PathBuf, PathBuf)> {
    let given = given.unwrap_or(Path::new("."));
    let here =
        given.canonicalize().context(format!("cannot find the folder {}", given.display()))?;
    let top =
        here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here).to_owned();
    Ok((here, top))
}
