//! The editors and agents that host MCP servers, and the files in which they list them.

mod config;
mod edit;
mod entry;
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

    /// Whether one file serves all of the user's projects.
    pub fn is_global(self) -> bool {
        matches!(self, Self::ClaudeDesktop | Self::Codex)
    }

    fn file(self, workspace: &Path) -> Result<PathBuf> {
        Ok(match self {
            Self::Vscode => workspace.join(".vscode").join("mcp.json"),
            Self::ClaudeCode => workspace.join(".mcp.json"),
            Self::Cursor => workspace.join(".cursor").join("mcp.json"),
            Self::Gemini => workspace.join(".gemini").join("settings.json"),
            Self::Codex => folder("CODEX_HOME", ".codex")?.join("config.toml"),
            Self::ClaudeDesktop => {
                let settings = match env::consts::OS {
                    "macos" => home()?.join("Library/Application Support"),
                    "windows" => folder("APPDATA", r"AppData\Roaming")?,
                    _ => folder("XDG_CONFIG_HOME", ".config")?,
                };
                settings.join("Claude").join("claude_desktop_config.json")
            }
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

/// The folder that an editor would have open: the top of the current work tree, else the current folder.
pub fn workspace() -> Result<PathBuf> {
    let here = env::current_dir().context("cannot find the current folder")?;
    Ok(here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here).to_owned())
}

/// Where a server may be set up, nearest first: this folder, those above it in the workspace, then the user's files.
pub fn search_order() -> Result<Vec<(Client, PathBuf)>> {
    let (here, top) = (env::current_dir().context("cannot find the current folder")?, workspace()?);
    let (global, local): (Vec<Client>, Vec<Client>) =
        Client::value_variants().iter().partition(|client| client.is_global());
    let mut places = Vec::new();
    for folder in here.ancestors().take_while(|folder| folder.starts_with(&top)) {
        places.extend(local.iter().map(|client| (*client, folder.to_owned())));
    }
    places.extend(global.into_iter().map(|client| (client, top.clone())));
    Ok(places)
}
