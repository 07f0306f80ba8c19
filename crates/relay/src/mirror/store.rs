//! One filling of a mirror, on disk.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use postern_git::files::{self, At};
use postern_git::{Branch, Git, Id, ObjectStore, Objects, Progress, Revisions};
use serde::{Deserialize, Serialize};

use super::inventory::{Check, Inventory};
use super::pointers::{self, Given};
use crate::error::Result;
use crate::lfs::withheld;
use crate::lock::Lease;
use crate::repository::Repository;
use crate::share::Share;
use crate::state;
use crate::tags::{self, Tags};
use crate::tips::Tips;

/// Says exactly what the store holds. Without it a store is retired, or was cut short, and is never used again.
const CONTENTS: &str = "contents.json";
const MAX_PACKS: usize = 24;
const KEPT_UNUSED_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Serialize, Deserialize)]
pub struct Contents {
    pub share: Share,
    pub tips: Tips,
    /// The oldest commit that is served of each branch which is shared without its earlier history, as on stdio.
    pub boundaries: Vec<Id>,
    pub owners_shallow: Vec<Id>,
    /// The digest of all of the owner's tags, and those of them that are shared.
    #[serde(default)]
    pub owners_tags: String,
    #[serde(default)]
    pub tags: Tags,
    pub files: Inventory,
}

pub struct MirrorStore {
    pub folder: PathBuf,
    pub objects: ObjectStore,
    pointers: pointers::Index,
    _lease: Lease,
}

/// The packs of a submission that has just landed. They hold all that `tip` has beyond what is in `store`.
#[derive(Clone, Copy)]
pub struct Arrival<'a> {
    pub store: &'a MirrorStore,
    pub tip: Id,
    pub packs: &'a [PathBuf],
}

fn parent_folder(repository: &Repository) -> PathBuf {
    repository.state_folder().join("mirrors")
}

fn contents_of(folder: &Path) -> Option<Contents> {
    state::load_cache(&folder.join(CONTENTS))
}

impl MirrorStore {
    fn open(repository: &Repository, folder: PathBuf) -> Result<Self> {
        let objects = ObjectStore::private(&folder, repository.hash);
        Ok(Self {
            objects,
            pointers: pointers::Index::default(),
            _lease: Lease::take(&folder)?,
            folder,
        })
    }

    /// The share's store, if it has one that is undamaged. Stores that nobody uses are cleared away meanwhile.
    pub(super) fn find(repository: &Repository, share: &Share) -> Result<Option<(Contents, Self)>> {
        let mut found = None;
        for folder in files::children(&parent_folder(repository))? {
            match contents_of(&folder) {
                Some(contents) if contents.share.key() == share.key() => {
                    if contents.files.is_intact(&folder, Check::Everything) {
                        found = Some((contents, Self::open(repository, folder)?));
                    } else {
                        files::remove(&folder.join(CONTENTS))?;
                    }
                }
                Some(_) if files::age(&folder).is_none_or(|age| age < KEPT_UNUSED_FOR) => {}
                _ => Lease::remove_if_free(&folder),
            }
        }
        Ok(found)
    }

    pub(super) fn create(repository: &Repository, share: &Share) -> Result<Self> {
        let parent = parent_folder(repository);
        state::create_folder(&parent)?;
        for retired in
            files::children(&parent)?.iter().filter(|folder| contents_of(folder).is_none())
        {
            Lease::remove_if_free(retired);
        }
        let folder = tempfile::Builder::new()
            .prefix(&format!("{}-", share.key()))
            .tempdir_in(&parent)
            .at(&parent)?
            .keep();
        Git::create_private(&folder, repository.hash)?;
        Self::open(repository, folder)
    }

    /// `None` if the store is retired or damaged.
    pub(super) fn contents(&self, check: Check) -> Option<Contents> {
        contents_of(&self.folder).filter(|contents| contents.files.is_intact(&self.folder, check))
    }

    /// The file is moved to where its next version will be written, which is cheaper than making a new one.
    pub(super) fn retire(&self) -> Result<()> {
        let file = self.folder.join(CONTENTS);
        Ok(files::if_exists(fs::rename(&file, state::draft_of(&file)), &file).map(drop)?)
    }

    /// Whether the store's history stops short of the first commit.
    pub fn is_shallow(&self) -> bool {
        self.folder.join("shallow").exists()
    }

    /// Git that sees this store with `branch` as its HEAD, as a linked worktree would. A clone checks that branch out.
    pub fn with_head(&self, branch: &Branch) -> Result<Git> {
        let folder = self.folder.join("heads").join(state::digest([branch.as_str()]));
        let head = format!("ref: {}\n", branch.reference());
        for (name, content) in [("commondir", "../..\n"), ("HEAD", &head)] {
            let file = folder.join(name);
            if files::read(&file)?.is_none_or(|found| found != content.as_bytes()) {
                // Requests do this side by side, with no lock.
                state::create_folder(&folder)?;
                let draft = tempfile::NamedTempFile::new_in(&folder).at(&folder)?;
                fs::write(&draft, content).and_then(|()| fs::rename(&draft, &file)).at(&file)?;
            }
        }
        Ok(Git::private(&folder))
    }

