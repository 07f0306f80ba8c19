//! `postern service`: `share --all` as a service of the user's own, so that it is back after a restart.
//!
//! It only writes and removes the file. Starting and stopping are left to the owner, who is given the commands.

mod launchd;
mod systemd;
mod unit;

use std::{env, fs};

use clap::{Subcommand, ValueEnum};
use postern_text::escape;

use self::unit::{Launch, NOTICE, Unit};
use crate::error::{Context, Error, Result};
use crate::{environment, terminal, text};
use postern_app::settings::saved::SavedList;

/// The service gets these as they are now, so that it finds the same Git, tools for checks, list and tracker. None is a key.
const VARIABLES: [&str; 6] =
    ["PATH", "LANG", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "GITHUB_API_URL", "GITEA_URL"];

/// Have `postern share --all` start by itself, as a systemd user unit or a launchd agent
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern service install")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// The service manager [default: launchd on macOS, and systemd elsewhere]
    #[arg(long, value_name = "NAME", global = true)]
    manager: Option<Manager>,
}

#[derive(Subcommand)]
enum Action {
    /// Write the service's file, and say how to start it and where its log is
    #[command(after_help = "Example:\n  postern service install")]
    Install,
    /// Remove that file, and say how to stop the service
    #[command(after_help = "Example:\n  postern service remove")]
    Remove,
}

#[derive(Clone, Copy, ValueEnum)]
enum Manager {
    Systemd,
    Launchd,
}

pub fn run(args: Args) -> Result<()> {
    let (unit, write): (_, fn(&Launch) -> Result<String>) = match (args.manager, env::consts::OS) {
        (Some(Manager::Launchd), _) | (None, "macos") => (launchd::unit()?, launchd::text),
        (None, "windows") => {
            return Err(Error::usage("Postern can't install a service on Windows")
                .hint("have the Task Scheduler run `postern share --all` when you log on"));
        }
        _ => (systemd::unit()?, systemd::text),
    };
    let old = read_own(&unit)?;
    match args.action {
        Action::Install => install(&unit, old, &write(&launch()?)?),
        Action::Remove => remove(&unit, old.is_some()),
    }
}

fn launch() -> Result<Launch> {
    // These fail if they hold a password.
    environment::address("GITHUB_API_URL").and(environment::address("GITEA_URL"))?;
    let variables =
        VARIABLES.into_iter().filter_map(|name| Some((name, environment::variable(name)?)));
    Ok(Launch {
        program: text::of_path(&postern_system::environment::ThisProgram::find()?.path)?,
        variables: variables.collect(),
    })
}

/// The file's text, if there is one. A file that Postern didn't write is left alone.
fn read_own(unit: &Unit) -> Result<Option<String>> {
    if !unit.path.exists() {
        return Ok(None);
    }
    let text = text::read(&unit.path, bytesize::ByteSize::mib(1), text::Mark::Decode)?;
    if text.contains(NOTICE) {
        return Ok(Some(text));
    }
    Err(Error::failed(format!("{} was not written by Postern", unit.path.display()))
        .hint("it was not changed; move it away, and try again"))
}

fn install(unit: &Unit, old: Option<String>, new: &str) -> Result<()> {
    let path = escape(&unit.path.to_string_lossy());
    if let Err(error) = SavedList::load().and_then(|list| list.at_least_one()) {
        terminal::report_as_warning(&error);
    }
    let (news, step, commands) = match old.as_deref() {
        None => (format!("Wrote {path}."), "Start it, now and after each restart", &unit.start),
        Some(old) if old == new => {
            (format!("{path} is up to date."), "If it isn't running, start it", &unit.start)
        }
        Some(old) => {
            let change = postern_text::escape_lines(&text::diff(("before", old), ("now", new)));
            (format!("Updated {path}.\n{change}"), "Start it again", &unit.restart)
        }
    };
    if old.as_deref() != Some(new) {
        text::write(&unit.path, new)?;
    }
    terminal::print(format_args!(
        "{news}\n{step}:\n  {}\nRead its log:\n  {}",
        commands.join("\n  "),
        unit.read_log
    ))
}

fn remove(unit: &Unit, exists: bool) -> Result<()> {
    let path = escape(&unit.path.to_string_lossy());
    if !exists {
        return terminal::print(format_args!(
            "There is no service to remove: {path} doesn't exist."
        ));
    }
    for file in unit.link.iter().filter(|it| it.is_symlink()).chain([&unit.path]) {
        fs::remove_file(file).context(format!("cannot remove {}", file.display()))?;
    }
    terminal::print(format_args!(
        "Removed {path}. Your repositories are still saved.\nIf it is running, stop it:\n  {}",
        unit.stop.join("\n  ")
    ))
}
