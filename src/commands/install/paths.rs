//! What a command takes from its surroundings. Its relative paths were typed in one folder, and the host starts the
//! server in another.

use std::path::{self, Path};

use crate::editors::{Client, Place, is_variable_name};
use crate::error::{Context, Result};
use crate::text;

const CONTAINER_RUNNERS: [&str; 3] = ["docker", "podman", "nerdctl"];
/// With the container runners, the programs whose arguments name files on another system.
const REMOTE_RUNNERS: [&str; 3] = ["ssh", "kubectl", "wsl"];

pub fn command(words: &[String], place: &Place) -> Result<Vec<String>> {
    let is_elsewhere =
        starts_with_one_of(words, &CONTAINER_RUNNERS) || starts_with_one_of(words, &REMOTE_RUNNERS);
    let rewritten = words.iter().enumerate().map(|(index, word)| match word.split_once('=') {
        _ if index == 0 => program(word, place),
        _ if is_elsewhere => Ok(word.clone()),
        Some((flag, value)) if flag.starts_with('-') => {
            Ok(format!("{flag}={}", argument(value, place)?))
        }
        _ => argument(word, place),
    });
    rewritten.collect()
}

/// The variables that a container takes from its runner's environment, as with `docker run -e NAME`.
pub fn container_variables(words: &[String]) -> impl Iterator<Item = &str> {
    let pairs = words.windows(2).filter(|_| starts_with_one_of(words, &CONTAINER_RUNNERS));
    pairs
        .filter(|pair| matches!(pair[0].as_str(), "-e" | "--env") && is_variable_name(&pair[1]))
        .map(|pair| pair[1].as_str())
}

/// Whether it can only be a relative path, even if there is no such file yet.
pub fn is_plainly_relative(word: &str) -> bool {
    word.starts_with("./") || word.starts_with("../")
}

fn starts_with_one_of(words: &[String], programs: &[&str]) -> bool {
    let name = words.first().and_then(|word| Path::new(word).file_stem());
    programs.iter().any(|program| name.is_some_and(|name| name == *program))
}

fn program(word: &str, place: &Place) -> Result<String> {
    if word.contains(path::is_separator) {
        return argument(word, place);
    }
    // A desktop app doesn't get the PATH that the shell's profile sets.
    let found = (place.client == Client::ClaudeDesktop).then(|| which::which(word).ok()).flatten();
    found.map_or_else(|| Ok(word.to_owned()), |path| text::of_path(&path))
}

/// A word counts as a path if it exists and has a slash or a dot, or starts with `./`. So `run` stays, even beside a folder of that name.
pub fn argument(word: &str, place: &Place) -> Result<String> {
    let path = Path::new(word);
    let looks_like_a_path = word.contains(path::is_separator)
        || matches!(word, "." | "..")
        || word.contains('.') && path.is_file();
    let may_be_new = is_plainly_relative(word) && path.parent().is_some_and(Path::is_dir);
    if path.is_absolute() || !(looks_like_a_path && path.exists() || may_be_new) {
        return Ok(word.to_owned());
    }
    // A link is not followed: a virtual environment's `python` works only by its own name.
    let absolute = match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => {
            dunce::canonicalize(Path::new(".").join(folder)).map(|folder| folder.join(name))
        }
        _ => dunce::canonicalize(path),
    };
    let absolute = absolute.context(format!("cannot find {word}"))?;
    match (place.workspace_reference(), absolute.strip_prefix(&place.workspace)) {
        (Some(top), Ok(inside)) => inside.iter().try_fold(top.to_owned(), |text, part| {
            Ok(format!("{text}/{}", text::of_path(part.as_ref())?))
        }),
        _ => text::of_path(&absolute),
    }
}
