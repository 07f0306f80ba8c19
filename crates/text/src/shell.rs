//! Words as a shell reads them.

use std::path::{Path, PathBuf};

use crate::escaping::escape;

/// Returns `word` as it must be typed into a shell.
pub fn quote(word: &str) -> String {
    let is_plain =
        |character: char| character.is_alphanumeric() || "/._-+@:,=%".contains(character);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", escape(word).replace('\'', r"'\''"))
}

/// Finds the program that a shell would run for this name.
///
/// On Windows, the standard library finds only `.exe` files, and `npx` is `npx.cmd`. Elsewhere it needs no help.
pub fn locate(program: &Path) -> PathBuf {
    if cfg!(windows)
        && let Ok(found) = which::which(program)
    {
        return found;
    }
    program.to_owned()
}
