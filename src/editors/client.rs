//! The hosts that Postern knows, and where each keeps its servers.

use std::env;
use std::path::PathBuf;

use clap::ValueEnum;

use crate::environment::{folder, home};
use crate::error::Result;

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

    /// Whether a server gets the host's whole environment, and not only a few basic variables.
    pub fn passes_environment(self) -> bool {
        !matches!(self, Self::ClaudeDesktop | Self::Codex)
    }

    /// The file that applies to one project.
    pub(super) fn project_file(self) -> Option<&'static str> {
        match self {
            Self::Vscode => Some(".vscode/mcp.json"),
            Self::ClaudeCode => Some(".mcp.json"),
            Self::Cursor => Some(".cursor/mcp.json"),
            Self::Gemini => Some(".gemini/settings.json"),
            Self::Codex => Some(".codex/config.toml"),
            Self::ClaudeDesktop => None,
        }
    }

    /// The file that applies to all of the user's projects.
    pub(super) fn user_file(self) -> Result<PathBuf> {
        let settings = || match env::consts::OS {
            "macos" => Ok(home()?.join("Library/Application Support")),
            "windows" => folder("APPDATA", "AppData/Roaming"),
            _ => folder("XDG_CONFIG_HOME", ".config"),
        };
        Ok(match self {
            Self::Vscode => settings()?.join("Code/User/mcp.json"),
            Self::ClaudeCode => folder("CLAUDE_CONFIG_DIR", "")?.join(".claude.json"),
            Self::ClaudeDesktop => settings()?.join("Claude/claude_desktop_config.json"),
            Self::Cursor => home()?.join(".cursor/mcp.json"),
            Self::Codex => folder("CODEX_HOME", ".codex")?.join("config.toml"),
            Self::Gemini => home()?.join(".gemini/settings.json"),
        })
    }

    /// The top-level key that holds the servers.
    pub(super) fn section(self) -> &'static str {
        match self {
            Self::Vscode => "servers",
            Self::Codex => "mcp_servers",
            _ => "mcpServers",
        }
    }
}