    /// Adds what `wanted` has beyond what is `held`: from `arrival` as far as it can, and else from the repository.
    pub(super) fn fill(
        &self,
        repository: &Repository,
        (held, wanted): (Option<Contents>, &mut Contents),
        owners_tags: &Tags,
        arrival: Option<Arrival>,
        progress: Option<Progress>,
    ) -> Result<()> {
        let (held, held_tags, files) =
            held.map(|held| (held.tips, held.tags, held.files)).unwrap_or_default();
        let mut known: HashSet<Id> = held.values().copied().collect();
        self.retire()?;
        let is_wanted = |arrival: &Arrival| {
            arrival.store.folder == self.folder
                && wanted.tips.values().any(|tip| *tip == arrival.tip)
        };
        if let Some(arrival) = arrival.filter(is_wanted) {
            arrival.packs.iter().try_for_each(|pack| self.move_in(pack))?;
            known.insert(arrival.tip);
        }
        let missing: Vec<Id> =
            wanted.tips.values().copied().filter(|tip| !known.contains(tip)).collect();
        if !missing.is_empty() {
            // Even Git's temporary files stay out of the owner's repository.
            let git = repository.object_store().with_overlay(&self.folder.join("objects")).git;
            let known = &Vec::from_iter(known);
            let boundaries = &wanted.boundaries;
            let revisions = Revisions { wanted: &missing, known, boundaries };
            git.write_packs(revisions, &self.pack_folder(), progress)?;
            if held.is_empty() || !wanted.owners_shallow.is_empty() {
                self.write_shallow(wanted.boundaries.iter().chain(&wanted.owners_shallow))?;
            }
        }
        if !owners_tags.is_empty() {
            wanted.tags =
                self.add_tags(repository, owners_tags, (&held, held_tags), &wanted.tips)?;
        }
        let branches =
            wanted.tips.iter().map(|(branch, id)| format!("{id} {}\n", branch.reference()));
        let refs: String =
            branches.chain(wanted.tags.iter().map(|(name, id)| format!("{id} {name}\n"))).collect();
        state::replace(&self.folder.join("packed-refs"), refs)?;
        if files::packs(&self.pack_folder())?.len() > MAX_PACKS {
            self.objects.git.consolidate_packs()?;
        }
        wanted.files = files;
        self.describe(wanted)
    }

    /// Copies the tags that point into the history of `tips`, and returns them.
    fn add_tags(
        &self,
        repository: &Repository,
        all: &Tags,
        (held, mut before): (&Tips, Tags),
        tips: &Tips,
    ) -> Result<Tags> {
        let objects = Objects::new(self.objects.clone());
        // If a branch has lost commits, each tag is looked at afresh.
        for (branch, &old) in held {
            if !tips.get(branch).map_or(Ok(false), |tip| objects.contains(*tip, old))? {
                before.clear();
            }
        }
        tags::copy(repository, &objects, all, &Vec::from_iter(tips.values().copied()), &before)
    }

    /// The LFS content that agents may have.
    pub fn given(&self, repository: &Repository) -> Result<Given<'_>> {
        let objects = Objects::new(self.objects.clone());
        let withheld = withheld::load(repository)?;
        Ok(Given { objects, pack_folder: self.pack_folder(), index: &self.pointers, withheld })
    }

    /// Records that the store has these contents, in the files that it has now.
    fn describe(&self, contents: &mut Contents) -> Result<()> {
        contents.files = contents.files.retaken(&self.folder)?;
        state::replace(&self.folder.join(CONTENTS), state::encode(contents)?)
    }

    fn pack_folder(&self) -> PathBuf {
        self.folder.join("objects/pack")
    }

    /// Git finds a pack by its index, so that goes last.
    fn move_in(&self, pack: &Path) -> Result<()> {
        for file in [pack.to_owned(), pack.with_extension("idx")] {
            fs::rename(&file, self.pack_folder().join(file.file_name().unwrap_or_default()))
                .at(&file)?;
        }
        Ok(())
    }

    /// A bitmap spares each clone a walk through all of history. It takes about as long as that walk to make, so it
    /// is made when sharing starts and not when agents are waiting. The caller holds the lock.
    pub fn write_bitmap(&self) -> Result<()> {
        let index = self.pack_folder().join("multi-pack-index");
        if !self.is_shallow() && !index.exists() {
            // A kill may have left it.
            files::remove(&index.with_extension("lock"))?;
            self.objects.git.write_bitmap()?;
            self.contents(Check::Changed)
                .map(|mut contents| self.describe(&mut contents))
                .transpose()?;
        }
        Ok(())
    }

    /// Lists only commits that the store has, since Git tells clients of every one.
    fn write_shallow<'a>(&self, candidates: impl Iterator<Item = &'a Id>) -> Result<()> {
        let objects = Objects::new(self.objects.clone());
        let mut present = String::new();
        for &commit in candidates {
            if objects.has_commit(commit)? {
                present += &format!("{commit}\n");
            }
        }
        if present.is_empty() {
            Ok(())
        } else {
            state::replace(&self.folder.join("shallow"), present)
        }
    }
}
