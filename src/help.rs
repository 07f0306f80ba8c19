//! Helps to find a command. The first page of help lists them by job, which clap itself can do only under one heading.

use clap::Command;
use clap::builder::StyledStr;
use clap::error::{ContextKind, ContextValue, ErrorKind};

/// The command with which each group starts, and the group's heading. A group runs up to the next one, in the order in which
/// the commands are declared, so every command is in one.
const GROUPS: [(&str, &str); 7] = [
    ("run", "Every day"),
    ("task", "Look after tasks"),
    ("log", "Decide on what agents have sent"),
    ("connect", "Let in agents that you start yourself"),
    ("report", "Read issues and pull requests"),
    ("mcp", "Work with MCP servers"),
    ("doctor", "Set up"),
];

pub fn is_request(error: &clap::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
    )
}

/// `diff` and `merge` are commands, so people also try `show` and `close`, which are under `task`.
pub fn pointing_to_task_command(mut error: clap::Error, mut postern: Command) -> clap::Error {
    let Some(ContextValue::String(typed)) = error.get(ContextKind::InvalidSubcommand) else {
        return error;
    };
    // Under another command, as in `postern token show`, the word isn't about a task.
    if std::env::args_os().nth(1).is_none_or(|first| first != typed.as_str()) {
        return error;
    }
    postern.build();
    if postern.find_subcommand("task").is_some_and(|task| task.find_subcommand(typed).is_some()) {
        let suggestion = ContextValue::String(format!("task {typed}"));
        error.insert(ContextKind::SuggestedSubcommand, suggestion);
    }
    error
}

/// Returns `postern` with a help page that lists its commands in groups. This has to define every command.
pub fn with_groups(postern: Command) -> Command {
    let header = postern.get_styles().get_header();
    let template = format!(
        "{{about-with-newline}}\n\
         {{usage-heading}} {{usage}}\n\
         {}\n\
         {header}Options:{header:#}\n\
         {{options}}{{after-help}}",
        list_commands(&postern)
    );
    postern.help_template(StyledStr::from(template))
}

fn list_commands(postern: &Command) -> String {
    let mut postern = postern.clone().disable_help_subcommand(true);
    postern.build();
    let header = postern.get_styles().get_header();
    let literal = postern.get_styles().get_literal();
    let name_lengths = postern.get_subcommands().map(|command| command.get_name().len());
    let width = name_lengths.max().unwrap_or_default();

    let mut list = String::new();
    for command in postern.get_subcommands() {
        let name = command.get_name();
        if let Some((_, heading)) = GROUPS.iter().find(|(first, _)| *first == name) {
            list += &format!("\n{header}{heading}:{header:#}\n");
        }
        let summary = command.get_about().map(ToString::to_string).unwrap_or_default();
        list += &format!("  {literal}{name:width$}{literal:#}  {summary}\n");
    }
    list
}
