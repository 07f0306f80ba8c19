//! A submission's LFS pointers: judging them, and taking in the content that came ahead of them (invariant 13).

use std::collections::BTreeMap;
use std::path::PathBuf;

use postern_git::lfs::{Oid, Storage};

use crate::error::Result;
use crate::finding::Rule;
use crate::lfs::{Uploads, kept, withheld};
use crate::mirror::Store;
use crate::policy::{Action, Findings, NewPointer};
use crate::repository::Repository;
use crate::share::Agent;

/// The agent reads these too, so the first is the same whether or not the owner has the content.
const NOT_THE_AGENTS: &str = "it is an LFS pointer to content that the agent neither uploaded nor was given; \
    if the owner has that content, accepting would share it";
const LACKING: &str = "it is an LFS pointer to content that the owner doesn't have";

/// What is to be done about LFS if the submission lands or is held.
#[derive(Default)]
pub struct Content {
    /// The files that the agent has uploaded for it.
    uploaded: BTreeMap<Oid, PathBuf>,
    /// What it points to with no right, where the settings raise no finding.
    to_withhold: Vec<Oid>,
}

pub struct Sources<'a> {
    pub repository: &'a Repository,
    pub agent: &'a Agent,
    pub uploads: Option<&'a Uploads>,
    pub mirror: &'a Store,
    pub storage: Storage,
}

pub fn judge(
    findings: &mut Findings,
    pointers: &[NewPointer],
    sources: &Sources,
) -> Result<Content> {
    let (Sources { repository, agent, uploads, mirror, storage }, mut content) =
        (sources, Content::default());
    if pointers.is_empty() {
        return Ok(content);
    }
    let given = mirror.given(repository)?;
    for NewPointer { pointer, path, commit, is_exempt } in pointers {
        let uploaded =
            uploads.map(|it| it.find(repository, agent, pointer.oid)).transpose()?.flatten();
        if let Some(file) = uploaded.filter(|file| pointer.fits(file)) {
            content.uploaded.insert(pointer.oid, file);
            continue;
        }
        let (is_given, is_let_through) =
            (given.has(pointer)?, *is_exempt || findings.action(Rule::Lfs) == Action::Land);
        if is_let_through {
            // With a wrong size, a pointer unlocks nothing, and must not lock up content that is shared.
            let unlocks = storage.has(pointer) || !storage.file(pointer.oid).exists();
            content.to_withhold.extend((!is_given && unlocks).then_some(pointer.oid));
        } else if !is_given || !storage.has(pointer) {
            findings.add(
                Rule::Lfs,
                Some(path.as_ref()),
                *commit,
                if is_given { LACKING } else { NOT_THE_AGENTS },
            );
        }
    }
    Ok(content)
}

impl Content {
    /// Puts it into the owner's store. That comes before any ref names it. The caller holds the lock.
    pub fn take_in(&self, repository: &Repository, number: u64) -> Result<()> {
        let uploaded = Vec::from_iter(self.uploaded.keys().copied());
        withheld::update(repository, &self.to_withhold, &uploaded)?;
        kept::keep(
            repository,
            number,
            self.uploaded.iter().map(|(oid, file)| (*oid, file.as_path())),
        )?;
        kept::install(repository, number)
    }

    /// False if another submission has taken one of its files meanwhile.
    pub fn is_still_there(&self) -> bool {
        self.uploaded.values().all(|file| file.exists())
    }

    /// Frees the agent's room for uploads. What can't be removed now goes when it is old.
    pub fn clear_from(&self, uploads: &Uploads, agent: &Agent) {
        self.uploaded.keys().for_each(|oid| drop(uploads.forget(agent, *oid)));
    }
}
