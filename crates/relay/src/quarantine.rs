//! A quarantine: a throwaway object folder on top of a repository, where new objects wait until they land.
//!
//! A submission's is on top of the mirror, so it can't name an object that isn't shared (invariant 1). The owner's own
//! merges are made in one on top of their repository, where a `git prune` would delete them before they had landed.

use std::collections::HashSet;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bytesize::ByteSize;
use postern_git::files::{self, At};
use postern_git::{
    Git, Id, Merge, ObjectKind, ObjectStore, Objects, PackRefusal, Revisions, ids_in_pack,
};

use crate::error::{self, Code, Hint, Result, builds_on_the_unknown, too_large};
use crate::fsck::Check;
use crate::lock::Scratch;
use crate::repository::Repository;

const NOBODY: &str = "Postern <postern@postern.invalid> 0 +0000";

/// The lines of a commit that come before its author.
pub fn commit_start(tree: Id, parents: &[Id]) -> String {
    parents
        .iter()
        .fold(format!("tree {tree}\n"), |text, parent| text + &format!("parent {parent}\n"))
}

pub struct Quarantine {
    /// Its own objects, and those underneath.
    pub objects: Objects,
    underneath: ObjectStore,
    /// Empty unless it is on top of the mirror.
    shared_tips: Vec<Id>,
    folder: Rc<Scratch>,
}

impl Quarantine {
    /// For a submission.
    pub(crate) fn on_mirror(
        repository: &Repository,
        mirror: &ObjectStore,
        shared_tips: Vec<Id>,
    ) -> Result<Self> {
        Ok(Self { shared_tips, ..Self::new(repository, mirror)? })
    }

    pub(crate) fn new(repository: &Repository, underneath: &ObjectStore) -> Result<Self> {
        let folder = Scratch::new(&repository.state_folder().join("quarantine"))?;
        fs::create_dir(folder.path().join("pack")).at(folder.path())?;
        Ok(Self::with_folder(Rc::new(folder), underneath))
    }

    /// For the owner's own acts, which may run their merge drivers.
    pub fn for_owner(repository: &Repository) -> Result<Self> {
        Self::new(repository, &repository.object_store())
    }

    /// For merges that nobody has asked to keep. They run no program of the owner's (invariant 5).
    pub fn for_previews(repository: &Repository) -> Result<Self> {
        let mut store = repository.object_store();
        store.git = store.git.without_merge_drivers()?;
        Self::new(repository, &store)
    }

    fn with_folder(folder: Rc<Scratch>, underneath: &ObjectStore) -> Self {
        let objects = Objects::new(underneath.with_overlay(folder.path()));
        Self { objects, underneath: underneath.clone(), shared_tips: Vec::new(), folder }
    }

    /// The same objects on top of the mirror as it is now. If that has been filled afresh since they arrived, this
    /// fails where `tip` needs something that the owner has taken back.
    pub(crate) fn moved_onto(&self, mirror: &ObjectStore, shared: &[Id], tip: Id) -> Result<Self> {
        let moved = Self::with_folder(Rc::clone(&self.folder), mirror);
        let revisions = Revisions { wanted: &[tip], known: shared, boundaries: &[] };
        if mirror.git_folder() == self.underneath.git_folder()
            || moved.git().is_complete(revisions)?
        {
            return Ok(moved);
        }
        Err(builds_on_the_unknown())
    }

    pub fn git(&self) -> &Git {
        self.objects.git()
    }

    /// The object folder. Other files may be kept in it too.
    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn pack_folder(&self) -> PathBuf {
        self.path().join("pack")
    }

    /// Stores a pack, if every new object in it passes a strict fsck and everything that they name is here or underneath.
    pub(crate) fn receive(&self, pack: &mut dyn Read, limit: ByteSize) -> Result<()> {
        let Self { objects, underneath, shared_tips, .. } = self;
        let outcome =
            Check { objects, underneath, shared_tips, folder: self.path(), limit }.receive(pack)?;
        outcome.map_err(|refusal| match refusal {
            PackRefusal::TooLarge => too_large(limit),
            PackRefusal::Incomplete => builds_on_the_unknown(),
            PackRefusal::Damaged => Code::Damaged
                .error("the pack is cut short or corrupt", "make it again and send it unchanged"),
            PackRefusal::Unsafe(fault) => Code::Refused.error(
                format!("strict fsck failed on object {fault:.300}"),
                "Git itself calls this object unsafe or malformed; make the commit again without it",
            ),
        })
    }

