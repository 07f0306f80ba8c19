//! Tries a server before its entry is written, so that a mistyped flag never replaces an entry that worked.

use postern_app::error::{Error, Result};
use postern_editors::{InstallRequest, Installation, Server};
use postern_probe::{Options, Program, Target, Tool};
use postern_system::environment::variable;

use crate::commands::mcp::connection::with_connection;
use crate::commands::until_interrupted;
use crate::{hosts, terminal};

/// Reaches the server as its host would, and lists its tools. `path` names the host's file in hints.
pub fn list_tools(
    request: &InstallRequest,
    installation: &Installation,
    path: &str,
) -> Result<Vec<Tool>> {
    let unchanged = |error: Error, remedy: &str| {
        error.hint(format!(
            "{path} was not changed; {remedy}, and run this again\n\
             or add --no-check to write the entry without trying it"
        ))
    };
    for name in request.variables_from_host() {
        if variable(name).is_some() {
            continue;
        }
        if let Server::Http(_) = request.server {
            let error = Error::usage(format!("{name} is not set"));
            return Err(unchanged(error, &format!("export {name}")));
        }
        terminal::warn(format_args!("{name} is not set, so the server is tried without it"));
    }
    let target = hosts::with_warnings(|warnings| installation.trial_target(warnings))
        .map_err(|error| unchanged(error, "mend the entry or the environment"))?;
    let listing = with_connection(&target, Options::default(), async |connection, _| {
        Ok(connection.tools().await?)
    });
    until_interrupted(listing).map_err(|error| unchanged(error, &remedy(&request.server, &target)))
}

fn remedy(server: &Server, target: &Target) -> String {
    if let Server::Builtin(_) = server {
        return "mend what the server reports".to_owned();
    }
    match target {
        Target::Program(Program { folder: Some(folder), .. }) => format!(
            "see that the command starts an MCP server when it is run in {}",
            folder.display()
        ),
        Target::Program(_) => "see that the command starts an MCP server".to_owned(),
        Target::Endpoint(_) => {
            "see that the server is running, give any token with --token-env".to_owned()
        }
    }
}
