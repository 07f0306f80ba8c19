//! What to tell the user besides the change itself: what stands in the host's way, and what to do next.

use postern_probe::Tool;
use postern_text::list;

use crate::editors::{Client, Config, Place};
use crate::error::Error;

/// Why the host may not load the entry `name`, even if its server works.
pub fn why_host_may_not_load(config: &Config, name: &str) -> Option<Error> {
    let fault = config.host_fault().or_else(|| config.malformed_entry());
    fault.or_else(|| turned_off(config, name)).or_else(|| overriding_entry(&config.place, name))
}

fn turned_off(config: &Config, name: &str) -> Option<Error> {
    let entry = config.entry(name)?;
    let (field, _) = [("enabled", false), ("disabled", true)]
        .into_iter()
        .find(|(field, off)| entry[field] == *off)?;
    let message = format!("{name} is turned off in {}", config.place.path.display());
    Some(Error::failed(message).hint(format!("remove `{field}` from its entry")))
}

/// Codex prefers a project's entry to the one in the user's file.
fn overriding_entry(place: &Place, name: &str) -> Option<Error> {
    let project = Place::of_project(place.client, &place.workspace);
    let project = Config::read(project.filter(|it| it.path != place.path)?).ok()?;
    project.entry(name)?;
    let path = project.place.path.display();
    Some(
        Error::failed(format!("{path} also has {name}, which comes first in this project"))
            .hint("add --project to change that entry, or choose another --name"),
    )
}

/// How to get the host to load the server, and try `prompt`. The host must have `variables` in its environment.
pub fn next_steps(place: &Place, name: &str, variables: &[&str], prompt: &str) -> String {
    let step = match place.client {
        Client::Vscode => format!(
            "In VS Code, run \"MCP: List Servers\" and start \"{name}\".\nThen open Copilot Chat in agent mode"
        ),
        Client::ClaudeCode => format!("Start `claude` in this project, approve {name}"),
        Client::ClaudeDesktop => "Quit Claude Desktop, open it again".to_owned(),
        Client::Cursor => format!("In Cursor's MCP settings, turn on {name}.\nThen open the agent"),
        Client::Codex if place.is_project => "Start `codex` here, trust the project".to_owned(),
        Client::Codex => "Start `codex`".to_owned(),
        Client::Gemini => "Start `gemini` in this project".to_owned(),
    };
    let needs = match variables {
        [] => String::new(),
        _ => format!("{} must be started with {} set.\n", place.client.title(), list(variables)),
    };
    format!("{needs}{step}, and type:\n  {prompt}")
}

/// What to try first with a server that is known only by its tools.
pub fn first_prompt(name: &str, tools: &[Tool]) -> String {
    match tools.iter().any(|tool| tool.name == "get_task") {
        true => "Read your task with get_task, and follow what it says.".to_owned(),
        false => format!("Which tools does {name} offer?"),
    }
}
