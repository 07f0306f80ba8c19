//! One compare-and-swap of a ref, held open so that a worktree can advance while the ref is locked.

use std::path::Path;

use postern_git::{Git, RefMove, Transaction};

use crate::error::{Code, Error, Result};
use crate::journal::Intent;
use crate::repository::Repository;

/// Locks the ref and checks its old value. The landed ref is made first, so that no crash moves the branch without it.
pub fn prepare(repository: &Repository, git: &Git, intent: &Intent) -> Result<Transaction> {
    let &Intent { ref reference, old, new, .. } = intent;
    let last = intent.submissions.last();
    let note = last.map(|submission| {
        format!("postern: submission {} {}", submission.number, submission.state)
    });
    let owners_act = if old.is_some() { "postern: merge" } else { "postern: created for a task" };
    let companion = intent.landed_ref();
    let note = note.as_deref().unwrap_or(owners_act);
    let error = match git.prepare(&RefMove { reference, old, new, companion, note }) {
        Ok(transaction) => return Ok(transaction),
        Err(error) => error,
    };
    if repository.git.resolve(reference)? != old {
        let name = reference.as_str().trim_start_matches("refs/heads/");
        return Err(Code::StaleHead
            .error(format!("{name} moved while this was landing"), "fetch it, and send again"));
    }
    let git_folder = match intent.worktree.as_ref().and_then(|advancing| advancing.name.as_ref()) {
        Some(name) => repository.common.join("worktrees").join(name),
        None => repository.common.clone(),
    };
    let locks = [
        repository.common.join(format!("{reference}.lock")),
        git_folder.join("HEAD.lock"),
        repository.common.join("reftable/tables.list.lock"),
    ];
    Err(match locks.into_iter().find(|lock| lock.exists()) {
        Some(lock) => locked(repository, &lock),
        None if error.is_about_a_lock() => Code::Locked
            .error("another Git process had locked the branch", "nothing was changed; try again"),
        None => error.into(),
    })
}

/// Names a lock that isn't provably Postern's, by its place in the Git directory.
pub fn locked(repository: &Repository, lock: &Path) -> Error {
    let name = lock.strip_prefix(&repository.common).ok().or(lock.file_name().map(AsRef::as_ref));
    Code::Locked.error(
        format!(
            "{} exists in the Git directory, so nothing was changed",
            name.unwrap_or("a lock".as_ref()).display()
        ),
        "try again soon; if no Git command is running, the owner should remove that file",
    )
}
