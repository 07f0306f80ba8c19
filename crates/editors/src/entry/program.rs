//! The program that a host starts for an entry with a command.

use std::ffi::OsString;

use postern_probe::Program;
use postern_system::folders;

use super::environment;
use super::expansion::expand_word;
use super::fields::ServerEntry;
use crate::fault::EntryFault;
use crate::location::ConfigLocation;
use crate::warning::Warning;

pub fn read(
    command: &str,
    entry: &ServerEntry,
    location: &ConfigLocation,
    warnings: &mut Vec<Warning>,
) -> Result<Program, EntryFault> {
    let launch = &location.host.launch;
    let path = expand_path(command, launch.expands_home_in_command, location)?;
    let mut args = Vec::new();
    for arg in &entry.args {
        args.push(expand_path(arg, launch.expands_home_in_command, location)?);
    }
    let cwd = entry.cwd.as_deref().unwrap_or_default();
    let folder = expand_path(cwd, launch.expands_home_in_folder, location)?;

    let mut program = Program::new(path, args);
    program.folder = Some(location.workspace.join(folder));
    program.inherits_env = false;
    program.env = environment::read(entry, location, warnings)?;
    Ok(program)
}

/// Replaces the variables in a word and then, if the host `expands_home` there, a leading `~`.
fn expand_path(
    text: &str,
    expands_home: bool,
    location: &ConfigLocation,
) -> Result<OsString, EntryFault> {
    let word = expand_word(text, location)?;
    if expands_home
        && let Some(rest) = word.strip_prefix('~')
        && (rest.is_empty() || rest.starts_with(['/', '\\']))
        && let Ok(home) = folders::home()
    {
        let mut path = home.into_os_string();
        path.push(rest);
        return Ok(path);
    }
    Ok(word.into())
}
