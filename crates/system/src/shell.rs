//! Running a command line of the owner's own, such as their pager.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::environment::find_program;

/// Returns the command that runs a line of Postern's settings with the system's shell.
#[cfg(not(windows))]
pub fn command(line: &str) -> Command {
    command_as_git_would(line)
}

/// Returns the command that runs a line of Postern's settings with the system's shell.
#[cfg(windows)]
#[expect(clippy::disallowed_methods, reason = "this is the owner's own command, and not Git")]
pub fn command(line: &str) -> Command {
    use std::os::windows::process::CommandExt;

    // `cmd` knows no escaped quote. With `/S` it removes the outer pair, and takes the rest as it was typed.
    let mut command = Command::new("cmd");
    command.args(["/D", "/S", "/C"]).raw_arg(format!("\"{line}\""));
    command
}

/// Returns the command that runs a pager or an editor of Git's configuration, which is written for `sh` on every system.
#[expect(clippy::disallowed_methods, reason = "this is the owner's own command, and not Git")]
pub fn command_as_git_would(line: &str) -> Command {
    let mut command = Command::new(posix_shell());
    command.arg("-c").arg(line);
    command
}

fn posix_shell() -> PathBuf {
    if !cfg!(windows) {
        return PathBuf::from("/bin/sh");
    }
    let shell = find_program("git").and_then(|git| shell_of_git_for_windows(&git));
    shell.unwrap_or_else(|| PathBuf::from("sh"))
}

/// Git is in `cmd`, `bin` or `mingw64/bin` of its installation. The shell in `bin` puts `less` and `vi` on the PATH, but the
/// smallest edition has only the other.
fn shell_of_git_for_windows(git: &Path) -> Option<PathBuf> {
    for installation in git.ancestors().skip(2).take(2) {
        for place in ["bin/sh.exe", "usr/bin/sh.exe"] {
            let shell = installation.join(place);
            if shell.is_file() {
                return Some(shell);
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn installation_with(files: &[&str]) -> tempfile::TempDir {
        let installation = tempfile::tempdir().unwrap();
        for name in files {
            let file = installation.path().join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        installation
    }

    #[test]
    fn shell_is_found_from_each_place_of_git() {
        let installation = installation_with(&["bin/sh.exe", "usr/bin/sh.exe"]);
        let top = installation.path();
        for git in ["cmd/git.exe", "bin/git.exe", "mingw64/bin/git.exe"] {
            let shell = shell_of_git_for_windows(&top.join(git));
            assert_eq!(shell, Some(top.join("bin/sh.exe")), "{git}");
        }
    }

    #[test]
    fn shell_of_the_smallest_edition_is_found() {
        let installation = installation_with(&["usr/bin/sh.exe"]);
        let top = installation.path();
        let shell = shell_of_git_for_windows(&top.join("cmd/git.exe"));
        assert_eq!(shell, Some(top.join("usr/bin/sh.exe")));
    }
}