    /// The tree that merges two commits. `subject` starts the message of a conflict.
    pub fn merge(&self, ours: Id, theirs: Id, subject: &str, hint: impl Into<Hint>) -> Result<Id> {
        match self.git().merge(ours, theirs)? {
            Merge { tree, is_clean: true, .. } => Ok(tree),
            Merge { conflicts, .. } => Err(error::conflict(subject, conflicts, hint)),
        }
    }

    /// The tree `onto` with the change from the tree `before` to the tree `after` made on it too.
    pub fn replay(&self, (before, after): (Id, Id), onto: Id) -> Result<Merge> {
        if before == onto {
            return Ok(Merge { tree: after, is_clean: true, conflicts: Vec::new() });
        }
        let (ours, theirs) = self.commits_to_replay((before, after), onto)?;
        self.store_placeholders()?;
        Ok(self.git().merge(ours, theirs)?)
    }

    /// Git 2.39 can't be told a merge base, so it is given a history that has the right one. These are its two tips.
    pub(crate) fn commits_to_replay(
        &self,
        (before, after): (Id, Id),
        onto: Id,
    ) -> Result<(Id, Id)> {
        let base = self.add_placeholder(before, &[])?;
        Ok((self.add_placeholder(onto, &[base])?, self.add_placeholder(after, &[base])?))
    }

    /// Merges `tip` into `base`, which has the work of its earlier commit `squashed` under other ids.
    pub fn merge_after_squash(&self, base: Id, squashed: Id, tip: Id) -> Result<Merge> {
        let base = self.as_if_merged(base, squashed)?;
        self.store_placeholders()?;
        Ok(self.git().merge(base, tip)?)
    }

    /// A commit with the files of `base`, and the history that a merge of `squashed` would have given it.
    pub(crate) fn as_if_merged(&self, base: Id, squashed: Id) -> Result<Id> {
        self.add_placeholder(self.objects.tree_of(base)?, &[base, squashed])
    }

    fn add_placeholder(&self, tree: Id, parents: &[Id]) -> Result<Id> {
        let text =
            format!("{}author {NOBODY}\ncommitter {NOBODY}\n\n", commit_start(tree, parents));
        Ok(self.objects.add(ObjectKind::Commit, text.into_bytes())?)
    }

    /// They are Postern's own and tiny, so no limit of the owner's applies.
    pub(crate) fn store_placeholders(&self) -> Result<()> {
        self.store_added(ByteSize::gib(1))
    }

    /// Moves the objects that are in memory to the folder, where Git can read them too.
    pub(crate) fn store_added(&self, limit: ByteSize) -> Result<()> {
        self.objects.take_pack()?.map_or(Ok(()), |pack| self.receive(&mut pack.as_slice(), limit))
    }

    /// Fills `folder` with the files of `tree`, and a repository of its own that has one commit and nothing else.
    pub fn check_out(&self, tree: Id, folder: &Path) -> Result<()> {
        let commit = self.add_placeholder(tree, &[])?;
        self.store_placeholders()?;
        Ok(Git::create_checkout(folder, &self.write_packs(commit, &[])?, commit)?)
    }

    /// Packs with everything that `tip` reaches and `known` don't, and nothing that is foreign to both. Usually the
    /// packs that were received are just that. Otherwise Git makes new ones.
    pub(crate) fn packs_of(&self, tip: Id, known: &[Id]) -> Result<Vec<PathBuf>> {
        let commits = self.objects.commits([tip], known.iter().copied())?;
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let received = files::packs(&self.pack_folder())?;
        if !received.is_empty()
            && self.hold_just(&received, self.objects.introduced_by(&commits)?)?
        {
            return Ok(received);
        }
        self.write_packs(tip, known)
    }

    fn write_packs(&self, tip: Id, known: &[Id]) -> Result<Vec<PathBuf>> {
        let folder = tempfile::tempdir_in(self.path()).at(self.path())?.keep();
        self.git().write_packs(
            Revisions { wanted: &[tip], known, boundaries: &[] },
            &folder,
            None,
        )?;
        Ok(files::packs(&folder)?)
    }

    /// A pack may also have objects from underneath: Git adds those that its deltas were made from.
    fn hold_just(&self, packs: &[PathBuf], needed: HashSet<Id>) -> Result<bool> {
        let mut held = HashSet::new();
        for pack in packs {
            held.extend(ids_in_pack(pack, self.objects.hash())?);
        }
        let underneath = Objects::new(self.underneath.clone());
        for id in held.difference(&needed) {
            if underneath.header(*id)?.is_none() {
                return Ok(false);
            }
        }
        Ok(held.is_superset(&needed))
    }
}
