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
    CommitSet, Git, Id, Merge, ObjectKind, ObjectStore, Objects, PackRefusal, RenamedFolders,
    Revisions, ids_in_pack,
};

use crate::error::{self, Code, Result, builds_on_the_unknown, too_large};
use crate::fsck::Check;
use crate::hint::Hint;
use crate::lock::Scratch;
use crate::repository::Repository;

const NOBODY: &str = "Postern <postern@postern.invalid>";

/// The lines of a commit that come before its author.
pub fn commit_start(tree: Id, parents: &[Id]) -> String {
    parents
        .iter()
        .fold(format!("tree {tree}\n"), |text, parent| text + &format!("parent {parent}\n"))
}

/// The tree of a merge that is clean. `subject` starts the message of a conflict.
pub fn require_clean(merge: Merge, subject: &str, hint: impl Into<Hint>) -> Result<Id> {
    if merge.is_clean {
        Ok(merge.tree)
    } else {
        Err(error::conflict(subject, merge.conflicts, hint))
    }
}

/// The change from one tree to another, to be made on a third.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Replay {
    pub before: Id,
    pub after: Id,
    pub onto: Id,
}

impl Replay {
    /// The same with the trees of three commits.
    pub fn of_commits(objects: &Objects, before: Id, after: Id, onto: Id) -> Result<Self> {
        Ok(Self {
            before: objects.tree_of(before)?,
            after: objects.tree_of(after)?,
            onto: objects.tree_of(onto)?,
        })
    }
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
        let mut store = repository.object_store();
        store.git = store.git.with_owners_environment();
        Self::new(repository, &store)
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
        require_clean(
            self.objects.merge(ours, theirs, RenamedFolders::AsConfigured)?,
            subject,
            hint,
        )
    }

    /// Makes a change on another tree, under that tree's attributes.
    pub fn replay(&self, replay: Replay, renamed_folders: RenamedFolders) -> Result<Merge> {
        if replay.before == replay.onto {
            return Ok(Merge::clean(replay.after));
        }
        let (ours, theirs) = self.commits_to_replay(replay)?;
        self.store_placeholders()?;
        Ok(self.objects.merge(ours, theirs, renamed_folders)?)
    }

    /// For each, whether the third tree has the change already, so that making it there would change nothing.
    pub fn have_already(&self, replays: &[Replay]) -> Result<Vec<bool>> {
        let pairs = replays.iter().map(|replay| self.commits_to_replay(*replay));
        self.change_nothing(&pairs.collect::<Result<Vec<_>>>()?)
    }

    /// For each pair, whether merging the second commit into the first would change nothing. No attribute has a say,
    /// since one such as `merge=union` can make a change vanish.
    pub(crate) fn change_nothing(&self, pairs: &[(Id, Id)]) -> Result<Vec<bool>> {
        self.store_placeholders()?;
        let merges = self.objects.merge_all(pairs, None, RenamedFolders::Follow)?;
        let mut answers = Vec::new();
        for ((ours, _), merge) in pairs.iter().zip(merges) {
            answers.push(merge.is_clean && merge.tree == self.objects.tree_of(*ours)?);
        }
        Ok(answers)
    }

    /// Git 2.39 can't be told a merge base, so it is given a history that has the right one. These are its two tips.
    fn commits_to_replay(&self, Replay { before, after, onto }: Replay) -> Result<(Id, Id)> {
        let base = self.add_placeholder(before, &[])?;
        Ok((self.add_placeholder(onto, &[base])?, self.add_placeholder(after, &[base])?))
    }

    /// Merges `tip` into `base`, without what its earlier commits `left_out` and their history have done.
    pub fn merge_leaving_out(&self, base: Id, left_out: &CommitSet, tip: Id) -> Result<Merge> {
        let base = self.as_if_merged(base, left_out)?;
        self.store_placeholders()?;
        Ok(self.objects.merge(base, tip, RenamedFolders::AsConfigured)?)
    }

    /// A commit with the files of `base`, and the history that merging `others` would have given it.
    pub fn as_if_merged(&self, base: Id, others: &CommitSet) -> Result<Id> {
        if others.is_empty() {
            return Ok(base);
        }
        let parents: Vec<Id> = [base].into_iter().chain(others.iter()).collect();
        self.add_placeholder(self.objects.tree_of(base)?, &parents)
    }

    /// Merges two commits into a placeholder. Where they conflict, its files have Git's markers.
    pub fn merge_anyhow(&self, ours: Id, theirs: Id) -> Result<Id> {
        self.store_placeholders()?;
        let merge = self.objects.merge(ours, theirs, RenamedFolders::Follow)?;
        self.add_placeholder(merge.tree, &[ours, theirs])
    }

    /// Makes a commit of `tree` in memory, which is the same each time. It has the date of its newest parent, since builds
    /// read that, and since a search through history would otherwise come to it last.
    pub fn add_placeholder(&self, tree: Id, parents: &[Id]) -> Result<Id> {
        let mut time = 0;
        for parent in parents {
            time = time.max(self.objects.commit(*parent)?.committed_at);
        }
        let signature = format!("{NOBODY} {time} +0000");
        let start = commit_start(tree, parents);
        let text = format!(
            "{start}author {signature}\ncommitter {signature}\n\nMerge the task into its base\n"
        );
        Ok(self.objects.add(ObjectKind::Commit, text.into_bytes())?)
    }

    /// They are Postern's own and tiny, so no limit of the owner's applies.
    pub fn store_placeholders(&self) -> Result<()> {
        self.store_added(ByteSize::gib(1))
    }

    /// Moves the objects that are in memory to the folder, where Git can read them too.
    pub(crate) fn store_added(&self, limit: ByteSize) -> Result<()> {
        self.objects.take_pack()?.map_or(Ok(()), |pack| self.receive(&mut pack.as_slice(), limit))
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

    pub(crate) fn write_packs(&self, tip: Id, known: &[Id]) -> Result<Vec<PathBuf>> {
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
