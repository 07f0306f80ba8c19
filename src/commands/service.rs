//! `postern service`: writes or removes the service's file, and gives the owner the commands that start and stop it.

use clap::{Subcommand, ValueEnum};
use postern_app::error::Result;
use postern_app::service::{Installed, Service, ServiceManager};
use postern_app::settings::saved::SavedList;
use postern_text::{Labelled, diff, escape, escape_lines};

use crate::{terminal, this_program};

/// Bring runs, connections and shares back after a restart
///
/// It installs a systemd user unit or a launchd agent.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  postern service install")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// The service manager [default: launchd on macOS, and systemd elsewhere]
    #[arg(long, value_name = "NAME", global = true)]
    manager: Option<ManagerFlag>,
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
enum ManagerFlag {
    Systemd,
    Launchd,
}

pub fn run(args: Args) -> Result<()> {
    let manager = match args.manager {
        Some(ManagerFlag::Systemd) => ServiceManager::Systemd,
        Some(ManagerFlag::Launchd) => ServiceManager::Launchd,
        None => ServiceManager::of_this_system()?,
    };
    let service = Service::find(manager)?;
    let path = escape(&service.unit.path.to_string_lossy());
    match args.action {
        Action::Install => install(&service, &path),
        Action::Remove => remove(&service, &path),
    }
}

fn install(service: &Service, path: &str) -> Result<()> {
    let installed = service.install(terminal::report_as_warning)?;
    this_program::warn_if_in_cache();
    if let Err(error) = SavedList::load().and_then(|list| list.at_least_one()) {
        terminal::report_as_warning(
            &error.prefixed("the service will take up runs, and share nothing"),
        );
    }
    let start = service.unit.start.join("\n  ");
    let news = match installed {
        Installed::New => {
            format!("Wrote {path}.\nStart it, now and after each restart:\n  {start}")
        }
        Installed::Unchanged => {
            format!("{path} is up to date.\nIf it isn't running, start it:\n  {start}")
        }
        Installed::Updated { old, new } => {
            let old = Labelled { label: "before", text: &old };
            let new = Labelled { label: "now", text: &new };
            let change = escape_lines(&diff(old, new));
            let restart = service.unit.restart.join("\n  ");
            format!("Updated {path}.\n{change}\nStart it again:\n  {restart}")
        }
    };
    terminal::print(format_args!("{news}\nRead its log:\n  {}", service.unit.read_log))
}

fn remove(service: &Service, path: &str) -> Result<()> {
    if !service.remove()? {
        return terminal::print(format_args!(
            "There is no service to remove: {path} doesn't exist."
        ));
    }
    terminal::print(format_args!(
        "Removed {path}. Your repositories are still saved.\nIf it is running, stop it:\n  {}",
        service.unit.stop.join("\n  ")
    ))
}
