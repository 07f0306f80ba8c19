//! The files that say what a project depends on. The sandbox's `setup` runs again when one of them changes.

use std::path::Path;

use bstr::ByteSlice;
use postern_git::TreeFile;
use postern_relay::digest;

/// Manifests count too, since a project may have no lock file.
const NAMES: [&str; 15] = [
    "Cargo.toml",
    "Gemfile",
    "Package.resolved",
    "Pipfile",
    "composer.json",
    "go.mod",
    "go.sum",
    "mix.exs",
    "npm-shrinkwrap.json",
    "package.json",
    "pom.xml",
    "pylock.toml",
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
];
const ENDINGS: [&str; 6] =
    [".lock", ".lockb", ".lockfile", "-lock.json", ".lock.json", "-lock.yaml"];

/// `root` is part of it, because what is installed often holds the checkout's path.
pub fn fingerprint(root: &Path, files: &[TreeFile]) -> String {
    let mut parts = vec![root.display().to_string()];
    for file in files {
        if names_dependencies(&file.path.to_str_lossy()) {
            parts.push(format!("{} {}", file.entry.id, file.path));
        }
    }
    digest(parts)
}

fn names_dependencies(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_pips = name.ends_with(".txt")
        && (path.contains("requirements") || name.starts_with("constraints"));
    is_pips || NAMES.contains(&name) || ENDINGS.iter().any(|ending| name.ends_with(ending))
}
