//! `postern install`: adds a server to an editor's configuration, once it has seen the server answer.

mod args;
mod trial;

use std::env;
use std::path::Path;

use postern_app::error::Result;
use postern_editors::{
    BuiltinServer, ConfigFile, ConfigLocation, InstallRequest, Installation, Server,
};
use postern_probe::Tool;
use postern_relay::{Owner, Repository};
use postern_text::{Labelled, count, escape, escape_lines, list};

pub use self::args::Args;
use super::RepoArg;
use crate::terminal::{self, GOOD};
use crate::{hosts, this_program};

pub fn run(repo: &RepoArg, args: Args) -> Result<()> {
    let request = args.request()?;
    let folder = repo.path_or_here();
    let old = ConfigFile::for_install(args.client, folder, args.project, &request.name)
        .map_err(|cause| hosts::explain(cause).at_start_up())?;
    let path = short_path(&old.location.path);
    let installation = hosts::with_warnings(|warnings| request.plan(old, warnings))?;
    let obstacle = installation.obstacle();
    if let Some(warning) = &obstacle {
        hosts::warn(warning);
    }
    if let Server::Builtin(_) = request.server {
        this_program::warn_if_in_cache();
    }

    if args.dry_run {
        if installation.changes_nothing() {
            return terminal::print(format_args!("{path} needs no change."));
        }
        return terminal::print(diff(&installation, &path));
    }
    let tools =
        if args.no_check { Vec::new() } else { trial::list_tools(&request, &installation, &path)? };
    write(&installation, &path)?;

    let location = &installation.new.location;
    if args.no_check {
        note_untried_relay(&request.server, &location.workspace)?;
        terminal::print(format_args!(
            "It was not tried. `postern mcp list --server {} --client {}` tries it.",
            request.name, location.host.id
        ))?;
    } else if obstacle.is_some() {
        terminal::print("The server answers, but its host may not load it: see the warning.")?;
    } else {
        let verb = if let Server::Http(_) = request.server { "answers" } else { "starts" };
        let offered = count(tools.len(), "tool");
        terminal::print(format_args!(
            "{GOOD}It works:{GOOD:#} the server {verb}, and offers {offered}."
        ))?;
    }
    terminal::print(next_steps(&request, location, &tools))
}

/// Names a file from the current folder, if it is within that.
fn short_path(path: &Path) -> String {
    let short = path.strip_prefix(env::current_dir().unwrap_or_default()).unwrap_or(path);
    escape(&short.display().to_string())
}

fn diff(installation: &Installation, path: &str) -> String {
    let old = Labelled { label: path, text: &installation.old.text };
    let new = Labelled { label: path, text: &installation.new.text };
    let diff = postern_text::diff(old, new);
    escape_lines(&installation.hide_secrets(&diff).replace('\r', ""))
}

fn write(installation: &Installation, path: &str) -> Result<()> {
    let name = &installation.name;
    if installation.changes_nothing() {
        return terminal::print(format_args!("{path} already has {name}."));
    }
    installation.write().map_err(hosts::explain)?;
    if installation.old.entry(name).is_none() {
        return terminal::print(format_args!("Added {name} to {path}."));
    }
    terminal::print(format_args!("{}\nUpdated {name} in {path}.", diff(installation, path)))
}

/// Tells the repository which branch a relay needs, so that `postern prune` keeps it. A relay that runs does so itself.
fn note_untried_relay(server: &Server, workspace: &Path) -> Result<()> {
    if let Server::Builtin(BuiltinServer::Relay { branch: Some(name) }) = server
        && let Ok(branch) = name.parse()
        && let Ok(repository) = Repository::open(workspace)
    {
        Owner::of(&repository).note_installed_relay(branch)?;
    }
    Ok(())
}

/// Says how to get the host to load the server, and what to try first.
fn next_steps(request: &InstallRequest, location: &ConfigLocation, tools: &[Tool]) -> String {
    let mut text = "\n".to_owned();
    let variables = request.variables_from_host();
    if !variables.is_empty() {
        text += &format!("{} must be started with {} set.\n", location.host.title, list(variables));
    }
    let prompt = escape(&first_prompt(request, tools));
    text + &format!("{}, and type:\n  {prompt}", location.how_to_load(&request.name))
}

fn first_prompt(request: &InstallRequest, tools: &[Tool]) -> String {
    match &request.server {
        Server::Builtin(BuiltinServer::Starter) => "add 2 3".to_owned(),
        Server::Builtin(BuiltinServer::Relay { .. }) => {
            "What is the latest commit on the shared branch? Use get_head.".to_owned()
        }
        Server::Builtin(BuiltinServer::Tracker { allowed_repositories }) => {
            let repository = allowed_repositories.first().map_or("OWNER/NAME", String::as_str);
            format!("Which issues are open in {repository}?")
        }
        _ if tools.iter().any(|tool| tool.name == "get_task") => {
            "Read your task with get_task, and follow what it says.".to_owned()
        }
        _ => format!("Which tools does {} offer?", request.name),
    }
}
