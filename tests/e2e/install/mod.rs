//! `postern install`, and `postern mcp --server`, which reads the same files.

mod builtin;
mod copilot;
mod custom;
mod editing;
mod finding;
mod opencode;

use std::path::Path;

use serde_json::Value;

use crate::support::{Output, POSTERN, Repo, World};

const VSCODE: &str = ".vscode/mcp.json";
const CODEX: &str = "../home/.codex/config.toml";
const DESKTOP: &str = if cfg!(target_os = "macos") {
    "../home/Library/Application Support/Claude/claude_desktop_config.json"
} else {
    "../home/.config/Claude/claude_desktop_config.json"
};
const OPENCODE: &str = "opencode.json";
const HOSTS: [(&str, &str); 8] = [
    ("vscode", VSCODE),
    ("claude-code", ".mcp.json"),
    ("claude-desktop", DESKTOP),
    ("cursor", ".cursor/mcp.json"),
    ("codex", CODEX),
    ("gemini", ".gemini/settings.json"),
    ("opencode", OPENCODE),
    ("copilot", ".mcp.json"),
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
        OPENCODE => "mcp",
        _ => "mcpServers",
    };
    root[section][name].take()
}

/// Returns the program and the arguments of an entry, as one list.
fn command_line(project: &Repo, file: &str, name: &str) -> Value {
    let entry = entry(project, file, name);
    if file == OPENCODE {
        return entry["command"].clone();
    }
    let mut words = vec![entry["command"].clone()];
    words.extend_from_slice(entry["args"].as_array().unwrap());
    words.into()
}

/// `postern mcp list --server show`, for a server that prints what it was given and then fails.
fn show(project: &Repo) -> Output {
    project.postern(&["mcp", "list", "--server", "show"])
}

/// Returns the way in which a host's usual file names the top of the project.
fn top_as_named_by<'a>(client: &str, project: &'a Repo) -> &'a str {
    match client {
        "vscode" | "cursor" => "${workspaceFolder}",
        "codex" | "claude-desktop" => project.path.to_str().unwrap(),
        _ => ".",
    }
}
