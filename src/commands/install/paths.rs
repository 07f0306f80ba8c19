//! The relative paths in a command. They were typed in one folder, and the host starts the server in another.

use std::path::{self, Path};

use crate::editors::{Client, Place};
use crate::error::{Context, Result};
use crate::text;

pub fn program(word: &str, place: &Place) -> Result<String> {
    if word.contains(path::is_separator) {
        return argument(word, place);
    }
    // A desktop app doesn't get the PATH that the shell's profile sets.
    let found = (place.client == Client::ClaudeDesktop).then(|| which::which(word).ok()).flatten();
    found.map_or_else(|| Ok(word.to_owned()), |path| text::of_path(&path))
}

/// A word counts as a path if it exists and has a slash or a dot. So `run` stays, even beside a folder of that name.
pub fn argument(word: &str, place: &Place) -> Result<String> {
    let path = Path::new(word);
    let looks_like_a_path = word.contains(path::is_separator)
        || matches!(word, "." | "..")
        || word.contains('.') && path.is_file();
    if path.is_absolute() || !looks_like_a_path || !path.exists() {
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
