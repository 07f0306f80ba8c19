//! Finding a program as a shell would.

use std::path::{Path, PathBuf};

/// On Windows, the standard library finds only `.exe` files, and `npx` is `npx.cmd`. Elsewhere it needs no help.
pub fn locate(program: &Path) -> PathBuf {
    let found = cfg!(windows).then(|| which::which(program).ok()).flatten();
    found.unwrap_or_else(|| program.to_owned())
}
