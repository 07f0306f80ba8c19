//! This process's variables, and the path of its own program.

use std::env;
use std::io;
use std::path::{Path, PathBuf};

use crate::folders;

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
        if let Some(found) = places_on_path("postern").find(|path| path.is_file())
            && found.is_absolute()
            && !is_in_python_environment(&found)
            && dunce::canonicalize(&found).is_ok_and(|target| target == running)
        {
            return Ok(Self { path: found, is_on_path: true });
        }
        Ok(Self { path: running, is_on_path: false })
    }

    /// Whether it is in the user's cache, which is where `uvx` and `pipx run` put it.
    pub fn is_in_cache(&self) -> bool {
        let cache = folders::cache().and_then(|folder| dunce::canonicalize(folder).ok());
        cache.is_some_and(|folder| self.path.starts_with(folder))
    }
}

/// Such an environment is on the PATH only for a while: `uvx` puts one there for a single command.
fn is_in_python_environment(program: &Path) -> bool {
    program.ancestors().nth(2).is_some_and(|folder| folder.join("pyvenv.cfg").exists())
}

/// Finds a program on the PATH. A relative entry doesn't count, since it could find what an agent had put in the work tree.
pub fn find_program(name: &str) -> Option<PathBuf> {
    places_on_path(name).find(|path| path.is_absolute() && path.is_file())
}

fn places_on_path(program: &str) -> impl Iterator<Item = PathBuf> {
    let file_name = format!("{program}{}", env::consts::EXE_SUFFIX);
    let path = env::var_os("PATH").unwrap_or_default();
    let folders: Vec<PathBuf> = env::split_paths(&path).collect();
    folders.into_iter().map(move |folder| folder.join(&file_name))
}
