//! This process's variables, and the path of its own program.

use std::env;
use std::io;
use std::path::PathBuf;

/// Returns a variable's value with no space around it. A blank variable counts as unset.
pub fn variable(name: &str) -> Option<String> {
    let value = env::var_os(name)?.to_string_lossy().trim().to_owned();
    if value.is_empty() { None } else { Some(value) }
}

#[derive(Debug, thiserror::Error)]
#[error("cannot find this program's path")]
pub struct UnknownProgramPath(#[from] io::Error);

/// Where the running Postern is installed.
pub struct ThisProgram {
    pub path: PathBuf,
    /// Whether `postern` on the PATH is this very program.
    pub is_on_path: bool,
}

impl ThisProgram {
    /// Prefers the path that the PATH gives, since a package manager's link outlives the version that it points to.
    pub fn find() -> Result<Self, UnknownProgramPath> {
        let running = dunce::canonicalize(env::current_exe()?)?;
        if let Some(found) = first_postern_on_path()
            && found.is_absolute()
            && dunce::canonicalize(&found).is_ok_and(|target| target == running)
        {
            return Ok(Self { path: found, is_on_path: true });
        }
        Ok(Self { path: running, is_on_path: false })
    }
}

fn first_postern_on_path() -> Option<PathBuf> {
    let file_name = format!("postern{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(&file_name))
        .find(|path| path.is_file())
}
