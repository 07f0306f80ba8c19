//! The entry for a server on stdio. Its relative paths were typed in one folder, and the host starts it in another.

use std::path::{self, Path};

use postern_system::text_file::path_as_text;

use super::new_entry::{NewEntry, dollar_warning};
use crate::error::{Error, Input, Result};
use crate::location::ConfigLocation;
use crate::variables::is_variable_name;
use crate::warning::Warning;

const CONTAINER_RUNNERS: [&str; 3] = ["docker", "podman", "nerdctl"];
/// With the container runners, the programs whose arguments name files on another system.
const REMOTE_RUNNERS: [&str; 3] = ["ssh", "kubectl", "wsl"];

/// A program and its arguments. It always has the program.
pub struct Command<'a> {
    typed: &'a [String],
    /// The same words, with their paths as the host needs them.
    written: Vec<String>,
    location: &'a ConfigLocation,
}

impl<'a> Command<'a> {
    pub fn new(
        typed: &'a [String],
        location: &'a ConfigLocation,
        is_verbatim: bool,
    ) -> Result<Self> {
        let (program, args) = typed.split_first().ok_or(Error::EmptyCommand)?;
        if program.is_empty() {
            return Err(Error::EmptyCommand);
        }
        if is_verbatim {
            return Ok(Self { typed, written: typed.to_vec(), location });
        }
        let mut written = vec![rewrite_program(program, location)?];
        if is_one_of(program, &CONTAINER_RUNNERS) || is_one_of(program, &REMOTE_RUNNERS) {
            written.extend_from_slice(args);
        } else {
            for arg in args {
                written.push(rewrite_argument(arg, location)?);
            }
        }
        Ok(Self { typed, written, location })
    }

    pub fn is_run_by(&self, entry: &NewEntry) -> bool {
        entry.has_command(self.typed) || entry.has_command(&self.written)
    }

    pub fn fill(mut self, entry: &mut NewEntry) {
        let program = self.written.remove(0);
        entry.set_command(program, self.written);
    }

    /// Warns of the words that the host won't treat as the user's shell would. `variables` are those of the request.
    pub fn warn(&self, variables: &[String], warnings: &mut Vec<Warning>) {
        let host = self.location.host;
        for (index, (typed, written)) in self.typed.iter().zip(&self.written).enumerate() {
            warnings.extend(dollar_warning(host, Input::CommandWord(index + 1), typed));
            if typed == written && !self.location.is_project && is_plainly_relative(typed) {
                warnings.push(Warning::RelativePath(Input::CommandWord(index + 1)));
            }
        }
        if host.passes_environment() {
            return;
        }
        for name in self.container_variables() {
            if !variables.iter().any(|variable| variable.split('=').next() == Some(name)) {
                warnings.push(Warning::ContainerLacksVariable { host, variable: name.to_owned() });
            }
        }
    }

    /// Returns the variables that a container takes from its runner's environment, as with `docker run -e NAME`.
    fn container_variables(&self) -> Vec<&str> {
        if !is_one_of(&self.typed[0], &CONTAINER_RUNNERS) {
            return Vec::new();
        }
        self.typed
            .array_windows()
            .filter(|[flag, name]| {
                matches!(flag.as_str(), "-e" | "--env") && is_variable_name(name)
            })
            .map(|[_, name]| name.as_str())
            .collect()
    }
}

fn is_one_of(program: &str, names: &[&str]) -> bool {
    let stem = Path::new(program).file_stem().unwrap_or_default();
    names.iter().any(|name| stem == *name)
}

fn rewrite_program(program: &str, location: &ConfigLocation) -> Result<String> {
    if program.contains(path::is_separator) {
        return rewrite_if_path(program, location);
    }
    if location.host.launch.is_outside_shell
        && let Ok(found) = which::which(program)
    {
        return Ok(path_as_text(&found)?);
    }
    Ok(program.to_owned())
}

fn rewrite_argument(arg: &str, location: &ConfigLocation) -> Result<String> {
    match arg.split_once('=') {
        Some((flag, value)) if flag.starts_with('-') => {
            Ok(format!("{flag}={}", rewrite_if_path(value, location)?))
        }
        _ => rewrite_if_path(arg, location),
    }
}

/// Whether a word can only be a relative path, even if there is no such file yet.
pub fn is_plainly_relative(word: &str) -> bool {
    word.starts_with("./") || word.starts_with("../")
}

/// Whether a word is meant as a relative path. A bare word such as `run` is not, even beside a folder of that name.
fn is_relative_path(word: &str) -> bool {
    let path = Path::new(word);
    if path.is_absolute() {
        return false;
    }
    if is_plainly_relative(word) && path.parent().is_some_and(Path::is_dir) {
        return true;
    }
    if word.contains(path::is_separator) || matches!(word, "." | "..") {
        return path.exists();
    }
    word.contains('.') && path.is_file()
}

/// Rewrites a relative path so that it works from any folder, and returns any other word as it is.
pub fn rewrite_if_path(word: &str, location: &ConfigLocation) -> Result<String> {
    if !is_relative_path(word) {
        return Ok(word.to_owned());
    }
    let path = Path::new(word);
    // A link is not followed: a virtual environment's `python` works only by its own name.
    let absolute = match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => {
            dunce::canonicalize(Path::new(".").join(folder)).map(|folder| folder.join(name))
        }
        _ => dunce::canonicalize(path),
    };
    let absolute = absolute.map_err(|source| Error::MissingPath { path: word.into(), source })?;
    location.name_path(&absolute)
}
