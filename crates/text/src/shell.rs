//! Words as a shell reads them.

use std::path::{Path, PathBuf};

use crate::escaping::escape;

/// A word as it must be typed into a shell.
pub fn quote(word: &str) -> String {
    let is_plain =
        !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "/._-+@:,=%".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", escape(word).replace('\'', r"'\''")) }
}

/// The program that a shell would run for this name.
///
/// On Windows, the standard library finds only `.exe` files, and `npx` is `npx.cmd`. Elsewhere it needs no help.
pub fn locate(program: &Path) -> PathBuf {
    let found = cfg!(windows).then(|| which::which(program).ok()).flatten();
    found.unwrap_or_else(|| program.to_owned())
}
