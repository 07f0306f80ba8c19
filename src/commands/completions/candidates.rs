//! What may come next on a command line: a command, a flag, one of a flag's values, or the name of a task, a branch or
//! an agent.

use std::any::TypeId;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Arg, Command, ValueHint};
use clap_complete::{ArgValueCandidates, CompletionCandidate};
use postern_app::agent_names;
use postern_app::error::Result;
use postern_app::workspace::{base_names, branch_names, task_names};
use postern_relay::Branch;
use postern_text::quote;

/// Returns the ways to complete the last of `words`, which may be empty. The first is the program's name.
pub fn for_last_word(mut postern: Command, words: &[String]) -> Vec<CompletionCandidate> {
    let Some((last, earlier)) = words.split_last() else {
        return Vec::new();
    };
    // What follows is a path, or another program's command line.
    if earlier.iter().any(|word| word == "--") {
        return Vec::new();
    }
    postern.build();
    let mut postern = with_names(postern, &repository_named_in(earlier));
    let arguments = words.iter().map(OsString::from).collect();
    let mut candidates =
        clap_complete::engine::complete(&mut postern, arguments, earlier.len(), None)
            .unwrap_or_default();
    // Flags would keep the shell from filling in the only task, or from offering files.
    if !last.starts_with('-') {
        candidates.retain(|candidate| !candidate.get_value().to_string_lossy().starts_with('-'));
    }
    candidates
}

/// Has each argument that takes a task, a branch or an agent offer their names, and leaves paths to the shell.
fn with_names(command: Command, repository: &Path) -> Command {
    let command = command.mut_args(|argument| {
        let repository = repository.to_owned();
        if takes(&argument, "TASK") {
            argument.add(ArgValueCandidates::new(move || plain(task_names(&repository))))
        } else if takes(&argument, "AGENT") {
            argument.add(ArgValueCandidates::new(move || plain(agent_names(&repository))))
        } else if argument.get_id() == "base" {
            argument.add(ArgValueCandidates::new(move || plain(base_names(&repository))))
        } else if argument.get_value_parser().type_id() == TypeId::of::<Branch>() {
            argument.add(ArgValueCandidates::new(move || plain(branch_names(&repository))))
        } else if argument.get_action().takes_values() {
            argument.value_hint(ValueHint::Other)
        } else {
            argument
        }
    });
    command.mut_subcommands(|inner| with_names(inner, repository))
}

/// Whether the help calls the argument's value `kind`, alone or as in `TASK|NUMBER`.
fn takes(argument: &Arg, kind: &str) -> bool {
    let names = argument.get_value_names().unwrap_or_default();
    names.iter().any(|name| name.split('|').any(|part| part == kind))
}

/// An agent can name a branch `$(reboot)`, and bash inserts a completion as it is. So a name that needs quotes isn't offered.
fn plain(names: Result<Vec<String>>) -> Vec<CompletionCandidate> {
    // An error can't be shown in the middle of a command line, and the command itself will report it.
    let mut names = names.unwrap_or_default();
    names.retain(|name| quote(name) == *name);
    names.into_iter().map(CompletionCandidate::new).collect()
}

/// Returns the value of `--repo`, or else the current folder.
fn repository_named_in(words: &[String]) -> PathBuf {
    let mut parts = words.iter().flat_map(|word| word.splitn(2, '='));
    parts.find(|part| matches!(*part, "--repo" | "--local"));
    let typed = Path::new(parts.next().unwrap_or("."));
    // No shell expands this for a completion.
    match (typed.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => typed.to_owned(),
    }
}
