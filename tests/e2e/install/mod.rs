//! `postern install`, and `postern mcp --server`, which reads the same files.

mod builtin;
mod custom;
mod editing;
mod finding;

use std::path::Path;

use serde_json::Value;

use crate::support::{POSTERN, Repo, World};

const VSCODE: &str = ".vscode/mcp.json";
const CODEX: &str = "../home/.codex/config.toml";
const DESKTOP: &str = if cfg!(target_os = "macos") {
    "../home/Library/Application Support/Claude/claude_desktop_config.json"
} else {
    "../home/.config/Claude/claude_desktop_config.json"
};
const HOSTS: [(&str, &str); 6] = [
    ("vscode", VSCODE),
    ("claude-code", ".mcp.json"),
    ("claude-desktop", DESKTOP),
    ("cursor", ".cursor/mcp.json"),
    ("codex", CODEX),
    ("gemini", ".gemini/settings.json"),
];

/// A project on a machine where `postern` is on PATH.
fn project(world: World) -> Repo {
    let path = std::env::var_os("PATH").unwrap();
    let folders = [Path::new(POSTERN).parent().unwrap().to_owned()]
        .into_iter()
        .chain(std::env::split_paths(&path));
    Repo::init(&world.with("PATH", std::env::join_paths(folders).unwrap()), "my project", &[])
}

fn entry(project: &Repo, file: &str, name: &str) -> Value {
    let text = project.read(file);
    let mut root: Value = if file == CODEX {
        toml::from_str(&text).unwrap()
    } else {
        serde_json::from_str(&text).unwrap()
    };
    let section = match file {
        VSCODE => "servers",
        CODEX => "mcp_servers",
        _ => "mcpServers",
    };
    root[section][name].take()
}
