//! `postern completions`: a shell's completion script, and the answers to what that script asks.
//!
//! The scripts for bash, zsh and fish run `postern completions SHELL -- WORDS` at each Tab, and complete a file's name if
//! that prints nothing. Clap has such scripts too, but they put a file's name on bash's command line unquoted, and their way
//! of asking may change between versions, which would break a script that has been saved.

mod candidates;

use clap_complete::{CompletionCandidate, Shell};
use postern_app::error::Result;

use crate::terminal;

/// Print a shell's completion script
///
/// In bash, zsh and fish it also completes the names of tasks and branches. Save it as in the examples, after making the folder. For zsh,
/// that folder must be in $fpath.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    postern completions bash > ~/.local/share/bash-completion/completions/postern\n  \
    postern completions zsh > ~/.zfunc/_postern\n  \
    postern completions fish > ~/.config/fish/completions/postern.fish")]
pub struct Args {
    /// The shell
    shell: Shell,
    /// The command line up to the cursor, for which to print completions in place of the script
    #[arg(last = true, hide = true)]
    words: Vec<String>,
}

pub fn run(postern: clap::Command, Args { shell, words }: Args) -> Result<()> {
    if words.is_empty() {
        return terminal::print(script(postern, shell).trim_end());
    }
    let words = if shell == Shell::Bash { as_bash_would_pass(words) } else { words };
    for candidate in candidates::for_last_word(postern, &words) {
        terminal::print(line_for(shell, &candidate))?;
    }
    Ok(())
}

fn script(mut postern: clap::Command, shell: Shell) -> String {
    match shell {
        Shell::Bash => include_str!("postern.bash").to_owned(),
        Shell::Fish => include_str!("postern.fish").to_owned(),
        Shell::Zsh => include_str!("postern.zsh").to_owned(),
        _ => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut postern, "postern", &mut script);
            String::from_utf8_lossy(&script).into_owned()
        }
    }
}

/// Bash hands words over with their quotes, and splits `--after=fix` into three. This makes that `--after fix`.
fn as_bash_would_pass(mut words: Vec<String>) -> Vec<String> {
    if words.last().is_some_and(|word| word == "=") {
        words.push(String::new());
    }
    words.retain(|word| word != "=");
    words.iter().map(|word| word.trim_matches(['\'', '"']).replace("\\ ", " ")).collect()
}

fn line_for(shell: Shell, candidate: &CompletionCandidate) -> String {
    let word = candidate.get_value().to_string_lossy();
    match (shell, candidate.get_help()) {
        (Shell::Fish, Some(help)) => format!("{word}\t{help}"),
        (Shell::Zsh, Some(help)) => format!("{word}:{help}"),
        _ => word.into_owned(),
    }
}
