//! A submission's LFS pointers: judging them, and taking in the content that came ahead of them (invariant 13).

use std::collections::BTreeMap;
use std::path::PathBuf;

use postern_git::lfs::{Oid, Pointer, Storage};

use crate::error::Result;
use crate::finding::Rule;
use crate::lfs::{Uploads, kept};
use crate::mirror::MirrorStore;
use crate::policy::{Action, Findings, LfsMentions, NewPointer};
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
    /// What it names with no right, and with no finding to tell the owner so.
    to_withhold: Vec<Oid>,
}

pub struct Sources<'a> {
    pub repository: &'a Repository,
    pub agent: &'a Agent,
    pub uploads: Option<&'a Uploads>,
    pub mirror: &'a MirrorStore,
    pub storage: Storage,
}

pub fn judge(
    findings: &mut Findings,
    mentions: &LfsMentions,
    sources: &Sources,
) -> Result<Content> {
    let Sources { repository, agent, uploads, mirror, storage } = sources;
    let mut content = Content::default();
    if mentions.pointers.is_empty() && mentions.others.is_empty() {
        return Ok(content);
    }
    let given = mirror.given(repository)?;
    let mut unjudged = mentions.others.clone();
    let mut is_uploaded = |pointer: &Pointer| -> Result<bool> {
        let file = uploads
            .map(|uploads| uploads.find(repository, agent, pointer.oid))
            .transpose()?
            .flatten();
        let Some(file) = file.filter(|file| pointer.fits(file)) else { return Ok(false) };
        content.uploaded.insert(pointer.oid, file);
        Ok(true)
    };
    for pointer in &mentions.exempt {
        is_uploaded(pointer)?;
    }
    for NewPointer { pointer, path, commit } in &mentions.pointers {
        if is_uploaded(pointer)? {
            continue;
        }
        let is_given = given.has(pointer)?;
        if findings.action(Rule::Lfs) == Action::Land {
            if !is_given {
                unjudged.insert(pointer.oid);
            }
        } else if !is_given || !storage.has(pointer) {
            findings.add(
                Rule::Lfs,
                Some(path.as_ref()),
                *commit,
                if is_given { LACKING } else { NOT_THE_AGENTS },
            );
        }
    }
    // The owner's store has no say here, or the outcome would show what is in it.
    for oid in unjudged.into_iter().filter(|oid| !content.uploaded.contains_key(oid)) {
        if !given.has_any_size(oid)? {
            content.to_withhold.push(oid);
        }
    }
    Ok(content)
}

impl Content {
    /// Puts it into the owner's store. That comes before any ref names it. The caller holds the lock.
    pub fn take_in(&self, repository: &Repository, number: u64) -> Result<()> {
        let sources = self.uploaded.iter().map(|(oid, file)| (*oid, file.as_path()));
        kept::keep(repository, number, sources, &self.to_withhold)?;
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
