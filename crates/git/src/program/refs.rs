//! Moving refs, and reading those that only Git can.

use std::fmt::Write;
use std::io::BufRead;
use std::path::Path;

use bstr::{BString, ByteSlice};

use super::Git;
use super::process::{Command, Process};
use crate::error::{Error, Result};
use crate::names::{Branch, Id, RefName};

/// One compare-and-swap of a ref.
pub struct RefMove<'a> {
    pub reference: &'a RefName,
    /// Where it must be now; `None` if it must not exist.
    pub old: Option<Id>,
    pub new: Id,
    /// A second ref, which is set to `new` first, whatever it was.
    pub companion: Option<RefName>,
    /// The reflog's message.
    pub note: &'a str,
}

/// A move whose refs are locked and checked. Dropping it leaves them as they were.
pub struct Transaction(Process);

impl Transaction {
    pub fn commit(mut self) -> Result<()> {
        let _ = self.0.send(b"commit\n");
        let output = self.0.finish()?;
        // Git also exits with 0 when its input ends and it aborts.
        if output.stdout.starts_with(b"commit: ok") { Ok(()) } else { Err(output.failure()) }
    }
}

impl Error {
    /// Whether Git failed because another process had locked a ref.
    pub fn is_about_a_lock(&self) -> bool {
        matches!(self, Self::Failed { detail, .. }
            if detail.contains("cannot lock references") || detail.contains("File exists"))
    }
}

impl Git {
    /// Locks the ref and checks its old value. Where this runs in a worktree that has the branch, HEAD is locked too.
    pub fn prepare(&self, change: &RefMove) -> Result<Transaction> {
        let RefMove { reference, old, new, companion, note } = change;
        let mut orders = String::new();
        if let Some(companion) = companion {
            let _ = writeln!(orders, "update {companion} {new}");
        }
        let _ = match old {
            Some(old) => writeln!(orders, "update {reference} {new} {old}"),
            None => writeln!(orders, "create {reference} {new}"),
        };
        self.prepare_orders(&orders, note)
    }

    /// As [`Self::prepare`], to delete a ref that must be at `old`.
    pub fn prepare_deletion(&self, reference: &RefName, old: Id) -> Result<Transaction> {
        self.prepare_orders(&format!("delete {reference} {old}\n"), "postern: deleted")
    }

    fn prepare_orders(&self, orders: &str, note: &str) -> Result<Transaction> {
        let mut process = self.update_ref()?.args(["-m", note]).long_running().spawn()?;
        let _ = process.send(format!("start\n{orders}prepare\n").as_bytes());
        if (&mut process.stdout).lines().map_while(Result::ok).any(|reply| reply == "prepare: ok") {
            return Ok(Transaction(process));
        }
        Err(process.finish()?.failure())
    }

    pub fn delete_refs(&self, references: impl Iterator<Item = RefName>) -> Result<()> {
        let orders: String = references.map(|reference| format!("delete {reference}\n")).collect();
        self.update_ref()?.input(orders).run().map(drop)
    }

    /// Notes where the branch of the worktree with this Git directory was before a merge, as `git merge` does.
    pub fn set_orig_head(&self, git_folder: &Path, commit: Id) -> Result<()> {
        let git =
            self.clone().with_variable("GIT_DIR", git_folder).with_setting("core.fsync", "none");
        git.update_ref()?.input(format!("update ORIG_HEAD {commit}\n")).run().map(drop)
    }

    fn update_ref(&self) -> Result<Command> {
        Ok(self.command_without_hooks("update-ref")?.args(["--no-deref", "--stdin"]))
    }

    /// Whether the worktree with this Git directory has a ref such as `REVERT_HEAD`.
    pub(crate) fn has_worktree_ref(&self, git_folder: &Path, name: &'static str) -> Result<bool> {
        let git = self.clone().with_variable("GIT_DIR", git_folder);
        Ok(git.command("rev-parse").args(["--quiet", "--verify", name]).attempt()?.answer()?.0)
    }

    /// The full name of the ref that a branch is configured to follow.
    pub(crate) fn upstream_of(&self, branch: &Branch) -> Result<String> {
        let command = self.command("for-each-ref").args(["--count=1", "--format=%(upstream)"]);
        command.arg(branch.reference().as_str()).line()
    }

    /// The old and the new name of each rename that the branches' reflogs remember, oldest first.
    pub fn renamed_branches(&self) -> Result<Vec<(Branch, Branch)>> {
        const START: &str = "Branch: renamed ";
        let command = self.command("log").args(["--walk-reflogs", "--branches", "--format=%gs"]);
        let log = command.args(["--no-show-signature", "--grep-reflog", START]).run()?;
        let parse = |line: &[u8]| {
            let (old, new) = line.strip_prefix(START.as_bytes())?.split_once_str(" to ")?;
            Branch::from_reference(old).zip(Branch::from_reference(new))
        };
        Ok(ByteSlice::lines(&log[..]).rev().filter_map(parse).collect())
    }

    pub fn resolve(&self, reference: &RefName) -> Result<Option<Id>> {
        let command = self.command("show-ref").args(["--verify", "--hash", "--"]);
        let found = command.arg(reference.as_str()).attempt()?;
        match found.status {
            Some(128) if found.stderr.contains("not a valid ref") => Ok(None),
            _ => Ok(Id::from_hex(found.success()?.trim_ascii())),
        }
    }

    /// The full names of the refs under `folder`, each with its id unless it is symbolic.
    pub(crate) fn list_refs(&self, folder: &'static str) -> Result<Vec<(BString, Option<Id>)>> {
        let format = "--format=%(objectname) %(refname) %(symref)";
        let parse = |line: &[u8]| {
            let [id, name, target] = line.split_str(" ").collect::<Vec<_>>()[..] else {
                return None;
            };
            let is_symbolic = !target.is_empty();
            Some((name.into(), if is_symbolic { None } else { Id::from_hex(id) }))
        };
        let listing = self.command("for-each-ref").args([format, folder]).run()?;
        Ok(listing.split_str("\n").filter_map(parse).collect())
    }

    /// The name that a symbolic ref holds. It is empty for any other ref.
    pub(crate) fn symbolic_target(&self, name: &'static str) -> Result<BString> {
        let command = self.command("symbolic-ref").args(["-q", "--no-recurse", name]);
        Ok(command.attempt()?.answer()?.1.trim_ascii().into())
    }

    pub(crate) fn branch_of_worktree(&self, git_folder: &Path) -> Result<Option<Branch>> {
        let git = self.clone().with_variable("GIT_DIR", git_folder);
        // It fails in a worktree that is half made or half removed, which has no branch.
        let head = git.command("symbolic-ref").args(["-q", "HEAD"]).attempt()?.stdout;
        Ok(Branch::from_reference(head.trim_ascii()))
    }
}
