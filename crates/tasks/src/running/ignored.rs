//! The ignored files of the owner's checkout: which are copied into a sandbox, and which a failed check may have lacked.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use postern_git::TreeFile;
use postern_relay::{CheckoutRequest, Error, Repository};
use postern_sandbox::{Lack, Sandbox, SandboxSettings, WantedCopy, line_of_settings};
use postern_text::some_of;

use crate::error::Result;

const MAX_OFFERED: usize = 10;
/// Where dependencies usually are.
const LIKELY_NEEDS: [&str; 7] =
    ["node_modules", ".venv", "venv", "vendor", "Cargo.lock", "deps", ".bundle"];
const OFTEN_NOT_IGNORED: [&str; 3] = [".venv", "venv", "node_modules"];
/// What tools and editors make for themselves, and what a build makes. A check must do its own build.
const NEVER_NEEDED: [&str; 17] = [
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".tox",
    ".coverage",
    ".cache",
    ".idea",
    ".vscode",
    ".DS_Store",
    ".direnv",
    "target",
    "build",
    "dist",
    "out",
    "coverage",
    ".next",
];

/// Returns what `copy` stands for. A folder that has tracked files stands for only what is ignored in it, since the task
/// may have changed or deleted the rest.
pub fn wanted_copies(
    request: &CheckoutRequest,
    settings: &SandboxSettings,
    files: &[TreeFile],
) -> Result<Vec<WantedCopy>> {
    let objects = &request.quarantine.objects;
    let mut paths = Vec::new();
    for path in settings.copied_paths() {
        let mut is_tracked = false;
        for commit in request.repository.head()?.into_iter().chain([request.base]) {
            is_tracked |= objects.entry(objects.tree_of(commit)?, path.as_bytes())?.is_some();
        }
        if !is_tracked && overlaps(path, &worktrees_within(request.repository)) {
            let message =
                format!("a sandbox can't have a copy of {path}, since another worktree is there");
            return Err(Error::setup(
                message,
                "take it out of `copy` under [sandbox] in the settings",
            )
            .into());
        }
        if !is_tracked {
            paths.push(path.to_owned());
            continue;
        }
        let ignored = ignored_paths(request.repository)?.into_iter();
        paths.extend(ignored.filter(|ignored| Path::new(ignored).starts_with(path)));
    }
    paths.sort_by(|one, other| Path::new(one).cmp(Path::new(other)));
    paths.dedup_by(|path, folder| Path::new(path).starts_with(folder));

    let is_in = |inner: &[u8], outer: &[u8]| {
        inner.strip_prefix(outer).is_some_and(|rest| matches!(rest, [] | [b'/', ..]))
    };
    let copies = paths.into_iter().map(|path| {
        let is_contested = files
            .iter()
            .any(|file| is_in(&file.path, path.as_bytes()) || is_in(path.as_bytes(), &file.path));
        WantedCopy { path, is_contested }
    });
    Ok(copies.collect())
}

/// Leaves out the owner's other worktrees, which have other branches.
fn ignored_paths(repository: &Repository) -> Result<Vec<String>> {
    let mut paths: Vec<String> = repository
        .ignored_paths()?
        .iter()
        .map(|path| path.trim_end_matches('/').to_owned())
        .collect();
    let worktrees = worktrees_within(repository);
    paths.retain(|path| !overlaps(path, &worktrees));
    Ok(paths)
}

/// Returns the paths of the other worktrees that are inside this one.
fn worktrees_within(repository: &Repository) -> Vec<PathBuf> {
    let roots = repository.worktree_roots();
    let others = roots.iter().filter(|root| *root != repository.root());
    others.filter_map(|root| Some(root.strip_prefix(repository.root()).ok()?.to_owned())).collect()
}

fn overlaps(path: &str, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| folder.starts_with(path) || Path::new(path).starts_with(folder))
}

/// `mentions` is the check's command and its output. If any path is likelier than the others, only those are offered.
pub fn lack(
    repository: &Repository,
    sandbox: &Sandbox,
    settings: &SandboxSettings,
    copied: &[String],
    mentions: &str,
) -> Option<Lack> {
    let name_of = |path: &'_ str| path.rsplit('/').next().unwrap_or_default().to_owned();
    let mut absent = ignored_paths(repository).ok()?;
    for name in OFTEN_NOT_IGNORED {
        if repository.root().join(name).is_dir() && !absent.iter().any(|path| path == name) {
            absent.push(name.to_owned());
        }
    }
    absent.retain(|path| !NEVER_NEEDED.contains(&name_of(path).as_str()) && !copied.contains(path));

    let is_boundary = |letter: char| !letter.is_alphanumeric() && !"._-".contains(letter);
    let words: HashSet<&str> =
        mentions.split(is_boundary).map(|word| word.trim_end_matches('.')).collect();
    let is_likely = |path: &String| {
        LIKELY_NEEDS.contains(&name_of(path).as_str()) || words.contains(name_of(path).as_str())
    };
    absent.retain(|path| !sandbox.has_in_checkout(path));
    if absent.iter().any(is_likely) {
        absent.retain(is_likely);
    } else {
        // A file that nothing has asked for is more often a secret than a need.
        absent.retain(|path| repository.root().join(path).is_dir());
    }
    if absent.is_empty() {
        return None;
    }
    let offered = absent.iter().take(MAX_OFFERED).map(String::as_str);
    Some(Lack {
        what: format!("what is in your checkout but not in Git: {}", some_of(&absent)),
        setting: Some(line_of_settings("copy", settings.copied_paths().chain(offered))),
    })
}
