//! A quarantine: a throwaway repository on top of the mirror, where a submission's objects wait for their verdict.
//!
//! It sees the mirror and nothing else, so a submission can't name an object that isn't shared (invariant 1).

use std::fs;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use bytesize::ByteSize;

use crate::error::{At, Code, Error, Result};
use crate::git::{Git, revisions};
use crate::lock::Scratch;
use crate::mirror::{Store, View};
use crate::names::Id;
use crate::pack::{self, Fault};
use crate::repository::Repository;
use crate::state;
use crate::submission::Submission;

pub struct Quarantine {
    pub git: Git,
    /// The store that it was made on.
    store: Arc<Store>,
    hash: gix_hash::Kind,
    folder: Scratch,
}

impl Quarantine {
    pub fn new(repository: &Repository, view: &View) -> Result<Self> {
        let (folder, git) = repository.scratch()?;
        let store = Arc::clone(&view.store);
        let quarantine = Self { git, store, hash: repository.hash, folder };
        quarantine.look_into(&view.store).map(|()| quarantine)
    }

    fn look_into(&self, store: &Store) -> Result<()> {
        let (path, mirror) = (self.path(), store.folder.file_name().unwrap_or_default().display());
        let alternates = format!("../../../mirrors/{mirror}/objects\n");
        fs::write(path.join("objects/info/alternates"), alternates).at(path)?;
        match store.is_shallow() {
            true => fs::copy(store.folder.join("shallow"), path.join("shallow")).map(drop).at(path),
            false => state::remove(&path.join("shallow")),
        }
    }

    /// If the mirror has been filled afresh since the pack arrived, moves on top of the new one. That fails only where
    /// `tip` needs something that the owner has taken back.
    pub fn catch_up(&self, view: &View, tip: Id) -> Result<()> {
        if self.store.folder == view.store.folder {
            return Ok(());
        }
        self.look_into(&view.store)?;
        let walk = self.git.command("rev-list").args(["--objects", "--quiet", "--stdin"]);
        match walk.input(revisions([tip], view.tips.values().copied())).attempt()?.status {
            Some(0) => Ok(()),
            _ => Err(builds_on_the_unknown()),
        }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Lets an agent build on its own held submission.
    pub fn borrow_held(
        &self,
        repository: &Repository,
        view: &View,
        held: &Submission,
    ) -> Result<()> {
        let Some(tip) = held
            .new
            .filter(|tip| repository.resolve(&held.held_ref()).is_ok_and(|it| it == Some(*tip)))
        else {
            return Ok(());
        };
        // If the owner has rewound what it was built on, it would bring back commits that are not the agent's.
        if !repository
            .git
            .commits(tip, view.tips.values().copied())?
            .iter()
            .all(|node| held.commits.contains(&node.id))
        {
            return Ok(());
        }
        repository
            .pack_into(self.path(), revisions([tip], view.tips.values().copied()))
            .arg("--quiet")
            .run()
            .map(drop)
    }

    /// Stores a pack, if every object in it passes a strict fsck and everything that they name is here or shared.
    pub fn receive(&self, pack: &mut dyn Read, limit: ByteSize) -> Result<()> {
        let command = self.git.command("index-pack").args([
            "--stdin",
            "--strict",
            "--fix-thin",
            "--no-rev-index",
        ]);
        let mut process = command.long_running().spawn()?;
        let forwarded = pack::forward(pack, &mut process, self.hash, limit.0);
        if forwarded == Err(Fault::TooLarge) {
            return Err(too_large(limit));
        }
        let output = process.finish()?;
        match (output.status, forwarded) {
            (Some(0), Ok(())) => Ok(()),
            (Some(0), Err(_)) => Err(damaged()),
            _ => Err(explain(&output.stderr, limit).unwrap_or_else(|| output.failure())),
        }
    }
}

pub fn too_large(limit: ByteSize) -> Error {
    Code::TooLarge.error(
        format!(
            "this submission is over the limit of {limit}, or would unpack to over four times that"
        ),
        "send fewer commits at a time, or leave out large files",
    )
}

fn damaged() -> Error {
    Code::Damaged.error("the pack is cut short or corrupt", "make it again and send it unchanged")
}

/// What `index-pack` found wrong with the pack itself, in words that are safe to pass on.
fn explain(stderr: &str, limit: ByteSize) -> Option<Error> {
    const OF_THE_MACHINE: [&str; 6] =
        ["No space", "quota", "File too large", "write error", "unable to create", "time limit"];
    let says = |words: &str| stderr.contains(words);
    if stderr.is_empty() || OF_THE_MACHINE.into_iter().any(says) {
        None
    } else if says("Out of memory") {
        Some(too_large(limit))
    } else if let Some(fault) = stderr.lines().find_map(|line| line.strip_prefix("error: object "))
    {
        let hint =
            "Git itself calls this object unsafe or malformed; make the commit again without it";
        Some(Code::Refused.error(format!("strict fsck failed on object {fault:.300}"), hint))
    } else if says("did not receive expected object") || says("unresolved delta") {
        Some(builds_on_the_unknown())
    } else {
        Some(damaged())
    }
}

pub fn builds_on_the_unknown() -> Error {
    Code::StaleHead.error(
        "this submission builds on objects that are neither in it nor shared",
        "the owner may have rewritten the branch; fetch or clone again, rebase your commits onto its head, and send them",
    )
}
