//! One compare-and-swap of a ref, held open so that a worktree can advance while the ref is locked.

use std::io::BufRead;

use crate::error::{Code, Error, Result};
use crate::git::{Git, Process};
use crate::journal::Intent;
use crate::repository::Repository;

/// Dropping it leaves the ref as it was.
pub struct Transaction(Process);

impl Transaction {
    /// Locks the ref and checks its old value. Where `git` runs in a worktree that has the branch, HEAD is locked too.
    pub fn prepare(repository: &Repository, git: &Git, intent: &Intent) -> Result<Self> {
        let Intent { reference, new, .. } = intent;
        // The landed ref comes first, so that no crash moves the branch without it.
        let mut order =
            intent.landed_ref().map_or(String::new(), |landed| format!("update {landed} {new}\n"));
        order += &match intent.old {
            Some(old) => format!("update {reference} {new} {old}"),
            None => format!("create {reference} {new}"),
        };
        let note = intent
            .submissions
            .last()
            .map(|it| format!("postern: submission {} {}", it.number, it.state));
        let command = git.command("update-ref").args(["--no-deref", "--stdin", "-m"]);
        let mut process = command.arg(note.unwrap_or_default()).long_running().spawn()?;
        let _ = process.send(format!("start\n{order}\nprepare\n").as_bytes());
        if (&mut process.stdout).lines().map_while(Result::ok).any(|reply| reply == "prepare: ok") {
            return Ok(Self(process));
        }
        let output = process.finish()?;
        if repository.resolve(reference)? != intent.old {
            let name = reference.trim_start_matches("refs/heads/");
            return Err(Code::StaleHead.error(
                format!("{name} moved while this was landing"),
                "fetch it, and send again",
            ));
        }
        let git_folder = match intent.worktree.as_ref().and_then(|it| it.name.as_ref()) {
            Some(name) => repository.common.join("worktrees").join(name),
            None => repository.common.clone(),
        };
        let locks = [
            repository.common.join(format!("{reference}.lock")),
            git_folder.join("HEAD.lock"),
            repository.common.join("reftable/tables.list.lock"),
        ];
        match locks.into_iter().find(|lock| lock.exists()) {
            Some(lock) => Err(locked(repository, &lock)),
            None if output.stderr.contains("cannot lock references")
                || output.stderr.contains("File exists") =>
            {
                Err(Code::Locked.error(
                    "another Git process had locked the branch",
                    "nothing was changed; try again",
                ))
            }
            None => Err(output.failure()),
        }
    }

    pub fn commit(mut self) -> Result<()> {
        let _ = self.0.send(b"commit\n");
        let output = self.0.finish()?;
        // Git also exits with 0 when its input ends and it aborts.
        if output.stdout.starts_with(b"commit: ok") { Ok(()) } else { Err(output.failure()) }
    }
}

/// Names a lock that isn't provably Postern's, by its place in the Git directory.
pub fn locked(repository: &Repository, lock: &std::path::Path) -> Error {
    let name = lock.strip_prefix(&repository.common).ok().or(lock.file_name().map(AsRef::as_ref));
    Code::Locked.error(
        format!(
            "{} exists in the Git directory, so nothing was changed",
            name.unwrap_or("a lock".as_ref()).display()
        ),
        "try again soon; if no Git command is running, the owner should remove that file",
    )
}
