//! A likely secret that agents have never had: asking the owner about it, and saying what waits for it.

use std::io::{self, IsTerminal};

use postern_relay::{Owner, Paused, PausedBranch, Repository};
use postern_text::escape;
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::hints;
use crate::terminal;

/// Runs `attempt`. If that stops at a likely secret and the owner is at a terminal, they can allow it and go on.
pub fn asking_if_needed<T>(
    repository: &Repository,
    attempt: impl Fn() -> postern_relay::Result<T>,
) -> Result<T> {
    loop {
        match attempt() {
            Err(postern_relay::Error::Secrets(paused)) if is_attended() => {
                terminal::report_as_warning(&Error::failed(&paused));
                if !is_confirmed("Let agents read it, now and from here on?") {
                    return Err(
                        Error::failed("nothing was shared").hint(hints::REMOVE_OR_ALLOW_SECRET)
                    );
                }
                Owner::of(repository).allow_secrets(&paused)?;
            }
            outcome => return Ok(outcome?),
        }
    }
}

fn is_attended() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

fn is_confirmed(question: &str) -> bool {
    terminal::note_part(&format!("{question} [y/N] "));
    let answer = io::stdin().lines().next().and_then(io::Result::ok).unwrap_or_default();
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

/// A line for each branch, and then for each secret.
pub fn describe(paused: &Paused) -> Vec<String> {
    let branch = |PausedBranch { branch, stays_at }: &PausedBranch| match stays_at {
        Some(commit) => format!("agents get {branch} only up to {}", commit.short()),
        None => format!("agents don't get {branch}"),
    };
    let secrets = paused.lines().into_iter().map(|line| format!("  {line}"));
    paused.branches.iter().map(branch).chain(secrets).map(|line| escape(&line)).collect()
}

/// For a server that goes on without those commits.
pub fn as_warning(paused: &Paused) -> Error {
    let lines = describe(paused).join("\n");
    Error::failed(format!("a likely secret is being kept from agents\n{lines}"))
        .hint(hints::REMOVE_OR_ALLOW_SECRET)
}

pub fn as_json(paused: &Paused) -> Value {
    let branches = paused
        .branches
        .iter()
        .map(|paused| json!({"branch": paused.branch, "staysAt": paused.stays_at}));
    let secrets = paused.secrets.iter().map(
        |secret| json!({"path": secret.path, "commit": secret.commit, "detail": secret.description}),
    );
    json!({"branches": Value::from_iter(branches), "secrets": Value::from_iter(secrets)})
}
