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
use crate::pack::{self, Fault};
use crate::repository::Repository;
use crate::submission::Submission;

pub struct Quarantine {
    pub git: Git,
    pub store: Arc<Store>,
    hash: gix_hash::Kind,
    folder: Scratch,
}

impl Quarantine {
    pub fn new(repository: &Repository, view: &View) -> Result<Self> {
        let folder = Scratch::new(&repository.state_folder().join("quarantine"))?;
        let (path, store) = (folder.path(), Arc::clone(&view.store));
        let git = Git::create_private(path, repository.hash)?
            .with_setting("core.fsync", "none")
            .with_setting("pack.useBitmaps", "false");
        let mirror = store.folder.file_name().unwrap_or_default().display();
        fs::write(
            path.join("objects/info/alternates"),
            format!("../../../mirrors/{mirror}/objects\n"),
        )
        .at(path)?;
        if store.is_shallow() {
            fs::copy(store.folder.join("shallow"), path.join("shallow")).at(path)?;
        }
        Ok(Self { git, store, hash: repository.hash, folder })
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
